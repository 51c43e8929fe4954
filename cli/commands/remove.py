from typing import Annotated

import typer

import dihedb
from dihedb.store.formats import write_frames

from ..options import DEFAULT_DB, Db, Format, Output
from ..output import destination, note, progress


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
    # The output is checked first, so that an error means that nothing was removed.
    with destination(format, output) as (format, path), progress() as advance:
        removed = dihedb.open(db).remove(
            entry_ids or (), where=where, dry_run=dry_run, on_progress=advance
        )
        write_frames([removed], format, path)
    note(
        f"{'Would remove' if dry_run else 'Removed'} {removed.height:,} from the entries. "
        "The datasets listed are frozen, so they and their runs do not change."
    )
