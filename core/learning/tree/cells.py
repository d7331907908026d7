"""A cell as one integer: its value's rank, its row's class, and its row.

Weighing a split then reads nothing but a run of cells, where looking values and classes up by row
would miss the cache at every step.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

_ROW_BITS, _LABEL_BITS = 26, 11
_RANK_SHIFT = _ROW_BITS + _LABEL_BITS
MAX_CLASSES = 1 << _LABEL_BITS
GAP = (1 << _ROW_BITS) - 1
"""The rank of a gap. There must be fewer rows, and fewer categories."""


@helper(_nrt=False, forceinline=True)
def rank_of(cell: Any) -> int:
    """A category's number; or for a number, how many different ones are below it."""
    return int(cell >> _RANK_SHIFT)


@helper(_nrt=False, forceinline=True)
def label_of(cell: Any) -> int:
    return int(cell >> _ROW_BITS & MAX_CLASSES - 1)


@helper(_nrt=False, forceinline=True)
def row_of(cell: Any) -> int:
    return int(cell & GAP)


@kernel(_nrt=False)
def pack(
    inputs: Floats,
    categorical: NDArray[np.bool_],
    targets: Integers,
    first: int,
    orders: Integers,
    cells: Integers,
) -> None:
    """Fill `cells` for the attributes from `first` on, whose rows `orders` sorts with gaps last."""
    for index in range(first, first + len(orders)):
        rank, before = -1, np.nan
        for place in range(len(inputs)):
            row = orders[index - first, place]
            value = inputs[row, index]
            rank, before = rank + (value != before), value
            shown = GAP if np.isnan(value) else int(value) if categorical[index] else rank
            cells[index, place] = shown << _RANK_SHIFT | int(targets[row]) << _ROW_BITS | row
