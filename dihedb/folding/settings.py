"""What a user may vary about folding."""

from dataclasses import dataclass

from dihedb.errors import DihedbError

MAX_RESTARTS = 5000
MAX_SEED = 2**31 - 1
MAX_MERGED = 64
# The terms of the potential, then the parts of the search.
PARTS = ("distance", "reference", "torsion", "steric", "pool", "funnel")


@dataclass(frozen=True)
class Settings:
    """With `restarts` None, the search runs until its pool stops improving."""

    seed: int = 11
    restarts: int | None = None
    without: tuple[str, ...] = ()
    merge_bins: int = 1

    def __post_init__(self) -> None:
        for option, value, least, most in (
            ("--seed", self.seed, 0, MAX_SEED),
            ("--restarts", self.restarts, 1, MAX_RESTARTS),
            ("--merge-bins", self.merge_bins, 1, MAX_MERGED),
        ):
            if value is not None and not least <= value <= most:
                raise DihedbError(f"{option} must be from {least} to {most:,}, not {value}.")
        for part in self.without:
            if part not in PARTS:
                raise DihedbError(f"--without takes {', '.join(PARTS)}, not {part!r}.")

    def uses(self, part: str) -> bool:
        return part not in self.without
