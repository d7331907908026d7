"""A data set as every learner sees it, and its stored form."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays, Artifact
from core.base.errors import Refusal
from core.data.cells import number_in, quoted
from core.exact.reader import Mark
from linsep.codec import Json

Label = bool | int | float | str
RowSelection = NDArray[np.integer[Any]] | NDArray[np.bool_] | slice

MAX_CLASSES = 1000
_FEW_CLASSES = 20
_DIGITS = 10
_ROWS_PER_CLASS = 10
_FEWEST_ROWS_OF_A_CODE, _RAREST_CODE = 3, 0.25
_BELL_MOVES = 2.25
_SIGNS = {"-": -1, "−": -1, "–": -1, "+": 1}
_NEGATIVE = ("0", "-1", "-", "−", "–", "false", "no")


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    classes: tuple[Label, ...]
    """As the user gave them, in rising order: of two, the second is the positive one.
    Empty if the labels are measurements, for which regression is the default."""
    codes: NDArray[np.int32]
    """Each row's position in `classes`. Zeros if there are no classes."""
    numbers: NDArray[np.float64] | None = None
    """Each row's label, if the labels are numbers."""

    @classmethod
    def of_numbers(cls, name: str, numbers: NDArray[Any]) -> "Target":
        numbers = np.ascontiguousarray(numbers, np.float64)
        measured = cls(name, (), np.zeros(len(numbers), np.int32), numbers)
        return measured.as_classes() if _are_classes(numbers) else measured

    @classmethod
    def of_names(cls, name: str, labels: Sequence[Label], field: str) -> "Target":
        classes = sorted(dict.fromkeys(labels), key=rising)
        _check_class_count(name, len(classes), field)
        positions = {label: code for code, label in enumerate(classes)}
        return cls(name, tuple(classes), np.fromiter(map(positions.get, labels), np.int32))

    @classmethod
    def restore(cls, name: str, classes: Sequence[Label | Decimal], arrays: Arrays) -> "Target":
        return cls(name, labels_from_json(classes), arrays["codes"], arrays.get("numbers"))

    def arrays(self) -> Arrays:
        return {"codes": self.codes} | ({} if self.numbers is None else {"numbers": self.numbers})

    def as_classes(self, field: str = "") -> "Target":
        """For classification, even of labels that look like measurements."""
        if self.classes or self.numbers is None:
            return self
        distinct, codes = np.unique(self.numbers, return_inverse=True)
        _check_class_count(self.name, len(distinct), field)
        classes = tuple(map(plain, distinct.tolist()))
        return replace(self, classes=classes, codes=codes.astype(np.int32))

    def take(self, rows: RowSelection) -> "Target":
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, codes=self.codes[rows], numbers=numbers)

    def counts(self) -> NDArray[np.intp]:
        """The rows of each class."""
        return np.bincount(self.codes, minlength=len(self.classes))[: len(self.classes)]

    def labels(self) -> list[Label]:
        """Each row's label, as the user gave it."""
        if self.numbers is not None:
            return list(map(cache(plain), self.numbers.tolist()))
        return [self.classes[code] for code in self.codes.tolist()]

    def positive(self, field: str) -> NDArray[np.bool_]:
        """Which rows are of the positive class. Raises `Refusal` if there are over two classes."""
        check_two_classes(self.classes, field)
        if len(self.classes) == 2:
            return self.codes.astype(np.bool_)
        return np.full(len(self.codes), str(self.classes[0]).lower() not in _NEGATIVE)


def _are_classes(numbers: NDArray[np.float64]) -> bool:
    """A few values are, if they are whole or often repeated. Many are only if they are whole and
    evenly filled, since a measurement thins out towards its ends."""
    distinct, counts = np.unique(numbers, return_counts=True)
    count, whole = len(distinct), bool((distinct % 1 == 0).all())
    if count <= 2:
        return True
    if count > _DIGITS and _is_bell(counts):
        return False
    usual = counts.mean()
    if count <= _FEW_CLASSES:
        return bool(usual >= _ROWS_PER_CLASS or (whole and (count <= _DIGITS or usual >= 2)))
    even = counts.min() >= max(_FEWEST_ROWS_OF_A_CODE, _RAREST_CODE * usual)
    return bool(whole and even and count <= MAX_CLASSES)


def _is_bell(counts: NDArray[np.intp]) -> bool:
    """Thin at both ends, with one peak: going up and down it takes twice its height, and noise."""
    peak, moves = counts.max(), np.abs(np.diff(counts)).sum()
    return bool(max(counts[0], counts[-1]) < _RAREST_CODE * peak and moves <= _BELL_MOVES * peak)


def check_two_classes(classes: Sequence[Label], field: str) -> None:
    if not 1 <= len(classes) <= 2:
        found = f"{len(classes)}: {quoted(classes)}" if classes else "many different numbers"
        raise Refusal(f"this needs two classes, such as 0 and 1, but the labels are {found}", field)


def labels_from_json(labels: Sequence[Label | Decimal]) -> tuple[Label, ...]:
    """Undo the codec, which reads 0.5 as a Decimal."""
    return tuple(float(label) if isinstance(label, Decimal) else label for label in labels)


def rising(label: Label) -> tuple[bool, float, str, str]:
    """The order of classes and categories: a blank, numbers by value, text by the alphabet."""
    text = str(label)
    number = _SIGNS.get(text) or number_in(text) if text else -math.inf
    return number is None, number or 0, text.casefold(), text


