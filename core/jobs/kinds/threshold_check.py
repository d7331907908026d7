"""The `threshold.check` job."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Self

from pydantic import Field, model_validator

from core.base.alternatives import alternatives
from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.data import source
from core.data.dataset import MAX_EXACT_CELLS, check_two_classes
from core.data.inline import InlineDataset
from core.data.source import DatasetSource
from core.exact.firing import Comparison
from core.exact.rational_rows import Number
from core.exact.reader import Exact, to_fraction
from core.jobs.kind import Kind
from core.threshold import point_costs
from core.threshold.expressions import Expression, parse_expression
from core.threshold.proofs import Examples, LabelledPoints, TableRows
from core.threshold.reports import (
    ComputedFunctionReport,
    SeparabilityReport,
    ThresholdUnit,
    computed_function_report,
    separability_report,
)
from core.threshold.truth_tables import MAX_INPUTS, TruthTable, input_count, input_names

_SUBJECTS = ("truth_table", "expression", "dataset", "weights")
_SAMPLED_ROWS = 5
_USUAL_BITS = 24


class ThresholdCheckParams(Strict):
    model_config = alternatives(
        "Given as",
        "truth_table variables",
        "expression variables",
        "dataset",
        "weights threshold other",
    )

    truth_table: TruthTable | None = None
    """An output for each row: 0, 1, or - for don't care. Row i is i in binary, x1 highest."""
    expression: str | None = None
    """Such as `a & !b`, `A and not B` or `x1 xor x2`."""
    variables: list[Name] | None = Field(default=None, max_length=MAX_INPUTS)
    """The inputs of an expression or truth table, in order. By default, in natural order."""
    dataset: DatasetSource | None = None
    """Rational points of two classes."""
    weights: list[Exact] | None = Field(default=None, max_length=MAX_INPUTS)
    """With `threshold`: a unit whose function is wanted."""
    threshold: Exact | None = None
    other: ThresholdUnit | None = None
    """A second unit, to compare with `weights` and `threshold`."""
    comparison: Comparison = ">="
    """A unit fires when w·x >= threshold, or only when w·x > threshold."""

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        given = [name for name in _SUBJECTS if getattr(self, name) is not None]
        if len(given) != 1:
            has = f"; this has {' and '.join(given)}" if given else ""
            raise ValueError(f"give one of truth_table, expression, dataset and weights{has}")
        if (self.weights is None) != (self.threshold is None):
            raise ValueError("weights and threshold go together; give both or neither")
        if self.other is not None and self.weights is None:
            raise ValueError("other is compared with weights and threshold, so give those too")
        if self.variables is not None and given[0] not in ("truth_table", "expression"):
            raise ValueError("variables names the inputs of an expression or a truth table only")
        return self


class ThresholdCheck(Kind[ThresholdCheckParams]):
    """Decides whether one unit can compute a function or split a data set, with a proof either way.

    Given weights instead, it finds the function that they compute.
    """

    name = "threshold.check"
    params = ThresholdCheckParams
    results = (SeparabilityReport, ComputedFunctionReport)
    examples = {
        "Weights for AND": {"truth_table": "0001"},
        "Why no unit computes XOR": {"expression": "x1 xor x2", "comparison": ">"},
        "A line between two classes": {
            "dataset": {"rows": [[1, 1], [3, 2], [2, 4], [3, 4], [2, 3]], "labels": [0, 1, 1, 1, 0]}
        },
        "Two units in one region": {
            "weights": [1, 1],
            "threshold": "1/2",
            "other": {"weights": [2, 3], "threshold": 2},
        },
    }

    def cost(self, params: ThresholdCheckParams, inputs: Inputs) -> float:
        if params.dataset is not None:
            return _dataset_seconds(params.dataset, inputs)
        if params.weights is not None:
            if params.other and len(params.other.weights) != len(params.weights):
                message = f"give {len(params.weights)} weights, as many as the first unit has"
                raise Refusal(message, "other.weights")
            return 5e-8 * 2.0 ** len(params.weights)
        if params.truth_table is not None:
            return _table_seconds(len(_table_names(params.truth_table, params.variables)))
        expression = _expression(params)
        count = len(expression.variables)
        return _table_seconds(count) + len(expression.steps) * (2e-5 + 3e-11 * 2.0**count)

    def run(
        self, params: ThresholdCheckParams, context: Context
    ) -> SeparabilityReport | ComputedFunctionReport:
        if params.weights is not None and params.threshold is not None:
            unit = ThresholdUnit(weights=params.weights, threshold=params.threshold)
            return computed_function_report(unit, params.other, params.comparison)
        return separability_report(*_examples(params, context), params.comparison, context.report)


