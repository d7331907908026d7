"""Workbooks, JSON, ARFF, libsvm and arrays, against the libraries that write or read them."""

import gzip
import io
import json
import struct

import numpy as np
import openpyxl
import pytest
from scipy.io import arff
from sklearn.datasets import dump_svmlight_file

from core.data.dataset import numbered_features
from core.data.files.new_rows import read_rows
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from linsep.limits import Limits
from tests.unit.data.test_data_tables import NAMES, ROWS, names_of, read, refusal, rows_of

RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in NAMES}
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(30, 6)) * (RANDOM.random((30, 6)) < 0.5), RANDOM.integers(3, size=30)
IMAGES = RANDOM.integers(256, size=(30, 28, 28), dtype=np.uint8)


def workbook(edit=lambda book: None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(file)
    return file.getvalue()


def written(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


SAVED = {
    "xlsx": workbook(data=[NAMES, *ROWS]),
    "xlsx with a cover, a title and a margin": workbook(
        cover=[["Flowers"], ["by Ann"]],
        data=[[], [None, "Flowers"], [], *([None, *row] for row in [NAMES, *ROWS])],
    ),
    "xlsx with merged labels": workbook(
        lambda book: book["data"].merge_cells("D3:D4"), data=[NAMES, *ROWS]
    ),
    "xlsx with numbers as text": workbook(
        data=[NAMES, ["5,1", "1.250,5", "rød", "None"], *ROWS[1:]]
    ),
    "objects": json.dumps(RECORDS, indent=2),
    "objects without their gaps": json.dumps(
        [{key: cell for key, cell in record.items() if cell is not None} for record in RECORDS]
    ),
    "python's NaN": json.dumps(RECORDS).replace("null", "NaN"),
    "lines": "\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"count": 5, "items": RECORDS}),
    "arrays": json.dumps([NAMES, *ROWS]),
    "columns": json.dumps(COLUMNS),
    "pandas columns": json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
    "pandas split": json.dumps({"columns": NAMES, "index": list(range(5)), "data": ROWS}),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_format_gives_the_same_table(way):
    assert (names_of(SAVED[way]), rows_of(SAVED[way])) == (NAMES, ROWS)


@pytest.mark.parametrize("labels", [["1", "0"], [1, 0], [True, False], [0.5, 1.5]])
def test_json_labels_keep_their_type(labels):
    found = rows_of(json.dumps({"rows": [[1.234], ["1/4"]], "labels": labels}))
    assert json.dumps(found) == json.dumps([[1.234, labels[0]], [0.25, labels[1]]])


def test_stored_numbers_never_change_with_the_decimal_mark():
    book = workbook(data=[["a", "y"], [1.234, "p"], ["1,234", "q"]])
    assert refusal(book).startswith("decimal: row 3, column 'a'")
    assert rows_of(book, decimal="comma") == [[1.234, "p"], [1.234, "q"]]


def test_of_two_tables_in_a_workbook_one_is_chosen():
    book = workbook(test=[NAMES, *ROWS[:3]], train=[NAMES, *ROWS])
    assert refusal(book).startswith("sheet: several sheets")
    assert rows_of(book, sheet="test") == ROWS[:3]


ARFF = r"""% weather
@RELATION 'the weather'
@attribute 'sky colour' {blue, 'dark, grey', NA}
@attribute heat REAL
@attribute doors {4, 2}
@attribute play {yes,no}

@DATA
blue,1.234,2,yes
% a comment
'dark, grey',?,4,no
NA,-3,?,no
"""


def test_arff_agrees_with_scipy():
    data, _ = arff.loadarff(io.StringIO(ARFF.replace("'dark, grey'", "grey")))
    dataset, _ = read(ARFF)
    assert np.array_equal(dataset.values[:, 1], data["heat"], equal_nan=True)
    assert dataset.target.labels() == [label.decode() for label in data["play"]]
    assert [f.categories for f in dataset.features] == [
        ("blue", "dark, grey", "NA"),
        None,
        ("4", "2"),
    ]
    assert rows_of(ARFF)[1:] == [["dark, grey", None, "4", "no"], ["NA", -3, None, "no"]]


def test_sparse_arff_rows_default_to_zero_and_the_first_category():
    rows = rows_of(ARFF + "{0 'dark, grey', 3 no} % why\n{1 2.5}, {3}\n")
    assert rows[3:] == [["dark, grey", 0, "4", "no"], ["blue", 2.5, "4", "yes"]]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_as_scikit_learn_writes_it(zero_based):
    file = io.BytesIO()
    dump_svmlight_file(X, Y, file, zero_based=zero_based, comment="made up", query_id=Y)
    dataset, reading = read(file.getvalue())
    assert np.allclose(dataset.values, X, rtol=1e-15, atol=0)
    assert (dataset.target.labels(), reading.format) == (Y.tolist(), "libsvm")


def test_libsvm_rows_to_predict_may_be_narrow_and_unlabelled():
    values = read_rows(numbered_features(3), b"1:5\n2:7\n", ReadOptions(), Limits()).values
    assert values.tolist() == [[5, 0, 0], [0, 7, 0]]


@pytest.mark.parametrize(
    "content",
    [
        written(np.savez, X=X, y=Y),
        written(np.savez, Y, X),
        written(np.savez_compressed, data=np.asfortranarray(X), target=Y[:, None], other=Y),
        written(np.savez, x_test=X[:2], y_test=Y[:2], x_train=X, y_train=np.eye(3)[Y]),
        written(np.savez, table=np.c_[X, Y]),
        written(np.save, np.c_[X, Y]),
    ],
    ids=["X and y", "unnamed", "data and target", "one-hot", "one array", "npy"],
)
def test_arrays(content):
    dataset, _ = read(content)
    assert np.array_equal(dataset.values, X)
    assert dataset.target.labels() == Y.tolist()


def as_text(array):
    return written(np.savetxt, array, fmt="%d", delimiter=",")


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        (idx(IMAGES), idx(Y.astype(np.uint8))),
        (gzip.compress(idx(IMAGES)), gzip.compress(idx(Y.astype(np.uint8)))),
        (written(np.save, IMAGES[:, None].astype(np.int64)), as_text(Y)),
        (as_text(IMAGES.reshape(30, -1)), b"digit\n" + as_text(Y)),
        (written(np.savez, images=IMAGES[..., None], labels=Y), None),
    ],
    ids=["idx", "gzipped", "channels first", "csv", "npz"],
)
def test_images_stay_bytes(images, labels):
    dataset, _ = read_dataset(images, ReadOptions(), Limits(), labels)
    assert (dataset.values.dtype, dataset.image_shape) == (np.uint8, (28, 28))
    assert np.array_equal(dataset.values, IMAGES.reshape(30, -1))
    assert dataset.target.labels() == Y.tolist()


def test_an_option_gives_the_shape_of_other_images():
    assert read("1,2,3,4,a\n5,6,7,9,a\n", image="2x2")[0].image_shape == (2, 2)
    assert refusal("1,2,3,4,a\n5,6,7,9,a\n", image="3x3").startswith("image: needs 9")


def stray_cell(book):
    book["data"]["XFD1048576"] = "oops"


BROKEN = {
    "stray cell": workbook(stray_cell, data=[NAMES, *ROWS]),
    "cannot be read as a zip": SAVED["xlsx"][:-30],
    "row 2, column 'b': 'x'": workbook(data=[["a", "b", "y"], [1, "x", 0], [2, 1, 1], [3, 2, 1]]),
    "not valid JSON": SAVED["objects"][:-5],
    "line 3 is not valid JSON": SAVED["lines"].replace("2001", "20 01"),
    "row 2, column 'a': a cell cannot be nested": '[{"a": 1, "y": 0}, {"a": [1], "y": 1}]',
    "no rows": "[{}]",
    "column 'y' holds a NUL": json.dumps([{"a": 1, "y": "p\0"}]),
    "row 2 has 1 cells, not 2": "[[1, 2], [3]]",
    "2 rows and 1 labels": '{"rows": [[1], [2]], "labels": [1]}',
    "row 13, column 'sky colour': 'red' is not a category": ARFF + "red,1,2,yes\n",
    "row 13 has 3 cells": ARFF + "blue,1,2\n",
    "row 2 should be a label, then pairs": "1 1:2\n0 1=2\n",
    "row 2 gives an index twice": "1 1:2\n0 1:2 1:3\n",
    "1,000,000 columns": "1 1000000:2\n",
    "Object arrays": written(np.savez, X=X.astype(object), y=Y),
    "30 rows, but 29 labels": written(np.savez, X=X, y=Y[1:]),
    "row 1, column 1 is infinite": written(np.savez, X=X + np.inf, y=Y),
    "labels: is required": idx(IMAGES),
    "send the images as `file`": idx(Y.astype(np.uint8)),
    "cut short": idx(IMAGES)[:-1],
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(message):
    assert message in refusal(BROKEN[message])
