"""What the trainer needs of a network."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from dihedb.models.adam import Adam
from dihedb.models.chains import Chains
from dihedb.models.code import Floats
from dihedb.models.settings import Settings

Weights = dict[str, Floats]
Order = NDArray[np.int64]
Data = TypeVar("Data")

NETWORKS = {
    "per-type": ("per_type", "PerType"),
    "conv": ("conv", "Conv"),
    "matcher": ("matcher", "Matcher"),
}


class Network(ABC, Generic[Data]):
    """Weights go by name outside a network, and as one flat array in its own layout inside."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def initial(self, random: np.random.Generator) -> Weights:
        """Weights to start from."""

    @abstractmethod
    def prepare(self, chains: Chains) -> Data:
        """Whatever can be worked out about the chains once for all epochs."""

    @abstractmethod
    def loss(
        self, flat: Floats, data: Data, order: Order, gradient: Floats | None = None
    ) -> tuple[float, float]:
        """The summed loss of some chains and what to divide it by. Adds the sum's gradient."""

    def outputs(self, flat: Floats, chains: Chains) -> Floats:
        """The logits of every residue."""
        raise TypeError(f"the {self.settings.network} network predicts no angles")

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: w.shape for name, w in self.initial(np.random.default_rng(0)).items()}

    @abstractmethod
    def flatten(self, weights: Weights) -> Floats: ...

    @abstractmethod
    def named(self, flat: Floats) -> Weights: ...

    def epoch(self, flat: Floats, data: Data, order: Order, adam: Adam) -> tuple[float, float]:
        """One step a batch. Returns what `loss` does, summed as the weights moved."""
        total = count = 0.0
        size = self.settings.batch_chains
        for start in range(0, len(order), size):
            loss, scored = self.loss(flat, data, order[start : start + size], adam.gradient)
            adam.step(flat, scored)
            total, count = total + loss, count + scored
        return total, count


def network_for(settings: Settings) -> "Network[object]":
    module, name = NETWORKS[settings.network]
    network: Network[object] = getattr(import_module(f"dihedb.models.{module}"), name)(settings)
    return network
