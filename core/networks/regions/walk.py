"""Visits a network's regions in the order of their sides, a batch of cones at a time.

A region's *position* has a 1 for each unit whose net input is positive there, and else a 0.
"""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from core.base.context import Report
from core.exact.integers import Integers
from core.exact.rational_rows import Doubles
from core.networks.regions import kernel
from core.networks.regions.exact import Cell, cells_of
from core.networks.regions.kernel import ROUNDING, Cones, Facets, Words
from core.networks.regions.piecewise import END, Piecewise, Sides, Stage
from core.regions.stretches import FIRST, Position

_BATCH_NUMBERS = 1 << 17
_BATCH_CONES = 1 << 12
_UNDERFLOW = 1e-150


@dataclass
class Batch:
    """The parts into which one stage cuts some cones of the batch before."""

    before: "Batch | None"
    stage: int
    """The domain itself is stage -1."""
    sources: Words
    """Those cones, which `cones.parents` count."""
    nets: Doubles
    """In each of them, the stage's net inputs: by coordinate and unit."""
    errors: Doubles
    cones: Cones
    facet_rows: int
    """Those in use by this batch and the ones before."""
    first_since: Words
    """For each cone, from which stage on it has always been the first part."""

    def sides(self, cone: int) -> list[Sides]:
        if self.before is None:
            return []
        return [*self.before.sides(self.sources[self.cones.parents[cone]]), self.cones.sides[cone]]

    def position(self, cone: int) -> Position:
        return tuple(np.concatenate([[], *self.sides(cone)]).clip(0).astype(int).tolist())

    def facets(self, cone: int) -> Words:
        return np.unique(self.cones.rays[self.cones.starts[cone] : self.cones.starts[cone + 1]])


class Regions(NamedTuple):
    batch: Batch
    cones: Words
    weight: float
    """How many regions each stands for."""


