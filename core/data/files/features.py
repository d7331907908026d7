"""Which of a table's columns are the features and the target, and which are left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.alignment import EMPTY
from core.data.cells import GAPS, is_number, quoted, tidy
from core.data.columns import Column, ColumnType, holds_only_strings
from core.data.dataset import Feature, Target, Values
from core.data.files.options import (
    MOST_NOTES,
    TYPED_FORMATS,
    IgnoredColumn,
    Reading,
    ReadOptions,
    locate,
    locate_all,
)
from core.data.files.scanning import MOST_LONG_CELLS, Scan, scan
from core.data.files.table import Table
from core.data.matching import Unseen, cell_reader
from linsep.limits import Limits

_CODE = re.compile(r"0\d+|\d{16,}")
_SAMPLE_CELLS = 4000
_FEW_ROWS = 10
_ENOUGH_ROWS = 20
_MOST_CATEGORY_TEXT = 1_000_000
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|#|index|idx|row|rownames?|row[ _]?(num|number)|"
    r"s[lr]?[ _.]*no\.?|serial([ _]?(no\.?|number))?|"
    r"no\.|nr\.?|unnamed: \d+|example)|.*[a-z]I[dD]"
)
_BLOCK_ROWS = 1024
_SLIPS = 0.02
"""The share of row numbers that may be lacking, or typed twice."""
_MANY_TIES = 20
_YEARS = range(1700, 2200)
_SELDOM_REPEATS = "text that seldom repeats, as names and identifiers do"


@dataclass(frozen=True)
class Labels:
    name: str
    column: Column
    is_text: bool = False
    """Whether the file stores them as text, although it could store numbers."""
    is_typed: bool = False
    """Whether the file has true and false as values of their own."""
    is_declared: bool = False
    """Whether the file lists them as classes."""
    is_last: bool = True

    def target(self, kept: NDArray[np.bool_]) -> Target:
        column = self.column
        if column.categories is None:
            target = Target.of_numbers(self.name, column.values[kept])
            target = target.as_classes("target") if self.is_declared else target
            if not (target.classes and column.spelt and self._is_spelt(column.spelt)):
                return target
            column = column.spelt
        names = np.array(column.categories, object)[column.values[kept].astype(np.intp)].tolist()
        if self.is_typed and not self.is_text and set(names) <= {"true", "false"}:
            names = [name == "true" for name in names]
        return Target.of_names(self.name, names, "target")

    def _is_spelt(self, spelt: Column) -> bool:
        coded = any(map(_CODE.fullmatch, spelt.categories or ()))
        return self.is_text or coded or bool(self.column.unit)


@dataclass(frozen=True)
class Contents:
    """A file's content, before rows without a label are left out."""

    features: tuple[Feature, ...]
    values: Values
    labels: Labels | None
    reading: Reading
    lines: NDArray[np.int64]
    long_cells: dict[int, str] | None
    image_shape: tuple[int, ...] | None = None


