"""Rational points as rows of integers, each with its denominator last, and exact sums over them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.learning.data.rational_rows import RationalRows
from core.threshold.truth_tables import Rational, whole_multiple
from core.threshold.verdicts import Pulse

_BLOCK_ROWS = 16
_INT64_BOUND = 2**63

Rows = NDArray[Any]
"""Of int64, or of Python integers."""


def whole_rows(points: Sequence[Sequence[Rational]]) -> Rows:
    """In lowest terms, so equal points have equal rows. In int64 if all of them fit."""
    if not isinstance(points, RationalRows):
        rows = np.array([whole_multiple([*point, 1]) for point in points], object)
    elif not points.long:
        return points.short
    else:
        rows = points.short.astype(object)
        for row, point in points.long.items():
            rows[row] = whole_multiple([*point, 1])
    return rows.astype(np.int64) if largest(rows) < _INT64_BOUND else rows


def largest(rows: Rows) -> int:
    """The greatest absolute value."""
    return max(int(rows.max()), -int(rows.min()))


def in_blocks(rows: Rows, work: Callable[[Rows], Rows], pulse: Pulse) -> Rows:
    """NumPy keeps the GIL while it works on Python integers, and long ones would stop the
    worker's heartbeat. So it gets a few of their rows at a time."""
    parts, size = [], _BLOCK_ROWS if rows.dtype == object else len(rows)
    for start in range(0, len(rows), size):
        pulse()
        parts.append(work(rows[start : start + size]))
    return np.concatenate(parts)


def dot_products(rows: Rows, vector: Sequence[int], pulse: Pulse = lambda: None) -> Rows:
    """Of each row's first entries, as many as the vector has.

    No partial sum exceeds max|entry| · Σ|vector|, so int64 is exact while that is below 2^63.
    """
    if rows.dtype != object and largest(rows) * sum(map(abs, vector)) < _INT64_BOUND:
        factors = np.array(vector, np.int64)
    else:
        from flint import fmpz

        # FLINT multiplies long numbers much faster, and Python short ones.
        factors = np.array([fmpz(x) if x.bit_length() > 1000 else x for x in vector], object)
    return in_blocks(rows, lambda block: block[:, : len(vector)] @ factors, pulse)
