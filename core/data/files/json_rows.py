"""JSON: rows as arrays or objects, one to a line or in a list; or columns; or rows and labels."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from core.base.errors import Refusal
from core.base.text import lines_of
from core.data.cells import quoted, stored_text, text_of
from core.data.columns import holds_only_strings
from core.data.dataset import Feature
from core.data.files.layout import find_table
from core.data.files.options import Reading, TableOptions
from core.data.files.table import Row, Table, distinct_names
from core.data.files.unpacking import check_bytes, check_shape
from linsep import codec
from linsep.codec import Json
from linsep.limits import Limits

_PAIRS = [("rows", "labels"), ("X", "y"), ("x", "y"), ("data", "target"), ("data", "labels")]
_NAME_LISTS = ("features", "feature_names", "columns")
_STRING_OR_NAN = re.compile(r'"(?:[^"\\]|\\.)*+"|NaN')
_BYTES_PER_VALUE = 32
"""A quarter of what a parsed number takes, as a data set's budget is a quarter of the memory."""
_VALUES_PER_ROW = 4
"""A list or an object takes as much as this many numbers, even if it is empty."""


def json_table(
    text: str,
    reading: Reading,
    options: TableOptions,
    limits: Limits,
    known: Collection[str],
    features: Sequence[Feature],
) -> Table:
    values = text.count(",") + _VALUES_PER_ROW * (text.count("[") + text.count("{"))
    check_bytes(values * _BYTES_PER_VALUE, limits, "as JSON (CSV needs less), it")
    names, rows = _names_and_rows(document := _parsed(text))
    if not any(rows):
        raise Refusal("has no rows of data", "file")
    if names is None and all(isinstance(row, dict) for row in rows):
        usual = Counter(map(tuple, rows)).most_common()
        names = list(dict.fromkeys(key for keys, _ in usual for key in keys))
        check_shape(len(rows), len(names), limits)
        rows = [[row.get(name) for name in names] for row in rows]
    _check_cells(rows, names)

    def page() -> Iterator[Row]:
        return ((number, list(map(stored_text, row))) for number, row in enumerate(rows, 1))

    if names is None:
        options = options.model_copy(update={"skip_rows": 0})
        table = find_table(page, reading, options, known, features=features)
    else:
        table = Table(distinct_names(list(map(text_of, names))), page, reading)
    body = rows[next(table.rows(), (1,))[0] - 1 :]
    types = [set(map(type, column)) for column in zip(*body, strict=True)][-len(table.names) :]
    is_inline = isinstance(document, dict) and document.keys() >= {"rows", "labels"}
    text_labels = is_inline and holds_only_strings(types[-1])
    return replace(table, json_types=dict(enumerate(types)), text_labels=text_labels)


def _parsed(text: str) -> Json:
    """One document, or one on each line."""
    if "NaN" in text:  # Python writes it for a missing number, although JSON has no such word
        text = _STRING_OR_NAN.sub(lambda match: "null" if match[0] == "NaN" else match[0], text)
    try:
        return codec.loads(text)
    except ValueError as error:
        if not str(error).startswith("Extra data"):
            raise Refusal(f"is not valid JSON: {error}", "file") from None
    rows = []
    for number, line in enumerate(lines_of(text), 1):
        try:
            rows += [codec.loads(line)] if line.strip() else []
        except ValueError as error:
            cause = str(error).partition(": line")[0]
            raise Refusal(f"line {number} is not valid JSON: {cause}", "file") from None
    return rows


def _names_and_rows(document: Json) -> tuple[list[Json] | None, list[Json]]:
    if not isinstance(document, dict):
        return None, document if isinstance(document, list) else [document]
    if document.get("data") == []:
        return None, []
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [key for key, value in lists.items() if isinstance(value[0], list | dict)]
    names = next((lists[key] for key in _NAME_LISTS if key in lists and key not in tables), None)
    for rows_key, labels_key in _PAIRS:
        if rows_key in tables and labels_key in lists:
            return _labelled(names, lists[rows_key], labels_key, lists[labels_key])
    if len(tables) == 1:
        return names, lists[tables[0]]
    if tables:
        raise Refusal(f"holds several lists of rows ({quoted(tables)}); upload one", "file")
    if document and all(isinstance(column, dict) for column in document.values()):
        keys = dict.fromkeys(key for column in document.values() for key in column)
        if any(column.keys() != keys.keys() for column in document.values()):
            raise Refusal("its columns have different keys; upload a list of rows", "file")
        return list(document), [[column[key] for column in document.values()] for key in keys]
    if len(lists) == len(document) and len(set(map(len, lists.values()))) == 1:
        return list(lists), list(map(list, zip(*lists.values(), strict=True)))
    return None, [document]


def _labelled(
    names: list[Json] | None, rows: list[Json], key: str, labels: list[Json]
) -> tuple[list[Json] | None, list[Json]]:
    if len(rows) != len(labels):
        raise Refusal(f"has {len(rows)} rows and {len(labels)} labels", "file")
    if all(isinstance(row, dict) for row in rows):
        return None, [row | {key: label} for row, label in zip(rows, labels, strict=True)]
    _check_cells(rows, names)
    joined = [[*row, label] for row, label in zip(rows, labels, strict=True)]
    return [*(names or [""] * len(rows[0])), "label"], joined


def _check_cells(rows: list[Json], names: list[Json] | None) -> None:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list):
            raise Refusal(f"row {number}: rows should be all arrays or all objects", "file")
        if len(row) != len(names or rows[0]):
            width = len(names or rows[0])
            raise Refusal(f"row {number} has {len(row)} cells, not {width}", "file")
        if not {list, dict}.isdisjoint(map(type, row)):
            at = next(at for at, cell in enumerate(row) if isinstance(cell, list | dict))
            column = quoted([names[at] if names else f"x{at + 1}"])
            raise Refusal(f"row {number}, column {column}: a cell cannot be nested", "file")
