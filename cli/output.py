"""Results to standard output or a file; progress and notes to standard error."""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dihedb.errors import DihedbError
from dihedb.files import replacing
from dihedb.store.formats import TableFormat, printable, write_frames

if TYPE_CHECKING:
    import polars as pl

    from dihedb.parallel import Progress

# Under these names a table of three decimals would pass for something that it is not.
_NOT_WRITTEN = (".tsv", ".gz", ".xlsx", ".xls", ".pq", ".jsonl", ".feather", ".arrow")
LOG_INTERVAL = 10  # seconds between lines of progress where there is no terminal to redraw


def note(text: str) -> None:
    print(*map(printable, text.splitlines()), sep="\n", file=sys.stderr)


def show(
    frame: pl.DataFrame, format: TableFormat | None = None, output: Path | None = None
) -> None:
    show_frames([frame], format, output)


def show_frames(
    frames: Iterable[pl.DataFrame], format: TableFormat | None, output: Path | None
) -> None:
    with destination(format, output) as (format, path):
        write_frames(frames, format, path)


@contextmanager
def destination(
    format: TableFormat | None, output: Path | None
) -> Iterator[tuple[TableFormat, Path]]:
    """The format to use and a file to write, which then becomes `output` or is printed.

    Printing afterwards keeps a slow pager from holding the database's lock.
    """
    if not format:
        format = TableFormat.of(output)
        if format is TableFormat.TABLE and output and output.suffix.lower() in _NOT_WRITTEN:
            raise DihedbError(
                f"cannot write {output.suffix} files. Name a .csv, .json, .parquet, .md or .txt."
            )
    if output:
        with replacing(output) as path:
            yield format, path
        return
    if format is TableFormat.PARQUET and sys.stdout.isatty():
        raise DihedbError("Parquet is binary: name a file with --output.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        yield format, path
        if path.exists():
            sys.stdout.flush()
            with path.open("rb") as rows:
                shutil.copyfileobj(rows, sys.stdout.buffer)
            sys.stdout.flush()


@contextmanager
def progress() -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import console
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    screen = console.Console(stderr=True)
    with bars.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as bar:
        task, current = bar.add_task("Starting", total=None), ""

        def advance(what: str, done: int, total: int) -> None:
            nonlocal current
            if what != current:
                bar.reset(task, description=printable(what))
                current = what
            bar.update(task, completed=done, total=total)

        yield advance


def _progress_lines() -> Progress:
    last = time.monotonic()

    def advance(what: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > LOG_INTERVAL:
            note(f"{what}: {done:,} of {total:,}")
            last = time.monotonic()

    return advance
