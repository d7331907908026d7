"""A file of rows to predict, read as the model's training data was."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.cells import is_number, quoted, tidy
from core.data.columns import ColumnType
from core.data.dataset import Feature, Origin, Values
from core.data.files.arrays import array_contents
from core.data.files.features import first_cells, is_named_identifier, matrix, recoded
from core.data.files.formats import ARRAY_FORMATS, binary_format, open_table
from core.data.files.options import ReadOptions, TableOptions, locate_all
from core.data.files.scanning import scan
from core.data.files.table import Table
from core.data.files.unpacking import unpacked
from core.data.matching import Unseen, are_names, find_names, values_for
from linsep.limits import Limits


@dataclass(frozen=True)
class NewRows:
    values: Values
    """In the terms of the model's features. Pixels may come as uint8."""
    lines: NDArray[np.int64]
    """Each row's number in the file, from 1."""
    notes: list[str]


def read_rows(
    features: Sequence[Feature],
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    unseen: Unseen = "refuse",
    origin: Origin | None = None,
) -> NewRows:
    """`origin` is the training file's. Its layout is tried if the file cannot be read without."""
    data, _ = unpacked(data, limits)
    try:
        return _read(features, data, options, limits, unseen, origin)
    except Refusal:
        layout = {
            name: value
            for name, value in (origin.options if origin else {}).items()
            if name in TableOptions.model_fields and getattr(options, name) is None
        }
        if layout:
            with suppress(Refusal):
                as_trained = options.model_copy(update=layout)
                rows = _read(features, data, as_trained, limits, unseen, origin, strict=True)
                note = f"it was read with the training file's {quoted(list(layout))}"
                return replace(rows, notes=[note, *rows.notes])
        raise


def _read(
    features: Sequence[Feature],
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    unseen: Unseen,
    origin: Origin | None,
    *,
    strict: bool = False,
) -> NewRows:
    """`strict` wants a header if the model has names, lest skipped rows hide one that is wrong."""
    if missing := [*features[0].missing, *(options.missing or ())]:
        options = options.model_copy(update={"missing": missing})
    form = options.format or binary_format(data)
    if form and form in ARRAY_FORMATS:
        contents = array_contents(data, form, options, limits, labelled=False)
        values = contents.values
        if values.shape[1] != len(features):
            message = f"has {values.shape[1]} features, but the model has {len(features)}"
            raise Refusal(message, "file")
        if any(feature.categories for feature in features):
            cells = np.where(np.isnan(values), np.array(None), values)
            values = values_for(features, cells.tolist(), "file", unseen)
        return NewRows(values, contents.lines, contents.reading.notes)
    options = options.model_copy(update={"width": options.width or len(features)})
    if options.header is None:
        header = _has_header(features, data, options, limits)
        options = options.model_copy(update={"header": header})
    names = [feature.name for feature in features]
    table = open_table(data, options, limits, names, features)
    if strict and are_names(names) and not are_names(table.names):
        raise Refusal("has no header", "file")
    if origin and origin.separator and origin.separator == table.reading.separator:
        is_told = origin.decimal == "comma" or "decimal" in origin.options
        table = replace(table, usual_decimal=origin.decimal if is_told else None)
    return _table_rows(table, features, options, limits, unseen)


def _has_header(
    features: Sequence[Feature], data: bytes, options: ReadOptions, limits: Limits
) -> bool | None:
    """What a file cannot tell by itself, but the model's names and categories can."""
    if not any(feature.categories or is_number(feature.name) for feature in features):
        return None
    table = open_table(data, options.model_copy(update={"header": False}), limits)
    first = list(map(tidy, next(table.rows(), (0, []))[1]))
    names = [feature.name for feature in features]
    if are_names(names) and set(names) <= set(first):
        return True
    pairs = list(zip(first, features, strict=False))
    is_named = any(cell == feature.name for cell, feature in pairs)
    is_data = any(cell and cell in (feature.categories or ()) for cell, feature in pairs)
    return False if is_data and not is_named else None


def _table_rows(
    table: Table, features: Sequence[Feature], options: ReadOptions, limits: Limits, unseen: Unseen
) -> NewRows:
    placed = dict(zip(_positions(table, features, options), features, strict=True))
    types: dict[int, ColumnType] = {
        at: "number" if feature.categories is None else "verbatim" for at, feature in placed.items()
    }
    table = replace(
        table,
        declared={at: feature.categories for at, feature in placed.items()},
        units={at: feature.unit for at, feature in placed.items()},
    )
    read = scan(table, types, options, limits)
    values = matrix([recoded(read, at, feature, unseen).values for at, feature in placed.items()])
    return NewRows(values.astype(float, copy=False), read.lines, table.reading.notes)


def _positions(table: Table, features: Sequence[Feature], options: ReadOptions) -> list[int]:
    """By name, be it x1, x2, …; and in order only if the file or the model has no names."""
    names, wanted = table.names, [feature.name for feature in features]
    left_out = locate_all([*options.ignore, *filter(None, [options.target])], names, "ignore")
    given = [at for at in range(len(names)) if at not in left_out]
    found = find_names(wanted, {names[at]: at for at in given})
    if -1 not in found:
        return found
    lacking = quoted([name for name, at in zip(wanted, found, strict=True) if at < 0])
    if are_names(wanted) and are_names([names[at] for at in given]):
        raise Refusal(
            f"has {quoted(names)} as columns, and none named {lacking}; name them as in training",
            "file",
        )
    if len(given) > len(wanted):
        first = first_cells(table)
        given = [
            at
            for at in given
            if (first[at] or at not in table.unnamed or at < len(wanted))
            and not is_named_identifier(names[at], first[at])
        ]
    misplaced = any(
        at not in (-1, place) and at not in table.unnamed
        for at, place in zip(found, given, strict=False)
    )
    if misplaced or len(given) != len(wanted):
        raise Refusal(
            f"has {len(given)} columns, and none named {lacking}; "
            f"give the model's {len(wanted)} features by name, or in order "
            "with any other column under `ignore`",
            "file",
        )
    return given
