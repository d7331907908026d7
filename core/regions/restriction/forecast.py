"""Estimates the walk's nodes and work from random descents, in NumPy alone so that the API can.

A descent weights what it sees by the inverse of its chance of getting there, which is unbiased
(Knuth's estimator). It meets the input's real coincidences, so degenerate input is judged fairly.
The chances mix three guesses of a branch's size, and follow whichever has fitted the path so far.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.exact.integers import Integers
from core.regions import modular
from core.regions.bounds import affine_regions
from core.regions.restriction.work import (
    PREFIX_FROM,
    SECONDS_PER_PRODUCT,
    prefix_work,
    projection_work,
)
from core.regions.stretches import Position

HUGE = 1e290
"""Stands for anything larger, and leaves room to add and average."""
NEGLIGIBLE_SECONDS, FEW_NODES = 0.1, 5000
PRODUCTS_PER_NODE = 6
QUICK_DESCENTS = 64
DEGENERATE_SHARE = 1e-4
"""When more of the points coincide than this, every slice needs all its primes."""

Points = NDArray[np.int64]
"""A row per point, modulo a prime. The first k coordinates span the first k independent points."""


class Descent(NamedTuple):
    """Its figures are estimates for the whole stretch."""

    path: Position
    nodes: float
    products: float
    coinciding: float
    """The share of the points that it saw coincide."""


class Forecast:
    def __init__(self, vectors: Integers, report: Report = unreported) -> None:
        self._vectors, self._report = vectors, report
        self._size, self._width = vectors.shape
        self._primes = modular.Primes(vectors, modular.LARGE_BITS).needed
        self._prime = modular.Primes(vectors, modular.SMALL_BITS).first
        self.whole: tuple[Position, Position] = (0,), (self._size,)

    def affordable(self, seconds: float) -> int:
        """How many descents take about this long."""
        each = (self._width - 2) * (1.5e-4 + self._size * (1.5e-6 + 4e-9 * self._width))
        return max(int(seconds / each), 1)

    def most_seconds(self) -> float:
        """Of the whole walk in general position."""
        return self._bound() * PRODUCTS_PER_NODE * SECONDS_PER_PRODUCT * self._primes

    def seconds(self, allowance: float) -> float:
        """Of the whole walk: the bound for general position if that is small, else a sample."""
        bound = self.most_seconds()
        if bound < NEGLIGIBLE_SECONDS:
            return bound
        return sum(self.shares_of_seconds(self._quick_sample(min(allowance, bound / 100))))

    def nodes(self, allowance: float) -> float:
        """Of the whole walk: the bound for general position if that is small, else a sample."""
        if self._bound() < FEW_NODES:
            return self._bound()
        return 1 + float(np.mean([descent.nodes for descent in self._quick_sample(allowance)]))

    def shares_of_seconds(self, descents: list[Descent]) -> list[float]:
        """Each descent's part in the estimate of the time."""
        is_degenerate = np.mean([descent.coinciding for descent in descents]) > DEGENERATE_SHARE
        rate = SECONDS_PER_PRODUCT * (self._primes if is_degenerate else 1) / len(descents)
        return [descent.products * rate for descent in descents]

    def sample(self, start: Position, stop: Position, size: int) -> list[Descent]:
        """Descents spread evenly over a stretch, in order."""
        quantiles = (np.arange(size) + self._random.random(size)) / size
        return sorted(self._descend(start, stop, quantile) for quantile in quantiles.tolist())

    def _bound(self) -> float:
        return float(min(affine_regions(self._size - 1, self._width - 1), HUGE))

    def _quick_sample(self, allowance: float) -> list[Descent]:
        return self.sample(*self.whole, min(self.affordable(allowance), QUICK_DESCENTS))

    @functools.cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @functools.cached_property
    def _root(self) -> Points:
        return self._distinct(
            modular.echelon(self._vectors, self._prime, self._report).coordinates.T
        )

    @functools.cached_property
    def _log_factorials(self) -> NDArray[np.float64]:
        return np.log(np.maximum(np.arange(self._size + 1), 1)).cumsum()

    @functools.cached_property
    def _forms(self) -> Points:
        return self._random.integers(1 << 20, size=(self._width, 2))

    def _descend(self, start: Position, stop: Position, quantile: float) -> Descent:
        points, trust = self._root, np.full(3, 1 / 3)
        path: Position = ()
        weight, nodes, products, seen, kept = 1.0, 0.0, 0.0, 0, 0
        for dimension in range(self._width - 1, 1, -1):
            self._report()
            ranks = np.maximum.accumulate(_last_nonzero(points)) + 1
            prefix = 2
            if dimension >= PREFIX_FROM:
                prefix = int((ranks > np.arange(len(points))).sum())
                products += weight * prefix_work(prefix, dimension)
            first, last = _branches(path, start, stop, len(points))
            nodes += weight * sum(2.0 ** (branch - 1) for branch in range(first, min(prefix, last)))
            if not len(branches := np.arange(max(first, prefix), last)) or weight >= HUGE:
                break
            nodes += weight * len(branches)
            products += weight * float(projection_work(branches, dimension).sum())
            guesses = self._guesses(branches, ranks[branches]) * trust[:, None]
            index, chance, quantile = _locate(guesses.sum(axis=0), quantile)
            weight, trust = weight / chance, guesses[:, index] / chance
            if weight > 1e6:  # the quantile's digits are running out
                quantile = self._random.random()
            branch = int(branches[index])
            path = (*path, branch)
            points = self._distinct(_projected(points[: branch + 1, : ranks[branch]], self._prime))
            seen, kept = seen + branch, kept + len(points)
        else:
            nodes += weight * (len(points) - 1)
        if weight >= HUGE:
            nodes = products = HUGE
        return Descent(path, min(nodes, HUGE), min(products, HUGE), (seen - kept) / max(seen, 1))

    def _guesses(self, branches: Points, ranks: Points) -> NDArray[np.float64]:
        """Chances by each branch's work and nodes in general position, and flatter ones."""
        logs, chosen = self._log_factorials, np.stack([ranks - 1] * 3)
        chosen[1:] = np.minimum(ranks - 1, branches // 2)
        sizes = logs[branches] - logs[chosen] - logs[branches - chosen]
        sizes[2] *= 0.6
        guesses = np.exp(np.maximum(sizes - sizes.max(axis=1, keepdims=True), -30))
        chances: NDArray[np.float64] = guesses / guesses.sum(axis=1, keepdims=True)
        return chances

    def _distinct(self, points: Points) -> Points:
        """Tell points apart by the ratio of two random forms: rarely wrong, and only a guess."""
        first: dict[int, int] = {}
        forms = (points @ self._forms[: points.shape[1]] % self._prime).tolist()
        for index, (top, bottom) in enumerate(forms):
            if bottom:
                first.setdefault(top * pow(bottom, -1, self._prime) % self._prime, index)
        return points[list(first.values())]


def _last_nonzero(points: Points) -> Points:
    places: Points = (np.arange(points.shape[1]) * (points != 0)).max(axis=1, initial=0)
    return places


def _projected(points: Points, prime: int) -> Points:
    """The points before the last, seen from it."""
    centre, axis = points[-1], _last_nonzero(points[-1:])[0]
    images = (points[:-1] * centre[axis] - points[:-1, axis, None] * centre) % prime
    return np.concatenate([images[:, :axis], images[:, axis + 1 :]], axis=1)


def _branches(path: Position, start: Position, stop: Position, points: int) -> tuple[int, int]:
    """The range of a node's branches that reach into a stretch."""
    depth = len(path)
    first = start[depth] if start[:depth] == path and len(start) > depth else 0
    last = stop[depth] + (len(stop) > depth + 1) if stop[:depth] == path else points
    return max(first, 1), min(last, points)


def _locate(chances: NDArray[np.float64], quantile: float) -> tuple[int, float, float]:
    """The choice at a quantile, its chance, and the quantile within it."""
    totals = chances.cumsum()
    index = min(int(totals.searchsorted(quantile, side="right")), len(chances) - 1)
    chance = float(chances[index])
    return index, chance, 1 - (float(totals[index]) - quantile) / chance
