"""Delimited text as people save it gives what a clean file gives, or a message with the mend."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

from core.base.errors import Refusal
from core.data.files.formats import open_table
from core.data.files.new_rows import read_rows
from core.data.files.options import ReadOptions, TableOptions
from core.data.files.reader import read_dataset
from linsep.limits import Limits

NAMES = ["length", "mass", "colour", "kind"]
ROWS = [
    [5.1, 1250.5, "rød", "None"],
    [-4.25, 980, "blå", "Some"],
    [None, 2001, "rød", "Some"],
    [0.125, 12000.25, None, "None"],
    [7, 15, "blå", "Some"],
]
TEXT = [["" if cell is None else str(cell) for cell in row] for row in ROWS]


def saved(rows=TEXT, header=NAMES, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header] * bool(header) + rows)
    return text.getvalue()


def each(change):
    return [[change(cell) for cell in row] for row in TEXT]


def zipped(**files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in files.items():
            opened.writestr(name, content)
    return archive.getvalue()


def read(content, limits=None, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_dataset(data, ReadOptions(**options), limits or Limits())


def read_values(*arguments):
    return read_rows(*arguments).values


def rows_of(content, **options):
    dataset, _ = read(content, **options)
    return [
        [
            None if np.isnan(value) else f.categories[int(value)] if f.categories else value
            for f, value in zip(dataset.features, row, strict=True)
        ]
        + [label]
        for row, label in zip(dataset.values.tolist(), dataset.target.labels(), strict=True)
    ]


def names_of(content, **options):
    dataset, _ = read(content, **options)
    return [feature.name for feature in dataset.features] + [dataset.target.name]


def refusal(content, **options):
    with pytest.raises(Refusal) as raised:
        read(content, **options)
    return f"{raised.value.field}: {raised.value.message}"


CLEAN = saved()
COMMAS = each(lambda cell: cell.replace(".", ","))
SAVED = {
    "clean": CLEAN,
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "aligned": "\n".join("".join(f"{c or '?':>10}" for c in row) for row in [NAMES, *TEXT]),
    "decimal commas": saved(COMMAS, delimiter=";"),
    "quoted decimal commas": saved(COMMAS),
    "thousands points": saved(COMMAS, delimiter=";").replace("2001", "2.001"),
    "thousands commas": CLEAN.replace("2001", '"2,001"').replace("12000.25", '"12,000.25"'),
    "thousands spaces": CLEAN.replace("2001", "2\u202f001"),
    "typeset minus": CLEAN.replace("-", "−"),
    "accounting": CLEAN.replace("-4.25", "(4.25)"),
    "units": saved([[a, f"{b} g", *rest] for a, b, *rest in TEXT]),
    "exponents": saved(COMMAS, delimiter=";").replace("0,125", "1,25E-01"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "single quotes": saved(quoting=csv.QUOTE_ALL, quotechar="'"),
    "padded": saved(each(lambda cell: f"  {cell}\xa0")),
    "windows": saved(lineterminator="\r\n").encode("cp1252") + b"\x1a",
    "old mac": saved(lineterminator="\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": saved(delimiter="\t").encode("utf-16"),
    "decomposed": CLEAN.replace("å", "a\u030a", 1),
    "excel hint": "sep=;\n" + saved(delimiter=";"),
    "title": "Flowers of 2024\nExported by Ann, on Monday\n\n" + CLEAN,
    "padded title": "Flowers,,,\nRows,5,,\n,,,\n" + CLEAN,
    "title as wide as the table": "Flowers, picked, dried, pressed\n" + CLEAN,
    "groups above the names": "size,size,look,look\n" + CLEAN,
    "units below the names": saved([["cm", "(g)", "", ""], *TEXT]),
    "comments": "# flowers, 2024\n" + CLEAN.replace("\n7", "\n# checked\n7"),
    "header as a comment": "# " + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "margins": saved([["", *row, ""] for row in TEXT], ["", *NAMES, ""]),
    "trailing separator": saved([[*row, ""] for row in TEXT]),
    "joined files": saved([*TEXT[:2], NAMES, *TEXT[2:]]),
    "total and source": CLEAN + "Total,7.975,16246.75,\nSource: the garden\n",
    "gaps in words": saved(each(lambda cell: cell or "NA")),
    "identifier": saved([[f"F{7 * i}", *row] for i, row in enumerate(TEXT)], ["plant_id", *NAMES]),
    "last identifier": saved([[*row, i] for i, row in enumerate(TEXT)], [*NAMES, "ID"]),
    "pandas index": saved([[i, *row] for i, row in enumerate(TEXT)], ["", *NAMES]),
    "R row names": saved([[i + 1, *row] for i, row in enumerate(TEXT)]),
    "other case": CLEAN.replace("15,blå,Some", "15,blå,SOME"),
    "row without a label": saved([TEXT[0], ["1", "2", "rød", "?"], *TEXT[1:]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "x"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way):
    assert (names_of(SAVED[way]), rows_of(SAVED[way])) == (NAMES, ROWS)


@pytest.mark.parametrize("first", range(len(ROWS)))
@pytest.mark.parametrize("title", ["", "Flowers\n"])
def test_without_a_header_the_first_row_is_data(first, title):
    content = title + saved(TEXT[first:] + TEXT[:first], header=None)
    assert rows_of(content) == ROWS[first:] + ROWS[:first]
    assert names_of(content) == ["x1", "x2", "x3", "x4"]


MEASURED = "".join(f"{i / 7 + 10:.3f},{i % 5}.5,{i % 3}.25,{'ab'[i % 2]}\n" for i in range(30))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("0,1,2,3\n" + MEASURED, 30),
        ("400,410,420,class\n" + MEASURED, 30),
        ("size,2019,2020,class\n" + MEASURED, 30),
        ("0,1,2,a\n" + MEASURED, 31),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0", 4),
        ("1,2,3\n2,4,6\n3,6,9\n", 3),
        ("0,1,2\n1,2,0\n2,0,1\n0,0,2\n", 4),
        ("sky,play\nsun,no\nrain,yes\nsun,yes\n", 3),
        ("sun,no\nrain,yes\nsun,yes\nrain,no\n", 4),
        ("#ff0000,1,a\n#00ff00,2,b\n#ff0000,3,a\n", 3),
        ("grade,x,y\ngood,1,a\npoor,2,b\naverage,3,a\n", 3),
        ("1.5,2.5,a\n", 1),
    ],
)
def test_no_row_is_lost_or_gained(content, rows):
    assert len(rows_of(content)) == rows


@pytest.mark.parametrize(
    ("content", "message", "option", "first_row"),
    [
        ('a,y\n"1,234",p\n5,q\n', "decimal: row 2, column 'a'", {"decimal": "point"}, [1234, "p"]),
        ("a;y\n1,234;p\n5;q\n", "may be 1234 or 1.234", {"decimal": "comma"}, [1.234, "p"]),
        ("a;y\n1.234;p\n5;q\n", "may be 1.234 or 1234", {"decimal": "comma"}, [1234, "p"]),
        ("ann,red\nbob,blue\n", "header: row 1", {"header": False}, ["ann", "red"]),
        ("a,y\nx,p\n1,q\n2,p\n", "row 2, column 'a': 'x' is not", {"missing": ["x"]}, [None, "p"]),
        ("a,y\nx,p\n1,q\n2,p\n", "`categorical`", {"categorical": ["a"]}, ["x", "p"]),
        ("a,b,y\n1,5 kg,p\n2,9 g,q\n", "several units", {"ignore": ["b"]}, [1, "p"]),
        ("a,y,note\n1,p,\n2,q,\n", "target: most rows", {"target": "Y"}, [1, "p"]),
        ("id,y\n1,p\n2,q\n", "`keep`", {"keep": ["id"]}, [1, "p"]),
        ("1\t2\t\t3\n4\t5\t6\n7\t8\t9\n", "`separator`", {"separator": "space"}, [1, 2, 3]),
        ("a b|y\n0 0|0\n0 1|1\n", "several numbers", {"categorical": ["0"]}, ["0 0", 0]),
        ("a:y\nu:p\nv:q\nv:q\n", "separator", {"separator": ":"}, ["u", "p"]),
        ("a,y\n1,да\n".encode("utf-16-le"), "`encoding`", {"encoding": "utf-16le"}, [1, "да"]),
    ],
)
def test_a_doubt_is_named_and_an_option_settles_it(content, message, option, first_row):
    assert message in refusal(content)
    assert rows_of(content, **option)[0] == first_row


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b,y\n", "a header but no rows"),
        (CLEAN.replace("980,", ""), "row 3 has 3 cells, but the table has 4"),
        (CLEAN.replace("980", "9,80"), "row 3 has 5 cells"),
        (CLEAN.replace("2001,rød,", '2001,rød,"'), "row 4 opens a quote"),
        (CLEAN + "5.5", "row 7 has 1 cells"),
        (CLEAN.replace("980", "inf"), "row 3, column 'mass': 'inf' is not finite"),
        (CLEAN.replace("980", "1e999"), "row 3, column 'mass': '1e999' is too large"),
        (CLEAN.replace("980", "9_80"), "'9_80' is not a number"),
        (CLEAN.replace("5.1", "5.l"), "row 2, column 'length': '5.l' has a unit that others"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot be read as gzip"),
        (zipped(a=CLEAN, b=CLEAN), "an archive of 2 files"),
        (b"PAR1\0\0", "a Parquet file"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(content, message):
    assert message in refusal(content)


def test_what_comes_late_in_a_long_file_still_counts():
    start = "a;b;y\n" + "".join(f"{i % 9};{i % 7};{i % 2}\n" for i in range(12_000))
    assert rows_of(start + "1,5;2.000;1\n")[-1] == [1.5, 2000, 1]
    assert "row 12002, column 'b': 'x'" in refusal(start + "1;x;1\n")
    late_words = rows_of(start + "1;more;1\n" * 2000)
    assert (late_words[1], late_words[-1]) == ([1, "1", 1], [1, "more", 1])


def test_random_doubles_come_back_bit_for_bit():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(300, 5)) * 10.0 ** random.integers(-200, 200, (300, 5))
    file = io.BytesIO()
    np.savetxt(file, numbers, header="a b c d y")
    dataset, _ = read(file.getvalue())
    assert names_of(file.getvalue()) == list("abcdy")
    assert np.array_equal(np.c_[dataset.values, dataset.target.numbers], numbers)
    assert dataset.target.classes == ()


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("+1 -1 +1", (-1, 1)),
        ("1.0 0.0 1.0", (0, 1)),
        ("10 9 2", (2, 9, 10)),
        ("007 7 010", ("007", "7", "010")),
        ("5% 10% 5%", ("10%", "5%")),
        ("+ - +", ("-", "+")),
        ("a A a", ("A", "a")),
        ("0.5 1.7 2.9", ()),
    ],
)
def test_labels_stay_as_they_were_given(labels, classes):
    found = read("x,y\n" + "".join(f"1,{label}\n" for label in labels.split()))[0].target.classes
    assert (found, list(map(type, found))) == (classes, list(map(type, classes)))


def test_the_target_is_found_by_name_or_position_and_the_missing_list_can_be_replaced():
    for target in ("colour", "COLOUR", "2", "-2"):
        assert names_of(CLEAN, target=target)[-1] == "colour"
    content = "a,b,y\n-999.0,NA,p\n1,EU,q\n"
    assert rows_of(content, missing=["-999"]) == [[None, "NA", "p"], [1, "EU", "q"]]


def test_what_was_left_out_is_said():
    _, reading = read(SAVED["title"] + "1,2,rød,\nTotal,1,2,\n")
    assert [note[:6] for note in reading.notes] == ["row 1 ", "row 2 ", "row 11", "rows w"]
    people = "name,age,y\n" + "".join(f"Person {i},{i % 9},{i % 2}\n" for i in range(14))
    assert [ignored.column for ignored in read(people)[1].ignored] == ["name"]
    assert names_of(people, keep=["name"]) == ["name", "age", "y"]


@pytest.mark.parametrize(
    "content",
    [gzip.compress(b"1,2\n" * 300_000), zipped(a="1,2\n" * 300_000), ("1," * 99 + "2\n") * 1500],
    ids=["gzip", "zip", "cells"],
)
def test_a_file_that_grows_past_the_limit_is_refused(content):
    assert "would take over 1 MB" in refusal(content, limits=Limits(max_memory_mb=4))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SAVED["decimal commas"],
        SAVED["identifier"],
        SAVED["gaps in words"],
        saved([row[::-1] for row in TEXT], NAMES[::-1]),
        saved([row[:3] for row in TEXT], header=None),
        saved([row[:3] for row in TEXT], ["x1", "x2", "x3"]),
    ],
)
def test_a_file_to_predict_is_matched_to_the_features(content):
    dataset, _ = read(CLEAN)
    values = read_values(dataset.features, content.encode(), ReadOptions(), Limits())
    assert np.array_equal(values, dataset.values, equal_nan=True)


def test_a_spare_column_without_a_name_is_never_guessed_at():
    features = read("0,5.5,6.5\n1,7.5,8.5\n", target="0")[0].features
    for content in (b"1,2.5,3.5\n", b"2.5,3.5\n"):
        assert read_values(features, content, ReadOptions(), Limits()).tolist() == [[2.5, 3.5]]
    named = read("a,b,y\n5.5,6.5,0\n")[0].features
    with pytest.raises(Refusal, match="`ignore`"):
        read_values(named, b"1,2.5,3.5\n", ReadOptions(), Limits())
    values = read_values(named, b"1,2.5,3.5\n", ReadOptions(ignore=["0"]), Limits())
    assert values.tolist() == [[2.5, 3.5]]


def test_row_numbers_are_ignored_unless_they_are_the_only_feature():
    assert names_of("".join(f"{i},{i % 7},{i % 2}\n" for i in range(30))) == ["x2", "x3"]
    assert names_of("".join(f"{i},{i * i}\n" for i in range(30))) == ["x1", "x2"]


def test_a_few_rows_of_words_to_predict_are_not_taken_for_a_header():
    features = read("sky,wind,y\nsun,NA,p\nrain,high,q\nsun,high,q\n", missing=[])[0].features
    assert read_values(features, b"sun,NA\n", ReadOptions(), Limits()).tolist() == [[1, 1]]
    with pytest.raises(Refusal, match="row 2, column 'sky': 'snow' is not a category"):
        read_values(features, b"sun,NA\nsnow,high\n", ReadOptions(), Limits())
    with pytest.raises(Refusal, match="none named 'wind'"):
        read_values(features, b"gust,sky\nhigh,sun\n", ReadOptions(), Limits())


def test_a_plain_table_keeps_its_text():
    roster = "Class of 2027\n\nName;Student ID\nBjørn Ås;007\nO'Neil, Pat;012\n".encode("cp1252")
    table = open_table(roster, TableOptions(), Limits(), known=["name"])
    assert table.names == ["Name", "Student ID"]
    assert list(table.rows()) == [(4, ["Bjørn Ås", "007"]), (5, ["O'Neil, Pat", "012"])]
