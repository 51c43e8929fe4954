"""The size of a distogram network and how it is trained. This imports nothing heavy."""

from dataclasses import dataclass, fields

from dihedb.errors import DihedbError
from dihedb.folding.settings import MAX_SEED

RANGES = {
    "members": (1, 16),
    "width": (8, 512),
    "blocks": (1, 256),
    "steps": (1, 10_000_000),
    "batch": (1, 1024),
    "learning_rate": (1e-6, 0.1),
    "weight_decay": (0, 10),
    "dropout": (0, 0.9),
    "state_dropout": (0, 0.9),
    "noise": (0, 1),
    "seed": (0, MAX_SEED),
}


@dataclass(frozen=True)
class NetworkSettings:
    backbone: str = "facebook/esm2_t33_650M_UR50D"
    precision: str = "auto"  # of the backbone, while it reads the training chains
    members: int = 4
    width: int = 64
    blocks: int = 12
    steps: int = 4000  # of each member
    batch: int = 4  # crops a step
    learning_rate: float = 0.003
    weight_decay: float = 0.1
    dropout: float = 0.05
    state_dropout: float = 0.3
    noise: float = 0.1  # Å on each coordinate, for each Å of resolution
    seed: int = 11

    def __post_init__(self) -> None:
        for field in fields(self):
            value, kind = getattr(self, field.name), type(field.default)
            if not isinstance(value, (int, float) if kind is float else kind):
                raise DihedbError(
                    f"{field.name} takes a value like {field.default}, not {value!r}."
                )
        for name, (least, most) in RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise DihedbError(f"{name} cannot be {value!r}. Use {least} to {most:,}.")
