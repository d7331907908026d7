"""`margin`: the separator of the greatest margin, its margin, and its support vectors."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Strict
from core.data.source import DatasetSource, ExactDataset
from core.exact.algebraic import Real, square_root
from core.exact.firing import BiasSign
from core.grading import credit, display, failures, forms, lists, reading, sentences, units
from core.grading.examples import exact_rows, written_out
from core.grading.failures import Failure
from core.grading.question import BIAS, RIGHT, Amount, Verdict
from core.grading.questions.numbers import WithTolerance
from core.grading.units import Unit
from core.grading.widest import Separator, widest
from linsep.codec import Json

MAX_ROWS, MAX_FEATURES = 200, 10
_OTHER_PARTS = ("margin", "support_vectors", "support vectors")
_DIGITS = 10**40


class MarginConventions(Strict):
    bias: BiasSign = "added"
    margin: Literal["distance", "width"] = "distance"
    """From the separator to the nearest point, or twice that."""


class MarginQuestion(WithTolerance):
    """The hard-margin separator of two classes, in any scale."""

    answer_format = (
        'an object with what `ask` lists: "separator" is {"weights": […], "bias": b} or an '
        'equation such as x1 + x2 = 3, "margin" is a number, and "support_vectors" lists points '
        "or rows from 0"
    )
    public = ("dataset", "ask", "through_origin", "conventions", "tolerance", "relative_tolerance")
    alternatives = {
        "bias": BIAS,
        "margin": {
            "distance": "the margin were the distance from the separator to the nearest point",
            "width": "the margin were the whole width between the classes",
        },
    }

    type: Literal["margin"]
    dataset: DatasetSource
    ask: list[Literal["separator", "margin", "support_vectors"]] = Field(
        ["separator", "margin", "support_vectors"], min_length=1
    )
    through_origin: bool = False
    tolerance: Amount = Fraction(1, 200)
    partial_credit: bool = True
    conventions: MarginConventions = MarginConventions()

    def settle(self, context: Context) -> Self:
        settled = self.changed(dataset=written_out(self.dataset, context, exact=True))
        data = settled._data
        if len(data.classes) != 2 or len(data.rows) > MAX_ROWS or len(data.features) > MAX_FEATURES:
            limits = f"at most {MAX_ROWS} rows and {MAX_FEATURES} features"
            raise Refusal(f"needs two classes, with {limits}", "dataset")
        margin = settled._margin
        if "margin" in self.ask and not 2 * self.leeway(margin) < margin:
            raise Refusal(f"is too wide for a margin of {float(margin):.2g}; lower it", "tolerance")
        return settled

    @cached_property
    def _data(self) -> ExactDataset:
        return exact_rows(self.dataset)

    def _widest(self, rows: list[int]) -> Separator | None:
        points, positive = self._data.rows, self._data.positive
        sides = ([points[row] for row in rows if positive[row] == side] for side in (True, False))
        return widest(*sides, through_origin=self.through_origin)

    @cached_property
    def _truth(self) -> Separator:
        if not (found := self._widest(list(range(len(self._data.rows))))):
            where = " through the origin" * self.through_origin
            raise Refusal(f"no hyperplane{where} separates its classes", "dataset")
        return found

    @cached_property
    def _margin(self) -> Real:
        times = 4 if self.conventions.margin == "width" else 1
        square = Fraction(times) / sum(weight**2 for weight in self._truth.weights)
        try:
            return square_root(square)
        except ValueError:  # too long to factorise, and to type
            return Fraction(math.isqrt(int(square * _DIGITS**2)), _DIGITS)

    @cached_property
    def _on_margin(self) -> list[int]:
        unit, rows = Unit(*self._truth), enumerate(self._data.rows)
        return [row for row, point in rows if unit.net(point) - unit.threshold in (1, -1)]

    @property
    def _bias(self) -> str:
        return "none" if self.through_origin else self.conventions.bias

    @property
    def _inputs(self) -> list[str]:
        return [feature.name for feature in self._data.features]

    def solve(self, context: Context) -> Json:
        parts = {
            "separator": units.unit_answer(*self._truth, self._bias),
            "margin": reading.formula(self._margin),
            "support_vectors": [list(self._data.rows[row]) for row in self._on_margin],
        }
        return {name: parts[name] for name in self.ask}

    def subject(self, shown: Json) -> list[display.Block]:
        return display.data_and_plot(shown["dataset"], self._data.rows)

    def rules(self, shown: Json) -> list[str]:
        distance = "the distance from the separator to the nearest point"
        notes = {
            "separator": "Any positive multiple of the weights and bias will do. They are "
            "compared once the largest weight is scaled to 1.",
            "margin": f"The margin is {'twice ' * (self.conventions.margin == 'width')}{distance}.",
            "support_vectors": "The support vectors are the points nearest to the separator. "
            "Those that it does not depend on may be left out.",
        }
        return [
            sentences.positive_class(shown["dataset"]["labels"], self._data.positive),
            sentences.units(self._bias, "fires")[0],
            *(notes[name] for name in self.ask),
            sentences.tolerance(shown),
        ]

    def form(self, context: Context) -> list[forms.FormField]:
        point = forms.Vector(label="Point", path=[], entries=self._inputs)
        parts: dict[str, list[forms.FormField]] = {
            "separator": units.unit_fields(self._inputs, self._bias, ["separator"]),
            "margin": [forms.Number(label="Margin", path=["margin"])],
            "support_vectors": [
                forms.TableField(label="Support vectors", path=["support_vectors"], columns=[point])
            ],
        }
        return [field for name in self.ask for field in parts[name]]

    def read(self, answer: Json, context: Context) -> dict[str, Json]:
        answer = reading.structure(answer)
        if isinstance(answer, dict) and "separator" not in map(reading.folded, answer):
            # The separator's own fields may stand beside the other parts.
            rest = {n: v for n, v in answer.items() if reading.folded(n) in _OTHER_PARTS}
            answer = rest | {
                "separator": {n: v for n, v in answer.items() if n not in rest} or None
            }
        given = dict(reading.parts(answer, self.ask))
        if "separator" in given:
            given["separator"] = units.read_unit(
                given["separator"], "separator", self._inputs, self._bias
            )
        if "margin" in given:
            given["margin"] = reading.quantity(given["margin"], "margin")
        if "support_vectors" in given:
            given["support_vectors"] = lists.row_set(
                given["support_vectors"], "support_vectors", self._data.rows
            )
        return given

    def judge(self, given: dict[str, Json], context: Context) -> Verdict:
        flaws, is_free, failure = [], False, None
        if "separator" in given and (flaw := self._separator_flaw(given["separator"])):
            flaws.append(flaw)
            weights, threshold = given["separator"][:2]
            failure = Failure(boundary=failures.plotted([*weights, threshold], len(weights)))
        if "margin" in given and not self.is_close(given["margin"], self._margin):
            flaws.append("This is not the margin, within the tolerance.")
        if (rows := given.get("support_vectors")) is not None:
            if not self._are_support(rows):
                flaws.append("These are not the support vectors.")
            else:  # to list every point takes no work
                is_free = len(rows) == len(self._data.rows)
        if not flaws:
            return RIGHT
        marks = [credit.Value(False, False)] * len(flaws) + [credit.Value(True, True)] * is_free
        marks += [credit.Value(True, False)] * (len(given) - len(marks))
        return Verdict(credit.share(marks) * self.partial_credit, " ".join(flaws), failure)

    def _are_support(self, rows: frozenset[int]) -> bool:
        nearest = set(self._on_margin)
        return rows == nearest or (rows < nearest and self._widest(sorted(rows)) == self._truth)

    def _separator_flaw(self, unit: Unit) -> str | None:
        true = [*self._truth.weights, self._truth.threshold]
        numbers = [*unit.weights, unit.threshold]
        largest = max(range(len(unit.weights)), key=lambda place: abs(true[place]))
        scale = numbers[largest] if true[largest] > 0 else -numbers[largest]
        side = -1 if unit.sign == "=" and scale < 0 else 1  # an equation has no positive side
        for point, positive in zip(self._data.rows, self._data.positive, strict=True):
            if not (unit.net(point) - unit.threshold) * (side if positive else -side) > 0:
                return f"The separator does not have {reading.listed(point)} on its own side."
        scale *= side
        for number, right in zip(numbers, true, strict=True):
            ratio = right / abs(true[largest])
            if scale * self.leeway(ratio) < abs(side * number - scale * ratio):
                return "This separates the classes, but not with the greatest margin."
        return None
