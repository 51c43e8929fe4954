"""Two cubic splines as small linear systems. Importing SciPy's takes longer than a small fold."""

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


def natural_spline(points: Doubles, at: Doubles) -> Doubles:
    """The (points, at) matrix that interpolates values at rising `points`, within their range."""
    widths, values = np.diff(points), np.eye(len(points))
    # The second derivatives, zero at both ends, that make the slope continuous.
    joins = np.diag(2 * (widths[:-1] + widths[1:]))
    joins += np.diag(widths[1:-1], 1) + np.diag(widths[1:-1], -1)
    bends = np.zeros_like(values)
    bends[:, 1:-1] = np.linalg.solve(joins, 6 * np.diff(np.diff(values) / widths).T).T

    piece = np.searchsorted(points[1:-1], at)
    along = (at - points[piece]) / widths[piece]
    result = np.zeros((len(points), len(at)))
    for end, share in ((piece, 1 - along), (piece + 1, along)):
        result += (
            share * values[:, end] + (share**3 - share) * widths[piece] ** 2 / 6 * bends[:, end]
        )
    return result


def level_controls(values: Doubles) -> Doubles:
    """(rows, knots + 2) control points of uniform B-splines through `values`, level at the ends."""
    size = values.shape[1] + 2
    conditions = (np.eye(size, k=-1) + 4 * np.eye(size) + np.eye(size, k=1)) / 6
    conditions[0, :3] = conditions[-1, -3:] = (1, 0, -1)
    return np.asarray(np.linalg.solve(conditions, np.pad(values, ((0, 0), (1, 1))).T).T, np.float64)
