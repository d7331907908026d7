"""Reads a table's rows into typed columns, a few thousand cells at a time.

Bare numbers are converted as they come. Any other column is kept as its different cells,
which `core/data/columns.py` then types.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.cells import GAPS, tidy
from core.data.columns import (
    TINY,
    BadCellError,
    Column,
    ColumnType,
    DistinctCells,
    blank_out,
    is_long,
    only_mark,
)
from core.data.dataset import MAX_EXACT_CELLS, Values
from core.data.files.options import TYPED_FORMATS, ReadOptions
from core.data.files.table import Row, SectionText, Table
from core.data.files.unpacking import budget, check_shape
from core.exact.rational_rows import SAFE_DIGITS
from core.exact.reader import Mark, Notation
from linsep.limits import Limits

Buffers = dict[int, "NumberBuffer | TextBuffer"]

MOST_LONG_CELLS = 200_000
_CHUNK_CELLS = 30_000
_FEWEST_CHUNK_ROWS = 128
_BYTES_PER_WORD = 128
_UNLIKE_THOUSANDS = re.compile(r"\.(?!\d{3}\s*$)|(?<![\d])0?\.|\d{4}\.", re.MULTILINE)


@dataclass(frozen=True)
class Scan:
    columns: dict[int, Column]
    lines: NDArray[np.int64]
    """Each row's number in the file."""
    decimal: Mark | None
    exact: bool
    """Whether the long cells were kept."""


def scan(
    table: Table, types: Mapping[int, ColumnType], options: ReadOptions, limits: Limits
) -> Scan:
    """The columns at the positions that `types` lists."""
    quota = LongCellQuota()
    buffers: Buffers = {
        at: NumberBuffer(options.missing, quota) if kind in ("any", "number") else TextBuffer()
        for at, kind in types.items()
    }
    scanner = _Scanner(table, buffers, quota, limits)
    scanner.scan()
    lines = np.concatenate(scanner.lines)
    plain = {at: buffer for at, buffer in buffers.items() if isinstance(buffer, NumberBuffer)}

    def distinct(at: int, buffer: TextBuffer) -> DistinctCells:
        # A declared category is never a gap by default.
        gaps = options.missing or [] if table.declared.get(at) else options.missing
        codes = np.concatenate(buffer.blocks)
        json_types, unit = table.json_types.get(at, ()), table.units.get(at)
        return DistinctCells(buffer.words, codes, types[at], gaps, json_types, unit)

    def read_again(positions: Collection[int]) -> dict[int, DistinctCells]:
        if again := {at: TextBuffer() for at in positions}:
            _Scanner(table, dict(again), quota, limits).scan()
        return {at: distinct(at, buffer) for at, buffer in again.items()}

    worded = {
        at: distinct(at, buffer) for at, buffer in buffers.items() if isinstance(buffer, TextBuffer)
    }
    worded |= read_again(types.keys() - buffers.keys())
    proofs = {at: {buffer.mark} for at, buffer in plain.items() if buffer.proven and buffer.mark}
    proofs |= {at: cells.marks for at, cells in worded.items()}
    chosen = "point" if table.reading.format in ("arff", "libsvm") else options.decimal
    notation = _notation(table, proofs, chosen)
    # The plain reading of 1,234 or 1.234 holds only if the file's mark bears it out.
    worded |= read_again(
        [at for at, b in plain.items() if b.mark not in (None, notation.decimal) and not b.proven]
    )
    columns = {}
    for at in sorted(types):
        try:
            column = worded[at].column(notation, chosen) if at in worded else plain[at].column()
        except BadCellError as bad:
            place = f"row {lines[bad.row]}, column {table.names[at]!r}"
            raise Refusal(f"{place}: {bad.message}{bad.mend}", bad.option) from None
        if options.missing and column.categories is None:
            column.values = column.values.astype(np.float64, copy=False)
            blank_out(column.values, options.missing)
        columns[at] = column
    return Scan(columns, lines, notation.decimal, quota.exact)


def _notation(table: Table, proofs: Mapping[int, set[Mark]], chosen: Mark | None) -> Notation:
    """The points of numbers that a file stores as such say nothing about what someone typed."""
    typed = (at for at in proofs if str in table.json_types.get(at, (str,)))
    marks = {mark for at in typed for mark in proofs[at]}
    # Semicolons come from places where 1.234 is above a thousand, so they allow no default.
    usual = table.usual_decimal or (None if table.reading.separator == ";" else "point")
    decimal = chosen or only_mark(marks, usual)
    is_proven = bool(marks or table.usual_decimal) and table.reading.format not in TYPED_FORMATS
    return Notation(decimal, thousands_comma=bool(chosen) or is_proven, tabular=True)


