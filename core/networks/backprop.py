"""Backpropagation through named units, a step at a time, in floating point."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from pydantic import Field

from core.base.errors import Refusal
from core.base.values import Strict
from core.exact.firing import CONSTANT_INPUT
from core.exact.rationals import to_float
from core.exact.reader import Exact
from core.networks.circuit import CURVES, LOW, Circuit

MAX_HELD = 2_000_000

WeightName = tuple[str | None, str]
"""A link's source and target. A bias has no source."""
Weights = dict[WeightName, float]


class BackpropExample(Strict):
    inputs: list[Exact]
    targets: list[Exact]
    """One for each output."""


class Backprop(Strict):
    examples: list[BackpropExample] = Field(min_length=1)
    rate: Exact = Fraction(1)
    momentum: Exact = Fraction(0)
    """Each change is −rate · gradient + momentum · the change before."""
    loss: Literal["half_squared", "squared", "cross_entropy"] = "half_squared"
    """½ Σ (target − output)², the same without the ½, or the log loss of sigmoid outputs."""
    batch: Literal["online", "sum", "mean"] = "online"
    """A step after each example, or one for the sum or the mean of all their losses."""
    epochs: int = Field(default=1, ge=1, le=1_000_000)

    @property
    def step_count(self) -> int:
        return self.epochs * (len(self.examples) if self.batch == "online" else 1)


class Sweep(NamedTuple):
    """One example, forward and back."""

    nets: dict[str, float]
    values: dict[str, float]
    deltas: dict[str, float]
    """−∂loss/∂net, so that a weight moves by rate · delta · its input."""
    loss: float
    gradient: Weights


class Step(NamedTuple):
    examples: range
    sweeps: list[Sweep]
    loss: float
    """Before the step."""
    gradient: Weights
    changes: Weights
    weights: Weights
    """After the step."""


def check(circuit: Circuit, lesson: Backprop, field: str = "backprop") -> None:
    """Raises `Refusal` unless this network can learn from these examples."""
    for node, unit in circuit.feed_forward():
        if unit.activation in LOW:
            raise Refusal(
                f"{unit.name!r} is a {unit.activation} unit, which has no gradient; set the "
                "activation to sigmoid, tanh, relu or linear",
                circuit.field,
            )
        is_logistic = unit.activation == "sigmoid"
        if lesson.loss == "cross_entropy" and not is_logistic and node in circuit.outputs:
            raise Refusal(f"needs sigmoid outputs, and {unit.name!r} is not one", f"{field}.loss")
    held = 1 if lesson.batch == "online" else len(lesson.examples)
    if held * (circuit.link_count + 4 * len(circuit.units)) > MAX_HELD:
        raise Refusal(
            f"a step may hold {MAX_HELD:,} gradients; use fewer examples, or a `train` job",
            f"{field}.examples",
        )
    if lesson.rate <= 0:
        raise Refusal("should be greater than 0", f"{field}.rate")
    if not 0 <= lesson.momentum <= 1:
        raise Refusal("should lie between 0 and 1", f"{field}.momentum")
    for index, example in enumerate(lesson.examples):
        place = f"{field}.examples[{index}]"
        circuit.read_inputs(example.inputs, f"{place}.inputs")
        if len(example.targets) != len(circuit.outputs):
            raise Refusal(
                f"give one target for each of the {len(circuit.outputs)} outputs",
                f"{place}.targets",
            )
        if lesson.loss == "cross_entropy" and not all(0 <= t <= 1 for t in example.targets):
            raise Refusal("cross-entropy needs targets between 0 and 1", f"{place}.targets")


def weights_of(circuit: Circuit) -> Weights:
    """Every weight and bias as it was written, unit by unit."""
    weights: Weights = {}
    for unit in circuit.units:
        for source, weight in zip(unit.sources, unit.weights, strict=True):
            weights[circuit.names[source], unit.name] = to_float(weight, circuit.field)
        if unit.bias is not None:
            weights[None, unit.name] = to_float(unit.bias, circuit.field)
    return weights


