"""A worker's job: a few files in, frames out. It never sees the database."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from dihedb.errors import DihedbError
from dihedb.ingest.finding import OTHER, TABLE, Source
from dihedb.ingest.frames import EntryRows, Frames, to_frames
from dihedb.ingest.skips import OTHER_NAME, Unusable, blaming_the_file


@dataclass
class Batch:
    sources: list[Source]
    parts: list[Frames] = field(default_factory=list)  # within one part, no entry id repeats
    faults: dict[str, Unusable] = field(default_factory=dict)  # by the source's name

    @property
    def residues(self) -> int:
        return sum(part["residues"].height for part in self.parts)


def read_batch(sources: list[Source]) -> Batch:
    batch = Batch(sources)
    entries: dict[str, EntryRows] = {}

    def close_part() -> None:
        if entries:
            batch.parts.append(to_frames(list(entries.values())))
            entries.clear()

    for source in sources:
        try:
            if source.kind == TABLE:
                close_part()
                batch.parts.append(_read_table(source))
            else:
                rows = _read_structure(source)
                if rows.entry["entry_id"] in entries:
                    close_part()
                entries[rows.entry["entry_id"]] = rows
        except Unusable as fault:
            batch.faults[source.name] = fault
    close_part()
    return batch


def _read_table(source: Source) -> Frames:
    from dihedb.ingest.residue_tables import read_table  # loads Numba too

    try:
        frames = read_table(source.path)
    except DihedbError as error:
        raise Unusable("unusable table", str(error)) from error
    frames["entries"] = frames["entries"].with_columns(path=pl.lit(source.name))
    return frames


def _read_structure(source: Source) -> EntryRows:
    if source.kind == OTHER:
        raise Unusable(OTHER_NAME, "In a folder only PDB, mmCIF and table names are read.")
    from dihedb.ingest.entry import read_entry  # loads Numba, which unchanged files never need

    with blaming_the_file():
        return read_entry(Path(source.path), source.entry_id)
