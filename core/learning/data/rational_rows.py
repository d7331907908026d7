"""A table of exact numbers, held as machine integers wherever those lose nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Number = Fraction | Decimal

SAFE_DIGITS = 15
"""A decimal with no more digits is the shortest form of its nearest double."""
_POWERS_OF_TEN = 10 ** np.arange(19, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class RationalRows(Sequence[list[Fraction]]):
    short: NDArray[np.int64]
    """Each row's numerators, and last their least common denominator."""
    long: Mapping[int, list[Number]]
    """By index, the rows that `short` does not hold."""

    @classmethod
    def from_doubles(
        cls, doubles: NDArray[np.float64], exact_row: Callable[[int], list[Number]]
    ) -> Self:
        """A double stands for its shortest decimal form, and NaN for a cell that has another value.

        If |m| < 10^15 and k <= 18, then m and 10^k are doubles and their quotient is correctly
        rounded. No two decimals so short round alike, so if that gives the cell's double, the cell
        is m / 10^k. A row that has no such k for all its cells is asked of `exact_row`.
        """
        with np.errstate(all="ignore"):
            room = SAFE_DIGITS - 1 - np.floor(np.log10(np.abs(doubles).max(axis=1, initial=0)))
            scales = _POWERS_OF_TEN[np.nan_to_num(room).clip(0, 18).astype(np.intp), None]
            tops = np.rint(doubles * scales)
            fits = ((tops / scales == doubles) & (np.abs(tops) < 10**SAFE_DIGITS)).all(axis=1)
        tops[~fits] = 0
        short = np.hstack([tops.astype(np.int64), scales])
        short //= np.gcd.reduce(short, axis=1, keepdims=True)
        return cls(short, {row: exact_row(row) for row in np.flatnonzero(~fits).tolist()})

    def __len__(self) -> int:
        return len(self.short)

    def __getitem__(self, row: Any) -> list[Any]:
        chosen = range(len(self))[row]
        if isinstance(chosen, range):
            return [self[index] for index in chosen]
        if chosen in self.long:
            return [Fraction(cell) for cell in self.long[chosen]]
        *tops, bottom = self.short[chosen].tolist()
        return [Fraction(top, bottom) for top in tops]

    def __iter__(self) -> Iterator[list[Fraction]]:
        return map(self.__getitem__, range(len(self)))
