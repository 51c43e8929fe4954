"""Runs of SIMD vectors as values in a kernel, so that sums can stay in registers.

They are LLVM's generic vector types, which compile for any processor. `+ - * /` work on them, and
a number or a single vector is repeated to match a longer run. Arrays are flat float32, indexed in
whole vectors, unchecked. The length of a run is part of its type: it is given as a tuple of that
length, and a kernel compiles once for each.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from dihedb.accelerate import Function
from dihedb.models.code import Floats

# Any of these widths is correct anywhere; the registers' own is fastest. Numba keys its cache on
# the same features.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
# The longest run that stays in registers. Arm has 32 too, but LLVM spills a run of 17 there.
LONGEST_RUN = 24 if LANES == 16 else 12

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FUSE = ("contract",)  # a·b + c may become one instruction; nothing is reordered


def inner(function: Function) -> Function:
    """A part of a kernel. With no entry from Python and no cache of its own, it compiles faster."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))


def vectors_in(floats: int) -> int:
    return -(-floats // LANES)


def aligned(floats: int) -> Floats:
    """Zeros, rounded up to whole vectors, none of which straddles a cache line."""
    size = vectors_in(floats) * LANES
    memory = np.zeros(size + 16, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size]


class Run(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Run({count})")


register_model(Run)(
    lambda manager, run: models.PrimitiveModel(manager, run, ir.ArrayType(_VECTOR, run.count))
)


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _unpack(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A kernel's value as the emitters below see it: a list of vectors, a pointer or an index."""
    if isinstance(kind, Run):
        return cgutils.unpack_tuple(builder, value, kind.count)
    if isinstance(kind, types.Float):
        return [_splat(builder, context.cast(builder, value, kind, types.float32))]
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.intp)
    items = cgutils.unpack_tuple(builder, value)
    return [_unpack(context, builder, *item) for item in zip(kind, items, strict=True)]


def _codegen(emit: Callable[..., Any]) -> Callable[..., Any]:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        result = emit(builder, *(_unpack(context, builder, *pair) for pair in pairs))
        if isinstance(result, list):
            return cgutils.pack_array(builder, result)
        return context.get_dummy_value() if result is None else result

    return codegen


def operation(returns: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits LLVM callable from kernels; `returns` gives its result's type."""

    def define(emit: Callable[..., Any]) -> Any:
        def stub(*arguments: Any) -> Any:
            raise TypeError(f"{emit.__name__} exists only inside kernels")

        type_callable(stub)(lambda context: returns)
        lower_builtin(stub, types.VarArg(types.Any))(_codegen(emit))
        return stub

    return define


def _longest(a: Any, b: Any = None, c: Any = None) -> Run | None:
    counts = [kind.count for kind in (a, b, c) if isinstance(kind, Run)]
    return Run(max(counts)) if counts else None


def _each(function: Callable[..., Any], *runs: list[Any]) -> list[Any]:
    count = max(map(len, runs))
    return [function(*(run[i % len(run)] for run in runs)) for i in range(count)]


def _apply(instruction: Callable[..., Any], a: list[Any], b: list[Any]) -> list[Any]:
    return _each(lambda x, y: instruction(x, y, flags=_FUSE), a, b)


def _extreme(builder: Any, comparison: str, a: list[Any], b: list[Any]) -> list[Any]:
    return _each(lambda x, y: builder.select(builder.fcmp_ordered(comparison, x, y), x, y), a, b)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=("reassoc", "nsz"))


def _arithmetic(symbol: Any, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return _apply(getattr(builder, instruction), a, b)

    type_callable(symbol)(lambda context: lambda a, b: _longest(a, b))
    for kinds in (Run, Run), (Run, types.Float), (types.Float, Run):
        lower_builtin(symbol, *kinds)(_codegen(emit))


_arithmetic(operator.add, "fadd")
_arithmetic(operator.iadd, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")


def _addresses(builder: Any, array: Any, at: Any, step: Any, count: int) -> list[Any]:
    first = builder.gep(array, [at])
    return [builder.gep(first, [builder.mul(step, step.type(i))]) for i in range(count)]


def _vectors(builder: Any, array: Any) -> Any:
    return builder.bitcast(array, _VECTOR.as_pointer())


@operation(lambda array, at: Run(1))
def load(builder: Any, array: Any, at: Any) -> Any:
    return [builder.load(builder.gep(_vectors(builder, array), [at]), align=4)]


@operation(lambda array, at, step, run: Run(len(run)))
def load_run(builder: Any, array: Any, at: Any, step: Any, run: Any) -> Any:
    addresses = _addresses(builder, _vectors(builder, array), at, step, len(run))
    return [builder.load(address, align=4) for address in addresses]


@operation(lambda array, at, step, run: Run(len(run)))
def load_numbers(builder: Any, array: Any, at: Any, step: Any, run: Any) -> Any:
    """A run of single floats, each repeated across a vector. Indexed in floats."""
    addresses = _addresses(builder, array, at, step, len(run))
    return [_splat(builder, builder.load(address)) for address in addresses]


@operation(lambda array, at, value: types.none)
def store(builder: Any, array: Any, at: Any, value: Any) -> None:
    """Stores the first vector of a run."""
    builder.store(value[0], builder.gep(_vectors(builder, array), [at]), align=4)


@operation(lambda array, at, step, values: types.none)
def store_run(builder: Any, array: Any, at: Any, step: Any, values: Any) -> None:
    addresses = _addresses(builder, _vectors(builder, array), at, step, len(values))
    for value, address in zip(values, addresses, strict=True):
        builder.store(value, address, align=4)


@operation(lambda number: Run(1))
def vector(builder: Any, number: Any) -> Any:
    return number


@operation(lambda value, run: Run(len(run)))
def repeat(builder: Any, value: Any, run: Any) -> Any:
    return value * len(run)


@operation(lambda values, last: values)
def shift(builder: Any, values: Any, last: Any) -> Any:
    """Drops the first vector and appends another."""
    return values[1:] + last


@operation(lambda a, b: Run(1))
def dot(builder: Any, a: Any, b: Any) -> Any:
    """The sum of two runs' products, in three interleaved parts so as not to wait on each add."""
    products = _apply(builder.fmul, a, b)

    def total(terms: list[Any]) -> Any:
        return reduce(lambda x, y: builder.fadd(x, y, flags=_FUSE), terms)

    return [total([total(products[i::3]) for i in range(min(3, len(products)))])]


@operation(lambda a, b: _longest(a, b))
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _extreme(builder, ">", a, b)


@operation(lambda test, a, b: _longest(test, a, b))
def where_positive(builder: Any, test: Any, a: Any, b: Any) -> Any:
    def choose(value: Any, x: Any, y: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", value, _VECTOR(None)), x, y)

    return _each(choose, test, a, b)


@operation(lambda values: values)
def absolute(builder: Any, values: Any) -> Any:
    return [call_llvm(builder, "fabs", _VECTOR, value) for value in values]


@operation(lambda value: Run(1))
def sqrt(builder: Any, value: Any) -> Any:
    return [call_llvm(builder, "sqrt", _VECTOR, *value)]


@operation(lambda value: types.float32)
def sum_lanes(builder: Any, value: Any) -> Any:
    return call_llvm(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), *value)


@operation(lambda value: types.float32)
def max_lanes(builder: Any, value: Any) -> Any:
    return call_llvm(builder, "vector.reduce.fmax", _FLOAT, *value)


@operation(lambda: types.none)
def keep_small(builder: Any) -> None:
    """Stops LLVM unrolling the calling function's loops, where that only slows compiling."""
    builder.function.attributes.add("optsize")
    builder.function.attributes.add("noinline")


@operation(lambda array, at: types.intp)
def item(builder: Any, array: Any, at: Any) -> Any:
    """A signed integer, without the test for a negative index that `array[at]` pays for."""
    return builder.sext(builder.load(builder.gep(array, [at])), at.type)


def _constant(number: float) -> list[Any]:
    return [_VECTOR([float(number)] * LANES)]


def _polynomial(builder: Any, x: Any, function: Any, degree: int, domain: list[float]) -> Any:
    """The function's Chebyshev interpolant, within a small factor of the best of its degree."""
    fitted = np.polynomial.Chebyshev.interpolate(function, degree, domain)
    terms = fitted.convert(kind=np.polynomial.Polynomial).coef[::-1]
    return reduce(
        lambda total, term: _apply(builder.fadd, _apply(builder.fmul, total, x), term),
        map(_constant, terms),
    )


@operation(lambda values: values)
def exp2(builder: Any, x: Any) -> Any:
    """2^x to 3 parts in 10⁷, for x held within ±60 so that nothing made of it is subnormal."""
    x = _extreme(builder, "<", _extreme(builder, ">", x, _constant(-60)), _constant(60))
    # Adding 1.5 × 2²³ rounds to a whole number and leaves it in the lowest bits.
    rounder = _constant(1.5 * 2**23)
    shifted = _apply(builder.fadd, x, rounder)
    rest = _apply(builder.fsub, x, _apply(builder.fsub, shifted, rounder))

    def scaled(power: Any, whole: Any) -> Any:
        exponent = builder.shl(builder.bitcast(whole, _INTEGERS), _INTEGERS([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(power, _INTEGERS), exponent), _VECTOR)

    return _each(scaled, _polynomial(builder, rest, np.exp2, 5, [-0.5, 0.5]), shifted)


@operation(lambda values: values)
def log1p(builder: Any, x: Any) -> Any:
    """ln(1 + x) to 2 × 10⁻⁶, for x from 0 to 1 only."""
    return _polynomial(builder, x, np.log1p, 6, [0, 1])
