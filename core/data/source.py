"""The `dataset` of a job: a stored one's id, a built-in name, or rows and labels.

`field` is always the parameter's path, such as `dataset` or `test`, for a `Refusal` to name.
`matching.py` fits rows to predict to a model's features, and `alignment.py` a test set.
"""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Discriminator, Field, Tag

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name
from core.data import builtin
from core.data.alignment import Header
from core.data.builtin import BuiltIn
from core.data.dataset import (
    MAX_EXACT_CELLS,
    Dataset,
    Feature,
    Label,
    Origin,
    features_from_json,
    labels_from_json,
)
from core.data.inline import InlineDataset
from core.exact.rational_rows import Number, RationalRows
from core.exact.reader import to_fraction


def _form(source: object) -> str | None:
    if isinstance(source, str):
        return "named"
    return "inline" if isinstance(source, dict | InlineDataset) else None


DatasetSource = Annotated[
    Annotated[Name, Tag("named")] | Annotated[InlineDataset, Tag("inline")],
    Discriminator(
        _form,
        custom_error_type="dataset",
        custom_error_message='should be a data set\'s id, a built-in name such as "majority-11", '
        'or {"rows": [[...]], "labels": [...]}',
    ),
    Field(description="An uploaded data set's id, a built-in name, or `rows` with `labels`."),
]


@dataclass(frozen=True)
class Description:
    """What a cost estimate may know."""

    rows: int
    features: tuple[Feature, ...]
    classes: tuple[Label, ...]
    """Empty if the labels are measurements."""
    numeric_target: bool
    image_shape: tuple[int, ...] | None = None
    integer_coded: bool = False
    target: str = "label"
    origin: Origin | None = None

    @property
    def header(self) -> Header:
        return Header([feature.name for feature in self.features], self.target, self.origin)


@dataclass(frozen=True)
class ExactDataset:
    features: tuple[Feature, ...]
    points: RationalRows
    """A two-valued or built-in category stands as its code."""
    labels: list[Label]
    positive: list[bool]
    """Whether each row is of the positive class: 1 of 0/1 and ±1, else the later of the two.
    Empty if there are more classes."""
    classes: tuple[Label, ...]

    @cached_property
    def rows(self) -> list[list[Fraction]]:
        return list(self.points)


def built_in(source: DatasetSource, field: str) -> BuiltIn | None:
    """The problem behind a built-in name, whose `sample` draws fresh rows. Otherwise None."""
    return builtin.find(source, field) if isinstance(source, str) else None


def describe(
    source: DatasetSource, inputs: Inputs, field: str, *, sampled: bool = False
) -> Description:
    """Reads no stored arrays. `sampled` admits a built-in problem that is too large to list."""
    if isinstance(source, InlineDataset):
        features, target = source.typed_features(field), source.target(field)
        return Description(len(source.rows), features, target.classes, target.numbers is not None)
    if problem := built_in(source, field):
        if not sampled:
            _check_listable(problem, field)
        numeric, coded = problem.classes == (0, 1), problem.integer_coded
        return Description(
            problem.rows, problem.features, problem.classes, numeric, None, coded, problem.target
        )
    if (summary := inputs.summary("dataset", source)) is None:
        raise Refusal(
            f"there is no data set {source!r}; give the id of an uploaded file, "
            f"or one of {builtin.NAMES}",
            field,
        )
    return Description(
        summary["rows"],
        features_from_json(summary),
        labels_from_json(summary["classes"]),
        summary["numeric_target"],
        tuple(summary["image_shape"]) if summary["image_shape"] else None,
        target=summary["target"],
        origin=Origin.of(summary),
    )


def load(source: DatasetSource, context: Context, field: str, *, exact: bool = False) -> Dataset:
    if isinstance(source, InlineDataset):
        return source.dataset(field)
    if problem := built_in(source, field):
        _check_listable(problem, field)
        return problem.dataset()
    try:
        return Dataset.from_artifact(context.load("dataset", source), exact=exact)
    except Refusal as refusal:
        raise Refusal(refusal.message, field) from None


def load_exact(
    source: DatasetSource, context: Context, field: str, *, any_classes: bool = False
) -> ExactDataset:
    """Every digit of every cell. Refuses missing cells, and by default more than two classes."""
    if isinstance(source, InlineDataset):
        features, target = source.typed_features(field), source.target(field)
        rows = source.exact_rows(field)
    else:
        size = describe(source, context, field)
        if size.rows * len(size.features) > MAX_EXACT_CELLS:
            raise Refusal(f"exact arithmetic takes at most {MAX_EXACT_CELLS:,} cells", field)
        dataset = load(source, context, field, exact=True)
        features, target, rows = dataset.features, dataset.target, _stored_rows(dataset, field)
    if any_classes:
        target = target.as_classes(field)
    many = any_classes and len(target.classes) > 2
    positive = [] if many else target.positive(field).tolist()
    return ExactDataset(features, rows, target.labels(), positive, target.classes)


def _stored_rows(dataset: Dataset, field: str) -> RationalRows:
    if dataset.long_cells is None:
        raise Refusal("this data set was too large for all its digits to be kept", field)
    for feature in dataset.features:
        if not dataset.integer_coded and len(feature.categories or ()) > 2:
            raise Refusal(
                f"{feature.name!r} holds categories, and exact arithmetic needs numbers; "
                "upload the file again with that column under `ignore`",
                field,
            )
    width, doubles = len(dataset.features), dataset.values.astype(np.float64)
    for position in np.flatnonzero(np.isnan(doubles))[:1].tolist():
        row, name = position // width, dataset.features[position % width].name
        message = f"row {row} (from 0) has no {name!r}, and exact arithmetic needs every cell"
        raise Refusal(message, field)
    long_cells, faithful = dataset.long_cells, np.ones(len(doubles), np.bool_)
    faithful[np.fromiter(long_cells, np.intp) // width] = False

    def exact_row(row: int) -> list[Number]:
        return [
            to_fraction(long_cells[at]) if at in long_cells else Decimal(repr(value))
            for at, value in enumerate(doubles[row].tolist(), row * width)
        ]

    return RationalRows(doubles, faithful, exact_row)


def _check_listable(problem: BuiltIn, field: str) -> None:
    if problem.rows > builtin.MAX_LISTED_ROWS:
        raise Refusal(
            f"{problem.name} has 2^{len(problem.features)} rows; beyond 20 inputs only a "
            "learning curve, which draws samples, can use it",
            field,
        )
