"""`unit`: weights for a function."""

from fractions import Fraction
from typing import Any, Literal, Self

from pydantic import model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Strict
from core.exact.algebraic import Algebraic
from core.exact.firing import ON_ZERO, BiasSign, OnZero, comparison_of, fires
from core.exact.rationals import Rational
from core.grading import failures, forms, sentences, smt, units
from core.grading.examples import AboutTwoClasses
from core.grading.failures import Failure
from core.grading.question import BIAS, RIGHT, ZERO, Amount, Verdict, wrong
from core.grading.reading import listed, shown
from core.grading.units import Unit
from core.threshold.proofs import (
    Certificate,
    TableRows,
    net_input,
    wrong_rows,
)
from linsep.codec import Json

MAX_SLOW_ROWS = 1024
"""Through the origin, or with irrational weights, rows are worked through one at a time."""
SUBJECT = ("truth_table", "expression", "dataset", "through_origin", "conventions")


class UnitConventions(Strict):
    on_zero: Literal[OnZero, "mistake"] = "fires"
    """`fires` is >=, and `silent` is >. With `mistake`, no row may lie on the boundary."""
    bias: BiasSign = "subtracted"
    """How an answer's `bias` counts. A `threshold` is always subtracted."""


class AboutUnits(AboutTwoClasses):
    alternatives = {"on_zero": ZERO, "bias": BIAS}

    through_origin: bool = False
    """The threshold is 0. Then `on_zero` is `mistake` by default."""
    conventions: UnitConventions = UnitConventions()

    @model_validator(mode="before")
    @classmethod
    def _origin_separates_strictly(cls, given: Json) -> Json:
        if given.get("through_origin") and isinstance(own := given.get("conventions", {}), dict):
            return given | {"conventions": {"on_zero": "mistake"} | own}
        return given

    def settle(self, context: Context) -> Self:
        settled = super().settle(context)
        if self.through_origin and len(settled.examples) > MAX_SLOW_ROWS:
            raise Refusal(f"takes at most {MAX_SLOW_ROWS:,} rows", "through_origin")
        return settled

    def rules(self, shown: Json) -> list[str]:
        return super().rules(shown) + sentences.units(self._bias, self.conventions.on_zero)

    @property
    def _bias(self) -> str:
        return "none" if self.through_origin else self.conventions.bias

    def read_unit(self, answer: Json, field: str = "") -> Unit:
        unit = units.read_unit(answer, field, self.inputs, self._bias)
        if unit.sign == "=":
            raise Refusal("does not say on which side the unit fires; write >= or >", field)
        if not unit.is_rational and len(self.examples) > MAX_SLOW_ROWS:
            raise Refusal("with so many rows, write the weights without roots", field)
        return unit

    def judge_unit(self, unit: Unit) -> Verdict:
        if self.through_origin and unit.threshold != 0:
            return wrong("The boundary must pass through the origin, so the threshold must be 0.")
        if (row := self._first_wrong_row(unit)) is None:
            return RIGHT
        point, firing = self.examples.point(row), self.examples.must_fire(row)
        does = "stays silent but should fire" if firing else "fires but should stay silent"
        if self.conventions.on_zero == "mistake" and unit.net(point) == unit.threshold:
            does = "has this input on its boundary"
        net, threshold = shown(unit.net(point)), shown(unit.threshold)
        cells = [*map(shown, point), net, threshold, "fire" if firing else "stay silent"]
        failure = Failure(
            table=failures.table([*self.inputs, "Sum", "Threshold", "Should"], [cells]),
            at=failures.plotted(point, len(point)),
            boundary=failures.plotted([*unit.weights, unit.threshold], len(point)),
        )
        return wrong(
            f"On the input {listed(point)} the weighted sum is {net} "
            f"against a threshold of {threshold}, so the unit {does}.",
            failure,
        )

    def _first_wrong_row(self, unit: Unit) -> int | None:
        """An inequality's own sign counts, unless choosing it could make the question easier."""
        on_zero: str = self.conventions.on_zero
        if unit.sign and on_zero != "mistake" and not self.through_origin:
            on_zero = ON_ZERO[unit.sign]
        signs: Any = list(ON_ZERO) if on_zero == "mistake" else [comparison_of(on_zero)]
        if unit.is_rational:
            numbers: Any = unit[:2]
            rows = [wrong_rows(self.examples, numbers[0], numbers[1], sign) for sign in signs]
            return min((some[0] for some in rows if some), default=None)
        for row, firing in self._demands():
            net = unit.net(self.examples.point(row)) - unit.threshold
            if any(fires(net, sign) != firing for sign in signs):
                return row
        return None

    def _demands(self) -> list[tuple[int, bool]]:
        rows = ((row, self.examples.must_fire(row)) for row in range(len(self.examples)))
        return [(row, firing) for row, firing in rows if firing is not None]

    def _is_strict(self, firing: bool) -> bool:
        """Whether rows of this side must keep off the boundary."""
        return self.conventions.on_zero != ("fires" if firing else "silent")

    def sign_hint(self, unit: Unit) -> str | None:
        """A `threshold` is outside the conventions, but may have been meant as a bias."""
        if (
            unit.named_threshold
            and self.judge_unit(unit._replace(threshold=-unit.threshold)).credit
        ):
            return "It would be right with the opposite sign: a threshold is not an added bias."
        return None

    def proof_of_either(self, context: Context) -> dict[str, Json]:
        """A unit, or else a certificate. Through the origin, a unit or nothing."""
        from core.threshold.separability import prove

        if self.through_origin:
            return self.search([None] * (len(self.inputs) + 1)) or {}
        found = prove(self.examples, comparison_of(self.conventions.on_zero), context.report)
        if isinstance(found, Certificate):
            return {"certificate": found.model_dump()}
        threshold: Rational = found.threshold
        if self.conventions.on_zero == "mistake":
            threshold += Fraction(self._least_excess(found.weights, found.threshold)) / 2
        return units.unit_answer(found.weights, threshold, self._bias)

    def _least_excess(self, weights: list[int], threshold: int) -> Rational:
        if isinstance(self.examples, TableRows):
            return 1
        nets = (net_input(weights, point) - threshold for point in self.examples.points)
        return min((net for net in nets if net > 0), default=1)

    def search(self, bounds: list[Fraction | None], sort: str = "Real") -> dict[str, Json] | None:
        """A unit whose weights and threshold keep within these bounds, or None if there is none."""
        names = [f"w{place}" for place in range(len(bounds))]
        lines = [
            f"(assert (<= {smt.literal(-bound)} {name} {smt.literal(bound)}))"
            for name, bound in zip(names, bounds, strict=True)
            if bound is not None
        ] + [f"(assert (= {names[-1]} 0))"] * self.through_origin
        for row, firing in self._demands():
            net = smt.weighted_sum([*self.examples.point(row), -1], names)
            lines.append(f"(assert ({'<>'[firing]}{'=' * (not self._is_strict(firing))} {net} 0))")
        found = smt.satisfy(names, lines, smt.SOLVER_SECONDS, sort)
        return None if found is None else units.unit_answer(found[:-1], found[-1], self._bias)


