"""Ordering sequences by length, and grouping them into batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def shortest_first(sequence: str) -> tuple[int, str]:
    """A sort key that leaves no ties, so that results do not depend on the order given."""
    return len(sequence), sequence


def batches(
    items: Iterable[Item], length: Callable[[Item], int], residues: int
) -> Iterator[list[Item]]:
    """Consecutive items of at most `residues` in all; a longer item stands alone."""
    batch: list[Item] = []
    total = 0
    for item in items:
        if batch and total + length(item) > residues:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += length(item)
    if batch:
        yield batch
