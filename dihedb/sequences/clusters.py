"""Groups in a graph whose nodes are numbered from 0."""

from collections import defaultdict
from collections.abc import Iterable


def components(count: int, edges: Iterable[tuple[int, int]]) -> list[int]:
    """For each node, the lowest node of its connected component."""
    parent = list(range(count))

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for a, b in edges:
        low, high = sorted((root(a), root(b)))
        parent[high] = low
    return [root(node) for node in range(count)]


def representatives(count: int, edges: Iterable[tuple[int, int]]) -> list[bool]:
    """Which nodes are kept when, lowest first, each is dropped for a neighbour already kept."""
    earlier = defaultdict(list)
    for a, b in edges:
        earlier[max(a, b)].append(min(a, b))
    kept: list[bool] = []
    for node in range(count):
        kept.append(not any(kept[other] for other in earlier[node]))
    return kept
