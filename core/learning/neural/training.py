"""The loop over epochs, and its settings: shuffling, early stopping and divergence."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report
from core.base.errors import Refusal
from core.learning.learner import Epoch, Examples, Problem, Session
from core.learning.neural.architecture import Architecture, Weights
from core.learning.neural.layout import ADAM, NESTEROV, SGD, UpdateRule
from core.learning.threads import stage

if TYPE_CHECKING:
    from core.learning.neural.network import Network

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
class Hyperparameters:
    """How a network is trained, with every default settled."""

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
    def rule(self) -> UpdateRule:
        numbers = self.momentum, self.weight_decay, self.label_smoothing
        return UpdateRule(_OPTIMIZERS[self.optimizer], *map(float, numbers))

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


DIVERGED = 100
"""An epoch's loss this many times the untrained network's will not come down again."""
SAMPLE = 256
"""Rows on which the loss is taken before and after training."""
UNSCALED = 100
"""No scaling leaves many inputs as large as this."""
IMPROVEMENT = 1e-4
"""Early stopping counts a loss as better if it is lower by this share."""


@dataclass(frozen=True)
class Trained:
    weights: Weights
    epochs: int
    kept_epoch: int
    """The epoch at whose end the weights were these."""


def train(
    architecture: Architecture,
    hyperparameters: Hyperparameters,
    problem: Problem,
    session: Session,
    class_weights: Numbers | None = None,
) -> Trained:
    from core.learning.neural.network import Network

    generator = np.random.default_rng(session.seed)
    weights = (
        dict(problem.start.arrays) if problem.start else architecture.initial_weights(generator)
    )
    best, best_loss = Trained(weights, 0, 0), math.inf
    batch, rule = hyperparameters.batch_size, hyperparameters.rule
    with Network(architecture, weights, batch, session.threads, rule, class_weights) as network:
        for epoch in _epochs(network, hyperparameters, problem, session, generator):
            if session.record:
                session.record(epoch)
            if hyperparameters.patience is None:
                continue
            loss = epoch.loss if epoch.validation_loss is None else epoch.validation_loss
            if loss is not None and loss < best_loss * (1 - IMPROVEMENT):
                best, best_loss = Trained(network.weights(), epoch.epoch, epoch.epoch), loss
            elif epoch.epoch - best.kept_epoch >= hyperparameters.patience:
                break
        if hyperparameters.patience is None:
            return Trained(network.weights(), hyperparameters.epochs, hyperparameters.epochs)
        return Trained(best.weights, epoch.epoch, best.kept_epoch)


def _epochs(
    network: "Network",
    hyperparameters: Hyperparameters,
    problem: Problem,
    session: Session,
    generator: np.random.Generator,
) -> Iterator[Epoch]:
    """Train, and pause after each epoch."""
    examples, rows, done = problem.train, len(problem.train.inputs), 0
    order, classifies = np.arange(rows), problem.shape.task != "regression"
    every = -(-rows // SAMPLE)
    sample = Examples(examples.inputs[::every], examples.targets[::every])

    def report(share: int) -> Report:
        """For work that takes this much of the coming epoch: 1 for learning, and 0 for scoring."""
        epochs = hyperparameters.epochs
        return stage(session.report, done / epochs, (done + share) / epochs)

    untrained, _ = network.evaluate(sample, report(0))
    if not math.isfinite(untrained):
        raise Refusal("the inputs are too large for a network to add up; set `encoding.scale`")
    for rates in _rates(hyperparameters, rows):
        if problem.augment:
            examples = Examples(problem.augment(generator), examples.targets)
        if hyperparameters.shuffle:
            generator.shuffle(order)
        loss, accuracy = network.learn(examples, order, rates, report(1))
        done += 1
        # An epoch's loss is taken before its steps, so the very last one needs a look of its own.
        last = network.evaluate(sample, report(0))[0] if done == hyperparameters.epochs else loss
        if not (math.isfinite(loss + last) and network.is_finite()):
            raise _divergence(hyperparameters, sample, done, "the numbers overflowed")
        if max(loss, last) > DIVERGED * max(untrained, 1):
            rise = f"the loss rose from {untrained:.3g} to {max(loss, last):.3g}"
            raise _divergence(hyperparameters, sample, done, rise)
        held_loss = held_accuracy = None
        if problem.validation:
            held_loss, held_accuracy = network.evaluate(problem.validation, report(0))
            if not math.isfinite(held_loss):
                raise Refusal("a validation row is too large for the network to add up; mend it")
        yield Epoch(
            epoch=done,
            loss=loss,
            accuracy=accuracy if classifies else None,
            validation_loss=held_loss,
            validation_accuracy=held_accuracy if classifies else None,
            rate=float(rates[0]),
        )


def _rates(hyperparameters: Hyperparameters, rows: int) -> Iterator[Numbers]:
    """Short epochs have theirs worked out together, which takes no longer than for one."""
    together = max(1, 4096 // hyperparameters.steps(rows))
    for first in range(0, hyperparameters.epochs, together):
        yield from hyperparameters.rates(rows, first, min(together, hyperparameters.epochs - first))


def _divergence(
    hyperparameters: Hyperparameters, sample: Examples, epoch: int, sign: str
) -> Refusal:
    other = "" if hyperparameters.optimizer == "adam" else ', or the optimizer "adam"'
    if np.abs(sample.inputs).max() > UNSCALED:
        other += ', or let `encoding.scale` be "auto"'
    return Refusal(
        f"training diverged in epoch {epoch}: {sign}. The steps are too long at a rate of "
        f"{hyperparameters.rate:g}; try {hyperparameters.rate / 10:g} or less{other}",
        "rate",
    )
