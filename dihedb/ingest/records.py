"""What a file says beside its atoms, in terms that both formats share."""

import datetime
import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple


class Address(NamedTuple):
    """A residue as a record names it. `by_label` marks mmCIF's own ids, not the author's."""

    chain: str
    number: int
    icode: str
    by_label: bool = False


class Span(NamedTuple):
    """A helix (H) or strand (E), both ends included."""

    label: str
    start: Address
    end: Address


class Registration(NamedTuple):
    """Two neighbouring strands, and a residue on each that a hydrogen bond joins."""

    strand: Span
    anchor: Address
    other_strand: Span
    other_anchor: Address
    parallel: bool | None  # None where the record gives no valid sense


@dataclass
class Molecule:
    entity_id: str | None = None
    description: str | None = None
    ec: str | None = None
    uniprot: str | None = None


@dataclass
class Records:
    entry_id: str | None = None
    method: str | None = None
    title: str | None = None
    resolution: float | None = None
    r_free: float | None = None
    temperature: float | None = None
    ph: float | None = None
    authors: list[str] = field(default_factory=list)
    deposition_date: datetime.date | None = None
    release_date: datetime.date | None = None
    provenance: str = ""  # upper-case text that may name the program that made the file
    molecules: dict[str, Molecule] = field(default_factory=dict)  # by entity (mmCIF) or chain (PDB)
    spans: list[Span] = field(default_factory=list)
    registrations: list[Registration] = field(default_factory=list)


def number(text: str | None) -> float | None:
    """A positive measurement. Of several, parted by semicolons, the first; of a range, none."""
    try:
        value = float((text or "").partition(";")[0])
    except ValueError:
        return None
    return value if 0 < value < math.inf else None


def author(name: str) -> str:
    """One spelling for mmCIF's "Smith, J.A." and the PDB format's "J.A.SMITH"."""
    name = " ".join(name.upper().split())
    if "," not in name and (parts := re.fullmatch(r"((?:-?\w{1,2}\. ?)+)(\w.*)", name)):
        name = f"{parts[2]},{parts[1]}"
    surname, comma, initials = name.partition(",")
    return surname.strip() + comma + initials.replace(" ", "")


def ec_numbers(text: str | None) -> str | None:
    return ",".join(dict.fromkeys(re.findall(r"\d+(?:\.(?:[nN]?\d+|-)){3}", text or ""))) or None
