"""CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from statistics import mode

from core.base.errors import Refusal
from core.base.text import lines_of
from core.data.cells import is_number
from core.data.files.options import MOST_BLANK_ROWS, SEPARATORS
from core.data.files.table import Row, SectionText

_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?[,;]*[\r\n]')
_OPEN_QUOTE = re.compile(r'"(?<![^\t\n]")[^"\t\r\n]*+(?!")')
_EDGE_SIZE = 1 << 17
_SECTION_SIZE = 1 << 22
_SAMPLE_LINES = 40
_SAMPLE_WIDTH = 1000
_SAMPLE_SIZE = 8 * _SAMPLE_WIDTH


class DelimitedText:
    def __init__(self, text: str, separator: str | None, skipped: int) -> None:
        hint = _EXCEL_HINT.match(text)
        self.text, self._first_line = text, 2 if hint else 1
        separator = separator or (hint[1] if hint else None)
        lines = islice(lines_of(text), min(max(skipped, bool(hint)), len(text)), None)
        top = islice(lines, MOST_BLANK_ROWS)
        filled = (line.strip(" \n") for line in top if line.strip() and line[:2] != "# ")
        # Titles would mislead, so the later half of a long sample stands for the file.
        sample = [line[:_SAMPLE_WIDTH] for line in islice(filled, 2 * _SAMPLE_LINES)]
        count = min(_SAMPLE_SIZE // max([1, *map(len, sample)]), _SAMPLE_LINES)
        found, self._quote = _dialect(sample[-count:], separator)
        self.separator: str = separator or found or ","
        if not separator and _is_spaced(sample, self.separator):
            self.separator = " "
        if self.separator == " ":
            self.text = text.replace("\t", " ")
        if self.separator == "\t" and '"' in text:
            self.text = _with_quotes_closed(text, _usual_width(_cells(sample, "\t")))

    def rows(self) -> Iterator[Row]:
        return self._rows(self.text, 1)

    def sections(self) -> Iterator[tuple[Iterator[Row], SectionText | None]]:
        """The last, where totals stand, is never offered in bulk, and the first is short."""
        text, start, line = self.text, 0, 1
        is_plain = self._quote == '"' and self.separator.isascii()
        last = text.rfind("\n", 0, -_EDGE_SIZE) if is_plain and len(text) > 4 * _EDGE_SIZE else 0
        while start < last:
            end = text.find("\n", min(start + (_SECTION_SIZE if start else _EDGE_SIZE), last)) + 1
            part = text[start:end]
            if ('"' in part and part.count('"') % 2) or _has_lone_returns(part):
                break  # the cut may lie within a cell, or the lines be miscounted
            lines = part.count("\n")
            left = lines * (len(text) - start) // len(part)
            yield self._rows(part, line), SectionText(part, self.separator, line, lines, left)
            start, line = end, line + lines
        yield self._rows(text[start:], line), None

    def _rows(self, text: str, first_line: int) -> Iterator[Row]:
        reader = csv.reader(
            lines_of(text), delimiter=self.separator, quotechar=self._quote, skipinitialspace=True
        )
        line = first_line
        try:
            for cells in reader:
                if first_line + reader.line_num > line + 1 and self._swallows_rows(cells):
                    raise csv.Error
                if line >= self._first_line:
                    yield line, cells
                line = first_line + reader.line_num
        except csv.Error:
            message = (
                f"row {line} opens a quote that it does not close, or has a huge cell; mend it"
            )
            raise Refusal(message, "file") from None

    def _swallows_rows(self, cells: list[str]) -> bool:
        """Whether the lines within a quoted cell look like rows of the table."""
        inner = [line for cell in cells for line in cell.split("\n")[1:] if line]
        full = sum(line.count(self.separator) >= max(len(cells) - 1, 1) for line in inner)
        return self.separator != " " and 2 * full > len(inner)


def _dialect(lines: list[str], separator: str | None) -> tuple[str | None, str]:
    """The separator, if the lines have one, and the quote."""
    text, choices = "\n".join(lines) or "0", [separator] if separator else [*SEPARATORS.values()]
    marks = [mark for mark in (*choices, "'", '"') if mark in text]
    if len(marks) == 1 and marks[0] in choices and len({x.count(marks[0]) for x in lines}) == 1:
        return marks[0], '"'  # there is nothing to choose between
    import clevercsv  # slow to import, and to run

    if dialect := clevercsv.Detector().detect(text, delimiters=choices):
        return dialect.delimiter, "'" if dialect.quotechar == "'" else '"'
    if separator is None:
        message = f"cannot be told from the file; give one of {', '.join(SEPARATORS)}"
        raise Refusal(message, "separator")
    return separator, '"'


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    plain = (line.replace("\t", " ") if separator == " " else line for line in lines)
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in plain]


def _usual_width(rows: list[list[str]]) -> int:
    return mode(map(len, rows or [[]]))


def _is_spaced(sample: list[str], separator: str) -> bool:
    """Whether blanks make a better table than the separator: no less regular, and more numeric.

    The detector judges by regularity alone, which a decimal comma or one tab in each row has too.
    """
    if separator == " " or not any(" " in line for line in sample):
        return False

    def merits(rows: list[list[str]]) -> tuple[int, float]:
        cells = [cell for row in rows for cell in row if cell.strip()]
        numbers = sum(map(is_number, cells)) / max(len(cells), 1)
        return list(map(len, rows)).count(_usual_width(rows)), numbers

    spaced, parted = merits(_cells(sample, " ")), merits(_cells(sample, separator))
    return spaced != parted and spaced[0] >= parted[0] and spaced[1] >= max(parted[1], 0.5)


def _with_quotes_closed(text: str, width: int) -> str:
    """Tab-separated text often has no quoting. A quote that is still open where a whole row ends,
    and another begins, is part of its cell."""

    def closed(cell: re.Match[str]) -> str:
        start = text.rfind("\n", 0, cell.start()) + 1
        end = text.find("\n", cell.end()) + 1 or len(text)
        following = text[end : text.find("\n", end) + 1 or len(text)]
        is_whole = text.count("\t", start, end) + 1 == width
        goes_on = following.strip() and following.count("\t") + 1 < width
        is_open = '"' not in text[cell.end() : end]
        return f'""{cell[0]}"' if is_whole and is_open and not goes_on else cell[0]

    return _OPEN_QUOTE.sub(closed, text)


def _has_lone_returns(text: str) -> bool:
    return "\r" in text and text.count("\r") != text.count("\r\n")