class UnitQuestion(AboutUnits):
    """Weights and a threshold that compute a function or separate two classes."""

    answer_format = (
        '{"weights": [w1, w2, …], "threshold": t}, or "bias" in place of "threshold", or an '
        "inequality such as x1 + 2x2 >= 1"
    )
    public = (*SUBJECT, "integer", "max_weight", "max_threshold")

    type: Literal["unit"]
    integer: bool = False
    """The weights and the threshold must be whole numbers."""
    max_weight: Amount | None = None
    max_threshold: Amount | None = None

    def rules(self, shown: Json) -> list[str]:
        bounded = {"max_weight": "Each weight", "max_threshold": "The threshold"}
        limits = [f"{what} lies within ±{shown[n]}." for n, what in bounded.items() if n in shown]
        return super().rules(shown) + ["Use whole numbers only."] * self.integer + limits

    def form(self, context: Context) -> list[forms.FormField]:
        return units.unit_fields(self.inputs, self._bias, [])

    def read(self, answer: Json, context: Context) -> Unit:
        return self.read_unit(answer)

    def judge(self, given: Unit, context: Context) -> Verdict:
        return wrong(breach) if (breach := self._breach(given)) else self.judge_unit(given)

    def hint(self, answer: Json, given: Unit, context: Context) -> str | None:
        if self._breach(given):
            return None
        return super().hint(answer, given, context) or self.sign_hint(given)

    def _bounds(self) -> list[Fraction | None]:
        return [*[self.max_weight] * len(self.inputs), self.max_threshold]

    def _breach(self, unit: Unit) -> str | None:
        for value, bound in zip([*unit.weights, unit.threshold], self._bounds(), strict=True):
            if self.integer and (isinstance(value, Algebraic) or value.denominator != 1):
                return f"{shown(value)} is not a whole number, as this question requires."
            if bound is not None and (value < -bound or -value < -bound):
                return f"{shown(value)} lies outside the allowed range of ±{shown(bound)}."
        return None

    def solve(self, context: Context) -> Json:
        if "weights" not in (unit := self.proof_of_either(context)):
            raise Refusal("no unit computes this; ask a `network` or a `separable` question")
        if self.judge(self.read_unit(unit), context).credit:
            return unit
        if not (bounded := self.search(self._bounds(), "Int" if self.integer else "Real")):
            raise Refusal("no unit within the bounds computes this; widen them")
        return bounded
