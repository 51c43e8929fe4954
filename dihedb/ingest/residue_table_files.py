"""Finding named columns in a Parquet or CSV file, as text that nothing has yet reinterpreted."""

import gzip
import io
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from dihedb.errors import DihedbError
from dihedb.files import read_at_most

PARQUET_SUFFIXES = (".parquet", ".pq")
TEXT_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
SUFFIXES = PARQUET_SUFFIXES + TEXT_SUFFIXES
MAX_BYTES = 2**30  # of text, decompressed
MAX_ROWS = 50_000_000  # of Parquet
HEADER_WITHIN = 50  # lines of titles and comments that may stand above the header


def read_columns(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """The stripped text of those columns that are present, and each row's number from 1 as `row`.

    Names match in any letter case; `aliases` maps other names to the wanted ones.
    """
    header = _Header(required, [*required, *optional], aliases or {})
    try:
        is_parquet = path.name.lower().endswith(PARQUET_SUFFIXES)
        cells = _read_parquet(path, header) if is_parquet else _read_text(path, header)
    except (OSError, EOFError, UnicodeError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise DihedbError(f"not readable as a table ({cause}). Save or copy it again.") from error
    text = cells.select(pl.all().str.strip_chars().fill_null("")).with_row_index("row", 1)
    text = text.filter(pl.any_horizontal(pl.exclude("row") != ""))
    if text.is_empty():
        raise DihedbError("the table has a header but no rows. Add one row per residue.")
    return text


@dataclass
class _Header:
    required: Sequence[str]
    wanted: Sequence[str]
    aliases: Mapping[str, str]

    def meanings(self, names: list[str]) -> list[str]:
        plain = [re.sub(r"[\s-]+", "_", name.strip().strip('"').lower()) for name in names]
        # An alias gives way to a column that has the name itself.
        aliases = {alias: name for alias, name in self.aliases.items() if name not in plain}
        return [aliases.get(name, name) for name in plain]

    def places(self, names: list[str]) -> dict[str, int]:
        meanings = self.meanings(names)
        if absent := [name for name in self.required if name not in meanings]:
            raise DihedbError(
                f"no column {', '.join(absent)}. The table needs a header with "
                f"{', '.join(self.required)}; this one has {', '.join(map(repr, names))[:200]}."
            )
        if twice := [name for name in self.wanted if meanings.count(name) > 1]:
            raise DihedbError(f"more than one column is named {twice[0]}. Keep one.")
        return {name: meanings.index(name) for name in self.wanted if name in meanings}


def _read_parquet(path: Path, header: _Header) -> pl.DataFrame:
    """Through Arrow, because Polars' own reader ends the process at some damaged files."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as stream, ParquetFile(stream) as file:
            if file.metadata.num_rows > MAX_ROWS:
                raise DihedbError(f"the table has over {MAX_ROWS:,} rows. Split it by entry.")
            names = file.schema_arrow.names
            columns = header.places(names)
            stored = file.read([names[place] for place in columns.values()])
            stored.validate(full=True)
    except pa.ArrowException as error:
        raise OSError(error) from error
    table = pl.DataFrame({name: pl.Series(stored[names[place]]) for name, place in columns.items()})
    if "entry_id" in table and table["entry_id"].dtype.is_numeric():
        raise DihedbError(
            "entry_id is stored as numbers, which cannot tell 0001 from 1 or hold an id such as "
            "1e10. Write the table again with entry_id as text."
        )
    return table.cast(pl.String)


def _read_text(path: Path, header: _Header) -> pl.DataFrame:
    opener = gzip.open if path.name.lower().endswith(".gz") else open
    with opener(path, "rb") as file:
        data = read_at_most(file, MAX_BYTES)
    if data is None:
        raise DihedbError(f"the table is over {MAX_BYTES >> 30} GB of text. Split it by entry.")
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()
    if "\0" in text:
        raise DihedbError("the table is not UTF-8 text (UTF-16, perhaps). Save it as CSV UTF-8.")
    lines = text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]

    def names_found(guess: tuple[int, str]) -> int:
        return len({*header.meanings(lines[guess[0]].split(guess[1]))} & {*header.wanted})

    guesses = ((number, separator) for number in range(len(lines)) for separator in ",\t;|")
    above, separator = max(guesses, key=names_found)
    header.places(lines[above].split(separator))
    # The header is read as a row, because Polars would rename columns that share a name.
    table = pl.read_csv(
        text.encode(), separator=separator, skip_lines=above, has_header=False, infer_schema=False
    )
    columns = header.places([name or "" for name in table.row(0)])
    return table.slice(1).select(pl.nth(i).alias(name) for name, i in columns.items())
