"""The per-type layers of one chain, plane by plane, through every recurrent pass.

`states` holds lines of one vector a position, with a margin at each end: two for errors, which
take turns, one for the last layer's result, and for each plane the source of every step.
"""

from typing import NamedTuple

from dihedb.models.activations import LINEAR, LOGISTIC, activate
from dihedb.models.code import Floats
from dihedb.models.layers import PARTNERS, WINDOWS, Window, backward, forward
from dihedb.models.layout import Layout
from dihedb.models.losses import CODE_ROWS, ROW, SLOT_VECTORS
from dihedb.models.vectors import inner, load, store
from dihedb.sequences.alphabet import BEYOND, TYPES

RESULT_LINE = 2
SOURCE_LINES = 3


class Plan(NamedTuple):
    window: Window
    layers: int
    steps: int  # layers × passes
    planes: int
    activation: int
    head: int


@inner
def bank_of(plan: Plan, plane: int, step: int) -> int:
    return (plane * plan.layers + step % plan.layers) * (WINDOWS + TYPES * len(plan.window))


@inner
def activation_before(plan: Plan, step: int) -> int:
    if step == 0:
        return LINEAR
    return plan.activation if step % plan.layers else LOGISTIC


@inner
def trunk_forward(
    plan: Plan, weights: Floats, layout: Layout, chain: int, states: Floats, logits: Floats
) -> None:
    """Fills a row of `logits` for each scored residue."""
    start = layout.starts[chain]
    length = layout.starts[chain + 1] - start
    radius = len(plan.window) // 2
    line = length + 2 * radius
    first = layout.scored_starts[chain]
    beyond = chain * TYPES + BEYOND
    for plane in range(plan.planes):
        v = plane % SLOT_VECTORS
        source = (SOURCE_LINES + plane * plan.steps) * line + radius
        for j in range(length):
            store(states, source + j, load(CODE_ROWS, layout.inputs[start + j] * ROW + v))
        for step in range(plan.steps):
            last = step == plan.steps - 1
            result = RESULT_LINE * line + radius if last else source + line
            bank = bank_of(plan, plane, step)
            forward(weights, bank, states, source, result, layout.types, start, length, plan.window)
            for i in range(layout.partnered_starts[chain], layout.partnered_starts[chain + 1]):
                at = result + layout.partnered[i]
                term = load(weights, bank + PARTNERS + layout.partners[i])
                store(states, at, load(states, at) + term)
            if not last:
                activate(states, result, length, activation_before(plan, step + 1))
                for i in range(layout.type_starts[beyond], layout.type_starts[beyond + 1]):
                    store(states, result + layout.by_type[i], 1.0)
            source = result
        for row in range(layout.scored_starts[chain + 1] - first):
            logit = load(states, source + layout.scored[first + row])
            if plane != v:
                logit += load(logits, row * ROW + v)
            store(logits, row * ROW + v, logit)


@inner
def trunk_backward(
    plan: Plan,
    weights: Floats,
    gradient: Floats,
    layout: Layout,
    chain: int,
    states: Floats,
    logit_errors: Floats,
) -> None:
    """Follows `trunk_forward` on the same chain."""
    radius = len(plan.window) // 2
    line = layout.starts[chain + 1] - layout.starts[chain] + 2 * radius
    first = layout.scored_starts[chain]
    for j in range(radius):
        store(states, line + j, 0.0)
        store(states, 2 * line - 1 - j, 0.0)
    for plane in range(plan.planes):
        v = plane % SLOT_VECTORS
        errors, spare = radius, line + radius
        for j in range(line):
            store(states, j, 0.0)
        for row in range(layout.scored_starts[chain + 1] - first):
            store(states, errors + layout.scored[first + row], load(logit_errors, row * ROW + v))
        for step in range(plan.steps - 1, -1, -1):
            bank = bank_of(plan, plane, step)
            for i in range(layout.partnered_starts[chain], layout.partnered_starts[chain + 1]):
                at = bank + PARTNERS + layout.partners[i]
                store(gradient, at, load(gradient, at) + load(states, errors + layout.partnered[i]))
            backward(
                weights,
                gradient,
                bank,
                states,
                (SOURCE_LINES + plane * plan.steps + step) * line + radius,
                errors,
                spare if step else -1,
                activation_before(plan, step),
                layout.by_type,
                layout.type_starts,
                chain,
                plan.window,
            )
            errors, spare = spare, errors
