"""The depositors' helices, strands and β partners, resolved from residue numbers to rows."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dihedb.geometry.dihedrals import N, O
from dihedb.ingest.records import Address, Registration, Span
from dihedb.ingest.structure import Chain

NO_LABEL = 0
OVERLOOKED = 10  # residues of helix or strand by DSSP that records would hardly leave unnamed
_HELIX, _STRAND, _COIL = b"HEC"


class Numbering:
    """Finds the residues that records name. Rows count through all chains' full sequences."""

    def __init__(self, chains: list[Chain]) -> None:
        self.observed = np.concatenate([chain.observed for chain in chains])
        self._rows: dict[tuple[str, bool], list[dict[tuple[int, str], int]]] = {}
        offset = 0
        for chain in chains:
            places = np.flatnonzero(chain.observed)
            rows = (places + offset).tolist()
            icodes = itertools.compress(chain.icode, chain.observed.tolist())
            ids = zip(chain.auth_seq[places].tolist(), icodes, strict=True)
            self._add(chain.author_chain, False, dict(zip(ids, rows, strict=True)))
            if chain.label_seq is not None and chain.label_chain:
                labels = ((number, "") for number in chain.label_seq[places].tolist())
                self._add(chain.label_chain, True, dict(zip(labels, rows, strict=True)))
            offset += len(chain.sequence)

    def _add(self, chain: str, by_label: bool, rows: dict[tuple[int, str], int]) -> None:
        self._rows.setdefault((chain, by_label), []).append(rows)

    def copies(self, address: Address) -> list[dict[tuple[int, str], int]]:
        """The observed residues, in order, of each chain that goes by this address's chain id."""
        return self._rows.get((address.chain, address.by_label), [])

    def row(self, address: Address) -> int | None:
        for rows in self.copies(address):
            if (row := rows.get(address[1:3])) is not None:
                return row
        return None

    def ranges(self, span: Span) -> Iterator[range]:
        start, end = (span.start.number, span.start.icode), (span.end.number, span.end.icode)
        for rows in self.copies(span.start):
            if start in rows and end in rows:
                yield range(rows[start], rows[end] + 1)
            # An end has no coordinates, so numbering is all that is left to go by.
            elif inside := [row for residue, row in rows.items() if start <= residue <= end]:
                yield range(rows.get(start, inside[0]), rows.get(end, inside[-1]) + 1)


def deposited_labels(spans: list[Span], numbering: Numbering) -> NDArray[np.uint8]:
    """H, E or C for each observed row. No records at all means unknown, not coil."""
    labels = _blank(spans, numbering)
    for span in spans:
        for rows in numbering.ranges(span):
            labels[rows.start : rows.stop] = ord(span.label)
    labels[~numbering.observed] = NO_LABEL
    return labels


def described_chains(
    labels: NDArray[np.uint8], states: NDArray[np.uint8], chain: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Which chains the records speak for, given each row's label, DSSP state and chain.

    Some files describe only one of several chains, or still name a chain by its former id.
    """
    named, found = (np.bincount(chain, (x == _HELIX) | (x == _STRAND)) for x in (labels, states))
    described: NDArray[np.bool_] = ((named > 0) | (found < OVERLOOKED)) & labels.any()
    return described


def labels_by_number(spans: list[Span], numbering: Numbering) -> NDArray[np.uint8]:
    """The control: record numbers misread as 1-based places in the list of observed residues."""
    labels = _blank(spans, numbering)
    listed: dict[int, NDArray[np.int64]] = {}
    for span in spans:
        for rows in numbering.copies(span.start):
            if id(rows) not in listed:
                listed[id(rows)] = np.fromiter(rows.values(), np.int64, len(rows))
            places = slice(max(0, span.start.number - 1), max(0, span.end.number))
            labels[listed[id(rows)][places]] = ord(span.label)
    return labels


def _blank(spans: list[Span], numbering: Numbering) -> NDArray[np.uint8]:
    return numbering.observed.astype(np.uint8) * np.uint8(_COIL if spans else NO_LABEL)


def deposited_partners(
    registrations: list[Registration], numbering: Numbering, atoms: NDArray[np.float64]
) -> NDArray[np.int64]:
    """(pairs, 3) rows i < j and whether they are parallel: each anchor, extended both ways."""
    pairs: dict[tuple[int, int], bool] = {}
    for bond in registrations:
        anchor, other = numbering.row(bond.anchor), numbering.row(bond.other_anchor)
        strand = next(numbering.ranges(bond.strand), None)
        other_strand = next(numbering.ranges(bond.other_strand), None)
        if anchor is None or other is None or not strand or not other_strand:
            continue
        # Between parallel strands a hydrogen bond slants: a residue's N binds the O of the
        # residue before its partner, and its O the N of the residue after. Distance says
        # which it is, because the archive's records often have the two atom names swapped.
        if bond.parallel:
            own, far = atoms[anchor].tolist(), atoms[other].tolist()
            other += 1 if math.dist(own[N], far[O]) < math.dist(own[O], far[N]) else -1
        for row in strand:
            partner = other + (row - anchor if bond.parallel else anchor - row)
            if partner in other_strand and partner != row:
                pairs.setdefault((row, partner) if row < partner else (partner, row), bond.parallel)
    found = np.empty((len(pairs), 3), np.int64)
    found[:, :2] = np.fromiter(itertools.chain(*pairs), np.int64).reshape(-1, 2)
    found[:, 2] = list(pairs.values())
    return found.compress(numbering.observed[found[:, 0]] & numbering.observed[found[:, 1]], axis=0)
