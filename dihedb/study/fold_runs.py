"""Folding a dataset's chains, and storing the models and their scores as a run."""

import logging
import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dihedb.errors import DihedbError
from dihedb.folding import accuracy
from dihedb.folding.distogram import MAX_RESIDUES, Distogram, Floats, blurred
from dihedb.folding.distogram_files import SUFFIXES
from dihedb.folding.model_files import output_paths
from dihedb.folding.settings import Settings
from dihedb.geometry.building import build_backbone
from dihedb.geometry.circular import median_and_error
from dihedb.geometry.dihedrals import CA
from dihedb.geometry.scores import beta_atoms, global_scores, lddt
from dihedb.parallel import Progress, Workers, no_progress
from dihedb.sequences.fasta import Record
from dihedb.sequences.msa import SUFFIXES as ALIGNMENT_SUFFIXES
from dihedb.store.store import Store
from dihedb.study.benchmarking import leaked_chains
from dihedb.study.datasets import resolve_dataset
from dihedb.study.fold_inputs import Target, dataset_targets, files_by_id
from dihedb.study.folds import (
    MIN_RESIDUES,
    Fold,
    distogram_for,
    fold_one,
    reference_for,
    with_torsions,
)
from dihedb.study.predictors import load_predictor
from dihedb.study.runs import Run, insert_runs

ARM = "fold"
LENGTHS = (60, 200)
LIMIT = 50
KEY = ("entry_id", "chain_id", "position")


def fold_dataset(
    store: Store,
    dataset: str = "default",
    *,
    split: str = "test",
    min_length: int = LENGTHS[0],
    max_length: int = LENGTHS[1],
    limit: int = LIMIT,
    output: str | Path | None = None,
    distogram: str | Path | None = None,
    alignment: str | Path | None = None,
    model: str | None = None,
    blur: float | None = None,
    seed: int = Settings.seed,
    restarts: int | None = None,
    without: Iterable[str] = (),
    merge_bins: int = 1,
    reference_from: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Progress = no_progress,
) -> pl.DataFrame:
    """Fold up to `limit` chains of a split, store them as a run, and return its `fold_scores`.

    `distogram` and `alignment` are folders of files named as in `dataset_chains.id`. `blur` is a
    control that predicts nothing: it folds from the true distances, blurred by so many Å. The arm
    is `fold` followed by what was varied, and replaces a run of the same name and seed. The other
    options are those of `dihedb.fold`.
    """
    settings = Settings(seed, restarts, tuple(sorted(set(without))), merge_bins)
    if sum(map(bool, (distogram, blur is not None, alignment or model))) > 1:
        raise DihedbError(
            "choose one of --distogram, --blur and the network (--model, --alignment)."
        )
    if blur is not None and not 0.05 <= blur <= 10:
        raise DihedbError(f"--blur must be from 0.05 to 10 Å, not {blur}.")
    if not MIN_RESIDUES <= min_length <= max_length <= MAX_RESIDUES or not 1 <= limit <= 10**6:
        raise DihedbError(
            f"lengths must rise within {MIN_RESIDUES} to {MAX_RESIDUES:,}, and --limit must be "
            "from 1 to 1,000,000."
        )
    dataset_id = resolve_dataset(store, dataset, jobs, on_progress)
    lengths = (min_length, max_length)
    folder = distogram or alignment
    targets = dataset_targets(store, dataset_id, split, lengths, None if folder else limit)
    if not targets:
        raise DihedbError(
            f"the {split} split of {dataset!r} has no chain of {min_length} to {max_length} "
            "residues with coordinates. Change --split, --min-length or --max-length."
        )
    suffixes = SUFFIXES if distogram else ALIGNMENT_SUFFIXES
    files = files_by_id(Path(folder), suffixes, [each.id for each in targets]) if folder else {}
    targets = [target for target in targets if not folder or target.id in files][:limit]
    records = [Record(target.id, target.sequence) for target in targets]
    paths = output_paths(output, [record.id for record in records])
    reference = reference_for(store, reference_from, jobs, on_progress)

    tables: list[dict[str, pl.DataFrame]] = []
    with Workers(jobs, scheduler) as workers:
        for target, record, path in zip(targets, records, paths, strict=True):
            on_progress("Folding", len(tables), len(targets))
            file = files.get(target.id)
            given = blurred(target.distances, blur) if blur else file if distogram else None
            prediction = distogram_for(target.sequence, given, file if alignment else None, model)
            prediction = with_torsions(prediction, target.sequence)
            folded = fold_one(record, prediction, reference, settings, workers)
            if path:
                folded.write(path)
            tables.append(_rows(target, split, prediction, folded))

    sources = {"distogram": distogram, "alignment": alignment, "model": model}
    varied = {name: Path(value).resolve().name for name, value in sources.items() if value}
    varied |= {"blur": f"{blur:g}"} if blur else {}
    varied |= _varied(settings) | ({"reference": reference_from} if reference_from else {})
    varied |= {"split": split} if split != "test" else {}
    arm = ":".join(filter(None, [ARM, ",".join(f"{k}={v}" for k, v in varied.items())]))
    chosen = {"split": split, "lengths": lengths, "limit": limit}
    bundled = not (distogram or blur or model)
    leaked = _leaked(store, records, jobs, on_progress) if bundled else None
    return _save(store, dataset_id, arm, varied | asdict(settings) | chosen, leaked, tables)


