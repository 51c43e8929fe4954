"""The Numba defaults of every kernel, in one place."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fastmath but "nnan" and "ninf": NaN means missing here, so isnan has to keep working.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba caches beside the source or else in the user's folder, and raises if it can do neither.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. The kernel releases the GIL."""
    return _compile(function, fastmath=FAST_MATH)


def exact_kernel(function: Function) -> Function:
    """A kernel whose arithmetic keeps the order in which it is written."""
    return _compile(function, fastmath=False)


def inline(function: Function) -> Function:
    """A helper that LLVM folds into each kernel that calls it."""
    return _compile(function, fastmath=FAST_MATH, forceinline=True)
