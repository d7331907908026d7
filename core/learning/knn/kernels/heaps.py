"""Each query's best rows so far, as a heap with the farthest on top."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper

Rows = NDArray[np.float32]


class Nearest(NamedTuple):
    """Both are (queries, k). An empty place is infinitely far."""

    squares: NDArray[np.float64]
    """Squared distances."""
    rows: NDArray[np.int64]


@helper(fastmath={"reassoc", "contract"}, forceinline=True)
def squared_distance(rows: Rows, row: int, queries: Rows, query: int) -> float:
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
