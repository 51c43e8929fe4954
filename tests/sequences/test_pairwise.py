import itertools
import random

import pytest

from dihedb.errors import DihedbError
from dihedb.sequences.alphabet import AMINO_ACIDS
from dihedb.sequences.pairwise import align

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def edited(sequence, rng, rate):
    def edit(letter):
        if rng.random() > rate:
            return letter
        return "".join(rng.choices(AMINO_ACIDS, k=rng.choice([0, 1, 1, 1, 4])))

    return "".join(map(edit, sequence))


def score_of(alignment, a, b, matrix, local):
    in_a, in_b = alignment.a.tolist(), alignment.b.tolist()
    score = sum(matrix[a[i]][b[j]] for i, j in zip(in_a, in_b, strict=True))
    gaps = [j - i - 1 for run in (in_a, in_b) for i, j in itertools.pairwise(run)]
    if in_a and not local:  # only one of the two can overhang at each end
        gaps += [min(in_a[0], in_b[0]), min(len(a) - in_a[-1], len(b) - in_b[-1]) - 1]
    return score - sum(11 + gap for gap in gaps if gap)


@pytest.mark.parametrize("local", [False, True])
def test_alignments_score_as_well_as_biopythons_best(local):
    from Bio import Align

    peer = Align.PairwiseAligner(scoring="blastp", mode="local" if local else "global")
    peer.end_gap_score = 0
    rng = random.Random(1)
    for _ in range(150):
        a = edited(UBIQUITIN, rng, 0.1)[rng.randrange(20) :]
        b = edited(UBIQUITIN, rng, 0.4)[: rng.randrange(50, 90)]
        found = score_of(align(a, b, local=local), a, b, peer.substitution_matrix, local)
        assert found == peer.score(a, b)


def test_positions_after_a_tag_and_an_insertion_keep_their_partners():
    found = align(UBIQUITIN, "HHHHHH" + UBIQUITIN[:40] + "WWW" + UBIQUITIN[40:])
    assert found.a.tolist() == list(range(76))
    assert found.b.tolist() == [*range(6, 46), *range(49, 85)]
    assert found.identity == 1


def test_a_gap_goes_where_the_chain_is_known_to_break():
    observed = UBIQUITIN[:2] + UBIQUITIN[40:]
    assert align(observed, UBIQUITIN, breaks_a=[2]).b.tolist() == [0, 1, *range(40, 76)]
    assert align(UBIQUITIN, observed, breaks_b=[2]).a.tolist() == [0, 1, *range(40, 76)]


def test_unknown_residues_are_never_identical():
    assert align("ACXXDE", "ACXXDE").same.tolist() == [True, True, False, False, True, True]
    assert align("", UBIQUITIN).identity == 0


def test_sequences_too_long_to_align_are_refused():
    with pytest.raises(DihedbError, match="too long"):
        align("A" * 30_000, "C" * 30_000)
