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
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fastmath but "nnan" and "ninf": NaN means missing here, so isnan has to keep working.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}

_IMPORT = re.compile(r"^from (dihedb\.[\w.]+) import (\([^)]*|.*)", re.M)


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. The kernel releases the GIL."""
    return _compile(function, fastmath=FAST_MATH)


def exact_kernel(function: Function) -> Function:
    """A kernel whose arithmetic keeps the order in which it is written."""
    return _compile(function, fastmath=False)


def inline(function: Function) -> Function:
    """A helper that LLVM folds into each kernel that calls it."""
    return _compile(function, fastmath=FAST_MATH, forceinline=True)


def inner(function: Function) -> Function:
    """A part of a kernel. With no entry from Python and no cache of its own, it compiles faster."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba caches beside the source or else in the user's folder, and raises if it can do neither.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba would notice a change to the kernel's own file, but not to a kernel that this calls.
        # It compares versions before it unpickles an index, whose types may have moved since.
        index = self._cache_file
        index._source_stamp = _stamp(function.__module__)
        index._version = f"{numba.__version__} {index._source_stamp}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, and SciPy: most of a short command."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@functools.cache
def _stamp(module: str) -> int:
    """A checksum of a module of this package and of those that it imports, all the way."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = {
        f"{parent}.{name}" if f"{parent}.{name}" in sys.modules else parent
        for parent, names in _IMPORT.findall(source)
        for name in re.findall(r"\w+", names)
    }
    return zlib.crc32(f"{source}{[_stamp(name) for name in sorted(imported)]}".encode())
