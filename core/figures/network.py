"""A network's diagram: in columns from the inputs to the outputs, or with its units in a ring."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from core.figures import graph, palette
from core.figures.lettering import width_of
from core.figures.sheet import SMALL, Sheet
from core.figures.text import Floats, decimal, labels, short
from linsep.codec import Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_COLUMNS, MOST_IN_A_RING = 10, 12
_MOST_IN_A_COLUMN, _MOST_NOTED = 11, 6
_MOST_LABELLED_IN_A_RING = 16
_ROOM_FOR_WEIGHTS = 50
"""In letters, where the links into one column cross each other."""
_RADIUS = 17
_LONGEST_NAME = 20
_INSIDE = 4
"""The letters of a name that fits its circle."""


@dataclass(frozen=True)
class Node:
    name: str
    """As `names` gives it."""
    note: str = ""
    """Such as its bias. It is shown only in a small diagram."""
    is_input: bool = False
    is_output: bool = False


@dataclass(frozen=True)
class Column:
    nodes: Sequence[int]
    """Those that are drawn: see `shown`."""
    size: int
    caption: str


class Link(NamedTuple):
    source: int
    target: int
    weight: Json
    delay: int = 0

    @property
    def text(self) -> str:
        return short(self.weight) + (f", delay {self.delay}" if self.delay else "")


def names(values: Iterable[Json]) -> list[str]:
    return labels(values, _LONGEST_NAME)


def shown(nodes: Sequence[int]) -> list[int]:
    """All of a short column, or the first and last of a long one."""
    return list(nodes) if len(nodes) <= _MOST_IN_A_COLUMN else [*nodes[:4], *nodes[-2:]]


def in_columns(
    sheet: Sheet, nodes: Mapping[int, Node], columns: Sequence[Column], links: Sequence[Link]
) -> None:
    slots = [len(column.nodes) + (len(column.nodes) < column.size) for column in columns]
    is_labelled = all(_has_room(column, links) for column in columns)
    gaps = [41 if count > _MOST_NOTED else 80 if is_labelled else 58 for count in slots]
    left, right = (_margin([nodes[at] for at in columns[end].nodes]) for end in (0, -1))
    step = max(125 if is_labelled else 100, (400 - left - right) / max(len(columns) - 1, 1))
    height = max(*map(mul, gaps, slots), 140) + 50
    axes = sheet.blank(left + right + step * (len(columns) - 1), height)
    places: dict[int, Floats] = {}
    for depth, (column, count, gap) in enumerate(zip(columns, slots, gaps, strict=True)):
        x = left + step * depth
        ys = [height / 2 + 22 + gap * ((count - 1) / 2 - at) for at in range(count)]
        if count > len(column.nodes):
            axes.text(x, ys.pop(4), "⋮", ha="center", va="center", fontsize=20)
        axes.text(x, 0, column.caption, ha="center", va="bottom", fontsize=SMALL)
        side = -1 if depth == 0 else 1 if depth == len(columns) - 1 else 0
        for node, y in zip(column.nodes, ys, strict=True):
            places[node] = np.array([x, y])
            _node(axes, nodes[node], places[node], side, has_notes=gap > 4 * _RADIUS)
    bends = [_clearance(link, places) for link in links]
    _links(sheet, axes, links, places, bends, is_labelled=is_labelled, has_heads=is_labelled)


def _has_room(column: Column, links: Sequence[Link]) -> bool:
    arriving = [link for link in links if link.target in column.nodes]
    is_fan = len(column.nodes) == 1 or len({link.source for link in arriving}) == 1
    return is_fan or sum(len(link.text) + 2 for link in arriving) <= _ROOM_FOR_WEIGHTS


def in_a_ring(sheet: Sheet, nodes: Mapping[int, Node], links: Sequence[Link]) -> None:
    inputs = [at for at, node in nodes.items() if node.is_input]
    units = [at for at, node in nodes.items() if not node.is_input]
    radius = 0 if len(units) == 1 else max(90, 14 * len(units))
    left = _margin([nodes[at] for at in inputs])
    start = left + 150 if inputs else 90
    height = max(2 * radius * (len(units) > 2) + 150, 60 * len(inputs))
    axes = sheet.blank(start + 2 * radius + 90, height)
    spots, angles = graph.ring(len(units), radius)
    places = dict(zip(units, spots + np.array([start + radius, height / 2]), strict=True))
    for row, at in enumerate(inputs):
        places[at] = np.array([left, height * (1 - (row + 0.5) / len(inputs))])
    outward = dict(zip(units, angles if len(units) > 2 else [np.pi / 2] * 2, strict=False))
    for at, node in nodes.items():
        _node(axes, node, places[at], -node.is_input, has_notes=True)
    is_labelled = len(links) <= _MOST_LABELLED_IN_A_RING
    reverses = {link._replace(source=link.target, target=link.source) for link in links}
    # As in a Hopfield network, where two arrows for each pair would hide each other.
    if is_mutual := not is_labelled and reverses == set(links):
        links = [link for link in links if link.source <= link.target]
    pairs = {(link.source, link.target) for link in links}
    bends = [
        outward[source]
        if source == target
        else 16.0
        if (target, source) in pairs
        else _clearance(Link(source, target, 0), places)
        for source, target, *_ in links
    ]
    _links(sheet, axes, links, places, bends, is_labelled=is_labelled, has_heads=not is_mutual)
    if is_mutual:
        sheet.key(None, "each link goes both ways")


def _margin(nodes: Sequence[Node]) -> float:
    outside = [width_of(node.name, SMALL) for node in nodes if len(node.name) > _INSIDE]
    return max(42, _RADIUS + 12 + max(outside, default=0))


def _node(axes: "Axes", node: Node, place: Floats, side: int, *, has_notes: bool) -> None:
    """A name too long for its circle stands to the left (−1), right (1) or below (0)."""
    name, (x, y) = node.name, place
    fits = len(name) <= _INSIDE
    shade = "white" if node.is_input else palette.tint(palette.SKY, 0.35)
    graph.circle(axes, place, _RADIUS, name * fits, shade, 2.6 if node.is_output else 1.2)
    box = {"fc": "white", "ec": "none", "pad": 0.8, "alpha": 0.85}
    if side and not fits:
        edge = "left" if side > 0 else "right"
        axes.text(x + side * (_RADIUS + 5), y, name, ha=edge, va="center", size=SMALL, bbox=box)
    below = [name * (not side and not fits), node.note] if has_notes else []
    if text := "\n".join(filter(None, below)):
        axes.text(x, y - _RADIUS - 4, text, ha="center", va="top", size=SMALL - 1, bbox=box)


def _clearance(link: Link, places: Mapping[int, Floats]) -> float:
    """The least bend with which a link passes no other circle."""
    start, step = places[link.source], places[link.target] - places[link.source]
    others = np.array([at for node, at in places.items() if node not in link[:2]]).reshape(-1, 2)
    length = np.hypot(*step)
    along, aside = ((others - start) @ np.array([step, [-step[1], step[0]]]).T / length).T
    share = along / length
    between = (share > 0.05) & (share < 0.95)
    for bend in 0, 36, -36, 60, -60:
        if (np.abs(aside - 4 * bend * share * (1 - share))[between] > _RADIUS + 4).all():
            return bend
    return 0


def _links(
    sheet: Sheet,
    axes: "Axes",
    links: Sequence[Link],
    places: Mapping[int, Floats],
    bends: Sequence[float],
    *,
    is_labelled: bool,
    has_heads: bool,
) -> None:
    """Few links carry their weights as text, and many as their thickness."""
    largest = max((abs(decimal(link.weight)) for link in links), default=0) or 1
    arrows, repeats = [], dict.fromkeys((link[:2] for link in links), 0)
    for link, bend in zip(links, bends, strict=True):
        weight = decimal(link.weight)
        colour, dashes = (palette.RED, "--") if weight < 0 else (palette.BLUE, "-")
        arrows.append(
            graph.Arrow(
                places[link.source],
                places[link.target],
                link.text if is_labelled else "",
                bend + repeats[link[:2]] * (-1.3 if link.source == link.target else 24),
                colour,
                dashes,
                1.4 if is_labelled else 0.4 + 2.2 * float(abs(weight) / largest),
            )
        )
        repeats[link[:2]] += 1
    graph.arrows(axes, arrows, _RADIUS, heads=has_heads)
    for arrow in () if is_labelled else {arrow.colour: arrow for arrow in arrows}.values():
        [line] = axes.plot([], [], color=arrow.colour, linestyle=arrow.dashes)
        sign = "negative" if arrow.colour == palette.RED else "positive"
        sheet.key(line, f"{sign}, thicker if larger")
