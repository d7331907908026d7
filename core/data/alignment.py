"""A test set in the terms of the training set: its target, its columns and its codes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from core.base.errors import Refusal
from core.data.cells import number_in, quoted, spelling_matcher, text_of
from core.data.columns import blank_out, other_unit
from core.data.dataset import Dataset, Feature, Origin, Target, Values
from core.data.matching import Unseen, are_names, cell_reader, find_names

EMPTY = "empty"
"""The reason for ignoring a column that holds nothing."""


@dataclass(frozen=True)
class Header:
    """The names of a data set's columns."""

    features: list[str]
    target: str
    origin: Origin | None

    @classmethod
    def of(cls, dataset: Dataset) -> "Header":
        names = [feature.name for feature in dataset.features]
        return cls(names, dataset.target.name, dataset.origin)

    @property
    def ignored(self) -> dict[str, str]:
        return self.origin.ignored if self.origin else {}

    @property
    def guessed_target(self) -> bool:
        """Whether the target is merely the last column of a file."""
        return self.origin is not None and "target" not in self.origin.options

    @property
    def columns(self) -> set[str]:
        return {*self.features, self.target, *self.ignored}


def column_order(test: Header, training: Header, field: str) -> list[int]:
    """Where the test set has each training feature, and last the target.

    Its own target counts as the column after its features. -1 is a column that it left empty.
    Columns go by name, and by position only if one side has no names.
    """
    own_target = len(test.features)
    positions = {test.target: own_target} | {name: at for at, name in enumerate(test.features)}
    *found, target = find_names([*training.features, training.target], positions)
    same_file = test.guessed_target and test.columns == training.columns
    if not same_file and not (are_names(test.features) and are_names(training.features)):
        return _by_position(test, training, field)
    lacking = [name for name, at in zip(training.features, found, strict=True) if at < 0]
    lacking = [name for name in lacking if test.ignored.get(name) != EMPTY]
    if target < 0 and own_target not in found and not _is_other_column(test, training):
        target = own_target
    lacking += [training.target] * (target < 0)
    if left_out := [name for name in lacking if name in test.ignored]:
        message = f"its upload left out {quoted(left_out)}; upload it again with those under `keep`"
        raise Refusal(message, field)
    if lacking:
        raise Refusal(
            f"has no column named {quoted(lacking)}; its columns are "
            f"{quoted([*test.features, test.target])}, and should be named as in training",
            field,
        )
    if target != own_target and test.origin and test.origin.unlabelled:
        raise Refusal(_lost_rows(test.target, training.target), field)
    return [*found, target]


def _lost_rows(taken: str, wanted: str) -> str:
    return (
        f"its upload took {taken!r} for the target, and left out the rows that lack it; "
        f"upload it again with `target` set to {wanted!r}"
    )


def _is_other_column(test: Header, training: Header) -> bool:
    """Whether the test set's target, which is named otherwise, may be no label at all."""
    names = test.target, training.target
    return test.guessed_target and "label" not in names and all(are_names([n]) for n in names)


def _by_position(test: Header, training: Header, field: str) -> list[int]:
    count = len(test.features)
    if count != len(training.features):
        sizes = f"has {count} features, but the training set has {len(training.features)}"
        raise Refusal(sizes, field)
    if test.guessed_target and training.origin and not training.origin.target_is_last:
        raise Refusal(
            "its columns cannot be matched by name, and the training set's target was not its "
            "last column; upload it again with `target`",
            field,
        )
    found = find_names(training.features, {name: at for at, name in enumerate(test.features)})
    return [*(range(count) if -1 in found else found), count]


