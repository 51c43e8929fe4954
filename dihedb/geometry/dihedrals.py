"""Torsion angles from coordinates, in degrees in (−180, 180]."""

import math

import numpy as np
from numpy.typing import NDArray

from dihedb.accelerate import exact_kernel

PEPTIDE_BOND_MAX = 2.0  # Å; a real C–N bond is 1.33, a one-residue gap over 2.5

N, CA, C, O, CB = range(5)  # noqa: E741


def backbone_dihedrals(atoms: NDArray[np.floating]) -> NDArray[np.float64]:
    """(residues, 3) φ, ψ and ω for (residues, ≥3, 3) coordinates that start with N, CA, C.

    ω belongs to the peptide bond before the residue. An angle that would span a chain break is
    NaN. Breaks are judged by distance, because numbering can skip across an intact bond.
    """
    points = np.ascontiguousarray(atoms[:, :3], np.float64)
    angles = np.full((len(points), 3), np.nan)
    # Along N, CA, C, N, CA, C… successive torsions are ψ(i), ω(i+1), φ(i+1).
    starts = np.arange(max(0, 3 * len(points) - 3))
    along = dihedrals(points.reshape(-1, 3), starts[:, None] + np.arange(4)).reshape(-1, 3)
    along[~peptide_bonds(points)] = np.nan
    angles[:-1, 1], angles[1:, 2], angles[1:, 0] = along.T
    return angles


def peptide_bonds(atoms: NDArray[np.floating]) -> NDArray[np.bool_]:
    """(residues − 1,) whether each residue's C is bonded to the next one's N."""
    return closer_than(atoms[:-1, C], atoms[1:, N], PEPTIDE_BOND_MAX)


def closer_than(
    a: NDArray[np.floating], b: NDArray[np.floating], limit: float
) -> NDArray[np.bool_]:
    """For (n, 3) points; false where one is missing."""
    step = a - b
    close: NDArray[np.bool_] = np.einsum("ij,ij->i", step, step) < limit * limit
    return close


@exact_kernel
def dihedrals(points: NDArray[np.float64], quartets: NDArray[np.int64]) -> NDArray[np.float64]:
    """The torsion of each row of four indices into (n, 3) points; NaN if it has none."""
    angles = np.empty(len(quartets))
    for row in range(len(quartets)):
        a, b, c, d = quartets[row, 0], quartets[row, 1], quartets[row, 2], quartets[row, 3]
        ux, uy, uz = _step(points, a, b)
        vx, vy, vz = _step(points, b, c)
        wx, wy, wz = _step(points, c, d)
        px, py, pz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        qx, qy, qz = vy * wz - vz * wy, vz * wx - vx * wz, vx * wy - vy * wx
        sine = math.sqrt(vx * vx + vy * vy + vz * vz) * (ux * qx + uy * qy + uz * qz)
        cosine = px * qx + py * qy + pz * qz
        if sine * sine + cosine * cosine > 0:  # neither NaN nor three atoms on a line
            angle = math.degrees(math.atan2(sine, cosine))
            angles[row] = 180.0 if angle <= -180.0 else angle
        else:
            angles[row] = np.nan
    return angles


@exact_kernel
def _step(points: NDArray[np.float64], a: int, b: int) -> tuple[float, float, float]:
    return points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], points[b, 2] - points[a, 2]
