"""Reading a residue table's file, and turning each of its cells into a typed, checked value."""

import gzip
import re
import zlib
from pathlib import Path

import gemmi
import polars as pl

from dihedb.errors import DihedbError
from dihedb.sequences.alphabet import AMINO_ACIDS

PARQUET_SUFFIXES = (".parquet", ".pq")
TEXT_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
REQUIRED = ("entry_id", "chain_id", "position", "aa", "phi", "psi")
OPTIONAL = ("dssp", "asa")

MISSING = ["", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "\\n", ".", "?"]
LOOP_SYMBOLS = ["-", "C", "L", "~"]
LAST_POSITION = 100_000  # titin has 35,000 residues
HEADER_WITHIN = 50  # lines of titles and comments that may stand above the header
DECIMALS = 4  # all that float32 holds of an angle, so Parquet and CSV give the same numbers


def read_cells(path: Path) -> pl.DataFrame:
    """The table's columns in their types, with each row's number from 1 as `row`."""
    try:
        is_parquet = path.name.lower().endswith(PARQUET_SUFFIXES)
        cells = _read_parquet(path) if is_parquet else _read_text(path)
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise DihedbError(f"not readable as a table ({cause}). Save or copy it again.") from error
    text = cells.select(pl.all().str.strip_chars().fill_null("")).with_row_index("row", 1)
    text = text.filter(pl.any_horizontal(pl.exclude("row") != ""))
    if text.is_empty():
        raise DihedbError("the table has a header but no rows. Add one row per residue.")
    text = text.with_columns(pl.lit("").alias(name) for name in OPTIONAL if name not in text)
    return text.with_columns(
        _entry_ids(text),
        _chain_ids(text),
        _positions(text),
        _amino_acids(text),
        _states(text),
        *(_numbers(text, name) for name in ("phi", "psi", "asa")),
    )


def refuse(table: pl.DataFrame, column: str, wrong: pl.Expr | pl.Series, why: str) -> None:
    """Raise for the first row that is `wrong`, naming it and its value."""
    rows = table.filter(wrong)
    if not rows.is_empty():
        first = rows.sort("row").row(0, named=True)
        more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        value = repr(first[column])[:40]
        raise DihedbError(f"{column} is {value} in data row {first['row']}{more}: {why}")


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').lower())


def _find_columns(names: list[str]) -> dict[str, int]:
    plain = [_plain(name) for name in names]
    if absent := [name for name in REQUIRED if name not in plain]:
        raise DihedbError(
            f"no column {', '.join(absent)}. A residue table needs a header with "
            f"{', '.join(REQUIRED)}; this one has {', '.join(map(repr, names))[:200]}."
        )
    if twice := [name for name in REQUIRED + OPTIONAL if plain.count(name) > 1]:
        raise DihedbError(f"more than one column is named {twice[0]}. Keep one.")
    return {name: plain.index(name) for name in REQUIRED + OPTIONAL if name in plain}


def _read_parquet(path: Path) -> pl.DataFrame:
    table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    schema = table.collect_schema()
    columns = _find_columns(schema.names())
    if schema.dtypes()[columns["entry_id"]].is_numeric():
        raise DihedbError(
            "entry_id is stored as numbers, which cannot tell 0001 from 1 or hold an id such as "
            "1e10. Write the table again with entry_id as text."
        )
    return table.select(pl.nth(i).cast(pl.String).alias(n) for n, i in columns.items()).collect()


def _read_text(path: Path) -> pl.DataFrame:
    opener = gzip.open if path.name.lower().endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    if "\0" in text:
        raise DihedbError("the table is not UTF-8 text (UTF-16, perhaps). Save it as CSV UTF-8.")
    lines = text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    above, separator = max(
        ((number, separator) for number in range(len(lines)) for separator in ",\t;|"),
        key=lambda guess: len({*map(_plain, lines[guess[0]].split(guess[1]))} & {*REQUIRED}),
    )
    _find_columns(lines[above].split(separator))
    # The header is read as a row, because Polars would rename columns that share a name.
    table = pl.read_csv(
        text.encode(), separator=separator, skip_lines=above, has_header=False, infer_schema=False
    )
    columns = _find_columns([name or "" for name in table.row(0)])
    return table.slice(1).select(pl.nth(i).alias(name) for name, i in columns.items())


