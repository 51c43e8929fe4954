"""Another tool's table of angles, read and tied to chains by id."""

import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from dihedb.errors import DihedbError
from dihedb.geometry.circular import distance
from dihedb.ingest.residue_table_cells import (
    MISSING,
    amino_acids,
    numbers,
    refuse,
    refuse_radians,
)
from dihedb.ingest.residue_table_files import read_columns
from dihedb.study.arms import TORSIONS

VALUES = (*TORSIONS, "phi_error", "psi_error")
ALIASES = {
    "pos": "position",
    "chain": "chain_id",
    "residue": "aa",
    "resname": "aa",
    "φ": "phi",
    "ψ": "psi",
}
UNDEFINED = 360.0  # how DSSP and tools that follow it write a missing angle
COPY_DEGREES = 0.1  # a median difference that rounding gives, and no two experiments

log = logging.getLogger(__name__)


def match_table(path: Path, chains: pl.DataFrame, place: str) -> pl.DataFrame:
    """The table's rows as entry_id, chain_id, position and VALUES, checked against the sequences.

    `chains` has id, entry_id, chain_id and sequence; `place` says where they are, for messages.
    """
    try:
        rows = _identify(_read(path), chains, path, place)
        _check_positions(rows)
    except DihedbError as error:
        raise DihedbError(f"{path}: {error}") from error
    position = pl.col("position").cast(pl.Int32)
    return rows.select(
        "entry_id", "chain_id", position, *VALUES, "seen", checked=pl.col("aa").is_not_null()
    )


