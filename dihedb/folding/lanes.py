"""The vector operations that the loop over residue pairs needs beyond those of the models.

Left to itself, LLVM reads a spline table through slow gathers, and cannot skip distant pairs.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types

from dihedb.geometry.dihedrals import CA, CB, N, O
from dihedb.models.vectors import LANES, Run, call_llvm, operation

SPHERES = (N, CA, O, CB)  # the atoms that can clash; C is all but buried among them
PAIRINGS = 16  # of one residue's spheres with another's
_INDEX = ir.IntType(32)


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(picks))(picks))


def _floats(builder: Any, array: Any, at: Any, count: int) -> Any:
    kind = ir.VectorType(ir.FloatType(), count)
    return builder.load(builder.bitcast(builder.gep(array, [at]), kind.as_pointer()), align=4)


def _spread(builder: Any, array: Any, at: Any, picks: list[int]) -> list[Any]:
    atoms = _floats(builder, array, at, 8)
    return [
        _shuffle(builder, atoms, atoms, picks[k : k + LANES]) for k in range(0, PAIRINGS, LANES)
    ]


@operation(lambda array, at: Run(PAIRINGS // LANES))
def load_repeated(builder: Any, array: Any, at: Any) -> Any:
    """The SPHERES of five atoms as aaaa bbbb cccc dddd. Indexed in floats; reads eight."""
    return _spread(builder, array, at, [SPHERES[k // 4] for k in range(PAIRINGS)])


@operation(lambda array, at: Run(PAIRINGS // LANES))
def load_tiled(builder: Any, array: Any, at: Any) -> Any:
    """The same as abcd abcd abcd abcd."""
    return _spread(builder, array, at, [SPHERES[k % 4] for k in range(PAIRINGS)])


@operation(lambda value: Run(1))
def floor(builder: Any, value: Any) -> Any:
    return [call_llvm(builder, "floor", value[0].type, *value)]


@operation(lambda values, limits: types.int64)
def below(builder: Any, values: Any, limits: Any) -> Any:
    """An integer whose bit k says whether lane k of a run is under its limit."""
    wide, parts = ir.IntType(64), []
    for k, (value, limit) in enumerate(zip(values, limits, strict=True)):
        bits = builder.bitcast(builder.fcmp_ordered("<", value, limit), ir.IntType(LANES))
        parts.append(builder.shl(builder.zext(bits, wide), wide(k * LANES)))
    return reduce(builder.or_, parts)


@operation(lambda array, at, value: types.none)
def store_whole(builder: Any, array: Any, at: Any, value: Any) -> None:
    """A vector of whole numbers into an int32 array."""
    kind = ir.VectorType(_INDEX, LANES)
    address = builder.gep(builder.bitcast(array, kind.as_pointer()), [at])
    builder.store(builder.fptosi(value[0], kind), address, align=4)


@operation(lambda table, start, offsets, at: Run(4))
def look_up(builder: Any, table: Any, start: Any, offsets: Any, at: Any) -> Any:
    """Four vectors: lane k of the n-th is table[start + offsets[at · LANES + k] + n]."""
    table = builder.gep(table, [start])
    offsets = builder.gep(offsets, [builder.mul(at, at.type(LANES))])
    quartets = [
        _floats(builder, table, builder.load(builder.gep(offsets, [_INDEX(lane)])), 4)
        for lane in range(LANES)
    ]

    def join(parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return _shuffle(builder, join(parts[:half]), join(parts[half:]), [*range(8 * half)])

    def mix(first: Any, second: Any, picks: list[int]) -> list[Any]:
        return [
            _shuffle(builder, first, second, [g + p for g in range(half, LANES, 4) for p in picks])
            for half in (0, 2)
        ]

    # Joined so that the transposition stays within groups of four, where shuffles are cheap.
    rows = [join(quartets[k::4]) for k in range(4)]
    singles, doubles = [0, LANES, 1, LANES + 1], [0, 1, LANES, LANES + 1]
    (a, b), (c, d) = mix(rows[0], rows[1], singles), mix(rows[2], rows[3], singles)
    return [*mix(a, c, doubles), *mix(b, d, doubles)]


@operation(lambda run: types.UniTuple(Run(1), run.count))
def split(builder: Any, run: Any) -> Any:
    """A run as a tuple of its vectors."""
    return [builder.insert_value(ir.ArrayType(value.type, 1)(None), value, 0) for value in run]
