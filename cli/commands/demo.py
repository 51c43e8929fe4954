from pathlib import Path
from typing import Annotated

import typer

import dihedb

from ..options import DEFAULT_DB, Db, Jobs, Scheduler
from ..output import progress


def demo(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders; by default the bundled sample.")
    ] = None,
    db: Db = DEFAULT_DB,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Ingest, train and report in one go."""
    with progress() as advance:
        text = dihedb.open(db).demo(paths, jobs=jobs, scheduler=scheduler, on_progress=advance)
    print(text)
