"""Vectors of 64 saturating bytes for Numba kernels.

Numba widens small integers, so its loops do not vectorise to byte arithmetic. These are LLVM's
portable vectors, which it cuts to whatever registers the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
_VECTOR = ir.VectorType(ir.IntType(8), LANES)


class _BytesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("ByteLanes")


class _BytesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_BytesType)(_BytesModel)
_BYTES = _BytesType()


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _load(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), align=1)

    return _BYTES(array, types.intp), generate


def _store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=1)

    return types.none(array, types.intp, _BYTES), generate


def _fill(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _BYTES(types.int8), generate


def _operation(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR])
        function = cgutils.get_or_insert_function(builder.module, prototype, f"{name}.v{LANES}i8")
        return builder.call(function, arguments)

    return intrinsic(lambda _, a, b: (_BYTES(_BYTES, _BYTES), generate))


# load(array, row) and store(array, row, vector) take C-contiguous (rows, LANES) int8 arrays.
load: Callable[..., Any] = intrinsic(_load)
store: Callable[..., Any] = intrinsic(_store)
fill: Callable[..., Any] = intrinsic(_fill)
add: Callable[..., Any] = _operation("llvm.sadd.sat")
subtract: Callable[..., Any] = _operation("llvm.ssub.sat")
larger: Callable[..., Any] = _operation("llvm.smax")
