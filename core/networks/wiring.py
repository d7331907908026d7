"""From a network's description to a checked circuit."""

from collections.abc import Iterable, Sequence, Sized
from fractions import Fraction

from core.base.errors import Refusal
from core.exact.firing import CONSTANT_INPUT
from core.exact.rationals import Rational, plain
from core.networks.circuit import LOW, ROUNDED, Circuit, Unit
from core.networks.description import (
    MAX_LINKS,
    MAX_UNITS,
    Activation,
    Network,
    NetworkConventions,
    NetworkLayer,
    numbered,
)


def wire(network: Network, conventions: NetworkConventions, field: str = "network") -> Circuit:
    """Raises `Refusal`, pointing within `field`, if the parts do not fit together."""
    _check_size(network, field)
    board = _Board(conventions)
    inputs = _input_names(network)
    last = board.add_nodes(inputs, f"{field}.inputs")
    for depth, layer in enumerate(network.layers):
        names = _layer_names(network, depth)
        last = board.add_layer(layer, names, last, f"{field}.layers[{depth}]")
    for index, unit in enumerate(network.units):
        [node] = board.add_nodes([unit.name], f"{field}.units[{index}].name")
        board.set_unit(node, unit.activation, unit.bias)
    for index, link in enumerate(network.links):
        place = f"{field}.links[{index}]"
        source = board.find(link.source, f"{place}.from")
        target = board.find_unit(link.to, f"{place}.to")
        if (source, link.delay) in board.arriving[target]:
            raise Refusal(f"{link.source!r} is already linked to {link.to!r}; keep one", place)
        board.arriving[target][source, link.delay] = plain(link.weight)
    if not board.arriving:
        raise Refusal("a network needs at least one unit; give `units` or `layers`", field)
    if network.outputs:
        _refuse_repeats(network.outputs, f"{field}.outputs")
        last = [board.find_unit(name, f"{field}.outputs") for name in network.outputs]
    elif network.units:
        last = board.ends()
    return Circuit(tuple(inputs), board.units(), tuple(last), conventions, field)


class _Board:
    def __init__(self, conventions: NetworkConventions) -> None:
        self.conventions = conventions
        self.nodes: dict[str, int] = {}
        self.activations: dict[int, Activation] = {}
        self.biases: dict[int, Rational | None] = {}
        self.arriving: dict[int, dict[tuple[int, int], Rational]] = {}
        """For each unit, its weights by source and delay."""

    def add_nodes(self, names: Sequence[str], field: str) -> list[int]:
        for name in names:
            if name in self.nodes:
                raise Refusal(f"{name!r} names two inputs or units; rename one", field)
            self.nodes[name] = len(self.nodes)
        return [self.nodes[name] for name in names]

    def set_unit(self, node: int, activation: Activation | None, bias: Fraction | None) -> None:
        self.activations[node] = activation or self.conventions.activation
        self.biases[node] = None if bias is None else plain(bias)
        self.arriving[node] = {}

    def add_layer(
        self, layer: NetworkLayer, names: list[str], before: list[int], field: str
    ) -> list[int]:
        if not _width(layer):
            raise Refusal("give `weights` or `recurrent`, with a row for each unit", field)
        for part in ("recurrent", "biases", "names"):
            if (given := getattr(layer, part)) is not None:
                _expect(given, _width(layer), "unit of this layer", f"{field}.{part}")
        nodes = self.add_nodes(names, f"{field}.names")
        for row, node in enumerate(nodes):
            self.set_unit(node, layer.activation, layer.biases[row] if layer.biases else None)
            if layer.weights:
                what = "input of this layer (a row holds the weights into one unit)"
                _expect(layer.weights[row], len(before), what, f"{field}.weights[{row}]")
                self._connect(node, before, layer.weights[row], delay=0)
            if layer.recurrent:
                place = f"{field}.recurrent[{row}]"
                _expect(layer.recurrent[row], len(nodes), "unit of this layer", place)
                self._connect(node, nodes, layer.recurrent[row], delay=1)
        return nodes

    def _connect(self, node: int, sources: list[int], row: list[Fraction], delay: int) -> None:
        for source, weight in zip(sources, row, strict=True):
            self.arriving[node][source, delay] = plain(weight)

    def find(self, name: str, field: str) -> int:
        if name not in self.nodes:
            raise Refusal(f"there is no {name!r}; list it under `inputs` or `units`", field)
        return self.nodes[name]

    def find_unit(self, name: str, field: str) -> int:
        if (node := self.find(name, field)) not in self.arriving:
            raise Refusal(f"{name!r} is an input; name a unit here", field)
        return node

    def ends(self) -> list[int]:
        feeding = {s for node, links in self.arriving.items() for s, _ in links if s != node}
        return [node for node in self.arriving if node not in feeding] or list(self.arriving)

    def units(self) -> tuple[Unit, ...]:
        names, rounded = list(self.nodes), self._rounded()
        sign = CONSTANT_INPUT[self.conventions.bias]
        return tuple(
            Unit(
                name=names[node],
                activation=self.activations[node],
                sources=tuple(source for source, _ in links),
                weights=tuple(links.values()),
                delays=tuple(delay for _, delay in links),
                bias=self.biases[node],
                offset=sign * (self.biases[node] or 0),
                exact=node not in rounded,
            )
            for node, links in self.arriving.items()
        )

    def _rounded(self) -> set[int]:
        """The units that work in floating point. Rounding spreads until a two-valued unit."""
        pending = [node for node, name in self.activations.items() if name in ROUNDED]
        rounded = set(pending)
        targets: dict[int, list[int]] = {}
        for node, links in self.arriving.items() if pending else ():
            for source, _ in links:
                targets.setdefault(source, []).append(node)
        while pending:
            reached = set(targets.get(pending.pop(), ())) - rounded
            rounded |= reached
            pending += [node for node in reached if self.activations[node] not in LOW]
        return rounded


def _width(layer: NetworkLayer) -> int:
    return len(layer.weights or layer.recurrent or ())


def _input_names(network: Network) -> list[str]:
    if isinstance(network.inputs, list):
        return network.inputs
    if network.inputs is None and network.layers and network.layers[0].weights:
        return numbered("x", len(network.layers[0].weights[0]))
    return numbered("x", network.inputs or 0)


def _layer_names(network: Network, depth: int) -> list[str]:
    layer, hidden = network.layers[depth], len(network.layers) - 1
    if layer.names is not None:
        return layer.names
    if depth < hidden:
        return numbered("h" if hidden == 1 else f"h{depth + 1}_", _width(layer))
    return ["y"] if _width(layer) == 1 else numbered("y", _width(layer))


def _check_size(network: Network, field: str) -> None:
    units = len(network.units) + sum(map(_width, network.layers))
    matrices = (m for layer in network.layers for m in (layer.weights, layer.recurrent) if m)
    links = len(network.links) + sum(len(row) for matrix in matrices for row in matrix)
    if units > MAX_UNITS or links > MAX_LINKS:
        raise Refusal(
            f"a network may have {MAX_UNITS:,} units and {MAX_LINKS:,} weights, "
            f"and this has {units:,} and {links:,}",
            field,
        )


def _expect(given: Sized, count: int, each: str, field: str) -> None:
    if len(given) != count:
        raise Refusal(f"has {len(given)} entries and needs {count}, one for each {each}", field)


def _refuse_repeats(names: Iterable[str], field: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise Refusal(f"{name!r} is listed twice; keep one", field)
        seen.add(name)
