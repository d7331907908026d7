"""Apache Parquet, as pandas, Arrow and Spark write it."""

import re
from collections.abc import Iterator
from typing import Any

from core.base.errors import Refusal
from core.data.cells import quoted, stored_text
from core.data.files.options import LONGEST_CELL, Reading
from core.data.files.table import Row, Table, distinct_names
from core.data.files.unpacking import check_bytes, check_shape, undamaged
from linsep.limits import Limits

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_BATCH_CELLS = 200_000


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

    def rows() -> Iterator[Row]:
        with undamaged(*damage):
            # As a dictionary, a text that many rows repeat is held once.
            texts = [name for name, kind in zip(names, kinds, strict=True) if kind is str]
            coded = parquet.ParquetFile(pyarrow.py_buffer(data), read_dictionary=texts)
            first = 1
            for batch in coded.iter_batches(1 + _BATCH_CELLS // len(names), use_threads=False):
                named = zip(batch.schema.names, batch.columns, strict=True)
                columns = [_cells(n, cells) for n, cells in named if not _PANDAS_INDEX.fullmatch(n)]
                yield from enumerate(map(list, zip(*columns, strict=True)), first)
                first += len(batch)

    json_types = {at: {kind} for at, kind in enumerate(kinds)}
    return Table(distinct_names(names), rows, Reading(format="parquet"), json_types=json_types)


def _cell_type(field: Any) -> type:
    from pyarrow import types

    kind = field.type.value_type if types.is_dictionary(field.type) else field.type
    if types.is_nested(kind) or "binary" in str(kind):
        message = f"column {quoted([field.name])} holds lists, records or bytes; save it without"
        raise Refusal(message, "file")
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    return float if is_number else bool if types.is_boolean(kind) else str


def _cells(name: str, column: Any) -> list[str]:
    from pyarrow import types

    if types.is_temporal(column.type):
        column = column.cast("string")
    if not types.is_dictionary(column.type):
        return list(map(stored_text, column.to_pylist()))
    texts = [*_cells(name, column.dictionary), ""]
    if max(map(len, texts)) > LONGEST_CELL:
        message = f"column {quoted([name])} has a cell of over {LONGEST_CELL:,} characters"
        raise Refusal(message, "file")
    return list(map(texts.__getitem__, column.indices.cast("int64").fill_null(-1).to_pylist()))
