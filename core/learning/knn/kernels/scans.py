"""Passes over rows: every one of them, or those that a bound lets through."""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import kernel
from core.compiled.vectors import load, lowest_bit
from core.learning.knn.kernels.heaps import Nearest, Rows, offer, squared_distance

LANES = 32


@kernel()
def scan(rows: Rows, start: int, stop: int, queries: Rows, nearest: Nearest) -> None:
    for query in range(len(queries)):
        for row in range(start, min(stop, len(rows))):
            offer(nearest, query, squared_distance(rows, row, queries, query), row)


@kernel(fastmath={"reassoc", "contract"})
def centre(
    rows: Rows, chosen: NDArray[np.int64], mean: Rows, out: Rows, squares: NDArray[np.float64]
) -> None:
    """Fill the first columns of `out` with `rows[chosen] - mean`, and give their squared norms."""
    for place, row in enumerate(chosen):
        total = 0.0
        for column in range(rows.shape[1]):
            value = rows[row, column] - mean[column]
            out[place, column] = value
            total += np.float64(value) * np.float64(value)
        squares[place] = total


@kernel()
def sift(
    scores: Rows,
    offsets: NDArray[np.float64],
    chosen: NDArray[np.int64],
    rows: Rows,
    queries: Rows,
    nearest: Nearest,
) -> None:
    """Measure each chosen row whose bound is within a query's farthest, or is NaN.

    The squared distance from query q to row `chosen[j]` is at least `offsets[q] - scores[q, j]`.
    The width of `scores` is a multiple of `LANES`, and may exceed `len(chosen)`.
    """
    width = scores.shape[1]
    for query in range(len(queries)):
        floor = np.float32(offsets[query] - nearest.squares[query, 0])
        for start in range(0, width - LANES + 1, LANES):
            passed = (load(scores, query * width + start, LANES) < floor) ^ (2**LANES - 1)
            while passed:
                place = start + lowest_bit(passed)
                passed &= passed - 1
                if place < len(chosen) and not scores[query, place] < floor:
                    row = chosen[place]
                    offer(nearest, query, squared_distance(rows, row, queries, query), row)
                    floor = np.float32(offsets[query] - nearest.squares[query, 0])
