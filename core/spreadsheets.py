"""CSV for spreadsheets, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from linsep import codec
from linsep.codec import Json

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-?\d+(?:[./]\d+)?")


def cell(value: Json) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return "" if value is None else codec.dumps(value)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def csv_lines(rows: Iterable[Iterable[Json]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()


def csv_text(chunks: Iterable[Sequence[dict[str, Json]]]) -> Iterator[str]:
    """Rows that all have the first one's fields, under a header."""
    columns: list[str] = []
    for rows in chunks:
        if not columns:
            columns = list(rows[0])
            yield csv_lines([columns])
        yield csv_lines(map(row.get, columns) for row in rows)
