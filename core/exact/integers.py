"""Integer arrays that never overflow: int64 where a bound proves it safe, else Python's own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[Any]
"""Of dtype int64 or object."""


def largest(values: Integers) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def holding(bound: int, values: Integers) -> Integers:
    """The values in a type that also holds every integer of size up to `bound`."""
    return values.astype(np.int64 if bound < 1 << 63 else object, copy=False)


def integers(values: ArrayLike) -> Integers:
    array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    return holding(largest(array), array)


def dot(left: Integers, right: Integers) -> Integers:
    bound = max(largest(left), 1) * max(largest(right), 1) * max(len(right), 1)
    product: Integers = holding(bound, left) @ holding(bound, right)
    return product


def primitive(rows: Integers) -> Integers:
    """Each row, which is not zero, divided by its greatest common divisor."""
    return integers(rows // np.gcd.reduce(rows, axis=1, keepdims=True, initial=0))


def eliminate(rows: Integers, values: Integers, pivots: Integers, heights: Integers) -> Integers:
    """heights · rows - values · pivots, row by row and made primitive.

    A linear form that is `values` on the rows and `heights` on the pivots vanishes on the result.
    """
    bound = 2 * max(largest(rows), largest(pivots), 1) * max(largest(values), largest(heights), 1)
    scaled = holding(bound, rows) * holding(bound, heights)[:, None]
    return primitive(scaled - holding(bound, pivots) * holding(bound, values)[:, None])
