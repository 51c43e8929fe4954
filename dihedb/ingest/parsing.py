"""From a file of any name to gemmi's Structure, mending what would make gemmi lose atoms."""

import contextlib
import gzip
import io
import re
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import deflate
import gemmi

from dihedb.ingest.skips import CANNOT_OPEN, Unusable

MAX_BYTES = 512 * 2**20  # decompressed; the HIV capsid 3j3q, with 2.4 million atoms, takes half
MAX_ATOMS = 5_000_000
_BLOCK = 2**18

_CIF_START = re.compile(rb"(?:\s|#[^\n]*+)*+data_", re.I)
_FIRST_ATOM = re.compile(rb"\n(?:ATOM|HETATM|atom|hetatm)[ \d]")
_NEEDED = re.compile(rb"\n(?:ATOM|HETATM|CRYST1|HELIX|SHEET|MODRES|MODEL)")
_END = re.compile(rb"\nEND *(?=\n)")
_ATOM_LINE = re.compile(rb"\n(?:ATOM|HETATM|TER).*")
_CHAIN_ID = re.compile(rb"\nATOM.{16}(..)")
_PDB_RECORD = re.compile(rb"(?im)^(HEADER|TITLE|REMARK|SEQRES|CRYST1)")
_OLD_STYLE = re.compile(r"HEADER.{56}(\w{4}).{6}\1")  # the id and a line number end each line
_FORCE_FIELD_NAME = re.compile(rb"(HIS|LYS|CYS|ASP|GLU|ARG)\w|[NC][A-Z]{3}")

# Columns without which gemmi reads no atoms, and what can stand in for each.
_ATOM_SITE_STAND_INS = {
    "id": None,
    "type_symbol": None,
    "label_alt_id": None,
    "label_asym_id": "auth_asym_id",
}


@dataclass
class Parsed:
    """The first model, with a gemmi chain for each run of residues between TER records."""

    structure: gemmi.Structure
    models: int
    digest: str
    block: gemmi.cif.Block | None = None  # mmCIF only
    header: str = ""  # PDB only: the records before the first atom


def read_bytes(path: Path) -> bytes:
    """The file's text, decompressed, as UTF-8 with line feeds."""
    try:
        with path.open("rb") as file:
            data = _bounded(file)
        data = _gunzip(data) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
        raise Unusable("damaged gzip file", f"{error}. Download or copy it again.") from error
    except OSError as error:
        raise Unusable(CANNOT_OPEN, error.strerror or str(error)) from error
    if not data.isascii():
        data = data.decode("utf-8-sig", "replace").encode()
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def parse(data: bytes) -> Parsed:
    if not data or data.isspace():
        raise Unusable("empty file", "It holds no text.")
    parsed = _parse_cif(data) if _CIF_START.match(data) else _parse_pdb(data)
    structure = parsed.structure
    while len(structure) > 1:
        del structure[len(structure) - 1]
    atoms = structure[0].count_atom_sites() if len(structure) else 0
    if not atoms:
        raise Unusable("no atoms", "It has no coordinates in its first model.")
    if atoms > MAX_ATOMS:
        raise Unusable("too large", f"It has {atoms:,} atoms; the limit is {MAX_ATOMS:,}.")
    return parsed


def _gunzip(packed: bytes) -> bytes:
    """libdeflate is thrice as fast, but reads only a file of one member, whose trailer fits it."""
    checksum, size = struct.unpack("<II", packed[-8:])
    if 0 < size <= MAX_BYTES:
        with contextlib.suppress(deflate.DeflateError, ValueError):
            data = bytes(deflate.gzip_decompress(packed))
            if deflate.crc32(data) == checksum and packed.count(packed[-8:]) == 1:
                return data
    return _bounded(gzip.GzipFile(fileobj=io.BytesIO(packed)))


def _bounded(file: io.BufferedIOBase) -> bytes:
    blocks = []
    while block := file.read(_BLOCK):
        blocks.append(block)
        if len(blocks) * _BLOCK > MAX_BYTES:
            raise Unusable("too large", f"It is over {MAX_BYTES >> 20} MB, decompressed.")
    return b"".join(blocks)


def _digest(data: bytes) -> str:
    return f"{deflate.crc32(data):08x}{deflate.adler32(data):08x}{len(data):x}"


def _parse_cif(data: bytes) -> Parsed:
    document = gemmi.cif.read_string(data, check_level=0)
    for block in document:
        if block.find_values("_atom_site.Cartn_x"):
            _complete_atom_site(block)
            structure = gemmi.make_structure_from_block(block)
            return Parsed(structure, len(structure), _digest(data), block=block)
    if any(block.find_mmcif_category("_refln.") for block in document):
        raise Unusable("structure factors", "It holds reflections, not a model.")
    if any(block.find_mmcif_category("_chem_comp_atom.") for block in document):
        raise Unusable("ligand dictionary", "It describes a chemical component, not a structure.")
    raise Unusable("no atoms", "It is a CIF file without _atom_site coordinates.")


