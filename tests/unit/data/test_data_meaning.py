"""What a column means: a measurement or classes, a feature or a row's name, a gap or a "no"."""

import csv
import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas
import pytest

from core.base.errors import Refusal
from core.data.alignment import matched
from core.data.cells import stored_text
from core.data.dataset import Target
from core.data.files import layout, parquet, scanning
from core.data.files.new_rows import read_rows
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from core.data.inline import InlineDataset
from core.data.matching import values_for
from linsep.limits import Limits
from tests.unit.data.test_data_tables import NAMES, ROWS, names_of, read, refusal, rows_of

RANDOM = np.random.default_rng(0)


def table(**columns):
    return pandas.DataFrame(columns).to_csv(index=False)


def to_predict(dataset, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_rows(
        dataset.features, data, ReadOptions(**options), Limits(), origin=dataset.origin
    )


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (RANDOM.poisson(20, 4000), 0),
        (np.round(RANDOM.uniform(5, 33, 400) + RANDOM.normal(0, 2, 400)), 0),
        (np.arange(15) ** 2, 0),
        (RANDOM.integers(1, 27, 1000), 26),
        (np.arange(130) % 26 + 65, 26),
        (np.repeat([3, 4, 5, 6, 7, 8], [10, 53, 681, 638, 199, 18]), 6),
        (np.arange(10), 10),
        (np.random.default_rng(1).poisson(6, 600), 0),
        (np.repeat(range(13), [245, 44, 15, 15, 13, 25, 3, 2, 9, 50, 4, 5, 22]), 13),
        (np.repeat(range(12), 400 // np.arange(1, 13) ** 2), 12),
        (np.repeat(range(12), [3, 90, 10, 70, 20, 5, 80, 40, 9, 60, 30, 2]), 12),
    ],
)
def test_many_whole_numbers_are_classes_only_if_evenly_filled(labels, classes):
    assert len(Target.of_numbers("y", labels).classes) == classes


SERIALS = {
    "from one": np.arange(1, 61),
    "from anywhere": np.arange(7001, 7061),
    "falling": np.arange(60, 0, -1),
    "shuffled": RANDOM.permutation(60),
    "with rows deleted": np.sort(RANDOM.choice(80, 60, replace=False)),
    "with one lacking": [None, *range(59)],
    "with one typed twice": [7, *range(59)],
}


@pytest.mark.parametrize("serial", SERIALS)
def test_row_numbers_are_ignored_under_any_name_and_in_any_place(serial):
    content = table(a=RANDOM.random(60), Lfd=SERIALS[serial], y=["no"] * 30 + ["yes"] * 30)
    assert names_of(content) == ["a", "y"]
    assert names_of(content, keep=["Lfd"]) == ["a", "Lfd", "y"]


@pytest.mark.parametrize("serial", [np.arange(500) * 10, np.r_[1000:1250, 2000:2250]])
def test_sparse_row_numbers_are_known_by_rising_without_a_tie(serial):
    noise, labels = np.linspace(0, 1, 500), ["no"] * 250 + ["yes"] * 250
    assert names_of(table(Lfd=serial, a=noise, y=labels)) == ["a", "y"]
    assert names_of(table(time=serial, a=noise, y=noise)) == ["time", "a", "y"]
    masses = np.sort(np.random.default_rng(0).integers(0, 5000, 500))
    assert names_of(table(mass=masses, a=noise, y=labels)) == ["mass", "a", "y"]


def test_years_and_whole_measurements_are_no_row_numbers():
    incomes = np.sort(RANDOM.choice(90_000, 40, replace=False))
    content = table(year=range(1980, 2020), income=incomes, y=RANDOM.random(40))
    assert names_of(content) == ["year", "income", "y"]
    two_runs = [*range(15), *range(30, 45)]
    content = table(**{"S.No": two_runs, "width": two_runs, "y": list("pq") * 15})
    assert names_of(content) == ["width", "y"]


def arff(*attributes, rows):
    return "".join(f"@attribute {each}\n" for each in attributes) + "@data\n" + "\n".join(rows)


def test_a_declared_column_that_names_each_row_is_ignored():
    names = [f"p{at}" for at in range(25)]
    rows = [f"{name},{at % 7}.5,{'np'[at % 2]}" for at, name in enumerate(names)]
    content = arff(f"who {{{','.join(names)}}}", "a numeric", "y {n,p}", rows=rows)
    assert names_of(content) == ["a", "y"]


def test_declared_classes_are_classes_whatever_they_look_like():
    rows = [f"{at}.5,{1 + at % 2}" for at in range(19)] + ["7,U"]
    assert read(arff("a real", "y {1,2,U}", rows=rows))[0].target.classes == ("1", "2", "U")
    codes = ",".join(map(str, range(30)))
    dataset, _ = read(arff("a real", f"y {{{codes}}}", rows=[f"0.5,{at}" for at in range(30)]))
    assert dataset.target.classes == tuple(range(30))


@pytest.mark.parametrize("marks", [["x"] * 3, ["x", "X", "✓"], [1] * 3, [True] * 3, ["Y"] * 3])
def test_a_mark_or_a_blank_is_yes_or_no(marks):
    cells, labels = [marks[0], None, marks[1], None, marks[2]], list("pqpqp")
    uploaded, _ = read(table(fever=pandas.array(cells, object), y=labels))
    inline = InlineDataset(rows=[[cell] for cell in cells], labels=labels).dataset("dataset")
    for dataset in uploaded, inline:
        assert dataset.values.ravel().tolist() == [1, 0, 1, 0, 1]
        rows = [[marks[0]], [None], [""], [False], [1]]
        assert values_for(dataset.features, rows).ravel().tolist() == [1, 0, 0, 0, 1]


@pytest.mark.parametrize("mark", ["x", "1"])
def test_a_target_may_be_a_mark_or_a_blank(mark):
    def uploaded(*labels, **options):
        rows = "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels))
        return read("a,ill\n" + rows, header=True, **options)[0]

    training = uploaded(mark, "", "", mark, "")
    assert training.target.classes == ("", mark)
    assert training.target.positive("dataset").tolist() == [True, False, False, True, False]
    for labels in [(mark, mark), ("", mark, "")]:
        test = matched(uploaded(*labels, target="ill"), training, "test")
        assert test.target.labels() == list(labels)
    with pytest.raises(Refusal, match="with `target` set to 'ill'"):
        matched(uploaded(mark, "", mark), training, "test")


def test_a_test_set_of_one_class_has_gaps_and_no_ticks():
    training, _ = read("a,y\n1.5,no\n2.5,yes\n")
    test = matched(read("a,y\n1.5,yes\n2.5,\n3.5,yes\n4.5,\n")[0], training, "test")
    assert (test.values.ravel().tolist(), test.target.labels()) == ([1.5, 3.5], ["yes", "yes"])


TICKS = "a,b,y\nx,,p\n,x,q\nx,x,p\n,,q\n"


def test_rows_and_columns_without_a_mark_are_no():
    dataset, _ = read(TICKS)
    rows = to_predict(dataset, "a,b\n,\nx,\n\n,\n")
    assert (rows.values.tolist(), rows.lines.tolist()) == ([[0, 0], [1, 0], [0, 0]], [2, 3, 5])
    test = matched(read("a,b,y\nx,,p\n,,q\n", header=True)[0], dataset, "test")
    assert test.values.tolist() == [[1, 0], [0, 0]]


PRICES = "price,area,age\n100.5,35.5,2.5\n140.5,47.5,1.5\n36.5,13.5,8.5\n"


@pytest.mark.parametrize(
    "content",
    [
        "price,area,age\n9.5,3.5,1\n8.5,2.5,2\n",
        "Age,PRICE,area\n1,9.5,3.5\n2,8.5,2.5\n",
        "area,age,price,town\n3.5,1,9.5,a\n2.5,2,8.5,b\n",
        "area,age,price\n3.5,1,9.5\n2.5,2,8.5\n",
        "price,area,age\n9.5,3.5,1\n,7.5,5\n8.5,2.5,2\n",
    ],
)
def test_a_test_set_takes_the_training_sets_target_and_columns(content):
    test = matched(read(content)[0], read(PRICES, target="price")[0], "test")
    assert (test.values.tolist(), test.target.labels()) == ([[3.5, 1], [2.5, 2]], [9.5, 8.5])


def test_files_without_names_are_matched_by_their_place_in_the_file():
    bare = PRICES.partition("\n")[2]
    test = matched(read("9.5,3.5,1.5\n")[0], read(bare, target="0")[0], "test")
    assert (test.values.tolist(), test.target.labels()) == ([[3.5, 1.5]], [9.5])
    test = matched(read("9.5,3.5,1.5\n", target="0")[0], read(PRICES, target="price")[0], "test")
    assert (test.values.tolist(), test.target.labels()) == ([[3.5, 1.5]], [9.5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("price,age,area_m2\n9.5,1,3.5\n", "no column named 'area'"),
        ("area,age,rooms\n3.5,1,4\n", "no column named 'price'"),
        ("9.5,3.5,1.5\n", "again with `target`"),
        ("price,area,age\n9.5,3.5,1\n8.5,2.5,\n7.5,1.5,3\n", "`target` set to 'price'"),
        ("price,area,age\n9.5,3.5%,1\n", "'area' is in %"),
        (table(price=[0.5] * 25, area=range(25), age=[1] * 25), "under `keep`"),
    ],
)
def test_a_test_set_that_may_mean_something_else_is_refused(content, message):
    with pytest.raises(Refusal, match=message):
        matched(read(content)[0], read(PRICES, target="price")[0], "test")


def test_a_file_to_predict_with_other_names_is_refused():
    with pytest.raises(Refusal, match="none named 'area', 'age'"):
        to_predict(read(PRICES, target="price")[0], "years,size\n1,3.5\n")


@pytest.mark.parametrize("name", ["Total", "Ann", "# 4", "Mean"])
@pytest.mark.parametrize("cells", [",,", ",7.5,3", ",?,?"])
@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("header", [["who,area,age"], []])
def test_every_row_with_content_is_predicted_and_tied_to_its_line(name, cells, place, header):
    lines = ["Bo,1.5,2", "Cy,2.5,3", "Di,3.5,4"]
    lines.insert(place, name + cells)
    options = {} if header else {"ignore": ["0"]}
    rows = to_predict(read(PRICES, target="price")[0], "\n".join(header + lines), **options)
    assert rows.lines.tolist() == [len(header) + at for at in (1, 2, 3, 4)]
    assert np.delete(rows.values, place, axis=0).tolist() == [[1.5, 2], [2.5, 3], [3.5, 4]]


def test_what_cannot_be_a_row_to_predict_is_left_out_with_a_note():
    content = "Flats\n\narea,age\n1.5,2\n\n2.5,3\nTotal,5\n"
    rows = to_predict(read(PRICES, target="price")[0], content)
    assert (rows.lines.tolist(), [note[:5] for note in rows.notes]) == ([4, 6], ["row 1", "row 7"])
    content = "```csv\nwho,area,age\n(name),(sqm),(years)\nBo,1.5,2\nCy,2.5,3\n```\n"
    assert to_predict(read(PRICES, target="price")[0], content).lines.tolist() == [4, 5]


def test_a_code_is_the_same_category_as_a_float():
    dataset, _ = read("zone,y\n1,p\n2,q\n", categorical=["zone"])
    assert to_predict(dataset, "zone\n2.0\n1.0\n").values.tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a,b,y\n-999,u,p\n2,-999,q\n3,v,p\n-999.0,u,q\n", {"missing": ["-999"]}),
        ("a,b,y\nlost,u,p\n2,lost,q\n3,v,p\n", {"missing": ["lost"]}),
        ("a\tb\ty\n1.234\tu\tp\n2\tv\tq\n", {"decimal": "comma"}),
        ('a,b,y\n"1,234",u,p\n2,v,q\n', {"decimal": "point"}),
        ("a:b:y\n1:u:p\n2:v:q\n", {"separator": ":"}),
        ("a,b,y\n1,да,p\n2,нет,q\n".encode("cp1251"), {"encoding": "cp1251"}),
        ("2020,2010,y\n1,2,0\n3,4,1\n", {"header": True}),
    ],
)
def test_a_file_is_predicted_as_it_was_read_for_training(content, options):
    dataset, _ = read(content, **options)
    np.testing.assert_array_equal(to_predict(dataset, content).values, dataset.values)