def _leaked(store: Store, records: list[Record], jobs: int | None, on_progress: Progress) -> int:
    # All bundled networks share one split, so the lightest can answer for the distogram network.
    leaked = leaked_chains(store, load_predictor("sequence"), records, jobs, on_progress)
    if leaked:
        logging.getLogger(__name__).warning(
            "Leakage: %d of %d chains are, or are related to, chains that the bundled networks "
            "saw, so the scores flatter them.",
            *(len(leaked), len(records)),
        )
    return len(leaked)


def _varied(settings: Settings) -> dict[str, str]:
    usual = asdict(Settings(settings.seed))
    return {
        name: "+".join(value) if isinstance(value, tuple) else str(value)
        for name, value in asdict(settings).items()
        if value != usual[name]
    }


def _rows(target: Target, split: str, distogram: Distogram, fold: Fold) -> dict[str, pl.DataFrame]:
    truth, distances = target.atoms[:, CA], target.distances
    scores = global_scores(fold.atoms[:, CA], truth)
    betas = [beta_atoms(atoms, target.sequence) for atoms in (fold.atoms, target.atoms)]
    summary = {
        "split": split,
        "length": len(truth),
        "neff": math.nan if distogram.neff is None else float(distogram.neff),
        "restarts": len(fold.restarts),
        "potential": fold.potential,
        "confidence": float(fold.confidence.mean()),
        "dlddt": accuracy.dlddt(distogram, distances),
        "tm_score": scores.tm_score,
        "gdt_ts": scores.gdt_ts,
        "rmsd": scores.rmsd,
        "lddt": lddt(betas[0], betas[1], accuracy.SEPARATION),
        "mirror_tm_score": global_scores(-fold.atoms[:, CA], truth).tm_score,
    }

    trace, lowest, tm_score = [], math.inf, math.nan
    for number, (origin, potential, evaluations, torsions) in enumerate(fold.restarts, 1):
        if potential < lowest:
            lowest = potential
            tm_score = global_scores(build_backbone(torsions)[:, CA], truth).tm_score
        trace.append((number, origin, potential, evaluations, tm_score))
    columns = ["restart", "origin", "potential", "evaluations", "tm_score"]

    before, _ = median_and_error(distogram.marginals())
    residues = {
        "position": np.arange(1, len(truth) + 1),
        "phi": fold.torsions[:, 0],
        "psi": fold.torsions[:, 1],
        "phi_before": before[:, 0],
        "psi_before": before[:, 1],
        "confidence": fold.confidence,
        "modal_distances": _to_earlier(distogram.modes()),
        "true_distances": _to_earlier(distances),
    }
    frames = {
        "folds": pl.DataFrame([summary]),
        "fold_restarts": pl.DataFrame(trace, schema=columns, orient="row"),
        "fold_residues": pl.DataFrame(residues),
    }
    names = {"entry_id": pl.lit(target.entry_id), "chain_id": pl.lit(target.chain_id)}
    return {table: frame.with_columns(**names) for table, frame in frames.items()}


def _to_earlier(matrix: Floats) -> pl.Series:
    # Eighths of an Å are enough to draw, and compress well.
    rows = [pl.Series(np.round(row[:k] * 8) / 8, nan_to_null=True) for k, row in enumerate(matrix)]
    return pl.Series(rows, dtype=pl.List(pl.Float32))


def _save(
    store: Store,
    dataset_id: int,
    arm: str,
    settings: dict[str, Any],
    leaked: int | None,
    tables: list[dict[str, pl.DataFrame]],
) -> pl.DataFrame:
    frames = {table: pl.concat(chain[table] for chain in tables) for table in tables[0]}
    angles = frames["fold_residues"].unpivot(
        ["phi", "psi"], index=KEY, variable_name="torsion", value_name="predicted"
    )
    seed = settings.pop("seed")
    run = Run(
        dataset_id=dataset_id,
        arm=arm,
        torsion="both",
        seed=seed,
        settings=settings,
        predictions=angles,
        leaked_chains=leaked,
    )
    with store.write() as con:
        (run_id,) = insert_runs(con, [run])
        for table, frame in frames.items():
            con.insert(table, frame.with_columns(run_id=run_id))
        return con.frame("from fold_scores where run_id = ? order by entry_id, chain_id", [run_id])
