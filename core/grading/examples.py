"""The rows that a question is about, written into it so that it outlives any upload."""

import math
from functools import cached_property
from typing import Self

from pydantic import model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.data import source
from core.data.inline import InlineDataset
from core.data.source import DatasetSource, ExactDataset
from core.exact.firing import (
    Comparison,
    comparison_of,
)
from core.grading.question import FiringConventions, Question, Table
from core.threshold.expressions import parse_expression
from core.threshold.proofs import LabelledPoints, TableRows
from linsep.codec import Json

MAX_CELLS = 20_000


def written_out(dataset: DatasetSource, context: Context, *, exact: bool) -> Json:
    """As an inline data set. With `exact` all are numbers; otherwise categories keep names."""
    size = source.describe(dataset, context, "dataset")
    if size.rows * len(size.features) > MAX_CELLS:
        raise Refusal(f"a question may show {MAX_CELLS:,} cells; use fewer rows", "dataset")
    if isinstance(dataset, InlineDataset):
        return dataset.model_dump()
    names = [feature.name for feature in size.features]
    if exact:
        data = source.load_exact(dataset, context, "dataset", any_classes=True)
        rows = [[int(x) if x.denominator == 1 else str(x) for x in row] for row in data.rows]
        return {"rows": rows, "labels": data.labels, "features": names}
    loaded = source.load(dataset, context, "dataset")
    cells = [
        [
            None if math.isnan(x) else feature.categories[int(x)] if feature.categories else x
            for x, feature in zip(row, loaded.features, strict=True)
        ]
        for row in loaded.values.tolist()
    ]
    return {"rows": cells, "labels": loaded.target.labels(), "features": names}


def exact_rows(dataset: DatasetSource, *, any_classes: bool = False) -> ExactDataset:
    """Of a data set that is `written_out`, and so needs no store."""
    from core.jobs.local import MemoryContext

    return source.load_exact(dataset, MemoryContext(), "dataset", any_classes=any_classes)


def table_of_expression(expression: str) -> tuple[str, list[str]]:
    try:
        parsed = parse_expression(expression)
    except ValueError as error:
        raise Refusal(str(error), "expression") from None
    return parsed.truth_table(), list(parsed.variables)


class AboutTwoClasses(Question):
    truth_table: Table | None = None
    expression: str | None = None
    dataset: DatasetSource | None = None
    conventions: FiringConventions = FiringConventions()

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if [self.truth_table, self.expression, self.dataset].count(None) != 2:
            raise ValueError("give one of truth_table, expression and dataset")
        return self

    def settle(self, context: Context) -> Self:
        if self.dataset is None:
            return self
        return self.changed(dataset=written_out(self.dataset, context, exact=True))

    def statement(self, context: Context) -> dict[str, Json]:
        names = {"inputs": table_of_expression(self.expression)[1]} if self.expression else {}
        return super().statement(context) | names

    @cached_property
    def examples(self) -> TableRows | LabelledPoints:
        if self.dataset is None:
            return TableRows(self.truth_table or table_of_expression(self.expression or "")[0])
        data = exact_rows(self.dataset)
        return LabelledPoints(data.rows, data.positive)

    @property
    def comparison(self) -> Comparison:
        return comparison_of(self.conventions.on_zero)
