"""Runs into and out of the database, each one whole or not at all."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dihedb.errors import DihedbError
from dihedb.store.connection import Connection
from dihedb.store.store import Store
from dihedb.study.summaries import SUMMARY_TABLES, summarise
from dihedb.version import VERSION

CONSTANT = "constant"

RUN_TABLES = (
    *("runs", "run_weights", "epochs", "predictions", "partner_choices"),
    *("folds", "fold_restarts", "fold_residues"),
    *SUMMARY_TABLES,
)

_OPTIONAL_COLUMNS: dict[str, type[pl.DataType]] = {
    "predicted": pl.Float64,
    "expected_error": pl.Float32,
    "predicted_label": pl.String,
}


@dataclass(frozen=True, kw_only=True)
class Run:
    """One run's results, as the tables `runs`, `epochs` and `predictions` describe them.

    `predictions` has entry_id, chain_id, position, torsion and predicted (or, where torsion is
    class, predicted_label), and may have expected_error. The truth is joined when it is saved.
    `epochs` has epoch and any of the other columns of its table.
    """

    dataset_id: int
    arm: str
    torsion: str
    seed: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    predictions: pl.DataFrame | None = None
    epochs: pl.DataFrame | None = None
    partner_choices: pl.DataFrame | None = None
    weights: bytes | None = None
    weight_count: int | None = None
    best_epoch: int | None = None
    leaked_chains: int | None = None
    needs: tuple["Run", ...] = ()
    dataset_digest: str | None = None  # when the work began; a deleted dataset's id is used again
    run_id: int | None = None  # once it is stored


def save_run(store: Store, run: Run) -> int:
    """Store a run in place of any of the same dataset, arm, seed and torsion; give its run_id."""
    return save_runs(store, [run])[0]


def save_runs(store: Store, runs: Sequence[Run]) -> list[int]:
    """As `save_run`, for several in one transaction."""
    with store.write() as con:
        return insert_runs(con, runs)


def insert_runs(con: Connection, runs: Sequence[Run]) -> list[int]:
    """As `save_runs`, inside the caller's transaction."""
    run_ids = [_insert(con, run) for run in runs]
    if run_ids:
        summarise(con, run_ids[0])
    return run_ids


def add_constant(con: Connection, dataset_id: int) -> None:
    """Give a dataset its `constant` runs, unless it has them or has no training split."""
    present = "select count(*) from runs where dataset_id = ? and arm = ?"
    if con.value(present, [dataset_id, CONSTANT]):
        return
    con.execute(
        "insert into constants by name select $dataset as dataset_id, * "
        "from best_constants($dataset) order by all",
        {"dataset": dataset_id},
    )
    runs = []
    for torsion, angle in con.rows(
        "select torsion, angle from constants where dataset_id = ? and population = 'core' "
        "order by torsion",
        [dataset_id],
    ):
        predictions = con.frame(
            "select entry_id, chain_id, position, $torsion as torsion, $angle as predicted "
            "from dataset_residues where dataset_id = $dataset and split <> 'train'",
            {"torsion": torsion, "angle": angle, "dataset": dataset_id},
        )
        run = Run(
            dataset_id=dataset_id,
            arm=CONSTANT,
            torsion=torsion,
            settings={"angle": angle},
            predictions=predictions,
            weight_count=0,
        )
        runs.append(run)
    insert_runs(con, runs)


def read_run(con: Connection, run_id: int) -> Run:
    """A stored run with its weights and the runs it needs, but not its predictions or epochs."""
    found = con.frame(
        "select runs.* exclude (version), weights from runs "
        "left join (from run_weights where run_id = $run) using (run_id) where run_id = $run",
        {"run": run_id},
    )
    if found.is_empty():
        raise DihedbError(
            f"there is no run {run_id}, or it has been replaced. "
            "`dihedb report scores` lists the runs; `dihedb train ARM` renews an arm."
        )
    row = found.row(0, named=True)
    row["needs"] = tuple(read_run(con, needed) for needed in row["needs"] or ())
    row["settings"] = json.loads(row["settings"])
    return Run(**row)


def dataset_digest(con: Connection, dataset_id: int) -> str | None:
    digest: str | None = con.value("select digest from datasets where dataset_id = ?", [dataset_id])
    return digest


def settings_json(settings: Mapping[str, Any]) -> str:
    """The one spelling of a run's settings, so that equal settings are equal text."""
    return json.dumps(dict(settings), sort_keys=True, ensure_ascii=False)


def _insert(con: Connection, run: Run) -> int:
    digest = dataset_digest(con, run.dataset_id)
    if digest is None or run.dataset_digest not in (None, digest):
        raise DihedbError(f"the dataset of {run.arm} was deleted meanwhile, so it is not stored.")
    run_id: int = con.value("select coalesce(max(run_id), 0) + 1 from runs")
    _delete_predecessors(con, run)
    row = {
        "run_id": run_id,
        "dataset_id": run.dataset_id,
        "arm": run.arm,
        "seed": run.seed,
        "torsion": run.torsion,
        "settings": settings_json(run.settings),
        "version": VERSION,
        "weight_count": run.weight_count,
        "best_epoch": run.best_epoch,
        "leaked_chains": run.leaked_chains,
        "needs": [needed.run_id for needed in run.needs],
    }
    con.execute(f"insert into runs ({', '.join(row)}) values (${', $'.join(row)})", row)
    if run.weights is not None:
        con.execute("insert into run_weights values (?, ?)", [run_id, run.weights])
    for table, frame in (("epochs", run.epochs), ("partner_choices", run.partner_choices)):
        if frame is not None:
            con.insert(table, frame.with_columns(run_id=run_id))
    if run.predictions is not None:
        _insert_predictions(con, run_id, run.dataset_id, run.predictions)
    return run_id


def _delete_predecessors(con: Connection, run: Run) -> None:
    overlapping = {"both": ["phi", "psi"], "phi": ["both"], "psi": ["both"]}.get(run.torsion, [])
    for (run_id,) in con.rows(
        "select run_id from runs where dataset_id = ? and arm = ? "
        "and seed is not distinct from ? and list_contains(?, torsion)",
        [run.dataset_id, run.arm, run.seed, [run.torsion, *overlapping]],
    ):
        for table in RUN_TABLES:
            con.execute(f"delete from {table} where run_id = ?", [run_id])
        con.execute("delete from run_correlations where other_run_id = ?", [run_id])


def _insert_predictions(con: Connection, run_id: int, dataset_id: int, given: pl.DataFrame) -> None:
    given = given.with_columns(
        (pl.col(name) if name in given.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _OPTIONAL_COLUMNS.items()
    ).fill_nan(None)
    con.execute(
        """
        insert into predictions by name
        select $run as run_id, entry_id, chain_id, position, given.torsion, truth.split,
            truth.label, case given.torsion when 'phi' then phi when 'psi' then psi end as observed,
            wrap_angle(given.predicted) as predicted, expected_error, predicted_label
        from given join dataset_residues as truth using (entry_id, chain_id, position)
        where truth.dataset_id = $dataset
            and (observed + given.predicted is not null
                or truth.label || predicted_label is not null)
        order by given.torsion, truth.split, entry_id, chain_id, position
        """,
        {"run": run_id, "dataset": dataset_id},
        given=given,
    )
