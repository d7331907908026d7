"""What a student is shown of a question: a list of blocks, the same for a page and for paper.

Only `markdown` is markup. Every other string is plain text.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field

from core.base.values import Output
from core.exact.rationals import Rational
from core.grading import spelling
from core.networks.circuit import Circuit
from core.networks.description import numbered
from core.threshold.truth_tables import row_inputs
from linsep.codec import Json

MAX_TABLE_INPUTS = 7
MAX_DRAWN_POINTS = 500
MAX_DRAWN_LINKS = 400


class Text(Output):
    kind: Literal["text"] = "text"
    markdown: str


class Table(Output):
    kind: Literal["table"] = "table"
    caption: str
    columns: list[str]
    rows: list[list[str]]


class Point(Output):
    at: list[float]
    """Rounded, for drawing. A table has the exact values."""
    name: str
    label: str | None
    """Its class, or None if the student is to find that."""


class Points(Output):
    kind: Literal["points"] = "points"
    axes: list[str]
    """One or two."""
    points: list[Point]


class Node(Output):
    name: str
    layer: int
    """0 for an input."""
    activation: str | None = None
    bias: str | None = None


class Link(Output):
    source: str
    target: str
    weight: str | None = None
    """None if the student is to choose it."""
    delay: int = 0


class Diagram(Output):
    kind: Literal["network"] = "network"
    nodes: list[Node]
    links: list[Link]
    outputs: list[str]


class Conventions(Output):
    kind: Literal["conventions"] = "conventions"
    sentences: list[str]


Block = Annotated[Text | Table | Points | Diagram | Conventions, Field(discriminator="kind")]


def truth_table(
    inputs: Sequence[str], tables: Sequence[str], low_input: int = 0, low_output: int = 0
) -> Block:
    outputs = ["y"] if len(tables) == 1 else numbered("y", len(tables))
    if len(inputs) > MAX_TABLE_INPUTS:
        caption = f"Bit i is the output for i in binary, with {inputs[0]} as the high bit"
        return Table(caption=caption, columns=outputs, rows=[list(tables)])
    words = {"1": "1", "0": str(low_output), "-": "either"}
    rows = [
        [str(row), *(str(bit or low_input) for bit in row_inputs(row, len(inputs)))]
        + [words[bit] for bit in bits]
        for row, bits in enumerate(zip(*tables, strict=True))
    ]
    return Table(caption="Truth table", columns=["Row", *inputs, *outputs], rows=rows)


def feature_names(dataset: Json) -> list[str]:
    return list(dataset.get("features") or numbered("x", len(dataset["rows"][0])))


def data_table(dataset: Json) -> Table:
    """Of a data set that is written out."""
    rows = enumerate(zip(dataset["rows"], dataset["labels"], strict=True))
    cells = [[str(n), *map(spelling.text, row), spelling.text(label)] for n, (row, label) in rows]
    return Table(caption="Data", columns=["Row", *feature_names(dataset), "Class"], rows=cells)


def data_and_plot(
    dataset: Json, rows: Sequence[Sequence[Rational]], queries: Sequence[Sequence[Rational]] = ()
) -> list[Block]:
    """The table, and the points too where they lie in a plane."""
    blocks: list[Block] = [data_table(dataset)]
    if len(rows[0]) <= 2 and len(rows) <= MAX_DRAWN_POINTS:
        names = [*map(str, range(len(rows))), *numbered("Q", len(queries))]
        labels = [*map(spelling.text, dataset["labels"]), *[None] * len(queries)]
        with suppress(OverflowError):
            points = [
                Point(at=list(map(float, at)), name=name, label=label)
                for at, name, label in zip([*rows, *queries], names, labels, strict=True)
            ]
            blocks.append(Points(axes=feature_names(dataset), points=points))
    return blocks


def network(circuit: Circuit, spelled: Callable[[Rational], str]) -> Diagram:
    layers = dict.fromkeys(range(len(circuit.inputs)), 0)
    nodes, links = [Node(name=name, layer=0) for name in circuit.inputs], []
    for node, unit in circuit.order:
        at_once = (s for s, delay in zip(unit.sources, unit.delays, strict=True) if not delay)
        layers[node] = 1 + max((layers[source] for source in at_once), default=0)
    for node, unit in enumerate(circuit.units, len(circuit.inputs)):
        bias = None if unit.bias is None else spelled(unit.bias)
        nodes.append(
            Node(name=unit.name, layer=layers[node], activation=unit.activation, bias=bias)
        )
        links += [
            Link(source=circuit.names[source], target=unit.name, weight=spelled(w), delay=delay)
            for source, w, delay in zip(unit.sources, unit.weights, unit.delays, strict=True)
        ]
    return Diagram(nodes=nodes, links=links, outputs=circuit.output_names)


def layer_names(shape: Sequence[int]) -> list[list[str]]:
    hidden = shape[1:-1]
    prefixes = ["h"] if len(hidden) == 1 else [f"h{n + 1}_" for n in range(len(hidden))]
    last = ["y"] if shape[-1] == 1 else numbered("y", shape[-1])
    return [numbered("x", shape[0]), *map(numbered, prefixes, hidden), last]


def empty_network(
    names: Sequence[Sequence[str]], activations: Sequence[str], *, recurrent: bool = False
) -> list[Block]:
    """Layers whose weights the student chooses, unless they are too many to draw."""
    if sum(len(before) * len(after) for before, after in pairwise(names)) > MAX_DRAWN_LINKS:
        return []
    nodes = [
        Node(name=name, layer=depth, activation=activations[depth - 1] if depth else None)
        for depth, layer in enumerate(names)
        for name in layer
    ]
    pairs = [(before, after, 0) for before, after in pairwise(names)]
    pairs += [(names[1], names[1], 1)] * recurrent
    links = [Link(source=a, target=b, delay=d) for one, two, d in pairs for b in two for a in one]
    return [Diagram(nodes=nodes, links=links, outputs=list(names[-1]))]
