"""Fits one two-class machine, a working set of rows at a time, never holding its Gram matrix."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core.base.context import Report
from core.learning.learner import Matrix
from core.learning.svm.kernel_function import KernelFunction
from core.learning.svm.kernels import (
    SIMD_WIDTH,
    Cache,
    Dual,
    Indices,
    Vector,
    claim,
    gather,
    improve,
    subtract_rows,
    take,
    working_set,
)
from core.learning.svm.sizes import TILE_VALUES, WORKING_ROWS
from core.learning.threads import stage


class Gram(Protocol):
    def among(self, chosen: Indices, out: Vector) -> None:
        """Fill the first columns of `out` with the chosen rows' kernel matrix."""

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, report: Report) -> None:
        """`slope -= moves @ K[rows]`."""


class LinearGram:
    """Moves the slopes through the weight vector, at the cost of one kernel row."""

    def __init__(self, first: Matrix, second: Matrix) -> None:
        self.first, self.second = first, second

    def among(self, chosen: Indices, out: Vector) -> None:
        points = take(self.first, self.second, chosen, False)
        out[:, : len(chosen)] = points @ points.T

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, report: Report) -> None:
        change = (moves @ take(self.first, self.second, rows, False)).astype(self.first.dtype)
        slope[: len(self.first)] -= self.first @ change
        slope[len(self.first) :] -= self.second @ change


class WholeGram:
    """For two classes that are solved whole. Their own blocks are shared with other pairs."""

    def __init__(
        self, first: Matrix, second: Matrix, kernel_function: KernelFunction, own: list[Matrix]
    ) -> None:
        self.first, self.second, self.kernel_function = first, second, kernel_function
        self.own = own

    def among(self, chosen: Indices, out: Vector) -> None:
        cut, end = len(self.first), len(chosen)
        mirrored = take(self.first, self.second, chosen[:cut], True)
        self.kernel_function.fill(mirrored, self.second, out, chosen[:cut], cut)
        out[:cut, :cut], out[cut:, cut:end] = self.own
        out[cut:, :cut] = out[:cut, cut:end].T
        self.whole = out

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, report: Report) -> None:
        subtract_rows(slope, self.whole, rows, moves)


def own_block(members: Matrix, kernel_function: KernelFunction) -> Matrix:
    """The kernel matrix of one class."""
    rows, block = np.arange(len(members)), np.empty((len(members),) * 2, members.dtype)
    kernel_function.fill(take(members, members, rows, True), members, block, rows, 0)
    return block


class CachedGram:
    """Computes a row of the kernel matrix once its β moves, and keeps those that moved last."""

    def __init__(
        self, first: Matrix, second: Matrix, kernel_function: KernelFunction, room: Matrix
    ) -> None:
        """`room` is flat, and holds at least one row."""
        self.first, self.second, self.kernel_function = first, second, kernel_function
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
            self.kernel_function.fill(mirrored, points, out, places, 0)

    def subtract(self, slope: Vector, rows: Indices, moves: Vector, report: Report) -> None:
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
                self._compute(missing, free, report)
            subtract_rows(slope, self.table, slots, moves[batch])

    def _compute(self, rows: Indices, slots: Indices, report: Report) -> None:
        mirrored = take(self.first, self.second, rows, True)
        step, column = TILE_VALUES // len(rows), 0
        for members in (self.first, self.second):
            for start in range(0, len(members), step):
                report()
                tile = members[start : start + step]
                self.kernel_function.fill(mirrored, tile, self.table, slots, column)
                column += len(tile)


ROUND_STEPS = 50_000
ROUND_SHRINK = 0.1
"""A round ends once its rows' gap is this share of the whole gap, as the others have moved too."""


@dataclass(frozen=True)
class Machine:
    """It gives the second class where Σ beta[i] K(x[rows[i]], x) + bias ≥ 0."""

    rows: Indices
    beta: Vector
    bias: float
    steps: int
    converged: bool


def solve(gram: Gram, limits: Vector, tolerance: float, max_steps: int, report: Report) -> Machine:
    """`limits` is each row's C, negated for the first class."""
    count = len(limits)
    dual = Dual(np.zeros(count), np.sign(limits), np.minimum(limits, 0), np.maximum(limits, 0))
    scratch = np.empty((4, count))
    size = min(count, WORKING_ROWS)
    room = np.empty((size + SIMD_WIDTH) ** 2)
    steps, done = 0, 0.0
    while True:
        chosen, top, bottom = working_set(dual, size, scratch)
        gap = top - bottom
        if gap <= tolerance or steps >= max_steps:
            break
        done = max(done, steps / max_steps, math.log(gap / 2) / math.log(tolerance / 2))
        report(done)
        before = dual.beta[chosen]
        width = -(-len(chosen) // SIMD_WIDTH) * SIMD_WIDTH
        block = room[: len(chosen) * width].reshape(len(chosen), width)
        block[:, len(chosen) :] = 0
        gram.among(chosen, block)
        target = tolerance if len(chosen) == count else max(tolerance / 2, ROUND_SHRINK * gap)
        allowed = min(ROUND_STEPS, max_steps - steps)
        steps += max(improve(dual, chosen, block, target, allowed), 1)
        moves = dual.beta[chosen] - before
        (moved,) = moves.nonzero()
        gram.subtract(dual.slope, chosen[moved], moves[moved], stage(report, done, done))
    free = (dual.low < dual.beta) & (dual.beta < dual.high)
    bias = float(dual.slope[free].mean()) if free.any() else (top + bottom) / 2
    support = np.flatnonzero(dual.beta)
    return Machine(support, dual.beta[support], bias, steps, gap <= tolerance)
