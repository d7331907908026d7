"""Sequential minimal optimisation of  y·β - βᵀKβ / 2  with  Σβ = 0  and  low ≤ β ≤ high.

β is y·α, and the slope along it is y - Kβ. The optimum is reached when no row that may rise has
a greater slope than one that may fall; the largest such difference is the gap.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.compiled.vectors import fill, larger, load, lowest_bit, store

Vector = NDArray[np.float64]
Indices = NDArray[np.int64]
LANES = 8
FLAT = 1e-12
"""Stands in for the curvature between two equal rows."""


class Dual(NamedTuple):
    beta: Vector
    slope: Vector
    low: Vector
    high: Vector


@helper(forceinline=True)
def _greatest(values: Vector, maxima: Any, lanes: Vector) -> int:
    """The first place of the greatest value, given each lane's greatest."""
    store(lanes, 0, maxima)
    best = lanes[0]
    for lane in range(1, LANES):
        best = max(best, lanes[lane])
    for start in range(0, len(values), LANES):
        found = load(values, start, LANES) == best
        if found:
            return int(start + lowest_bit(found))
    return 0


@helper(forceinline=True)
def _steepest(slope: Vector, may_rise: Vector, scores: Vector, lanes: Vector) -> int:
    maxima = fill(load(lanes, 0, LANES), -np.inf)
    for start in range(0, len(slope), LANES):
        score = load(slope, start, LANES) + load(may_rise, start, LANES)
        store(scores, start, score)
        maxima = larger(maxima, score)
    return _greatest(scores, maxima, lanes)


@helper(forceinline=True)
def _best_partner(
    first: int,
    gram: Vector,
    diagonal: Vector,
    slope: Vector,
    may_fall: Vector,
    scores: Vector,
    lanes: Vector,
) -> tuple[int, float]:
    """The row whose fall against `first` gains the most, gap² / curvature; and the widest gap."""
    maxima = widest = fill(load(lanes, 0, LANES), 0.0)
    for start in range(0, len(slope), LANES):
        gap = larger(load(may_fall, start, LANES) - load(slope, start, LANES) + slope[first], 0.0)
        cross = load(gram, first * len(slope) + start, LANES)
        curvature = larger(load(diagonal, start, LANES) + diagonal[first] - cross - cross, FLAT)
        gain = gap * gap / curvature
        store(scores, start, gain)
        maxima, widest = larger(maxima, gain), larger(widest, gap)
    partner = _greatest(scores, maxima, lanes)
    store(lanes, 0, widest)
    for lane in range(1, LANES):
        lanes[0] = max(lanes[0], lanes[lane])
    return partner, lanes[0]


@kernel()
def improve(dual: Dual, chosen: Indices, gram: Vector, tolerance: float, max_steps: int) -> int:
    """Move the chosen rows' β until their gap is within the tolerance. Returns the steps taken.

    `gram` is their kernel matrix, padded with zeros to a width that is a multiple of `LANES`.
    `dual.slope` is left as it was.
    """
    count, width = gram.shape
    if count != len(chosen) or width < count or width % LANES:
        raise ValueError("the kernel matrix does not fit the rows")
    lanes = np.zeros(LANES)
    slope, diagonal, scores = np.zeros(width), np.zeros(width), np.zeros(width)
    may_rise, may_fall = np.zeros(width), np.zeros(width)  # 0 if it may, and -∞ if not.
    beta, low, high = dual.beta, dual.low, dual.high

    def note_freedom(place: int) -> None:
        row = chosen[place]
        may_rise[place] = 0.0 if beta[row] < high[row] else -np.inf
        may_fall[place] = 0.0 if beta[row] > low[row] else -np.inf

    for place in range(count):
        slope[place] = dual.slope[chosen[place]]
        diagonal[place] = gram[place, place]
        note_freedom(place)
    for place in range(count, width):
        may_rise[place] = may_fall[place] = -np.inf

    for steps in range(max_steps):
        i = _steepest(slope, may_rise, scores, lanes)
        if may_rise[i] < 0:
            return steps
        j, gap = _best_partner(i, gram, diagonal, slope, may_fall, scores, lanes)
        if gap <= tolerance or may_fall[j] < 0:
            return steps
        up, down = chosen[i], chosen[j]
        headroom, legroom = high[up] - beta[up], beta[down] - low[down]
        curvature = max(diagonal[i] + diagonal[j] - 2 * gram[i, j], FLAT)
        move = min((slope[i] - slope[j]) / curvature, headroom, legroom)
        beta[up] = high[up] if move == headroom else beta[up] + move
        beta[down] = low[down] if move == legroom else beta[down] - move
        note_freedom(i)
        note_freedom(j)
        for start in range(0, width, LANES):
            pull = load(gram, i * width + start, LANES) - load(gram, j * width + start, LANES)
            store(slope, start, load(slope, start, LANES) - pull * move)
    return max_steps


@kernel(fastmath={"contract"})
def subtract_rows(slope: Vector, table: NDArray[Any], slots: Indices, moves: Vector) -> None:
    """`slope -= moves @ table[slots]`, in float64."""
    for place in range(len(slots)):
        line, move = table[slots[place]], moves[place]
        for row in range(min(len(slope), len(line))):
            slope[row] -= move * line[row]
