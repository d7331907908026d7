"""The most regions that m hyperplanes make in d dimensions."""

from math import comb


def central_regions(hyperplanes: int, dimension: int) -> int:
    """R(m, d) = 2 Σ C(m - 1, i) over i < d, for m >= 1 hyperplanes through the origin."""
    return 2 * sum(comb(hyperplanes - 1, index) for index in range(dimension))