def matched(test: Dataset, training: Dataset, field: str) -> Dataset:
    """A category that training never saw is missing; such a class is added after the known ones."""
    *order, target_at = column_order(Header.of(test), Header.of(training), field)
    target, missing = test.target, training.features[0].missing
    if training.target.classes[:-1] == ("",):
        target = _as_ticks(test, target_at, training.target, field)
    elif target_at < len(test.features):
        target, kept = _as_target(*_column(test, target_at))
        test = test.take(kept)
    if test.origin and "" not in training.target.classes:
        missing = ("", *missing)  # One class and some gaps were taken for ticks.
    if missing and (unlabelled := _is_listed(target, missing)).any():
        test, target = test.take(~unlabelled), _without(target, unlabelled)
    if not len(test):
        raise Refusal(f"no row has a value of {training.target.name!r}", field)
    values = test.values
    readings = [[(f.categories, f.unit, f.missing) for f in d.features] for d in (test, training)]
    if order != list(range(len(test.features))) or readings[0] != readings[1]:
        columns = (_column(test, at) for at in order)
        pairs = zip(columns, training.features, strict=True)
        values = np.column_stack([_recoded(*given, wanted, field) for given, wanted in pairs])
    target = _with_classes(target, training.target, field)
    return replace(test, features=training.features, values=values, target=target, long_cells=None)


def _column(test: Dataset, at: int) -> tuple[Feature, Values]:
    if at < 0:
        return Feature(""), np.full(len(test), np.nan)
    if at < len(test.features):
        return test.features[at], test.values[:, at]
    target = test.target
    if target.numbers is not None:
        return Feature(target.name), target.numbers
    return Feature(target.name, tuple(map(text_of, target.classes))), target.codes


def _as_target(feature: Feature, values: Values) -> tuple[Target, Values]:
    """The column as labels, and which rows have one."""
    kept = ~np.isnan(values)
    if feature.categories is None:
        return Target.of_numbers(feature.name, values[kept]), kept
    return Target(feature.name, feature.categories, values[kept].astype(np.int32)), kept


def _as_ticks(test: Dataset, at: int, training: Target, field: str) -> Target:
    """The column as labels of which a gap is one, however few marks or gaps it has."""
    if test.origin and test.origin.unlabelled:
        raise Refusal(_lost_rows(test.target.name, training.name), field)
    wanted = Feature(training.name, tuple(map(text_of, training.classes)))
    codes = _recoded(*_column(test, at), wanted, field, "refuse")
    return Target(training.name, training.classes, codes.astype(np.int32))


def _is_listed(target: Target, missing: tuple[str, ...]) -> Values:
    if target.numbers is not None:
        return np.isin(target.numbers, [n for n in map(number_in, missing) if n is not None])
    return np.isin(target.codes, [at for at, name in enumerate(target.classes) if name in missing])


def _without(target: Target, rows: Values) -> Target:
    target = target.take(~rows)
    if target.numbers is not None:
        return Target.of_numbers(target.name, target.numbers)
    return Target.of_names(target.name, target.labels(), "")


def _recoded(
    given: Feature, column: Values, wanted: Feature, field: str, unseen: Unseen = "missing"
) -> Values:
    if given.unit and wanted.categories is None and wanted.unit not in (None, given.unit):
        raise Refusal(f"{given.name!r} {other_unit(given.unit, wanted.unit)}", field)
    if given.categories is None and wanted.categories is None:
        if wanted.missing:
            blank_out(column := column.astype(np.float64), wanted.missing)
        return column
    distinct, inverse = np.unique(column, return_inverse=True)
    read, names = cell_reader(wanted, unseen), given.categories
    try:
        new = [
            read(None if math.isnan(value) else names[int(value)] if names else value)
            for value in distinct.tolist()
        ]
    except ValueError as error:
        raise Refusal(str(error), field) from None
    recoded = np.array(new, np.float64)[inverse]
    if wanted.categories is None:
        blank_out(recoded, wanted.missing)
    return recoded


def _with_classes(test: Target, training: Target, field: str) -> Target:
    if not training.classes:
        if test.numbers is None:
            raise Refusal("its labels are text, but the training set's are numbers", field)
        return replace(test, classes=(), codes=np.zeros_like(test.codes))
    test = test.as_classes(field)
    classes = {text_of(label): label for label in training.classes}
    texts = list(map(spelling_matcher(classes), map(text_of, test.classes)))
    if (training.numbers is None or test.numbers is None) and classes.keys().isdisjoint(texts):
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
