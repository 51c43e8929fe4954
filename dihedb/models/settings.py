"""What can be varied about a model and its training."""

import math
from dataclasses import dataclass

from dihedb.errors import DihedbError

CHOICES = {
    "network": ("per-type", "conv", "matcher"),
    "activation": ("tanh", "linear"),
    "head": ("none", "linear", "nonlinear", "readout"),
    "partner": ("none", "type", "present"),
}
RANGES = {
    "layers": (1, 16),
    "radius": (0, 32),
    "width": (36, 576),
    "passes": (1, 16),
    "batch_chains": (1, 100_000),
    "patience": (1, 100_000),
    "max_epochs": (1, 100_000),
}
PER_TYPE_ONLY = ("layers", "radius", "width", "activation", "head", "passes", "partner")
LEARNING_RATES = {"per-type": 0.005, "conv": 0.001, "matcher": 0.002}


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's base model. What a model is fed and scored on is in `Chains`."""

    network: str = "per-type"
    layers: int = 2
    radius: int = 8
    width: int = 36  # a multiple of 36: that many scalar networks a slot, whose outputs add
    activation: str = "tanh"
    head: str = "none"  # "readout" is the learned 36 → 72 softmax
    passes: int = 1
    partner: str = "none"
    learning_rate: float | None = None  # None: the network's own, chosen on validation data
    batch_chains: int = 16
    patience: int = 8
    max_epochs: int = 40

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                self._refuse(name, f"one of {', '.join(choices)}")
        for name, (least, most) in RANGES.items():
            value = getattr(self, name)
            if type(value) is not int or not least <= value <= most:
                self._refuse(name, f"a whole number from {least} to {most:,}")
        if self.width % 36:
            self._refuse("width", "a multiple of 36, the length of a codeword")
        if type(self.rate) not in (int, float) or not 0 < self.rate < math.inf:
            self._refuse("learning_rate", "a positive number")
        for name in PER_TYPE_ONLY if self.network != "per-type" else ():
            if getattr(self, name) != getattr(Settings, name):
                self._refuse(
                    name, f"the default, since the {self.network} network has a fixed form"
                )

    def _refuse(self, name: str, wanted: str) -> None:
        raise DihedbError(f"{name} cannot be {getattr(self, name)!r}. Use {wanted}.")

    @property
    def rate(self) -> float:
        """Adam's step size."""
        return LEARNING_RATES[self.network] if self.learning_rate is None else self.learning_rate
