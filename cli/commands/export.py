from typing import Annotated

import typer

import dihedb
from dihedb.store.formats import TableFormat

from ..options import DEFAULT_DB, Db, Jobs, Output
from ..output import destination, progress


def export(
    dataset: Annotated[str, typer.Argument(help="The dataset's name.")] = "default",
    db: Db = DEFAULT_DB,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only train, validation or test.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="fasta, parquet, csv, json, markdown or table; by default what the name of "
            "--output implies, or else fasta.",
        ),
    ] = None,
    output: Output = None,
    jobs: Jobs = None,
) -> None:
    """Write a dataset's sequences, or its residues with masks, for another tool."""
    from dihedb.study.exporting import file_format, write_fasta

    format = format or (None if output else "fasta")
    binary = TableFormat.PARQUET if format == "parquet" else None
    with destination(binary, output) as (_, path), progress() as advance:
        database = dihedb.open(db)
        if file_format(format, path) == "fasta":  # `export` would load every residue to return it
            write_fasta(database, dataset, path, split=split, jobs=jobs, on_progress=advance)
        else:
            database.export(
                dataset, path, split=split, format=format, jobs=jobs, on_progress=advance
            )
