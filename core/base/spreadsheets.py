"""CSV for spreadsheets, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from linsep import codec
from linsep.codec import Json

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-?\d+(?:[./]\d+)?")


def csv_lines(rows: Iterable[Iterable[Json]]) -> str:
    """Cells that are not text are written as JSON, and null as nothing."""
    table = list(map(list, rows))
    others = (value for row in table for value in row if not isinstance(value, str))
    written = ("" if line == "null" else line for line in codec.dump_lines(others).splitlines())
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(value) if isinstance(value, str) else next(written) for value in row]
        for row in table
    )
    return text.getvalue()


def _as_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def for_excel(rows: Sequence[Sequence[Json]]) -> bytes:
    """Excel reads accents only after a byte order mark. Plain ASCII goes without one."""
    text = csv_lines(rows)
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def csv_text(chunks: Iterable[Sequence[dict[str, Json]]]) -> Iterator[str]:
    """Rows that all have the first one's fields, under a header."""
    columns: list[str] = []
    for rows in chunks:
        if not columns:
            columns = list(rows[0])
            yield csv_lines([columns])
        yield csv_lines(map(row.get, columns) for row in rows)
