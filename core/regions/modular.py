"""Linear algebra modulo primes, with a proof that its findings hold over the rationals.

Vectors that are independent modulo a prime are independent. The converse can fail, so a claim that
some are dependent stands only once it holds modulo primes whose product exceeds Hadamard's bound:
each of their minors is then a multiple of that product and smaller than it, and so is zero.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable
from itertools import count
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.exact.integers import Integers, holding, largest

SMALL_BITS, LARGE_BITS = 30, 61
"""Small primes multiply within int64, for NumPy. Large ones are for the kernel."""
_PRIMES: dict[int, dict[int, int]] = {SMALL_BITS: {}, LARGE_BITS: {}}


class Finding(Protocol):
    @property
    def claim(self) -> Hashable | None:
        """Every dependence that the finding rests on; None if it rests on none."""


Found = TypeVar("Found", bound=Finding)


def proved(attempt: Callable[[int], Found | None], primes_needed: int, bits: int) -> Found:
    """The finding that enough primes agree on. An attempt gives None if its prime is unusable.

    Only the finitely many primes that divide a minor can dissent, so this ends.
    """
    votes: Counter[Hashable] = Counter()
    for index in count():
        if (found := attempt(prime(bits, index))) is None:
            continue
        votes[found.claim] += 1
        if found.claim is None or votes[found.claim] >= primes_needed:
            break
    assert found is not None
    return found


def primes_needed(rows: Integers, bits: int) -> int:
    """How many primes above 2^bits have a product that exceeds every minor."""
    order = min(rows.shape)
    squares = holding(largest(rows) ** 2 * max(rows.shape), rows) ** 2
    by_rows, by_columns = squares.sum(axis=1), squares.max(axis=0, initial=0)
    square_bits = min(
        sum(max(norm - 1, 0).bit_length() for norm in heapq.nlargest(order, norms))
        for norms in (by_rows.tolist(), [order * square for square in by_columns.tolist()])
    )
    return square_bits // (2 * bits) + 1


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
