"""The parts of a pair's kernel matrix that the solver needs, without ever holding all of it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.learning.learner import Matrix
from core.learning.svm.kernels.choice import Cache, claim
from core.learning.svm.kernels.smo import Indices, Vector, subtract_rows
from core.learning.svm.kernels.values import gather, take
from core.learning.svm.similarity import Similarity
from core.learning.svm.sizes import TILE_VALUES

Pulse = Callable[[], None]
"""Called often; it raises if the work must stop."""


class Gram(Protocol):
    def among(self, chosen: Indices, out: Vector) -> None:
        """Fill the first columns of `out` with the chosen rows' kernel matrix."""

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, pulse: Pulse) -> None:
        """`slope -= moves @ K[rows]`."""


class LinearGram:
    """Moves the slopes through the weight vector, at the cost of one kernel row."""

    def __init__(self, first: Matrix, second: Matrix) -> None:
        self.first, self.second = first, second

    def among(self, chosen: Indices, out: Vector) -> None:
        points = take(self.first, self.second, chosen, False)
        out[:, : len(chosen)] = points @ points.T

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, pulse: Pulse) -> None:
        change = (moves @ take(self.first, self.second, rows, False)).astype(self.first.dtype)
        slope[: len(self.first)] -= self.first @ change
        slope[len(self.first) :] -= self.second @ change


class CachedGram:
    """Computes a row of the kernel matrix once its β moves, and keeps those that moved last."""

    def __init__(self, first: Matrix, second: Matrix, similarity: Similarity, room: Matrix) -> None:
        """`room` is flat, and holds at least one row."""
        self.first, self.second, self.similarity = first, second, similarity
        rows = len(first) + len(second)
        capacity = min(len(room) // rows, rows)
        self.table = room[: capacity * rows].reshape(capacity, rows)
        self.cache = Cache(np.full(rows, -1), np.full(capacity, -1), np.zeros(capacity, np.int64))
        self.usable = self.clock = 0
        self.computed_before = np.zeros(rows, np.bool_)

    def among(self, chosen: Indices, out: Vector) -> None:
        slots = self.cache.slot_of[chosen]
        gather(self.table, slots, chosen, out)
        (places,) = (slots < 0).nonzero()
        if len(places):
            mirrored = take(self.first, self.second, chosen[places], True)
            points = take(self.first, self.second, chosen, False)
            self.similarity.fill(mirrored, points, out, places, 0)

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, pulse: Pulse) -> None:
        # With few columns, computing a row again is quicker than touching new memory for it,
        # so the cache starts small, and grows by each row that it turns out to have needed.
        worthwhile = len(rows) * (2 + self.first.shape[1] // 16)
        lost = np.count_nonzero(self.computed_before[rows] & (self.cache.slot_of[rows] < 0))
        self.computed_before[rows] = True
        self.usable = min(max(self.usable + int(lost), worthwhile, 1), len(self.table))
        for start in range(0, len(rows), self.usable):
            batch = slice(start, start + self.usable)
            self.clock += 1
            slots, missing, free = claim(self.cache, rows[batch], self.usable, self.clock)
            if len(missing):
                self._compute(missing, free, pulse)
            subtract_rows(slope, self.table, slots, moves[batch])

    def _compute(self, rows: Indices, slots: Indices, pulse: Pulse) -> None:
        mirrored = take(self.first, self.second, rows, True)
        step, column = TILE_VALUES // len(rows), 0
        for members in (self.first, self.second):
            for start in range(0, len(members), step):
                pulse()
                tile = members[start : start + step]
                self.similarity.fill(mirrored, tile, self.table, slots, column)
                column += len(tile)
