"""One per-type layer, forward and backward, on one plane of one chain.

Slots never mix in these layers, so a plane (as many slots as a vector has lanes) goes through all
of them alone, and its weights fit the first-level cache. A layer's weights for a plane are a bank
of vectors: the bias, a partner term for each type, then for each type what a residue adds to the
positions from −radius to +radius around it.
"""

from dihedb.models.activations import BLOCK, SLOPES
from dihedb.models.code import Codes, Floats
from dihedb.models.layout import Bounds, Positions
from dihedb.models.vectors import (
    dot,
    inner,
    item,
    load,
    load_run,
    repeat,
    shift,
    store,
    store_run,
)
from dihedb.sequences.alphabet import TYPES

PARTNERS = 1
WINDOWS = PARTNERS + TYPES

Window = tuple[int, ...]  # the offsets


@inner
def forward(
    weights: Floats,
    bank: int,
    states: Floats,
    source: int,
    stride: int,
    result: int,
    types: Codes,
    length: int,
    window: Window,
) -> None:
    """The sums that are still open ride along the chain in registers: each is stored once."""
    taps = len(window)
    bias = load(weights, bank)
    sums = repeat(bias, window)
    for block in range(0, length, BLOCK):
        for i in range(BLOCK):  # unrolled, so that most shifts are only a change of names
            j = block + i
            own = load_run(weights, bank + WINDOWS + item(types, j) * taps, 1, window)
            sums += own * load(states, source + j * stride)
            store(states, result + j - taps // 2, sums)
            sums = shift(sums, bias)
    for j in range(length - taps // 2, length):  # never scored, but must stay finite
        store(states, result + j, 0.0)


@inner
def add_gradient(
    gradient: Floats,
    bank: int,
    states: Floats,
    source: int,
    stride: int,
    errors: int,
    by_type: Positions,
    type_starts: Bounds,
    window: Window,
) -> None:
    """Goes type by type, so that a type's gradient is summed in registers."""
    taps = len(window)
    bias = load(gradient, bank)
    for kind in range(TYPES):
        at = bank + WINDOWS + kind * taps
        sums = load_run(gradient, at, 1, window)
        for member in range(type_starts[kind], type_starts[kind + 1]):
            j = item(by_type, member)
            bias += load(states, errors + j)
            around = load_run(states, errors + j - taps // 2, 1, window)
            sums += around * load(states, source + j * stride)
        store_run(gradient, at, 1, sums)
    store(gradient, bank, bias)


@inner
def backward(
    weights: Floats,
    bank: int,
    states: Floats,
    source: int,
    errors: int,
    activation: int,
    types: Codes,
    length: int,
    window: Window,
) -> None:
    """Replaces the source by its errors from before the `activation` that made it."""
    taps = len(window)
    a, b, c = SLOPES[activation]
    around = load_run(states, errors - taps // 2 - 1, 1, window)
    for block in range(0, length, BLOCK):
        for i in range(BLOCK):
            j = block + i
            around = shift(around, load(states, errors + j + taps // 2))
            own = load_run(weights, bank + WINDOWS + item(types, j) * taps, 1, window)
            state = load(states, source + j)
            store(states, source + j, dot(around, own) * (a + state * (b + state * c)))