@dataclass
class LongCellQuota:
    """Long cells are kept only while a table is small enough for exact arithmetic."""

    long_cells: int = MOST_LONG_CELLS

    @property
    def exact(self) -> bool:
        return self.long_cells >= 0


class NumberBuffer:
    """A column of bare numbers and gaps, converted as it is read."""

    def __init__(self, missing: Collection[str] | None, quota: LongCellQuota) -> None:
        self.blocks: list[Values] = []
        self.long_cells: dict[int, str] = {}
        self.mark: Mark | None = None
        self.proven = False
        """Whether some cell's mark cannot be one that parts thousands."""
        self._rows, self._quota = 0, quota
        self.gaps = dict.fromkeys(GAPS if missing is None else ("", *missing), "nan")

    def add(self, cells: Sequence[str]) -> bool:
        """False if a cell needs a closer look. The column is then of no more use."""
        text = "\n".join(cells)
        if "_" in text:
            return False
        mark: Mark | None = "comma" if "," in text else "point" if "." in text else None
        if mark == "comma":
            if "." in text:
                return False
            text = text.replace(",", ".")
            cells, rows = text.split("\n"), len(cells)
            if len(cells) != rows:
                return False
        if (block := self._numbers(cells)) is None or (mark and (self.mark or mark) != mark):
            return False
        if mark and not self.proven:
            self.proven = bool(_UNLIKE_THOUSANDS.search(text))
        if self._quota.exact and (max(map(len, cells)) > SAFE_DIGITS or TINY.search(text)):
            self._keep_long_cells(cells, block)
        self.add_numbers(block, mark)
        return True

    def add_numbers(self, block: Values, mark: Mark | None) -> None:
        self.mark = self.mark or mark
        were_bytes = not self.blocks or self.blocks[-1].dtype == np.uint8
        narrow = as_bytes(block) if were_bytes else None
        self.blocks.append(block.copy() if narrow is None else narrow)
        self._rows += len(block)

    def column(self) -> Column:
        values = np.concatenate(self.blocks)
        self.blocks.clear()
        return Column(values, None, self.long_cells)

    def _numbers(self, cells: Sequence[str]) -> Values | None:
        if (block := _floats(map(float, cells))) is None:
            cells = list(map(str.strip, cells))
            block = _floats(map(float, map(self.gaps.get, cells, cells)))
        return None if block is None or np.isinf(block).any() else block

    def _keep_long_cells(self, cells: Sequence[str], block: Values) -> None:
        for row, cell, value in zip(count(self._rows), map(str.strip, cells), block.tolist()):
            if is_long(cell, value):
                self.long_cells[row] = cell
                self._quota.long_cells -= 1


def as_bytes(values: Values) -> Values | None:
    """As uint8, in an eighth of the memory, if that loses nothing."""
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.uint8, copy=False)
    return narrow if narrow is values or np.array_equal(narrow, values) else None


def _floats(numbers: Iterator[float]) -> Values | None:
    try:
        return np.fromiter(numbers, np.float64)
    except ValueError:
        return None


class TextBuffer:
    """Any column, as its different cells and each row's position among them."""

    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.blocks: list[NDArray[np.int32]] = []

    def add(self, cells: Sequence[str]) -> bool:
        for cell in dict.fromkeys(cells):
            self.words.setdefault(cell, len(self.words))
        self.blocks.append(np.fromiter(map(self.words.__getitem__, cells), np.int32))
        return True

    def add_coded(self, cells: Sequence[str], positions: NDArray[np.int32]) -> None:
        """The rows are `cells[position]` for each position."""
        self.add(cells)
        self.blocks[-1] = self.blocks[-1][positions]


