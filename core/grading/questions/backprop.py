"""`backprop`: the numbers of one or more steps of backpropagation."""

from collections import deque
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.exact.reader import Exact
from core.grading import reading
from core.grading.question import BIAS, RIGHT, Amount, Verdict
from core.grading.questions.numbers import WithTolerance
from core.networks import backprop
from core.networks.description import Activation, Network, NetworkConventions
from core.networks.wiring import wire
from linsep.codec import Json

MAX_WORK = 200_000


class BackpropConventions(NetworkConventions):
    activation: Activation = "sigmoid"
    loss: Literal["half_squared", "squared", "cross_entropy"] = "half_squared"


class BackpropQuestion(WithTolerance):
    """Weights after the last step, and the outputs, deltas and gradients within it."""

    answer_format = 'an object with each part of `cells`, such as {"weights": {"a->h": 0.1, …}}'
    public = (
        "network",
        "examples",
        "rate",
        "momentum",
        "batch",
        "epochs",
        "conventions",
        "tolerance",
        "relative_tolerance",
    )
    alternatives = {
        "bias": BIAS,
        "loss": {"half_squared": "the squared error were halved", "squared": "the error had no ½"},
    }

    type: Literal["backprop"]
    network: Network
    examples: list[backprop.BackpropExample] = Field(min_length=1)
    rate: Exact = Fraction(1)
    momentum: Exact = Fraction(0)
    batch: Literal["online", "sum", "mean"] = "online"
    epochs: int = Field(1, ge=1, le=1000)
    ask: list[Literal["outputs", "deltas", "gradients", "weights"]] = Field(
        ["weights"], min_length=1
    )
    tolerance: Amount = Fraction(1, 10_000)
    partial_credit: bool = True
    conventions: BackpropConventions = BackpropConventions()

    @cached_property
    def _truth(self) -> dict[str, dict[str, float]]:
        circuit = wire(self.network, self.conventions)
        settings = self.model_dump(include={"examples", "rate", "momentum", "batch", "epochs"})
        lesson = backprop.Backprop(**settings, loss=self.conventions.loss)
        if self.epochs * len(self.examples) * circuit.link_count > MAX_WORK:
            raise Refusal(f"epochs × examples × weights may be at most {MAX_WORK:,}", "epochs")
        backprop.check(circuit, lesson, "")
        [last] = deque(backprop.steps(circuit, lesson), maxlen=1)
        sweep = last.sweeps[-1]
        parts = {
            "outputs": {name: sweep.values[name] for name in circuit.output_names},
            "deltas": sweep.deltas,
            "gradients": _named(last.gradient),
            "weights": _named(last.weights),
        }
        return {part: parts[part] for part in self.ask}

    def settle(self, context: Context) -> Self:
        if not self.tolerance and not self.relative_tolerance:
            raise Refusal("should be above 0, since these values are rounded", "tolerance")
        return self

    def statement(self, context: Context) -> dict[str, Json]:
        cells = {part: list(values) for part, values in self._truth.items()}
        return super().statement(context) | {"cells": cells}

    def solve(self, context: Context) -> Json:
        return self._truth

    def judge(self, answer: Json, context: Context) -> Verdict:
        given, misses, count = reading.fields(answer, "", self.ask), [], 0
        for part, rights in self._truth.items():
            for name, value in _read_part(given[part], part, list(rights)).items():
                count += 1
                if not self.is_close(value, Fraction(rights[name])):
                    misses.append(f"{name} in {part}")
        if not misses:
            return RIGHT
        credit = Fraction(count - len(misses), count) * self.partial_credit
        some = ", ".join(misses[:10])
        return Verdict(credit, f"{len(misses)} of {count} values are off by too much: {some}.")


def _named(weights: backprop.Weights) -> dict[str, float]:
    return {f"{source or 'bias'}->{unit}": value for (source, unit), value in weights.items()}


def _read_part(answer: Json, field: str, names: list[str]) -> dict[str, Fraction]:
    """By name, or in the order of the names."""
    if not isinstance(answer, dict):
        return dict(zip(names, reading.vector(answer, field, len(names)), strict=True))
    given = {"->".join(map(str.strip, n.replace("→", "->").split("->"))): answer[n] for n in answer}
    if given.keys() != set(names):
        raise Refusal(f"should have exactly {', '.join(names)}", field)
    return {name: reading.number(given[name], f"{field}.{name}") for name in names}
