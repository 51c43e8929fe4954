"""From a file of any name to gemmi's Structure."""

import contextlib
import functools
import gzip
import io
import re
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import deflate
import gemmi

from dihedb.files import read_at_most
from dihedb.ingest import mending
from dihedb.ingest.skips import CANNOT_OPEN, Unusable

MAX_BYTES = 512 * 2**20  # decompressed; the HIV capsid 3j3q, with 2.4 million atoms, takes half
MAX_ATOMS = 5_000_000

_CIF_START = re.compile(rb"(?:\s|#[^\n]*+)*+data_", re.I)
_FIRST_ATOM = re.compile(rb"\n(?:ATOM|HETATM|atom|hetatm)[ \d]")
_NEEDED = re.compile(rb"\n(?:ATOM|HETATM|CRYST1|HELIX|SHEET|MODRES|MODEL)")
_PDB_RECORD = re.compile(rb"(?im)^(HEADER|TITLE|REMARK|SEQRES|CRYST1)")
_OLD_STYLE = re.compile(r"HEADER.{56}(\w{4}).{6}\1")  # the id and a line number end each line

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
    lost_chains: tuple[str, ...] = ()  # PDB only: what follows END under an id that is taken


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
    _check_atoms(atoms)
    return parsed


def _check_atoms(count: int) -> None:
    if count > MAX_ATOMS:
        raise Unusable("too large", f"It has {count:,} atoms; the limit is {MAX_ATOMS:,}.")


def _check_atom_lines(data: bytes) -> None:
    """Before gemmi, which would take gigabytes to give the count."""
    if len(data) > MAX_ATOMS:
        _check_atoms(data.count(b"\nATOM") + data.count(b"\nHETATM"))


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
    if (data := read_at_most(file, MAX_BYTES)) is None:
        raise Unusable("too large", f"It is over {MAX_BYTES >> 20} MB, decompressed.")
    return data


def _digest(data: bytes) -> str:
    return f"{deflate.crc32(data):08x}{deflate.adler32(data):08x}{len(data):x}"


def _parse_cif(data: bytes) -> Parsed:
    _check_atom_lines(data)
    try:
        document = gemmi.cif.read_string(data, check_level=0)
    except ValueError as error:
        cause = re.sub(r"^data:(\d+)\S*", r"Line \1:", str(error))
        raise Unusable("malformed file", f"{cause}. If it is cut short, copy it again.") from error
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
    _check_atom_lines(data)
    lost_chains: tuple[str, ...] = ()
    last_atom = max(data.rfind(b"\nATOM"), data.rfind(b"\nHETATM", first_atom.start()))
    if data.rfind(b"\nEND", first_atom.end(), last_atom) > 0:
        data, joined_models, lost_chains = mending.join_files(data)
        later_models += joined_models
    data = _what_gemmi_needs(data)
    if not data.isascii():
        data = data.decode().encode("ascii", "replace")  # gemmi counts columns in bytes
    read = functools.partial(_read_pdb, data, has_seqres="\nSEQRES" in "\n" + header)
    if _OLD_STYLE.match(header):
        header = "".join(line[:72] + "\n" for line in header.splitlines())
        structure = read(72)
    else:
        try:
            structure = read(0)
        except RuntimeError:
            structure = read(72)  # something other than an element or charge at the end
    models = len(structure) + later_models
    return Parsed(structure, models, digest, header=header, lost_chains=lost_chains)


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


def _read_pdb(data: bytes, columns: int, *, has_seqres: bool) -> gemmi.Structure:
    """Mending goes line by line, so a file whose chains are all in SEQRES is spared it."""
    read = functools.partial(
        gemmi.read_pdb_string, max_line_length=columns, split_chain_on_ter=True
    )
    if has_seqres:
        structure = read(data)
        declared = {entity.name for entity in structure.entities if entity.full_sequence}
        parts = (part for model in structure for part in model)
        if all(part.name in declared or part[0].het_flag == "H" for part in parts):
            return structure
    lines = mending.decode_hexadecimal(mending.shorten_names(data.split(b"\n")))
    return read(b"\n".join(lines if has_seqres else mending.part_chains(lines)))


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
