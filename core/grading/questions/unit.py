"""`unit`: weights for a function. `separable`: whether there are any."""

from fractions import Fraction
from typing import Literal, Self

from core.base.context import Context
from core.base.errors import Refusal
from core.grading import reading, smt
from core.grading.examples import AboutTwoClasses
from core.grading.question import BIAS, RIGHT, ZERO, Amount, Share, Verdict, wrong
from core.grading.reading import listed, shown
from core.threshold.proofs import (
    Certificate,
    RowMultiplier,
    certificate_flaw,
    net_input,
    wrong_rows,
)
from linsep.codec import Json

_SUBJECT = ("truth_table", "expression", "dataset", "conventions")
_UNIT = ("weights", "threshold", "bias")


class _AboutUnits(AboutTwoClasses):
    alternatives = {"on_zero": ZERO, "bias": BIAS}

    def read_unit(self, given: dict[str, Json]) -> tuple[list[Fraction], Fraction]:
        if "weights" not in given or ("threshold" in given) == ("bias" in given):
            raise Refusal("give `weights`, and either `threshold` or `bias`")
        weights = reading.vector(given["weights"], "weights", len(self.examples.names))
        if "threshold" in given:
            return weights, reading.number(given["threshold"], "threshold")
        bias = reading.number(given["bias"], "bias")
        return weights, -bias if self.conventions.bias == "added" else bias

    def failure(self, weights: list[Fraction], threshold: Fraction) -> str | None:
        if not (rows := wrong_rows(self.examples, weights, threshold, self.comparison)):
            return None
        point, firing = self.examples.point(rows[0]), self.examples.must_fire(rows[0])
        does = "stays silent but should fire" if firing else "fires but should stay silent"
        return (
            f"On the input {listed(point)} the weighted sum is {shown(net_input(weights, point))} "
            f"against a threshold of {shown(threshold)}, so the unit {does}."
        )

    def grade(self, answer: Json, context: Context) -> Verdict:
        """A `threshold` is outside the conventions, but may have been meant as a bias."""
        verdict = super().grade(answer, context)
        given = reading.structure(answer)
        if verdict.credit < 1 and isinstance(given, dict) and given.get("threshold") is not None:
            opposite = given | {"threshold": -reading.number(given["threshold"])}
            if self.judge(opposite, context).credit == 1:
                hint = "It would be right with the opposite sign: a threshold is not an added bias."
                return Verdict(verdict.credit, f"{verdict.reason} {hint}")
        return verdict

    def proof_of_either(self, context: Context) -> dict[str, Json]:
        from core.threshold.separability import prove

        found = prove(self.examples, self.comparison, context.report)
        if isinstance(found, Certificate):
            return {"certificate": found.model_dump()}
        return {"weights": found.weights, "threshold": found.threshold}


class UnitQuestion(_AboutUnits):
    """Weights and a threshold that compute a function or separate two classes."""

    answer_format = '{"weights": [w1, w2, …], "threshold": t}, or "bias" in place of "threshold"'
    public = (*_SUBJECT, "integer", "max_weight", "max_threshold")

    type: Literal["unit"]
    integer: bool = False
    """The weights and the threshold must be whole numbers."""
    max_weight: Amount | None = None
    max_threshold: Amount | None = None

    def judge(self, answer: Json, context: Context) -> Verdict:
        weights, threshold = self.read_unit(reading.fields(answer, "", _UNIT[:1], _UNIT[1:]))
        reason = self._breach([*weights, threshold]) or self.failure(weights, threshold)
        return wrong(reason) if reason else RIGHT

    def _bounds(self) -> list[Fraction | None]:
        return [*[self.max_weight] * len(self.examples.names), self.max_threshold]

    def _breach(self, numbers: list[Fraction]) -> str | None:
        for value, bound in zip(numbers, self._bounds(), strict=True):
            if self.integer and value.denominator != 1:
                return f"{shown(value)} is not a whole number, as this question requires."
            if bound is not None and abs(value) > bound:
                return f"{shown(value)} lies outside the allowed range of ±{shown(bound)}."
        return None

    def solve(self, context: Context) -> Json:
        if "certificate" in (unit := self.proof_of_either(context)):
            raise Refusal("no unit computes this; ask a `network` or a `separable` question")
        return unit if self.judge(unit, context).credit else self._solve_within_bounds()

    def _solve_within_bounds(self) -> Json:
        names = [f"w{place}" for place in range(len(self._bounds()))]
        lines = [
            f"(assert (<= {smt.literal(-bound)} {name} {smt.literal(bound)}))"
            for name, bound in zip(names, self._bounds(), strict=True)
            if bound is not None
        ]
        for row in range(len(self.examples)):
            if (firing := self.examples.must_fire(row)) is not None:
                terms = zip([*self.examples.point(row), -1], names, strict=True)
                net = f"(+ 0 {' '.join(f'(* {smt.literal(x)} {w})' for x, w in terms if x)})"
                fires = smt.fires(net, self.conventions.on_zero)
                lines.append(f"(assert {fires})" if firing else f"(assert (not {fires}))")
        found = smt.satisfy(names, lines, smt.SOLVER_SECONDS, "Int" if self.integer else "Real")
        if found is None:
            raise Refusal("no unit within the bounds computes this; widen them")
        return {"weights": found[:-1], "threshold": found[-1]}


