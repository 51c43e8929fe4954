"""tanh, the logistic function and the identity, on runs of vectors."""

import math

from dihedb.models.code import Floats
from dihedb.models.vectors import exp2, inner, load, store

LOG2_E = 1 / math.log(2)
LINEAR, TANH, LOGISTIC = range(3)
# Each one's slope as a + b·y + c·y², where y is its output.
SLOPES = ((1.0, 0.0, 0.0), (1.0, 0.0, -1.0), (0.0, 1.0, -1.0))


@inner
def activate(values: Floats, at: int, count: int, activation: int) -> None:
    """In place, on `count` vectors."""
    if activation == LINEAR:
        return
    # tanh(x) is 2·logistic(2x) − 1.
    scale = 2.0 if activation == TANH else 1.0
    for i in range(at, at + count):
        store(values, i, scale / (1.0 + exp2(load(values, i) * (-LOG2_E * scale))) + (1 - scale))
