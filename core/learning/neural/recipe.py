"""How a network is trained, with every default settled. It loads no Numba."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from core.learning.neural.kernels.layout import ADAM, NESTEROV, SGD, Rule

Optimizer = Literal["adam", "sgd", "nesterov"]
Schedule = Literal["linear", "cosine", "exponential", "constant"]
Numbers = NDArray[np.float64]

_OPTIMIZERS = {"adam": ADAM, "sgd": SGD, "nesterov": NESTEROV}
_SCHEDULES: dict[Schedule, Callable[[Numbers], Numbers]] = {
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
    "exponential": lambda done: 0.01**done,
    "constant": np.ones_like,
}


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    optimizer: Optimizer
    rate: float
    momentum: float
    schedule: Schedule
    warmup: float
    weight_decay: float
    label_smoothing: float
    shuffle: bool
    patience: int | None
    """None: no early stopping."""

    @property
    def rule(self) -> Rule:
        numbers = self.momentum, self.weight_decay, self.label_smoothing
        return Rule(_OPTIMIZERS[self.optimizer], *map(float, numbers))

    def steps(self, rows: int) -> int:
        """In one epoch."""
        return -(-rows // self.batch_size)

    def rates(self, rows: int, first_epoch: int, epochs: int) -> Numbers:
        """A row for each of some epochs, counted from 0, with the rate of each of its steps."""
        steps = self.steps(rows)
        total = self.epochs * steps
        warm = int(self.warmup * total)
        step = np.arange(first_epoch * steps, (first_epoch + epochs) * steps)
        decayed = _SCHEDULES[self.schedule](np.maximum(step - warm, 0) / (total - warm))
        return self.rate * np.where(step < warm, (step + 1) / (warm + 1), decayed).reshape(
            -1, steps
        )
