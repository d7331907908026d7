"""What `threshold.check` answers: about a function or data set, and about given weights."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from pydantic import Field

from core.base.context import Report
from core.base.values import Count, Output, Strict
from core.exact.firing import Comparison
from core.exact.rationals import Rational
from core.exact.reader import Exact
from core.threshold.proofs import (
    Certificate,
    Examples,
    LabelledPoints,
    RowMultiplier,
    Separation,
    TableRows,
    side_sums,
)
from core.threshold.properties import (
    ChowParameters,
    Unateness,
    chow_parameters,
    shortest_formula,
    unateness,
)
from core.threshold.separability import prove
from core.threshold.truth_tables import (
    MAX_INPUTS,
    computed_table,
    differing_rows,
    input_count,
    input_names,
    row_inputs,
)
from linsep.codec import exact_text

MAX_FORMULA_INPUTS = 8
MAX_PLOTTED_FEATURES = 3
MAX_PLOTTED_ROWS = 2000


class ThresholdUnit(Strict):
    weights: list[Exact] = Field(max_length=MAX_INPUTS)
    threshold: Exact


class LabelledPoint(Output):
    point: list[Exact]
    positive: bool


class _FunctionReport(Output):
    inputs: list[str]
    """Their names, in the order of the weights."""
    comparison: Comparison
    explanation: str
    truth_table: str | None = None
    chow_parameters: ChowParameters | None = None
    unateness: list[Unateness] | None = None
    """For each input: turning it on can raise the output, lower it, do both or do neither.
    With don't-cares, an input that changes nothing among the known rows is `undetermined`."""
    unused_inputs: list[str] | None = None


class SeparabilityReport(_FunctionReport):
    separable: bool
    weights: list[Count] | None = None
    threshold: Count | None = None
    least_weights: bool | None = None
    """Whether it is proved that no integer weights have a smaller Σ|w|."""
    certificate: Certificate | None = None
    inequalities: list[str] | None = None
    """A line per row, for up to 64 rows."""
    points: list[LabelledPoint] | None = None
    """A data set that is small enough to draw."""


class TellingInput(Output):
    row: int
    inputs: list[int]
    output: int
    other_output: int


class ComputedFunctionReport(_FunctionReport):
    expression: str | None
    """The shortest OR of ANDs, for up to 8 inputs."""
    rows_on_threshold: int
    """Rows with w·x = threshold, on which `>=` and `>` differ."""
    same_region: bool | None = None
    """Whether `other` computes the same function."""
    differing_rows: int | None = None
    telling_input: TellingInput | None = None
    """The first row on which the two differ."""


def separability_report(
    examples: Examples, names: Sequence[str], comparison: Comparison, report: Report
) -> SeparabilityReport:
    proof = prove(examples, comparison, report)
    shared: dict[str, Any] = {
        "inputs": list(names),
        "comparison": comparison,
        "inequalities": inequalities(examples, comparison),
        **(
            _table_facts(examples.table, names)
            if isinstance(examples, TableRows)
            else {"points": _drawable(examples)}
        ),
    }
    if isinstance(proof, Separation):
        return SeparabilityReport(
            separable=True,
            weights=proof.weights,
            threshold=proof.threshold,
            least_weights=proof.least,
            explanation=rule(proof.weights, proof.threshold, comparison, names),
            **shared,
        )
    explanation = contradiction(examples, proof, comparison)
    return SeparabilityReport(separable=False, certificate=proof, explanation=explanation, **shared)


def computed_function_report(
    unit: ThresholdUnit, other: ThresholdUnit | None, comparison: Comparison
) -> ComputedFunctionReport:
    names = input_names(len(unit.weights))
    weak = computed_table(unit.weights, unit.threshold, ">=")
    strict = computed_table(unit.weights, unit.threshold, ">")
    table = weak if comparison == ">=" else strict
    facts = _table_facts(table, names)
    facts["explanation"] = rule(unit.weights, unit.threshold, comparison, names)
    if other is not None:
        facts |= _comparison_facts(
            table, computed_table(other.weights, other.threshold, comparison)
        )
    is_small = len(names) <= MAX_FORMULA_INPUTS
    return ComputedFunctionReport(
        inputs=names,
        comparison=comparison,
        expression=shortest_formula(table, facts["unateness"], names) if is_small else None,
        rows_on_threshold=len(differing_rows(weak, strict)),
        **facts,
    )


def _table_facts(table: str, names: Sequence[str]) -> dict[str, Any]:
    kinds = unateness(table)
    return {
        "truth_table": table,
        "chow_parameters": chow_parameters(table),
        "unateness": kinds,
        "unused_inputs": [
            name for name, kind in zip(names, kinds, strict=True) if kind == "unused"
        ],
    }


def _comparison_facts(table: str, other_table: str) -> dict[str, Any]:
    rows = differing_rows(table, other_table)
    facts: dict[str, Any] = {"same_region": not len(rows), "differing_rows": len(rows)}
    if not len(rows):
        return facts | {"explanation": "Both compute the same function, so they share a region."}
    row = int(rows[0])
    inputs = row_inputs(row, input_count(table))
    return facts | {
        "telling_input": TellingInput(
            row=row, inputs=inputs, output=int(table[row]), other_output=int(other_table[row])
        ),
        "explanation": (
            f"They lie in different regions: on the input ({', '.join(map(str, inputs))}) the "
            f"first gives {table[row]} and the other gives {other_table[row]}."
        ),
    }


def _drawable(examples: LabelledPoints) -> list[LabelledPoint] | None:
    if len(examples) > MAX_PLOTTED_ROWS or len(examples.names) > MAX_PLOTTED_FEATURES:
        return None
    return [
        LabelledPoint(point=list(map(Fraction, point)), positive=positive)
        for point, positive in zip(examples.points, examples.positive, strict=True)
    ]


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
