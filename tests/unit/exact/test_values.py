import csv
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import zstandard
from pydantic import ValidationError

from core.base import artifacts
from core.base.artifacts import Artifact, Packed, pack, unpack
from core.base.errors import Refusal
from core.base.spreadsheets import csv_lines
from core.base.values import Name, Strict, faults_of
from core.exact.reader import ANSWER, CELL, PARAMETER, to_fraction
from linsep import codec


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (codec.loads("0.1"), Fraction(1, 10)),
        (codec.loads("1e-30"), Fraction(1, 10**30)),
        (codec.loads("123456789012345678901234567890"), 123456789012345678901234567890),
        (" −1 / 3 ", Fraction(-1, 3)),
        ("1.5/-2", Fraction(-3, 4)),
        (".5", Fraction(1, 2)),
    ],
)
def test_numbers_are_read_exactly(given, meant):
    assert to_fraction(given) == meant


def test_a_decimal_of_any_length_is_read_as_its_text_is():
    rng = random.Random(0)
    for _ in range(500):
        text = f"{rng.randint(-(10 ** rng.randint(0, 60)), 10**9)}e{rng.randint(-70, 30)}"
        assert to_fraction(Decimal(text)) == Fraction(text)
    for text in ("NaN", "-Infinity", "0e-9999", "0." + "7" * 4002):
        with pytest.raises(ValueError, match="number"):
            to_fraction(Decimal(text))


@pytest.mark.parametrize(
    "given", ["1/0", "", "nan", "1_0", "1,234", True, None, [1], Decimal("1e999999"), "9" * 4001]
)
def test_anything_else_is_refused(given):
    with pytest.raises(ValueError, match=r"number|zero"):
        to_fraction(given)


@pytest.mark.parametrize("notation", [PARAMETER, ANSWER, CELL])
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1.234,5", "1234.5"),
        ("1,234.5", "1234.5"),
        ("1 234.5", "1234.5"),
        ("1\u202f234,567", "1234.567"),
        ("1.234.567", "1234567"),
        ("12,34,567", "1234567"),
        ("1.234", "1.234"),
        ("0,125", "1/8"),
        ("1,5e3", "1500"),
        ("−3", "-3"),
        ("1 / 3", "1/3"),
        ("-1½", "-3/2"),
        ("2^16", "65536"),
        ("1.5 × 10^−3", "0.0015"),
    ],
)
def test_a_number_with_one_meaning_has_it_in_every_setting(text, meant, notation):
    assert to_fraction(text, notation) == Fraction(meant)


@pytest.mark.parametrize(
    ("text", "parameter", "answer", "cell"),
    [
        ("12%", "3/25", "3/25", "12"),
        ("12  %", "3/25", "3/25", "12"),
        ("1,234", None, "1234", None),
        ("5 kg", None, None, "5"),
        ("$4", None, None, "4"),
        ("(3)", None, None, "-3"),
        ("3-", None, None, "-3"),
        ("12/05", "12/5", "12/5", None),
        ("100_200", "100200", "100200", None),
        ("2²", None, None, None),
        ("-2^2", None, None, None),
        ("1 1/2", None, None, None),
    ],
)
def test_the_setting_decides_the_rest(text, parameter, answer, cell):
    for notation, meant in {PARAMETER: parameter, ANSWER: answer, CELL: cell}.items():
        if meant:
            assert to_fraction(text, notation) == Fraction(meant)
        else:
            with pytest.raises(ValueError, match="number"):
                to_fraction(text, notation)


def test_an_ambiguous_number_is_refused_with_both_meanings():
    with pytest.raises(ValueError, match=r"may be 1234 or 1\.234"):
        to_fraction("1,234")
    assert to_fraction("1.234", CELL._replace(decimal="comma")) == 1234


def test_random_text_is_a_number_that_python_agrees_with_or_a_value_error():
    rng, accepted = random.Random(0), 0
    for _ in range(5000):
        text = "".join(rng.choices("0123456789+-./e ", k=rng.randint(1, 5)))
        try:
            value = to_fraction(text)
        except ValueError:
            continue
        top, _, bottom = text.replace(" ", "").partition("/")
        assert value == Fraction(top) / Fraction(bottom or 1)
        accepted += 1
    assert accepted > 1000


