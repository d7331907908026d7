"""Decides separability, and has the proof checked by code that knows no solver."""

from dataclasses import replace
from fractions import Fraction

from core.base.context import Report, unreported
from core.exact.firing import Comparison
from core.threshold.proofs import (
    Certificate,
    Contradiction,
    Examples,
    RowMultiplier,
    Separation,
    TableRows,
    Verdict,
    certificate_flaw,
    wrong_rows,
)


def prove(
    examples: Examples, comparison: Comparison = ">=", report: Report = unreported
) -> Separation | Certificate:
    """A unit that gets every row right under the comparison, or a certificate that none does."""
    verdict = _decide(examples, comparison, report)
    report()
    if isinstance(verdict, Separation):
        if wrong := wrong_rows(examples, verdict.weights, verdict.threshold, comparison):
            raise ArithmeticError(f"the weights that were found get row {wrong[0]} wrong")
        return verdict
    certificate = _certificate(examples, verdict)
    if flaw := certificate_flaw(examples, certificate):
        raise ArithmeticError(f"the certificate that was found is wrong: {flaw}")
    return certificate


def _decide(examples: Examples, comparison: Comparison, report: Report) -> Verdict:
    if isinstance(examples, TableRows):
        from core.threshold.table_solver import decide_table

        verdict = decide_table(examples.table, report)
        if comparison == ">" and isinstance(verdict, Separation):
            return replace(verdict, threshold=verdict.threshold - 1)
        return verdict

    from core.threshold.point_solver import decide_points

    if comparison == ">=":
        return decide_points(examples, report)
    # w·x > θ is false exactly when -w·x >= -θ.
    verdict = decide_points(replace(examples, positive=[not p for p in examples.positive]), report)
    if isinstance(verdict, Separation):
        return Separation([-w for w in verdict.weights], -verdict.threshold, verdict.least)
    return verdict


def _certificate(examples: Examples, found: Contradiction) -> Certificate:
    def side(firing: bool) -> list[RowMultiplier]:
        return [
            RowMultiplier(row=row, multiplier=Fraction(times))
            for row, times in found.multipliers.items()
            if examples.must_fire(row) == firing
        ]

    return Certificate(positive=side(True), negative=side(False))
