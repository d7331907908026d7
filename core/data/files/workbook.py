"""Excel workbooks."""

import io
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from xml.parsers import expat

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from core.base.errors import Refusal
from core.data.cells import quoted, stored_text
from core.data.files.options import LONGEST_CELL, Reading
from core.data.files.table import Row
from core.data.files.unpacking import budget, check_bytes, members, pieces, undamaged
from linsep.limits import Limits

_FILLED_CELL = re.compile(rb'[<:]c [^<>]*?\br="([A-Z]{1,7})([0-9]{1,10})"[^<>/]*>')
_LONGEST_TAG = 200
_CELL_BYTES = 32
_SHORTEST_CELL = len('<c t="s"><v>0</v></c>')
_TEXT_COPIES = 4


class Worksheet:
    """The sheet that was asked for, or else the one that holds the table."""

    def __init__(self, data: bytes, wanted: str | None, limits: Limits) -> None:
        _check_area(data, limits)
        _check_shared_text(data, limits)
        with undamaged("an Excel workbook", CalamineError):
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            if wanted is not None and wanted not in book.sheet_names:
                raise Refusal(f"should be one of {quoted(book.sheet_names)}", "sheet")
            visible = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
            names = [wanted] if wanted else visible
            sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in names]
        self._sheet = _main(sheets)
        others = [sheet.name for sheet in sheets if sheet.height and sheet is not self._sheet]
        notes = [f"other sheets ({quoted(others)}) were not read; `sheet` chooses one"]
        self.reading = Reading(format="xlsx", sheet=self._sheet.name, notes=notes if others else [])

    def rows(self) -> Iterator[Row]:
        """A cell that is merged downwards gives its value to each of its rows."""
        left = (self._sheet.start or (0, 0))[1]
        spans: dict[int, list[tuple[int, int]]] = {}
        for (top, column), (bottom, _) in self._sheet.merged_cell_ranges or ():
            spans.setdefault(top, []).append((column - left, bottom))
        merged: dict[int, tuple[int, str]] = {}
        for index, values in enumerate(self._sheet.iter_rows()):
            cells = list(map(_text, values))
            for column, bottom in spans.get(index, ()):
                if 0 <= column < len(cells):
                    merged[column] = bottom, cells[column]
            for column, (bottom, cell) in merged.items():
                if index <= bottom:
                    cells[column] = cell
            yield index + 1, cells


def _text(value: object) -> str:
    if isinstance(value, float | bool):
        return stored_text(value)
    return value.isoformat(" ") if isinstance(value, datetime) else str(value)


def _main(sheets: list[CalamineSheet]) -> CalamineSheet:
    """The first table, unless a later one is larger. Covers and notes are small beside it."""
    sizes = [sheet.height * sheet.width for sheet in sheets]
    if not any(sizes):
        raise Refusal("has no rows of data", "file")
    largest = sheets[sizes.index(max(sizes))]
    rivals = [
        sheet
        for sheet in sheets
        if sheet is largest or (sheet.height > 2 and sheet.width >= largest.width)
    ]
    if rivals[0] is not largest:
        names = quoted([sheet.name for sheet in rivals])
        raise Refusal(f"several sheets hold a table; choose one of {names}", "sheet")
    return largest


def _check_area(data: bytes, limits: Limits) -> None:
    """The library allocates every cell up to the farthest, and ends the process if it cannot."""
    area = 0
    for name in members(data):
        rows = columns = 0
        tail = b""
        for piece in pieces(data, [name], limits):
            if found := _FILLED_CELL.findall(tail + piece):
                letters, numbers = map(set, zip(*found, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
            tail = piece[-_LONGEST_TAG:]
        area += rows * columns
        what = f"a sheet that reaches row {rows:,} and column {columns:,} (is there a stray cell?)"
        check_bytes(area * _CELL_BYTES, limits, what)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _check_shared_text(data: bytes, limits: Limits) -> None:
    """A workbook stores each text once, but the library copies it for each cell that has it."""
    sizes = members(data)
    lengths: list[int] = []
    is_reference = False

    def start_text(tag: str, _: dict[str, str]) -> None:
        if tag.endswith("si"):
            lengths.append(0)

    def add_text(text: str) -> None:
        if lengths:
            lengths[-1] += len(text)

    shared = [name for name in sizes if "sharedstrings" in name.lower()]
    for name in shared:
        _parse(data, name, limits, start_text, add_text)
    if (longest := max(lengths, default=0)) > LONGEST_CELL:
        raise Refusal(f"has a cell of over {LONGEST_CELL:,} characters; shorten it", "file")
    sheets = [name for name in sizes if name.endswith(".xml") and name not in shared]
    most_cells = sum(map(sizes.__getitem__, sheets)) // _SHORTEST_CELL
    if _TEXT_COPIES * longest * most_cells <= budget(limits):
        return
    total = 0

    def start_cell(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_reference
        if tag.rpartition(":")[2] == "c":
            is_reference = attributes.get("t") == "s"

    def add_cell(text: str) -> None:
        nonlocal total
        if is_reference and text.isdecimal() and len(text) < 10 and int(text) < len(lengths):
            total += lengths[int(text)]
            check_bytes(_TEXT_COPIES * total, limits, "the text of its cells")

    for name in sheets:
        _parse(data, name, limits, start_cell, add_cell)


def _parse(
    data: bytes,
    member: str,
    limits: Limits,
    on_tag: Callable[[str, dict[str, str]], None],
    on_text: Callable[[str], None],
) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = on_tag, on_text
    parser.buffer_text = True
    with undamaged("an Excel workbook", expat.ExpatError):
        for piece in pieces(data, [member], limits):
            parser.Parse(piece)
