"""One per-type layer, forward and backward, on one plane of one chain.

Slots never mix in these layers, so a plane (as many slots as a vector has lanes) goes through all
of them alone, and its weights fit the first-level cache. A layer's weights for a plane are a bank
of vectors: the bias, a partner term for each type, then for each type what a residue adds to the
positions from −radius to +radius around it.
"""

from dihedb.models.activations import SLOPES
from dihedb.models.code import Codes, Floats
from dihedb.models.layout import Bounds, Positions
from dihedb.models.vectors import (
    dot,
    inner,
    load,
    load_run,
    repeat,
    shift,
    store,
    store_run,
    vector,
)
from dihedb.sequences.alphabet import BEYOND, TYPES

PARTNERS = 1
WINDOWS = PARTNERS + TYPES

Window = tuple[int, ...]  # the offsets


@inner
def forward(
    weights: Floats,
    bank: int,
    states: Floats,
    source: int,
    result: int,
    types: Codes,
    start: int,
    length: int,
    window: Window,
) -> None:
    """The sums that are still open ride along the chain in registers: each is stored once."""
    taps = len(window)
    bias = load(weights, bank)
    sums = repeat(bias, window)
    for j in range(length):
        own = load_run(weights, bank + WINDOWS + types[start + j] * taps, 1, window)
        sums += own * load(states, source + j)
        store(states, result + j - taps // 2, sums)
        sums = shift(sums, bias)
    for j in range(length - taps // 2, length):  # never scored, but must stay finite
        store(states, result + j, 0.0)


@inner
def backward(
    weights: Floats,
    gradient: Floats,
    bank: int,
    states: Floats,
    source: int,
    errors: int,
    source_errors: int,
    activation: int,
    by_type: Positions,
    type_starts: Bounds,
    chain: int,
    window: Window,
) -> None:
    """Goes type by type, so that a type's gradient is summed in registers.

    The errors pass back through the `activation` that made the source, unless `source_errors`
    is negative.
    """
    taps = len(window)
    a, b, c = SLOPES[activation]
    bias = vector(0.0)
    for kind in range(TYPES):
        at = bank + WINDOWS + kind * taps
        members = range(type_starts[chain * TYPES + kind], type_starts[chain * TYPES + kind + 1])
        if len(members) == 0:
            continue
        if kind == BEYOND:  # its state is a constant
            a = b = c = 0.0
        sums = load_run(gradient, at, 1, window)
        for member in members:
            j = by_type[member]
            state = load(states, source + j)
            around = load_run(states, errors + j - taps // 2, 1, window)
            bias += load(states, errors + j)
            sums += around * state
            if source_errors >= 0:
                error = dot(around, load_run(weights, at, 1, window))
                store(states, source_errors + j, error * (a + state * (b + state * c)))
        store_run(gradient, at, 1, sums)
    store(gradient, bank, load(gradient, bank) + bias)