def test_the_missing_list_holds_for_rows_and_test_sets_too():
    dataset, _ = read("a,b,y\n-9,u,1\n2,v,0\n", missing=["-9", "lost"])
    assert np.isnan(values_for(dataset.features, [[-9, "lost"], ["lost", -9]])).all()
    test = matched(read("a,b,y\n-9,v,1\n4,u,-9\n")[0], dataset, "test")
    np.testing.assert_array_equal(test.values, [[np.nan, 1]])
    assert test.target.classes == (0, 1)


def test_a_unit_means_what_it_meant_in_training_or_is_refused():
    dataset, _ = read("share,mass,n,y\n12%,5 kg,0.5,p\n7%,2 kg,0.1,q\n")
    rows = [["12%", "5 kg", 0.5], [12, "5", "0.5"]]
    assert values_for(dataset.features, rows).tolist() == [[12, 5, 0.5]] * 2
    for row, message in (["12%", "5 g", 1], "were in kg"), ([12, 5, "50%"], "had no unit"):
        with pytest.raises(Refusal, match=message):
            values_for(dataset.features, [row])
        with pytest.raises(Refusal, match=message):
            to_predict(dataset, "share,mass,n\n" + ",".join(map(str, row)))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,5 2,5 red\n4,2 0,7 blue\n", [[1.5, 2.5, "red"], [4.2, 0.7, "blue"]]),
        ('1.5   4  9.\t"a b"\n2.5   6  8.\t"c d"\n', [[1.5, 4, 9, "a b"], [2.5, 6, 8, "c d"]]),
        (
            'n\tt\ty\n1\t"so\ta\n2\t"ok"\tb\n3\t"no\ta\n',
            [[1, '"so', "a"], [2, "ok", "b"], [3, '"no', "a"]],
        ),
        ('n\tt\ty\n1\t"so\nso"\ta\n2\tok\tb\n', [[1, "so\nso", "a"], [2, "ok", "b"]]),
        ('n\ty\n1\t"so\nso"\n2\tok\n', [[1, "so\nso"], [2, "ok"]]),
    ],
)
def test_blanks_tabs_and_open_quotes_are_read(content, rows):
    assert rows_of(content) == rows


