"""Decides what each column of a table holds: numbers in some notation, or text."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from core.learning.data.cells import GAPS, is_gap_among_numbers, number_in, quoted
from core.learning.data.dataset import Values
from core.learning.data.files.notation import Written, written
from core.learning.data.files.options import Mark, ReadOptions
from core.learning.data.files.scanning import Allowance, Plain, Worded, is_long, scan
from core.learning.data.files.table import Table, tidy
from core.learning.data.target import rising
from linsep.limits import Limits

Type = Literal["number", "text", "label", "any"]
"""What a column must hold. A `label` is like `any`, but keeps its spelling."""

_FEW_NUMBERS = 20
_WORDS_AMONG_CODES = 0.1
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|NV)")
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)


@dataclass
class Column:
    values: Values
    """Numbers, or positions in `categories`. NaN where a cell is missing."""
    categories: tuple[str, ...] | None = None
    long_cells: Mapping[int, str] = field(default_factory=dict)
    unit: str = ""
    spelt: "Column | None" = None
    """The same labels as text, if their spelling (`007`, `5%`) says more than their value."""


@dataclass(frozen=True)
class Columns:
    by_position: dict[int, Column]
    lines: NDArray[np.int64]
    decimal: Mark | None
    exact: bool
    """Whether the long cells were kept."""


def read_columns(
    table: Table, types: Mapping[int, Type], options: ReadOptions, limits: Limits
) -> Columns:
    allowance = Allowance()
    fresh: dict[int, Plain | Worded] = {
        at: Worded() if kind in ("text", "label") else Plain(options.missing, allowance)
        for at, kind in types.items()
    }
    scanned, lines = scan(table, fresh, allowance, limits)
    plain = {at: column for at, column in scanned.items() if isinstance(column, Plain)}

    def vocabularies(columns: Mapping[int, Plain | Worded]) -> dict[int, _Vocabulary]:
        return {
            at: _Vocabulary(table.names[at], column, lines, types[at], options.missing)
            for at, column in columns.items()
            if isinstance(column, Worded)
        }

    def read_again(positions: Collection[int]) -> dict[int, _Vocabulary]:
        again = {at: Worded() for at in positions}
        return vocabularies(scan(table, again, allowance, limits)[0]) if again else {}

    worded = vocabularies(scanned) | read_again(types.keys() - scanned.keys())
    marks = {column.mark for column in plain.values() if column.proven and column.mark}
    marks.update(*(column.marks for column in worded.values()))
    decimal = options.decimal or _decimal_mark(marks, table)
    # The plain reading of 1,234 or 1.234 holds only if the file's mark bears it out.
    doubted = [at for at, c in plain.items() if c.mark not in (None, decimal) and not c.proven]
    worded |= read_again(doubted)
    columns = {
        at: worded[at].column(options.decimal, decimal, table.reading.format != "csv")
        if at in worded
        else Column(np.concatenate(plain.pop(at).blocks), None, scanned.pop(at).long_cells)
        for at in sorted(types)
    }
    for column in columns.values():
        if options.missing and column.categories is None:
            blank_out(column.values, options.missing)
    return Columns(columns, lines, decimal, allowance.exact)


def blank_out(values: Values, missing: Collection[str]) -> None:
    """`missing=-999` also covers -999.0."""
    numbers = [number for cell in missing if (number := number_in(cell)) is not None]
    values[np.isin(values, numbers)] = np.nan


def _decimal_mark(proven: set[Mark], table: Table) -> Mark | None:
    """Semicolons come from places where 1.234 is above a thousand, so they allow no default."""
    if len(proven) == 1:
        return next(iter(proven))
    return None if proven or table.reading.separator == ";" else "point"


class _Vocabulary:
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

    def column(self, chosen: Mark | None, of_file: Mark | None, typed: bool) -> Column:
        if self.is_text:
            return self._as_text(self.gaps)
        for code in self.words[:1]:
            self._refuse_word(code)
        own = next(iter(self.marks)) if len(self.marks) == 1 else None
        mark = chosen or own or (None if self.marks else of_file)
        values, long = np.full(len(self.cells), np.nan), {}
        for code, number in self.numbers.items():
            text = self._plain_text(code, number, mark, bool(chosen or own), typed)
            value = number_in(text) if "/" in text else float(text)
            if value is None or not math.isfinite(value):
                self._refuse(code, "is too large; a number must lie within ±1.8e308")
            values[code] = value
            if is_long(text, value):
                long[code] = text
        rows = np.flatnonzero(np.isin(self.codes, list(long))).tolist()
        long_cells = {row: long[self.codes[row]] for row in rows}
        return Column(values[self.codes], None, long_cells, self._unit(), self._spelt())

    def _plain_text(
        self, code: int, number: Written, mark: Mark | None, is_sure: bool, typed: bool
    ) -> str:
        if number.ambiguous and typed and "." in self.cells[code] and not is_sure:
            mark = "point"
        if number.ambiguous and mark is None:
            self._refuse(
                code,
                f"may be {number.point} or {number.comma}; set decimal=point or decimal=comma",
                "decimal",
            )
        return (
            (number.comma if mark == "comma" else number.point)
            or number.point
            or number.comma
            or ""
        )

    def _unit(self) -> str:
        units = {number.unit: code for code, number in self.numbers.items() if number.unit}
        if len(units) > 1:
            message = f"is one of several units ({quoted(list(units))}); use one throughout"
            self._refuse(list(units.values())[1], message)
        return next(iter(units), "")

    def _spelt(self) -> Column | None:
        if self.kind != "label":
            return None
        return self._as_text({c for code, c in enumerate(self.cells) if code not in self.numbers})

    def _as_text(self, gaps: Collection[str]) -> Column:
        categories = sorted({cell for cell in self.cells if cell not in gaps}, key=rising)
        positions = {category: position for position, category in enumerate(categories)}
        values = np.array([positions.get(cell, np.nan) for cell in self.cells], np.float64)
        return Column(values[self.codes], tuple(categories))

    def _refuse_word(self, code: int) -> NoReturn:
        if _INFINITE.fullmatch(self.cells[code]):
            self._refuse(code, "is not finite; mend it, or list it under `missing`")
        others = "" if self.kind == "number" else ", or the column under `categorical` or `ignore`"
        self._refuse(code, f"is not a number; mend it, or list it under `missing`{others}")

    def _refuse(self, code: int, message: str, option: str = "file") -> NoReturn:
        line = self.lines[np.argmax(self.codes == code)]
        cell = quoted([self.cells[code]])
        raise Refusal(f"row {line}, column {self.name!r}: {cell} {message}", option)
