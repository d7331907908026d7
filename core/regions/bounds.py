"""The most regions that m hyperplanes make in d dimensions: those of general position."""

import math
from collections.abc import Iterator
from itertools import count

from core.base.context import Report, unreported


def binomials(top: int, terms: int) -> Iterator[int]:
    """C(top, 0), C(top, 1), …: as many as `terms`, or until they vanish."""
    term = 1
    for index in range(min(terms, top + 1)):
        yield term
        term = term * (top - index) // (index + 1)


def affine_regions(hyperplanes: int, dimension: int, report: Report = unreported) -> int:
    """R(m, d) = Σ C(m, i) over i <= d, for hyperplanes that may lie anywhere."""
    if dimension >= hyperplanes:
        return 1 << hyperplanes
    total = 0
    for term in binomials(hyperplanes, dimension + 1):
        total += term
        report()
    return total


def central_regions(hyperplanes: int, dimension: int, report: Report = unreported) -> int:
    """R(m, d) = 2 Σ C(m - 1, i) over i < d, for hyperplanes through the origin."""
    return 2 * affine_regions(hyperplanes - 1, dimension - 1, report) if hyperplanes else 1


def bounded_regions(hyperplanes: int, dimension: int, *, central: bool) -> int:
    """Relative to the span of the normals. With no normals that is a point, which is bounded."""
    if hyperplanes == 0:
        return 1
    return 0 if central else math.comb(hyperplanes - 1, dimension)


def regions_added(dimension: int, *, central: bool) -> Iterator[int]:
    """What each hyperplane adds in turn: as many regions as the earlier ones cut it into."""
    if central:
        yield 1
        yield from (2 * added for added in regions_added(dimension - 1, central=False))
    pieces = min(dimension, 1)
    for earlier in count():
        yield pieces
        # Pascal's rule, summed: R(m + 1, d - 1) = 2 R(m, d - 1) - C(m, d - 1).
        pieces = pieces and 2 * pieces - math.comb(earlier, dimension - 1)


def region_bits(hyperplanes: int, dimension: int) -> float:
    """An upper bound on log2 R(m, d), within a few tens of percent, that costs nothing."""
    if 2 * dimension >= hyperplanes:
        return hyperplanes
    return min(hyperplanes, dimension * math.log2(math.e * hyperplanes / dimension))
