"""Dilated convolutions of three taps, with half the multiplications.

They are plain NumPy, because loading Numba would take longer than predicting a protein.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from dihedb.geometry.circular import Floats
from dihedb.models.winograd_matrices import FINITE_POINTS, TILE, transforms

TAPS = 3
_MATRICES = transforms(TAPS)
POINTS = len(_MATRICES.to_points)
IN_EVERY_OUTPUT = FINITE_POINTS.index(1)  # so a bias is added once a tile


def filters_at_points(weight: Floats) -> Floats:
    """From (outputs, TAPS × inputs) to (POINTS, inputs, outputs)."""
    taps = weight.T.astype(np.float32, order="C").reshape(TAPS, -1)
    return (_MATRICES.filter_to_points @ taps).reshape(POINTS, -1, len(weight))


class Signal:
    """`rows` is (length, channels), with zeros around it for dilations up to `reach`."""

    def __init__(self, length: int, channels: int, reach: int) -> None:
        self._reach, most = reach, length + TILE * reach
        self._padded = np.zeros((most + 2 * reach, channels), np.float32)
        self._result = np.empty((most, channels), np.float32)
        self._work = np.empty((2, POINTS * (most // TILE), channels), np.float32)
        self.rows = self._padded[reach : reach + length]

    def convolved(self, filters: Floats, bias: Floats, dilation: int) -> Floats:
        """As many rows and channels, valid until the next call.

        With `dilation` rows side by side as one wide row, the taps are neighbours.
        """
        length, channels = self.rows.shape
        tiles, wide = -(-length // (TILE * dilation)), dilation * channels
        step = self._padded.itemsize
        inputs = as_strided(
            self._padded[self._reach - dilation :],
            (tiles, POINTS, wide),
            (TILE * wide * step, wide * step, step),
        )
        points, products = self._work[:, : POINTS * tiles * dilation].reshape(
            2, POINTS, -1, channels
        )
        outputs = self._result[: tiles * TILE * dilation].reshape(tiles, TILE, wide)

        def by_tile(planes: Floats) -> Floats:
            return planes.reshape(POINTS, tiles, wide).swapaxes(0, 1)

        np.matmul(_MATRICES.to_points, inputs, out=by_tile(points))
        np.matmul(points, filters, out=products)
        products[IN_EVERY_OUTPUT] += bias
        np.matmul(_MATRICES.from_points, by_tile(products), out=outputs)
        return self._result[:length]