def _examples(params: ThresholdCheckParams, context: Context) -> tuple[Examples, Sequence[str]]:
    """The rows to separate, and the names of their inputs."""
    if params.truth_table is not None:
        return TableRows(params.truth_table), _table_names(params.truth_table, params.variables)
    if params.dataset is None:
        expression = _expression(params)
        return TableRows(expression.truth_table()), expression.variables
    data = source.load_exact(params.dataset, context, "dataset")
    rows = len(data.points)
    bits = _mean_bits(map(data.points.exact_row, _sampled(rows)))
    _check_memory(rows, len(data.features), bits, context)
    return LabelledPoints(data.points, data.positive), [feature.name for feature in data.features]


def _table_names(table: str, variables: list[str] | None) -> list[str]:
    count = input_count(table)
    if variables is not None and not len(variables) == len(set(variables)) == count:
        raise Refusal(f"give {count} different names, one for each input", "variables")
    return variables or input_names(count)


def _expression(params: ThresholdCheckParams) -> Expression:
    try:
        return parse_expression(params.expression or "", params.variables)
    except ValueError as error:
        raise Refusal(str(error), "expression") from None


def _table_seconds(inputs: int) -> float:
    """Allows for the branching that don't-cares can need."""
    return 1e-3 + 1e-6 * 2.0**inputs


def _dataset_seconds(dataset: DatasetSource, inputs: Inputs) -> float:
    size = source.describe(dataset, inputs, "dataset")
    rows, features = size.rows, len(size.features)
    check_two_classes(size.classes, "dataset")
    if rows * features > MAX_EXACT_CELLS:
        raise Refusal(
            f"it has {rows * features:,} cells, and exact arithmetic takes at most "
            f"{MAX_EXACT_CELLS:,}; use fewer rows or features",
            "dataset",
        )
    bits = _USUAL_BITS
    if isinstance(dataset, InlineDataset):
        # `load_exact` names a cell that is no number.
        with suppress(ValueError):
            sample = (dataset.rows[row] for row in _sampled(rows))
            bits = _mean_bits(
                [cell if isinstance(cell, int) else to_fraction(cell) for cell in row[:1000]]
                for row in sample
            )
    _check_memory(rows, features, bits, inputs)
    return point_costs.core_seconds(rows, features, bits)


def _sampled(rows: int) -> range:
    return range(0, rows, -(-rows // _SAMPLED_ROWS))


def _mean_bits(points: Iterable[Sequence[Number]]) -> int:
    sizes = list(map(point_costs.row_bits, points))
    return sum(sizes) // len(sizes)


def _check_memory(rows: int, features: int, bits: int, inputs: Inputs) -> None:
    needed, limit = point_costs.megabytes(rows, features, bits), inputs.limits.max_memory_mb
    if needed > limit:
        raise Refusal(
            f"exact arithmetic on this needs about {needed:,.0f} MB, and the limit is {limit:,}; "
            "use fewer rows or digits, or have the operator raise LINSEP_MAX_MEMORY_MB",
            "dataset",
        )


KIND = ThresholdCheck()
