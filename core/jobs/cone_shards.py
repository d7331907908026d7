"""Shards and estimates for any count over the faces of a fundamental cone."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.errors import Refusal
from core.jobs.context import Context
from core.jobs.kind import Counted, Entry, Shard
from core.regions.cones.positions import FIRST, CutterOrder, Position, end_of, first_gap
from core.values import Output
from linsep.codec import exact_integer, exact_text

if TYPE_CHECKING:
    from core.regions.cones.sampling import Sampler
    from core.regions.cones.tree import Tree

SECONDS_PER_REGION = 26e-9
SHARD_SECONDS, SHORTEST_SHARD_SECONDS = 8.0, 0.1
DEADLINE_SECONDS = 25.0
"""A shard that runs this long hands the rest back, which bounds what a crash loses."""
FEWEST_SHARDS, MOST_SHARDS = 64, 1024
"""Of one split. Shards that are still too large are split again by the worker that takes them."""
ESTIMATE_ROUNDS, ESTIMATE_SAMPLES = 16, 300
ESTIMATE_SECONDS = 0.9
"""What an estimate is taken to cost: it belongs in the quick lane, however large its subject."""


class Approximate(Output):
    value: float
    standard_error: float

    @classmethod
    def mean_of(cls, values: NDArray[np.float64]) -> "Approximate":
        error = values.std(ddof=1) / math.sqrt(len(values))
        return cls(value=float(values.mean()), standard_error=float(error))


class Estimate(Output):
    """From a random sample of the work. Not an exact count."""

    estimate: Literal[True] = True
    expected_count: Approximate
    core_seconds: Approximate
    samples: int


class _Stretch(Output):
    start: Annotated[tuple[Annotated[int, Field(ge=0, le=1 << 12)], ...], Field(min_length=1)]
    stop: Annotated[tuple[Annotated[int, Field(ge=0, le=1 << 12)], ...], Field(min_length=1)]


@dataclass(frozen=True)
class ConeCount:
    table: NDArray[np.int64]
    """Each hyperplane's value (column) on each ray of the cone (row)."""
    order: CutterOrder = "balance"

    def plan(self, seconds: float, context: Context) -> list[Shard]:
        return self._split(FIRST, end_of(len(self.table)), seconds, context)

    def count(self, shard: Shard, context: Context) -> Counted:
        """The share is the number of regions found in each face."""
        stretch = _Stretch.model_validate(shard.definition)
        start, stop = stretch.start, stretch.stop
        if shard.seconds > 3 * SHARD_SECONDS:
            parts = self._split(start, stop, shard.seconds, context)
            if len(parts) > 1:
                return Counted(None, parts)
        regions: Counter[int] = Counter()
        rest, deadline = [], time.monotonic() + DEADLINE_SECONDS
        for face, found, reached in self._tree().count(start, stop):
            regions[face] += found
            context.report()
            if time.monotonic() > deadline and reached < stop:
                rest, stop = self._split(reached, stop, SHARD_SECONDS, context, parts=2), reached
                break
        share = {str(face): exact_text(found) for face, found in regions.items() if found}
        return Counted(Entry(_definition(start, stop), share), rest)

    def regions_by_face(self, entries: Iterable[Entry]) -> dict[int, int]:
        regions: Counter[int] = Counter()
        stretches = []
        for entry in entries:
            stretch = _Stretch.model_validate(entry.shard)
            stretches.append((stretch.start, stretch.stop))
            regions.update({int(face): exact_integer(found) for face, found in entry.share.items()})
        if (gap := first_gap(stretches, end_of(len(self.table)))) is not None:
            raise Refusal(f"the shards leave a gap or overlap at position {list(gap)}")
        return regions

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

    def _split(
        self, start: Position, stop: Position, seconds: float, context: Context, parts: int = 0
    ) -> list[Shard]:
        each = min(max(seconds / FEWEST_SHARDS, SHORTEST_SHARD_SECONDS), SHARD_SECONDS)
        parts = parts or min(int(seconds / each), MOST_SHARDS)
        if parts < 2:
            return [Shard(_definition(start, stop), seconds)]
        size = int(min(max(50 * seconds, 200), 20_000))  # about 2% of the work
        return [
            Shard(_definition(part.start, part.stop), part.regions * SECONDS_PER_REGION)
            for part in self._sampler(context).split(start, stop, size, parts)
        ]

    def _tree(self) -> "Tree":
        from core.regions.cones.tree import Tree

        return Tree(self.table, self.order)

    def _sampler(self, context: Context) -> "Sampler":
        from core.regions.cones.sampling import Sampler

        return Sampler(self._tree(), seed=0, on_sample=context.report)


def _definition(start: Position, stop: Position) -> dict[str, list[int]]:
    return {"start": list(start), "stop": list(stop)}
