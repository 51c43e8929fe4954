"""Undoing the habits of programs that write the PDB format, where gemmi would lose atoms."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from dihedb.ingest.skips import Unusable

HYBRID_36 = int("A000", 36) - 10_000  # what to take off a number that is written from A000 on

_END = re.compile(rb"\nEND *(?=\n)")
_ATOM_LINE = re.compile(rb"\n(?:ATOM|HETATM|TER).*")
_CHAIN_ID = re.compile(rb"\nATOM.{16}(..)")
_FORCE_FIELD_NAME = re.compile(rb"(HIS|LYS|CYS|ASP|GLU|ARG)\w|[NC][A-Z]{3}")
_HEXADECIMAL = re.compile(rb"[0-9a-f]{4}")
_FIRST_HEXADECIMAL = b"2710"  # 10,000
_DIGITS_IN_A_ROW = 10  # hexadecimal numbers before one has a letter in it
_NEARBY = 1000  # residue numbers; the two readings of a field differ by over 7,000


class Joined(NamedTuple):
    data: bytes
    later_models: int = 0
    lost_chains: tuple[str, ...] = ()  # those that are neither new nor a model of the ones kept


def join_files(data: bytes) -> Joined:
    """gemmi stops at END. Atoms after it are more chains if their ids are new, else more models."""
    first, *others = _END.split(data)
    files = [b"".join(lines) for text in others if (lines := _ATOM_LINE.findall(text))]
    kept, chains = [first], [_CHAIN_ID.findall(b"\n" + first)]
    later = [_CHAIN_ID.findall(file) for file in files]
    for file, ids in zip(files, later, strict=True):
        if not set(ids).isdisjoint(itertools.chain(*chains)):
            break
        kept.append(file)
        chains.append(ids)
    later = later[len(kept) - 1 :]
    lost = dict.fromkeys(name for ids in later if ids not in chains for name in ids)
    return Joined(
        b"\nTER".join(kept) + b"\n",
        later.count(chains[0]),
        tuple(name.decode(errors="replace").strip() for name in lost),
    )


def shorten_names(lines: list[bytes]) -> list[bytes]:
    """The last letter of a residue name such as HISD or NALA would join the chain id."""
    long_names = {line[17:21] for line in _alpha_carbons(lines) if line[20:21] != b" "}
    if not long_names or not all(map(_FORCE_FIELD_NAME.fullmatch, long_names)):
        return lines  # or chain ids of two letters

    def shortened(line: bytes) -> bytes:
        terminal = line[17:18] in b"NC" and line[17:20] != b"CYS"
        return line[:17] + (line[18:21] if terminal else line[17:20]) + b" " + line[21:]

    return [shortened(x) if x[:4] == b"ATOM" and x[17:21] in long_names else x for x in lines]


def decode_hexadecimal(lines: list[bytes]) -> list[bytes]:
    """After 9999 VMD counts 2710, …, 2719, 271a, which gemmi would read as residue 271 again."""
    numbers = {line[22:26] for line in _alpha_carbons(lines)}
    if b"****" in numbers:
        raise Unusable("malformed file", "Residues are numbered ****. Number each chain from 1.")
    if not any(map(_is_surely_hexadecimal, numbers)):
        return lines

    def number_of(line: bytes) -> bytes:
        return line[22:26] if line.startswith((b"ATOM", b"HETATM")) else b""

    residues = [(field, list(group)) for field, group in itertools.groupby(lines, number_of)]
    sure = [int(field, 16) if _is_surely_hexadecimal(field) else None for field, _ in residues]
    mended = []
    for place, (field, group) in enumerate(residues):
        around = sure[max(0, place - _DIGITS_IN_A_ROW) : place + _DIGITS_IN_A_ROW + 1]
        if _may_be_hexadecimal(field):
            value = int(field, 16)
            if any(other and abs(other - value) < _NEARBY for other in around):
                written = np.base_repr(value + HYBRID_36, 36).encode()
                group = [line[:22] + written + line[26:] for line in group]
        mended += group
    return mended


def part_chains(lines: list[bytes]) -> list[bytes]:
    """A chain whose numbering starts again with no TER would be merged into the one before it."""
    mended: list[bytes] = []
    seen: set[bytes] = set()
    previous = b""
    for line in lines:
        if line[:3] in (b"TER", b"END"):
            seen.clear()
        elif line[:4] == b"ATOM" and (residue := line[20:27]) != previous:
            # Out of order, a lone atom or another conformer still belongs to its first residue.
            if residue in seen and line[12:17].strip() == b"N":
                mended.append(b"TER")
                seen.clear()
            seen.add(residue)
            previous = residue
        mended.append(line)
    return mended


def _alpha_carbons(lines: list[bytes]) -> list[bytes]:
    return [line for line in lines if line[:4] == b"ATOM" and line[12:16].strip() == b"CA"]


def _may_be_hexadecimal(field: bytes) -> bool:
    return field >= _FIRST_HEXADECIMAL and bool(_HEXADECIMAL.fullmatch(field))


def _is_surely_hexadecimal(field: bytes) -> bool:
    return not field.isdigit() and _may_be_hexadecimal(field)