class Walk:
    def __init__(self, network: Piecewise, walls: Integers, report: Report) -> None:
        """The domain lies above the `walls`, which keep the constant coordinate positive."""
        self._network, self._walls, self._report = network, walls, report
        sizes = [len(stage.names) for stage in network.stages]
        self._first_units = np.cumsum([len(walls), *sizes]).tolist()
        self._work = kernel.scratch(network.dimension, max(sizes, default=1))
        self._facets = Facets(np.empty((0, network.dimension + 2)), np.empty(0, np.int64))
        self._weights = [
            {source: np.ascontiguousarray(w.T) for source, w in stage.rounded_weights.items()}
            for stage in network.stages
        ]
        with np.errstate(all="ignore"):
            self._lengths = [
                {source: np.linalg.norm(w, axis=0) + _UNDERFLOW for source, w in weights.items()}
                for weights in self._weights
            ]
        self.random = np.random.default_rng(0)
        self.seconds = 0.0
        """What the stages would have taken for all that the regions stand for."""

    def regions(
        self, start: Position = FIRST, stop: Position = END, samples: float = np.inf
    ) -> Iterator[Regions]:
        """Those of a stretch, or about so many `samples` of them. Each holds until the next."""
        cells = cells_of(self._walls, self._walls[:0], self._report)
        facets = np.arange(len(self._walls))
        cones, _ = self._added(self._cones(1, 0), 0, cells, 0, 2 * facets)
        rows = self._store(0, self._walls, facets)
        zero = np.zeros(1, np.int64)
        root = Batch(None, -1, zero, np.empty(0), np.empty(0), cones, rows, zero)
        return self._below(root, start, stop, samples, 1.0)

    def inequalities(self, batch: Batch, cone: int) -> Integers:
        """The cone's facets, exactly, each turned so that it is positive inside."""
        sides, rows = batch.sides(cone), []
        for facet in batch.facets(cone).tolist():
            number = self._facets.numbers[facet >> 1]
            stage = bisect_right(self._first_units, number) - 1
            table = self._network.nets(sides[:stage]) if stage >= 0 else self._walls
            row = table[number - (self._first_units[stage] if stage >= 0 else 0)]
            rows.append(-row if facet & 1 else row)
        return np.array(rows)

    def corners(self, batch: Batch, cone: int) -> Doubles:
        """Roughly, and in no order, for a simple cone in one or two dimensions."""
        rays = batch.cones.rays[batch.cones.starts[cone] : batch.cones.starts[cone + 1]]
        lines = self._facets.rows[rays >> 1, :-1]
        if rays.shape[1] == 1:
            return np.asarray(-lines[:, 0, 1:] / lines[:, 0, :1])
        crossings = np.cross(lines[:, 0], lines[:, 1])
        return np.asarray(crossings[:, :2] / crossings[:, 2:])

    def _below(
        self, batch: Batch, start: Position, stop: Position, samples: float, weight: float
    ) -> Iterator[Regions]:
        every, stages = range(len(batch.cones.parents)), self._network.stages
        first, last = 0, len(every)
        if start > FIRST and (*batch.position(0), *END) <= start:
            first = bisect_right(every, start, key=lambda cone: (*batch.position(cone), *END))
        if stop < END and batch.position(last - 1) >= stop:
            last = bisect_left(every, stop, key=batch.position)
        chosen = np.arange(first, last)
        if (step := len(chosen) / samples) > 1:
            chosen = chosen[np.arange(self.random.random() * step, len(chosen), step).astype(int)]
            weight *= step
        if batch.stage + 1 == len(stages):
            yield from [Regions(batch, chosen, weight)] if len(chosen) else []
            return
        width = len(stages[batch.stage + 1].names) * (self._network.dimension + 1)
        done, size = 0, max(_BATCH_NUMBERS // width, 1)
        while done < len(chosen):
            began = time.thread_time()
            parts = self._split(batch, chosen[done : done + size])
            self.seconds += weight * (time.thread_time() - began)
            taken = len(parts.sources)
            done, size = done + taken, min(taken + 1 + taken // 4, max(_BATCH_NUMBERS // width, 1))
            yield from self._below(parts, start, stop, samples * taken / len(chosen), weight)

    def _split(self, batch: Batch, chosen: Words) -> Batch:
        """As many of the chosen cones as fit in one batch, and at least one."""
        self._report()
        number = batch.stage + 1
        stage, first_unit = self._network.stages[number], self._first_units[number]
        nets, errors = self._nets(batch, chosen, stage)
        out, rows, made, done = self._cones(_BATCH_CONES, len(stage.names)), batch.facet_rows, 0, 0
        while done < len(chosen) and made < _BATCH_CONES:
            self._reserve(rows + errors.size)
            given = batch.cones, chosen, nets, errors, stage.splits, first_unit, self._facets
            status, rows, made, done = kernel.split(self._work, *given, rows, out, made, done)
            if status == kernel.NO_ROOM and done:
                break
            if status == kernel.NO_ROOM:
                out = self._cones(4 * len(out.parents), len(stage.names))
            elif status == kernel.IN_DOUBT:
                cone = chosen[done]
                exact = self._network.nets(batch.sides(cone)) * stage.splits[:, None]
                cells = cells_of(self.inequalities(batch, cone), exact, self._report)
                units = np.arange(len(exact))
                facets = np.concatenate([batch.facets(cone), 2 * (rows + units)])
                rows = self._store(rows, exact, first_unit + units)
                out, made = self._added(out, made, cells, done, facets)
                done += 1
        out.sides[:made, ~stage.splits] = 1
        cones = Cones(
            out.starts[: made + 1],
            out.rays,
            out.is_simple[:made],
            out.parents[:made],
            out.sides[:made],
        )
        is_first = np.diff(cones.parents, prepend=-1) > 0
        since = np.where(is_first, batch.first_since[chosen[cones.parents]], number)
        return Batch(batch, number, chosen[:done], nets, errors, cones, rows, since)

    def _nets(self, batch: Batch, cones: Words, stage: Stage) -> tuple[Doubles, Doubles]:
        """The stage's net inputs in these cones, and bounds on the lengths of their errors."""
        rounding = (sum(w.shape[1] for w in stage.rounded_weights.values()) + 8) * ROUNDING
        nets = np.repeat(stage.rounded_own.T[None], len(cones), axis=0)
        errors = np.tile(rounding * np.abs(stage.rounded_own).sum(axis=1), (len(cones), 1))
        earlier, lengths = batch, self._lengths[batch.stage + 1]
        with np.errstate(all="ignore"):
            while earlier.before and earlier.stage >= min(lengths, default=np.inf):
                if (weights := self._weights[batch.stage + 1].get(earlier.stage)) is not None:
                    units, values, slack = self._outputs(earlier, cones, rounding)
                    nets += (values @ weights[units]).reshape(nets.shape)
                    errors += np.outer(slack, lengths[earlier.stage])  # by Cauchy and Schwarz
                cones, earlier = earlier.sources[earlier.cones.parents[cones]], earlier.before
        return nets, errors + _UNDERFLOW

    def _outputs(
        self, batch: Batch, cones: Words, rounding: float
    ) -> tuple[Words, Doubles, Doubles]:
        """The units that are on in some of these cones, which for neighbours is about half; their
        outputs by cone and coordinate; and for each cone the length of what they may err by."""
        stage = self._network.stages[batch.stage]
        is_on = (batch.cones.sides[cones] > 0).any(axis=0) | stage.levels[:2].any(axis=0)
        units, width = np.flatnonzero(is_on), batch.nets.shape[1]
        values, slack = np.empty((len(cones) * width, len(units))), np.empty(len(cones))
        given = batch.nets, batch.errors, batch.cones, cones, units, stage.slopes, stage.levels
        kernel.outputs(*given, rounding, values, slack)
        return units, values, slack + _UNDERFLOW

    def _cones(self, size: int, units: int) -> Cones:
        dimension = self._network.dimension
        return Cones(
            starts=np.zeros(size + 1, np.int64),
            rays=np.empty((size * (dimension * dimension + 1), dimension), np.int64),
            is_simple=np.empty(size, np.bool_),
            parents=np.empty(size, np.int64),
            sides=np.empty((size, units), np.int8),
        )

    def _added(
        self, out: Cones, made: int, cells: list[Cell], parent: int, facets: Words
    ) -> tuple[Cones, int]:
        """`facets` are those that the cells' own numbers stand for."""
        end, units = made + len(cells), out.sides.shape[1]
        ends = out.starts[made] + np.cumsum([len(cell.rays) for cell in cells])
        if end > len(out.parents) or ends[-1] > len(out.rays):
            out = Cones(*map(_grown, out, (end + 1, ends[-1], end, end, end)))
        rays = [facets[cell.rays] + (cell.sides[cell.rays] < 0) for cell in cells]
        out.rays[out.starts[made] : ends[-1]] = np.concatenate(rays)
        out.starts[made + 1 : end + 1], out.parents[made:end] = ends, parent
        out.is_simple[made:end] = [cell.is_simple for cell in cells]
        out.sides[made:end] = [cell.sides[len(facets) - units :] for cell in cells]
        return out, end

    def _store(self, first: int, normals: Integers, numbers: Words) -> int:
        """Round exact normals into the facets from `first` on. Returns the row after them."""
        self._reserve(end := first + len(normals))
        sizes = np.maximum(np.abs(normals).max(axis=1, keepdims=True), 1)
        rounded = (normals / sizes).astype(float)
        lengths = np.linalg.norm(rounded, axis=1, keepdims=True).clip(1)
        self._facets.rows[first:end] = np.c_[rounded / lengths, np.full(len(normals), 4 * ROUNDING)]
        self._facets.numbers[first:end] = numbers
        return end

    def _reserve(self, rows: int) -> None:
        if rows > len(self._facets.rows):
            self._facets = Facets(*(_grown(array, 2 * rows) for array in self._facets))


def _grown(array: Any, rows: int) -> Any:
    return np.resize(array, (max(rows, len(array)), *array.shape[1:]))
