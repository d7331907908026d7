"""Networks built to order: of step units for a truth table, and of bumps for a surface.

For a table, weights are integers and thresholds lie halfway between two, so no net input is ever
zero, and the networks are right whether a unit fires at `>=` or only at `>`.

For a surface, two opposite cliffs make a ridge, two crossing ridges a bump, and the output adds the
bumps, each at its own height. Neighbouring ridges share the cliff between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import Literal, NamedTuple

import numpy as np

from core.exact.rationals import bounded
from core.networks.description import (
    Network,
    NetworkLayer,
    NetworkLink,
    NetworkUnit,
    link,
    numbered,
)
from core.threshold.truth_tables import input_count, row_inputs, row_signs

Method = Literal["minterms", "cubes", "counting"]

_HALF = Fraction(1, 2)
_WEIGHTS = {value: Fraction(value) for value in (-1, 0, 1)}


class Gate(NamedTuple):
    weights: list[int]
    least: int
    """It fires when its weighted sum is at least this."""


class Design(NamedTuple):
    method: Method
    hidden: list[Gate]
    output: Gate

    def network(self, inputs: int) -> Network:
        if not self.hidden:
            return Network(inputs=inputs, layers=[_layer([Gate([0] * inputs, self.output.least)])])
        return Network(inputs=inputs, layers=[_layer(self.hidden), _layer([self.output])])


def minterms(table: str) -> Design:
    """A hidden unit for each row that fires, and their OR."""
    inputs = input_count(table)
    rows = (row for row, value in enumerate(table) if value == "1")
    hidden = [_all_of([2 * bit - 1 for bit in row_inputs(row, inputs)]) for row in rows]
    return Design("minterms", hidden, Gate([1] * len(hidden), 1))


def cubes(table: str) -> Design:
    """A hidden unit for each subcube of a cover of the ones (OR) or, if shorter, zeros (NOR)."""
    ones, zeros = ([_all_of(cube) for cube in _cover(table, value)] for value in "10")
    if len(ones) <= len(zeros):
        return Design("cubes", ones, Gate([1] * len(ones), 1))
    return Design("cubes", zeros, Gate([-1] * len(zeros), 0))


def counting(table: str) -> Design | None:
    """If only the number of ones matters: a hidden unit for each count at which the value flips."""
    inputs, signs = input_count(table), row_signs(table)
    ones = np.bitwise_count(np.arange(len(table)))
    firing, silent = set(ones[signs > 0].tolist()), set(ones[signs < 0].tolist())
    if firing & silent:
        return None
    first = level = int(min(firing | silent, default=0) in firing)
    hidden, flips = [], []
    for count in sorted(firing | silent):
        if flip := (count in firing) - level:
            hidden.append(Gate([1] * inputs, count))
            flips.append(flip)
            level += flip
    return Design("counting", hidden, Gate(flips, 1 - first))


def compact(table: str) -> Design:
    """The smaller of the two designs. It need not be the smallest network there is."""
    designs = filter(None, (counting(table), cubes(table)))
    return min(designs, key=lambda design: len(design.hidden))


def _all_of(literals: list[int]) -> Gate:
    """The AND of the inputs marked 1 and of the negations of those marked −1."""
    return Gate(literals, literals.count(1))


def _cover(table: str, value: str) -> list[list[int]]:
    """Subcubes that hold every row with this value and none with the other."""
    wanted, allowed = (
        int("".join("1" if cell in cells else "0" for cell in reversed(table)), 2)
        for cells in (value, value + "-")
    )
    return _irredundant(wanted, allowed, input_count(table))[0]


def _irredundant(wanted: int, allowed: int, inputs: int) -> tuple[list[list[int]], int]:
    """Minato and Morreale's cover, and the rows that it holds. Sets of rows are bit masks.

    Rows that only a cube with the first input negated can hold are covered first, then those that
    need it plain, then the rest by cubes that ignore it.
    """
    if not wanted:
        return [], 0
    if allowed.bit_count() == 1 << inputs:
        return [[0] * inputs], allowed
    half = 1 << inputs - 1
    wanted_1, wanted_0 = wanted >> half, wanted & (1 << half) - 1
    allowed_1, allowed_0 = allowed >> half, allowed & (1 << half) - 1
    negated, held_0 = _irredundant(wanted_0 & ~allowed_1, allowed_0, inputs - 1)
    as_is, held_1 = _irredundant(wanted_1 & ~allowed_0, allowed_1, inputs - 1)
    rest = wanted_0 & ~held_0 | wanted_1 & ~held_1
    free, held = _irredundant(rest, allowed_0 & allowed_1, inputs - 1)
    parts = ((-1, negated), (1, as_is), (0, free))
    cover = [[literal, *cube] for literal, part in parts for cube in part]
    return cover, (held_1 | held) << half | held_0 | held


def _layer(gates: list[Gate]) -> NetworkLayer:
    return NetworkLayer(
        weights=[[_WEIGHTS[weight] for weight in gate.weights] for gate in gates],
        biases=[gate.least - _HALF for gate in gates],
        activation="step",
    )


Cliff = Literal["sigmoid", "step"]
Line = Sequence[Fraction]

_SHORTEN = "use shorter numbers"


@dataclass(frozen=True)
class Terraces:
    """A function that is constant on each cell of a grid over one or two inputs, and 0 outside."""

    edges: Sequence[Line]
    """Along each input, rising."""
    heights: Line
    """For each cell, with the last input varying fastest."""

    def network(self, inputs: int, activation: Cliff, steepness: Fraction) -> Network:
        """A cliff's net input changes by `steepness` across the narrower cell beside it."""
        units: list[NetworkUnit] = []
        links: list[NetworkLink] = []
        ridges = []
        for source, edges in zip(numbered("x", inputs), self.edges, strict=False):
            cliffs = numbered(f"cliff_{source}_", len(edges))
            widths = [high - low for low, high in pairwise(edges)]
            for index, (name, edge) in enumerate(zip(cliffs, edges, strict=True)):
                slope = steepness / min(widths[max(index - 1, 0) : index + 1])
                bias = Fraction(bounded(slope * edge, _SHORTEN))
                units.append(NetworkUnit(name=name, bias=bias, activation=activation))
                links.append(link(source, name, bounded(slope, _SHORTEN)))
            ridges.append(list(pairwise(cliffs)))
        if len(ridges) == 1:
            rises = pairwise([Fraction(0), *self.heights, Fraction(0)])
            for unit, (before, after) in zip(units, rises, strict=True):
                links.append(link(unit.name, "y", bounded(after - before, _SHORTEN)))
        else:
            # The two ridges add up to 2 in the cell, and to 1 or less elsewhere.
            bias, fall = steepness * 3 / 2, -steepness
            for cell, height in zip(product(*map(enumerate, ridges)), self.heights, strict=True):
                name = "bump_" + "_".join(str(index + 1) for index, _ in cell)
                units.append(NetworkUnit(name=name, bias=bias, activation=activation))
                for _, (up, down) in cell:
                    links += [link(up, name, steepness), link(down, name, fall)]
                links.append(link(name, "y", height))
        units.append(NetworkUnit(name="y", activation="linear"))
        return Network(inputs=inputs, units=units, links=links, outputs=["y"])