def test_a_last_column_of_names_is_no_target():
    content = "".join(f'{at % 7}.5  {at % 3}.5  {at % 2}\t"car no {at}"\n' for at in range(20))
    assert names_of(content) == ["x1", "x2", "x3"]


def test_blank_rows_have_a_limit(monkeypatch):
    monkeypatch.setattr(layout, "MOST_BLANK_ROWS", 100)
    assert len(rows_of("a,y\n1,p\n2,q\n" + ",\n" * 100)) == 2
    assert "over 100 blank rows" in refusal("a,y\n" + "1,p\n\n2,q\n \n" * 51)


def test_an_empty_frame_has_no_rows():
    assert "has no rows of data" in refusal('{"columns": ["a", "y"], "data": []}')


@pytest.mark.parametrize("categorical", [[], ["wild", "round"]])
def test_parquet_in_bulk_gives_the_text_of_each_cell(categorical, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 700)
    rng, rows = np.random.default_rng(0), 600
    wild = rng.integers(-999, 999, 40) * 10.0 ** rng.integers(-12, 19, 40)
    frame = pandas.DataFrame(
        {
            "wild": rng.choice([*(float(f"{x:.3g}") for x in wild), 0, np.nan], rows),
            "round": rng.choice([1.234, -12.5, 999.999, 1000.125, 7], rows),
            "single": rng.integers(-99, 99, rows).astype(np.float32) / 8,
            "whole": pandas.array(rng.choice([-3, 5, 10**12, None], rows), "Int64"),
            "word": rng.choice(["a,b", 'say "c"', " d", None], rows),
            "y": rng.choice([0.5, 2.125], rows),
        }
    )
    frame.loc[350, "word"] = "two\nlines"
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    sections = []
    in_bulk = scanning.add_in_bulk
    monkeypatch.setattr(
        scanning, "add_in_bulk", lambda *a, **k: sections.append(in_bulk(*a, **k)) or sections[-1]
    )
    options = ReadOptions(categorical=categorical)
    found, _ = read_dataset(frame.to_parquet(), options, Limits())
    assert any(sections)
    lines = ([stored_text(cell) for cell in record.values()] for record in records)
    csv.writer(text := io.StringIO()).writerows([frame.columns, *lines])
    expected, _ = read_dataset(text.getvalue().encode(), options, Limits())
    assert (found.features, found.target.labels()) == (expected.features, expected.target.labels())
    np.testing.assert_array_equal(found.values, expected.values)


