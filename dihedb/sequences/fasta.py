"""Reading protein sequences as people save, paste or pipe them."""

import contextlib
import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dihedb.errors import DihedbError

UNNAMED = "sequence"
MAX_RECORD = 10_000_000  # characters; past it, what is being read is no protein
# Selenocysteine and pyrrolysine are their parents; B, J and Z each stand for one of two.
_STANDARD = str.maketrans("UOBJZ", "CKXXX", "-.")
_NOT_A_RESIDUE = re.compile(r"[^A-Za-z.-]")
# Shorter runs of A, C, G, T and N are believable peptides.
_NUCLEIC = re.compile(r"[ACGTN]{15,}|[ACGUN]{15,}")

_BARE = re.compile(r"[A-Z][A-Z0-9 *-]*|[A-Za-z0-9 *-]{20,}")


class Record(NamedTuple):
    id: str
    sequence: str


def read_fasta(source: str | Path) -> list[Record]:
    """Every record of a FASTA file, of standard input ("-"), or of the text itself.

    A bare sequence needs no header. Sequences come back in upper case, as the twenty letters
    and X, without gaps or a final "*". An id is its header's first word, with "_2", "_3" and so
    on added to repeats.
    """
    records = []
    repeats: dict[str, int] = {}
    for name, text in _entries(_lines(source)):
        unique = name
        while unique in repeats:
            repeats[name] += 1
            unique = f"{name}_{repeats[name]}"
        repeats[unique] = 1
        records.append(Record(unique, clean_sequence(text, unique)))
    if repeated := [name for name, count in repeats.items() if count > 1]:
        logging.getLogger(__name__).warning(
            f"{len(repeated):,} name(s) are repeated, such as {repeated[0]!r}. "
            "Later ones end in _2, _3 and so on."
        )
    if not records:
        where = "standard input" if source == "-" else repr(str(source))
        raise DihedbError(f"{where} holds no sequence. Give FASTA, or one-letter codes alone.")
    return records


def clean_sequence(text: str, name: str) -> str:
    """One-letter codes in standard form, or an error that names the record."""
    letters = "".join(text.split()).rstrip("*")
    if odd := _NOT_A_RESIDUE.search(letters):
        raise DihedbError(
            f"record {name!r} has {odd.group()!r} at position {odd.start() + 1}, which is not an "
            "amino acid. Give one chain a record, in one-letter codes, under a '>' line."
        )
    letters = letters.upper()
    sequence = letters.translate(_STANDARD)
    if not sequence:
        raise DihedbError(f"record {name!r} has no sequence. Add it, or remove the header.")
    bases = letters.replace("-", "").replace(".", "")
    if _NUCLEIC.fullmatch(bases) and len(set(bases) - {"N"}) > 2:
        raise DihedbError(f"record {name!r} looks like DNA or RNA. Translate it to protein first.")
    return sequence


def _entries(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    name: str | None = None
    parts: list[str] = []
    size = 0
    for raw in lines:
        # Files that were joined by `cat` have their byte order marks in the middle.
        line = raw.strip().strip("\ufeff\x00\x1a")
        if line.startswith(">"):
            if name is None and parts:
                raise DihedbError(
                    f"{parts[0][:40]!r} comes before the first '>' line. Remove it, or give it "
                    "a header if it is a sequence."
                )
            if name is not None:
                yield name, "".join(parts)
            name, parts, size = next(iter(line[1:].split()), UNNAMED), [], 0
        elif line and line[0] not in ";#":
            parts.append(line)
        size += len(raw)
        if size > MAX_RECORD:
            raise DihedbError(
                f"record {(name or UNNAMED)[:40]!r} is over the limit of {MAX_RECORD:,} "
                "characters. If it is several proteins, give each its own '>' line."
            )
    if name is not None or parts:
        yield name or UNNAMED, "".join(parts)


def _lines(source: str | Path) -> Iterator[str]:
    if _is_text(source):
        yield from io.StringIO(str(source), None)
        return
    try:
        with contextlib.ExitStack() as stack:
            data: Any = sys.stdin.buffer
            if source != "-":
                data = stack.enter_context(Path(source).open("rb"))
                if Path(source).suffix.lower() == ".gz":
                    data = gzip.GzipFile(fileobj=data)
            text = io.TextIOWrapper(data, "utf-8", "replace")
            stack.callback(text.detach)  # standard input is not ours to close
            while line := text.readline(MAX_RECORD + 1):
                if "\x00" in line.strip("\x00\n"):
                    raise DihedbError(f"{str(source)!r} is not plain text. Save it as UTF-8.")
                yield line
    except (OSError, EOFError, zlib.error) as error:
        raise DihedbError(
            f"cannot read {str(source)[:200]!r}: {getattr(error, 'strerror', None) or error}. "
            "Give a FASTA file, '-' for standard input, or a sequence in capitals."
        ) from error


def _is_text(source: str | Path) -> bool:
    """Whether this is the sequence itself. A short lower-case word is a mistyped file name."""
    if not isinstance(source, str) or source == "-" or os.path.exists(source):  # noqa: PTH110
        return False
    return source.startswith(">") or "\n" in source or bool(_BARE.fullmatch(source))
