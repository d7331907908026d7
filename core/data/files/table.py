"""Named columns of text cells: what every kind of table is turned into."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from core.data.cells import Cell, text_of
from core.data.files.options import Reading

Row = tuple[int, list[str]]
"""A row's number in its file, from 1, and its cells."""
Rows = Callable[[], Iterator[Row]]

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


@dataclass(frozen=True)
class Stretch:
    """Whole lines from the middle of a large delimited file."""

    text: str
    separator: str
    first_line: int
    lines: int
    lines_left: int
    """About how many the file has from `first_line` on."""


Sections = Callable[[], Iterator[tuple[Iterator[Row], Stretch | None]]]
"""A table's rows in parts, each with its text if that may be read in bulk instead."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    """All different. A column without a name is called x1, x2, … by its position."""
    rows: Rows
    """Each call starts afresh. Every row has a cell for each name, as yet untrimmed."""
    reading: Reading
    unnamed: frozenset[int] = frozenset()
    declared: Mapping[int, tuple[str, ...] | None] = field(default_factory=dict)
    """Columns whose type the file states: their categories, or None for numbers."""
    quoted: frozenset[int] = frozenset()
    """Columns that the file stores as text, although it could store numbers."""
    sections: Sections | None = None


def tidy(cell: str) -> str:
    """Without padding and invisible marks, and with each accent spelt in one way."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ")
    return cell.strip()


def tidy_row(cells: Sequence[str]) -> list[str]:
    return list(map(str.strip if "".join(cells).isascii() else tidy, cells))


def stored_text(value: Cell) -> str:
    """A cell of a file that has types. Its number 1.234 becomes 1.2340, which has one reading."""
    text = text_of(value)
    is_doubtful = text[-4:-3] == "." and not isinstance(value, str)
    return text + "0" if is_doubtful and _LIKE_THOUSANDS.fullmatch(text) else text


def distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = stem = " ".join(tidy(cell).split())[:200] or f"x{position}"
        while name in names:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} ({copies[stem]})"
        names[name] = None
    return list(names)