@pytest.mark.parametrize("text", ["NaN", "[Infinity]", "[" * 100_000, "1e99999999999999999999"])
def test_the_codec_refuses_what_it_cannot_keep(text):
    with pytest.raises(ValueError, match=r"."):
        codec.loads(text)


def test_the_codec_loses_no_digit():
    text = '{"a":0.1000000000000000000000001,"b":[100000000000000000000001]}'
    assert codec.dumps(codec.loads(text)) == text
    assert codec.exact_integer(codec.exact_text(-(7**9000))) == -(7**9000)


def test_spreadsheet_cells_keep_text_as_text_and_numbers_as_numbers():
    given = ["=1+1", " @x", "-2+3", "-3/4", "-7", -7, None, [1, 2]]
    [written] = csv.reader([csv_lines([given])])
    assert written == ["'=1+1", "' @x", "'-2+3", "-3/4", "-7", "-7", "", "[1,2]"]


def test_arrays_too_large_for_the_database_are_refused_unless_they_shrink(monkeypatch):
    monkeypatch.setattr(artifacts, "MAX_STORED_BYTES", 2_000_000)
    noise = np.frombuffer(random.Random(0).randbytes(3_000_000), np.uint8)
    with pytest.raises(Refusal, match="3 MB to store"):
        Packed.of(Artifact({}, {"values": noise}))
    stored = Packed.of(Artifact({}, {"values": np.zeros_like(noise)}))
    assert unpack(stored.arrays)["values"].tolist() == [0] * len(noise)


def test_packed_arrays_come_back_with_their_names_types_and_shapes():
    grid = np.arange(24, dtype=np.float32).reshape(4, 6)
    arrays = {"file": grid.T, "é.x": grid[::2, 1:], "none": np.empty((0, 3), np.int32)}
    arrays |= {"one": np.array(np.nan), "text": np.array(["a", "ünï"])}
    restored = unpack(pack(arrays))
    assert list(restored) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(restored[name], array, strict=True)
        assert restored[name].flags.writeable
    assert unpack(pack({})) == {}


def test_a_damaged_artifact_is_not_loaded():
    damaged = bytearray(pack({"values": np.random.default_rng(0).random(100_000)}))
    damaged[len(damaged) // 2] ^= 1
    with pytest.raises(zstandard.ZstdError, match="checksum"):
        unpack(bytes(damaged))


@pytest.mark.parametrize("count", [0, 1, 3])
def test_json_lines_hold_one_row_each(count):
    rows = [{"text": ",\n,\u2028", "numbers": [Decimal("0.10"), row]} for row in range(count)]
    assert codec.dump_lines(rows) == "".join(f"{codec.dumps(row)}\n" for row in rows)
    assert codec.loads(codec.joined(codec.dump_lines(rows).splitlines())) == rows


@pytest.mark.parametrize(
    ("sent", "mend"),
    [
        ({"name": 1110}, "quotes"),
        ({"name": "a\tb"}, "one line"),
        ({"proof": "yes"}, "true or false"),
    ],
)
def test_a_value_of_the_wrong_form_is_told_its_mend(sent, mend):
    class Form(Strict):
        name: Name = "a"
        proof: bool = False

    with pytest.raises(ValidationError) as raised:
        Form.model_validate(sent)
    [fault] = faults_of(raised.value, sent)
    assert [fault.field] == list(sent) and mend in fault.message


def test_whatever_is_read_can_be_written_in_full_and_read_again():
    for text in ("1e4000", "-1e-4000", "9" * 4000 + "/" + "7" * 3999, "1e-3998%"):
        assert to_fraction(codec.exact_text(to_fraction(text))) == to_fraction(text)
    for text in ("2e4000", "1.5e-4000", "1e4000/1e-9", "1e-4000%", "0." + "1" * 3000 + "e-3000"):
        with pytest.raises(ValueError, match="written out in full"):
            to_fraction(text)
