"""The header of a PDB-format file, by the columns of the wwPDB's format guide, version 3.3."""

import datetime
import re

import gemmi

from dihedb.ingest.mending import HYBRID_36
from dihedb.ingest.records import (
    Address,
    Molecule,
    Records,
    Registration,
    Span,
    author,
    ec_numbers,
    number,
)

_MONTHS = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"
_FIRST_YEAR = 70  # two-digit years from here on are in the 1900s; the archive opened in 1971

# Where a chain id (allowing it two letters) and a residue number start, counting from 0.
_HELIX, _STRAND = ((18, 21), (30, 33)), ((20, 22), (31, 33))
_ANCHOR, _PREVIOUS_ANCHOR = (48, 50), (63, 65)
_PARALLEL = {"1": True, "-1": False}

# Each pattern starts with a line feed and a literal, which lets the search skip ahead quickly.
_TEXT = re.compile(r"\n(HEADER|TITLE |COMPND|EXPDTA|AUTHOR|REVDAT|DBREF[ 12]|HELIX |SHEET )(.*)")
# Two spaces before it, which "BIN FREE R VALUE" and "ESTIMATED ERROR OF FREE R VALUE" lack.
_R_FREE = re.compile(r"FREE R VALUE(?<=  FREE R VALUE) +(?:\(NO CUTOFF\) +)?: *(\d*\.\d+)")
_RESOLUTION = re.compile(r"\nREMARK   2 RESOLUTION\.? *(\d*\.?\d+)")
_REFINED_TO = re.compile(r"RESOLUTION RANGE HIGH \(ANGSTROMS\) *: *(\d*\.?\d+)")
_TEMPERATURE = re.compile(r"\nREMARK 2[0134]0 +TEMPERATURE +\(KELVIN\) *:(.*)")
_PH = re.compile(r"\nREMARK 2[0134][05] +PH +:(.*)")


def read_pdb_records(header: str, structure: gemmi.Structure) -> Records:
    # Chain ids are case-sensitive, so only a header that is all in lower case is raised.
    header = "\n" + (header.upper() if header.islower() else header)
    lines: dict[str, list[str]] = {}
    for name, rest in _TEXT.findall(header):
        lines.setdefault(name.rstrip(" 12"), []).append((name + rest).ljust(80))
    first = lines.get("HEADER", [""])[0]
    own_id = re.fullmatch(r"\W(\w{4})\W", first[61:67])  # programs also write free text there
    released = [line[13:22] for line in lines.get("REVDAT", []) if line[7:10].strip() == "1"]
    method = _joined(lines.get("EXPDTA", []))
    records = Records(
        entry_id=own_id[1] if own_id else None,
        method=re.sub(r", *\d+ STRUCTURES", "", method.upper()) or None,
        title=_joined(lines.get("TITLE", [])) or None,
        resolution=_find(_RESOLUTION, header) or _find(_REFINED_TO, header),
        # A joint refinement lists its neutron data too, sometimes first.
        r_free=_find(_R_FREE, header, max(0, header.find("X-RAY DATA."))),
        temperature=_find(_TEMPERATURE, header),
        ph=_find(_PH, header),
        authors=[author(n) for n in _joined(lines.get("AUTHOR", [])).split(",") if n.strip()],
        deposition_date=_date(first[50:59]),
        release_date=_date(released[0]) if released else None,
        provenance=header.upper(),
        molecules=_molecules(_joined(lines.get("COMPND", [])), lines.get("DBREF", []), structure),
    )
    records.spans = [span for line in lines.get("HELIX", []) if (span := _span("H", line, _HELIX))]
    _read_sheets(lines.get("SHEET", []), records)
    return records


def _joined(lines: list[str]) -> str:
    """A record's continuation lines as one. A line that ends in a hyphen runs on with no space."""
    parts = (line[10:80].strip() for line in lines)
    return " ".join("".join(p if p.endswith("-") else p + " " for p in parts).split())


def _find(pattern: re.Pattern[str], header: str, start: int = 0) -> float | None:
    found = pattern.search(header, start)
    return number(found[1]) if found else None


def _date(text: str) -> datetime.date | None:
    """DD-MMM-YY. strptime would read the month in the user's language."""
    try:
        day, month, year = text.split("-")
        century = 1900 if int(year) >= _FIRST_YEAR else 2000
        return datetime.date(century + int(year), _MONTHS.index(month) // 3 + 1, int(day))
    except ValueError:
        return None


def _molecules(
    compound: str, references: list[str], structure: gemmi.Structure
) -> dict[str, Molecule]:
    molecules: dict[str, Molecule] = {}
    if "MOL_ID:" in compound:
        for text in compound.split("MOL_ID:")[1:]:
            tokens = dict(re.findall(r"(?:^|;) *([A-Z_]+): *([^;]*)", text))
            entity_id = text.partition(";")[0].strip()
            for chain in tokens.get("CHAIN", "").replace("NULL", "").split(","):
                molecule = Molecule(entity_id, tokens.get("MOLECULE"), ec_numbers(tokens.get("EC")))
                molecules[chain.strip()] = molecule
    elif compound:  # before 1996: free text, about all the chains
        for part in structure[0]:
            molecules[part.name] = Molecule(None, compound, ec_numbers(compound))
    database = ""
    for line in references:
        if line[5] != "2":  # DBREF2 goes on from the DBREF1 above it
            database = line[26:32].strip()
        if database in ("UNP", "SWS") and line[5] != "1":
            molecule = molecules.setdefault(line[12].strip(), Molecule())
            accession = line[18:40] if line[5] == "2" else line[33:41]
            molecule.uniprot = molecule.uniprot or accession.strip() or None
    return molecules


def _address(line: str, chain: int, seq: int) -> Address | None:
    text = line[seq : seq + 4]
    try:
        value = int(text, 36) - HYBRID_36 if text[0].isalpha() else int(text)
    except ValueError:
        return None
    return Address(line[chain : chain + 2].strip(), value, line[seq + 4].strip())


def _span(label: str, line: str, columns: tuple[tuple[int, int], ...]) -> Span | None:
    first, last = _address(line, *columns[0]), _address(line, *columns[1])
    return Span(label, first, last) if first and last else None


def _read_sheets(lines: list[str], records: Records) -> None:
    latest: dict[str, Span | None] = {}  # by sheet, since some entries interleave their sheets
    for line in lines:
        previous = latest.get(line[11:14])
        span, sense = _span("E", line, _STRAND), line[38:40].strip()
        if span:
            records.spans.append(span)
        if span and previous:
            anchor, other = _address(line, *_ANCHOR), _address(line, *_PREVIOUS_ANCHOR)
            if anchor and other:
                bond = Registration(span, anchor, previous, other, _PARALLEL.get(sense))
                records.registrations.append(bond)
        latest[line[11:14]] = span
