"""Linear algebra modulo primes, with a proof that its findings hold over the rationals.

Vectors that are independent modulo a prime are independent. The converse can fail, so a claim that
some are dependent stands only once it holds modulo primes whose product exceeds Hadamard's bound:
each of their minors is then a multiple of that product and smaller than it, and so is zero.

Irrational rows are reduced at primes where their roots exist. Such a prime divides the norm of a
minor that vanishes there, and the norm is at most Hadamard's bound to the power of the degree.
"""

import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import count
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.exact.algebraic import Algebraic, Root, field_degree, has_roots
from core.exact.integers import Integers, holding, largest

SMALL_BITS, LARGE_BITS = 30, 61
"""Small primes multiply within int64, for NumPy. Large ones are for the kernel."""
_PRIMES: dict[int, dict[int, int]] = defaultdict(dict)


class Finding(Protocol):
    @property
    def claim(self) -> Hashable | None:
        """Every dependence that the finding rests on; None if it rests on none."""


Found = TypeVar("Found", bound=Finding)


class Primes:
    """Those above 2^bits at which some rows can be reduced."""

    def __init__(self, rows: Integers, bits: int) -> None:
        self._rows, self._bits, self._roots = rows, bits, roots_in(rows)

    def __iter__(self) -> Iterator[int]:
        every = (prime(self._bits, index) for index in count())
        return (each for each in every if has_roots(self._roots, each))

    @functools.cached_property
    def first(self) -> int:
        return next(iter(self))

    @functools.cached_property
    def needed(self) -> int:
        """How many of them have a product that exceeds the norm of every minor."""
        rows, order = heights(self._rows), min(self._rows.shape)
        squares = holding(largest(rows) ** 2 * max(rows.shape), rows) ** 2
        by_rows, by_columns = squares.sum(axis=1), squares.max(axis=0, initial=0)
        square_bits = min(
            sum(max(norm - 1, 0).bit_length() for norm in heapq.nlargest(order, norms))
            for norms in (by_rows.tolist(), [order * square for square in by_columns.tolist()])
        )
        return field_degree(self._roots) * square_bits // (2 * self._bits) + 1

    def proved(self, attempt: Callable[[int], Found | None]) -> Found:
        """The finding that enough primes agree on. An attempt gives None if its prime is unusable.

        Only the finitely many primes that divide a minor can dissent, so this ends.
        """
        votes: Counter[Hashable] = Counter()
        for found in filter(None, map(attempt, self)):
            votes[found.claim] += 1
            if found.claim is None or votes[found.claim] >= self.needed:
                break
        return found


def roots_in(rows: Integers) -> frozenset[Root]:
    """Empty if the rows are rational."""
    numbers = rows.flat if rows.dtype == object else ()
    return frozenset(root for x in numbers if isinstance(x, Algebraic) for root in x.roots)


def heights(rows: Integers) -> Integers:
    """The rows, with a bound on its size in place of each irrational number."""
    if rows.dtype != object:
        return rows
    sizes = [x.height if isinstance(x, Algebraic) else x for x in rows.flat]
    return np.array(sizes, object).reshape(rows.shape)


def prime(bits: int, index: int) -> int:
    """The primes above 1.5 · 2^bits, in order; far from those that people choose as numbers."""
    known = _PRIMES[bits]
    for place in range(len(known), index + 1):
        odd_numbers = count(known.get(place - 1, (3 << bits - 1) - 1) + 2, 2)
        known[place] = next(filter(_is_prime, odd_numbers))
    return known[index]


def _is_prime(number: int) -> bool:
    from flint import fmpz  # the API imports this module, and seldom needs a prime

    return bool(fmpz(number).is_prime())


def residues(rows: Integers, modulus: int) -> NDArray[np.int64]:
    return (rows % modulus).astype(np.int64, order="C")


class Echelon(NamedTuple):
    """Rows in terms of their first basis, modulo a small prime."""

    basis: list[int]
    columns: list[int]
    """As many columns as the rank, on which the basis is still independent."""
    coordinates: NDArray[np.int64]
    """Entry (i, j) is how much of basis row i is in row j."""

    def components(self) -> NDArray[np.int64]:
        """A label for each row. The spans of rows with different labels are independent."""
        labels = np.arange(self.coordinates.shape[1])
        for users in self.coordinates != 0:
            is_joined = np.zeros(len(labels), np.bool_)
            is_joined[labels[users]] = True
            labels[is_joined[labels]] = labels[users].min()
        return labels


def echelon(rows: Integers, modulus: int, report: Report = unreported) -> Echelon:
    """Gauss-Jordan elimination, which skips zeros so that sparse input stays cheap."""
    table = residues(rows.T, modulus)
    is_free = np.count_nonzero(table, axis=1) > 0
    basis: list[int] = []
    columns: list[int] = []
    row = 0
    while row < len(rows) and is_free.any():
        report()
        if not table[is_free, row].any():
            if not len(later := np.flatnonzero(table[is_free, row:].any(axis=0))):
                break
            row += int(later[0])
        users = np.flatnonzero(table[:, row])
        column = int(users[is_free[users]][0])
        pivot = table[column, row:] * pow(int(table[column, row]), -1, modulus) % modulus
        table[users, row:] = (table[users, row:] - table[users, row, None] * pivot) % modulus
        table[column, row:], is_free[column] = pivot, False
        basis.append(row)
        columns.append(column)
        row += 1
    return Echelon(basis, columns, table[columns])
