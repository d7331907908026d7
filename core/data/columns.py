"""Typing a column: whether it holds numbers, in some notation, or categories.

Files, inline rows and rows to predict are all typed here, so that equal cells mean the same.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.cells import (
    GAPS,
    TRUTHS,
    Cell,
    is_gap_among_numbers,
    number_in,
    quoted,
    stored_text,
    tidy,
    usual_spellings,
    written,
)
from core.data.dataset import MAX_CLASSES, Feature, Values, rising
from core.exact.rational_rows import SAFE_DIGITS
from core.exact.reader import CELL, CURRENCIES, Mark, Notation, Numeral

ColumnType = Literal["any", "number", "category", "verbatim", "label"]
"""What a column must hold. In a `verbatim` one, `Yes` and `yes` are two categories.
A `label` is like `any`, but keeps the spelling of its numbers."""

TOO_LARGE = "is too large; a number must lie within ±1.8e308"
TINY = re.compile(r"[eE]-\d{3}")
_Read = TypeVar("_Read")
_FEW_NUMBERS = 20
_MOST_NOTES = 3
_WORDS_AMONG_CODES = 0.1
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|NV)")
_JOINED_NUMBERS = re.compile(r"-?\d[.\d]*+(?:[ \t,;|]++-?\d[.\d]*+)++")
TICKS = frozenset("xX✓✔☑√")
"""They all mean the same in a column of marks and blanks."""
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)


@dataclass
class Column:
    values: Values
    """Numbers, or positions in `categories`. NaN where a cell is missing. May be uint8."""
    categories: tuple[str, ...] | None = None
    long_cells: Mapping[int, str] = field(default_factory=dict)
    unit: str = ""
    spelt: "Column | None" = None
    """The same labels as text, if their spelling (`007`, `5%`) says more than their value."""
    notes: Sequence[str] = ()

    def with_ticks(self, fewest: int = 2) -> "Column":
        """If one mark is all that it holds, its gaps mean "no", and are a category of their own.

        There must be at least the `fewest` of each.
        """
        if self.categories is None:
            mark = "" if self.unit or self.values[0] > 1 or self.values[0] < 1 else "1"
        else:
            is_one = len(self.categories) == 1 or TICKS.issuperset(self.categories)
            mark = self.categories[-1] if self.categories and is_one else ""
        if not mark:
            return self
        filled = ~np.isnan(self.values)
        if not fewest <= filled.sum() <= len(filled) - fewest:
            return self
        if self.categories is None and (self.long_cells or (self.values[filled] != 1).any()):
            return self
        notes = [f"{quoted([mark])} was read as yes, and a gap as no"]
        return replace(self, values=filled.astype(np.float64), categories=("", mark), notes=notes)


@dataclass
class BadCellError(Exception):
    """The caller knows where the column stands, and so makes the `Refusal`."""

    row: int
    message: str
    mend: str = ""
    """How the options of an upload settle it."""
    option: str = "file"


class DistinctCells:
    """A column as its different cells, each looked at once, and each row's position among them."""

    def __init__(
        self,
        cells: Iterable[str],
        codes: NDArray[np.int32],
        kind: ColumnType,
        missing: Collection[str] | None = None,
        json_types: Collection[type] = (),
        unit: str | None = None,
    ) -> None:
        """`unit` is the only one that its numbers may have, if that is known from training."""
        self._unit = unit
        self.cells, self.codes, self.kind = list(map(tidy, cells)), codes, kind
        self.gaps = GAPS if missing is None else {"", *map(tidy, missing)}
        self.numbers: dict[int, Numeral] = {}
        self.words: list[int] = []
        self._is_json = bool(json_types)
        self.is_text = kind in ("category", "verbatim")
        for code, cell in enumerate(() if self.is_text else self.cells):
            if cell in self.gaps:
                continue
            if number := written(cell):
                self.numbers[code] = number
            elif not is_gap_among_numbers(cell) and not _SPREADSHEET_ERROR.fullmatch(cell):
                self.words.append(code)
        if kind == "number" or (kind == "any" and bool in json_types):
            self._read_truths()
        if kind in ("any", "label"):
            self.is_text = self._looks_like_text(holds_only_strings(json_types))
        proofs = () if self.is_text else (number.proves for number in self.numbers.values())
        self.marks: set[Mark] = {mark for mark in proofs if mark}

    @classmethod
    def of_json(
        cls,
        column: Sequence[Cell],
        kind: ColumnType,
        missing: Collection[str] | None = None,
        unit: str | None = None,
    ) -> "DistinctCells":
        types = set(map(type, column))
        texts = column if types == {str} else list(map(stored_text, column))
        codes = {cell: code for code, cell in enumerate(dict.fromkeys(texts))}
        rows = np.fromiter(map(codes.__getitem__, texts), np.int32)
        return cls(map(str, codes), rows, kind, missing, types, unit)

    @property
    def unit(self) -> str:
        return next((number.unit for number in self.numbers.values() if number.unit), "")

    def _read_truths(self) -> None:
        """True and false are 1 and 0, unless they stand among other words."""
        truths = {
            code: TRUTHS[self.cells[code]] for code in self.words if self.cells[code] in TRUTHS
        }
        if self.kind == "number" or len(truths) == len(self.words):
            self.numbers |= {code: Numeral(bit, bit) for code, bit in truths.items()}
            self.words = [code for code in self.words if code not in truths]

    def _looks_like_text(self, are_strings: bool) -> bool:
        """Mostly words, or codes such as 2, 3, 4, 5more. A few stray words are bad cells."""
        if not self.numbers:
            return not self.gaps.issuperset(self.cells)
        counts = np.bincount(self.codes)
        words, numbers = counts[self.words].sum(), counts[list(self.numbers)].sum()
        common = words > max(_WORDS_AMONG_CODES * (words + numbers), 1)
        few = len(self.numbers) <= _FEW_NUMBERS
        if few and all(self.cells[code].isdigit() for code in self.numbers):
            return bool(common or (words and are_strings))
        return bool(words > numbers or (common and len(self.words) > _FEW_NUMBERS))

    def column(self, notation: Notation, chosen: Mark | None = None) -> Column:
        if self.is_text:
            joined = (_JOINED_NUMBERS.fullmatch(self.cells[code]) for code in self.words)
            if self.kind == "any" and not self._is_json and self.words and all(joined):
                mend = "; use one separator throughout, or set `categorical`"
                self._refuse(self.words[0], "holds several numbers", mend)
            return self._as_text(self.gaps)
        values, long = np.full(len(self.cells), np.nan), {}
        for code, text in self.plain_numbers(notation, chosen).items():
            value = number_in(text) if "/" in text else float(text)
            if value is None or not math.isfinite(value):
                self._refuse(code, TOO_LARGE)
            values[code] = value
            if is_long(text, value):
                long[code] = text
        rows = np.flatnonzero(np.isin(self.codes, list(long))).tolist()
        long_cells = {row: long[self.codes[row]] for row in rows}
        unit = self.unit
        gaps = {cell for code, cell in enumerate(self.cells) if code not in self.numbers}
        notes = [f"the unit {unit} was dropped"] if unit else []
        if odd_gaps := sorted(gaps.difference(self.gaps)):
            notes.append(f"{quoted(odd_gaps)} was read as missing")
        may_be_classes = self.kind == "label" and len(self.numbers) <= MAX_CLASSES
        spelt = self._as_text(gaps) if may_be_classes else None
        return Column(values[self.codes], None, long_cells, unit, spelt, notes)

    def plain_numbers(self, notation: Notation, chosen: Mark | None = None) -> dict[int, str]:
        """By code, each cell that is no gap, in plain notation and with all its digits.

        A decimal mark that the user has `chosen` comes first, then the column's, then the table's.
        """
        for code in self.words[:1]:
            self._refuse_word(code)
        notation = notation._replace(decimal=chosen or only_mark(self.marks, notation.decimal))
        texts = {}
        for code, number in self.numbers.items():
            try:
                texts[code] = number.plain(notation)
            except ValueError as error:
                self._refuse(code, str(error), "; set decimal=point or decimal=comma", "decimal")
        self._check_units()
        return texts

    def _check_units(self) -> None:
        units = {number.unit: code for code, number in self.numbers.items() if number.unit}
        if len(units) > 1:
            message = f"is one of several units ({quoted(list(units))}); use one throughout"
            self._refuse(list(units.values())[1], message)
        for unit, code in units.items():
            if self._unit not in (None, unit):
                self._refuse(code, other_unit(unit, self._unit))
        # Where the unit is known, a bare number is in that unit.
        for unit in units.keys() - {*CURRENCIES, self._unit}:
            if any(not n.unit and (n.point or "1").strip("0.") for n in self.numbers.values()):
                self._refuse(units[unit], "has a unit that others in its column lack; mend it")

    def _as_text(self, gaps: Collection[str]) -> Column:
        counts: Counter[str] = Counter()
        for cell, count in zip(self.cells, np.bincount(self.codes).tolist(), strict=True):
            if cell not in gaps:
                counts[cell] += count
        usual = {} if self.kind == "verbatim" else usual_spellings(counts)
        categories = sorted(counts.keys() - usual.keys(), key=rising)
        positions = {category: position for position, category in enumerate(categories)}
        values = np.array([positions.get(usual.get(c, c), np.nan) for c in self.cells], np.float64)
        notes = [f"{quoted([odd])} was read as {quoted([usual[odd]])}" for odd in usual]
        return Column(values[self.codes], tuple(categories), notes=notes[:_MOST_NOTES])

    def _refuse_word(self, code: int) -> NoReturn:
        mend = "; mend it, or list it under `missing`"
        if _INFINITE.fullmatch(self.cells[code]):
            self._refuse(code, "is not finite", mend)
        others = "" if self.kind == "number" else ", or the column under `categorical` or `ignore`"
        self._refuse(code, "is not a number", mend + others)

    def _refuse(self, code: int, message: str, mend: str = "", option: str = "file") -> NoReturn:
        row = int(np.argmax(self.codes == code))
        raise BadCellError(row, f"{quoted([self.cells[code]])} {message}", mend, option)