def test_parquet_gives_the_same_table():
    frame = pandas.DataFrame(ROWS, columns=NAMES, index=[9, 4, 7, 1, 2])
    for each in frame, frame.astype({"colour": "category", "length": "Float64"}):
        assert (names_of(each.to_parquet()), rows_of(each.to_parquet())) == (NAMES, ROWS)
    typed = pandas.DataFrame({"a": [1.234, 2], "b": [True, False], "y": [False, True]})
    assert rows_of(typed.to_parquet()) == [[1.234, 1, False], [2, 0, True]]
    assert "holds lists" in refusal(pandas.DataFrame({"a": [[1]], "y": [1]}).to_parquet())
    assert "as a Parquet file" in refusal(frame.to_parquet()[:-20])


def repeating(length, rows):
    """A workbook whose cells all refer to one shared text of this length."""
    book, plain, packed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.save(plain)
    cells = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, rows))
    changed = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'a' * length}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changed).items():
            new.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("make", "message", "megabytes"),
    [
        (lambda: repeating(10**6, 500), "a cell of over", 10),
        (lambda: repeating(30_000, 5000), "the text of its cells would take", 10),
        (lambda: gzip.compress(b"1," * 20_000_000, 1), "a line of over", 15),
        (lambda: b"a,b\n" + b"1," * 5_000_000, "a line of over", 40),
        (lambda: gzip.compress(b"[" + b"[]," * 4_000_000 + b"[]]", 1), "as JSON", 50),
    ],
)
def test_a_small_file_that_would_swell_is_refused_before_it_does(make, message, megabytes):
    content = make()
    tracemalloc.start()
    try:
        assert message in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < megabytes * 10**6
    finally:
        tracemalloc.stop()