def plain(number: float) -> int | float:
    """3 rather than 3.0."""
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _check_class_count(name: str, count: int, field: str) -> None:
    if count > MAX_CLASSES:
        raise Refusal(
            f"the target {name!r} has {count} different values, and there may be at most "
            f"{MAX_CLASSES} classes; is it the right column?",
            field,
        )


MAX_EXACT_CELLS = 2_000_000

Values = NDArray[Any]
"""Rows × features, C-ordered. float64, with NaN for a missing cell and 0, 1, … for a category;
or uint8 for pixels, which are never missing."""


@dataclass(frozen=True)
class Feature:
    name: str
    categories: tuple[str, ...] | None = None
    """None for a number. Otherwise a cell holds its category's position in this tuple."""
    unit: str | None = field(default="", compare=False)
    """What its numbers were written with, such as `%`. None if that was not recorded."""
    missing: tuple[str, ...] = field(default=(), compare=False)
    """What the upload's `missing` named as a gap. It is the same for all features."""

    @property
    def is_tick(self) -> bool:
        """Whether a cell is a mark or a blank, which are then its two categories."""
        return bool(self.categories) and (self.categories or ())[0] == ""


def features_to_json(features: Sequence[Feature]) -> dict[str, Json]:
    """The part of a summary, be it a data set's or a model's, that says how cells are read."""
    units = {feature.name: feature.unit for feature in features if feature.unit != ""}
    return {
        "features": [feature.name for feature in features],
        "categories": {f.name: list(f.categories) for f in features if f.categories is not None},
        "units": None if None in units.values() else units,
        "missing": list(features[0].missing),
    }


def features_from_json(summary: Mapping[str, Json]) -> tuple[Feature, ...]:
    categories = {name: tuple(known) for name, known in summary["categories"].items()}
    units, missing = summary.get("units"), tuple(summary.get("missing", ()))
    return tuple(
        Feature(name, categories.get(name), None if units is None else units.get(name, ""), missing)
        for name in summary["features"]
    )


def numbered_features(count: int) -> tuple[Feature, ...]:
    return tuple(Feature(f"x{number}") for number in range(1, count + 1))


@dataclass(frozen=True)
class Origin:
    """How a data set was read from its file, so that later files can be read to match."""

    options: dict[str, Json]
    """The options of the upload that were given."""
    separator: str | None
    decimal: Mark | None
    target_is_last: bool
    ignored: dict[str, str]
    """The reason for each column that was left out."""
    unlabelled: int
    """How many rows were left out for want of a label."""

    @classmethod
    def of(cls, summary: Mapping[str, Json]) -> "Origin | None":
        return cls(**summary["origin"]) if summary.get("origin") else None


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Feature, ...]
    values: Values
    target: Target
    image_shape: tuple[int, ...] | None = None
    """(height, width) or (height, width, channels), if each row is a flattened image."""
    integer_coded: bool = False
    """Whether a learner that needs numbers takes the codes as they are, unless told to one-hot."""
    long_cells: Mapping[int, str] | None = field(default_factory=dict)
    """By flat position, the cells that differ from their double's shortest decimal form.
    None if they were not kept."""
    origin: Origin | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: RowSelection) -> "Dataset":
        """These rows, by indices, mask or slice. Features and classes stay whole."""
        return replace(
            self, values=self.values[rows], target=self.target.take(rows), long_cells=None
        )

    def summary(self) -> dict[str, Json]:
        has_gaps = self.values.dtype.kind == "f"
        return {
            "rows": len(self),
            **features_to_json(self.features),
            "target": self.target.name,
            "classes": list(self.target.classes),
            "class_counts": self.target.counts().tolist(),
            "numeric_target": self.target.numbers is not None,
            "missing_cells": int(np.count_nonzero(np.isnan(self.values))) if has_gaps else 0,
            "image_shape": list(self.image_shape) if self.image_shape else None,
        }

    def to_artifact(self) -> Artifact:
        arrays = {"values": self.values, **self.target.arrays()}
        if self.long_cells is not None:
            arrays["long_at"] = np.fromiter(self.long_cells, np.int64)
            text = "\n".join(self.long_cells.values())
            arrays["long_text"] = np.frombuffer(text.encode(), np.uint8)
        return Artifact(self.summary() | {"origin": self.origin and asdict(self.origin)}, arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact, *, exact: bool = False) -> "Dataset":
        """Only `exact` unpacks the long cells, which learners do not need."""
        summary, arrays = artifact.summary, artifact.arrays
        long_cells = None
        if exact and "long_at" in arrays:
            texts = arrays["long_text"].tobytes().decode().splitlines()
            long_cells = dict(zip(arrays["long_at"].tolist(), texts, strict=True))
        return cls(
            features_from_json(summary),
            arrays["values"],
            Target.restore(summary["target"], summary["classes"], arrays),
            tuple(summary["image_shape"]) if summary["image_shape"] else None,
            long_cells=long_cells,
            origin=Origin.of(summary),
        )


_ROWS = 3
_WIDEST = 100


def preview(dataset: Dataset) -> list[list[Label | None]]:
    if len(dataset.features) > _WIDEST:
        return []
    top = dataset.take(slice(_ROWS))
    return [
        [*map(_cell, top.features, row), label]
        for row, label in zip(top.values.tolist(), top.target.labels(), strict=True)
    ]


def _cell(feature: Feature, value: float) -> Label | None:
    if math.isnan(value):
        return None
    return plain(float(value)) if feature.categories is None else feature.categories[int(value)]
