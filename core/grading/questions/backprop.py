"""`backprop`: the numbers of one or more steps of backpropagation."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from core.base.context import Context
from core.base.errors import Refusal
from core.exact.algebraic import Real
from core.exact.reader import Exact
from core.grading import credit, display, forms, lists, reading, sentences, spelling
from core.grading.layers import BIAS_NAMES, read_layers
from core.grading.question import BIAS, RIGHT, Amount, Verdict, wrong
from core.grading.questions.numbers import WithTolerance
from core.networks import backprop
from core.networks.circuit import Circuit
from core.networks.description import Activation, Network, NetworkConventions
from core.networks.wiring import wire
from linsep.codec import Json

MAX_WORK = 200_000
Parts = dict[str, dict[str, Real]]
"""Values by part and name."""
_LABELS = {
    "nets": "Net input of",
    "activations": "Output of",
    "outputs": "Output of",
    "loss": "Loss",
    "deltas": "Delta of",
    "gradients": "Gradient of",
    "weights": "New weight",
}
_LOSSES = {
    "half_squared": "½ Σ (target − output)²",
    "squared": "Σ (target − output)², with no ½",
    "cross_entropy": "−Σ (target·ln output + (1 − target)·ln(1 − output))",
}
_BATCHES = {
    "online": "Take a step after each example, in order",
    "sum": "Take one step for the sum of the examples' losses",
    "mean": "Take one step for the mean of the examples' losses",
}


def _known_part(asked: str) -> str:
    if asked.partition(".")[0] not in _LABELS:
        raise ValueError(f"should be one of {', '.join(_LABELS)}, or one value, such as deltas.h1")
    return asked


class BackpropConventions(NetworkConventions):
    activation: Activation = "sigmoid"
    loss: Literal["half_squared", "squared", "cross_entropy"] = "half_squared"
    delta: Literal["negative_gradient", "gradient"] = "negative_gradient"
    """A unit's delta is −∂loss/∂net, or ∂loss/∂net."""


