"""What `threshold.check` answers: about a function or data set, and about given weights."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from pydantic import Field

from core.base.context import Report
from core.base.values import Count, Output, Strict
from core.exact.firing import Comparison
from core.exact.reader import Exact
from core.threshold import wording
from core.threshold.proofs import Certificate, Examples, LabelledPoints, Separation, TableRows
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
        "inequalities": wording.inequalities(examples, comparison),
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
            explanation=wording.rule(proof.weights, proof.threshold, comparison, names),
            **shared,
        )
    explanation = wording.contradiction(examples, proof, comparison)
    return SeparabilityReport(separable=False, certificate=proof, explanation=explanation, **shared)


def computed_function_report(
    unit: ThresholdUnit, other: ThresholdUnit | None, comparison: Comparison
) -> ComputedFunctionReport:
    names = input_names(len(unit.weights))
    weak = computed_table(unit.weights, unit.threshold, ">=")
    strict = computed_table(unit.weights, unit.threshold, ">")
    table = weak if comparison == ">=" else strict
    facts = _table_facts(table, names)
    facts["explanation"] = wording.rule(unit.weights, unit.threshold, comparison, names)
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
