"""Which position of one sequence is which of another: Gotoh's alignment under BLOSUM62."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scoring_matrices.lib import ScoringMatrix

from dihedb.accelerate import kernel
from dihedb.errors import DihedbError
from dihedb.sequences.alphabet import AMINO_ACIDS, UNKNOWN, encode

Codes = NDArray[np.uint8]
Indices = NDArray[np.int64]

GAP_OPEN = 12  # a gap's first residue; with GAP_EXTEND, BLAST's 11 + 1 a residue
GAP_EXTEND = 1
MOST_CELLS = 400_000_000  # the traceback takes a byte for each

# X scores 0 against anything, so a run of unknown residues neither attracts nor repels.
BLOSUM62 = np.zeros((UNKNOWN + 1, UNKNOWN + 1), np.int64)
BLOSUM62[:UNKNOWN, :UNKNOWN] = np.asarray(ScoringMatrix.from_name("BLOSUM62").shuffle(AMINO_ACIDS))

_NEVER = -(1 << 40)
_MATCH, _SKIP_B, _SKIP_A, _START = 0, 1, 2, 3  # how a cell was reached, in its two low bits
_STILL_SKIPPING_B, _STILL_SKIPPING_A = 4, 8


class Alignment(NamedTuple):
    """Residue `a[k]` of the first sequence stands with `b[k]` of the second; indices from 0."""

    a: Indices
    b: Indices
    same: NDArray[np.bool_]  # whether the two are one known residue type

    @property
    def identity(self) -> float:
        """The share of aligned residues that are identical."""
        return float(self.same.mean()) if len(self.same) else 0.0


def align(
    a: str,
    b: str,
    *,
    breaks_a: Iterable[int] = (),
    breaks_b: Iterable[int] = (),
    local: bool = False,
) -> Alignment:
    """Align two upper-case sequences; overhanging ends cost nothing.

    `breaks_a` and `breaks_b` are the indices of residues that follow a chain break of unknown
    length, where a gap costs nothing either. `local` keeps only the best-scoring stretch, which
    suits distant relatives.
    """
    if len(a) * len(b) > MOST_CELLS:
        raise DihedbError(
            f"sequences of {len(a):,} and {len(b):,} residues are too long to align: the product "
            f"of their lengths may be {MOST_CELLS:,}. Cut them into domains."
        )
    codes_a, codes_b = encode(a), encode(b)
    partner = np.arange(len(a))
    if a != b:
        free_a, free_b = np.zeros(len(a) + 1, np.uint8), np.zeros(len(b) + 1, np.uint8)
        if not local:
            free_a[[0, *breaks_a, len(a)]] = free_b[[0, *breaks_b, len(b)]] = 1
        align_in_band(codes_a, codes_b, free_a, free_b, -len(a), len(b), local, partner)
    in_a = np.flatnonzero(partner >= 0)
    in_b = partner[in_a]
    return Alignment(in_a, in_b, (codes_a[in_a] == codes_b[in_b]) & (codes_a[in_a] != UNKNOWN))


@kernel
def align_in_band(
    a: Codes,
    b: Codes,
    free_a: Codes,
    free_b: Codes,
    low: int,
    high: int,
    local: bool,
    partner: Indices,
) -> None:
    """Fill `partner[i]` with the index in `b` that `a[i]` stands with, or −1.

    Only diagonals j − i from `low` to `high` are searched, which must take in both corners.
    `free_a[i]` makes a gap just before `a[i]` free.
    """
    n, m = len(a), len(b)
    width = high - low + 1 if high - low < m else m + 1
    moves = np.empty((n + 1) * width, np.uint8)
    best, skipping_a = np.empty(m + 1, np.int64), np.empty(m + 1, np.int64)
    for j in range(m + 1):
        best[j] = skipping_a[j] = _NEVER
    top, end_i, end_j = 0, 0, 0
    for i in range(n + 1):
        first = i + low if i + low > 0 else 0
        last = i + high if i + high < m else m
        diagonal = best[first - 1] if first > 0 else _NEVER
        score = skipping_b = _NEVER
        charge = 1 - free_a[i]
        for j in range(first, last + 1):
            move = 0
            skipping_b -= charge * GAP_EXTEND
            if skipping_b > score - charge * GAP_OPEN:
                move |= _STILL_SKIPPING_B
            else:
                skipping_b = score - charge * GAP_OPEN
            opened = best[j] if free_b[j] else best[j] - GAP_OPEN
            extended = skipping_a[j] if free_b[j] else skipping_a[j] - GAP_EXTEND
            if extended > opened:
                move |= _STILL_SKIPPING_A
                opened = extended
            skipping_a[j] = opened
            score = diagonal + BLOSUM62[a[i - 1], b[j - 1]] if i > 0 and j > 0 else _NEVER
            source = _MATCH
            if skipping_b > score:
                score, source = skipping_b, _SKIP_B
            if opened > score:
                score, source = opened, _SKIP_A
            if i + j == 0 or (local and score <= 0):
                score, source = 0, _START
            if local and score > top:
                top, end_i, end_j = score, i, j
            diagonal = best[j]
            best[j] = score
            moves[i * width + j - first] = move | source

    for i in range(n):
        partner[i] = -1
    i, j = (end_i, end_j) if local else (n, m)
    state = _MATCH
    while i > 0 and j > 0:
        move = moves[i * width + j - (i + low if i + low > 0 else 0)]
        if state == _MATCH:
            state = move & 3
        if state == _START:
            break
        if state == _MATCH:
            i, j = i - 1, j - 1
            partner[i] = j
        elif state == _SKIP_B:
            j -= 1
            state = _SKIP_B if move & _STILL_SKIPPING_B else _MATCH
        else:
            i -= 1
            state = _SKIP_A if move & _STILL_SKIPPING_A else _MATCH
