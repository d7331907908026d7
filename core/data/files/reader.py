"""A file as a data set. A `Refusal` names `file`, `labels` or an option."""

import math
import re
from dataclasses import replace

import numpy as np

from core.base.errors import Refusal
from core.data.cells import quoted, tidy
from core.data.dataset import Dataset, Feature, Origin
from core.data.files.arrays import array_contents, array_labels, one_array
from core.data.files.features import Contents, Labels, table_contents, table_labels
from core.data.files.formats import ARRAY_FORMATS, binary_format, open_table
from core.data.files.options import Reading, ReadOptions
from core.data.files.scanning import as_bytes
from core.data.files.unpacking import check_shape, unpacked
from core.data.matching import are_names
from linsep.limits import Limits

_DIGIT_SHAPE = (28, 28)
_LABELLED = ("npz", "libsvm")
"""Formats that say which values are the labels."""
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
    found = contents.labels or _read_labels(labels or b"", contents, limits)
    dataset, notes = _labelled(contents, found)
    missing = tuple(filter(None, map(tidy, options.missing or ())))
    features = tuple(replace(feature, missing=missing) for feature in dataset.features)
    given = options.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    origin = Origin(
        given
        if contents.labels and contents.reading.format not in _LABELLED
        else given | {"target": found.name},
        contents.reading.separator,
        contents.reading.decimal,
        found.is_last,
        {ignored.column: ignored.reason for ignored in contents.reading.ignored},
        len(contents.values) - len(dataset),
    )
    dataset = replace(dataset, features=features, origin=origin)
    _check_text(dataset)
    reading = contents.reading.model_copy(
        update={"compression": compression, "notes": contents.reading.notes + notes}
    )
    return _as_images(dataset, options.image, limits), reading


def _read_labels(data: bytes, contents: Contents, limits: Limits) -> Labels:
    try:
        data, _ = unpacked(data, limits)
        form = binary_format(data)
        if form and form in ("idx", "npy"):
            return array_labels(one_array(data, form))
        # The count of rows tells whether the first is a header.
        options = ReadOptions(header=False, skip_rows=0)
        table = open_table(data, options, limits)
        if sum(1 for _ in table.rows()) == len(contents.values) + 1:
            options = ReadOptions(header=True, skip_rows=0)
            table = open_table(data, options, limits)
        labels = table_labels(table, options, limits)
    except Refusal as refusal:
        raise Refusal(refusal.message, "labels") from None
    return labels if are_names([labels.name]) else replace(labels, name="label")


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
    if not target.classes and target.numbers is not None and not (target.numbers % 1).any():
        notes.append(
            f"the whole numbers of {labels.name!r} were read as a measurement; "
            "if they are codes of classes, train with `task` set to `classification`"
        )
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
