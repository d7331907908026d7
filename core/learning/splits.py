"""Dividing rows at random, so that each part has the classes in the proportions of the whole.

Rows with the same number in `groups` are copies, and always fall into the same part.
"""

from dataclasses import dataclass, replace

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


def split(
    targets: Targets, held: int, random: np.random.Generator, groups: Indices | None = None
) -> tuple[Indices, Indices]:
    """The rows that stay and the `held` others, both in their first order.

    Every class keeps a row, if as many rows stay as there are classes. With copies, as near to
    `held` rows are held as whole groups allow.
    """
    staying = len(targets) - held
    if groups is not None and groups.min() < groups.max():
        _, firsts, kinds = np.unique(groups, return_index=True, return_inverse=True)
        order = balanced_order(targets[firsts], random)
        reached = np.cumsum(np.bincount(kinds)[order])[:-1]
        stays = np.isin(kinds, order[: 1 + np.abs(reached - staying).argmin()])
        return np.flatnonzero(stays), np.flatnonzero(~stays)
    order = balanced_order(targets, random)
    return np.sort(order[:staying]), np.sort(order[staying:])


def fold_numbers(
    targets: Targets, folds: int, random: np.random.Generator, groups: Indices | None = None
) -> Indices:
    """The fold of each row. Each class's rows are dealt out in turn."""
    if groups is not None:
        _, firsts, kinds = np.unique(groups, return_index=True, return_inverse=True)
        return fold_numbers(targets[firsts], folds, random)[kinds]
    order = random.permutation(len(targets))
    if targets.ndim == 1:
        order = order[np.argsort(targets[order], kind="stable")]
    return np.argsort(order) % folds


@dataclass(frozen=True)
class RawExamples:
    """Raw values, and targets as a learner takes them, except that numbers are not yet scaled."""

    values: Values
    targets: Targets
    groups: Indices | None = None
    prints: NDArray[np.uint64] | None = None
    """Each row's fingerprint, if it has been taken."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: RowSelection) -> "RawExamples":
        groups = None if self.groups is None else self.groups[rows]
        prints = None if self.prints is None else self.prints[rows]
        return RawExamples(self.values[rows], self.targets[rows], groups, prints)

    def fingerprints(self) -> NDArray[np.uint64]:
        from core.learning.copies import fingerprints

        return fingerprints(self.values) if self.prints is None else self.prints

    def with_copies(self) -> "RawExamples":
        from core.learning.copies import copy_groups

        prints = self.fingerprints()
        return replace(self, groups=copy_groups(self.values, self.targets, prints), prints=prints)

    @property
    def copies(self) -> int:
        """How many rows repeat an earlier one."""
        return 0 if self.groups is None else len(self) - len(np.unique(self.groups))

    @property
    def independent_rows(self) -> float:
        """As many different rows would measure a mean as precisely: Kish's effective size."""
        if self.groups is None:
            return len(self)
        sizes = np.bincount(self.groups)
        return float(len(self) ** 2 / (sizes @ sizes))


def hold_out(
    table: RawExamples, test: RawExamples | None, rows: int, seed: int | list[int]
) -> tuple[RawExamples, RawExamples | None]:
    """The rows to train and to test on. With no test set, the seed picks `rows` of the table."""
    if test is not None or not rows:
        return table, test
    kept, held = split(table.targets, rows, np.random.default_rng(seed), table.groups)
    return table.take(kept), table.take(held)
