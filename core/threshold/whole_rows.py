"""Rational points as rows of integers, each with its denominator last, and exact sums over them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.exact.rational_rows import SAFE_DIGITS, RationalRows
from core.threshold.truth_tables import whole_multiple
from core.threshold.verdicts import Pulse

_BLOCK_ROWS = 16
_INT64_BOUND = 2**63
_POWERS_OF_TEN = 10 ** np.arange(19, dtype=np.int64)

Rows = NDArray[Any]
"""Of int64, or of Python integers."""


def whole_rows(points: RationalRows, chosen: Sequence[int] | NDArray[np.intp]) -> Rows:
    """In lowest terms, so equal points have equal rows. In int64 if all of them fit."""
    chosen = np.asarray(chosen, np.intp)
    rows, fits = _short_rows(points.doubles[chosen])
    if not (long := np.flatnonzero(~(fits & points.faithful[chosen])).tolist()):
        return rows
    rows = rows.astype(object)
    for place in long:
        rows[place] = whole_multiple([*points.exact_row(int(chosen[place])), 1])
    return rows.astype(np.int64) if largest(rows) < _INT64_BOUND else rows


def _short_rows(doubles: NDArray[np.float64]) -> tuple[Rows, NDArray[np.bool_]]:
    """The doubles' shortest decimal forms, and which rows these are right for.

    If |m| < 10^15 and k <= 18, then m and 10^k are doubles and their quotient is correctly
    rounded. No two decimals so short round alike, so if that gives the cell's double, the cell
    is m / 10^k. A row fits if it has such a k for all its cells.
    """
    with np.errstate(all="ignore"):
        room = SAFE_DIGITS - 1 - np.floor(np.log10(np.abs(doubles).max(axis=1, initial=0)))
        scales = _POWERS_OF_TEN[np.nan_to_num(room).clip(0, 18).astype(np.intp), None]
        tops = np.rint(doubles * scales)
        fits = ((tops / scales == doubles) & (np.abs(tops) < 10**SAFE_DIGITS)).all(axis=1)
    tops[~fits] = 0
    rows = np.hstack([tops.astype(np.int64), scales])
    return rows // np.gcd.reduce(rows, axis=1, keepdims=True), fits


def largest(rows: Rows) -> int:
    """The greatest absolute value."""
    return max(int(rows.max(initial=0)), -int(rows.min(initial=0)))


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
