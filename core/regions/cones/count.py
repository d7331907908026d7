"""Shards and estimates for any count over the faces of a fundamental cone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.base.context import Context
from core.base.shards import Entry
from core.regions.stretches import (
    ESTIMATE_ROUNDS,
    FIRST,
    Approximate,
    CutterOrder,
    Estimate,
    Position,
    StretchCount,
    end_of,
)

if TYPE_CHECKING:
    from core.regions.cones.sampling import Sampler
    from core.regions.cones.tree import Tree


SECONDS_PER_REGION = 26e-9
ESTIMATE_SAMPLES = 300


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

        return Sampler(self._tree(), seed=0, report=context.report)


def classes_by_ties(regions_by_face: Mapping[int, int], rays: int) -> dict[int, int]:
    """The number of classes for which each face is the smallest that they meet.

    A class meets a face just when the mirrors that hold the face fix it, so a face's regions are
    the sum of this over the faces inside it. Möbius inversion undoes that sum.
    """
    classes = _invert([regions_by_face.get(face, 0) for face in range(1 << rays)])
    if min(classes) < 0:
        raise ArithmeticError("the faces' counts contradict each other: a tie pattern is negative")
    return {face: count for face, count in enumerate(classes) if count}


def worth_of_regions(class_sizes: Sequence[int]) -> NDArray[np.float64]:
    """Weights w with Σ w[face] · regions[face] = Σ class_sizes[face] · classes[face]."""
    # The transposed inversion runs over the faces around each one: the same, on complements.
    return np.array(_invert(class_sizes[::-1])[::-1], np.float64)


def _invert(sums: Sequence[int]) -> list[int]:
    terms = np.array(sums, dtype=object)
    for ray in range(len(sums).bit_length() - 1):
        halves = terms.reshape(-1, 2, 1 << ray)
        halves[:, 1] -= halves[:, 0]
    return list(terms)
