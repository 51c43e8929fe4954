"""Training the per-residue network: one cycle of the learning rate, and averaged weights."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dihedb.deep.hardware import best_device, has_fast_bfloat16, mixed_precision
from dihedb.deep.residue_network import TrainableNetwork
from dihedb.errors import DihedbError
from dihedb.geometry.circular import Floats
from dihedb.models.residue_network import ResidueNetwork, Shape
from dihedb.models.residue_outputs import MIXTURE
from dihedb.models.training import Epoch, Stopped

BATCH_ROWS = 4096
WARM_UP = 0.04  # of all steps
AVERAGED = 0.04  # the moving average's memory, as a share of all steps
STANDARDISING_CHAINS = 200
TEMPERATURES = np.linspace(0.8, 1.5, 15)


class Example(NamedTuple):
    inputs: Floats  # (residues, features)
    targets: Floats  # from `residue_targets`


# Examples are made when needed: embeddings stay on disk, and sequences are mutated anew.
Examples = Sequence[Callable[[], Example]]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    weight_decay: float
    dropout: float
    input_dropout: float


class Batcher:
    """Lays chains end to end in batches of one size, so that each kernel is compiled once."""

    def __init__(self, shape: Shape, sample: Sequence[Example], standardise: bool) -> None:
        self.shape, self.device = shape, best_device()
        self._dtype = torch.bfloat16 if has_fast_bfloat16(self.device) else torch.float32
        inputs = np.concatenate([example.inputs for example in sample], dtype=np.float32)
        self.centre = inputs.mean(0)
        spread = inputs.std(0) if standardise else np.full_like(self.centre, inputs.std())
        self.scale = 1 / (spread + np.float32(1e-4))

    def __call__(self, examples: Iterable[Example]) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Inputs, chain membership and targets. A chain that overflows a batch is cut."""
        placed: list[tuple[int, Example]] = []
        row = 0
        for inputs, targets in examples:
            while len(inputs):
                room = BATCH_ROWS - row
                placed.append((row, Example(inputs[:room], targets[:room])))
                row += len(inputs[:room]) + self.shape.gap
                inputs, targets = inputs[room:], targets[room:]
                if row >= BATCH_ROWS:
                    yield self._batch(placed)
                    placed, row = [], 0
        if placed:
            yield self._batch(placed)

    def _batch(self, placed: list[tuple[int, Example]]) -> tuple[Tensor, Tensor, Tensor]:
        inputs = torch.zeros(BATCH_ROWS, self.shape.features, dtype=self._dtype)
        targets = torch.full((BATCH_ROWS, 5), math.nan)
        members = torch.zeros(BATCH_ROWS, 32 * math.ceil(len(placed) / 32))
        centre, scale = torch.from_numpy(self.centre), torch.from_numpy(self.scale)
        for chain, (start, example) in enumerate(placed):
            rows = slice(start, start + len(example.inputs))
            inputs[rows] = (torch.from_numpy(example.inputs) - centre).mul_(scale)
            targets[rows] = torch.from_numpy(example.targets)
            members[rows, chain] = 1
        return inputs.to(self.device), members.to(self.device), targets.to(self.device)