def _complete_atom_site(block: gemmi.cif.Block) -> None:
    for column, stand_in in _ATOM_SITE_STAND_INS.items():
        if block.find_values(f"_atom_site.{column}"):
            continue
        table = block.find_mmcif_category("_atom_site.")
        table.ensure_loop()
        table.loop.add_columns([f"_atom_site.{column}"], "?")
        added = block.find_values(f"_atom_site.{column}")
        for row, value in enumerate(block.find_values(f"_atom_site.{stand_in}")):
            added[row] = value


def _parse_pdb(data: bytes) -> Parsed:
    first_atom = _FIRST_ATOM.search(data)
    if not first_atom:
        raise _not_a_structure(data)
    header = data[: first_atom.start() + 1].decode()
    digest, later_models = _digest(data), 0
    if "\nMODEL " in "\n" + header:  # joined trajectories repeat model numbers, which gemmi refuses
        end = data.find(b"\nMODEL ", first_atom.end())
        if end > 0:
            data, later_models = data[: end + 1], data.count(b"\nMODEL ", end)
    data = _what_gemmi_needs(data)
    if not data.isascii():
        data = data.decode().encode("ascii", "replace")  # gemmi counts columns in bytes
    if _OLD_STYLE.match(header):
        header = "".join(line[:72] + "\n" for line in header.splitlines())
        structure = _read_pdb(data, 72)
    else:
        try:
            structure = _read_pdb(data, 0)
        except RuntimeError:
            structure = _read_pdb(data, 72)  # something other than an element or charge at the end
    return Parsed(structure, len(structure) + later_models, digest, header=header)


def _what_gemmi_needs(data: bytes) -> bytes:
    """Without the remarks before SEQRES and the block of waters, a third of gemmi's work."""
    start = data.find(b"\nSEQRES") + 1
    if not start or _NEEDED.search(data, 0, start):
        return data
    first = data.rfind(b"\n", 0, max(0, data.find(b" HOH ", data.rfind(b"\nTER") + 1)))
    last = data.find(b"\n", data.rfind(b" HOH "))
    waters = data[first:last]
    if start < first < last and waters.count(b"\n") == waters.count(b" HOH "):
        return data[start:first] + data[last:]
    return data[start:]


def _read_pdb(data: bytes, columns: int) -> gemmi.Structure:
    structure = gemmi.read_pdb_string(data, max_line_length=columns, split_chain_on_ter=True)
    if any(entity.full_sequence for entity in structure.entities):
        return structure
    mended = _mend_modelling_output(_join_files(data))
    return gemmi.read_pdb_string(mended, max_line_length=columns, split_chain_on_ter=True)


def _join_files(data: bytes) -> bytes:
    """gemmi stops at END. Atoms after it are more chains if their ids are new, else more models."""
    first, *others = _END.split(data)
    files = [b"".join(lines) for text in others if (lines := _ATOM_LINE.findall(text))]
    if not files:
        return data
    parts, taken = [first], set(_CHAIN_ID.findall(b"\n" + first))
    for file in files:
        ids = set(_CHAIN_ID.findall(file))
        parts += [b"\nENDMDL" if ids & taken else b"\nTER", file]
        taken |= ids
    return b"".join([*parts, b"\n"])


def _mend_modelling_output(data: bytes) -> bytes:
    """Undo two habits of simulation programs, which write no SEQRES.

    A chain whose numbering starts again with no TER would be merged into the one before it, and
    the last letter of a residue name such as HISD or NALA would be read as part of the chain id.
    """
    lines = data.split(b"\n")
    names = {line[17:21] for line in lines if line[:4] == b"ATOM" and line[12:16].strip() == b"CA"}
    long_names = {name for name in names if not name.endswith(b" ")}
    if not all(map(_FORCE_FIELD_NAME.fullmatch, long_names)):
        long_names.clear()  # a chain id of two letters
    seen: set[bytes] = set()
    previous = b""
    for number, line in enumerate(lines):
        if line[:3] in (b"TER", b"END"):
            seen.clear()
        if line[:4] != b"ATOM":
            continue
        if line[17:21] in long_names:
            terminal = line[17:18] in b"NC" and line[17:20] != b"CYS"
            line = line[:17] + (line[18:21] if terminal else line[17:20]) + b" " + line[21:]
            lines[number] = line
        residue = line[20:27]
        if residue != previous:
            # Out of order, a lone atom or another conformer still belongs to its first residue.
            if residue in seen and line[12:17].strip() == b"N":
                lines[number] = b"TER\n" + line
                seen.clear()
            seen.add(residue)
            previous = residue
    return b"\n".join(lines)


def _not_a_structure(data: bytes) -> Unusable:
    start = data[:4096]
    if re.search(rb"(?i)<(!doctype html|html)", start):
        return Unusable("web page", "It is HTML, probably an error page. Download it again.")
    if b"\0" in start:
        return Unusable(
            "not a structure file", "It is binary or UTF-16. Save it as plain PDB or mmCIF text."
        )
    if _PDB_RECORD.search(start):
        return Unusable("no atoms", "It has PDB header records but no ATOM records.")
    return Unusable("not a structure file", "It is neither PDB nor mmCIF.")
