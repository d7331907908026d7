"""Estimates a count from a random share of the tree, and cuts the tree into even stretches.

A cone divides its samples among its branches by a guess of their sizes. A branch whose share s is
below one is followed with probability s and weighted by 1/s, so every sum is unbiased whatever the
guess; a good guess only lowers the variance.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report
from core.regions.cones.tree import NEVER, Tree
from core.regions.stretches import Position

GROWTH_PER_RAY = 12.0
CUTTER_POWER = 3.7
COUNTED_WHOLE = 40
"""A sampled branch of at most this many cutters takes well under a millisecond."""
TIMED_PLACES, TIMED_REGIONS = 8, 200_000
_NO_BUDGET = 1 << 62


class Sample(NamedTuple):
    position: Position
    regions: float
    """The regions that it stands for, its weight included."""


class Stretch(NamedTuple):
    start: Position
    stop: Position
    regions: float


class Sampler:
    def __init__(self, tree: Tree, seed: int, report: Report) -> None:
        self._tree, self._random, self._report = tree, np.random.default_rng(seed), report

    def sample(self, start: Position, stop: Position, size: int) -> list[Sample]:
        """About `size` samples of a stretch, in order."""
        try:
            return list(self._faces(start, stop, size))
        except OverflowError:
            self._tree.widen()
            return list(self._faces(start, stop, size))

    def split(self, start: Position, stop: Position, size: int, parts: int) -> list[Stretch]:
        """Cut a stretch into at most `parts` of about equal size, in random order.

        The order makes the finished ones a fair sample of the rest, for the time left.
        """
        samples = self.sample(start, stop, size)
        each = sum(sample.regions for sample in samples) / parts
        stretches: list[Stretch] = []
        regions = passed = 0.0
        for sample in samples:
            if passed >= each * (len(stretches) + 1) and sample.position > start:
                stretches.append(Stretch(start, sample.position, regions))
                start, regions = sample.position, 0.0
            regions, passed = regions + sample.regions, passed + sample.regions
        stretches.append(Stretch(start, stop, regions))
        return [stretches[index] for index in self._random.permutation(len(stretches))]

    def seconds_per_region(self, samples: list[Sample]) -> float:
        """Time the kernel from a few of the samples, drawn by their weight."""
        weights = np.array([sample.regions for sample in samples])
        cursor, regions, seconds = self._tree.cursor, 0, 0.0
        for index in self._random.choice(len(samples), TIMED_PLACES, p=weights / weights.sum()):
            cursor.seek(samples[index].position)
            began = time.thread_time()
            regions += cursor.advance(samples[index].position, NEVER, TIMED_REGIONS)[0]
            seconds += time.thread_time() - began
        return seconds / regions

    def _faces(self, start: Position, stop: Position, size: int) -> Iterator[Sample]:
        faces = self._tree.faces_between(start, stop)
        guesses = GROWTH_PER_RAY ** np.bitwise_count(np.array(faces, np.int64)).astype(float)
        for index, share, weight in self._choose(guesses, size):
            yield from self._cone((faces[index],), start, stop, share, weight)

    def _cone(
        self, position: Position, start: Position, stop: Position, size: float, weight: float
    ) -> Iterator[Sample]:
        self._report()
        cursor, depth = self._tree.cursor, len(position)
        regions = cursor.open(position)
        if position >= start:
            yield Sample(position, weight * regions)
        sizes = cursor.branch_sizes(depth - 1)
        first = start[depth] if start[:depth] == position and len(start) > depth else 0
        last = len(sizes)
        if stop[:depth] == position:
            last = stop[depth] + (len(stop) > depth + 1)
        for index, share, factor in self._choose(sizes[first:last] ** CUTTER_POWER, size):
            branch, after = (*position, first + index), (*position, first + index + 1)
            if sizes[first + index] > COUNTED_WHOLE or branch < start or after > stop:
                yield from self._cone(branch, start, stop, share, weight * factor)
            else:
                regions, _ = cursor.advance(branch, after[1:], _NO_BUDGET)
                yield Sample(branch, weight * factor * regions)

    def _choose(self, guesses: NDArray[np.floating], size: float) -> list[tuple[int, float, float]]:
        """Systematic sampling: (index, samples to spend there, weight) for each chosen branch."""
        if not len(guesses):
            return []
        shares = guesses.astype(float) * (size / guesses.sum(dtype=float))
        chances = np.minimum(shares, 1.0)
        marks = np.floor(np.cumsum(chances) + self._random.random())
        chosen = np.flatnonzero(np.diff(marks, prepend=0.0)).tolist()
        return [(index, max(shares[index], 1.0), 1 / chances[index]) for index in chosen]
