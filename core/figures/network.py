"""A network's diagram: in layers from the inputs to the outputs, or with its units in a ring."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from core.base.errors import Refusal
from core.figures import graph, palette
from core.figures.canvas import SMALL, Canvas
from core.figures.text import Floats, Numeric, counted, decimal, labels, short, width_of
from core.networks.circuit import Circuit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LAYERS, MOST_IN_A_RING = 10, 12
_MOST_IN_A_LAYER, _MOST_NOTED = 11, 6
_MOST_LABELLED_IN_A_RING = 16
_ROOM_FOR_WEIGHTS = 50
"""In letters, where the links into one layer cross each other."""
_RADIUS = 17
_LONGEST_NAME = 20
_INSIDE = 4
"""The letters of a name that fits its circle."""
_MOST_RING_LINKS = 200
Weights = Mapping[tuple[str | None, str], Numeric]
"""By the names of source and target. A bias has no source."""


@dataclass(frozen=True)
class Node:
    name: str
    """As `node_names` gives it."""
    note: str = ""
    """Such as its bias. It is shown only in a small diagram."""
    is_input: bool = False
    is_output: bool = False


@dataclass(frozen=True)
class Layer:
    nodes: Sequence[int]
    """Those that are drawn: see `shown`."""
    size: int
    caption: str


class Link(NamedTuple):
    source: int
    target: int
    weight: Numeric
    delay: int = 0

    @property
    def text(self) -> str:
        return short(self.weight) + (f", delay {self.delay}" if self.delay else "")


def node_names(values: Iterable[object]) -> list[str]:
    return labels(values, _LONGEST_NAME)


def shown(nodes: Sequence[int]) -> list[int]:
    """All of a short layer, or the first and last of a long one."""
    return list(nodes) if len(nodes) <= _MOST_IN_A_LAYER else [*nodes[:4], *nodes[-2:]]


def in_layers(
    canvas: Canvas, nodes: Mapping[int, Node], layers: Sequence[Layer], links: Sequence[Link]
) -> None:
    slots = [len(layer.nodes) + (len(layer.nodes) < layer.size) for layer in layers]
    is_labelled = all(_has_room(layer, links) for layer in layers)
    gaps = [41 if count > _MOST_NOTED else 80 if is_labelled else 58 for count in slots]
    left, right = (_margin([nodes[at] for at in layers[end].nodes]) for end in (0, -1))
    step = max(125 if is_labelled else 100, (400 - left - right) / max(len(layers) - 1, 1))
    height = max(*map(mul, gaps, slots), 140) + 50
    axes = canvas.blank(left + right + step * (len(layers) - 1), height)
    places: dict[int, Floats] = {}
    for depth, (layer, count, gap) in enumerate(zip(layers, slots, gaps, strict=True)):
        x = left + step * depth
        ys = [height / 2 + 22 + gap * ((count - 1) / 2 - at) for at in range(count)]
        if count > len(layer.nodes):
            axes.text(x, ys.pop(4), "⋮", ha="center", va="center", fontsize=20)
        axes.text(x, 0, layer.caption, ha="center", va="bottom", fontsize=SMALL)
        side = -1 if depth == 0 else 1 if depth == len(layers) - 1 else 0
        for node, y in zip(layer.nodes, ys, strict=True):
            places[node] = np.array([x, y])
            _node(axes, nodes[node], places[node], side, has_notes=gap > 4 * _RADIUS)
    bends = [_clearance(link, places) for link in links]
    _links(canvas, axes, links, places, bends, is_labelled=is_labelled, has_heads=is_labelled)


def _has_room(layer: Layer, links: Sequence[Link]) -> bool:
    arriving = [link for link in links if link.target in layer.nodes]
    is_fan = len(layer.nodes) == 1 or len({link.source for link in arriving}) == 1
    return is_fan or sum(len(link.text) + 2 for link in arriving) <= _ROOM_FOR_WEIGHTS


def in_a_ring(canvas: Canvas, nodes: Mapping[int, Node], links: Sequence[Link]) -> None:
    inputs = [at for at, node in nodes.items() if node.is_input]
    units = [at for at, node in nodes.items() if not node.is_input]
    radius = 0 if len(units) == 1 else max(90, 14 * len(units))
    left = _margin([nodes[at] for at in inputs])
    start = left + 150 if inputs else 90
    height = max(2 * radius * (len(units) > 2) + 150, 60 * len(inputs))
    axes = canvas.blank(start + 2 * radius + 90, height)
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
    _links(canvas, axes, links, places, bends, is_labelled=is_labelled, has_heads=not is_mutual)
    if is_mutual:
        canvas.legend(None, "each link goes both ways")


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
    canvas: Canvas,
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
        canvas.legend(line, f"{sign}, thicker if larger")


def why_not(circuit: Circuit) -> str:
    """Why the network cannot be drawn, if it cannot."""
    try:
        _layers(circuit)
    except Refusal as refusal:
        return refusal.message
    return ""


def draw(
    canvas: Canvas,
    circuit: Circuit,
    title: str = "The network",
    *,
    weights: Weights | None = None,
    values: Sequence[Numeric] = (),
) -> None:
    """`weights` stand in for the circuit's own, and `values` are written at the nodes."""
    names, first, weights = circuit.names, len(circuit.inputs), weights or {}
    layers, activations = _layers(circuit), {unit.activation for unit in circuit.units}
    drawn = [node for layer in layers for node in layer.nodes] or range(len(names))
    symbol = "θ" if circuit.conventions.bias == "subtracted" else "b"
    nodes, links, titles = {}, [], node_names(names)
    for node in drawn:
        notes = [f"value {short(values[node])}"] if values else []
        if node >= first:
            unit = circuit.units[node - first]
            if (bias := weights.get((None, unit.name), unit.bias)) is not None:
                notes.insert(0, f"{symbol} = {short(bias)}")
            if len(activations) > 1 and not layers:
                notes.append(unit.activation)
            links += [
                Link(source, node, weights.get((names[source], unit.name), weight), delay)
                for source, weight, delay in zip(
                    unit.sources, unit.weights, unit.delays, strict=True
                )
                if source in drawn
            ]
        nodes[node] = Node(titles[node], "\n".join(notes), node < first, node in circuit.outputs)
    links = [link for link in links if link.weight]
    # The usual recurrent layer has its delays said once, in the heading.
    if is_usual := not layers and all(link.delay == (link.source >= first) for link in links):
        links = [link._replace(delay=0) for link in links]
    if layers:
        in_layers(canvas, nodes, layers, links)
    else:
        in_a_ring(canvas, nodes, links)
    kind = f"{next(iter(activations))} unit" if len(activations) == 1 else "unit"
    canvas.heading(
        f"{title}: {counted(len(circuit.units), kind)}",
        "a link from a unit has a delay of 1" if is_usual else "",
    )


