"""Regions as rows of text, and what listing them is expected to take."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from core.base.context import Report
from core.exact.integers import Integers, dot, largest
from core.regions.arrangement import Arrangement
from core.regions.bounds import affine_regions
from core.regions.factors import Factor, spanning_columns
from core.regions.restriction.forecast import HUGE
from linsep.codec import exact_text

CHUNK_ROWS, CHUNK_NUMBERS = 10_000, 2_000_000


class ListingCost:
    """Fitted to measured runs. `regions` holds an estimate for each factor."""

    def __init__(
        self, arrangement: Arrangement, factors: Sequence[Factor], regions: Sequence[float]
    ) -> None:
        size, width = arrangement.rows.shape
        rank = sum(factor.rank for factor in factors)
        self.regions = min(math.prod(regions, start=1.0), HUGE)
        # A vertex's coordinates are minors, which grow with the rank of its factor.
        bits = max((_minor_bits(factor) for factor in factors), default=1.0)
        self.row_characters = 40 + size + 4 * width + 0.6 * bits * rank

        corners = list(map(_corners, factors, regions))
        vertices = min(math.prod(finite for finite, _ in corners), 1e9)
        rays = vertices + sum(directions for _, directions in corners)
        words = bits / 30
        slowness = 1 if bits + largest(arrangement.rows).bit_length() < 55 else 30 + words**2 / 3
        splitting = 4e-9 * rays * size + 1e-9 * rays**2 + 2e-9 * slowness * width * (size + rays)
        writing = 3e-6 + 1e-8 * self.row_characters + 1e-6 * width + 1e-8 * rank * words**2
        self.seconds: float = 1e-4 * size + min(self.regions * (splitting + writing), HUGE)


def _minor_bits(factor: Factor) -> float:
    sizes = [largest(column).bit_length() for column in factor.vectors.T]
    return float(sum(sizes) - min(sizes) + 1)


def _corners(factor: Factor, regions: float) -> tuple[float, float]:
    """The vertices and the unbounded directions of an average region.

    In general position 2^rank regions meet at each corner. Coincidences make regions simpler.
    """
    size, rank = len(factor.vectors) - 1, factor.width - 1
    generic = affine_regions(size, rank)
    simpler = math.sqrt(min(regions / factor.regions(float(min(generic, HUGE))), 1))
    finite, every = (
        simpler * (min(math.comb(walls, rank) << rank, 10**9 * generic) / generic)
        for walls in (size, size + 1)
    )
    return (1.0, every) if factor.central else (max(finite, 1.0), every - finite)


def region_rows(arrangement: Arrangement, report: Report) -> Iterator[list[dict[str, Any]]]:
    """Every region, in chunks. Signs are computed afresh from each point, which checks it."""
    from core.regions.splitting import regions_of

    # Coordinates that the normals do not need stay zero.
    columns = [*spanning_columns(arrangement.rows[:, :-1], report), -1]
    rows, (size, width) = arrangement.rows[:, columns], arrangement.rows.shape
    normals = np.concatenate([rows[:, :-1], -rows[:, -1:]], axis=1).T
    for points, bounded in regions_of(rows[arrangement.distinct], report):
        weight = 10 + largest(points).bit_length() // 8 if points.dtype == object else 1
        step = min(max(CHUNK_NUMBERS // weight // (size + 4 * width), 1), CHUNK_ROWS)
        for first in range(0, len(points), step):
            chunk, flags = points[first : first + step], bounded[first : first + step].tolist()
            whole = np.zeros((len(chunk), width), chunk.dtype)
            whole[:, columns] = chunk
            yield [
                {"signs": signs, "point": point, "bounded": flag}
                for signs, point, flag in zip(
                    _signs(dot(chunk, normals)), _fractions(whole), flags, strict=True
                )
            ]


def _signs(values: Integers) -> list[str]:
    if not values.all():
        raise ArithmeticError("a region's point lies on a hyperplane")
    letters = np.where(values > 0, np.uint8(ord("+")), np.uint8(ord("-")))
    return [row.tobytes().decode() for row in letters]


def _fractions(points: Integers) -> Iterator[list[str]]:
    """Each row (x, q) as the coordinates of x / q, in lowest terms."""
    common = np.gcd(points[:, :-1], points[:, -1:])
    tops, bottoms = (points[:, :-1] // common).tolist(), (points[:, -1:] // common).tolist()
    text: Any = exact_text if points.dtype == object else str
    for row in map(zip, tops, bottoms):
        yield [text(top) if bottom == 1 else f"{text(top)}/{text(bottom)}" for top, bottom in row]
