"""A table of exact numbers, held as doubles, whose rows are made exact only when asked for."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Number = int | Fraction | Decimal

SAFE_DIGITS = 15
"""A decimal with no more digits is the shortest form of its nearest double."""


@dataclass(frozen=True, eq=False)
class RationalRows(Sequence[list[Fraction]]):
    doubles: NDArray[np.float64]
    """The nearest to each cell, or infinity."""
    faithful: NDArray[np.bool_]
    """Rows in which each cell is known to be its double's shortest decimal form."""
    exact_row: Callable[[int], Sequence[Number]]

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