def _layers(circuit: Circuit) -> list[Layer]:
    """Each unit stands to the right of all that feed it. With a loop there are no layers."""
    first = len(circuit.inputs)
    feeds = {node: unit.sources for node, unit in enumerate(circuit.units, first)}
    depths = dict.fromkeys(range(first), 0)
    try:
        for node in TopologicalSorter(feeds).static_order():
            if node >= first:
                depths[node] = 1 + max((depths[source] for source in feeds[node]), default=0)
    except CycleError:
        most = MOST_IN_A_RING
        if max(first, len(feeds)) > most or circuit.link_count > _MOST_RING_LINKS:
            raise Refusal(
                f"a network with loops is drawn with up to {most} inputs, {most} units "
                f"and {_MOST_RING_LINKS} links"
            ) from None
        return []
    if max(depths.values()) >= MOST_LAYERS:
        raise Refusal(f"networks of up to {MOST_LAYERS - 1} layers are drawn")
    layers = []
    for depth in sorted(set(depths.values())):
        nodes = sorted(node for node, own in depths.items() if own == depth)
        kinds = {circuit.units[node - first].activation for node in nodes if depth}
        noun = "input" if not depth else f"{kinds.pop()}\nunit" if len(kinds) == 1 else "unit"
        layers.append(Layer(shown(nodes), len(nodes), counted(len(nodes), noun)))
    return layers
