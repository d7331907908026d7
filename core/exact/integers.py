"""Integer arrays that never overflow: int64 where a bound proves it safe, else Python's own."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.base.context import Report, unreported
from core.exact.rationals import Rational

Integers = NDArray[Any]
"""Of dtype int64 or object."""
_INT64_BOUND = 1 << 63
_BLOCK_ROWS = 16


def largest(values: Integers) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def holding(bound: int, values: Integers) -> Integers:
    """The values in a type that also holds every integer of size up to `bound`."""
    return values.astype(np.int64 if bound < _INT64_BOUND else object, copy=False)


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


def whole_multiple(numbers: Sequence[Rational | Decimal]) -> list[int]:
    """The numbers times their least common denominator."""
    ratios = [number.as_integer_ratio() for number in numbers]
    scale = lcm(*{bottom for _, bottom in ratios})
    return [top * (scale // bottom) for top, bottom in ratios]


def in_blocks(rows: Integers, work: Callable[[Integers], Integers], report: Report) -> Integers:
    """NumPy keeps the GIL while it works on Python integers, and long ones would stop the
    worker's heartbeat. So it gets a few of their rows at a time."""
    parts, size = [], _BLOCK_ROWS if rows.dtype == object else len(rows)
    for start in range(0, len(rows), size):
        report()
        parts.append(work(rows[start : start + size]))
    return np.concatenate(parts)


def dot_products(rows: Integers, vector: Sequence[int], report: Report = unreported) -> Integers:
    """Of each row's first entries, as many as the vector has.

    No partial sum exceeds max|entry| · Σ|vector|, so int64 is exact while that is below 2^63.
    """
    if rows.dtype != object and largest(rows) * sum(map(abs, vector)) < _INT64_BOUND:
        factors = np.array(vector, np.int64)
    else:
        from flint import fmpz

        # FLINT multiplies long numbers much faster, and Python short ones.
        factors = np.array([fmpz(x) if x.bit_length() > 1000 else x for x in vector], object)
    return in_blocks(rows, lambda block: block[:, : len(vector)] @ factors, report)
