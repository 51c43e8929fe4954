"""Another tool's structures, measured and tied to chains by sequence."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dihedb.errors import DihedbError
from dihedb.geometry.dihedrals import backbone_dihedrals
from dihedb.ingest.structure import read_chains
from dihedb.parallel import Progress
from dihedb.sequences.pairwise import align
from dihedb.study.arms import TORSIONS
from dihedb.study.predicted_tables import examples, is_copy
from dihedb.study.relatives import all_related

IDENTITY = 0.9  # of aligned residues: a model of the wild type serves for its mutants
SCREEN_IDENTITY = 0.6  # counting gaps too, which missing loops make many of

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Trace:
    """A chain's sequence and its (length, 2) φ and ψ; `source` is its file or its entry."""

    source: str
    chain_id: str
    sequence: str
    segment: NDArray[np.int64]
    angles: NDArray[np.float64]


def match_structures(
    paths: Sequence[Path],
    chains: pl.DataFrame,
    read_truth: Callable[[pl.DataFrame], pl.DataFrame],
    place: str,
    jobs: int | None,
    on_progress: Progress,
) -> pl.DataFrame:
    """For each of `chains` that some model matches, that model's angles at identical residues.

    `read_truth` gives the residues of some rows of `chains`, in order.
    """
    models = _read_models(paths, on_progress)
    candidates = _candidates(chains["sequence"].to_list(), models, jobs, on_progress)
    truth = read_truth(chains.filter(pl.col("sequence").is_in(list(candidates))))
    by_entry = defaultdict(list)
    for (entry_id, chain_id), rows in truth.group_by("entry_id", "chain_id", maintain_order=True):
        observed = rows.select(TORSIONS).to_numpy()
        sequence, segment = "".join(rows["aa"]), rows["segment"].to_numpy()
        by_entry[entry_id].append(Trace(entry_id, chain_id, sequence, segment, observed))

    scored: dict[Trace, tuple[Trace, NDArray[np.float64]]] = {}
    copied: dict[Trace, tuple[Trace, NDArray[np.float64]]] = {}
    for targets in by_entry.values():
        fits = [
            (target, model, angles)
            for target in targets
            for model in _best_first(target, candidates[target.sequence])
            if (angles := _transfer(model, target)) is not None
        ]
        copies = {model.source for target, model, angles in fits if is_copy(angles, target.angles)}
        for target, model, angles in fits:
            (copied if model.source in copies else scored).setdefault(target, (model, angles))
    if copied and scored:
        entries = sorted({target.source for target in copied})
        log.warning(f"Did not score entries against copies of themselves: {examples(entries)}.")
    scored = scored or copied
    if not scored:
        raise DihedbError(
            f"no chain {place} is {IDENTITY:.0%} identical to a model, over half of either. "
            "Ingest the experimental structures first, or name their dataset with --dataset."
        )
    used = {model.source for model, _ in scored.values()}
    if unused := [path.name for path in paths if str(path) not in used]:
        log.warning(
            f"{len(unused):,} of {len(paths):,} files were not used, since they match no chain "
            f"{place} or another model came first: {examples(unused)}."
        )
    return pl.concat(_frame(target, angles) for target, (_, angles) in scored.items())


def _read_models(paths: Sequence[Path], on_progress: Progress) -> list[Trace]:
    models = []
    for done, path in enumerate(paths):
        on_progress("Reading models", done, len(paths))
        try:
            traces = [
                Trace(
                    str(path), c.chain_id, c.sequence, c.segment, backbone_dihedrals(c.atoms)[:, :2]
                )
                for c in read_chains(path)
            ]
            traces = [trace for trace in traces if not np.isnan(trace.angles).all()]
            if not traces:
                raise DihedbError(f"{path} has no φ or ψ: that takes the N, CA and C atoms.")
        except DihedbError as error:
            if len(paths) == 1:
                raise
            log.warning(f"Left out {error}")
        else:
            models += traces
    return models


def _candidates(
    sequences: list[str], models: list[Trace], jobs: int | None, on_progress: Progress
) -> dict[str, list[list[Trace]]]:
    """For each sequence with a close model, the models of each close sequence, best first."""
    by_sequence = defaultdict(list)
    for model in models:
        by_sequence[model.sequence].append(model)
    groups = list(by_sequence.values())
    found = all_related(sequences, list(by_sequence), None, jobs, on_progress)
    return {
        sequence: close
        for sequence, relatives in zip(sequences, found, strict=True)
        if (close := [groups[r.target] for r in relatives if r.identity >= SCREEN_IDENTITY])
    }


def _best_first(target: Trace, groups: list[list[Trace]]) -> list[Trace]:
    """Among models of one sequence, one named after the entry, then one of the same chain id."""

    def rank(model: Trace) -> tuple[bool, bool, bool]:
        name = Path(model.source).name.lower()
        chain_name = f"{target.source}_{target.chain_id}".lower()
        return chain_name not in name, target.source not in name, model.chain_id != target.chain_id

    return [model for group in groups for model in sorted(group, key=rank)]


def _transfer(model: Trace, target: Trace) -> NDArray[np.float64] | None:
    """The model's angles at the target's positions, or None if it is another protein."""
    breaks_a, breaks_b = (np.flatnonzero(np.diff(t.segment)) + 1 for t in (model, target))
    alignment = align(model.sequence, target.sequence, breaks_a=breaks_a, breaks_b=breaks_b)
    if alignment.identity < IDENTITY:
        return None
    angles = np.full_like(target.angles, np.nan)
    angles[alignment.b[alignment.same]] = model.angles[alignment.a[alignment.same]]
    return None if np.isnan(angles + target.angles).all() else angles


def _frame(target: Trace, angles: NDArray[np.float64]) -> pl.DataFrame:
    return pl.DataFrame(angles, TORSIONS, orient="row", nan_to_null=True).with_columns(
        entry_id=pl.lit(target.source),
        chain_id=pl.lit(target.chain_id),
        position=pl.int_range(1, pl.len() + 1, dtype=pl.Int32),
    )
