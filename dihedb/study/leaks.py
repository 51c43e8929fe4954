"""Which sequences a model has seen, itself or through a relative."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from dihedb.parallel import Progress, no_progress
from dihedb.sequences.fasta import Record
from dihedb.sequences.sketches import Hashes, SketchIndex
from dihedb.store.store import Store
from dihedb.study.predictors import NetworkPredictor, Predictor
from dihedb.study.relatives import related

log = logging.getLogger(__name__)


def leaked_chains(
    store: Store,
    predictor: Predictor,
    records: list[Record],
    jobs: int | None = None,
    on_progress: Progress = no_progress,
) -> list[str]:
    """Ids of the records that the predictor trained or was validated on, or their relatives."""
    if isinstance(predictor, NetworkPredictor):
        network = predictor.network
        return seen_by(store, network.seen, network.sketches, records, jobs, on_progress)
    seen = store.sql(
        "select sequence from dataset_members where dataset_id = ? and split <> 'test'",
        [predictor.runs[0].dataset_id],
    )["sequence"].to_list()
    return sorted(_related_to(store, seen, records, jobs, on_progress))


def seen_by(
    store: Store,
    names: Sequence[str],
    sketches: Hashes,
    records: list[Record],
    jobs: int | None = None,
    on_progress: Progress = no_progress,
) -> list[str]:
    """The same for weights, which list the `names` and `sketches` of the chains that they saw."""
    held = _held_chains(store, names)
    # Eight shared residues can match a sketch, so an alignment decides wherever it can.
    index, known = SketchIndex(sketches[~np.isin(names, held["id"].to_list())]), set(names)
    close = {r.id for r in records if r.id in known or index.match(r.sequence) is not None}
    return sorted(close | _related_to(store, list(held["sequence"]), records, jobs, on_progress))


def _related_to(
    store: Store, seen: list[str], records: list[Record], jobs: int | None, on_progress: Progress
) -> set[str]:
    if not seen:
        return set()
    relatives = related([r.sequence for r in records], seen, store, jobs, on_progress)
    return {r.id for r, relative in zip(records, relatives, strict=True) if relative}


def _held_chains(store: Store, names: Sequence[str]) -> pl.DataFrame:
    found = store.sql(
        "with known as (select entry_id, chain_id, sequence from chains "
        "union select entry_id, chain_id, sequence from dataset_members) "
        "select id, sequence from known join seen on id = entry_id || '_' || chain_id order by all",
        seen=pl.DataFrame({"id": names}, {"id": pl.String}),
    )
    if absent := len(names) - found["id"].n_unique():
        log.info(
            f"{absent:,} of the {len(names):,} chains that the model saw are not in this "
            "database, so only their close relatives can be flagged, not remote ones."
        )
    return found
