"""A table of exact numbers, held as doubles, whose rows are made exact only when asked for."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from core.exact.integers import Integers, integers, whole_multiple

Number = int | Fraction | Decimal
Doubles = NDArray[np.float64]

SAFE_DIGITS = 15
"""A decimal with no more digits is the shortest form of its nearest double."""
MODERATE = 2.0**400
_UNDERFLOW = 2.0**-500
_POWERS_OF_TEN = 10 ** np.arange(19, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class RationalRows(Sequence[list[Fraction]]):
    doubles: NDArray[np.float64]
    """The nearest to each cell, or infinity."""
    faithful: NDArray[np.bool_]
    """Rows in which each cell is known to be its double's shortest decimal form."""
    exact_row: Callable[[int], Sequence[Number]]

    @classmethod
    def shortest(cls, doubles: Doubles) -> Self:
        """Each double stands for its shortest decimal form."""
        faithful = np.ones(len(doubles), np.bool_)
        return cls(doubles, faithful, lambda row: [Decimal(repr(x)) for x in doubles[row].tolist()])

    @classmethod
    def of(cls, rows: Sequence[Sequence[Number]]) -> Self:
        if isinstance(rows, cls):
            return rows
        doubles = np.array([list(map(_nearest_double, row)) for row in rows], np.float64)
        return cls(doubles, np.zeros(len(rows), np.bool_), rows.__getitem__)

    def __len__(self) -> int:
        return len(self.doubles)

    def __getitem__(self, row: Any) -> list[Any]:
        chosen = range(len(self))[row]
        if isinstance(chosen, range):
            return [self[index] for index in chosen]
        return [Fraction(cell) for cell in self.exact_row(chosen)]

    def __iter__(self) -> Iterator[list[Fraction]]:
        return map(self.__getitem__, range(len(self)))


def _nearest_double(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def whole_rows(points: RationalRows, chosen: Sequence[int] | NDArray[np.intp]) -> Integers:
    """Each point as integers, its denominator last. Equal points have equal rows."""
    chosen = np.asarray(chosen, np.intp)
    rows, fits = _short_rows(points.doubles[chosen])
    if not (long := np.flatnonzero(~(fits & points.faithful[chosen])).tolist()):
        return rows
    rows = rows.astype(object)
    for place in long:
        rows[place] = whole_multiple([*points.exact_row(int(chosen[place])), 1])
    return integers(rows)


def _short_rows(doubles: NDArray[np.float64]) -> tuple[Integers, NDArray[np.bool_]]:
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


def net_bounds(points: Doubles, weights: Sequence[int], offset: int = 0) -> tuple[Doubles, Doubles]:
    """Below and above (w·x + offset) / c for each exact point x, with one c > 0 for all.

    So only close calls need exact arithmetic. Each point's doubles are
    the nearest to it. With n terms, rounding the factors and summing in
    any order errs by at most (n + 2) · 2^-53 of Σ|term|, to first order; four times that is
    allowed. A moderate factor times one that underflows is far below `_UNDERFLOW`.
    """
    scale = max(1, abs(offset), *map(abs, weights))
    factors, constant = np.array([weight / scale for weight in weights]), offset / scale
    with np.errstate(all="ignore"):
        magnitudes = np.abs(points)
        nets, sizes = points @ factors + constant, magnitudes @ np.abs(factors) + abs(constant)
        errors = (len(weights) + 3) * 2.0**-51 * sizes + _UNDERFLOW
        known = magnitudes.max(axis=1, initial=0) <= MODERATE
        return np.where(known, nets - errors, -np.inf), np.where(known, nets + errors, np.inf)
