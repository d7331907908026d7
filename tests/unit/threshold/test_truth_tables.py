import random
from fractions import Fraction
from itertools import product

import pytest

from core.threshold import truth_tables as tables
from core.threshold.expressions import parse_expression


def test_x1_is_the_high_bit():
    assert tables.row_inputs(4, 3) == [1, 0, 0]
    assert tables.input_matrix(3).tolist() == [list(row) for row in product((0, 1), repeat=3)]
    assert tables.input_matrix(0).shape == (1, 0)
    assert tables.computed_table([1, -1], 1) == "0010"


def test_the_decks_and_is_or_unless_the_comparison_is_strict():
    half = Fraction(1, 2)
    assert tables.computed_table([half, half], half, ">") == "0001"
    assert tables.computed_table([half, half], half, ">=") == "0111"


@pytest.mark.parametrize("scale", [1, Fraction(1, 10), 10**400])
def test_computed_tables_match_the_definition(scale):
    rng = random.Random(1)
    for _ in range(100):
        *weights, threshold = (rng.randint(-3, 3) * scale for _ in range(rng.randint(1, 7)))
        nets = [
            sum(w * x for w, x in zip(weights, row, strict=True))
            for row in product((0, 1), repeat=len(weights))
        ]
        weak, strict = (tables.computed_table(weights, threshold, c) for c in (">=", ">"))
        assert weak == "".join("01"[net >= threshold] for net in nets)
        assert strict == "".join("01"[net > threshold] for net in nets)


def test_a_dont_care_differs_from_nothing():
    assert tables.differing_rows("01-1", "0010").tolist() == [1, 3]


def test_white_space_may_group_a_table():
    assert tables.read_truth_table("0001 01-1\n") == "000101-1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "this has 0"), ("011", "this has 3"), ("01x1", "row 2 is 'x'"), ("0" * 2**21, "20")],
    ids=["empty", "three rows", "letter", "too long"],
)
def test_a_bad_table_is_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        tables.read_truth_table(text)


@pytest.mark.parametrize(
    ("table", "texts"),
    [
        ("0010", ["a & !b", "A and not B", "p ∧ ¬q", "x1 AND NOT x2", "a*b'", "x₁x₂′", "a && ~b"]),
        ("0110", ["x1 xor x2", "a ^ b", "a ⊕ b", "a != b", "a'b + a b'", "(a|b)(a nand b)"]),
        ("1001", ["a <-> b", "a == b", "a xnor b", "a iff b", "a <=> b"]),
        ("1101", ["a -> b", "a => b", "a implies b", r"!a \/ b"]),
        ("1000", ["a nor b", "not (android or order)", "![a + b]"]),
        ("00011111", ["a | b & c", "b and c or a"]),
        ("11111101", ["a -> b -> c"]),
        ("00000101", ["x1 & x3"]),
        ("0100", ["y10 & !y9"]),
        ("01", ["a", "a & true", "a.a", "a | 0", "!!a", "beside"]),
        ("1", ["1", "not False"]),
    ],
)
def test_expressions_are_read_as_people_type_them(table, texts):
    assert {text: parse_expression(text).truth_table() for text in texts} == dict.fromkeys(
        texts, table
    )


def test_listed_variables_fix_the_order_and_split_products():
    assert parse_expression("a & !b", ["b", "a"]).truth_table() == "0100"
    assert parse_expression("AB' + C", ["A", "B", "C"]).truth_table() == "01011101"


def test_random_expressions_match_python():
    rng = random.Random(2)

    def expression(depth):
        if depth == 0:
            return rng.choice(["a", "b", "c", "not a", "not c"])
        text = f"{expression(depth - 1)} {rng.choice(['and', 'or'])} {expression(depth - 1)}"
        return rng.choice(["{}", "({})", "not ({})"]).format(text)

    for text in (expression(3) for _ in range(100)):
        rows = (dict(zip("abc", row, strict=True)) for row in product((0, 1), repeat=3))
        expected = "".join("01"[bool(eval(text, row))] for row in rows)
        assert parse_expression(text, list("abc")).truth_table() == expected


def test_long_and_deeply_bracketed_expressions_need_no_recursion():
    assert parse_expression("|".join(["a&b"] * 2000)).truth_table() == "0001"
    assert parse_expression("(" * 2000 + "a" + ")" * 2000).truth_table() == "01"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a variable should follow"),
        ("a &", "a variable should follow"),
        ("(a | b", "closing bracket"),
        ("a | b)", "character 6"),
        ("a & | b", "character 5"),
        ("a $ b", "character 3"),
        ("a & 2", "character 5"),
        ("y = a & b", "only what follows"),
        ("p v q", "may be a variable or mean or"),
        ("a & 1.0", "character 6"),
        ("a adn b", "'adn' is not one"),
        ("AB + BC", r"write A\*B"),
        ("__import__('os').system('true')", "out of place"),
        ("|".join(f"v{i}" for i in range(21)), "21 variables"),
        pytest.param("!a->" * 2000 + "a", "nest", id="nested"),
        pytest.param("a|" * 30_000 + "a", "characters", id="long"),
    ],
)
def test_a_bad_expression_is_refused_with_the_place(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_expression(text)
