"""The neighbour grid that keeps hydrogen bonds and accessibility linear in a structure's size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dihedb.accelerate import kernel

FARTHEST = 1e6  # Å; past it float32 cannot place an atom to within 0.1 Å
CELL_CAPACITY = 512  # some thirty times what a protein packs into a cell


class Grid(NamedTuple):
    """Points sorted into cubic cells, with an empty layer of cells all round.

    Cell c holds `order[start[c] : start[c + 1]]`. The 27 cells around it are nine runs of three,
    which begin at `c + runs`.
    """

    order: NDArray[np.int32]
    start: NDArray[np.int32]
    runs: NDArray[np.int64]


def sort_into_cells(xyz: NDArray[np.float32], edge: float) -> Grid:
    """Grid (n, 3) points so that any two within `edge` Å lie in the same or in touching cells.

    Points that are NaN, absurdly far out or piled beyond a cell's capacity are left out.
    """
    axes = np.ascontiguousarray(xyz.T, np.float32)
    usable = (np.abs(axes) < FARTHEST).all(axis=0)
    points = np.flatnonzero(usable).astype(np.int32)
    if len(points) < len(xyz):
        axes = axes[:, usable]
    steps = (axes - axes.min(axis=1, initial=FARTHEST, keepdims=True)) * np.float32(1 / edge)
    cells = steps.astype(np.int32)
    shape = cells.max(axis=1, initial=0).astype(np.int64) + 1
    while shape.prod() > 8 * len(points) + 4096:
        # Folding the longest axis in half keeps neighbours together and the grid small,
        # however far apart the pieces of a structure lie.
        axis = shape.argmax()
        cells[axis] = np.minimum(cells[axis], shape[axis] - 1 - cells[axis])
        shape[axis] = (shape[axis] + 1) // 2
    row, layer, total = (shape + 2).cumprod().tolist()
    cell = cells[0] + cells[1] * row + cells[2] * layer + (1 + row + layer)
    start = np.zeros(total + 1, np.int32)
    np.cumsum(np.minimum(np.bincount(cell, minlength=total), CELL_CAPACITY), out=start[1:])
    order = np.empty(start[-1], np.int32)
    _fill(points, cell, start, start.copy(), order)
    # A cell's own run comes first: the nearest atoms are the likeliest to settle a question.
    around = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
    return Grid(order, start, np.array([y * row + z * layer - 1 for y, z in around], np.int64))


@kernel
def _fill(
    points: NDArray[np.int32],
    cell: NDArray[np.int32],
    start: NDArray[np.int32],
    free: NDArray[np.int32],
    order: NDArray[np.int32],
) -> None:
    for k in range(len(points)):
        c = cell[k]
        if free[c] < start[c + 1]:
            order[free[c]] = points[k]
            free[c] += 1
