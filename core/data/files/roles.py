"""Which column is the target, and which ones say nothing about it."""

import re
from itertools import islice

import numpy as np

from core.base.errors import Refusal
from core.data.cells import GAPS
from core.data.files.table import Table, tidy
from core.data.files.vocabulary import Column

_SAMPLE_CELLS = 4000
_FEW_ROWS = 10
_ENOUGH_ROWS = 20
_MOST_CATEGORY_TEXT = 1_000_000
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|#|index|idx|row|rownames?|row[ _]?(num|number)|"
    r"no\.|nr\.?|unnamed: \d+|example)|.*[a-z]I[dD]"
)


def first_cells(table: Table) -> list[list[str]]:
    """The filled cells at the top of each column."""
    rows = [
        cells
        for _, cells in islice(table.rows(), max(_SAMPLE_CELLS // len(table.names), _ENOUGH_ROWS))
    ]
    columns = zip(*rows, strict=True) if rows else [()] * len(table.names)
    return [[cell for cell in map(tidy, column) if cell] for column in columns]


def is_named_identifier(name: str, cells: list[str]) -> bool:
    """Told before the column is read, as identifiers mix numbers and text freely."""
    filled = [cell for cell in cells if cell not in GAPS]
    measured = any("." in cell.removesuffix(".0") and cell[0].isdigit() for cell in filled)
    distinct = len(set(filled)) > max(0.9 * len(filled), 1)
    return distinct and not measured and bool(_IDENTIFIER.fullmatch(name))


def default_target(table: Table, first: list[list[str]], candidates: list[int]) -> int:
    """The last column, unless that has no name and holds no more than stray remarks."""
    fullest = max(map(len, first))
    for at in reversed(candidates):
        if at not in table.unnamed or 2 * len(first[at]) > fullest:
            return at
    return candidates[-1]


def are_measurements(cells: list[str]) -> bool:
    """Many different numbers, none of them padded with zeros as codes are."""
    many = len(set(cells)) >= max(0.75 * len(cells), _ENOUGH_ROWS)
    return many and not any(cell[0] == "0" and cell[1:2].isdigit() for cell in cells)


def check_default_target(name: str, column: Column) -> None:
    if len(column.categories or ()) == len(column.values) >= _ENOUGH_ROWS:
        message = f"the last column, {name!r}, differs in every row; name the column to learn"
        raise Refusal(message, "target")


def check_categories(names: list[str], columns: list[Column]) -> None:
    """They go into the summary, which every job and every listing reads."""
    sizes = [sum(map(len, column.categories or ())) for column in columns]
    if sum(sizes) > _MOST_CATEGORY_TEXT:
        raise Refusal(
            f"its categories have over {_MOST_CATEGORY_TEXT:,} characters, most of them in "
            f"{names[sizes.index(max(sizes))]!r}; leave free text out with `ignore`",
            "file",
        )


def reason_to_ignore(table: Table, at: int, column: Column) -> str | None:
    rows = len(column.values)
    filled = int(np.count_nonzero(~np.isnan(column.values)))
    if not filled:
        return "empty"
    if at in table.declared:
        return None
    has_no_name = at in table.unnamed and bool(table.reading.header)
    if column.categories is not None:
        if has_no_name and 2 * filled < rows and len(table.unnamed) < len(table.names) / 2:
            return "remarks beside the table"
        distinct = len(column.categories)
        if (distinct >= _ENOUGH_ROWS and 2 * distinct > filled) or distinct == rows >= _FEW_ROWS:
            return "text that seldom repeats, as names and identifiers do"
        return "row names" if has_no_name and at == 0 and distinct == rows else None
    if at == 0 and at in table.unnamed and table.reading.format in ("csv", "xlsx"):
        whole = bool((column.values % 1 == 0).all())
        if (
            has_no_name
            and 1 not in table.unnamed
            and whole
            and len(np.unique(column.values)) == rows
        ):
            return "row numbers"
        counts = column.values[0] in (0, 1) and (np.diff(column.values) == 1).all()
        is_only_feature = len(table.names) <= 2
        return "row numbers" if counts and rows >= _ENOUGH_ROWS and not is_only_feature else None
    return None
