"""Ridges, bumps and sums of bumps.

Two opposite cliffs make a ridge, two crossing ridges a bump, and the output adds the bumps, each
at its own height. Neighbouring ridges share the cliff between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import Literal

from core.exact.rationals import bounded
from core.networks.description import Network, NetworkLink, NetworkUnit, link, numbered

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
            for cell, height in zip(product(*map(enumerate, ridges)), self.heights, strict=True):
                name = "bump_" + "_".join(str(index + 1) for index, _ in cell)
                # The two ridges add up to 2 in the cell, and to 1 or less elsewhere.
                units.append(NetworkUnit(name=name, bias=steepness * 3 / 2, activation=activation))
                for _, (up, down) in cell:
                    links += [link(up, name, steepness), link(down, name, -steepness)]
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
    total = Fraction(0)
    for value in values:
        total += value
        bounded(total, _SHORTEN)
    return Fraction(bounded(total / len(values), _SHORTEN))
