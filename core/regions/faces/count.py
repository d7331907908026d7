"""Shards for the faces and flats of an arrangement, which multiply over its factors.

A position is the number of a factor that needs walking, then a path of its walk. A share names
that factor's faces (`0.faces.2`) and flats (`0.flats.2`) by codimension.
"""

import functools
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from core.base.context import Context
from core.base.shards import Entry
from core.exact.integers import Integers
from core.regions import modular
from core.regions.bounds import affine_regions, central_regions
from core.regions.factors import Factor, multiply
from core.regions.restriction.count import DEADLINE_SECONDS, RestrictionCount
from core.regions.restriction.forecast import HUGE
from core.regions.stretches import Position, StretchCount

SECONDS_PER_FACE = 5e-9
SLICE_POINTS = 4_000_000
_NAMES = ("faces", "flats")


class FaceTotals(NamedTuple):
    faces: list[int]
    flats: list[int]
    """Both by codimension, from 0 to the rank."""


class FaceCount(StretchCount):
    deadline_seconds = DEADLINE_SECONDS
    method = "faces"

    def __init__(self, factors: Sequence[Factor]) -> None:
        self._factors = factors
        self._walked = [factor for factor in factors if not factor.is_generic]

    def seconds(self) -> float:
        """Coincidences remove at least as large a share of the faces as of the regions."""
        total = 0.0
        rough = RestrictionCount(self._walked).rough_regions()
        for factor, regions in zip(self._walked, rough, strict=True):
            faces = _in_general_position(factor).faces
            primes = modular.Primes(factor.vectors, modular.LARGE_BITS).needed
            total += min(sum(faces) // faces[0], 1e9) * regions * SECONDS_PER_FACE * primes
        return min(total, HUGE)

    def merge(self, entries: Iterable[Entry]) -> FaceTotals:
        totals = self.totals(entries)
        each = [_in_general_position(factor) for factor in self._factors if factor.is_generic]
        for number, factor in enumerate(self._walked):
            faces, flats = (
                [totals[f"{number}.{name}.{k}"] + (k == 0) for k in range(factor.rank + 1)]
                for name in _NAMES
            )
            each.append(FaceTotals(faces, flats))
        return FaceTotals(multiply([x.faces for x in each]), multiply([x.flats for x in each]))

    def _end(self) -> Position:
        return (len(self._walked),)

    def _slices(
        self, start: Position, stop: Position, context: Context
    ) -> Iterator[tuple[Mapping[str, int], Position]]:
        from core.regions.faces import kernel
        from core.regions.field import Field
        from core.regions.projection import Prover

        def attempt(
            prover: Prover, first: Position, last: Position, normals: Integers, field: Field
        ) -> tuple[Integers, Position]:
            tally, budget = (
                np.zeros((2, len(normals.T)), np.int64),
                SLICE_POINTS // prover.primes.needed,
            )
            bounds = np.array(first), np.array(last)
            depth = kernel.walk(prover.memory, normals, field, *bounds, budget, tally)
            return tally, min(tuple(prover.memory.path[: depth + 1].tolist()) or last, last)

        for number, factor in enumerate(self._walked):
            vectors = _with_infinity(factor)
            end = (number, 2 * len(vectors))
            first, last = max(start, (number, 0)), min(stop, end)
            prover = Prover(vectors, context.report, vectors.size)
            while first < last:
                tally, path = prover.run(functools.partial(attempt, prover, first[1:], last[1:]))
                first = (number, *path)
                share = {
                    f"{number}.{name}.{codimension}": found
                    for name, row in zip(_NAMES, tally.tolist(), strict=True)
                    for codimension, found in enumerate(row)
                }
                yield share, (number + 1,) if first == end else first

    def _parts(
        self, start: Position, stop: Position, seconds: float, parts: int, context: Context
    ) -> Iterable[tuple[Position, Position, float]]:
        """Cuts between the highest branches that there are. The deadline evens out the rest."""
        branches = 2 * len(self._walked[start[0]].vectors) + 2
        for depth in range(len(start) + 1):
            most = branches if depth else len(self._walked)
            cuts = [(*start[:depth], branch) for branch in range(depth > 0, most)]
            if cuts := [cut for cut in cuts if start < cut < stop]:
                break
        cuts = cuts[(step := math.ceil((len(cuts) + 1) / parts)) - 1 :: step]
        stretches = list(pairwise([start, *cuts, stop]))
        random.Random(0).shuffle(stretches)
        return [(first, last, seconds / len(stretches)) for first, last in stretches]


def _with_infinity(factor: Factor) -> Integers:
    if not factor.central:
        return factor.vectors
    vectors = np.pad(factor.vectors, ((1, 0), (0, 1)))
    vectors[0, -1] = 1
    return vectors


def _in_general_position(factor: Factor) -> FaceTotals:
    size, rank = len(factor.members), factor.rank
    regions = central_regions if factor.central else affine_regions
    flats = [math.comb(size, codimension) for codimension in range(rank + 1)]
    faces = [ways * regions(size - k, rank - k) for k, ways in enumerate(flats[:-1])]
    vertices = 1 if factor.central else flats[-1]
    return FaceTotals([*faces, vertices], [*flats[:-1], vertices])
