"""The loop over epochs: shuffling, the history, early stopping and the watch for divergence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core.base.errors import Refusal
from core.learning.learner import Epoch, Examples, Problem, Session
from core.learning.neural.architecture import Architecture, Weights
from core.learning.neural.network import Network
from core.learning.neural.recipe import Numbers, Recipe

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
    architecture: Architecture, recipe: Recipe, problem: Problem, session: Session
) -> Trained:
    generator = np.random.default_rng(session.seed)
    weights = architecture.initial_weights(generator)
    best, best_loss = Trained(weights, 0, 0), math.inf
    with Network(architecture, weights, recipe.batch_size, session.threads, recipe.rule) as network:
        for epoch in _epochs(network, recipe, problem, session, generator):
            if session.record:
                session.record(epoch)
            if recipe.patience is None:
                continue
            loss = epoch.loss if epoch.validation_loss is None else epoch.validation_loss
            if loss is not None and loss < best_loss * (1 - IMPROVEMENT):
                best, best_loss = Trained(network.weights(), epoch.epoch, epoch.epoch), loss
            elif epoch.epoch - best.kept_epoch >= recipe.patience:
                break
        if recipe.patience is None:
            return Trained(network.weights(), recipe.epochs, recipe.epochs)
        return Trained(best.weights, epoch.epoch, best.kept_epoch)


def _epochs(
    network: Network,
    recipe: Recipe,
    problem: Problem,
    session: Session,
    generator: np.random.Generator,
) -> Iterator[Epoch]:
    """Train, and pause after each epoch."""
    examples, rows, done = problem.train, len(problem.train.inputs), 0
    order, classifies = np.arange(rows), problem.shape.task != "regression"
    every = -(-rows // SAMPLE)
    sample = Examples(examples.inputs[::every], examples.targets[::every])

    def report(share: float) -> None:
        session.report((done + share) / recipe.epochs)

    def stay(_: float) -> None:
        report(0)

    untrained, _ = network.evaluate(sample, stay)
    if not math.isfinite(untrained):
        raise Refusal("the inputs are too large for a network to add up; set `encoding.scale`")
    for rates in _rates(recipe, rows):
        if problem.augment:
            examples = Examples(problem.augment(generator), examples.targets)
        if recipe.shuffle:
            generator.shuffle(order)
        loss, accuracy = network.learn(examples, order, rates, report)
        done += 1
        # An epoch's loss is taken before its steps, so the very last one needs a look of its own.
        last = network.evaluate(sample, stay)[0] if done == recipe.epochs else loss
        if not (math.isfinite(loss + last) and network.is_finite()):
            raise _divergence(recipe, sample, done, "the numbers overflowed")
        if max(loss, last) > DIVERGED * max(untrained, 1):
            rise = f"the loss rose from {untrained:.3g} to {max(loss, last):.3g}"
            raise _divergence(recipe, sample, done, rise)
        held_loss = held_accuracy = None
        if problem.validation:
            held_loss, held_accuracy = network.evaluate(problem.validation, stay)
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


def _rates(recipe: Recipe, rows: int) -> Iterator[Numbers]:
    """Short epochs have theirs worked out together, which takes no longer than for one."""
    together = max(1, 4096 // recipe.steps(rows))
    for first in range(0, recipe.epochs, together):
        yield from recipe.rates(rows, first, min(together, recipe.epochs - first))


def _divergence(recipe: Recipe, sample: Examples, epoch: int, sign: str) -> Refusal:
    other = "" if recipe.optimizer == "adam" else ', or the optimizer "adam"'
    if np.abs(sample.inputs).max() > UNSCALED:
        other += ', or let `encoding.scale` be "auto"'
    return Refusal(
        f"training diverged in epoch {epoch}: {sign}. The steps are too long at a rate of "
        f"{recipe.rate:g}; try {recipe.rate / 10:g} or less{other}",
        "rate",
    )
