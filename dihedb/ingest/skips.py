"""Why a file or a chain is left out."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dihedb.errors import DihedbError

OTHER_NAME = "not named as a structure"  # a README beside the files is no fault, even if --strict

DUPLICATE = "duplicate file"
ID_TAKEN = "id already taken"
HAS_COORDINATES = "entry has coordinates"

# These may pass with no change to the file, so it is tried again each time.
CANNOT_OPEN = "cannot be opened"
OUT_OF_MEMORY = "out of memory"
KILLED_WORKER = "killed its worker"
PASSING = (CANNOT_OPEN, OUT_OF_MEMORY, KILLED_WORKER)


class Unusable(DihedbError):
    """`reason` is the kind of cause, by which skips are counted; `detail` is this case of it."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


@contextmanager
def blaming_the_file() -> Iterator[None]:
    """gemmi raises at any access to a damaged field, and one such file must not stop the rest."""
    try:
        yield
    except MemoryError as error:
        raise Unusable(OUT_OF_MEMORY, "Try it alone, with --jobs 1.") from error
    except (ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        raise Unusable("malformed file", " ".join(str(error).split())) from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """For a command that reads one file, and has no `skipped` to put the cause in."""
    try:
        with blaming_the_file():
            yield
    except Unusable as error:
        raise DihedbError(f"{path}: {error}") from error
