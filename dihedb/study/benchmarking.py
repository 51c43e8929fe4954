"""Scoring a finished predictor on the test chains of any dataset."""

import logging
from pathlib import Path

import polars as pl

from dihedb.errors import DihedbError
from dihedb.parallel import Progress, no_progress
from dihedb.sequences.fasta import Record
from dihedb.store.store import Store
from dihedb.study.datasets import resolve_dataset
from dihedb.study.leaks import leaked_chains
from dihedb.study.predicted_tables import examples
from dihedb.study.predicting import predict_frames
from dihedb.study.predictors import BUNDLED, Predictor, prediction_rows
from dihedb.study.runs import Run, dataset_digest, save_run

log = logging.getLogger(__name__)


def benchmark(
    store: Store,
    predictor: Predictor,
    dataset: str,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Progress = no_progress,
) -> pl.DataFrame:
    """Store the predictions as a run, flagged for leakage, and return its scores."""
    dataset_id = resolve_dataset(store, dataset, jobs, on_progress)
    with store.read() as con:
        digest = dataset_digest(con, dataset_id)
        chains = con.frame(
            "select id, entry_id, chain_id, sequence from dataset_chains "
            "where dataset_id = ? and split = 'test' order by id",
            [dataset_id],
        )
    if chains.is_empty():
        raise DihedbError(f"dataset {dataset} has no test chains. Make one with --test-only.")
    records = [Record(*row) for row in chains.select("id", "sequence").iter_rows()]
    rows = pl.concat(predict_frames(records, predictor, None, jobs, scheduler, on_progress))
    leaked = leaked_chains(store, predictor, records, jobs, on_progress)
    if leaked:
        log.warning(
            f"Leakage: {len(leaked):,} of {len(records):,} test chains are, or are related to, "
            f"chains that {predictor.name} saw ({examples(leaked)}), so the scores flatter it."
        )
    torsions = [torsion for torsion in ("phi", "psi") if rows[torsion].count()]
    run = Run(
        dataset_id=dataset_id,
        dataset_digest=digest,
        arm=_arm(predictor.name),
        torsion=torsions[0] if len(torsions) == 1 else "both",
        settings={"model": predictor.name, "leaked": leaked},
        predictions=prediction_rows(rows.join(chains.drop("sequence"), on="id")),
        leaked_chains=len(leaked),
    )
    return store.sql(
        "select run_id, dataset, arm, torsion, population, n, mae, median, p90, leaked_chains "
        "from scores "
        "where run_id = ? and population in ('core', 'all') order by torsion, population desc",
        [save_run(store, run)],
    )


def _arm(model: str) -> str:
    """Apart from the arms that train, so that neither replaces the other's runs."""
    if model in BUNDLED:
        return f"bundled-{model}"
    return f"model-{Path(model).stem if model.endswith('.safetensors') else model}"
