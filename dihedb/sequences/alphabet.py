"""The 22 residue types that models see."""

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = 20  # written X
BEYOND = 21  # past a chain's end
TYPES = 22

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list(AMINO_ACIDS.encode())] = range(len(AMINO_ACIDS))


def encode(sequence: str) -> NDArray[np.uint8]:
    """Upper-case one-letter codes as types; anything but the twenty is UNKNOWN."""
    return _CODES[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)]
