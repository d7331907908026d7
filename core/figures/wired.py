"""The diagram of a network that a job describes, unit by unit."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from core.base.errors import Refusal
from core.figures import network
from core.figures.network import Column, Link, Node
from core.figures.sheet import Sheet
from core.figures.text import counted, short
from core.networks.circuit import Circuit
from core.networks.description import Network, NetworkConventions
from core.networks.wiring import wire
from linsep.codec import Json

_MOST_PARTS = 20_000
_MOST_RING_LINKS = 200

Weights = Mapping[tuple[str | None, str], Json]
"""By the names of source and target. A bias has no source."""


def circuit_of(holder: Json) -> Circuit:
    """`holder` has a `network` and its `conventions`."""
    conventions = NetworkConventions.model_validate(holder["conventions"])
    return wire(Network.model_validate(holder["network"]), conventions)


def lack(holder: Json) -> str:
    """Why the network cannot be drawn, if it cannot."""
    given = holder["network"]
    matrices = (layer[part] or () for layer in given["layers"] for part in ("weights", "recurrent"))
    weights = sum(len(row) for matrix in matrices for row in matrix)
    if weights + len(given["links"]) + len(given["units"]) > _MOST_PARTS:
        return f"networks of up to {_MOST_PARTS:,} units and weights are drawn"
    try:
        _columns(circuit_of(holder))
    except Refusal as refusal:
        return refusal.message
    return ""


def draw(
    sheet: Sheet,
    circuit: Circuit,
    title: str,
    *,
    weights: Weights | None = None,
    values: Sequence[Json] = (),
) -> None:
    """`weights` stand in for the circuit's own, and `values` are written at the nodes."""
    names, first, weights = circuit.names, len(circuit.inputs), weights or {}
    columns, activations = _columns(circuit), {unit.activation for unit in circuit.units}
    drawn = [node for column in columns for node in column.nodes] or range(len(names))
    symbol = "θ" if circuit.conventions.bias == "subtracted" else "b"
    nodes, links, titles = {}, [], network.names(names)
    for node in drawn:
        notes = [f"value {short(values[node])}"] if values else []
        if node >= first:
            unit = circuit.units[node - first]
            if (bias := weights.get((None, unit.name), unit.bias)) is not None:
                notes.insert(0, f"{symbol} = {short(bias)}")
            if len(activations) > 1 and not columns:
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
    if is_usual := not columns and all(link.delay == (link.source >= first) for link in links):
        links = [link._replace(delay=0) for link in links]
    if columns:
        network.in_columns(sheet, nodes, columns, links)
    else:
        network.in_a_ring(sheet, nodes, links)
    kind = f"{next(iter(activations))} unit" if len(activations) == 1 else "unit"
    sheet.heading(
        f"{title}: {counted(len(circuit.units), kind)}",
        "a link from a unit has a delay of 1" if is_usual else "",
    )


def _columns(circuit: Circuit) -> list[Column]:
    """Each unit stands to the right of all that feed it. With a loop there are no columns."""
    first = len(circuit.inputs)
    feeds = {node: unit.sources for node, unit in enumerate(circuit.units, first)}
    depths = dict.fromkeys(range(first), 0)
    try:
        for node in TopologicalSorter(feeds).static_order():
            if node >= first:
                depths[node] = 1 + max((depths[source] for source in feeds[node]), default=0)
    except CycleError:
        most = network.MOST_IN_A_RING
        if max(first, len(feeds)) > most or circuit.link_count > _MOST_RING_LINKS:
            raise Refusal(
                f"a network with loops is drawn with up to {most} inputs, {most} units "
                f"and {_MOST_RING_LINKS} links"
            ) from None
        return []
    if max(depths.values()) >= network.MOST_COLUMNS:
        raise Refusal(f"networks of up to {network.MOST_COLUMNS - 1} layers are drawn")
    columns = []
    for depth in sorted(set(depths.values())):
        nodes = sorted(node for node, own in depths.items() if own == depth)
        kinds = {circuit.units[node - first].activation for node in nodes if depth}
        noun = "input" if not depth else f"{kinds.pop()}\nunit" if len(kinds) == 1 else "unit"
        columns.append(Column(network.shown(nodes), len(nodes), counted(len(nodes), noun)))
    return columns
