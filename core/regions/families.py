"""The named arrangements: their rows, and what is known of them in closed form or by symmetry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import comb, factorial, prod
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.exact.integers import primitive
from core.regions.arrangement import (
    MAX_NUMBERS,
    Arrangement,
    perceptron_variables,
    refuse_if_too_many,
)
from core.regions.bounds import binomials
from core.regions.cones.count import classes_by_ties, worth_of_regions
from core.regions.factors import multiply

Family = Literal["threshold", "resonance", "braid", "shi", "catalan", "linial", "coxeter"]

DIFFERENCES = {"braid": (0,), "shi": (0, 1), "catalan": (-1, 0, 1), "linial": (1,)}
"""These families are the hyperplanes xi - xj = c in n dimensions, for i < j and each c."""


def dimension(family: Family, n: int) -> int:
    return n + (family == "threshold")


def size(family: Family, n: int) -> int:
    if family in DIFFERENCES:
        return comb(n, 2) * len(DIFFERENCES[family])
    return (1 << n) - (family == "resonance")


def arrangement(family: Family, n: int) -> Arrangement:
    numbers = size(family, n) * (dimension(family, n) + 1)
    if family in DIFFERENCES:
        refuse_if_too_many(numbers, "n")
        axes = np.eye(n, dtype=np.int64)
        rows = [
            (*(one - other), difference)
            for one, other in combinations(axes, 2)
            for difference in DIFFERENCES[family]
        ]
        return Arrangement(np.array(rows, np.int64).reshape(-1, n + 1))
    if numbers > MAX_NUMBERS:
        # Both have more than 2^(n(n - 1)/2) regions, and no core visits 10^13 in an hour.
        hours = int(comb(n, 2) * np.log10(2)) - 13
        raise Refusal(f"this needs more than 1e+{hours} core-hours; ask for a smaller n", "n")
    if family == "resonance":
        return Arrangement(np.pad(_corners(n)[1:], ((0, 0), (0, 1))))
    return Arrangement(np.c_[_corners(n), np.tile([-1, 0], (1 << n, 1))], perceptron_variables(n))


def whitney(family: Family, n: int) -> list[int]:
    """The Whitney numbers of a family of differences, from its characteristic polynomial χ."""
    if family == "linial":
        # χ = t / 2^n · Σ C(n, k) (t - k)^(n - 1)
        terms, numbers = list(binomials(n, n + 1)), []
        for ways in binomials(n - 1, n):
            numbers.append(ways * sum(terms) >> n)
            terms = [term * k for k, term in enumerate(terms)]
        return numbers
    # χ = t · Π (t - root)
    roots = {"braid": range(1, n), "shi": [n] * (n - 1), "catalan": range(n + 1, 2 * n)}
    return multiply([(1, root) for root in roots[family]])


@dataclass(frozen=True)
class FundamentalCone:
    """A cone that meets each class of regions once, under a group of reflections."""

    table: NDArray[np.int64]
    """Each hyperplane's value (column) on each ray (row)."""
    class_size: Callable[[int], int]
    """Of a class whose smallest face has these rays."""
    seconds: float
    """Of the count, fitted to measured times."""

    def regions(self, regions_by_face: Mapping[int, int]) -> int:
        classes = classes_by_ties(regions_by_face, len(self.table))
        return sum(count * self.class_size(face) for face, count in classes.items())

    def worth(self) -> NDArray[np.float64]:
        """What a region in each face adds to the count."""
        return worth_of_regions([self.class_size(face) for face in range(1 << len(self.table))])


def threshold_cone(n: int) -> FundamentalCone:
    """w0 >= … >= wn >= 0, for the normals (1, ±1, …, ±1), whose coordinates may also be negated.

    Ray k has its first k + 1 weights equal to 1.
    """
    normals = np.c_[np.ones(1 << n, np.int64), 1 - 2 * _corners(n)]
    return FundamentalCone(
        normals.cumsum(axis=1).T,
        lambda face: face and orders(n + 1, face) << face.bit_length(),
        _seconds(n, 2.6, 900, 4.4),
    )


def resonance_cone(n: int) -> FundamentalCone:
    """x1 >= … >= x(n+1), with Σx = 0. Ray k falls after coordinate k + 1."""
    rays = (n + 1) * np.tri(n, dtype=np.int64) - np.arange(1, n + 1)[:, None]
    table = primitive(rays @ _corners(n)[1:].T)
    return FundamentalCone(table, lambda face: orders(n + 1, face), _seconds(n, 25, 1300, 4.2))


def orders(coordinates: int, face: int) -> int:
    """Of coordinates that tie except after the rays of `face`."""
    falls = [0, *(ray + 1 for ray in range(coordinates) if face >> ray & 1), coordinates]
    return factorial(coordinates) // prod(factorial(end - start) for start, end in pairwise(falls))


def _seconds(n: int, at_nine: float, growth: float, acceleration: float) -> float:
    """Each dimension multiplies the work by `acceleration` times what the last did."""
    beyond = max(n, 5) - 9
    return at_nine * float(growth) ** beyond * acceleration ** (beyond * (beyond - 1) // 2)


def _corners(n: int) -> NDArray[np.int64]:
    """Row i is i in binary, as in a truth table."""
    return np.arange(1 << n)[:, None] >> np.arange(n)[::-1] & 1
