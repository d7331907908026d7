"""`separable`: whether one unit can separate two classes, with the student's own proof."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, Self

from core.base.context import Context
from core.base.errors import Refusal
from core.exact.rationals import Rational
from core.grading import forms, lists, reading, smt, units
from core.grading.question import RIGHT, Share, Verdict, wrong
from core.grading.questions.unit import SUBJECT, AboutUnits
from core.grading.reading import listed
from core.grading.units import Unit
from core.threshold.proofs import (
    Certificate,
    LabelledPoints,
    RowMultiplier,
    certificate_flaw,
)
from linsep.codec import Json

_SIDES = {"positive": True, "negative": False}


class _Claim(NamedTuple):
    separable: bool
    proof: Unit | Certificate | None


class SeparableQuestion(AboutUnits):
    """Whether one unit can compute a function or separate two classes."""

    answer_format = (
        'yes or no; with a proof, {"separable": "yes", "weights": […], "threshold": t} or '
        '{"separable": "no", "certificate": {"positive": [{"row": r, "multiplier": m}, …], '
        '"negative": […]}}, with rows from 0 or as inputs such as 01'
    )
    public = (*SUBJECT, "proof", "claim_credit")

    type: Literal["separable"]
    proof: bool = False
    """Whether a proof is required. One that is given is always checked."""
    claim_credit: Share = Fraction(0)
    """For the right yes or no with a proof that fails."""

    def settle(self, context: Context) -> Self:
        settled = super().settle(context)
        return settled.changed(solution=settled.solve(context))

    def solve(self, context: Context) -> Json:
        proof = self.proof_of_either(context) or self._origin_certificate()
        return {"separable": "weights" in proof} | proof

    def _origin_certificate(self) -> dict[str, Json]:
        """By Motzkin's theorem, there is one whenever there are no weights."""
        demands = self._demands()
        names = [f"m{row}" for row, _ in demands]
        signed = [[x if side else -x for x in self.examples.point(row)] for row, side in demands]
        strict = smt.weighted_sum([int(self._is_strict(side)) for _, side in demands], names)
        lines = [f"(assert (>= {name} 0))" for name in names] + [f"(assert (= {strict} 1))"]
        for column in zip(*signed, strict=True):
            lines.append(f"(assert (= {smt.weighted_sum(column, names)} 0))")
        found = list(zip(demands, smt.satisfy(names, lines, smt.SOLVER_SECONDS) or [], strict=True))
        sides = {
            name: [{"row": row, "multiplier": m} for (row, side), m in found if m and side == own]
            for name, own in _SIDES.items()
        }
        return {"certificate": sides}

    def rules(self, shown: Json) -> list[str]:
        totals = "" if self.through_origin else ", with the same total of multipliers"
        proof = (
            "Prove yes by weights. Prove no by multiples of positive rows and of negative rows "
            f"that add up to the same point{totals}. Name a row by its inputs, or by its number "
            "from 0."
        )
        return super().rules(shown) + [proof] * self.proof

    def form(self, context: Context) -> list[forms.FormField]:
        claim = forms.yes_or_no("Separable", ["separable"])
        if not self.proof:
            return [claim]
        yes, no = (forms.When(path=claim.path, value=value) for value in ("yes", "no"))
        columns: list[forms.Cell] = [
            forms.TextField(label="Row", path=["row"]),
            forms.Number(label="Multiplier", path=["multiplier"], optional=True),
        ]
        sides = [
            forms.TableField(
                label=f"{n.title()} rows", path=["certificate", n], columns=columns, when=no
            )
            for n in _SIDES
        ]
        return [claim, *units.unit_fields(self.inputs, self._bias, [], when=yes), *sides]

    def read(self, answer: Json, context: Context) -> _Claim:
        claim = self._read_claim(answer)
        if self.proof and claim.proof is None:
            needed = "weights" if claim.separable else "certificate"
            raise Refusal("is missing, and a proof is required", needed)
        return claim

    def judge(self, given: _Claim, context: Context) -> Verdict:
        if isinstance(given.proof, Unit):
            proved = self.judge_unit(given.proof)
        elif given.proof:
            flaw = self._certificate_flaw(given.proof)
            proved = wrong(f"The certificate proves nothing: {flaw[:500]}.") if flaw else RIGHT
        if given.proof and proved.credit:
            return RIGHT
        is_true = given.separable == self._read_claim(self.solution or self.solve(context))[0]
        if given.proof:
            return replace(proved, credit=self.claim_credit * is_true)
        return RIGHT if is_true else wrong("No: think again about whether one line can do it.")

    def hint(self, answer: Json, given: _Claim, context: Context) -> str | None:
        if not isinstance(given.proof, Unit):
            return None
        return super().hint(answer, given, context) or self.sign_hint(given.proof)

    def _read_claim(self, answer: Json) -> _Claim:
        if not isinstance(answer := reading.structure(answer), dict):
            return _Claim(reading.yes_or_no(answer), None)
        given = reading.fields(answer, "", ["separable"], [*units.NAMES, "unit", "certificate"])
        separable = reading.yes_or_no(given.pop("separable"), "separable")
        if not given:
            return _Claim(separable, None)
        if ("certificate" in given) == separable or (not separable and len(given) > 1):
            raise Refusal("prove yes by `weights` and `threshold`, and no by a `certificate`")
        if not separable:
            return _Claim(False, self._read_certificate(given["certificate"]))
        is_one = list(given) == ["unit"]
        return _Claim(True, self.read_unit(given["unit"] if is_one else given, "unit" * is_one))

    def _read_certificate(self, answer: Json) -> Certificate:
        """A bare row has the multiplier 1. Through the origin, one side may be enough."""
        given = reading.fields(
            answer, "certificate", [] if self.through_origin else [*_SIDES], [*_SIDES]
        )
        sides: dict[str, list[RowMultiplier]] = {name: [] for name in _SIDES}
        for name, terms in given.items():
            for field, term in lists.members(terms, f"certificate.{name}", points=True):
                cells = term if isinstance(term, dict) else {"row": term}
                cells = reading.fields(cells, field, ["row"], ["multiplier"])
                row = self._read_row(cells["row"], f"{field}.row", _SIDES[name])
                times = reading.number(cells.get("multiplier", 1), f"{field}.multiplier")
                sides[name].append(RowMultiplier(row=row, multiplier=times))
        return Certificate(**sides)

    def _read_row(self, given: Json, field: str, firing: bool) -> int:
        if isinstance(self.examples, LabelledPoints):
            return lists.row_named(given, field, self.examples.points, self._rows_by_side[firing])
        return lists.table_row_named(given, field, len(self.inputs))

    @cached_property
    def _rows_by_side(self) -> dict[bool, set[int]]:
        return {own: {row for row, side in self._demands() if side == own} for own in (True, False)}

    def _certificate_flaw(self, certificate: Certificate) -> str | None:
        if not self.through_origin:
            return certificate_flaw(self.examples, certificate)
        excess: list[Rational] = [0] * len(self.inputs)
        is_strict = False
        for name, firing in _SIDES.items():
            for term in getattr(certificate, name):
                if term.row not in self._rows_by_side[firing] or term.multiplier < 0:
                    return f"row {term.row} should be {name}, with a multiplier of 0 or more"
                is_strict |= bool(term.multiplier) and self._is_strict(firing)
                for place, x in enumerate(self.examples.point(term.row)):
                    excess[place] += term.multiplier * (x if firing else -x)
        if any(excess):
            return f"the two sides differ by {listed(excess)}, and must be equal"
        return None if is_strict else "it uses no row that must keep off the boundary"
