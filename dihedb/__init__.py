"""Protein backbone angles in one DuckDB file. Start with `dihedb.open(path)`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from dihedb.errors import DihedbError
from dihedb.lazy import load
from dihedb.locations import DEFAULT_DB
from dihedb.progress import show_progress
from dihedb.version import VERSION as __version__

__all__ = [
    "DihedbError",
    "__version__",
    "compare",
    "fetch",
    "fold",
    "open",
    "predict",
    "show_progress",
]


if TYPE_CHECKING:
    from dihedb.database import Database
    from dihedb.ingest.fetching import fetch
    from dihedb.study.comparing import compare
    from dihedb.study.folds import fold
    from dihedb.study.predicting import predict
else:
    _FUNCTIONS = {
        "compare": "study.comparing:compare",
        "fetch": "ingest.fetching:fetch",
        "fold": "study.folds:fold",
        "predict": "study.predicting:predict",
    }

    def __getattr__(name: str) -> object:
        if name not in _FUNCTIONS:
            raise AttributeError(f"module 'dihedb' has no attribute {name!r}")
        return load(_FUNCTIONS[name])

    def __dir__() -> list[str]:
        return __all__


def open(path: str | os.PathLike[str] | None = None) -> Database:
    """The database at `path`: by default $DIHEDB_DB, else dihedb.duckdb. Ingesting creates it."""
    from dihedb.database import Database

    return Database(path or os.environ.get("DIHEDB_DB") or DEFAULT_DB)
