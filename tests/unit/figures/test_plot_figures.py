import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from core.figures.arrangement import Plane
from core.figures.charts import extremes
from core.figures.text import equation, label, linear, short, whole
from core.jobs.local import run_job


@pytest.mark.parametrize("seed", range(20))
def test_the_polygons_are_the_regions_that_the_counter_finds(seed):
    draw = random.Random(seed)
    rows = [[draw.randint(-2, 2) for _ in range(3)] for _ in range(draw.randint(2, 9))]
    lines = [[1, 0, 0], [0, 1, 0], *(row for row in rows if any(row[:2]))]
    counted, plane = run_job("regions.count", {"hyperplanes": lines}), Plane.of(lines)
    assert len(plane.regions) == int(counted["regions"])
    assert sum(map(plane.is_bounded, plane.regions.values())) == int(counted["bounded_regions"])
    for signs, polygon in plane.regions.items():
        x, y = (sum(coordinates) / len(polygon) for coordinates in zip(*polygon, strict=True))
        assert signs == tuple(a * x + b * y > c for a, b, c in lines)


def test_a_thinned_curve_keeps_its_ends_and_its_spikes():
    values = np.zeros(100_000)
    values[[12_345, 77_777]] = 5, -5
    kept = extremes(values)
    assert len(kept) <= 1002
    assert {0, 12_345, 77_777, 99_999} <= set(kept.tolist())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (Fraction(-1, 3), "−1/3"),
        (Fraction(3, 10), "0.3"),
        (Fraction(-729, 500), "−1.458"),
        (Fraction(22, 7), "22/7"),
        (Fraction(100000, 300001), "0.333"),
        (94572, "94,572"),
        (Decimal("999.96"), "1,000"),
        (0.000012345, "1.23×10⁻⁵"),
        pytest.param(10**5000, "10⁵⁰⁰⁰", id="long"),
    ],
)
def test_numbers_are_exact_if_short_and_otherwise_rounded(value, text):
    assert short(value) == text


def test_a_count_is_whole_or_said_to_be_rounded():
    assert whole(17561539552946) == "17,561,539,552,946"
    assert whole(2**100) == "about 1.27×10³⁰"


def test_sums_and_names():
    assert linear([-1, 0, Fraction(1, 3), -2], "abcd") == "−a + 1/3 c − 2 d"
    assert linear([0], "a") == "0"
    assert label("measurement number 12", 10) == "measur… 12"


def test_a_long_equation_keeps_every_weight():
    assert equation([2, -1], 1, ["a", "b"]) == "2 a − b = 1"
    assert equation([2, -1, 3], 1, ["a long name"] * 3) == "(2, −1, 3)·x = 1"