def table_contents(
    table: Table, options: ReadOptions, limits: Limits, *, labelled: bool
) -> Contents:
    names, first = table.names, first_cells(table)
    text = locate_all(options.categorical, names, "categorical")
    kept = locate_all(options.keep, names, "keep") | text
    target = locate(options.target, names, "target") if labelled and options.target else None
    ignored = dict.fromkeys(locate_all(options.ignore, names, "ignore"), "as asked")
    if target in ignored:
        raise Refusal(f"{names[target]!r} is the target, and cannot be ignored", "ignore")
    for at in set(range(len(names))) - kept - {target} - ignored.keys():
        if is_named_identifier(names[at], first[at]):
            ignored[at] = "an identifier"
    wanted = [at for at in range(len(names)) if at not in ignored]
    if labelled and target is None and wanted:
        target = _default_target(table, first, wanted)
        if target not in kept and len(wanted) > 2 and _is_free_text(first[target]):
            ignored[target] = _SELDOM_REPEATS
            wanted.remove(target)
            target = _default_target(table, first, wanted)
    types: dict[int, ColumnType] = {
        at: "verbatim" if at in text else _type(table, at) for at in wanted
    }
    if table.text_labels and target == len(names) - 1 and target not in text:
        types[len(names) - 1] = "category"
    elif target is not None and not all(map(is_number, table.declared.get(target) or ())):
        types[target] = "verbatim"
    elif target is not None and target not in text:
        # Measurements have no spelling to keep, and are read faster as bare numbers.
        types[target] = "any" if _are_measurements(first[target]) else "label"
    read = scan(table, types, options, limits)
    if target is not None and target not in text:
        read.columns[target] = read.columns[target].with_ticks(1 if options.target else 2)
    labels = None if target is None else read.columns[target]
    for at in set(wanted) - kept - {target}:
        if reason := _reason_to_ignore(table, at, read.columns[at], labels):
            ignored[at] = reason
    if target is not None and not options.target:
        _check_default_target(names[target], read.columns[target])
    inputs = [at for at in wanted if at != target and at not in ignored]
    if not inputs:
        raise _no_features(table, ignored)
    for at in inputs:
        if categories := table.declared.get(at):
            read.columns[at] = recoded(read, at, Feature(names[at], categories), "refuse")
        if at not in text:
            read.columns[at] = read.columns[at].with_ticks()
    columns = [read.columns[at] for at in inputs]
    _check_categories([names[at] for at in inputs], columns)
    return Contents(
        tuple(
            Feature(names[at], c.categories, c.unit) for at, c in zip(inputs, columns, strict=True)
        ),
        matrix([column.values for column in columns]),
        None
        if target is None
        else replace(_labels(table, read, target), is_last=target > inputs[-1]),
        _reading(table, read, ignored),
        read.lines,
        _long_cells(columns) if read.exact else None,
    )


def table_labels(table: Table, options: ReadOptions, limits: Limits) -> Labels:
    """The last column of a file of labels."""
    at = _default_target(table, first_cells(table), list(range(len(table.names))))
    return _labels(table, scan(table, {at: "label"}, options, limits), at)


def _type(table: Table, at: int) -> ColumnType:
    if at not in table.declared:
        return "any"
    return "number" if table.declared[at] is None else "verbatim"


def _labels(table: Table, read: Scan, at: int) -> Labels:
    typed = table.reading.format in TYPED_FORMATS
    is_text = holds_only_strings(table.json_types.get(at, ()))
    return Labels(table.names[at], read.columns[at], is_text, typed, bool(table.declared.get(at)))


def recoded(read: Scan, at: int, feature: Feature, unseen: Unseen) -> Column:
    column = read.columns[at]
    if column.categories is None:
        return column
    code, codes = cell_reader(feature, unseen), []
    for position, category in enumerate(column.categories):
        try:
            codes.append(code(category))
        except ValueError as error:
            line = read.lines[np.argmax(column.values == position)]
            raise Refusal(f"row {line}, column {feature.name!r}: {error}", "file") from None
    positions = np.nan_to_num(column.values, nan=len(codes)).astype(np.intp)
    return Column(np.array([*codes, code(None)])[positions], feature.categories)