def steps(
    circuit: Circuit, lesson: Backprop, report: Callable[[], None] = lambda: None
) -> Iterator[Step]:
    """Every step of the lesson, from the circuit's own weights."""
    check(circuit, lesson)
    weights, count = weights_of(circuit), len(lesson.examples)
    changes = dict.fromkeys(weights, 0.0)
    size = 1 if lesson.batch == "online" else count
    for _ in range(lesson.epochs):
        for first in range(0, count, size):
            taken = step(circuit, lesson, range(first, first + size), weights, changes, report)
            weights, changes = taken.weights, taken.changes
            yield taken


def step(
    circuit: Circuit,
    lesson: Backprop,
    examples: range,
    weights: Weights,
    before: Weights,
    report: Callable[[], None] = lambda: None,
) -> Step:
    """One step from any weights, given the changes that the step `before` made."""
    sweeps = []
    for index in examples:
        report()
        sweeps.append(sweep(circuit, weights, lesson.examples[index], lesson.loss))
    share = 1 / len(sweeps) if lesson.batch == "mean" else 1
    rate, momentum = to_float(lesson.rate), float(lesson.momentum)
    gradient = {name: share * sum(one.gradient[name] for one in sweeps) for name in weights}
    changes = {name: momentum * before[name] - rate * gradient[name] for name in weights}
    after = {name: to_float(weights[name] + changes[name]) for name in weights}
    loss = to_float(share * sum(one.loss for one in sweeps))
    return Step(examples, sweeps, loss, gradient, changes, after)


def sweep(circuit: Circuit, weights: Weights, example: BackpropExample, loss: str) -> Sweep:
    nets, values = _forward(circuit, weights, example.inputs)
    pulls = dict.fromkeys(circuit.names, 0.0)  # −∂loss/∂value
    deltas = dict.fromkeys(circuit.unit_names, 0.0)
    total = 0.0
    for name, target in zip(circuit.output_names, map(to_float, example.targets), strict=True):
        error, net = target - values[name], nets[name]
        if loss == "cross_entropy":
            # In terms of the net input, so that a saturated sigmoid gives no log(0).
            total += max(net, 0) - target * net + math.log1p(math.exp(-abs(net)))
            deltas[name] = error
        else:
            pulls[name] = error * (2 if loss == "squared" else 1)
            total += pulls[name] * error / 2
    gradient: Weights = {}
    for _, unit in reversed(circuit.order):
        name = unit.name
        deltas[name] += pulls[name] * CURVES[unit.activation].slope(nets[name])
        delta = to_float(deltas[name])
        gradient[None, name] = -delta * _constant_input(circuit)
        for source in (circuit.names[node] for node in unit.sources):
            pulls[source] += weights[source, name] * delta
            gradient[source, name] = -delta * values[source]
    of_units = {name: values[name] for name in circuit.unit_names}
    return Sweep(nets, of_units, deltas, total, {name: gradient[name] for name in weights})


def _forward(
    circuit: Circuit, weights: Weights, inputs: Sequence[Fraction]
) -> tuple[dict[str, float], dict[str, float]]:
    nets = dict.fromkeys(circuit.unit_names, 0.0)
    values = dict(zip(circuit.inputs, map(to_float, inputs), strict=True))
    for _, unit in circuit.order:
        sources = (circuit.names[node] for node in unit.sources)
        net = sum(weights[source, unit.name] * values[source] for source in sources)
        net += weights.get((None, unit.name), 0) * _constant_input(circuit)
        nets[unit.name] = to_float(net)
        values[unit.name] = CURVES[unit.activation].of(nets[unit.name])
    return nets, values


def _constant_input(circuit: Circuit) -> int:
    return CONSTANT_INPUT[circuit.conventions.bias]
