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
from core.grading import display, sentences, spelling
from core.grading.question import Question, Table
from core.jobs.local import MemoryContext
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
        rows = [list(map(spelling.plainly, row)) for row in data.rows]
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
    return source.load_exact(dataset, MemoryContext(), "dataset", any_classes=any_classes)


def table_of_expression(expression: str) -> tuple[str, list[str]]:
    try:
        parsed = parse_expression(expression)
    except ValueError as error:
        raise Refusal(str(error), "expression") from None
    return parsed.truth_table(), list(parsed.variables)


def expression_block(expression: str) -> display.Table:
    """Without its truth table, since making that is part of the work."""
    return display.Table(caption="The function", columns=["y"], rows=[[expression]])


class AboutTwoClasses(Question):
    truth_table: Table | None = None
    expression: str | None = None
    dataset: DatasetSource | None = None

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if [self.truth_table, self.expression, self.dataset].count(None) != 2:
            raise ValueError("give one of truth_table, expression and dataset")
        return self

    def settle(self, context: Context) -> Self:
        if self.dataset is None:
            return self
        return self.changed(dataset=written_out(self.dataset, context, exact=True))

    def derived(self, context: Context) -> dict[str, Json]:
        return {"inputs": self.inputs} if self.expression else {}

    def subject(self, shown: Json) -> list[display.Block]:
        if isinstance(self.examples, LabelledPoints):
            return display.data_and_plot(shown["dataset"], self.examples.points)
        if self.expression:
            return [expression_block(self.expression)]
        return [display.truth_table(self.inputs, [self.examples.table])]

    def rules(self, shown: Json) -> list[str]:
        if isinstance(self.examples, LabelledPoints):
            return [sentences.positive_class(shown["dataset"]["labels"], self.examples.positive)]
        return [f"The inputs are 0 or 1, in the order {', '.join(self.inputs)}."]

    @cached_property
    def inputs(self) -> list[str]:
        if self.expression:
            return table_of_expression(self.expression)[1]
        named = self.dataset.features if isinstance(self.dataset, InlineDataset) else None
        return list(named or self.examples.names)

    @cached_property
    def examples(self) -> TableRows | LabelledPoints:
        if self.dataset is None:
            return TableRows(self.truth_table or table_of_expression(self.expression or "")[0])
        data = exact_rows(self.dataset)
        return LabelledPoints(data.rows, data.positive)