def fit(axes: Sequence[Line], values: Line, cells: int | None) -> Terraces:
    """Group the samples into at most `cells` runs along each axis, each cell at its mean.

    Edges lie halfway between samples, and half a gap beyond the outermost.
    """
    edges, runs = [], []
    for axis in axes:
        count = min(cells or len(axis), len(axis))
        cuts = [index * len(axis) // count for index in range(count + 1)]
        padded = [2 * axis[0] - axis[1], *axis, 2 * axis[-1] - axis[-2]]
        edges.append([(padded[cut] + padded[cut + 1]) / 2 for cut in cuts])
        runs.append([range(low, high) for low, high in pairwise(cuts)])
    width = len(axes[-1])
    heights = []
    for cell in product(*runs):
        rows = cell[0] if len(cell) == 2 else range(1)
        heights.append(_mean([values[row * width + column] for row in rows for column in cell[-1]]))
    return Terraces(edges, heights)


def around(box: Terraces, inputs: int, points: int = 15) -> tuple[list[Line], Line]:
    """Samples of a one-cell function: `points` across the cell, and as many on either side."""
    spans = [box.edges[min(index, len(box.edges) - 1)] for index in range(inputs)]
    places = [Fraction(2 * index + 1, 2 * points) for index in range(-points, 2 * points)]
    axes: list[Line] = [[low + place * (high - low) for place in places] for low, high in spans]
    inside = (
        all(0 < place < 1 for place in point[: len(box.edges)])
        for point in product(places, repeat=inputs)
    )
    return axes, [box.heights[0] * is_inside for is_inside in inside]


def _mean(values: Line) -> Fraction:
    if len(values) == 1:
        return values[0]
    total = Fraction(0)
    for value in values:
        total += value
        bounded(total, _SHORTEN)
    return Fraction(bounded(total / len(values), _SHORTEN))
