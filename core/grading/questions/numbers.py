"""`number` and `count`: a value that is given, or that a job computes once."""

from fractions import Fraction
from typing import Any, Literal, Self

from pydantic import model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.exact.reader import Exact
from core.grading import reading
from core.grading.question import RIGHT, Amount, Question, Verdict, wrong
from linsep.codec import Json

_USUAL_FIELDS = ("regions", "functions")


class JobToRun(Strict):
    kind: Name
    params: dict[str, Any]


class WithTolerance(Question):
    tolerance: Amount = Fraction(0)
    relative_tolerance: Amount = Fraction(0)
    """A share of the right value. The wider of the two counts."""

    def is_close(self, given: Fraction, right: Fraction) -> bool:
        return abs(given - right) <= max(self.tolerance, self.relative_tolerance * abs(right))


class OfJob(Question):
    of: JobToRun | None = None
    field: Name | None = None
    """A path in the job's result, such as `npn_classes`. By default `regions` or `functions`."""
    value: Exact | list[Exact] | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.of is None) == (self.value is None) or self.value == []:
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


class NumberQuestion(OfJob, WithTolerance):
    """A number or a list of numbers, within a stated tolerance."""

    answer_format = "a number such as 0.5 or 1/2, or a list of them if several are asked for"
    public = ("tolerance", "relative_tolerance")

    type: Literal["number"]

    def judge(self, answer: Json, context: Context) -> Verdict:
        if isinstance(self.value, Fraction):
            is_right = self.is_close(reading.number(answer), self.value)
            return RIGHT if is_right else wrong("This is not the value, within the tolerance.")
        rights = self.value or []
        marks = list(map(self.is_close, reading.vector(answer, "", len(rights)), rights))
        if all(marks):
            return RIGHT
        reason = f"Entry {marks.index(False) + 1} is the first outside the tolerance."
        return Verdict(Fraction(sum(marks), len(marks)), reason)


class CountQuestion(OfJob):
    """A whole number that a job computes."""

    answer_format = "a whole number"
    public = ()

    type: Literal["count"]
    value: Exact | None = None

    def judge(self, answer: Json, context: Context) -> Verdict:
        given = reading.whole_number(answer)
        return RIGHT if given == self.value else wrong(f"{reading.shown(given)} is not the count.")
