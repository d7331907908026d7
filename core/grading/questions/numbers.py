"""`number` and `count`: a value that is given, or that a job computes once."""

from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.exact.algebraic import Real
from core.exact.linear import read_real
from core.exact.reader import ANSWER, PARAMETER, Exact, Notation
from core.grading import credit, forms, lists, reading, sentences
from core.grading.question import RIGHT, Amount, Question, Verdict, wrong
from core.grading.reading import Quantity
from linsep.codec import Json

_USUAL_FIELDS = ("regions", "functions")
_DECIMAL_COMMA = Notation(decimal="comma")


class JobToRun(Strict):
    kind: Name
    params: dict[str, Any]


class WithTolerance(Question):
    tolerance: Amount = Fraction(0)
    relative_tolerance: Amount = Fraction(0)
    """A share of the right value. The wider of the two counts."""

    def leeway(self, right: Real) -> Real:
        return max(self.tolerance, abs(right) * self.relative_tolerance)

    def is_close(self, given: Quantity, right: Quantity) -> bool:
        if isinstance(given, float) or isinstance(right, float):
            return given == right
        return not self.leeway(right) < abs(given - right)


class OfJob(Question):
    of: JobToRun | None = None
    field: Name | None = None
    """A path in the job's result, such as `npn_classes`. By default `regions` or `functions`."""
    value: Any = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.of is None) == (self.value is None):
            raise ValueError("give either `of`, a job, or `value`")
        return self

    def with_result(self, result: Json) -> Self:
        path = self.field or next((name for name in _USUAL_FIELDS if name in result), "?")
        try:
            value = result
            for part in path.split("."):
                value = value[int(part) if isinstance(value, list) else part]
            return self.changed(of=None, value=value)
        except (LookupError, ValueError, TypeError):
            message = f"should name a number in the job's result, which has {', '.join(result)}"
            raise Refusal(message, "field") from None

    def solve(self, context: Context) -> Json:
        return self.value


def _evaluated(written: Json) -> Quantity:
    """An instructor may also write arithmetic, such as `{{n}} * ({{n}} + 1)/2`."""
    try:
        return reading.quantity(written)
    except Refusal as refusal:
        if isinstance(written, str) and "," not in written:
            return read_real(written)
        raise ValueError(refusal.message) from None


def as_answer(written: Json) -> Json:
    """The value as a student could write it, who may not leave arithmetic undone."""
    if isinstance(written, list):
        return list(map(as_answer, written))
    with suppress(Refusal):
        reading.quantity(written)
        return written
    return reading.formula(_evaluated(written))


class NumberQuestion(OfJob, WithTolerance):
    """A number, a list of numbers or a matrix, within a stated tolerance."""

    answer_format = (
        "a number such as 0.5, 1/2, sqrt(2) or ∞; a list of them if several are asked for, and "
        "a list of rows for a matrix"
    )
    public = ("tolerance", "relative_tolerance", "unit", "labels")

    type: Literal["number"]
    unit: Name | None = None
    """Such as `bits`. An answer may have it or leave it out."""
    labels: list[Name] | None = None
    """For the entries of a list, or the columns of a matrix."""
    partial_credit: bool = True

    @field_validator("value")
    @classmethod
    def _holds_numbers(cls, value: Json) -> Json:
        if value is not None:
            rows = _rows_of(value)
            if not rows[0] or any(not isinstance(r, list) or len(r) != len(rows[0]) for r in rows):
                raise ValueError("should be a number, a list, or rows of one length")
            for cell in chain(*rows):
                _evaluated(cell)
        return value

    @cached_property
    def _rights(self) -> list[list[Quantity]]:
        return [list(map(_evaluated, row)) for row in _rows_of(self.value)]

    @property
    def _depth(self) -> int:
        """0 for a number, 1 for a list and 2 for a matrix. The form shows it, with the size."""
        return isinstance(self.value, list) and 1 + isinstance(self.value[0], list)

    def settle(self, context: Context) -> Self:
        if self.labels is not None and len(self.labels) != len(self._rights[0]):
            raise Refusal(f"should have {len(self._rights[0])} entries, as `value` has", "labels")
        return self

    def solve(self, context: Context) -> Json:
        return as_answer(self.value)

    def rules(self, shown: Json) -> list[str]:
        return [sentences.tolerance(shown), *[f"The unit is {self.unit}."] * bool(self.unit)]

    def form(self, context: Context) -> list[forms.FormField]:
        rows, columns = (_counted(len(each)) for each in (self._rights, self._rights[0]))
        if self._depth == 2:
            return [
                forms.Matrix(label="Matrix", path=[], rows=rows, columns=self.labels or columns)
            ]
        if self._depth:
            return [forms.Vector(label="Values", path=[], entries=self.labels or columns)]
        return [forms.Number(label=(self.labels or ["Value"])[0], path=[], unit=self.unit)]

    def read(self, answer: Json, context: Context) -> list[list[Quantity]]:
        """The readings of each entry."""
        height, width = len(self._rights), len(self._rights[0])
        if self._depth == 2:
            rows = enumerate(lists.grid(answer, "", height, width))
            cells = {f"[{r}][{c}]": cell for r, row in rows for c, cell in enumerate(row)}
        elif self._depth:
            cells = {f"[{c}]": cell for c, cell in enumerate(lists.entries(answer, "", width))}
        else:
            cells = {"": answer}
        # Whether `1,414` is refused cannot turn on the value, or guesses in that form were free.
        # Where only the exact value counts, nobody hits it by a reading that they did not mean.
        is_exact = not self.tolerance and not self.relative_tolerance
        readings = []
        for field, cell in cells.items():
            notations = (ANSWER, _DECIMAL_COMMA) if is_exact and "," in str(cell) else (PARAMETER,)
            readings.append([reading.quantity(cell, field, self.unit, each) for each in notations])
        return readings

    def judge(self, given: list[list[Quantity]], context: Context) -> Verdict:
        values = [
            credit.Value(any(self.is_close(x, right) for x in readings), self.is_close(0, right))
            for readings, right in zip(given, chain(*self._rights), strict=True)
        ]
        if (first := next((n for n, v in enumerate(values) if not v.is_right), None)) is None:
            return RIGHT
        if not self._depth:
            return wrong("This is not the value, within the tolerance.")
        row, column = divmod(first, len(self._rights[0]))
        place = f"Row {row + 1}, column {column + 1}" if self._depth == 2 else f"Entry {first + 1}"
        earns = self.partial_credit and any(each != given[0] for each in given)
        return Verdict(credit.share(values) * earns, f"{place} is the first outside the tolerance.")


def _rows_of(value: Json) -> list[Json]:
    if not isinstance(value, list):
        return [[value]]
    return value if value and isinstance(value[0], list) else [value]


def _counted(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]


class CountQuestion(OfJob):
    """A whole number that a job computes."""

    answer_format = "a whole number"
    public = ()

    type: Literal["count"]
    value: Exact | None = None

    @field_validator("value", mode="before")
    @classmethod
    def _may_be_arithmetic(cls, value: Json) -> Json:
        is_formula = isinstance(value, str) and "(" in value
        return _evaluated(value) if is_formula else value

    def rules(self, shown: Json) -> list[str]:
        return []

    def form(self, context: Context) -> list[forms.FormField]:
        return [forms.Number(label="Count", path=[], whole=True)]

    def read(self, answer: Json, context: Context) -> int:
        return reading.whole_number(answer)

    def judge(self, given: int, context: Context) -> Verdict:
        return RIGHT if given == self.value else wrong(f"{reading.shown(given)} is not the count.")
