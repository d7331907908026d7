"""NumPy's `.npz` and `.npy`, and the IDX files of MNIST."""

import io
import math
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.cells import quoted, text_of
from core.data.columns import Column, blank_out
from core.data.dataset import Feature, Values, numbered_features
from core.data.files.features import Contents, Labels
from core.data.files.options import Format, IgnoredColumn, Reading, ReadOptions, locate, locate_all
from core.data.files.unpacking import check_shape, members, pieces, undamaged
from linsep.limits import Limits

Array = NDArray[Any]

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_ROW_WORDS = ("x", "data", "images", "features", "rows", "inputs")
_LABEL_WORDS = ("y", "target", "targets", "labels", "label", "classes")
_CHANNELS = (1, 3, 4)


def one_array(data: bytes, form: Format) -> Array:
    if form == "idx":
        return _idx(data)
    with undamaged("a NumPy array of numbers or text", ValueError, MemoryError, TokenError):
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)


def _idx(data: bytes) -> Array:
    if len(data) < 4 or data[2] not in _IDX_TYPES or len(data) < (start := 4 + 4 * data[3]):
        raise Refusal("does not start as an IDX file does", "file")
    kind, shape = np.dtype(_IDX_TYPES[data[2]]), np.frombuffer(data[4:start], ">u4").tolist()
    if len(data) - start != math.prod(shape) * kind.itemsize:
        raise Refusal(
            f"should hold {' × '.join(map(str, shape))} values, but has {len(data) - start:,} "
            "bytes for them; was its download cut short?",
            "file",
        )
    return np.frombuffer(data, kind, offset=start).reshape(shape)


def array_contents(
    data: bytes, form: Format, options: ReadOptions, limits: Limits, *, labelled: bool
) -> Contents:
    reading, labels = Reading(format=form), None
    if form == "npz":
        rows, labels, reading = _npz(data, options, limits, labelled)
    else:
        rows = one_array(data, form)
    values, image_shape = _flattened(rows, form, limits)
    if options.missing or options.categorical:
        values = values.astype(np.float64)
        blank_out(values, options.missing or ())
    features = list(numbered_features(values.shape[1]))
    names = [feature.name for feature in features]
    left_out = locate_all(options.ignore, names, "ignore")
    ignored = [IgnoredColumn(column=names[at], reason="as asked") for at in sorted(left_out)]
    if labelled and labels is None:
        if image_shape:
            raise Refusal("is required: the file holds images alone", "labels")
        at = locate(options.target or "-1", names, "target")
        labels = replace(array_labels(values[:, at], names[at]), is_last=at == len(names) - 1)
        left_out.add(at)
    for at in locate_all(options.categorical, names, "categorical") - left_out:
        features[at] = _as_categories(names[at], values[:, at])
    if len(left_out) == len(names):
        raise Refusal("has no features beside its target", "file")
    if left_out:
        values, image_shape = np.delete(values, list(left_out), axis=1), None
    is_exact = rows.dtype.kind == "f" or rows.itemsize < 8 or np.nanmax(np.abs(values)) < 2**53
    return Contents(
        tuple(feature for at, feature in enumerate(features) if at not in left_out),
        values,
        labels,
        reading.model_copy(update={"ignored": ignored}),
        np.arange(1, len(values) + 1),
        {} if is_exact else None,
        image_shape,
    )


def array_labels(array: Array, name: str = "label") -> Labels:
    """One label for each row, or rows with a single 1."""
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    is_numeric = array.dtype.kind in "biuf"
    if array.ndim == 2 and is_numeric and np.isin(array, (0, 1)).all():
        array = array.argmax(axis=1) if (array.sum(axis=1) == 1).all() else array
    if array.ndim != 1 or not (is_numeric or array.dtype.kind in "US"):
        message = f"the labels have the shape {array.shape}; give one number or text for each row"
        raise Refusal(message, "file")
    if array.dtype.kind == "b":
        return Labels(name, Column(array.astype(np.float64), ("false", "true")), is_typed=True)
    if is_numeric:
        _check_finite(array[:, None])
        return Labels(name, Column(array.astype(np.float64)))
    with undamaged("labels in UTF-8", UnicodeError):
        text = np.strings.decode(array, "utf-8") if array.dtype.kind == "S" else array
    names, codes = np.unique(text, return_inverse=True)
    return Labels(name, Column(codes.astype(np.float64), tuple(names.tolist())), is_text=True)


