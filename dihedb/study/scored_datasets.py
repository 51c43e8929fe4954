"""The dataset that predictions are scored on when the user names none."""

import hashlib
import logging

import polars as pl

from dihedb.parallel import Progress
from dihedb.store.store import Store
from dihedb.study.datasets import freeze
from dihedb.study.recipes import EVERYTHING, NO_SPLIT, Recipe, select_chains

CHAIN = ("entry_id", "chain_id")

log = logging.getLogger(__name__)


def dataset_for(store: Store, chains: pl.DataFrame, jobs: int | None, on_progress: Progress) -> int:
    """The dataset that these chains were exported from, or else a new one of just them."""
    return _holding_dataset(store, chains) or _own_dataset(store, chains, jobs, on_progress)


def _holding_dataset(store: Store, chains: pl.DataFrame) -> int | None:
    """A dataset that has all these chains as they now are, and half its test split among them."""
    with store.read() as con:
        found: int | None = con.value(
            """
            select dataset_id
            from dataset_members as members join datasets using (dataset_id)
            left join (from predicted join chains using (entry_id, chain_id)) as known
                using (entry_id, chain_id, sequence)
            where dataset = name
            group by dataset_id, name
            having count(known.entry_id) = ?
                and 2 * count(known.entry_id) filter (members.split = 'test')
                    >= count(*) filter (members.split = 'test')
            order by count(known.entry_id) filter (members.split = 'test')
                / count(*) filter (members.split = 'test') desc,
                count(known.entry_id) filter (members.split = 'test') desc,
                name = 'default' desc, dataset_id desc
            """,
            [len(chains)],
            predicted=chains,
        )
    return found


def _own_dataset(
    store: Store, chains: pl.DataFrame, jobs: int | None, on_progress: Progress
) -> int:
    """These chains as test chains. It is no benchmark, so later datasets may train on them."""
    members = select_chains(store, EVERYTHING).join(chains, on=CHAIN, how="semi")
    origins = sorted(set(members["origin"]))
    if doubtful := [origin for origin in origins if origin not in ("experimental", "table")]:
        log.warning(f"Some of the truth is not experimental: origin {', '.join(doubtful)}.")
    used = store.sql("select aligner from searched_sequences group by all order by count(*) desc")
    recipe = Recipe(
        selection="the chains that were scored",
        origins=origins,
        split=NO_SPLIT,
        all_chains=True,
        aligner=used.item(0, 0) if len(used) else Recipe.aligner,
    )
    name = f"scored-{hashlib.sha256(repr(chains.rows()).encode()).hexdigest()[:6]}"
    log.info("To compare with the runs on a dataset, score again with --dataset NAME.")
    return freeze(store, name, recipe, members.sort(CHAIN), jobs, None, on_progress)
