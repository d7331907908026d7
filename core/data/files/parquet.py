"""Apache Parquet, as pandas, Arrow and Spark write it."""

import io
import re
from collections.abc import Iterator
from itertools import chain, starmap
from typing import Any

import numpy as np

from core.base.errors import Refusal
from core.data.cells import quoted, stored_text
from core.data.files.options import LONGEST_CELL, Reading
from core.data.files.table import Row, SectionText, Table, distinct_names
from core.data.files.unpacking import check_bytes, check_shape, undamaged
from linsep.limits import Limits

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_SAMPLE_CELLS, _BATCH_CELLS = 10_000, 100_000
_SHORT_TEXT = 200


def parquet_table(data: bytes, limits: Limits) -> Table:
    import pyarrow  # slow to import, and few files need it
    from pyarrow import parquet

    damage = "a Parquet file", pyarrow.ArrowException, ValueError, OverflowError
    with undamaged(*damage):
        file = parquet.ParquetFile(pyarrow.py_buffer(data))
        about, fields = file.metadata, file.schema_arrow
    fields = [field for field in fields if not _PANDAS_INDEX.fullmatch(field.name)]
    names = [field.name for field in fields]
    if not about.num_rows or not names:
        raise Refusal("has no rows of data", "file")
    check_shape(about.num_rows, len(names), limits)
    groups = map(about.row_group, range(about.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups), limits, "unpacked, it")
    kinds = list(map(_cell_type, fields))

    def batches(cells: int) -> Iterator[tuple[int, list[Any]]]:
        """The number of a batch's first row, and its columns as text."""
        with undamaged(*damage):
            # As a dictionary, a text that many rows repeat is held once.
            texts = [name for name, kind in zip(names, kinds, strict=True) if kind is str]
            coded = parquet.ParquetFile(pyarrow.py_buffer(data), read_dictionary=texts)
            first = 1
            for batch in coded.iter_batches(1 + cells // len(names), use_threads=False):
                named = zip(batch.schema.names, batch.columns, strict=True)
                yield (
                    first,
                    [_texts(n, each) for n, each in named if not _PANDAS_INDEX.fullmatch(n)],
                )
                first += len(batch)

    def rows_of(first: int, columns: list[Any]) -> Iterator[Row]:
        with undamaged(*damage):
            yield from enumerate(map(list, zip(*map(_cells, columns), strict=True)), first)

    def rows() -> Iterator[Row]:
        return chain.from_iterable(starmap(rows_of, batches(_SAMPLE_CELLS)))

    def sections() -> Iterator[tuple[Iterator[Row], SectionText | None]]:
        for first, columns in batches(_BATCH_CELLS):
            with undamaged(*damage):
                section = _section(columns, first, about.num_rows)
            yield rows_of(first, columns), section

    json_types = {at: {kind} for at, kind in enumerate(kinds)}
    reading = Reading(format="parquet")
    return Table(distinct_names(names), rows, reading, json_types=json_types, sections=sections)


def _cell_type(field: Any) -> type:
    from pyarrow import types

    kind = field.type.value_type if types.is_dictionary(field.type) else field.type
    if types.is_nested(kind) or "binary" in str(kind):
        message = f"column {quoted([field.name])} holds lists, records or bytes; save it without"
        raise Refusal(message, "file")
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    return float if is_number else bool if types.is_boolean(kind) else str


def _texts(name: str, column: Any) -> Any:
    """Each cell's `stored_text`, in an Arrow array. A dictionary stays one, with "" for null."""
    import pyarrow
    from pyarrow import types

    if types.is_dictionary(column.type):
        words = [*_cells(_texts(name, column.dictionary)), ""]
        if max(map(len, words)) > LONGEST_CELL:
            message = f"column {quoted([name])} has a cell of over {LONGEST_CELL:,} characters"
            raise Refusal(message, "file")
        codes = column.indices.cast("int64").fill_null(len(words) - 1)
        return pyarrow.DictionaryArray.from_arrays(codes, words)
    if types.is_floating(column.type):
        return _float_texts(column.cast("float64")).fill_null("")
    if types.is_temporal(column.type) or types.is_integer(column.type):
        return column.cast("string").fill_null("")
    return pyarrow.array(map(stored_text, column.to_pylist()), "string")


def _float_texts(numbers: Any) -> Any:
    import pyarrow
    from pyarrow import compute

    sizes = np.abs(numbers.to_numpy(zero_copy_only=False))
    small = np.where((sizes >= 1) & (sizes < 1000), sizes, 0)
    is_like_thousands = (small.round(3) == small) & (small.round(2) != small)
    zeros = compute.if_else(is_like_thousands, "0", "")
    texts = compute.binary_join_element_wise(numbers.cast("string"), zeros, "")
    # Beyond these sizes, Arrow and Python differ in when they write an exponent.
    is_extreme = pyarrow.array((sizes >= 1e9) | ((sizes > 0) & (sizes < 1e-4)))
    extremes = pyarrow.array(map(stored_text, numbers.filter(is_extreme).to_pylist()), "string")
    return compute.replace_with_mask(texts, is_extreme, extremes)


def _cells(texts: Any) -> list[str]:
    if not hasattr(texts, "dictionary"):
        return list(texts.to_pylist())
    return list(map(texts.dictionary.to_pylist().__getitem__, texts.indices.to_pylist()))


def _section(columns: list[Any], first: int, rows: int) -> SectionText | None:
    """As CSV, unless a long text would have to be written out for each row that has it."""
    import pyarrow
    from pyarrow import compute, csv

    words = [each.dictionary for each in columns if hasattr(each, "dictionary")]
    if any(compute.max(compute.binary_length(each)).as_py() > _SHORT_TEXT for each in words):
        return None
    file, names = io.BytesIO(), list(map(str, range(len(columns))))
    table = pyarrow.table([each.cast("string") for each in columns], names)
    csv.write_csv(table, file, csv.WriteOptions(include_header=False))
    return SectionText(file.getvalue().decode(), ",", first, len(table), rows - first + 1)