def fit(
    shape: Shape,
    schedule: Schedule,
    train: Examples,
    validation: Examples,
    random: np.random.Generator,
    should_stop: Callable[[], bool] = lambda: False,
    standardise: bool = True,
) -> tuple[ResidueNetwork, list[Epoch], int]:
    """The averaged weights of the best epoch on validation, every epoch's losses, and which won.

    Without `standardise`, all input channels share one scale.
    """
    sample = [train[i]() for i in random.permutation(len(train))[:STANDARDISING_CHAINS]]
    batcher = Batcher(shape, sample, standardise)
    network = TrainableNetwork(shape, random, schedule.dropout, schedule.input_dropout)
    average = TrainableNetwork(shape, random).to(batcher.device).requires_grad_(False)
    optimisers = _optimisers(network.to(batcher.device), schedule)
    rows = sum(len(make().inputs) + shape.gap for make in train)
    steps = schedule.epochs * math.ceil(rows / BATCH_ROWS)
    history: list[Epoch] = []
    best: tuple[float, int, dict[str, Tensor]] = (math.inf, 0, {})
    step = 0
    for epoch in range(1, schedule.epochs + 1):
        started, losses, residues = time.perf_counter(), [], 0
        for inputs, members, targets in batcher(train[i]() for i in random.permutation(len(train))):
            if should_stop():
                raise Stopped
            with mixed_precision(batcher.device):
                loss = network.heads.loss(network(inputs, members), targets)
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            step += 1
            cycle = min(step / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP), 1)
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = schedule.learning_rate * max(cycle, 0.02)
                optimiser.step()
                optimiser.zero_grad()
            for mean, weights in zip(average.parameters(), network.parameters(), strict=True):
                mean.lerp_(weights.detach(), 1 / max(1, min(step / 4, AVERAGED * steps)))
            losses.append(loss.item())
            residues += int(members.sum())
        seconds = time.perf_counter() - started
        held_out = _mean_loss(average, _outputs(average, batcher, validation))
        history.append(Epoch(epoch, residues, float(np.mean(losses)), held_out, seconds))
        logging.getLogger(__name__).info(
            "Epoch %d of %d: training loss %.4f, validation %.4f",
            *(epoch, schedule.epochs, history[-1].train_nll, held_out),
        )
        if held_out < best[0]:
            best = held_out, epoch, {k: v.clone() for k, v in average.state_dict().items()}
    if not best[1]:
        raise DihedbError("training diverged. Lower learning_rate.")
    average.load_state_dict(best[2])
    _fit_temperature(average, list(_outputs(average, batcher, validation)))
    arrays: dict[str, NDArray[Any]] = {"centre": batcher.centre, "scale": batcher.scale}
    return ResidueNetwork(shape, arrays | average.arrays()), history, best[1]


def _optimisers(network: TrainableNetwork, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon (Jordan et al. 2024) for the hidden matrices; Adam for the output and all else."""
    matrices = [weights for weights in network.layers.parameters() if weights.ndim == 2]
    rest = [weights for weights in network.parameters() if all(weights is not m for m in matrices)]
    muon = torch.optim.Muon(
        matrices, weight_decay=schedule.weight_decay, adjust_lr_fn="match_rms_adamw"
    )
    return [muon, torch.optim.Adam(rest, betas=(0.9, 0.98), foreach=True)]


def _outputs(
    network: TrainableNetwork, batcher: Batcher, examples: Examples
) -> Iterator[tuple[Tensor, Tensor]]:
    for inputs, members, targets in batcher(make() for make in examples):
        with torch.no_grad(), mixed_precision(batcher.device):
            outputs = network(inputs, members)
        yield outputs, targets


def _mean_loss(network: TrainableNetwork, batches: Iterable[tuple[Tensor, Tensor]]) -> float:
    losses, counts = [], []
    for outputs, targets in batches:
        losses.append(network.heads.loss(outputs, targets).item())
        counts.append(int((~targets[:, :2].isnan()).sum()) + 1e-9)
    return float(np.average(losses, weights=counts))


def _fit_temperature(network: TrainableNetwork, batches: list[tuple[Tensor, Tensor]]) -> None:
    """Flatten or sharpen the Ramachandran weights to suit the validation chains."""

    def loss(temperature: float) -> float:
        divisors = torch.ones_like(network.heads.output.bias)
        divisors[MIXTURE] = temperature
        return _mean_loss(network, ((outputs / divisors, targets) for outputs, targets in batches))

    temperature = min(map(float, TEMPERATURES), key=loss)
    for weights in network.heads.output.parameters():
        weights[MIXTURE] /= temperature
