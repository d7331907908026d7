"""An arrangement as a product of smaller ones, whose normals span independent subspaces.

Regions and characteristic polynomials multiply over the factors, so a grid costs no more than its
sides.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.exact.integers import Integers, largest
from core.regions import modular
from core.regions.arrangement import Arrangement
from core.regions.bounds import binomials, regions_added


@dataclass(frozen=True, eq=False)
class Factor:
    members: list[int]
    """Its rows in the arrangement."""
    vectors: Integers
    """Normals of full rank through the origin: the members', after infinity's unless central."""
    central: bool
    """Whether its hyperplanes share a point."""

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def rank(self) -> int:
        return self.width - (not self.central)

    @property
    def is_generic(self) -> bool:
        """Whether its size alone shows general position: points on a line, or one circuit."""
        return self.width <= 2 or len(self.vectors) <= self.width + 1

    def generic_reduced(self) -> list[int]:
        return list(binomials(len(self.vectors) - 1, self.width))

    def generic_regions(self) -> int:
        return sum(self.whitney(self.generic_reduced()))

    def generic_added(self) -> list[int]:
        return list(islice(regions_added(self.rank, central=self.central), len(self.members)))

    def whitney(self, reduced: Sequence[int]) -> list[int]:
        """From the Whitney numbers of what is seen with the first vector's plane at infinity."""
        return multiply([reduced, (1, 1)] if self.central else [reduced])

    def regions(self, nodes: float) -> float:
        """The same for an estimate of their sum."""
        return 2 * nodes if self.central else nodes

    def added(self, reduced: Sequence[int]) -> list[int]:
        """The same for the regions added by each vector after the first."""
        return [1, *(2 * regions for regions in reduced)] if self.central else list(reduced)


_PROVED: WeakKeyDictionary[Arrangement, list[Factor]] = WeakKeyDictionary()
"""A small job plans, counts and merges in one step, and proves its factors once."""


class _Structure(NamedTuple):
    columns: list[int]
    basis: list[int]
    labels: NDArray[np.int64]
    claim: Hashable | None


def factorise(
    arrangement: Arrangement, report: Report = unreported, *, prove: bool = True
) -> list[Factor]:
    """Without `prove`, one prime is believed, which is good enough for an estimate."""
    if arrangement in _PROVED:
        return _PROVED[arrangement]
    rows = arrangement.rows[arrangement.distinct]
    if not len(rows):
        return []
    normals = _structure(rows[:, :-1], report, prove)
    factors = []
    for label, rank in zip(
        *np.unique(normals.labels[normals.basis], return_counts=True), strict=True
    ):
        is_member = normals.labels == label
        own = rows[is_member][:, [*sorted(normals.columns), -1]]
        own = own[:, spanning_columns(own, report, prove=prove)]
        central = bool(own.shape[1] == rank)
        infinity = np.eye(int(not central), own.shape[1], rank, dtype=np.int64)
        members = arrangement.distinct[is_member].tolist()
        factors.append(Factor(members, np.concatenate([infinity, own]), central))
    if prove:
        _PROVED[arrangement] = factors
    return factors


def spanning_columns(rows: Integers, report: Report, *, prove: bool = True) -> list[int]:
    """As many columns as the rank, of which the others are combinations."""
    return sorted(_structure(rows, report, prove, rank_only=True).columns)


def preparation_seconds(arrangement: Arrangement, factors: Sequence[Factor]) -> float:
    """What reading the rows and proving these factors is expected to take."""
    rows, rank = arrangement.rows, sum(factor.rank for factor in factors)
    is_certain = len(factors) == 1 and factors[0].width == _used_columns(rows)
    if is_certain or rank == len(arrangement.distinct):
        primes = 1
    else:
        primes = modular.Primes(rows, modular.SMALL_BITS).needed
    words = largest(modular.heights(rows)).bit_length() / 30
    filled = int(np.count_nonzero(rows))
    each_prime = 5e-5 * (rank + 1) + filled * (4e-9 * rank + 5e-9 * words) + 3e-8 * rows.size
    return float(4e-6 * rows.size + 2 * primes * each_prime)


def _structure(
    rows: Integers, report: Report, prove: bool, *, rank_only: bool = False
) -> _Structure:
    def attempt(prime: int) -> _Structure:
        found = modular.echelon(rows, prime, report)
        labels = np.zeros(0, np.int64) if rank_only else found.components()
        rank = len(found.basis)
        # No prime can raise a full rank, or join what is already in one piece.
        is_certain = rank == len(rows) or (rank == _used_columns(rows) and not labels.any())
        claim = None if is_certain else (*found.basis, *found.columns, labels.tobytes())
        return _Structure(found.columns, found.basis, labels, claim)

    primes = modular.Primes(rows, modular.SMALL_BITS)
    return primes.proved(attempt) if prove else attempt(primes.first)


def _used_columns(rows: Integers) -> int:
    return int(np.count_nonzero((rows != 0).any(axis=0)))


def multiply(polynomials: Sequence[Sequence[int]]) -> list[int]:
    product = np.ones(1, dtype=object)
    for polynomial in polynomials:
        product = np.convolve(product, np.array(polynomial, dtype=object))
    return list(product)


def added_in_turn(
    hyperplanes: int, factors: Sequence[Factor], added: Sequence[Sequence[int]]
) -> list[int]:
    """What each row adds to the product, given what it adds to its own factor. Repeats add 0."""
    steps = sorted(
        (row, place, regions)
        for place, factor in enumerate(factors)
        for row, regions in zip(factor.members, added[place], strict=True)
    )
    increments, so_far, total = [0] * hyperplanes, [1] * len(factors), 1
    for row, place, regions in steps:
        increments[row] = total // so_far[place] * regions
        so_far[place] += regions
        total += increments[row]
    return increments
