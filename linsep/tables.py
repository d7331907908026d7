"""Data as a notebook holds it: DataFrames, arrays with gaps, and open files.

They are known by what they can do, so that neither pandas nor NumPy is imported.
"""

import datetime
import math
import os
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from linsep import codec
from linsep.codec import Json
from linsep.transport import LinsepError


class BadData(LinsepError, ValueError):
    """A value that cannot be sent."""


Data = Any
"""A path, bytes, an open file, a DataFrame, a Series, an array, or a list of rows."""


def is_frame(data: Data) -> bool:
    return hasattr(data, "columns") and hasattr(data, "itertuples")


def is_file(data: Data) -> bool:
    return not is_frame(data) and (isinstance(data, os.PathLike | bytes) or hasattr(data, "read"))


def json_text(body: Any) -> str:
    """As the codec writes it, with null for NaN, NaT and `pd.NA` in any list or array."""
    try:
        return codec.dumps(body)
    except (TypeError, ValueError):
        return codec.dumps(_plain(body, ""))


def _plain(value: Any, place: str, *, is_cell: bool = False) -> Json:
    if value is None or isinstance(value, str | int):
        return value
    if is_frame(value):
        value = list(value.itertuples(index=False, name=None))
    elif getattr(getattr(value, "dtype", None), "kind", "") == "M" and hasattr(value, "flat"):
        value = value.astype("datetime64[us]").tolist()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(each, f"{place}.{key}") for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [
            each
            if type(each) is float and math.isfinite(each)
            else _plain(each, f"{place}[{at}]", is_cell=True)
            for at, each in enumerate(value)
        ]
    if is_cell and _is_gap(value):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return str(value)
    try:
        codec.dumps(value)
    except (TypeError, ValueError):
        mend = "give a finite number, text, true or false, or None for a gap"
        raise BadData(f"{place.lstrip('.')} is {value!r:.60}; {mend}") from None
    return value


def _is_gap(value: Any) -> bool:
    if isinstance(value, float | Decimal):
        return math.isnan(value)
    return type(value).__name__ in ("NAType", "NaTType")


def as_file(data: Data) -> tuple[str, bytes]:
    """The name and the content to upload. A table in memory becomes JSON, which keeps its types."""
    if isinstance(data, str | os.PathLike):
        return Path(data).name, Path(data).read_bytes()
    if isinstance(data, bytes):
        return "data", data
    if is_file(data):
        content, name = data.read(), getattr(data, "name", None)
        name = Path(name).name if isinstance(name, str) else "data"
        return name, content.encode() if isinstance(content, str) else content
    if getattr(data, "ndim", 0) > 1 and hasattr(data, "tobytes") and data.dtype.kind in "biuf":
        return "data", _npy(data)
    if is_frame(data):
        return "data", json_text({"columns": list(map(str, data.columns)), "data": data}).encode()
    rows = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(rows, Mapping):
        return "data", json_text(rows).encode()
    if not isinstance(rows, list | tuple) or not rows:
        raise BadData(f"give a path, a file, a DataFrame or some rows, not {data!r:.60}")
    if isinstance(rows[0], Mapping):
        rows = [{key: None if _is_gap(cell) else cell for key, cell in row.items()} for row in rows]
        return "data", json_text({"data": rows}).encode()
    if not isinstance(rows[0], list | tuple) and not getattr(rows[0], "ndim", 0):
        name = getattr(data, "name", None)
        table = {"columns": [name if isinstance(name, str) else ""], "data": [[c] for c in rows]}
        return "data", json_text(table).encode()
    return "data", json_text({"columns": [""] * len(rows[0]), "data": rows}).encode()


def _npy(array: Any) -> bytes:
    """NumPy's own format, which is compact and keeps the shape of images."""
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": tuple(array.shape)}
    text = f"{header}\n".encode()
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text + bytes(array.tobytes())
