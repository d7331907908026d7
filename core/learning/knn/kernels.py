"""The compiled loops of the neighbour search: heaps of the nearest rows, scans, and a k-d tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.compiled.vectors import load, lowest_bit

Points = NDArray[np.float32]


class Nearest(NamedTuple):
    """Each query's best rows so far, as a heap with the farthest on top.

    Both arrays are (queries, k). An empty place is infinitely far.
    """

    squares: NDArray[np.float64]
    """Squared distances."""
    rows: NDArray[np.int64]


@helper(fastmath={"reassoc", "contract"}, forceinline=True)
def squared_distance(rows: Points, row: int, queries: Points, query: int) -> float:
    total = 0.0
    for column in range(rows.shape[1]):
        gap = np.float64(rows[row, column]) - np.float64(queries[query, column])
        total += gap * gap
    return total


@helper(forceinline=True)
def _farther(square: float, row: int, other_square: float, other_row: int) -> bool:
    return square > other_square or (square == other_square and row > other_row)


@helper(forceinline=True)
def offer(nearest: Nearest, query: int, square: float, row: int) -> None:
    """Put the row in place of the query's farthest, if it is nearer."""
    squares, rows = nearest
    if not _farther(squares[query, 0], rows[query, 0], square, row):
        return
    place, size = 0, squares.shape[1]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _farther(
            squares[query, child + 1],
            rows[query, child + 1],
            squares[query, child],
            rows[query, child],
        ):
            child += 1
        if not _farther(squares[query, child], rows[query, child], square, row):
            break
        squares[query, place], rows[query, place] = squares[query, child], rows[query, child]
        place = child
    squares[query, place], rows[query, place] = square, row


SIMD_WIDTH = 32


@kernel()
def scan(rows: Points, start: int, stop: int, queries: Points, nearest: Nearest) -> None:
    for query in range(len(queries)):
        for row in range(start, min(stop, len(rows))):
            offer(nearest, query, squared_distance(rows, row, queries, query), row)


@kernel(fastmath={"reassoc", "contract"})
def centre(
    rows: Points, chosen: NDArray[np.int64], mean: Points, out: Points, squares: NDArray[np.float64]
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
    scores: Points,
    offsets: NDArray[np.float64],
    chosen: NDArray[np.int64],
    rows: Points,
    queries: Points,
    nearest: Nearest,
) -> None:
    """Measure each chosen row whose bound is within a query's farthest, or is NaN.

    The squared distance from query q to row `chosen[j]` is at least `offsets[q] - scores[q, j]`.
    The width of `scores` is a multiple of `SIMD_WIDTH`, and may exceed `len(chosen)`.
    """
    width = scores.shape[1]
    for query in range(len(queries)):
        floor = np.float32(offsets[query] - nearest.squares[query, 0])
        for start in range(0, width - SIMD_WIDTH + 1, SIMD_WIDTH):
            passed = (load(scores, query * width + start, SIMD_WIDTH) < floor) ^ (2**SIMD_WIDTH - 1)
            while passed:
                place = start + lowest_bit(passed)
                passed &= passed - 1
                if place < len(chosen) and not scores[query, place] < floor:
                    row = chosen[place]
                    offer(nearest, query, squared_distance(rows, row, queries, query), row)
                    floor = np.float32(offsets[query] - nearest.squares[query, 0])


ROUNDING = 1 - 1e-12
"""Keeps the distance to a box below that of its rows, whose sums run in another order."""


class Boxes(NamedTuple):
    """A k-d tree. Node i has the children 2i and 2i + 1, which halve its rows; the root is 1."""

    rows: Points
    """In the order of the leaves."""
    origins: NDArray[np.int64]
    """Each row's place among the training rows."""
    spans: NDArray[np.int64]
    """(nodes, 2): a node's first row, and the one after its last."""
    low: Points
    high: Points


@helper(forceinline=True)
def _select(tree: Boxes, start: int, stop: int, middle: int, axis: int) -> None:
    """Hoare's selection: no row before `middle` is above one from `middle` on, along the axis."""
    rows, origins = tree.rows, tree.origins
    last = stop - 1
    while start < last:
        pivot, left, right = rows[middle, axis], start, last
        while left <= right:
            while rows[left, axis] < pivot:
                left += 1
            while pivot < rows[right, axis]:
                right -= 1
            if left <= right:
                for column in range(rows.shape[1]):
                    value = rows[left, column]
                    rows[left, column], rows[right, column] = rows[right, column], value
                origins[left], origins[right] = origins[right], origins[left]
                left, right = left + 1, right - 1
        if right < middle:
            start = left
        if middle < left:
            last = right


@kernel()
def grow(tree: Boxes, level: int) -> None:
    """Bound the nodes of a level, and halve each along its longest side unless it is a leaf."""
    rows, _, spans, low, high = tree
    for node in range(1 << level, min(2 << level, len(spans))):
        start, stop = spans[node, 0], spans[node, 1]
        axis, longest = 0, np.float32(-1)
        for column in range(rows.shape[1]):
            least, most = np.float32(np.inf), np.float32(-np.inf)
            for row in range(start, stop):
                least, most = min(least, rows[row, column]), max(most, rows[row, column])
            low[node, column], high[node, column] = least, most
            if most - least > longest:
                axis, longest = column, most - least
        if 2 * node < len(spans):
            middle = (start + stop) // 2
            _select(tree, start, stop, middle, axis)
            spans[2 * node, 0], spans[2 * node, 1] = start, middle
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, stop


@helper(fastmath={"reassoc", "contract", "nnan", "nsz"}, forceinline=True)
def _box_square(tree: Boxes, node: int, queries: Points, query: int) -> float:
    total = 0.0
    for column in range(queries.shape[1]):
        value = queries[query, column]
        closest = min(max(value, tree.low[node, column]), tree.high[node, column])
        gap = np.float64(closest) - np.float64(value)
        total += gap * gap
    return total * ROUNDING


@kernel()
def descend(tree: Boxes, queries: Points, nearest: Nearest) -> int:
    """Search depth first, the nearer child first. Returns how many rows were measured."""
    nodes, squares = np.empty(64, np.int64), np.empty(64)
    measured = 0
    for query in range(len(queries)):
        nodes[0], squares[0], waiting = 1, 0.0, 1
        while waiting:
            waiting -= 1
            node = nodes[waiting]
            if squares[waiting] > nearest.squares[query, 0]:
                continue
            if 2 * node >= len(tree.spans):
                for row in range(tree.spans[node, 0], tree.spans[node, 1]):
                    square = squared_distance(tree.rows, row, queries, query)
                    offer(nearest, query, square, tree.origins[row])
                    measured += 1
                continue
            left = _box_square(tree, 2 * node, queries, query)
            right = _box_square(tree, 2 * node + 1, queries, query)
            nearer = 2 * node + (right < left)
            nodes[waiting], squares[waiting] = nearer ^ 1, max(left, right)
            nodes[waiting + 1], squares[waiting + 1] = nearer, min(left, right)
            waiting += 2
    return measured
