"""Fits one two-class machine, a working set of rows at a time."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.learning.svm.grams import Gram
from core.learning.svm.kernels.choice import working_set
from core.learning.svm.kernels.smo import LANES, Dual, Indices, Vector, improve
from core.learning.svm.sizes import WORKING_ROWS
from core.learning.threads import Report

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
    room = np.empty((size + LANES) ** 2)
    steps, done = 0, 0.0
    while True:
        chosen, top, bottom = working_set(dual, size, scratch)
        gap = top - bottom
        if gap <= tolerance or steps >= max_steps:
            break
        done = max(done, steps / max_steps, math.log(gap / 2) / math.log(tolerance / 2))
        report(done)
        before = dual.beta[chosen]
        width = -(-len(chosen) // LANES) * LANES
        block = room[: len(chosen) * width].reshape(len(chosen), width)
        block[:, len(chosen) :] = 0
        gram.among(chosen, block)
        target = tolerance if len(chosen) == count else max(tolerance / 2, ROUND_SHRINK * gap)
        allowed = min(ROUND_STEPS, max_steps - steps)
        steps += max(improve(dual, chosen, block, target, allowed), 1)
        moves = dual.beta[chosen] - before
        (moved,) = moves.nonzero()
        gram.subtract(dual.slope, chosen[moved], moves[moved], partial(report, done))
    free = (dual.low < dual.beta) & (dual.beta < dual.high)
    bias = float(dual.slope[free].mean()) if free.any() else (top + bottom) / 2
    support = np.flatnonzero(dual.beta)
    return Machine(support, dual.beta[support], bias, steps, gap <= tolerance)
