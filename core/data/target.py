"""What is to be learnt: a class for each row, a number, or both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.base.errors import Refusal
from core.data.cells import number_in, quoted

Label = bool | int | float | str
Rows = NDArray[np.integer[Any]] | NDArray[np.bool_] | slice

MAX_CLASSES = 1000
_FEW_CLASSES = 20
_ROWS_PER_CLASS = 10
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
        """Numbers are classes too if they are few, or whole and often repeated."""
        numbers = np.ascontiguousarray(numbers, np.float64)
        measured = cls(name, (), np.zeros(len(numbers), np.int32), numbers)
        distinct = np.unique(numbers)
        few, whole = len(distinct) <= _FEW_CLASSES, bool((distinct % 1 == 0).all())
        repeated = len(distinct) <= min(len(numbers) // _ROWS_PER_CLASS, MAX_CLASSES)
        return (
            measured.as_classes() if len(distinct) <= 2 or few + whole + repeated > 1 else measured
        )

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

    def take(self, rows: Rows) -> "Target":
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


def check_two_classes(classes: Sequence[Label], field: str) -> None:
    if not 1 <= len(classes) <= 2:
        found = f"{len(classes)}: {quoted(classes)}" if classes else "many different numbers"
        raise Refusal(f"this needs two classes, such as 0 and 1, but the labels are {found}", field)


def labels_from_json(labels: Sequence[Label | Decimal]) -> tuple[Label, ...]:
    """Undo the codec, which reads 0.5 as a Decimal."""
    return tuple(float(label) if isinstance(label, Decimal) else label for label in labels)


def rising(label: Label) -> tuple[bool, float, str, str]:
    """The order of classes and categories: numbers by value, then text by the alphabet."""
    text = str(label)
    number = _SIGNS.get(text) or number_in(text)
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
