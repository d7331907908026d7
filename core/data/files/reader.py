"""A file as a data set, or as rows to predict. A `Refusal` names `file`, `labels` or an option."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.base.errors import Refusal
from core.data.cells import quoted, tidy
from core.data.dataset import Dataset, Feature, Values
from core.data.files.arrays import array_contents, array_labels, one_array
from core.data.files.features import Contents, Labels, table_contents, table_labels, table_values
from core.data.files.formats import ARRAY_FORMATS, binary_format, open_table
from core.data.files.options import Reading, ReadOptions
from core.data.files.scanning import as_bytes
from core.data.files.unpacking import check_shape, unpacked
from core.data.matching import Unseen, values_for
from linsep.limits import Limits

_DIGIT_SHAPE = (28, 28)
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


def read_dataset(
    data: bytes, options: ReadOptions, limits: Limits, labels: bytes | None = None
) -> tuple[Dataset, Reading]:
    """`labels` is a second file, for a first one that holds only features."""
    data, compression = unpacked(data, limits)
    form = options.format or binary_format(data)
    if form and form in ARRAY_FORMATS:
        contents = array_contents(data, form, options, limits, labelled=labels is None)
    else:
        known = [*filter(None, [options.target]), *options.ignore, *options.categorical]
        table = open_table(data, options, limits, known)
        contents = table_contents(table, options, limits, labelled=labels is None)
    dataset, notes = _labelled(
        contents, contents.labels or _read_labels(labels or b"", contents, limits)
    )
    _check_text(dataset)
    reading = contents.reading.model_copy(
        update={"compression": compression, "notes": contents.reading.notes + notes}
    )
    return _as_images(dataset, options.image, limits), reading


def read_values(
    features: Sequence[Feature],
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    unseen: Unseen = "refuse",
) -> Values:
    """A file's rows in the terms of a model's features. Pixels may come as uint8."""
    data, _ = unpacked(data, limits)
    form = options.format or binary_format(data)
    if not form or form not in ARRAY_FORMATS:
        options = options.model_copy(update={"width": options.width or len(features)})
        if options.header is None and _starts_with_data(features, data, options, limits):
            options = options.model_copy(update={"header": False})
        table = open_table(data, options, limits, [feature.name for feature in features])
        return table_values(table, features, options, limits, unseen).astype(float, copy=False)
    values = array_contents(data, form, options, limits, labelled=False).values
    if values.shape[1] != len(features):
        raise Refusal(f"has {values.shape[1]} features, but the model has {len(features)}", "file")
    if any(feature.categories for feature in features):
        return values_for(features, values.tolist(), "file", unseen)
    return values


def _starts_with_data(
    features: Sequence[Feature], data: bytes, options: ReadOptions, limits: Limits
) -> bool:
    """A few rows of words cannot tell by themselves, but the model knows its categories."""
    if not any(feature.categories for feature in features):
        return False
    table = open_table(data, options.model_copy(update={"header": False}), limits)
    first = map(tidy, next(table.rows(), (0, []))[1])
    pairs = list(zip(first, features, strict=False))
    is_named = any(cell == feature.name for cell, feature in pairs)
    return not is_named and any(cell in (feature.categories or ()) for cell, feature in pairs)


def _read_labels(data: bytes, contents: Contents, limits: Limits) -> Labels:
    try:
        data, _ = unpacked(data, limits)
        form = binary_format(data)
        if form and form in ("idx", "npy"):
            return array_labels(one_array(data, form))
        # The count of rows tells whether the first is a header.
        options = ReadOptions(header=False, skip_rows=0)
        if sum(1 for _ in open_table(data, options, limits).rows()) == len(contents.values) + 1:
            options = ReadOptions(header=True, skip_rows=0)
        labels = table_labels(open_table(data, options, limits), options, limits)
    except Refusal as refusal:
        raise Refusal(refusal.message, "labels") from None
    return labels if options.header else replace(labels, name="label")


def _labelled(contents: Contents, labels: Labels) -> tuple[Dataset, list[str]]:
    """Rows without a label are left out, with a note."""
    kept = ~np.isnan(labels.column.values)
    if len(kept) != len(contents.values):
        field = "file" if contents.labels else "labels"
        raise Refusal(f"there are {len(contents.values):,} rows, but {len(kept):,} labels", field)
    lost = contents.lines[~kept].tolist()
    if 2 * len(lost) > len(kept):
        message = f"most rows have nothing in {labels.name!r}; name the column to learn"
        raise Refusal(message, "target")
    values, long_cells, notes = contents.values, contents.long_cells, []
    if lost:
        notes = [f"rows without a label were left out ({len(lost)}): {quoted(lost)}"]
        values, width, shift = values[kept], values.shape[1], np.cumsum(~kept).tolist()
        long_cells = long_cells and {
            at - width * shift[at // width]: text
            for at, text in long_cells.items()
            if kept[at // width]
        }
    target = labels.target(kept)
    if len(target.classes) == 1:
        notes.append(f"every row has the same {labels.name!r}; is it the right target?")
    return Dataset(
        contents.features, values, target, contents.image_shape, long_cells=long_cells
    ), notes


def _check_text(dataset: Dataset) -> None:
    """JSON and NumPy can spell characters that the database cannot store."""
    target = Feature(dataset.target.name, tuple(map(str, dataset.target.classes)))
    for column in (*dataset.features, target):
        if _UNSTORABLE.search("".join([column.name, *(column.categories or ())])):
            message = f"column {column.name!r} holds a NUL or half of a surrogate pair; remove it"
            raise Refusal(message, "file")


def _as_images(dataset: Dataset, asked: str | None, limits: Limits) -> Dataset:
    """Only images are kept as bytes. 784 columns of bytes are taken for 28 × 28 pixels."""
    values, width = dataset.values, len(dataset.features)
    shape = tuple(map(int, asked.split("x"))) if asked else dataset.image_shape
    is_numeric = all(feature.categories is None for feature in dataset.features)
    if shape and (math.prod(shape) != width or not is_numeric):
        message = f"needs {math.prod(shape)} numbers in a row, but there are {width} features"
        raise Refusal(message + ", some with categories" * (not is_numeric), "image")
    may_be_pixels = is_numeric and (shape or width == math.prod(_DIGIT_SHAPE))
    if may_be_pixels and (pixels := as_bytes(values)) is not None:
        return replace(dataset, values=pixels, image_shape=shape or _DIGIT_SHAPE)
    check_shape(len(values), width, limits)
    return replace(dataset, values=values.astype(np.float64, copy=False), image_shape=shape)
