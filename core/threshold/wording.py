"""Inequalities and proofs, written out as on a blackboard."""

from collections.abc import Sequence

from core.exact.firing import Comparison
from core.exact.rationals import Rational
from core.threshold.proofs import Certificate, Examples, RowMultiplier, side_sums
from linsep.codec import exact_text

MAX_LISTED_ROWS = 64
MAX_WRITTEN_TERMS = 24
MAX_WRITTEN_DIGITS = 30
_OPPOSITE = {">=": "<", ">": "<="}


def inequalities(examples: Examples, comparison: Comparison) -> list[str] | None:
    """What each row asks of the weights, a line per row. None if that is too much to read."""
    rows = range(len(examples))
    if len(rows) > MAX_LISTED_ROWS or not all(_is_short(examples.point(row)) for row in rows):
        return None
    lines = []
    for row in rows:
        point, firing = examples.point(row), examples.must_fire(row)
        asks = "either: no condition"
        if firing is not None:
            asks = f"{firing:d}: {_inequality(point, 1, firing, comparison)}"
        lines.append(f"row {row}, ({', '.join(map(exact_text, point))}) → {asks}")
    return lines


def rule(
    weights: Sequence[Rational], threshold: Rational, comparison: Comparison, names: Sequence[str]
) -> str:
    if not _is_short([*weights, threshold]):
        return f"The unit fires exactly when w·x {comparison} threshold."
    net = _linear(weights, names)
    return f"The unit fires exactly when {net} {comparison} {exact_text(threshold)}."


def contradiction(examples: Examples, certificate: Certificate, comparison: Comparison) -> str:
    """The sum of each side of a valid certificate, in a sentence each."""
    sums, total = side_sums(examples, certificate.positive)
    terms = [*certificate.positive, *certificate.negative]
    if not _is_short([*sums, total]):
        return (
            f"Times their multipliers, the inequalities of {_rows(certificate.positive)} that "
            f"must fire add up to s·w {comparison} t·θ, for some vector s and number t. Those of "
            f"{_rows(certificate.negative)} that must stay silent add up to "
            f"s·w {_OPPOSITE[comparison]} t·θ with the same s and t, which is a contradiction."
        )
    in_full = all(_is_short([*examples.point(term.row), term.multiplier]) for term in terms)
    sentences = []
    for side, firing in (certificate.positive, True), (certificate.negative, False):
        demand = f"{_rows(side).capitalize()} must {'fire' if firing else 'stay silent'}"
        summed = _inequality(sums, total, firing, comparison)
        if len(side) == 1 and total == 1:
            sentences.append(f"{demand}, so {summed}")
        elif in_full:
            parts = _listed([_term(examples, term, firing, comparison) for term in side])
            verb = "this is" if len(side) == 1 else "these add up to"
            sentences.append(f"{demand}, so {parts}; {verb} {summed}")
        else:
            sentences.append(f"{demand}; times the multipliers, that adds up to {summed}")
    return ". ".join(sentences) + ", which is a contradiction."


def _term(examples: Examples, term: RowMultiplier, firing: bool, comparison: Comparison) -> str:
    inequality = _inequality(examples.point(term.row), 1, firing, comparison)
    return inequality if term.multiplier == 1 else f"{exact_text(term.multiplier)} × ({inequality})"


def _inequality(
    point: Sequence[Rational], thresholds: Rational, firing: bool, comparison: Comparison
) -> str:
    net = _linear(point, [f"w{place + 1}" for place in range(len(point))])
    return f"{net} {comparison if firing else _OPPOSITE[comparison]} {_linear([thresholds], 'θ')}"


def _linear(coefficients: Sequence[Rational], names: Sequence[str]) -> str:
    """Such as `w1 - 2·w3`."""
    text = ""
    for coefficient, name in zip(coefficients, names, strict=True):
        if coefficient:
            size = max(coefficient, -coefficient)
            signs = (" + ", " - ") if text else ("", "-")
            factor = "" if size == 1 else f"{exact_text(size)}·"
            text += signs[coefficient < 0] + factor + name
    return text or "0"


def _rows(side: Sequence[RowMultiplier]) -> str:
    if len(side) > MAX_WRITTEN_TERMS:
        return f"the {len(side)} listed rows"
    return f"{'row' if len(side) == 1 else 'rows'} {_listed([str(term.row) for term in side])}"


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def _is_short(numbers: Sequence[Rational]) -> bool:
    return len(numbers) <= MAX_WRITTEN_TERMS and all(
        max(abs(number.numerator), number.denominator) < 10**MAX_WRITTEN_DIGITS
        for number in numbers
    )
