"""New rows in the terms of the features that a model was trained on."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from core.base.errors import Refusal
from core.data.cells import (
    GAPS,
    TRUTHS,
    Cell,
    is_gap_among_numbers,
    number_in,
    quoted,
    spelling_matcher,
    stored_text,
    text_of,
    tidy,
)
from core.data.columns import TOO_LARGE, DistinctCells, read_json_columns
from core.data.dataset import Dataset, Feature, Target, Values

Unseen = Literal["refuse", "missing"]
"""What becomes of a category that the features do not list."""


def values_for(
    features: Sequence[Feature],
    rows: Sequence[Sequence[Cell]],
    field: str = "rows",
    unseen: Unseen = "refuse",
) -> Values:
    """Raw rows in feature order as a float64 matrix. A `Refusal` names the cell at fault."""
    for index, row in enumerate(rows):
        if len(row) != len(features):
            names = quoted([feature.name for feature in features])
            message = f"has {len(row)} values, but there are {len(features)} features: {names}"
            raise Refusal(message, f"{field}[{index}]")
    values, columns = np.empty((len(rows), len(features))), list(enumerate(zip(*rows, strict=True)))
    numeric = ((at, cells) for at, cells in columns if features[at].categories is None)
    written = read_json_columns(numeric, "number", field, DistinctCells.column)
    for at, cells in columns:
        if at in written:
            values[:, at] = written[at].values
        elif features[at].categories is not None or not _copy_numbers(cells, values[:, at]):
            read = cell_reader(features[at], unseen)
            for index, cell in enumerate(cells):
                try:
                    values[index, at] = read(cell)
                except ValueError as error:
                    raise Refusal(str(error), f"{field}[{index}][{at}]") from None
    return values


def _copy_numbers(column: Sequence[Cell], values: Values) -> bool:
    """The fast way, for a column of JSON numbers without gaps."""
    with suppress(OverflowError):
        values[:] = column
        return bool(np.isfinite(values).all())
    return False


def cell_reader(feature: Feature, unseen: Unseen) -> Callable[[Cell], float]:
    """Turns a cell into its number or code, or raises ValueError with the cause."""

    def number(cell: Cell) -> float:
        if is_gap_among_numbers(cell):
            return math.nan
        if (value := number_in(TRUTHS.get(str(cell), cell))) is None:
            raise ValueError(f"{quoted([cell])} is not a number, which {feature.name!r} must be")
        if not math.isfinite(value):
            raise ValueError(TOO_LARGE)
        return value

    known = feature.categories or ()
    codes = {name: code for code, name in enumerate(known)}
    matched = spelling_matcher(known)

    def code(cell: Cell) -> float:
        text = text_of(cell)
        if text in codes:
            return codes[text]
        if (text := tidy(stored_text(cell))) in GAPS and text not in codes:
            return math.nan
        if (name := matched(text)) in codes:
            return codes[name]
        if unseen == "missing":
            return math.nan
        raise ValueError(
            f"{quoted([text])} is not a category of {feature.name!r}, which has {quoted(known)}"
        )

    return number if feature.categories is None else code


def matched(test: Dataset, training: Dataset, field: str) -> Dataset:
    """A test set with the training set's features and class codes.

    Columns are matched by name if both sets have the same names, and else by position. A category
    that training never saw is missing; such a class is added after the known ones.
    """
    if len(test.features) != len(training.features):
        raise Refusal(
            f"has {len(test.features)} features, but the training set has {len(training.features)}",
            field,
        )
    target = _with_classes(test.target, training.target, field)
    if test.features == training.features:
        return replace(test, target=target)
    positions = {feature.name: index for index, feature in enumerate(test.features)}
    by_name = all(feature.name in positions for feature in training.features)
    order = [positions[f.name] if by_name else index for index, f in enumerate(training.features)]
    values = test.values.take(order, axis=1)
    for index, wanted in enumerate(training.features):
        given = test.features[order[index]]
        if given.categories != wanted.categories:
            values = values.astype(np.float64, copy=False)
            values[:, index] = _recoded(values[:, index], given, wanted, field)
    return replace(test, features=training.features, values=values, target=target, long_cells=None)


def _recoded(column: Values, given: Feature, wanted: Feature, field: str) -> Values:
    distinct, inverse = np.unique(column, return_inverse=True)
    read, names = cell_reader(wanted, "missing"), given.categories
    try:
        new = [
            value if math.isnan(value) else read(names[int(value)] if names else value)
            for value in distinct.tolist()
        ]
    except ValueError as error:
        raise Refusal(str(error), field) from None
    return np.array(new, np.float64)[inverse]


def _with_classes(test: Target, training: Target, field: str) -> Target:
    if not training.classes:
        if test.numbers is None:
            raise Refusal("its labels are text, but the training set's are numbers", field)
        return replace(test, classes=(), codes=np.zeros_like(test.codes))
    if test.numbers is not None and not test.classes and training.numbers is not None:
        with suppress(Refusal):
            test = test.as_classes()
        if not test.classes:
            return test
    test = test.as_classes(field)
    classes = {text_of(label): label for label in training.classes}
    texts = list(map(spelling_matcher(classes), map(text_of, test.classes)))
    if training.numbers is None and classes.keys().isdisjoint(texts):
        raise Refusal(
            f"its classes ({quoted(test.classes)}) are none of the training set's "
            f"({quoted(training.classes)})",
            field,
        )
    for text, label in zip(texts, test.classes, strict=True):
        classes.setdefault(text, label)
    codes = {text: code for code, text in enumerate(classes)}
    recode = np.array([codes[text] for text in texts], np.int32)
    return replace(test, classes=tuple(classes.values()), codes=recode[test.codes])
