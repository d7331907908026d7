"""A checked network, and its exact evaluation. `wiring.wire` makes one from a description."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from operator import mul
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.exact.firing import comparison_of, fires
from core.exact.rationals import Number, Rational, bounded, common_denominator, plain, to_float
from core.networks.description import Activation, NetworkConventions

LOW: dict[Activation, int] = {"step": 0, "sign": -1}
"""What the two-valued units give when they are silent. Both fire with 1."""
ROUNDED: tuple[Activation, ...] = ("sigmoid", "tanh")


class Curve(NamedTuple):
    of: Callable[[float], float]
    of_array: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    slope: Callable[[float], float]
    """g′ at a net input."""


def sigmoid(net: float) -> float:
    small = math.exp(-abs(net))
    return (1 if net >= 0 else small) / (1 + small)


def _sigmoids(nets: NDArray[np.float64]) -> NDArray[np.float64]:
    """In one array, since new ones would cost more than the arithmetic."""
    values = np.negative(nets)
    with np.errstate(over="ignore"):  # which ends in 0, where a limit would end in slow denormals
        np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


CURVES: dict[Activation, Curve] = {
    "sigmoid": Curve(sigmoid, _sigmoids, lambda net: sigmoid(net) * sigmoid(-net)),
    "tanh": Curve(math.tanh, np.tanh, lambda net: 1 - math.tanh(net) ** 2),
    "relu": Curve(lambda net: max(0.0, net), lambda nets: nets.clip(0), lambda net: float(net > 0)),
    "linear": Curve(lambda net: net, lambda nets: nets, lambda _: 1.0),
}


def activate(activation: Activation, nets: NDArray[Any], on_zero: str) -> NDArray[Any]:
    """A unit's outputs at an array of net inputs."""
    if activation in LOW:
        return np.where(fires(nets, comparison_of(on_zero)), 1, LOW[activation])
    return CURVES[activation].of_array(nets)


SHORTEN = "use shorter numbers, fewer linear and ReLU units in a row, or fewer steps"
_SHORT_SUM = 32
"""A longer sum of fractions could grow for minutes, so it is bounded before it is formed."""


@dataclass(frozen=True)
class Unit:
    """g(Σ weights[k] · value of sources[k], delays[k] steps ago, + offset)."""

    name: str
    activation: Activation
    sources: tuple[int, ...]
    """Indices into `Circuit.names`."""
    weights: tuple[Rational, ...]
    delays: tuple[int, ...]
    bias: Rational | None
    """As it was written."""
    offset: Rational
    """The bias with the sign of its constant input."""
    exact: bool
    """Whether the net input is exact: no sigmoid or tanh has rounded it, or is about to."""

    @cached_property
    def whole(self) -> tuple[list[int], int, int]:
        """The weights and the offset as integers, and their common denominator."""
        scale = common_denominator((*self.weights, self.offset))
        return [int(weight * scale) for weight in self.weights], int(self.offset * scale), scale

    @cached_property
    def rounded(self) -> tuple[list[float], float]:
        return list(map(to_float, self.weights)), to_float(self.offset)

    def net(self, arriving: Sequence[Number]) -> Number:
        """The net input, given the value on each link."""
        if not self.exact:
            rounded_weights, rounded_offset = self.rounded
            return to_float(sum(map(mul, rounded_weights, map(to_float, arriving)), rounded_offset))
        weights, offset, scale = self.whole
        if len(arriving) > _SHORT_SUM:
            common_denominator(cast("Sequence[Rational]", arriving))
        total = sum(map(mul, weights, arriving), offset)
        return bounded(total if scale == 1 else Fraction(total, scale), SHORTEN)

    def output(self, net: Number, on_zero: str, before: Number = 0) -> Number:
        if self.activation in LOW:
            if net == 0 and on_zero == "keeps":
                return before
            return 1 if fires(net, comparison_of(on_zero)) else LOW[self.activation]
        if self.exact:
            return max(net, 0) if self.activation == "relu" else net
        return CURVES[self.activation].of(float(net))


@dataclass(frozen=True)
class Circuit:
    inputs: tuple[str, ...]
    units: tuple[Unit, ...]
    """As listed: the layers' units, then the others."""
    outputs: tuple[int, ...]
    """Indices into `names`."""
    conventions: NetworkConventions
    field: str = "network"
    """Where refusals point."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The nodes: the inputs, then the units."""
        return (*self.inputs, *(unit.name for unit in self.units))

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.names[len(self.inputs) :]

    @property
    def output_names(self) -> list[str]:
        return [self.names[node] for node in self.outputs]

    @cached_property
    def link_count(self) -> int:
        return sum(len(unit.sources) for unit in self.units)

    @property
    def exact(self) -> bool:
        return not any(unit.activation in ROUNDED for unit in self.units)

    @cached_property
    def longest_delay(self) -> int:
        return max((max(unit.delays, default=0) for unit in self.units), default=0)

    @cached_property
    def order(self) -> tuple[tuple[int, Unit], ...]:
        """Each unit with its node, after all that feed it at once. Refuses a loop with no delay."""
        first = len(self.inputs)
        needs = {
            node: [s for s, delay in zip(unit.sources, unit.delays, strict=True) if not delay]
            for node, unit in enumerate(self.units, first)
        }
        try:
            nodes = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            loop = " → ".join(self.names[node] for node in error.args[1][:20])
            raise Refusal(
                f"the loop {loop} has no delay; remove one of its links, or give one a `delay` "
                "and use network.simulate",
                f"{self.field}.links",
            ) from None
        return tuple((node, self.units[node - first]) for node in nodes if node >= first)

    def feed_forward(self) -> tuple[tuple[int, Unit], ...]:
        """`order`, or a `Refusal` if the network has a state."""
        if self.longest_delay:
            raise Refusal("delayed links give a network a state; use network.simulate", self.field)
        if self.conventions.on_zero == "keeps":
            raise Refusal(
                "a feed-forward unit has no state to keep; use `fires` or `silent`",
                "conventions.on_zero",
            )
        return self.order

    def read_inputs(self, row: Sequence[Rational], field: str = "inputs") -> list[Number]:
        if len(row) != len(self.inputs):
            raise Refusal(
                f"give one value for each of the network's {len(self.inputs)} inputs, "
                f"not {len(row)}",
                field,
            )
        return [plain(value) for value in row]


class Evaluation(NamedTuple):
    outputs: tuple[Number, ...]
    nets: dict[str, Number]
    """Each unit's net input."""
    values: dict[str, Number]
    """Each unit's output."""


def evaluate(circuit: Circuit, inputs: Sequence[Rational]) -> Evaluation:
    """A feed-forward network at one input. Only what follows a sigmoid or tanh is a float."""
    values = circuit.read_inputs(inputs) + [0] * len(circuit.units)
    nets = values.copy()
    for node, unit in circuit.feed_forward():
        nets[node] = unit.net([values[source] for source in unit.sources])
        values[node] = unit.output(nets[node], circuit.conventions.on_zero)
    first = len(circuit.inputs)
    return Evaluation(
        outputs=tuple(values[node] for node in circuit.outputs),
        nets=dict(zip(circuit.unit_names, nets[first:], strict=True)),
        values=dict(zip(circuit.unit_names, values[first:], strict=True)),
    )
