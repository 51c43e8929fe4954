"""The Numba defaults of every kernel, in one place."""

import contextlib
import functools
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fastmath but "nnan" and "ninf": NaN means missing here, so isnan has to keep working.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}

_IMPORT = re.compile(rb"^from (dihedb\.[\w.]+) import", re.M)


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba caches beside the source or else in the user's folder, and raises if it can do neither.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        # It would notice a change to the kernel's own file, but not to a kernel that this calls.
        compiled._cache._cache_file._source_stamp = _stamp(function.__module__)
    return cast(Function, compiled)


@functools.cache
def _stamp(module: str) -> int:
    """A checksum of a module of this package and of those that it imports from, all the way."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = sorted({name.decode() for name in _IMPORT.findall(source)})
    return zlib.crc32(source + repr([_stamp(name) for name in imported]).encode())


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. The kernel releases the GIL."""
    return _compile(function, fastmath=FAST_MATH)


def exact_kernel(function: Function) -> Function:
    """A kernel whose arithmetic keeps the order in which it is written."""
    return _compile(function, fastmath=False)


def inline(function: Function) -> Function:
    """A helper that LLVM folds into each kernel that calls it."""
    return _compile(function, fastmath=FAST_MATH, forceinline=True)
