"""`network`: weights for a fixed shape, checked on every Boolean or every real input."""

from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.exact.firing import CONSTANT_INPUT
from core.exact.rationals import Number, Rational
from core.grading import display, failures, forms, sentences, smt
from core.grading.examples import expression_block, table_of_expression
from core.grading.failures import Failure
from core.grading.layers import layers_field, read_circuit, shape_in_words
from core.grading.question import BIAS, RIGHT, ZERO, Question, Table, Verdict, wrong
from core.grading.reading import listed, shown
from core.networks.bulk import GridPlan, boolean_axes
from core.networks.circuit import LOW, ROUNDED, Circuit, evaluate
from core.networks.description import Activation, Network, NetworkConventions, numbered
from core.networks.wiring import wire
from core.threshold.truth_tables import row_inputs
from linsep.codec import Json

MAX_BOOLEAN_INPUTS = 14
Width = Annotated[int, Field(ge=1, le=256)]
Miss = tuple[list[Rational], list[Number | None]]
"""An input, and the outputs that it should give."""


class NetworkQuestion(Question):
    """Weights with which a network of a given shape computes a function."""

    answer_format = '{"layers": [{"weights": [a row for each unit], "biases": […]}, …]}'
    public = (
        "shape",
        "at_most",
        "activations",
        "over",
        "truth_table",
        "expression",
        "fires_when",
        "assume",
        "conventions",
    )
    alternatives = {"on_zero": ZERO, "bias": BIAS}

    type: Literal["network"]
    shape: list[Width] = Field(min_length=2, max_length=10)
    """The number of inputs, then of units in each layer."""
    at_most: bool = False
    """Whether an answer may have fewer hidden units than `shape`."""
    activations: list[Activation] | None = None
    over: Literal["0/1", "-1/1", "reals"] = "0/1"
    truth_table: Table | list[Table] | None = None
    """One for each output."""
    expression: str | None = None
    fires_when: str | None = Field(None, max_length=5000)
    """A condition on real inputs, such as `x1 < x2 < x3`."""
    reference: Network | None = None
    """A secret network with the right outputs."""
    assume: str | None = Field(None, max_length=5000)
    """Real inputs that fail this condition are not checked."""
    conventions: NetworkConventions = NetworkConventions()
    solver_seconds: float = Field(smt.SOLVER_SECONDS, gt=0, le=30, strict=False)

    @model_validator(mode="before")
    @classmethod
    def _conditions_are_over_the_reals(cls, given: Json) -> Json:
        return {"over": "reals"} | given if given.get("fires_when") else given

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if [self.truth_table, self.expression, self.fires_when, self.reference].count(None) != 3:
            raise ValueError("give one of truth_table, expression, fires_when and reference")
        if self.over == "reals" and not (self.fires_when or self.reference):
            raise ValueError("over the reals, give fires_when or reference")
        if self.over != "reals" and (self.fires_when or self.assume):
            raise ValueError("fires_when and assume need `over: reals`")
        if self.over != "reals" and self.shape[0] > MAX_BOOLEAN_INPUTS:
            raise ValueError(f"there may be {MAX_BOOLEAN_INPUTS} Boolean inputs")
        if self.fires_when and self.shape[-1] != 1:
            raise ValueError("fires_when describes one output, so shape should end in 1")
        if len(self._activations) != len(self.shape) - 1 or set(self._activations) & {*ROUNDED}:
            raise ValueError("activations should be step, sign, relu or linear, one for each layer")
        if self.conventions.on_zero == "keeps":
            raise ValueError("a feed-forward unit has no state to keep; use fires or silent")
        return self

    @property
    def _activations(self) -> list[Activation]:
        return self.activations or [self.conventions.activation] * (len(self.shape) - 1)

    @property
    def _low_input(self) -> int:
        """The value of a Boolean input that is false."""
        return -1 if self.over == "-1/1" else 0

    @property
    def _low_output(self) -> int:
        return LOW.get(self._activations[-1], 0)

    def settle(self, context: Context) -> Self:
        _ = self._real_targets if self.over == "reals" else self._columns
        return self

    @cached_property
    def _names(self) -> list[list[str]]:
        inputs, *layers = display.layer_names(self.shape)
        return [table_of_expression(self.expression)[1] if self.expression else inputs, *layers]

    def subject(self, shown: Json) -> list[display.Block]:
        blocks: list[display.Block] = [expression_block(self.expression)] if self.expression else []
        if self.truth_table:
            tables = [self.truth_table] if isinstance(self.truth_table, str) else self.truth_table
            lows = self._low_input, self._low_output
            blocks.append(display.truth_table(self._names[0], tables, *lows))
        return blocks + display.empty_network(self._names, self._activations)

    def rules(self, shown: Json) -> list[str]:
        values = {"0/1": "0 or 1", "-1/1": "−1 (false) or 1 (true)", "reals": "any real numbers"}
        return [
            *[f"The output must fire exactly when {self.fires_when}."] * bool(self.fires_when),
            f"The inputs {', '.join(self._names[0])} are {values[self.over]}.",
            *[f"You may assume that {self.assume}."] * bool(self.assume),
            shape_in_words(self.shape, at_most=self.at_most),
            f"The activations, by layer: {', '.join(self._activations)}.",
            *sentences.units(self.conventions.bias, self.conventions.on_zero, self._activations),
            sentences.ROW_PER_UNIT,
        ]

    def form(self, context: Context) -> list[forms.FormField]:
        return [layers_field(self._names, at_most=self.at_most)]

    def read(self, answer: Json, context: Context) -> Circuit:
        activations = self.activations
        return read_circuit(answer, self.shape, self.conventions, activations, at_most=self.at_most)

    def judge(self, circuit: Circuit, context: Context) -> Verdict:
        miss = self._real_miss(circuit) if self.over == "reals" else self._boolean_miss(circuit)
        if miss is None:
            return RIGHT
        point, wanted = miss
        outputs, _, values = evaluate(circuit, point)
        right = [got if want is None else want for got, want in zip(outputs, wanted, strict=True)]
        if list(outputs) == right:
            raise ArithmeticError("the failing input that was found does not fail")
        gives = f"the network gives {listed(outputs)} but should give {listed(right)}"
        inputs = dict(zip(self._names[0], map(shown, point), strict=True))
        cells = [*inputs.values(), *(", ".join(map(shown, each)) for each in (outputs, right))]
        has_its_layers = len(values) > len(outputs) or len(self.shape) == 2
        nodes = inputs | {name: shown(value) for name, value in values.items()}
        failure = Failure(
            table=failures.table([*inputs, "Yours gives", "Should give"], [cells]),
            values=nodes if has_its_layers and len(nodes) <= failures.MAX_VALUES else None,
        )
        return wrong(f"On the input {listed(point)} {gives}.", failure)

    @cached_property
    def under_other_conventions(self) -> list[tuple[str, Self]]:
        """They keep this question's targets, whatever their conventions make of a reference."""
        found = super().under_other_conventions
        for _, other in found if self.reference else ():
            vars(other)["_reference"] = self._reference
        return found

    @cached_property
    def _reference(self) -> Circuit:
        circuit = wire(self.reference or Network(), self.conventions, "reference")
        ends = (len(circuit.inputs), len(circuit.outputs))
        if not circuit.exact or ends != (self.shape[0], self.shape[-1]):
            message = "should have the inputs and outputs of `shape`, and no sigmoid or tanh"
            raise Refusal(message, "reference")
        return circuit

    def _point(self, row: int) -> list[Rational]:
        return [bit or self._low_input for bit in row_inputs(row, self.shape[0])]

    def _values(self, circuit: Circuit) -> list[list[Number]]:
        axes = boolean_axes(self.shape[0], self._low_input)
        return [column.values() for column in GridPlan(circuit, axes).run()]

    @cached_property
    def _columns(self) -> list[list[Number | None]]:
        if self.reference:
            return [list(column) for column in self._values(self._reference)]
        given = self.truth_table or table_of_expression(self.expression or "")[0]
        tables = [given] if isinstance(given, str) else given
        if list(map(len, tables)) != [2 ** self.shape[0]] * self.shape[-1]:
            raise Refusal("should match the function's numbers of inputs and outputs", "shape")
        return [[{"1": 1, "0": self._low_output}.get(bit) for bit in table] for table in tables]

    def _boolean_miss(self, circuit: Circuit) -> Miss | None:
        for got, wanted in zip(self._values(circuit), self._columns, strict=True):
            for row, want in enumerate(wanted):
                if want is not None and want != got[row]:
                    return self._point(row), [column[row] for column in self._columns]
        return None

    @cached_property
    def _real_targets(self) -> list[str]:
        """Assertions that make t1, t2, … the right outputs."""
        inputs = numbered("x", self.shape[0])
        lines: list[str] = []
        if self.fires_when:
            fires = smt.condition(self.fires_when, inputs, "fires_when")
            outputs = [f"(ite {fires} 1.0 {smt.literal(self._low_output)})"]
        else:
            lines, outputs = smt.define(self._reference, "r")
        if self.assume:
            lines.append(f"(assert {smt.condition(self.assume, inputs, 'assume')})")
        return lines + [f"(assert (= t{n} {output}))" for n, output in enumerate(outputs, 1)]

    def _real_miss(self, circuit: Circuit) -> Miss | None:
        count, targets = self.shape[0], numbered("t", self.shape[-1])
        lines, outputs = smt.define(circuit, "u")
        differs = " ".join(f"(distinct {o} {t})" for o, t in zip(outputs, targets, strict=True))
        lines += [*self._real_targets, f"(assert (or {differs}))"]
        found = smt.satisfy(numbered("x", count) + targets, lines, self.solver_seconds)
        return None if found is None else (list(found[:count]), list(found[count:]))

    def solve(self, context: Context) -> Json:
        """Small Boolean networks of two-valued units are found by the solver."""
        if self.over == "reals" or self.shape[0] > 6 or not set(self._activations) <= LOW.keys():
            return super().solve(context)
        layers = [
            [[f"w{depth}_{unit}_{source}" for source in range(before + 1)] for unit in range(width)]
            for depth, (before, width) in enumerate(pairwise(self.shape))
        ]
        names = [name for layer in layers for unit in layer for name in unit]
        lines = [line for row in range(2 ** self.shape[0]) for line in self._demands(layers, row)]
        if (found := smt.satisfy(names, lines, self.solver_seconds)) is None:
            raise Refusal("no network of this shape computes the function; add units", "shape")
        value: dict[str, Fraction] = dict(zip(names, found, strict=True))
        sign = -CONSTANT_INPUT[self.conventions.bias]
        solved = [
            {
                "weights": [[value[name] for name in unit[1:]] for unit in layer],
                "biases": [sign * value[unit[0]] for unit in layer],
            }
            for layer in layers
        ]
        return {"layers": solved}

    def _demands(self, layers: list[list[list[str]]], row: int) -> list[str]:
        """What one row asks of the unknown weights, each unit's threshold first."""
        firing = ["true" if x == 1 else "false" for x in self._point(row)]
        low, lines = self._low_input, []
        for layer, activation in zip(layers, self._activations, strict=True):
            for threshold, *weights in layer:
                terms = zip(firing, weights, strict=True)
                total = " ".join(f"(ite {f} {w} (* {smt.literal(low)} {w}))" for f, w in terms)
                fires = smt.fires(f"(+ (- {threshold}) {total})", self.conventions.on_zero)
                lines.append(f"(define-fun f{row}{threshold} () Bool {fires})")
            firing, low = [f"f{row}{unit[0]}" for unit in layer], LOW[activation]
        for fires, column in zip(firing, self._columns, strict=True):
            if column[row] is not None:
                lines.append(f"(assert (= {fires} {str(column[row] == 1).lower()}))")
        return lines
