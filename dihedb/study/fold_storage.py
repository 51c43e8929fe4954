"""A run of folding into the database: a chain at a time, and then whole."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from dihedb.store.store import Store
from dihedb.study.runs import Run, insert_runs, settings_json

TABLES = ("folds", "fold_restarts", "fold_residues")
_SAME_RUN = "dataset_id = ? and arm = ? and seed = ?"


class FoldedChain(NamedTuple):
    tables: Mapping[str, pl.DataFrame]  # its rows of each of TABLES
    borrowed_torsions: bool


def stored_run(store: Store, run: Run) -> int | None:
    """The run_id of this run, if it has been made from the same settings and inputs."""
    with store.read() as con:
        run_id: int | None = con.value(
            f"select run_id from runs where {_SAME_RUN} and settings = ?",
            [*_name(run), settings_json(run.settings)],
        )
    return run_id


def keep_chain(store: Store, run: Run, inputs: str, chain: FoldedChain) -> None:
    names = chain.tables["folds"].select("entry_id", "chain_id").row(0)
    blobs = [_as_parquet(chain.tables[table]) for table in TABLES]
    row = [*_name(run), *names, inputs, chain.borrowed_torsions, *blobs]
    with store.write() as con:
        con.execute(f"insert into unfinished_folds values ({', '.join('?' * len(row))})", row)


def kept_chains(store: Store, run: Run, inputs: Mapping[str, str]) -> dict[str, FoldedChain]:
    """By id, the chains that earlier attempts at this run folded from the same `inputs`."""
    query = f"select inputs, borrowed_torsions, {', '.join(TABLES)} from unfinished_folds"
    with store.read() as con:
        rows = con.rows(f"{query} where {_SAME_RUN}", _name(run))
    kept = {
        checksum: FoldedChain(dict(zip(TABLES, map(pl.read_parquet, blobs), strict=True)), borrowed)
        for checksum, borrowed, *blobs in rows
    }
    return {name: kept[checksum] for name, checksum in inputs.items() if checksum in kept}


def save_folds(store: Store, run: Run, chains: Iterable[FoldedChain]) -> int:
    """Store the run in place of its kept chains, and give its run_id."""
    parts = [chain.tables for chain in chains]
    frames = {table: pl.concat(part[table] for part in parts) for table in TABLES}
    angles = frames["fold_residues"].unpivot(
        ["phi", "psi"],
        index=["entry_id", "chain_id", "position"],
        variable_name="torsion",
        value_name="predicted",
    )
    with store.write() as con:
        (run_id,) = insert_runs(con, [replace(run, predictions=angles)])
        for table, frame in frames.items():
            con.insert(table, frame.with_columns(run_id=run_id))
        con.execute(f"delete from unfinished_folds where {_SAME_RUN}", _name(run))
    return run_id


def _name(run: Run) -> list[object]:
    return [run.dataset_id, run.arm, run.seed]


def _as_parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()
