"""A piecewise linear network over a domain's own coordinates, in integers and in doubles."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.exact.firing import comparison_of, fires
from core.exact.integers import Integers, dot, holding, integers, largest
from core.exact.rational_rows import Doubles
from core.exact.rationals import Rational, common_denominator
from core.networks.circuit import LOW, ROUNDED, Circuit
from core.networks.description import Activation
from core.regions.bounds import affine_regions

INPUTS = -1
"""As a source of weights: the inputs, and last the constant 1."""
END = (2,)
"""After every region's position."""
MAX_WEIGHTS = 20_000_000
MAX_SCALE_BITS = 1 << 17
STAGE_REGIONS = 100_000
"""A layer is taken in stages, each of which cuts a region into no more parts than this."""

Sides = NDArray[np.int8]
"""The sign of each unit's net input. It is 1 for a unit that splits nothing."""


class RationalMatrix(NamedTuple):
    """A matrix of rationals."""

    numerators: Integers
    denominator: int

    @classmethod
    def of(cls, rows: Sequence[Sequence[Rational | float]]) -> "RationalMatrix":
        ratios = [number.as_integer_ratio() for row in rows for number in row]
        common = common_denominator(Fraction(1, bottom) for bottom in {b for _, b in ratios})
        tops = integers([top * (common // bottom) for top, bottom in ratios])
        return cls(tops.reshape(len(rows), len(ratios) // max(len(rows), 1)), common)

    def doubles(self) -> Doubles:
        """Each within two roundings, or infinite."""
        if self.numerators.dtype != object and self.denominator < 1 << 53:
            return np.asarray(self.numerators / self.denominator)
        most = self.denominator << 1000
        quotients = [
            x / self.denominator if abs(x) < most else math.inf
            for x in self.numerators.ravel().tolist()
        ]
        return np.reshape(quotients, self.numerators.shape)

    def fractions(self) -> list[list[Fraction]]:
        return [[Fraction(x, self.denominator) for x in row] for row in self.numerators.tolist()]


class Layer(NamedTuple):
    """Units that feed none of each other."""

    depth: int
    """From 1. It is 0 for the outputs' net inputs, which come last."""
    names: Sequence[str]
    activations: Sequence[Activation]
    """A unit that is to split nothing is `linear`."""
    weights: Mapping[int, RationalMatrix]
    """By the number of an earlier layer, or `INPUTS`: a row for each unit."""


def layers_of(circuit: Circuit, *, split_outputs: bool) -> list[Layer]:
    """Raises `Refusal` for a network that is not piecewise linear."""
    first, depths, order = len(circuit.inputs), dict[int, int](), circuit.feed_forward()
    feeding = {source for unit in circuit.units for source in unit.sources}
    for node, unit in order:
        if unit.activation in ROUNDED:
            raise smooth(f"the unit {unit.name}", unit.activation, circuit.field)
        depths[node] = 1 + max((depths.get(source, 0) for source in unit.sources), default=0)
    hidden = sorted((depths[node], node) for node in depths if split_outputs or node in feeding)
    groups = [
        (depth, [node for _, node in some]) for depth, some in groupby(hidden, lambda x: x[0])
    ]
    places = {node: (INPUTS, node) for node in range(first)}
    widths, layers, room = {INPUTS: first + 1}, [], MAX_WEIGHTS
    for number, (depth, nodes) in enumerate([*groups, (0, list(circuit.outputs))]):
        units = [circuit.units[node - first] for node in nodes if node >= first]  # not bare inputs
        sources = {INPUTS, *(places[source][0] for unit in units for source in set(unit.sources))}
        if (room := room - len(units) * sum(widths[source] for source in sources)) < 0:
            raise Refusal(f"as layers it has over {MAX_WEIGHTS:,} weights", circuit.field)
        rows: dict[int, list[list[Rational]]] = {
            s: [[0] * widths[s] for _ in units] for s in sources
        }
        for row, unit in enumerate(units):
            rows[INPUTS][row][-1] = unit.offset
            for node, weight in zip(unit.sources, unit.weights, strict=True):
                source, column = places[node]
                target = rows[source][row]
                target[column] = weight + target[column] if target[column] else weight
        names, activations = [unit.name for unit in units], [unit.activation for unit in units]
        layers.append(
            Layer(depth, names, activations, {s: RationalMatrix.of(r) for s, r in rows.items()})
        )
        places |= {node: (number, column) for column, node in enumerate(nodes)}
        widths[number] = len(nodes)
    return layers


def smooth(what: str, activation: str, field: str) -> Refusal:
    return Refusal(
        f"{what} is {activation}, which is smooth and has no regions; only relu, step, sign and "
        "linear units have",
        field,
    )


@dataclass(frozen=True, eq=False)
class Stage:
    """Part of a layer. Its affine maps have a row for each unit, in multiples of 1 / `scale`."""

    depth: int
    names: Sequence[str]
    own: Integers
    """The map from the domain alone."""
    weights: Mapping[int, Integers]
    """By earlier stage, on its own multiples."""
    scale: int
    splits: NDArray[np.bool_]
    slopes: NDArray[np.int64]
    levels: NDArray[np.int64]
    """By a unit's side plus 1, and by unit: its output is slope · net input + level."""
    rounded_own: Doubles
    rounded_weights: Mapping[int, Doubles]

    def pieces(self, sides: Sides) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        places = sides + 1, np.arange(len(self.names))
        return self.slopes[places], self.levels[places]


class Piecewise:
    def __init__(
        self, layers: Sequence[Layer], domain: RationalMatrix, on_zero: str = "fires"
    ) -> None:
        """`domain` has a row for each input and last for the constant: its map from (u, 1)."""
        self.dimension = domain.numerators.shape[1] - 1
        self._domain, self._on_zero = domain, on_zero
        self.stages: list[Stage] = []
        self._parts: list[list[tuple[int, slice]]] = []
        most = next(
            (n for n in range(2, 1024) if affine_regions(n, self.dimension) > STAGE_REGIONS), 1024
        )
        for layer in layers:
            size = len(layer.names)
            # Until the first units have made corners, cones must be split in integers.
            lead = min(self.dimension, most - 1, size) * bool(layer.depth and not self.stages)
            count = math.ceil((size - lead) / (most - 1)) if layer.depth else 1
            cuts = [0] * bool(lead) + np.linspace(lead, size, count + 1).astype(int).tolist()
            parts = [slice(first, last) for first, last in pairwise(cuts)]
            stages = [self._stage(layer, part) for part in parts]
            self._parts.append(list(enumerate(parts, len(self.stages))))
            self.stages += stages
        self.outputs = self.stages.pop()
        self._nets = functools.lru_cache(4 * len(self.stages) + 4)(self._nets_of)

    def nets(self, sides: Sequence[Sides]) -> Integers:
        """The next stage's net inputs, or the outputs', where those so far have these sides."""
        return self._nets(tuple(each.tobytes() for each in sides))

    def at(self, points: Doubles) -> list[Doubles]:
        """Each stage's net inputs and last the outputs', roughly: for pictures and guesses."""
        nets, values = [], list[Doubles]()
        for stage in [*self.stages, self.outputs]:
            net = points @ stage.rounded_own[:, :-1].T + stage.rounded_own[:, -1]
            net += sum(values[source] @ w.T for source, w in stage.rounded_weights.items())
            slopes, levels = stage.pieces(np.sign(np.nan_to_num(net)).astype(np.int8))
            nets.append(net)
            values.append(slopes * net + levels)
        return nets

    def _nets_of(self, sides: tuple[bytes, ...]) -> Integers:
        stage = [*self.stages, self.outputs][len(sides)]
        nets = stage.own.astype(object)
        for number, weights in stage.weights.items():
            source = self.stages[number]
            slopes, levels = source.pieces(np.frombuffer(sides[number], np.int8))
            is_on = slopes != 0
            nets += dot(weights[:, is_on], self._nets(sides[:number])[is_on])
            nets[:, -1] += dot(weights, levels).astype(object) * source.scale
        return integers(nets)

    def _stage(self, layer: Layer, part: slice) -> Stage:
        given = layer.weights[INPUTS]
        own = RationalMatrix(
            dot(given.numerators[part], self._domain.numerators),
            given.denominator * self._domain.denominator,
        )
        weights = {
            number: RationalMatrix(matrix.numerators[part, columns], matrix.denominator)
            for source, matrix in layer.weights.items()
            for number, columns in (self._parts[source] if source != INPUTS else ())
        }
        bottoms = {
            number: w.denominator * self.stages[number].scale for number, w in weights.items()
        }
        if (scale := math.lcm(own.denominator, *bottoms.values())).bit_length() > MAX_SCALE_BITS:
            raise Refusal("its exact maps have about 40,000 digits or more; round the weights")
        activations = layer.activations[part]
        pieces = np.array(
            [[self._piece(g, side) for g in activations] for side in (-1, 0, 1)], np.int64
        ).reshape(3, -1, 2)
        return Stage(
            depth=layer.depth,
            names=layer.names[part],
            own=_times(own.numerators, scale // own.denominator),
            weights={n: _times(w.numerators, scale // bottoms[n]) for n, w in weights.items()},
            scale=scale,
            splits=np.array([activation != "linear" for activation in activations]),
            slopes=pieces[..., 0],
            levels=pieces[..., 1],
            rounded_own=own.doubles(),
            rounded_weights={number: matrix.doubles() for number, matrix in weights.items()},
        )

    def _piece(self, activation: Activation, side: int) -> tuple[int, int]:
        if activation in LOW:
            return 0, 1 if fires(side, comparison_of(self._on_zero)) else LOW[activation]
        return int(activation == "linear" or side > 0), 0


def _times(matrix: Integers, factor: int) -> Integers:
    return holding(max(largest(matrix), 1) * factor, matrix) * factor
