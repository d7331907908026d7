"""Tells a file's format from its content, and opens any of the tables."""

import re
from collections.abc import Collection, Sequence

from core.base.errors import Refusal
from core.base.text import decoded
from core.data.dataset import Feature
from core.data.files.arff import arff_table
from core.data.files.delimited import DelimitedText
from core.data.files.json_rows import json_table
from core.data.files.layout import find_table
from core.data.files.libsvm import libsvm_table
from core.data.files.options import Format, Reading, TableOptions
from core.data.files.parquet import parquet_table
from core.data.files.table import Table
from core.data.files.unpacking import ZIP, check_lines, check_shape, members, unpacked, zip_format
from core.data.files.workbook import Worksheet
from linsep.limits import Limits

ARRAY_FORMATS = ("npz", "npy", "idx")
_IDX = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]")
_TEXT_FORMATS: dict[Format, re.Pattern[str]] = {
    "json": re.compile(r'(\s*+(//|```)[^\r\n]*+)*+\s*+(\{\s*+["}]|\[\s*+[\[\]{"\d-])'),
    "arff": re.compile(r"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\b", re.IGNORECASE),
    "libsvm": re.compile(
        r"(\s*+#[^\r\n]*+)*+\s*+([-+\w.]++[ \t]*+[\r\n]\s*+)*+"
        r"([-+\d.,eE]++[ \t]++|[A-Za-z][-\w]*+[ \t]++(?=[01]:))?(qid:\d++[ \t]++)?"
        r"(\d++:[-+\d.eE]++[ \t]*+)++(#|[\r\n]|$)"
    ),
}
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"SQLite format 3\0": "an SQLite database",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"{\\rtf": "rich text",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b"version https://git-lfs": "a Git LFS pointer to the data",
}


def binary_format(data: bytes) -> Format | None:
    """None for text. Raises `Refusal` for a known format that is not read."""
    if data.startswith(ZIP):
        return zip_format(members(data))
    if data.startswith(b"\x93NUMPY"):
        return "npy"
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:100]):
        return "parquet"
    for magic, what in _FOREIGN.items():
        if data[:100].lstrip().startswith(magic):
            raise Refusal(f"is {what}; save the table as CSV, .xlsx, Parquet or .npz", "file")
    return "idx" if _IDX.match(data) else None


def open_table(
    data: bytes,
    options: TableOptions,
    limits: Limits,
    known: Collection[str] = (),
    features: Sequence[Feature] = (),
) -> Table:
    """Any table, compressed or not. A row with one of the `known` names is taken as the header.

    With a model's `features`, its rows are to be predicted.
    """
    data, _ = unpacked(data, limits)
    table = _table(data, options, limits, {name.casefold() for name in known}, features)
    check_shape(1, len(table.names), limits)
    return table


def _table(
    data: bytes, options: TableOptions, limits: Limits, known: set[str], features: Sequence[Feature]
) -> Table:
    form = options.format or binary_format(data)
    if form in ARRAY_FORMATS:
        raise Refusal("holds arrays; a table is needed here, such as CSV or .xlsx", "file")
    if form == "xlsx":
        sheet = Worksheet(data, options.sheet, limits)
        return find_table(sheet.rows, sheet.reading, options, known, features=features)
    if form == "parquet":
        return parquet_table(data, limits)
    text, encoding = decoded(data, options.encoding)
    form = form or next((name for name, start in _TEXT_FORMATS.items() if start.match(text)), "csv")
    reading = Reading(format=form, encoding=encoding)
    if form == "json":
        return json_table(text, reading, options, limits, known, features)
    check_lines(data)
    if form == "arff":
        return arff_table(text, reading)
    if form == "libsvm":
        return libsvm_table(text, reading, options.width, limits)
    page = DelimitedText(text, options.separator, options.skip_rows or 0)
    reading = reading.model_copy(update={"separator": page.separator})
    return find_table(page.rows, reading, options, known, page.sections, features)
