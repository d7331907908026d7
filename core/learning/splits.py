"""Dividing rows at random, so that each part has the classes in the proportions of the whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.data.dataset import RowSelection, Values
from core.learning.learner import Targets

Indices = NDArray[np.intp]


def part_size(rows: int, fraction: float) -> int:
    """How many rows to hold out: at least one for any fraction above zero, and never all."""
    return min(max(round(rows * fraction), 1), rows - 1) if fraction else 0


def balanced_order(targets: Targets, random: np.random.Generator) -> Indices:
    """A permutation that starts with one row of each class, and keeps their proportions after.

    Targets other than classes are simply shuffled.
    """
    shuffled = random.permutation(len(targets))
    if targets.ndim > 1:
        return shuffled
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    classes, counts = targets[by_class], np.bincount(targets)
    rank = np.arange(len(targets)) - (np.cumsum(counts) - counts)[classes]
    place = (rank + random.random(len(counts))[classes]) / counts[classes]
    return by_class[np.argsort(place - (rank == 0))]


def split(targets: Targets, held: int, random: np.random.Generator) -> tuple[Indices, Indices]:
    """The rows that stay and the `held` others, both in their first order.

    Every class keeps a row, if as many rows stay as there are classes.
    """
    order, staying = balanced_order(targets, random), len(targets) - held
    return np.sort(order[:staying]), np.sort(order[staying:])


@dataclass(frozen=True)
class RawExamples:
    """Raw values, and targets as a learner takes them, except that numbers are not yet scaled."""

    values: Values
    targets: Targets

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: RowSelection) -> "RawExamples":
        return RawExamples(self.values[rows], self.targets[rows])


def hold_out(
    table: RawExamples, test: RawExamples | None, rows: int, seed: int | list[int]
) -> tuple[RawExamples, RawExamples | None]:
    """The rows to train and to test on. With no test set, the seed picks `rows` of the table."""
    if test is not None or not rows:
        return table, test
    kept, held = split(table.targets, rows, np.random.default_rng(seed))
    return table.take(kept), table.take(held)