def _entry_ids(text: pl.DataFrame) -> pl.Series:
    ids = text["entry_id"].str.to_lowercase()
    refuse(text, "entry_id", ids == "", "every row needs its entry's id. Fill it in.")
    refuse(
        text,
        "entry_id",
        ids.str.contains(r"^\d+([.,]\d+(e[+-]?\d+)?|e\+\d+)$"),
        "an id such as 1e10 has been turned into a number, as spreadsheets do. Restore the ids "
        "and keep the column as text.",
    )
    return ids


def _chain_ids(text: pl.DataFrame) -> pl.Series:
    ids = text["chain_id"]
    refuse(text, "chain_id", ids == "", "every row needs its chain's id. Fill it in, with A say.")
    return ids


def _numbers(text: pl.DataFrame, column: str) -> pl.Series:
    cells = text[column]
    numbers = cells.cast(pl.Float64, strict=False)
    if (numbers.is_null() & (cells != "")).any():
        # Angles and areas never reach a thousand, so a comma can only be a decimal one.
        marks = {"−": "-", "°": ""} | ({} if column == "position" else {",": "."})
        numbers = cells.str.replace_many(marks).cast(pl.Float64, strict=False)
        wrong = numbers.is_null() & ~cells.str.to_lowercase().is_in([*MISSING, "-"])
        refuse(text, column, wrong, "not a number. Write one, or leave the cell empty.")
    return numbers.fill_nan(None).round(DECIMALS)


def _positions(text: pl.DataFrame) -> pl.Series:
    positions = _numbers(text, "position")
    good = positions.is_between(1, LAST_POSITION) & (positions == positions.floor())
    why = f"positions are whole numbers from 1 to {LAST_POSITION:,}. Number each chain from 1."
    refuse(text, "position", ~good.fill_null(False), why)
    return positions.cast(pl.Int32)


def _one_letter(name: str) -> str | None:
    if len(name) == 3 and name.isascii():
        known = gemmi.find_tabulated_residue(name)
        name = known.one_letter_code.upper().replace(" ", "X") if known.is_amino_acid() else ""
    if len(name) != 1 or not "A" <= name <= "Z":
        return None
    return name if name in AMINO_ACIDS else "X"


def _amino_acids(text: pl.DataFrame) -> pl.Series:
    names = text["aa"].unique().to_list()
    if any(len(name) == 1 and name.isupper() for name in names):
        refuse(
            text,
            "aa",
            pl.col("aa").is_in([name for name in names if len(name) == 1 and name.islower()]),
            "among capitals, a small letter may be DSSP's mark for a bridged cysteine. Write C "
            "for those, and capitals throughout.",
        )
    letters = {name: _one_letter(name.upper()) for name in names}
    codes = text["aa"].replace_strict(letters, return_dtype=pl.String)
    why = "not an amino acid. Write its one- or three-letter code, or X if it is unknown."
    refuse(text, "aa", codes.is_null(), why)
    return codes


def _states(text: pl.DataFrame) -> pl.Expr:
    written = text["dssp"].unique().to_list()
    states: dict[str, str | None] = {s: None for s in written if s.lower() in MISSING}
    states |= {s: "-" for s in written if s.upper() in LOOP_SYMBOLS}
    states |= {s: s.upper() for s in written if s.upper() in list("HGIEBTSP")}
    why = "not a DSSP state. Write one of H, G, I, E, B, T, S, P and -."
    refuse(text, "dssp", ~pl.col("dssp").is_in(list(states)), why)
    state = pl.col("dssp").replace_strict(states, return_dtype=pl.String)
    if "-" in states.values():
        return state
    # mkdssp writes a loop as a blank, so that is what one means in a table with no other symbol.
    is_loop = (pl.col("dssp") == "") & state.is_not_null().any().over("entry_id", "chain_id")
    return pl.when(is_loop).then(pl.lit("-")).otherwise(state).alias("dssp")