def _npz(
    data: bytes, options: ReadOptions, limits: Limits, labelled: bool
) -> tuple[Array, Labels | None, Reading]:
    arrays = {}
    for member in members(data):
        content = b"".join(pieces(data, [member], limits))
        arrays[member.removesuffix(".npy")] = content
    names = list(arrays)
    if options.sheet is not None and options.sheet not in arrays:
        raise Refusal(f"should be one of {quoted(names)}", "sheet")
    rows_name = options.sheet or _rows_name(arrays)
    others = [name for name in names if name != rows_name]
    labels = None
    if labelled and others:
        name = _labels_name(rows_name, others, options.target)
        labels = array_labels(one_array(arrays[name], "npy"), name)
        others.remove(name)
    notes = [f"other arrays ({quoted(others)}) were not read; `sheet` and `target` choose them"]
    reading = Reading(format="npz", sheet=rows_name, notes=notes if others else [])
    return one_array(arrays[rows_name], "npy"), labels, reading


def _words(name: str) -> set[str]:
    return set(name.lower().replace("train", "_train_").replace("test", "_test_").split("_")) - {""}


def _rows_name(arrays: dict[str, bytes]) -> str:
    """`X` or `data` or the like; of `x_train` and `x_test` the first; else the only matrix."""
    names = [name for name in arrays if not _words(name).isdisjoint(_ROW_WORDS)]
    names = [name for name in names if "train" in _words(name)] or names
    names = names or [name for name, array in arrays.items() if one_array(array, "npy").ndim > 1]
    if len(names) != 1:
        raise Refusal(f"should name the array of rows, one of {quoted(list(arrays))}", "sheet")
    return names[0]


def _labels_name(rows_name: str, others: list[str], wanted: str | None) -> str:
    part = _words(rows_name).difference(_ROW_WORDS)
    names = [name for name in others if _words(name) ^ part in ({word} for word in _LABEL_WORDS)]
    names = [wanted] if wanted else names or others
    if len(names) != 1 or names[0] not in others:
        raise Refusal(f"should name the array of labels, one of {quoted(others)}", "target")
    return names[0]


def _flattened(rows: Array, form: Format, limits: Limits) -> tuple[Values, tuple[int, ...] | None]:
    if rows.dtype.kind not in "biuf":
        raise Refusal("its rows should be real numbers; save a table with text as CSV", "file")
    if rows.ndim == 1 and form == "idx":
        raise Refusal("holds labels; send the images as `file`, and this as `labels`", "file")
    if not rows.size or not 1 <= rows.ndim <= 4:
        raise Refusal(f"has the shape {rows.shape}; give rows of features, or images", "file")
    if rows.ndim == 4 and rows.shape[3] not in _CHANNELS:
        rows = rows.transpose(0, 2, 3, 1)
    shape = rows.shape[1:3] if rows.shape[3:] == (1,) else rows.shape[1:]
    kind = np.dtype(np.uint8 if rows.dtype == np.uint8 else np.float64)
    check_shape(len(rows), math.prod(shape), limits, kind.itemsize)
    values = np.ascontiguousarray(rows, kind).reshape(len(rows), -1)
    if rows.dtype.kind == "f":
        _check_finite(values)
    return values, shape if len(shape) > 1 else None


def _check_finite(values: Array) -> None:
    if (infinite := np.isinf(values)).any():
        row, column = divmod(int(infinite.argmax()), values.shape[1])
        raise Refusal(f"row {row + 1}, column {column + 1} is infinite; use NaN for a gap", "file")


def _as_categories(name: str, column: Values) -> Feature:
    """Puts codes in place of the column's values."""
    filled = ~np.isnan(column)
    distinct, column[filled] = np.unique(column[filled], return_inverse=True)
    return Feature(name, tuple(map(text_of, distinct.tolist())))
