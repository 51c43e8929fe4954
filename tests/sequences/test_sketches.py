import numpy as np

from dihedb.sequences.alphabet import AMINO_ACIDS
from dihedb.sequences.sketches import SketchIndex, sketch

TAG = "MGSSHHHHHHSSGLVPRGSHMASMTGGQQMGRGSEFELRRQ"


def proteins(count, length, seed):
    letters = np.random.default_rng(seed).choice(list(AMINO_ACIDS), (count, length))
    return ["".join(row) for row in letters]


def test_close_relatives_are_recognised_and_strangers_are_not():
    seen = proteins(100, 200, 0)
    index = SketchIndex(sketch(seen))
    mutants = ["".join("W" if i % 10 == 0 else aa for i, aa in enumerate(s)) for s in seen]
    assert [index.match(mutant) for mutant in mutants] == list(range(100))
    assert {index.match(stranger) for stranger in [*proteins(100, 200, 1), "MK"]} == {None}


def test_a_shared_purification_tag_makes_no_relative():
    index = SketchIndex(sketch([TAG + protein for protein in proteins(20, 40, 0)]))
    assert index.match(TAG + proteins(1, 40, 1)[0]) is None
