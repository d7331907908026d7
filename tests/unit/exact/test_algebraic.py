"""Irrational numbers against floating point, and against arithmetic modulo a prime."""

import math
import operator
import random
from fractions import Fraction

import pytest

from core.exact.algebraic import Algebraic, has_roots, real_root, square_root
from core.exact.linear import read_equation, read_real
from core.threshold.expressions import parse_expression

FIELDS = {
    "square roots": [(square_root(n), math.sqrt(n)) for n in (2, 3, 6, 20)],
    "cube root": [(real_root([1, 0, 0, -2]), 2 ** (1 / 3))],
    "not monic": [(real_root([8, 4, -4, -1], near=Fraction(3, 5)), math.cos(2 * math.pi / 7))],
}


@pytest.mark.parametrize("field", FIELDS)
def test_arithmetic_and_order_agree_with_floating_point(field):
    draw, numbers = random.Random(0), [*FIELDS[field], (Fraction(2, 3), 2 / 3), (Fraction(-1), -1)]
    for _ in range(60):
        (one, x), (other, y) = draw.choices(numbers[:12], k=2)
        operation = draw.choice([operator.add, operator.sub, operator.mul, operator.truediv])
        if other != 0:
            numbers.append((operation(one, other), operation(x, y)))
            assert float(numbers[-1][0]) == pytest.approx(numbers[-1][1], abs=1e-9)
            assert one / other * other == one
        assert one == other if abs(x - y) < 1e-9 else (one < other) == (x < y)


@pytest.mark.parametrize("field", FIELDS)
def test_residues_respect_products_and_the_height_bounds_the_size(field):
    one, other = (FIELDS[field][0][0] + 3).numerator, (5 - FIELDS[field][-1][0] * 2).numerator
    primes = [p for p in range(101, 2000) if all(p % k for k in range(2, 45))]
    usable = [p for p in primes if has_roots(one.roots | other.roots, p)]
    assert 0 < len(usable) < len(primes)
    assert all(one * other % p == (one % p) * (other % p) % p for p in usable)
    assert abs(float(other)) <= other.height


def test_a_difference_too_small_for_doubles_has_its_sign():
    below = Fraction(math.isqrt(2 * 10**120), 10**60)
    assert below < square_root(2) < below + Fraction(1, 10**60)


@pytest.mark.parametrize(
    "text", ["sqrt(2)", "√2", "2^0.5", "2**(1/2)", "√8/2", "2/Sqrt 2", "√2^3/2"]
)
def test_a_square_root_may_be_written_in_many_ways(text):
    assert isinstance(read_real(text), Algebraic) and read_real(text) == square_root(2)


def test_a_rational_result_is_a_fraction():
    assert read_real("(1 + √5)(1 - √5)/2^3") == Fraction(-1, 2)
    assert read_real("a^2 - a", {"a": real_root([1, -1, -1])}) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"x = {name}", "reads as a function") for name in ["cos(1)", "2pi", "π", "log2", "φ"]),
        *(
            (f"x = {name}", "reads as a function")
            for name in ["f(2)", "sqrt2", "Sin 1", "gamma(3)"]
        ),
        ("x = sqrt(y)", "not linear"),
        ("x^2 = 1", "not linear"),
        ("x = sqrt(-1)", "negative"),
        ("x = sqrt(1 + sqrt(2))", "name a `root`"),
        ("x = 2^(1/3)", "whole or a half"),
        ("x = 1/(√2√3 - √6)", "divides by zero"),
        ("x = (9^999)^999", "40,000 digits"),
        ("x = √2√3√5√7√11√13√17", "at most 6 primes"),
    ],
)
def test_what_cannot_be_read_exactly_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_equation(text)


def test_a_declared_name_is_a_variable_in_any_expression():
    assert read_equation("pi + sqrt(2) = 0", ["pi", "sqrt"]) == {"pi": 1, "sqrt": 2, "": 0}
    assert parse_expression("pi and a", ["pi", "a"]).truth_table() == "0001"
    with pytest.raises(ValueError, match="reads as a function"):
        parse_expression("pi and a")
