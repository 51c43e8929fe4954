"""Naming files, reading one up to a limit, and writing one whole or not at all."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dihedb.errors import DihedbError

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]

_BLOCK = 2**18


def listed(paths: Paths) -> list[StrPath]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def read_at_most(file: io.BufferedIOBase, limit: int) -> bytes | None:
    """All of it, or None if it is longer. `file.read(limit)` would reserve the whole limit."""
    blocks = []
    while block := file.read(_BLOCK):
        blocks.append(block)
        if (limit := limit - len(block)) < 0:
            return None
    return b"".join(blocks)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffix, which takes the place of `path` if all goes well."""
    if path.is_file() and _is_database(path):
        raise DihedbError(f"{path} is a database, and will not be overwritten.")
    if not path.parent.is_dir():
        raise DihedbError(f"cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise DihedbError(f"cannot write {path}: it is a folder.")
    if path.exists() and not path.is_file():  # /dev/null or a pipe, which must not be replaced
        yield path
        return
    path = path.resolve()
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        if partial.exists():
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"  # after an eight-byte checksum
