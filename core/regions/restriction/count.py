"""Shards and estimates for the count of any arrangement, by deletion and restriction.

A position is the number of a factor that needs walking, then a path of its walk. A share names
that factor's Whitney numbers (`0.whitney.2`) and, if asked, what each branch adds (`0.added.7`).
"""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.context import Context
from core.base.errors import Refusal
from core.base.shards import Entry
from core.regions.factors import Factor, multiply
from core.regions.restriction.forecast import HUGE, Forecast
from core.regions.restriction.work import memory_bytes
from core.regions.stretches import (
    ESTIMATE_ROUNDS,
    FIRST,
    Approximate,
    Estimate,
    Position,
    StretchCount,
)
from linsep.codec import exact_text

if TYPE_CHECKING:
    from core.regions.restriction.walk import Walk

DEADLINE_SECONDS = 10.0
SAMPLING_SECONDS = 1.0
DESCENTS_PER_PART, DESCENTS_PER_ROUND = 32, 200


class Totals(NamedTuple):
    whitney: list[int]
    added: list[list[int]]
    """By factor, what each of its members adds to it. Empty unless that was asked for."""


class RestrictionCount(StretchCount):
    deadline_seconds = DEADLINE_SECONDS

    def __init__(self, factors: Sequence[Factor], *, increments: bool = False) -> None:
        self.factors, self._increments = factors, increments
        self.walked = [factor for factor in factors if not factor.is_generic]
        self._generic = [factor for factor in factors if factor.is_generic]

    def seconds(self, number: int) -> float:
        """Of one of the factors that are walked."""
        return Forecast(self.walked[number].vectors).seconds(0.2 / len(self.walked))

    def entry(self, number: int, reduced: Sequence[int]) -> Entry:
        """What walking a factor would give, for one that was counted in another way."""
        share = {f"{number}.whitney.{depth}": exact_text(n) for depth, n in enumerate(reduced)}
        return Entry(self.definition((number,), (number + 1,)), share)

    def megabytes(self, number: int) -> float:
        return memory_bytes(*self.walked[number].vectors.shape) / 2**20

    def rough_regions(self) -> list[float]:
        """Of each factor, from a quick sample. This loads no Numba."""
        allowance = 0.1 / max(len(self.walked), 1)
        return [
            float(min(factor.generic_regions(), HUGE))
            if factor.is_generic
            else factor.regions(Forecast(factor.vectors).nodes(allowance))
            for factor in self.factors
        ]

    def whole(self, context: Context) -> Totals:
        return self._add_up(self.count_all(context))

    def merge(self, entries: Iterable[Entry]) -> Totals:
        return self._add_up(self.totals(entries))

    def estimate(
        self, context: Context, timed: Mapping[int, Sequence[float]], more_seconds: float
    ) -> Estimate:
        """Each round samples every factor, and times the kernel at one of the places found.

        Factors that will not be walked come `timed`, round by round.
        """
        forecasts = [Forecast(factor.vectors, context.report) for factor in self.walked]
        allowance = SAMPLING_SECONDS / max(len(forecasts), 1)
        affordable = [forecast.affordable(allowance) for forecast in forecasts]
        rounds = min([ESTIMATE_ROUNDS, *(3 * descents for descents in affordable)])
        known = min(math.prod(factor.generic_regions() for factor in self._generic), HUGE)
        counts, seconds, taken = np.full(rounds, float(known)), np.full(rounds, more_seconds), 0
        for number, (forecast, most) in enumerate(zip(forecasts, affordable, strict=True)):
            factor = self.walked[number]
            walk, size = _walk(factor, context), min(-(-most // rounds), DESCENTS_PER_ROUND)
            for turn in range(rounds):
                descents = forecast.sample(*forecast.whole, size)
                regions = factor.regions(1 + sum(descent.nodes for descent in descents) / size)
                counts[turn] = min(float(counts[turn]) * regions, HUGE)
                if number in timed:
                    seconds[turn] += timed[number][turn]
                elif rate := walk.seconds_per_product(descents[size // 2].path or FIRST):
                    seconds[turn] += rate * sum(descent.products for descent in descents) / size
                else:
                    seconds[turn] += sum(forecast.shares_of_seconds(descents))
                taken += size
        return estimate_of(counts, seconds, taken)

    def _add_up(self, totals: Mapping[str, int]) -> Totals:
        whitney, added, number = [], [], 0
        for factor in self.factors:
            if factor.is_generic:
                whitney.append(factor.whitney(factor.generic_reduced()))
                added += [factor.generic_added()] if self._increments else []
                continue
            nodes = (totals[f"{number}.whitney.{depth}"] for depth in range(1, factor.width))
            whitney.append(factor.whitney([1, *nodes]))
            if self._increments:
                branches = range(1, len(factor.vectors))
                added.append(factor.added([totals[f"{number}.added.{i}"] for i in branches]))
            number += 1
        return Totals(multiply(whitney), added)

    def _end(self) -> Position:
        return (len(self.walked),)

    def _between(self, start: Position, stop: Position) -> list[tuple[int, Position, Position]]:
        """A stretch, factor by factor: (number, first path, path to stop at)."""
        return [
            (
                number,
                max(start, (number, 0))[1:],
                min(stop, (number, len(factor.vectors)))[1:],
            )
            for number, factor in enumerate(self.walked)
            if max(start, (number, 0)) < min(stop, (number, len(factor.vectors)))
        ]

    def _slices(
        self, start: Position, stop: Position, context: Context
    ) -> Iterator[tuple[Mapping[str, int], Position]]:
        for number, first, last in self._between(start, stop):
            walk = _walk(self.walked[number], context)
            branches = range(first[0] + 1, last[0] + 1) if self._increments else ()
            for begin, end in pairwise([first, *((branch,) for branch in branches), last]):
                for found in walk.slices(begin, end):
                    share = {f"{number}.whitney.{k}": n for k, n in enumerate(found.whitney)}
                    if self._increments:
                        share[f"{number}.added.{begin[0]}"] = sum(found.whitney)
                    is_done = found.reached == (len(self.walked[number].vectors),)
                    yield share, (number + 1,) if is_done else (number, *found.reached)

    def _parts(
        self, start: Position, stop: Position, seconds: float, parts: int, context: Context
    ) -> Iterable[tuple[Position, Position, float]]:
        stretches = self._between(start, stop)
        positions: list[Position] = []
        shares: list[float] = []
        for number, first, last in stretches:
            forecast = Forecast(self.walked[number].vectors, context.report)
            allowance = min(seconds / 30, 3 * SAMPLING_SECONDS) / len(stretches)
            size = min(max(forecast.affordable(allowance), 4), DESCENTS_PER_PART * parts)
            descents = forecast.sample(first, last, size)
            positions += [(number, *descent.path) for descent in descents]
            shares += forecast.shares_of_seconds(descents)
        # A sample stands for the work around it, so half of its share lies before it.
        total, cuts = sum(shares), {start: 0.0}
        passed = np.cumsum(shares) - np.array(shares) / 2
        for index in passed.searchsorted(total * np.arange(1, parts) / parts).tolist():
            if index < len(positions) and start < positions[index] < stop:
                cuts.setdefault(positions[index], float(passed[index]))
        bounds = list(pairwise([*cuts.items(), (stop, total)]))
        random.Random(0).shuffle(bounds)
        return [(first, last, until - since) for (first, since), (last, until) in bounds]


def _walk(factor: Factor, context: Context) -> "Walk":
    from core.regions.restriction.walk import Walk

    return Walk(factor.vectors, context.report)


def estimate_of(counts: NDArray[np.float64], seconds: NDArray[np.float64], taken: int) -> Estimate:
    if max(counts.max(), seconds.max()) >= HUGE / DESCENTS_PER_ROUND:
        raise Refusal("the count is too large to estimate: it has about 290 digits or more")
    return Estimate(
        expected_count=Approximate.mean_of(counts),
        core_seconds=Approximate.mean_of(seconds),
        samples=taken,
    )
