"""Named columns of text cells: what every kind of table is turned into."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from core.data.cells import tidy
from core.data.files.options import Reading
from core.exact.reader import Mark

Row = tuple[int, list[str]]
"""A row's number in its file, from 1, and its cells."""
RowReader = Callable[[], Iterator[Row]]


@dataclass(frozen=True)
class SectionText:
    """Whole lines from the middle of a large delimited file, or of one written as such."""

    text: str
    separator: str
    first_line: int
    lines: int
    lines_left: int
    """About how many the file has from `first_line` on."""


Sections = Callable[[], Iterator[tuple[Iterator[Row], SectionText | None]]]
"""A table's rows in parts, each with its text if that may be read in bulk instead."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    """All different. A column without a name is called x1, x2, … by its position."""
    rows: RowReader
    """Each call starts afresh. Every row has a cell for each name, as yet untrimmed."""
    reading: Reading
    unnamed: frozenset[int] = frozenset()
    declared: Mapping[int, tuple[str, ...] | None] = field(default_factory=dict)
    """Columns whose type the file states: their categories, or None for numbers."""
    json_types: Mapping[int, set[type]] = field(default_factory=dict)
    """The types of each column's cells in a JSON file, which tells `1` from `"1"`."""
    text_labels: bool = False
    """Whether the last column holds classes, even if they look like measurements."""
    sections: Sections | None = None
    units: Mapping[int, str | None] = field(default_factory=dict)
    """For rows to predict: the unit that each column had in training."""
    usual_decimal: Mark | None = None
    """For rows to predict: the decimal mark to take where no cell tells."""


def tidy_row(cells: Sequence[str]) -> list[str]:
    return list(map(str.strip if "".join(cells).isascii() else tidy, cells))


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
