"""Shards and estimates for any count over the faces of a fundamental cone."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from core.base.context import Context
from core.base.shards import Entry
from core.base.values import Output
from core.regions.positions import FIRST, CutterOrder, Position, end_of
from core.regions.stretches import StretchCount

if TYPE_CHECKING:
    from core.regions.cones.sampling import Sampler
    from core.regions.cones.tree import Tree

SECONDS_PER_REGION = 26e-9
ESTIMATE_ROUNDS, ESTIMATE_SAMPLES = 16, 300
ESTIMATE_SECONDS = 0.9
"""What an estimate is taken to cost: it belongs in the quick lane, however large its subject."""


class Approximate(Output):
    value: float
    standard_error: float

    @classmethod
    def mean_of(cls, values: NDArray[np.float64]) -> "Approximate":
        scale = np.abs(values).max() or 1.0  # the squares of large counts would overflow
        error = scale * (values / scale).std(ddof=1) / math.sqrt(len(values))
        return cls(value=float(values.mean()), standard_error=float(error))


class Estimate(Output):
    """From a random sample of the work. Not an exact count."""

    estimate: Literal[True] = True
    expected_count: Approximate
    core_seconds: Approximate
    samples: int


@dataclass(frozen=True)
class ConeCount(StretchCount):
    """A shard's share is the number of regions that it found in each face."""

    table: NDArray[np.int64]
    """Each hyperplane's value (column) on each ray of the cone (row)."""
    order: CutterOrder = "balance"
    deadline_seconds: float = 25.0

    def regions_by_face(self, entries: Iterable[Entry]) -> dict[int, int]:
        return {int(face): regions for face, regions in self.totals(entries).items()}

    def estimate(self, worth: NDArray[np.float64], context: Context) -> Estimate:
        """`worth[face]` is what one region in that face adds to the count."""
        sampler = self._sampler(context)
        counts, seconds = np.zeros((2, ESTIMATE_ROUNDS))
        taken = 0
        for turn in range(ESTIMATE_ROUNDS):
            samples = sampler.sample(FIRST, end_of(len(self.table)), ESTIMATE_SAMPLES)
            regions = np.array([sample.regions for sample in samples])
            counts[turn] = regions @ worth[[sample.position[0] for sample in samples]]
            seconds[turn] = regions.sum() * sampler.seconds_per_region(samples)
            taken += len(samples)
            context.report((turn + 1) / ESTIMATE_ROUNDS)
        return Estimate(
            expected_count=Approximate.mean_of(counts),
            core_seconds=Approximate.mean_of(seconds),
            samples=taken,
        )

    def _end(self) -> Position:
        return end_of(len(self.table))

    def _slices(
        self, start: Position, stop: Position, context: Context
    ) -> Iterator[tuple[Mapping[str, int], Position]]:
        for face, found, reached in self._tree().count(start, stop):
            yield {str(face): found}, reached

    def _parts(
        self, start: Position, stop: Position, seconds: float, parts: int, context: Context
    ) -> Iterable[tuple[Position, Position, float]]:
        size = int(min(max(50 * seconds, 200), 20_000))  # about 2% of the work
        return [
            (part.start, part.stop, part.regions * SECONDS_PER_REGION)
            for part in self._sampler(context).split(start, stop, size, parts)
        ]

    def _tree(self) -> "Tree":
        from core.regions.cones.tree import Tree

        return Tree(self.table, self.order)

    def _sampler(self, context: Context) -> "Sampler":
        from core.regions.cones.sampling import Sampler

        return Sampler(self._tree(), seed=0, on_sample=context.report)
