"""Decides from a column's different cells whether it holds numbers, in some notation, or text."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.cells import GAPS, is_gap_among_numbers, number_in, quoted, usual_spellings
from core.data.dataset import Values
from core.data.files.gatherers import Worded, is_long
from core.data.files.notation import CURRENCIES, Written, written
from core.data.files.options import Mark
from core.data.files.table import tidy
from core.data.target import MAX_CLASSES, rising

Type = Literal["number", "text", "label", "any"]
"""What a column must hold. A `label` is like `any`, but keeps its spelling."""

_FEW_NUMBERS = 20
_MOST_NOTES = 3
_WORDS_AMONG_CODES = 0.1
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|NV)")
_JOINED_NUMBERS = re.compile(r"-?\d[.\d]*+(?:[ \t,;|]++-?\d[.\d]*+)++")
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


class Vocabulary:
    """A column's different cells, each looked at once."""

    def __init__(
        self,
        name: str,
        scanned: Worded,
        lines: NDArray[np.int64],
        kind: Type,
        missing: Collection[str] | None,
    ) -> None:
        self.name, self.lines, self.kind = name, lines, kind
        self.codes = np.concatenate(scanned.blocks)
        self.cells = list(map(tidy, scanned.words))
        self.gaps = GAPS if missing is None else {"", *map(tidy, missing)}
        self.numbers: dict[int, Written] = {}
        self.words: list[int] = []
        for code, cell in enumerate(self.cells if kind != "text" else ()):
            if cell in self.gaps:
                continue
            if number := written(cell):
                self.numbers[code] = number
            elif not is_gap_among_numbers(cell) and not _SPREADSHEET_ERROR.fullmatch(cell):
                self.words.append(code)
        self.is_text = kind == "text" or (kind != "number" and self._looks_like_text())
        proofs = () if self.is_text else (number.proves for number in self.numbers.values())
        self.marks: set[Mark] = {mark for mark in proofs if mark}

    def _looks_like_text(self) -> bool:
        """Mostly words, or codes such as 2, 3, 4, 5more. A few stray words are bad cells."""
        if not self.numbers:
            return not self.gaps.issuperset(self.cells)
        counts = np.bincount(self.codes)
        words, numbers = counts[self.words].sum(), counts[list(self.numbers)].sum()
        few = len(self.numbers) <= _FEW_NUMBERS
        coded = few and all(self.cells[code].isdigit() for code in self.numbers)
        common = words > max(_WORDS_AMONG_CODES * (words + numbers), 1)
        return bool(words > numbers or (common and (coded or len(self.words) > _FEW_NUMBERS)))

    def column(
        self, chosen: Mark | None, of_file: Mark | None, commas_part_thousands: bool
    ) -> Column:
        if self.is_text:
            joined = (_JOINED_NUMBERS.fullmatch(self.cells[code]) for code in self.words)
            if self.kind == "any" and self.words and all(joined):
                message = (
                    "holds several numbers; use one separator throughout, or set `categorical`"
                )
                self._refuse(self.words[0], message)
            return self._as_text(self.gaps)
        for code in self.words[:1]:
            self._refuse_word(code)
        own = next(iter(self.marks)) if len(self.marks) == 1 else None
        mark = chosen or own or (None if self.marks else of_file)
        values, long = np.full(len(self.cells), np.nan), {}
        for code, number in self.numbers.items():
            is_open = not commas_part_thousands and mark == "point" and "," in self.cells[code]
            text = self._plain_text(code, number, None if is_open else mark)
            value = number_in(text) if "/" in text else float(text)
            if value is None or not math.isfinite(value):
                self._refuse(code, "is too large; a number must lie within ±1.8e308")
            values[code] = value
            if is_long(text, value):
                long[code] = text
        rows = np.flatnonzero(np.isin(self.codes, list(long))).tolist()
        long_cells = {row: long[self.codes[row]] for row in rows}
        unit = self._unit()
        notes = [f"the unit {unit} was dropped"] if unit else []
        if odd_gaps := sorted(self._all_gaps().difference(self.gaps)):
            notes.append(f"{quoted(odd_gaps)} was read as missing")
        return Column(values[self.codes], None, long_cells, unit, self._spelt(), notes)

    def _plain_text(self, code: int, number: Written, mark: Mark | None) -> str:
        if number.ambiguous and mark is None:
            message = f"may be {number.point} or {number.comma}; set decimal=point or decimal=comma"
            self._refuse(code, message, "decimal")
        readings = (number.comma, number.point) if mark == "comma" else (number.point, number.comma)
        return next(filter(None, readings))

    def _unit(self) -> str:
        units = {number.unit: code for code, number in self.numbers.items() if number.unit}
        if len(units) > 1:
            message = f"is one of several units ({quoted(list(units))}); use one throughout"
            self._refuse(list(units.values())[1], message)
        unit = next(iter(units), "")
        bare = [n for n in self.numbers.values() if not n.unit and (n.point or "1").strip("0.")]
        if unit and bare and unit not in CURRENCIES:
            self._refuse(units[unit], "has a unit that others in its column lack; mend it")
        return unit

    def _spelt(self) -> Column | None:
        may_be_classes = self.kind == "label" and len(self.numbers) <= MAX_CLASSES
        return self._as_text(self._all_gaps()) if may_be_classes else None

    def _all_gaps(self) -> set[str]:
        return {cell for code, cell in enumerate(self.cells) if code not in self.numbers}

    def _as_text(self, gaps: Collection[str]) -> Column:
        counts: Counter[str] = Counter()
        for cell, count in zip(self.cells, np.bincount(self.codes).tolist(), strict=True):
            if cell not in gaps:
                counts[cell] += count
        usual = {} if self.kind == "text" else usual_spellings(counts)
        categories = sorted(counts.keys() - usual.keys(), key=rising)
        positions = {category: position for position, category in enumerate(categories)}
        values = np.array([positions.get(usual.get(c, c), np.nan) for c in self.cells], np.float64)
        notes = [f"{quoted([odd])} was read as {quoted([usual[odd]])}" for odd in usual]
        return Column(values[self.codes], tuple(categories), notes=notes[:_MOST_NOTES])

    def _refuse_word(self, code: int) -> NoReturn:
        if _INFINITE.fullmatch(self.cells[code]):
            self._refuse(code, "is not finite; mend it, or list it under `missing`")
        others = "" if self.kind == "number" else ", or the column under `categorical` or `ignore`"
        self._refuse(code, f"is not a number; mend it, or list it under `missing`{others}")

    def _refuse(self, code: int, message: str, option: str = "file") -> NoReturn:
        line = self.lines[np.argmax(self.codes == code)]
        cell = quoted([self.cells[code]])
        raise Refusal(f"row {line}, column {self.name!r}: {cell} {message}", option)