class SeparableQuestion(_AboutUnits):
    """Whether one unit can compute a function or separate two classes."""

    answer_format = (
        'yes or no; with a proof, {"separable": "yes", "weights": […], "threshold": t} or '
        '{"separable": "no", "certificate": {"positive": [{"row": r, "multiplier": m}, …], '
        '"negative": […]}}, with rows from 0'
    )
    public = (*_SUBJECT, "proof", "claim_credit")

    type: Literal["separable"]
    proof: bool = False
    """Whether a proof is required. One that is given is always checked."""
    claim_credit: Share = Fraction(0)
    """For the right yes or no with a proof that fails."""

    def solve(self, context: Context) -> Json:
        proof = self.proof_of_either(context)
        return {"separable": "weights" in proof} | proof

    def judge(self, answer: Json, context: Context) -> Verdict:
        claim, given = self._read(answer)
        if given and ("certificate" in given) == claim:
            raise Refusal("prove yes by `weights` and `threshold`, and no by a `certificate`")
        if not given and self.proof:
            raise Refusal(f"a proof is required: add {'weights' if claim else 'a certificate'}")
        if given and claim:
            flaw = self.failure(*self.read_unit(given))
        elif given:
            flaw = certificate_flaw(self.examples, _read_certificate(given["certificate"]))
            flaw = flaw and f"The certificate proves nothing: {flaw[:500]}."
        if given and not flaw:
            return RIGHT
        is_true = claim == self._read(self.solution or self.solve(context))[0]
        if given:
            return Verdict(self.claim_credit * is_true, flaw or "")
        return RIGHT if is_true else wrong("No: think again about whether one line can do it.")

    def settle(self, context: Context) -> Self:
        settled = super().settle(context)
        return settled.changed(solution=settled.solve(context))

    def _read(self, answer: Json) -> tuple[bool, dict[str, Json]]:
        if not isinstance(answer := reading.structure(answer), dict):
            return reading.yes_or_no(answer), {}
        given = reading.fields(answer, "", ["separable"], [*_UNIT, "certificate"])
        return reading.yes_or_no(given.pop("separable"), "separable"), given


def _read_certificate(answer: Json) -> Certificate:
    """A bare row number has the multiplier 1."""
    sides: dict[str, list[RowMultiplier]] = {}
    for name, terms in reading.fields(answer, "certificate", ["positive", "negative"]).items():
        sides[name] = []
        for index, term in enumerate(reading.items(terms, f"certificate.{name}")):
            field = f"certificate.{name}[{index}]"
            term = term if isinstance(term, dict) else {"row": term}
            given = reading.fields(term, field, ["row"], ["multiplier"])
            row = reading.whole_number(given["row"], f"{field}.row")
            times = reading.number(given.get("multiplier", 1), f"{field}.multiplier")
            sides[name].append(RowMultiplier(row=row, multiplier=times))
    return Certificate(**sides)
