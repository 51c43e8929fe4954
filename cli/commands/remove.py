from typing import Annotated

import typer

import dihedb

from ..options import DEFAULT_DB, Db, Format, Output
from ..output import note, progress, show


def remove(
    entry_ids: Annotated[list[str] | None, typer.Argument(help="Entries, by id.")] = None,
    db: Db = DEFAULT_DB,
    where: Annotated[
        str | None, typer.Option(metavar="SQL", help="A condition on the table `entries`.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
    format: Format = None,
    output: Output = None,
) -> None:
    """Remove entries. Datasets and runs keep their own copy."""
    with progress() as advance:
        removed = dihedb.open(db).remove(
            entry_ids or (), where=where, dry_run=dry_run, on_progress=advance
        )
    show(removed, format, output)
    note(
        f"{'Would remove' if dry_run else 'Removed'} {removed.height:,} from the entries. "
        "The datasets listed are frozen, so they and their runs do not change."
    )
