"""Entries' arrays as Polars frames. Many at a time, since a frame costs more than an entry."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Row = dict[str, Any]
Columns = dict[str, NDArray[Any]]
Frames = dict[str, pl.DataFrame]

_ATOMS = ("n", "ca", "c", "o", "cb")
_LETTERS = ("aa", "ss_deposited", "ss_by_number", "dssp")
# By character code. 0 is NULL, and a space is no insertion code.
_CHARACTERS = pl.Series([None, *(chr(code).strip() for code in range(1, 256))], dtype=pl.String)

_LIGAND = {"entry_id": pl.String, "name": pl.String, "copies": pl.Int32}
SKIP = dict.fromkeys(("path", "entry_id", "chain_id", "reason", "detail"), pl.String)


@dataclass
class EntryRows:
    """One entry. Letters are character codes, and partners are (pairs, 3) i, j, parallel."""

    entry: Row
    chains: list[Row]
    residues: Columns
    partners: dict[str, NDArray[np.int64]]
    ligands: list[Row]
    skipped: list[Row]


def to_frames(entries: list[EntryRows]) -> Frames:
    def rows(table: str, *keys: str) -> list[Row]:
        return [{k: e.entry[k] for k in keys} | row for e in entries for row in getattr(e, table)]

    chains = pl.DataFrame(rows("chains", "entry_id"), infer_schema_length=None)
    residues = _residues(entries, chains)
    return {
        "entries": pl.DataFrame([e.entry for e in entries], infer_schema_length=None),
        "chains": chains,
        "residues": residues,
        "partners": _partners(entries, residues),
        "ligands": pl.DataFrame(rows("ligands", "entry_id"), schema=_LIGAND),
        "skipped": pl.DataFrame(rows("skipped", "path", "entry_id"), schema=SKIP),
    }


def _residues(entries: list[EntryRows], chains: pl.DataFrame) -> pl.DataFrame:
    columns = {
        name: np.concatenate([entry.residues[name] for entry in entries])
        for name in entries[0].residues
    }
    coordinates = np.ascontiguousarray(columns.pop("atoms").reshape(-1, 3 * len(_ATOMS)).T)
    names = (f"{atom}_{axis}" for atom in _ATOMS for axis in "xyz")
    columns |= dict(zip(names, coordinates, strict=True))

    words, index = np.unique(columns["residue_name"], return_inverse=True)
    spelled = [name.decode(errors="replace") or None for name in words.view("S8").tolist()]
    texts = {
        "residue_name": pl.Series(spelled, dtype=pl.String).gather(index),
        "icode": _CHARACTERS.gather(np.maximum(columns["icode"], ord(" "))),
        **{name: _CHARACTERS.gather(columns[name]) for name in _LETTERS},
    }
    chain = np.repeat(np.arange(chains.height), chains["length"].to_numpy())
    keys = {key: chains[key].gather(chain) for key in ("entry_id", "chain_id")}
    return pl.DataFrame({**keys, **columns, **texts}, nan_to_null=True).with_columns(
        pl.when("observed").then("auth_seq"), pl.when(pl.col("label_seq") != 0).then("label_seq")
    )


def _partners(entries: list[EntryRows], residues: pl.DataFrame) -> pl.DataFrame:
    sizes = [len(entry.residues["position"]) for entry in entries]
    offsets = np.cumsum([0, *sizes[:-1]])
    frames = []
    for source in entries[0].partners:
        pairs = np.concatenate([entry.partners[source] for entry in entries])
        pairs[:, :2] += np.repeat(offsets, [len(e.partners[source]) for e in entries])[:, None]
        own, other = pairs[:, :2].ravel(), pairs[:, 1::-1].ravel()
        frames.append(
            pl.DataFrame(
                {
                    **{k: residues[k].gather(own) for k in ("entry_id", "chain_id", "position")},
                    **{f"partner_{k}": residues[k].gather(other) for k in ("chain_id", "position")},
                    "parallel": np.repeat(pairs[:, 2] != 0, 2),
                }
            ).with_columns(source=pl.lit(source))
        )
    return pl.concat(frames)