def other_unit(unit: str, trained: str | None) -> str:
    before = f"were in {trained}" if trained else "had no unit"
    return f"is in {unit}, but the training set's numbers {before}; write it as they were"


def only_mark(proven: Collection[Mark], default: Mark | None = None) -> Mark | None:
    """The decimal mark that cells agree on, or the default if none of them tells."""
    return None if len(proven) > 1 else next(iter(proven), default)


def read_json_columns(
    columns: Iterable[tuple[int, Sequence[Cell]]],
    kind: ColumnType,
    field: str,
    read: Callable[[DistinctCells, Notation], _Read],
    features: Sequence[Feature] = (),
) -> dict[int, _Read]:
    """By position, what `read` makes of each column that holds strings. The rest are numbers."""
    missing = (features[0].missing or None) if features else None
    typed = {
        at: DistinctCells.of_json(cells, kind, missing, features[at].unit if features else None)
        for at, cells in columns
        if str in map(type, cells)
    }
    marks = {mark for cells in typed.values() for mark in cells.marks}
    notation, results = CELL._replace(decimal=only_mark(marks, "point")), {}
    for at, cells in typed.items():
        try:
            results[at] = read(cells, notation)
        except BadCellError as bad:
            message = bad.message + "; mend it" * bool(bad.mend)
            raise Refusal(message, f"{field}[{bad.row}][{at}]") from None
    return results


def holds_only_strings(json_types: Collection[type]) -> bool:
    return set(json_types) - {type(None)} == {str}


def is_long(cell: str, value: float) -> bool:
    """Whether the double may have lost some of the cell's digits."""
    suspect = len(cell) > SAFE_DIGITS or "/" in cell or bool(TINY.search(cell))
    return suspect and not math.isnan(value) and cell != repr(value)


def blank_out(values: Values, missing: Collection[str]) -> None:
    """`missing=-999` also covers -999.0."""
    if numbers := [number for cell in missing if (number := number_in(cell)) is not None]:
        values[np.isin(values, numbers)] = np.nan
