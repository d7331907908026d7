"""Built-in, inline and stored data sets, as jobs receive them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from core.base.artifacts import Artifact, pack, unpack
from core.base.errors import Refusal
from core.data.alignment import matched
from core.data.inline import InlineDataset
from core.data.matching import values_for
from core.data.source import DatasetSource, built_in, describe, load, load_exact
from core.jobs.local import MemoryContext
from linsep import codec
from tests.unit.data.test_data_tables import CLEAN, read

SOURCE = TypeAdapter(DatasetSource)


def source(text):
    """Through the codec twice, as from the request and then from the store."""
    given = SOURCE.validate_python(codec.loads(text))
    return SOURCE.validate_python(codec.loads(codec.dumps(SOURCE.dump_python(given))))


def inline(text):
    return load(source(text), MemoryContext(), "dataset")


def holding(content):
    stored = read(content)[0].to_artifact()
    stored = Artifact(codec.loads(codec.dumps(stored.summary)), unpack(pack(stored.arrays)))
    return MemoryContext(artifacts={("dataset", "mine"): stored})


@pytest.mark.parametrize(
    ("family", "truth"),
    [
        ("majority", lambda bits: bits.count(1) > bits.count(0)),
        ("parity", lambda bits: bits.count(1) in (1, 3, 5)),
        ("xor", lambda bits: bits.count(1) in (1, 3, 5)),
        ("and", all),
        ("or", any),
    ],
)
@pytest.mark.parametrize("n", [1, 4, 5])
def test_boolean_problems_are_truth_tables(family, truth, n):
    dataset = load(f"{family}-{n}", MemoryContext(), "dataset")
    inputs = list(itertools.product((0, 1), repeat=n))
    assert list(map(tuple, dataset.values.tolist())) == inputs
    assert dataset.target.labels() == [int(truth(bits)) for bits in inputs]


def test_the_restaurant_has_the_textbooks_labels_and_gains():
    dataset = load("restaurant", MemoryContext(), "dataset")
    assert "".join(label[0] for label in dataset.target.labels()) == "YNYYNYNYNNNY"
    assert dataset.integer_coded

    def gain(column):
        groups = [dataset.target.codes[column == value] for value in set(column)]
        counts = [(n, len(group)) for group in groups for n in np.bincount(group) if n]
        return 1 + sum(n / 12 * math.log2(n / size) for n, size in counts)

    gains = [0, 0, 0.0207, 0.1957, 0.5409, 0.1957, 0.0207, 0.0207, 0, 0.2075]
    assert list(map(gain, dataset.values.T)) == pytest.approx(gains, abs=1e-4)


def test_samples_are_uniform_and_seeded():
    problem = built_in("restaurant", "dataset")
    everything = problem.everything()
    # Some: 1/3. Full: 1/3 × the mean of 1, 7/8, 5/8 and 0 over the four waits.
    assert (len(everything), everything.target.codes.sum()) == (9216, 9216 * 13 // 24)
    first, again = (problem.sample(20_000, np.random.default_rng(1)) for _ in range(2))
    assert np.array_equal(first.values, again.values)
    assert first.values.mean(axis=0) == pytest.approx(everything.values.mean(axis=0), abs=0.03)


def test_a_wide_problem_can_only_be_sampled():
    assert describe("majority-301", MemoryContext(), "dataset", sampled=True).rows == 2**301
    drawn = built_in("majority-301", "dataset").sample(50, np.random.default_rng(0))
    assert drawn.target.labels() == [int(sum(row) > 150) for row in drawn.values.tolist()]


@pytest.mark.parametrize(
    "name", ["majority-21", "parity-0", "restaurant-0", "majority-all", "iris"]
)
def test_a_wrong_name_is_refused(name):
    with pytest.raises(Refusal) as raised:
        describe(name, MemoryContext(), "test")
    assert raised.value.field == "test"


def test_inline_rows_have_numbers_categories_and_gaps():
    dataset = inline(
        '{"rows": [[0.5, "Some", true], ["1/4", "None", false], [null, null, true]],'
        ' "labels": ["1", "-1", "1"]}'
    )
    assert [f.categories for f in dataset.features] == [None, ("None", "Some"), None]
    expected = [[0.5, 1, 1], [0.25, 0, 0], [np.nan, np.nan, 1]]
    assert np.array_equal(dataset.values, expected, equal_nan=True)
    assert dataset.target.labels() == ["1", "-1", "1"]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([1, 0], [True, False]),
        ([-1, 1], [False, True]),
        (["+1", "-1"], [True, False]),
        (["+", "-"], [True, False]),
        ([True, False], [True, False]),
        ([1, 1], [True, True]),
        ([0, 0], [False, False]),
    ],
)
def test_one_is_the_positive_class(labels, positive):
    given = source(codec.dumps({"rows": [[0], [1]], "labels": labels}))
    exact = load_exact(given, MemoryContext(), "dataset")
    assert (codec.dumps(exact.labels), exact.positive) == (codec.dumps(labels), positive)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3", "should be a data set's id"),
        ('{"rows": [[1], [1, 2]], "labels": [0, 1]}', r"rows\[1\] has 2 values"),
        ('{"rows": [[1]], "labels": [0, 1]}', "1 rows and 2 labels"),
        ('{"rows": [[[1]]], "labels": [0]}', "should be a number"),
    ],
)
def test_a_misshapen_source_is_invalid(text, message):
    with pytest.raises(ValidationError, match=message):
        source(text)


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ('{"rows": [[1], ["l"]], "labels": [0, 1]}', "dataset.rows[1][0]"),
        ('{"rows": [[1], [1e400]], "labels": [0, 1]}', "dataset.rows[1][0]"),
        ('{"rows": [[1], [2]], "labels": [0, "1"]}', "dataset.labels[1]"),
        ('{"rows": [[1], [2]], "labels": [null, 1]}', "dataset.labels[0]"),
    ],
)
def test_a_bad_inline_cell_is_named(text, field):
    with pytest.raises(Refusal) as raised:
        inline(text)
    assert raised.value.field == field


def test_no_digit_is_lost_inline_or_in_a_file():
    cells = ["0.1", "0.10000000000000000001", "9007199254740993", "1e-400", "1/3", "-2"]
    expected = [[Fraction(cell), Fraction(cell)] for cell in cells]
    rows = [[cell if "/" in cell else codec.loads(cell), cell] for cell in cells]
    given = source(codec.dumps({"rows": rows, "labels": [0, 1] * 3}))
    assert load_exact(given, MemoryContext(), "dataset").rows == expected
    for count in (4, 6):
        lines = [f"{cell};{cell.replace('.', ',')};1\n" for cell in cells[:count]]
        context = holding("a;b;y\n0.12345678901234567891;0;\n" + "".join(lines))
        assert load_exact("mine", context, "dataset").rows == expected[:count]


def test_exact_rows_need_every_cell_and_two_classes():
    with pytest.raises(Refusal, match=r"row 2 \(from 0\) has no 'length'"):
        load_exact("mine", holding(CLEAN), "dataset")
    three = holding("a,y\n1,p\n2,q\n3,r\n")
    with pytest.raises(Refusal, match="two classes"):
        load_exact("mine", three, "dataset")
    assert load_exact("mine", three, "dataset", any_classes=True).labels == ["p", "q", "r"]


def test_a_stored_data_set_comes_back_whole():
    before, context = read(CLEAN)[0], holding(CLEAN)
    after, described = load("mine", context, "dataset"), describe("mine", context, "dataset")
    assert np.array_equal(after.values, before.values, equal_nan=True)
    assert after.features == described.features == before.features
    assert after.take(np.array([4, 0])).target.labels() == ["Some", "None"]
    assert (described.rows, described.classes) == (5, ("None", "Some"))


def test_a_test_set_takes_the_training_sets_codes():
    training = read("n,sky,y\n1,rain,low\n2,sun,high\n3,fog,mid\n")[0]
    test = matched(read("sky,n,y\nsun,7,mid.\nsnow,8,new\n")[0], training, "test")
    assert np.array_equal(test.values, [[7, 2], [8, np.nan]], equal_nan=True)
    assert test.target.classes == ("high", "low", "mid", "new")
    assert test.target.codes.tolist() == [2, 3]


def test_rows_to_predict_are_coded_or_refused_by_cell():
    features = read(CLEAN)[0].features
    values = values_for(features, [[1, "1/2", "RØD"], [None, "NA", None]])
    assert np.array_equal(values, [[1, 0.5, 1], [np.nan] * 3], equal_nan=True)
    for row, field in [
        ([1, 2], "rows[0]"),
        ([1, "x", "rød"], "rows[0][1]"),
        ([1, 2, 3], "rows[0][2]"),
    ]:
        with pytest.raises(Refusal) as raised:
            values_for(features, [row])
        assert raised.value.field == field


def test_inline_words_that_differ_in_padding_case_or_accent_encoding_are_one():
    words = ["Caf\u00e9", "Caf\u00e9", "Cafe\u0301", " caf\u00e9 ", "a", "A"]
    data = InlineDataset(rows=[[word] for word in words], labels=words).dataset("dataset")
    assert data.target.classes == data.features[0].categories == ("A", "a", "Caf\u00e9")
    assert data.target.codes.tolist() == data.values[:, 0].tolist() == [2, 2, 2, 2, 1, 0]
