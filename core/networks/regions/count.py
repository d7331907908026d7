"""Shards, estimates and rows for the regions of a network on a domain.

A share is the number of regions after each layer. A region of an early layer is counted where its
first part is, so that every stretch of positions can be counted alone.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from core.base.context import Context, Report
from core.exact.integers import Integers, dot, integers
from core.networks.regions.piecewise import END, Piecewise, Sides
from core.regions.bounds import affine_regions
from core.regions.restriction.forecast import HUGE
from core.regions.stretches import ESTIMATE_ROUNDS, Approximate, Estimate, Position, StretchCount

if TYPE_CHECKING:
    from core.networks.regions.walk import Walk

SAMPLES_PER_PART, SAMPLES_PER_ROUND = 8, 100
_CHORDS, _CHORD_POINTS = 8, 64


def seconds_for(regions: float, dimension: int, widths: Sequence[int], *, is_box: bool) -> float:
    """Fitted to measured runs. A cone's rays multiply with the dimension."""
    weights = max((one * other for one, other in pairwise(widths)), default=0)
    each = 1e-7 * 2.6 ** min(dimension, 100) + 5e-11 * weights * (dimension + 2)
    corners = 1e-8 * 4.0 ** min(dimension, 100) * is_box
    return min(0.002 * len(widths) + corners + each * min(regions, HUGE), HUGE)


class NetworkCount(StretchCount):
    deadline_seconds = 10.0

    def __init__(self, network: Piecewise, *, is_box: bool) -> None:
        """A box is the cube from -1 to 1."""
        self.network, self._is_box = network, is_box
        self._ends = {stage.depth: number for number, stage in enumerate(network.stages)}

    def walk(self, report: Report) -> "Walk":
        from core.networks.regions.walk import Walk

        axes = np.eye(self.network.dimension + 1, dtype=np.int64)
        box = np.concatenate([axes[-1] + axes[:-1], axes[-1] - axes[:-1]])
        return Walk(self.network, box if self._is_box else axes[-1:], report)

    def rough_regions(self) -> float:
        """As if the boundaries that a few chords cross were hyperplanes. This loads no Numba."""
        network, draw = self.network, np.random.default_rng(0)
        ends = draw.uniform(-1, 1, (2, _CHORDS, 1, network.dimension))
        ends /= np.abs(ends).max(axis=-1, keepdims=True)
        ends[1] *= np.where(ends[0] == ends[1], -1, 1)
        steps = np.linspace(-1, 1, _CHORD_POINTS)[:, None]
        steps = steps if self._is_box else np.tan(1.57 * steps)
        points = (ends[0] + ends[1] + steps * (ends[1] - ends[0])) / 2
        with np.errstate(all="ignore"):
            nets = network.at(points.reshape(-1, network.dimension))
        varying, crossings, bends = 0, np.zeros(_CHORDS), dict[int, bool]()
        for number, (stage, net) in enumerate(zip(network.stages, nets, strict=False)):
            # After step units alone, a net input is constant in each region.
            is_sloped = stage.own[:, :-1].any() or any(bends[source] for source in stage.weights)
            bends[number] = bool(is_sloped and stage.slopes.any())
            is_on = (net > 0)[:, stage.splits & is_sloped].reshape(_CHORDS, _CHORD_POINTS, -1)
            is_varying = is_on.any(axis=(0, 1)) & ~is_on.all(axis=(0, 1))
            varying += int(is_varying.sum()) if self._is_box else is_on.shape[-1]
            crossings += (is_on[:, 1:] != is_on[:, :-1]).sum(axis=(1, 2))
        return float(
            min(affine_regions(max(varying, int(crossings.max())), network.dimension), HUGE)
        )

    def seconds(self) -> float:
        widths = [len(stage.names) for stage in self.network.stages]
        return seconds_for(
            self.rough_regions(), self.network.dimension, widths, is_box=self._is_box
        )

    def estimate(self, context: Context) -> Estimate:
        walk, (counts, seconds), taken = (
            self.walk(context.report),
            np.zeros((2, ESTIMATE_ROUNDS)),
            0,
        )
        list(walk.regions(samples=1))  # compiles
        for turn in range(ESTIMATE_ROUNDS):
            walk.seconds = 0.0
            for found in walk.regions(samples=SAMPLES_PER_ROUND):
                counts[turn] += found.weight * len(found.cones)
                taken += len(found.cones)
            seconds[turn] = walk.seconds
            context.report((turn + 1) / ESTIMATE_ROUNDS)
        return Estimate(
            expected_count=Approximate.mean_of(counts),
            core_seconds=Approximate.mean_of(seconds),
            samples=taken,
        )

    def units_by_layer(self) -> list[int]:
        """Those that can split a region."""
        stages = self.network.stages
        return [
            sum(int(s.splits.sum()) for s in stages if s.depth == depth) for depth in self._ends
        ]

    def listed(self, report: Report) -> Iterator[tuple[list[Sides], list[Fraction]]]:
        """Each region's sides and a point inside, at which the sides are checked in integers."""
        from core.regions.splitting import cones_of

        walk = self.walk(report)
        for batch, cones, _ in walk.regions():
            for cone in cones.tolist():
                sides, walls = batch.sides(cone), walk.inequalities(batch, cone)
                point = _short(
                    next(cones_of(walls, len(walls), report))[0].interior_points()[0], walls
                )
                for number, stage in enumerate(self.network.stages):
                    signs = np.sign(dot(self.network.nets(sides[:number]), point))
                    if (signs != sides[number])[stage.splits].any():
                        raise ArithmeticError("a region's point is not in it")
                yield sides, [Fraction(x, int(point[-1])) for x in point[:-1].tolist()]

    def _end(self) -> Position:
        return END

    def _slices(
        self, start: Position, stop: Position, context: Context
    ) -> Iterator[tuple[Mapping[str, int], Position]]:
        for batch, cones, _ in self.walk(context.report).regions(start, stop):
            since = np.bincount(batch.first_since[cones], minlength=batch.stage + 1).cumsum()
            share = {f"layer.{depth}": int(since[end]) for depth, end in self._ends.items()}
            yield share, (*batch.position(cones[-1]), *self._end())
        yield {}, stop

    def _parts(
        self, start: Position, stop: Position, seconds: float, parts: int, context: Context
    ) -> Iterable[tuple[Position, Position, float]]:
        walk = self.walk(context.report)
        samples = [
            (batch.position(cone), weight)
            for batch, cones, weight in walk.regions(start, stop, max(SAMPLES_PER_PART * parts, 64))
            for cone in cones.tolist()
        ]
        passed = np.cumsum([0, *(weight for _, weight in samples)])
        chosen = passed[:-1].searchsorted(passed[-1] * np.arange(1, parts) / parts).tolist()
        cuts = sorted({samples[i][0] for i in chosen if i < len(samples) and samples[i][0] > start})
        stretches = list(pairwise([start, *cuts, stop]))
        random.Random(0).shuffle(stretches)
        return [
            (first, last, max(seconds, walk.seconds) / len(stretches)) for first, last in stretches
        ]


def _short(point: Integers, walls: Integers) -> Integers:
    """The point rounded to few decimal places, if that stays strictly inside."""
    *tops, bottom = point.tolist()
    for places in (0, 1, 2, 4, 8, 16):
        rounded = integers(
            [*(round(Fraction(top * 10**places, bottom)) for top in tops), 10**places]
        )
        if (dot(walls, rounded) > 0).all():
            return rounded
    return point
