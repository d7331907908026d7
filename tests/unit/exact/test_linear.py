"""Equations and conditions share one reader."""

import random
from fractions import Fraction

import pytest

from core.base.errors import Refusal
from core.exact.linear import CONSTANT, in_natural_order, read_condition, read_equation
from core.grading import smt
from core.jobs.local import run_job


@pytest.mark.parametrize("side", ["2x1", "2*x1", "2·x1", "x1 + x1", "4x1/2", "2(x1 − 1) + 2"])
def test_a_side_means_the_same_in_an_equation_and_a_condition(side):
    form = read_equation(f"{side} = 1/2")
    assert form == {"x1": 2, CONSTANT: Fraction(-1, 2)}
    assert read_condition(f"{side} ≥ 0.5").operands == ((">=", form),)


def test_a_condition_holds_where_python_says_that_it_does():
    draw = random.Random(0)

    def side():
        return draw.choice(["x1", "x2", "1", "-x1", "2*x2 - 1", "(x1 + x2)/2", "0.5*(x1 - 1)"])

    def condition(depth):
        if not depth:
            signs = draw.choices(["<", "<=", ">", ">=", "==", "!="], k=draw.randint(1, 2))
            return side() + "".join(f" {sign} {side()}" for sign in signs)
        form = draw.choice(["{} and {}", "{} or {}", "not {}", "not ({})", "({}) and {}"])
        return form.format(condition(depth - 1), condition(draw.randrange(depth)))

    for _ in range(60):
        text, point = condition(2), {"x1": draw.randint(0, 2), "x2": draw.randint(0, 2)}
        lines = [f"(assert (= {name} {value}))" for name, value in point.items()]
        lines.append(f"(assert {smt.condition(text, list(point), 'assume')})")
        assert (smt.satisfy(list(point), lines, 10) is not None) == eval(text, point), text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x1 * x2 > 0", "not linear"),
        ("x3 > 0", "'x3' is not an input"),
        ("x1 + x2", "ends too early"),
        ("not " * 5000 + "x1 > 0", "nests too deeply"),
    ],
    ids=["product", "unknown", "no relation", "deep"],
)
def test_a_bad_condition_is_refused_with_the_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        smt.condition(text, ["x1", "x2"], "assume")


def test_names_have_one_order_everywhere():
    assert in_natural_order(["x10", "B", "x₃", "a", "x2"]) == ["a", "B", "x2", "x₃", "x10"]
    assert run_job("regions.count", {"equations": ["B + a = 1"]})["variables"] == ["a", "B"]
    assert run_job("threshold.check", {"expression": "B and a"})["inputs"] == ["a", "B"]
