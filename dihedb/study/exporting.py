"""A dataset as files for other tools, under the ids that `score` takes back."""

from pathlib import Path

import polars as pl

from dihedb.errors import DihedbError
from dihedb.files import StrPath, replacing
from dihedb.parallel import Progress, no_progress
from dihedb.store.formats import TableFormat, write_frames
from dihedb.store.store import Store
from dihedb.study.datasets import resolve_dataset

FASTA_SUFFIXES = (".fasta", ".fa", ".faa", ".fas")
FORMATS = ("fasta", *TableFormat)


def export(
    store: Store,
    dataset: str = "default",
    output: StrPath | None = None,
    *,
    split: str | None = None,
    format: str | None = None,
    jobs: int | None = None,
    on_progress: Progress = no_progress,
) -> pl.DataFrame:
    """A dataset's residues with their masks, or those of one split; also written to `output`.

    The file is FASTA, Parquet, CSV or JSON, by `format` or else by its suffix.
    """
    path = None if output is None else Path(output).expanduser()
    format = _format(format, path) if path else None
    dataset_id = resolve_dataset(store, dataset, jobs, on_progress)
    with store.read() as con:
        splits = con.value(
            "select list(split order by split) from dataset_splits where dataset_id = ?",
            [dataset_id],
        )
        if split and split not in splits:
            raise DihedbError(f"{dataset} has no split {split!r}, only {', '.join(splits)}.")
        residues = con.frame(
            "select * exclude (dataset, dataset_id) from masked_residues "
            "where dataset_id = ? and list_contains(?, split) "
            "order by entry_id, chain_id, position",
            [dataset_id, [split] if split else splits],
        )
    if path and format:
        with replacing(path) as partial:
            if format == "fasta":
                partial.write_text(_fasta(residues), "utf-8", newline="\n")
            else:
                write_frames([residues], TableFormat(format), partial)
    return residues


def _format(given: str | None, path: Path) -> str:
    implied = "fasta" if path.suffix.lower() in FASTA_SUFFIXES else TableFormat.of(path)
    if given is None and implied is TableFormat.TABLE:
        raise DihedbError(
            "the output's name implies no format. End it in .fasta, .parquet, .csv or .json, or "
            "give --format."
        )
    if given and given.lower() not in FORMATS:
        raise DihedbError(f"--format is one of {', '.join(FORMATS)}, not {given!r}.")
    return (given or implied).lower()


def _fasta(residues: pl.DataFrame) -> str:
    """Bare ids, because many tools name their output after the whole header."""
    chains = residues.group_by("entry_id", "chain_id", maintain_order=True).agg(
        pl.col("id").first(), pl.col("aa").str.join()
    )
    return "".join(f">{name}\n{sequence}\n" for name, sequence in chains["id", "aa"].iter_rows())
