"""Reads the regular stretches of a large delimited file with Arrow, which frees the GIL.

It takes only what means the same as when read cell by cell, and declines the rest.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow
from pyarrow import csv

from core.data.files.gatherers import Plain, Worded
from core.data.files.options import Mark
from core.data.files.table import Stretch, tidy
from core.exact.rational_rows import SAFE_DIGITS

_WORDS = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())


def add_stretch(
    stretch: Stretch, width: int, columns: Mapping[int, Plain | Worded], *, exact: bool
) -> bool:
    """Adds all its lines to the columns, or nothing. With `exact`, no digit may be lost."""
    plain = {at: column for at, column in columns.items() if isinstance(column, Plain)}
    marks = {column.mark for column in plain.values() if column.mark}
    if not plain or len(marks) > 1 or not _is_regular(stretch):
        return False
    mark: Mark = marks.pop() if marks else "point"
    point, data = "," if mark == "comma" else ".", stretch.text.encode()
    if exact and _has_long_numbers(data, point):
        return False
    types = {str(at): pyarrow.float64() if at in plain else _WORDS for at in columns}
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(data),
            csv.ReadOptions(column_names=list(map(str, range(width)))),
            csv.ParseOptions(delimiter=stretch.separator),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=list(next(iter(plain.values())).gaps),
                decimal_point=point,
            ),
            memory_pool=pyarrow.system_memory_pool(),  # Arrow's own pool keeps what it frees
        )
    except pyarrow.ArrowInvalid:
        return False
    if table.num_rows != stretch.lines:
        return False
    numbers = np.empty((len(plain), table.num_rows))
    for row, at in zip(numbers, plain, strict=True):
        row[:] = table[str(at)].to_numpy()
    if np.isinf(numbers).any():
        return False
    worded = {at: column for at, column in columns.items() if isinstance(column, Worded)}
    for row in np.flatnonzero(np.isnan(numbers).all(axis=0)).tolist():
        if not any(tidy(table[str(at)][row].as_py()) for at in worded):
            return False  # perhaps a blank row
    seen = mark if point in stretch.text else None
    for row, column in zip(numbers, plain.values(), strict=True):
        column.add_numbers(row, seen)
    for at, words in worded.items():
        for chunk in table[str(at)].chunks:
            words.add_coded(chunk.dictionary.to_pylist(), chunk.indices.to_numpy())
    return True


def _is_regular(stretch: Stretch) -> bool:
    """No comments, no padding before a quote, and no alignment by spaces."""
    text, separator = stretch.text, stretch.separator
    starts = ("#", " ") if " " in text or "#" in text else ()
    padded = "  " if separator == " " else separator + ' "'
    return not starts or not (
        text.startswith(starts) or padded in text or any(f"\n{start}" in text for start in starts)
    )


def _has_long_numbers(data: bytes, point: str) -> bool:
    shape = data.translate(bytes.maketrans(b"0123456789E" + point.encode(), b"1111111111e1"))
    return b"1" * (SAFE_DIGITS + 1) in shape or (b"e" in shape and b"e-111" in shape)