class _Scanner:
    """Fills buffers. One for numbers that meets other cells after its first chunk is dropped."""

    def __init__(
        self, table: Table, columns: Buffers, quota: LongCellQuota, limits: Limits
    ) -> None:
        self.columns, self.lines = columns, list[NDArray[np.int64]]()
        self._names, self._quota, self._limits = table.names, quota, limits
        self._table, self._rows, self._width = table, 0, len(columns)

    def scan(self) -> None:
        table = self._table
        for rows, section in table.sections() if table.sections else [(table.rows(), None)]:
            if not (section and self.add_section(section)):
                self.add_rows(rows)
        if not self.lines:
            raise Refusal("has no rows of data", "file")

    def add_rows(self, rows: Iterator[Row]) -> None:
        size = max(_CHUNK_CELLS // len(self._names), _FEWEST_CHUNK_ROWS)
        while chunk := list(islice(rows, size)):
            self._make_room(len(chunk))
            numbers, cells = zip(*chunk, strict=True)
            for at, column in enumerate(zip(*cells, strict=True)):
                if at in self.columns and not self.columns[at].add(column):
                    del self.columns[at]
                    if not self.lines:
                        self.columns[at] = TextBuffer()
                        self.columns[at].add(column)
            self._count(np.array(numbers, np.int64))

    def add_section(self, section: SectionText) -> bool:
        # Blank lines are no rows, so a section that may not fit is left to be counted exactly.
        fits = (self._rows + section.lines) * self._width * 8 <= budget(self._limits)
        exact = self._quota.exact and self._is_small(section.lines_left)
        if not (fits and self.lines):
            return False
        if not add_in_bulk(section, len(self._names), self.columns, exact=exact):
            return False
        if not exact:
            self._quota.long_cells = -1
        self._count(np.arange(section.first_line, section.first_line + section.lines))
        return True

    def _is_small(self, more_rows: int) -> bool:
        return (self._rows + more_rows) * (self._width - 1) <= MAX_EXACT_CELLS

    def _make_room(self, rows: int) -> None:
        check_shape(self._rows + rows, self._width, self._limits)
        if not self._is_small(rows):
            self._quota.long_cells = -1

    def _count(self, lines: NDArray[np.int64]) -> None:
        self.lines.append(lines)
        self._rows += len(lines)
        sizes = {at: len(c.words) for at, c in self.columns.items() if isinstance(c, TextBuffer)}
        if sum(sizes.values()) * _BYTES_PER_WORD > budget(self._limits):
            name = self._names[max(sizes, key=sizes.__getitem__)]
            raise Refusal(
                f"has too many different cells that are not bare numbers, most of all in {name!r}; "
                "leave such columns out with `ignore`",
                "file",
            )


def add_in_bulk(section: SectionText, width: int, columns: Buffers, *, exact: bool) -> bool:
    """Adds all its lines to the columns, or nothing. With `exact`, no digit may be lost.

    Arrow frees the GIL. It is given only what means the same as when read cell by cell.
    """
    import pyarrow  # slow to import, and only large files need it
    from pyarrow import csv

    plain = {at: column for at, column in columns.items() if isinstance(column, NumberBuffer)}
    marks = {column.mark for column in plain.values() if column.mark}
    if not plain or len(marks) > 1 or not _is_regular(section):
        return False
    mark: Mark = marks.pop() if marks else "point"
    point, data = "," if mark == "comma" else ".", section.text.encode()
    if exact and _has_long_numbers(data, point):
        return False
    text = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    types = {str(at): pyarrow.float64() if at in plain else text for at in columns}
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(data),
            csv.ReadOptions(column_names=list(map(str, range(width)))),
            csv.ParseOptions(delimiter=section.separator),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=list(next(iter(plain.values())).gaps),
                decimal_point=point,
            ),
            memory_pool=pyarrow.system_memory_pool(),  # Arrow's own pool keeps what it frees
        )
    except pyarrow.ArrowInvalid:
        return False
    if table.num_rows != section.lines:
        return False
    numbers = np.empty((len(plain), table.num_rows))
    for row, at in zip(numbers, plain, strict=True):
        row[:] = table[str(at)].to_numpy()
    if np.isinf(numbers).any():
        return False
    worded = {at: column for at, column in columns.items() if isinstance(column, TextBuffer)}
    for row in np.flatnonzero(np.isnan(numbers).all(axis=0)).tolist():
        if not any(tidy(table[str(at)][row].as_py()) for at in worded):
            return False  # perhaps a blank row
    seen = mark if point in section.text else None
    for row, column in zip(numbers, plain.values(), strict=True):
        column.add_numbers(row, seen)
    for at, words in worded.items():
        for chunk in table[str(at)].chunks:
            words.add_coded(chunk.dictionary.to_pylist(), chunk.indices.to_numpy())
    return True


def _is_regular(section: SectionText) -> bool:
    """No comments, no padding before a quote, and no alignment by spaces."""
    text, separator = section.text, section.separator
    starts = ("#", " ") if " " in text or "#" in text else ()
    padded = "  " if separator == " " else separator + ' "'
    return not starts or not (
        text.startswith(starts) or padded in text or any(f"\n{start}" in text for start in starts)
    )


def _has_long_numbers(data: bytes, point: str) -> bool:
    shape = data.translate(bytes.maketrans(b"0123456789E" + point.encode(), b"1111111111e1"))
    return b"1" * (SAFE_DIGITS + 1) in shape or (b"e" in shape and b"e-111" in shape)