class BackpropQuestion(WithTolerance):
    """Weights after the last step, and the values within it."""

    answer_format = (
        'an object with each part of `cells`, such as {"weights": {"a->h": 0.1, …}}; for layers, '
        'also {"weights": [{"weights": [a row for each unit], "biases": […]}, …]}'
    )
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
        "delta": dict.fromkeys(("negative_gradient", "gradient"), "deltas had the opposite sign"),
    }

    type: Literal["backprop"]
    network: Network
    examples: list[backprop.BackpropExample] = Field(min_length=1)
    rate: Exact = Fraction(1)
    momentum: Exact = Fraction(0)
    batch: Literal["online", "sum", "mean"] = "online"
    epochs: int = Field(1, ge=1, le=1000)
    ask: list[Annotated[str, AfterValidator(_known_part)]] = Field(["weights"], min_length=1)
    """Whole parts such as `weights`, or single values such as `weights.a->h`."""
    tolerance: Amount = Fraction(1, 10_000)
    partial_credit: bool = True
    conventions: BackpropConventions = BackpropConventions()

    @cached_property
    def _circuit(self) -> Circuit:
        return wire(self.network, self.conventions)

    @cached_property
    def _start(self) -> dict[str, float]:
        return _named(backprop.weights_of(self._circuit))

    @cached_property
    def _cells(self) -> dict[str, list[str]]:
        """The names that are asked for, by part."""
        units, weights = list(self._circuit.unit_names), list(self._start)
        every = dict.fromkeys(_LABELS, units) | dict.fromkeys(("gradients", "weights"), weights)
        every |= {"outputs": self._circuit.output_names, "loss": ["loss"]}
        cells: dict[str, dict[str, None]] = {}
        for index, asked in enumerate(self.ask):
            part, _, name = asked.partition(".")
            if name and _spelled(name) not in every[part]:
                raise Refusal(f"{part} has {', '.join(every[part][:20])}", f"ask[{index}]")
            cells.setdefault(part, {}).update(
                dict.fromkeys([_spelled(name)] if name else every[part])
            )
        return {part: list(names) for part, names in cells.items()}

    @cached_property
    def _truth(self) -> dict[str, dict[str, float]]:
        circuit = self._circuit
        settings = self.model_dump(include={"examples", "rate", "momentum", "batch", "epochs"})
        lesson = backprop.Backprop(**settings, loss=self.conventions.loss)
        if self.epochs * len(self.examples) * circuit.link_count > MAX_WORK:
            raise Refusal(f"epochs × examples × weights may be at most {MAX_WORK:,}", "epochs")
        backprop.check(circuit, lesson, "")
        [last] = deque(backprop.steps(circuit, lesson), maxlen=1)
        sweep, sign = last.sweeps[-1], -1 if self.conventions.delta == "gradient" else 1
        parts = {
            "nets": sweep.nets,
            "activations": sweep.values,
            "outputs": sweep.values,
            "loss": {"loss": last.loss},
            "deltas": {name: sign * delta for name, delta in sweep.deltas.items()},
            "gradients": _named(last.gradient),
            "weights": _named(last.weights),
        }
        return {part: {n: parts[part][n] for n in names} for part, names in self._cells.items()}

    def _change(self, part: str, name: str) -> Fraction:
        """How far the value is from what takes no work: the starting weight, or else zero."""
        idle = self._start[name] if part == "weights" else 0
        return abs(Fraction(self._truth[part][name]) - Fraction(idle))

    @cached_property
    def _free(self) -> set[tuple[str, str]]:
        """Where one number is within the tolerance both of the value and of the idle one."""
        return {
            (part, name)
            for part, rights in self._truth.items()
            for name, right in rights.items()
            if not 2 * self.leeway(Fraction(right)) < self._change(part, name)
        }

    def settle(self, context: Context) -> Self:
        if not self.tolerance and not self.relative_tolerance:
            raise Refusal("should be above 0, since these values are rounded", "tolerance")
        for part, names in self._cells.items():
            moving = [name for name in names if self._change(part, name)]
            hidden = [name for name in moving if (part, name) in self._free]
            if hidden and 2 * len(hidden) >= len(moving):
                name = max(hidden, key=lambda name: self._change(part, name))
                idle = "its starting value" if part == "weights" else "zero"
                is_absolute = 2 * self.tolerance >= self._change(part, name)
                raise Refusal(
                    f"is too wide to tell {len(hidden)} of the {part} from doing nothing: {name} "
                    f"is only {float(self._change(part, name)):.2g} from {idle}. Lower it, or "
                    "`ask` for other values",
                    "tolerance" if is_absolute else "relative_tolerance",
                )
        return self

    def solve(self, context: Context) -> Json:
        parts: dict[str, Json] = {
            p: v.get("loss") if p == "loss" else v for p, v in self._truth.items()
        }
        for part in filter(self._is_in_layers, self._cells):
            values = self._truth[part]
            parts[part] = [
                {"weights": [[values[f"{a}->{b}"] for a in before] for b in layer.units]}
                | ({"biases": [values[f"bias->{b}"] for b in layer.units]} if layer.biases else {})
                for before, layer in self._layers
            ]
        return parts

    def derived(self, context: Context) -> dict[str, Json]:
        return {"cells": self._cells}

    def subject(self, shown: Json) -> list[display.Block]:
        circuit = self._circuit
        columns = [*circuit.inputs, *(f"Target of {name}" for name in circuit.output_names)]
        rows = [[*example["inputs"], *example["targets"]] for example in shown["examples"]]
        examples = display.Table(caption="Examples", columns=columns, rows=rows)
        return [display.network(circuit, spelling.speller(shown["network"])), examples]

    def rules(self, shown: Json) -> list[str]:
        activations = [unit.activation for unit in self._circuit.units]
        has_biases = any(unit.bias is not None for unit in self._circuit.units)
        lines = sentences.units(
            self.conventions.bias if has_biases else "none", "fires", activations
        )
        lines += ["The slope of ReLU at zero is 0."] * ("relu" in activations)
        change = f"−{shown['rate']}·∂loss/∂weight"
        change += f" + {shown['momentum']}·its change before, at first 0" * bool(self.momentum)
        lines += [
            f"The loss is {_LOSSES[self.conventions.loss]}.",
            f"{_BATCHES[self.batch]}{f', for {self.epochs} epochs' * (self.epochs > 1)}.",
            f"A step changes each weight and bias by {change}.",
        ]
        sign = "" if self.conventions.delta == "gradient" else "−"
        notes = {
            "loss": "Give the loss of the last step's examples, from before that step.",
            "deltas": f"A unit's delta is {sign}∂loss/∂(its net input).",
            "gradients": "A gradient is ∂loss/∂weight in the last step.",
            "weights": "Give the weights after the last step.",
        }
        lines += [note for part, note in notes.items() if part in self._cells]
        if self._cells.keys() & {"nets", "activations", "outputs", "deltas"}:
            lines.append("A unit's values are for the last example, before the last step.")
        lines += [sentences.ROW_PER_UNIT] * any(map(self._is_in_layers, self._cells))
        return [*lines, sentences.tolerance(shown)]

    @cached_property
    def _layers(self) -> list[tuple[list[str], forms.Layer]]:
        """Each with the names that feed it. Empty unless the network is nothing but layers."""
        if self.network.units or self.network.links:
            return []
        found, before, rest = [], list(self._circuit.inputs), list(self._circuit.unit_names)
        for layer in self.network.layers:
            width = len(layer.weights or ())
            found.append((before, forms.Layer(units=rest[:width], biases=bool(layer.biases))))
            before, rest = rest[:width], rest[width:]
        return found

    def _is_in_layers(self, part: str) -> bool:
        return part in ("weights", "gradients") and part in self.ask and bool(self._layers)

    def form(self, context: Context) -> list[forms.FormField]:
        return [field for part in self._cells for field in self._fields(part)]

    def _fields(self, part: str) -> Iterator[forms.FormField]:
        if self._is_in_layers(part):
            inputs, layers = self._layers[0][0], [layer for _, layer in self._layers]
            yield forms.Layers(label=part.title(), path=[part], inputs=inputs, layers=layers)
        elif part == "loss":
            yield forms.Number(label=_LABELS[part], path=[part])
        else:
            for name in self._cells[part]:
                yield forms.Number(label=f"{_LABELS[part]} {name}", path=[part, name])

    def read(self, answer: Json, context: Context) -> Parts:
        given = reading.parts(answer, list(self._cells))
        return {part: self._read_part(given[part], part) for part in self._cells}

    def _read_part(self, answer: Json, part: str) -> dict[str, Real]:
        """By name, in the order of the names, or as layers."""
        names = self._cells[part]
        if isinstance(answer, str) and (": " in answer or answer.lstrip().startswith("[[")):
            answer = reading.structure(answer)
        is_nested = isinstance(answer, list) and any(isinstance(x, list | dict) for x in answer)
        is_layer = isinstance(answer, dict) and answer.keys() & {"layers", "weights"}
        if self._is_in_layers(part) and (is_nested or is_layer):
            return self._read_layers(answer, part)
        if not isinstance(answer, dict):
            answer = dict(zip(names, lists.entries(answer, part, len(names)), strict=True))
        given: dict[str, Json] = {}
        for name, value in answer.items():
            reading.add_once(given, _spelled(name), value, part)
        if given.keys() - set(names):
            raise Refusal(f"should have exactly {', '.join(names)}", part)
        places = {name: part if part == "loss" else f"{part}.{name}" for name in names}
        return {name: reading.real(given.get(name), places[name]) for name in names}

    def _read_layers(self, answer: Json, part: str) -> dict[str, Real]:
        """A layer without biases may be a bare matrix."""
        values: dict[str, Real] = {}
        listed = reading.items(read_layers(answer), part, len(self._layers))
        for depth, (given, (before, layer)) in enumerate(zip(listed, self._layers, strict=True)):
            field, units = f"{part}[{depth}]", layer.units
            given = given if isinstance(given, dict) else {"weights": given}
            cells = reading.fields(given, field, ["weights"], BIAS_NAMES[: 2 * layer.biases])
            rows = lists.matrix(cells.pop("weights"), f"{field}.weights", len(units), len(before))
            for unit, row in zip(units, rows, strict=True):
                values |= {f"{name}->{unit}": w for name, w in zip(before, row, strict=True)}
            if layer.biases and len(cells) != 1:
                raise Refusal("give one for each unit", f"{field}.biases")
            for biases in cells.values():
                listed_biases = lists.vector(biases, f"{field}.biases", len(units))
                values |= {f"bias->{u}": b for u, b in zip(units, listed_biases, strict=True)}
        return values

    def judge(self, given: Parts, context: Context) -> Verdict:
        values = {
            (part, name): credit.Value(
                self.is_close(given[part][name], Fraction(right)), (part, name) in self._free
            )
            for part, rights in self._truth.items()
            for name, right in rights.items()
        }
        misses = [
            " in ".join(dict.fromkeys(cell[::-1])) for cell, v in values.items() if not v.is_right
        ]
        if misses:
            count = f"{len(misses)} of {len(values)} values"
            reason = f"{count} are off by too much: {', '.join(misses[:10])}."
            return Verdict(credit.share(values.values()) * self.partial_credit, reason)
        if len(self._free) == len(values) and self._is_idle(given):
            return wrong("These are the values from before any step; give more digits.")
        return RIGHT

    def _is_idle(self, given: Parts) -> bool:
        """For a question that was stored before such a wide tolerance was refused."""
        cells = [(part, name) for part, names in self._cells.items() for name in names]
        return any(self._change(*cell) for cell in cells) and all(
            float(given[part][name]) == (self._start[name] if part == "weights" else 0)
            for part, name in cells
        )


def _named(weights: backprop.Weights) -> dict[str, float]:
    return {f"{source or 'bias'}->{unit}": value for (source, unit), value in weights.items()}


def _spelled(name: str) -> str:
    return "->".join(map(str.strip, name.replace("→", "->").split("->")))