def matrix(columns: Sequence[Values]) -> Values:
    """Filled a block of rows at a time, which stays in the cache."""
    values = np.empty((len(columns[0]), len(columns)), np.result_type(*{c.dtype for c in columns}))
    for start in range(0, len(values), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        values[rows] = np.array([column[rows] for column in columns]).T
    return values


def _long_cells(columns: Sequence[Column]) -> dict[int, str] | None:
    if sum(len(column.long_cells) for column in columns) > MOST_LONG_CELLS:
        return None
    return {
        row * len(columns) + place: text
        for place, column in enumerate(columns)
        for row, text in column.long_cells.items()
    }


def _no_features(table: Table, ignored: dict[int, str]) -> Refusal:
    if len(table.names) > 1:
        left_out = quoted([table.names[at] for at in sorted(ignored)])
        return Refusal(
            f"has no features, as {left_out} were left out; `keep` uses a column", "file"
        )
    message = "has only one column, and a data set needs a target and at least one feature"
    return Refusal(message + "; is `separator` right?" * (table.reading.format == "csv"), "file")


def _reading(table: Table, read: Scan, ignored: dict[int, str]) -> Reading:
    remarks = [
        f"in {table.names[at]!r}, {note}"
        for at, column in read.columns.items()
        if at not in ignored
        for note in column.notes
    ]
    notes = table.reading.notes + remarks[:MOST_NOTES]
    left_out = [IgnoredColumn(column=table.names[at], reason=ignored[at]) for at in sorted(ignored)]
    return table.reading.model_copy(
        update={"decimal": read.decimal or "point", "ignored": left_out, "notes": notes}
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


def _default_target(table: Table, first: list[list[str]], candidates: list[int]) -> int:
    """The last column, unless that has no name and holds no more than stray remarks."""
    fullest = max(map(len, first))
    for at in reversed(candidates):
        if at not in table.unnamed or 2 * len(first[at]) > fullest:
            return at
    return candidates[-1]


def _is_free_text(cells: list[str]) -> bool:
    """Names or remarks: mostly several words, and mostly different."""
    distinct = set(cells)
    phrases = sum(" " in cell and not is_number(cell) for cell in distinct)
    return len(distinct) >= _ENOUGH_ROWS and 2 * phrases > len(cells)


def _are_measurements(cells: list[str]) -> bool:
    """Many different numbers, none of them padded with zeros as codes are."""
    many = len(set(cells)) >= max(0.75 * len(cells), _ENOUGH_ROWS)
    return many and not any(cell[0] == "0" and cell[1:2].isdigit() for cell in cells)


def _check_default_target(name: str, column: Column) -> None:
    if len(column.categories or ()) == len(column.values) >= _ENOUGH_ROWS:
        message = f"the last column, {name!r}, differs in every row; name the column to learn"
        raise Refusal(message, "target")


def _check_categories(names: list[str], columns: list[Column]) -> None:
    """They go into the summary, which every job and every listing reads."""
    sizes = [sum(map(len, column.categories or ())) for column in columns]
    if sum(sizes) > _MOST_CATEGORY_TEXT:
        raise Refusal(
            f"its categories have over {_MOST_CATEGORY_TEXT:,} characters, most of them in "
            f"{names[sizes.index(max(sizes))]!r}; leave free text out with `ignore`",
            "file",
        )


def _reason_to_ignore(table: Table, at: int, column: Column, labels: Column | None) -> str | None:
    rows = len(column.values)
    filled = int(np.count_nonzero(~np.isnan(column.values)))
    if not filled:
        return EMPTY
    has_no_name = at in table.unnamed and bool(table.reading.header)
    if column.categories is not None:
        if has_no_name and 2 * filled < rows and len(table.unnamed) < len(table.names) / 2:
            return "remarks beside the table"
        distinct = len(column.categories)
        if (distinct >= _ENOUGH_ROWS and 2 * distinct > filled) or distinct == rows >= _FEW_ROWS:
            return _SELDOM_REPEATS
        return "row names" if has_no_name and at == 0 and distinct == rows else None
    is_text_file = table.reading.format in ("csv", "xlsx")
    is_index = has_no_name and at == 0 and 1 not in table.unnamed and is_text_file
    fewest = (1 - _SLIPS) * rows
    if column.unit or filled < fewest or not (is_index or len(table.names) > 2):
        return None
    values = column.values if filled == rows else column.values[~np.isnan(column.values)]
    low, high = float(values.min()), float(values.max())
    if (span := high - low + 1) < fewest:
        return None
    # No measurement fills three quarters of its range with hardly a repeat.
    is_dense = rows >= _ENOUGH_ROWS and span <= 4 * rows / 3
    # Nor does one rise from row to row where chance would give many ties.
    is_rising = rows**2 >= 2 * _MANY_TIES * span and bool((values[1:] > values[:-1]).all())
    if not (is_index or is_dense or is_rising) or (values % 1).any():
        return None
    may_be_times = not is_index and (not is_dense or (low in _YEARS and high in _YEARS))
    is_distinct = len(np.unique(values)) >= fewest
    return "row numbers" if is_distinct and not (may_be_times and _is_measured(labels)) else None


def _is_measured(labels: Column | None) -> bool:
    if labels is None or labels.categories is not None:
        return False
    return not Target.of_numbers("", labels.values[~np.isnan(labels.values)]).classes