def examples(names: list[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(name[:40] for name in names[:5]) + (", …" if len(names) > 5 else "")


def is_copy(predicted: ArrayLike, observed: ArrayLike) -> bool:
    """Whether these angles differ by no more than rounding."""
    return bool(np.nanmedian(distance(predicted, observed)) < COPY_DEGREES)


def _read(path: Path) -> pl.DataFrame:
    text = read_columns(
        path, ["position"], ["id", "entry_id", "chain_id", "aa", "seen", *VALUES], ALIASES
    )
    if "id" not in text and "entry_id" in text:
        parts = [name for name in ("entry_id", "chain_id") if name in text]
        text = text.with_columns(id=pl.concat_str(parts, separator="_"))
    elif "id" in text and "chain_id" in text:
        joined = pl.concat_str("id", "chain_id", separator="_")
        whole = pl.col("id").str.ends_with("_" + pl.col("chain_id"))
        text = text.with_columns(id=pl.when(whole).then("id").otherwise(joined))
    if "id" not in text or not set(TORSIONS) & set(text.columns):
        raise DihedbError(
            "predictions need the columns id (or entry_id and chain_id), position, and phi or psi "
            "or both. Rename the header's columns; add aa, so that positions can be checked."
        )
    refuse(text, "id", pl.col("id") == "", "every row needs its chain's id. Fill it in.")
    text = text.with_columns(
        pl.lit("").alias(name) for name in (*VALUES, "seen") if name not in text
    )
    rows = text.with_columns(
        # Some tools keep the whole FASTA header.
        pl.col("id").str.strip_prefix(">").str.replace(r"\s.*", ""),
        *(numbers(text, name) for name in ("position", *VALUES)),
        aa=amino_acids(text) if "aa" in text else pl.lit(None, pl.String),
    )
    for torsion in TORSIONS:
        angle = pl.col(torsion)
        why = "that is no angle. Give degrees, and leave the cell empty where there is none."
        refuse(rows, torsion, ~angle.is_between(-180.001, UNDEFINED), why)
        if count := (rows[torsion] == UNDEFINED).sum():
            log.info(f"{path}: took {count:,} {torsion} of 360 for undefined, as DSSP writes it.")
        rows = rows.with_columns(angle.replace(UNDEFINED, None))
        error = f"{torsion}_error"
        refuse(rows, error, ~pl.col(error).is_between(0, 180), "an error is from 0 to 180 degrees.")
    for torsion in TORSIONS:
        refuse_radians(rows, torsion, ["id"])
    unseen = pl.col("seen").str.to_lowercase().is_in([*MISSING, "-", "false", "0"])
    return rows.select("row", "id", "position", "aa", *VALUES, seen=~unseen)


def _identify(rows: pl.DataFrame, chains: pl.DataFrame, path: Path, place: str) -> pl.DataFrame:
    names = rows["id"].unique(maintain_order=True).to_list()
    found = _find_chains(names, chains)
    if unknown := [name for name in names if name not in found]:
        if not found:
            raise DihedbError(
                f"none of its ids ({examples(unknown)}) names one chain {place}, where ids look "
                f"like {examples(chains['id'].head(2).to_list())}. Predict the sequences of "
                "`dihedb export`, or ingest those entries."
            )
        log.warning(
            f"{path}: left out {len(unknown):,} of {len(names):,} ids, which name no single chain "
            f"{place}: {examples(unknown)}."
        )
    named = chains[list(found.values())].with_columns(id=pl.Series(list(found)))
    return rows.join(named.select("id", "entry_id", "chain_id", "sequence"), on="id")


def _find_chains(names: list[str], chains: pl.DataFrame) -> dict[str, int]:
    """Rows of `chains` for names written 1abc_A, 1ABC:A, 1abc.A, 1abcA, or 1abc if it is alone."""
    by_entry = defaultdict(list)
    for row, (name, chain_id) in enumerate(chains["id", "chain_id"].iter_rows()):
        by_entry[name[: -len(chain_id) - 1]].append((row, name[len(name) - len(chain_id) :]))
    found = {}
    for name in names:
        readings = [
            (name[cut:], row, chain_id)
            for cut in range(1, len(name) + 1)
            for row, chain_id in by_entry.get(name[:cut].lower(), ())
        ]
        exact = [row for rest, row, chain_id in readings if rest == f"_{chain_id}"]
        loose = [
            row
            for rest, row, chain_id in readings
            if rest in ("", chain_id, f":{chain_id}", f".{chain_id}", f"-{chain_id}")
        ]
        if len(exact or loose) == 1:
            found[name] = (exact or loose)[0]
    return found


def _letter_at(shift: int) -> pl.Expr:
    index = pl.col("position").cast(pl.Int64) + (shift - 1)
    return pl.when(index >= 0).then(pl.col("sequence").str.slice(index, 1))


def _check_positions(rows: pl.DataFrame) -> None:
    position = pl.col("position")
    numbering = (
        "Positions count from 1 along the full sequence that `dihedb export` writes, unobserved "
        "residues included; they are not the authors' residue numbers."
    )
    whole = (position == position.floor()) & (position.abs() < 2**31)
    refuse(rows, "position", ~whole.fill_null(False), f"not a whole number. {numbering}")
    expected = rows.select(_letter_at(0)).to_series()
    differs = (expected != rows["aa"]) & ~expected.is_in(["X", ""]) & (rows["aa"] != "X")
    if differs.any():
        first = rows.with_columns(expected=expected).filter(differs).sort("row").row(0, named=True)
        chain = rows.filter(id=first["id"])
        shifts = [
            s for s in (1, -1, 2, -2) if _agreement(chain, s) > max(0.9, _agreement(chain, 0))
        ]
        hint = f"Its letters fit if {shifts[0]:+d} is added to each position. " if shifts else ""
        why = f"{first['id']} has {first['expected']} at position {first['position']:.0f}."
        refuse(rows, "aa", differs, f"{why} {hint}{numbering}")
    inside = position.is_between(1, pl.col("sequence").str.len_chars())
    refuse(rows, "position", ~inside, f"its chain has no such position. {numbering}")
    refuse(
        rows,
        "position",
        ~pl.struct("entry_id", "chain_id", "position").is_first_distinct(),
        "another row has the same chain and position. Score one prediction at a time.",
    )


def _agreement(chain: pl.DataFrame, shift: int) -> float:
    return float(chain.select((_letter_at(shift) == pl.col("aa")).fill_null(False).mean()).item())
