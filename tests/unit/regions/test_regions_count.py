"""Known values are SageMath's, and the published Whitney numbers of the two large families."""

import json
import math
import random
from fractions import Fraction
from itertools import combinations
from math import comb, factorial
from pathlib import Path

import numpy as np
import pytest

from core.jobs.local import MemoryContext, run_job
from core.regions import families, modular
from core.regions.restriction import walk
from linsep import codec

KNOWN = [
    json.loads(line)
    for line in Path(__file__).with_name("known_arrangements.jsonl").read_text().splitlines()
]
WHITNEY = {
    "threshold": {
        0: [1, 1],
        1: [1, 2, 1],
        2: [1, 4, 6, 3],
        3: [1, 8, 28, 44, 23],
        4: [1, 16, 120, 460, 820, 465],
        5: [1, 32, 496, 4240, 19660, 43014, 27129],
        6: [1, 64, 2016, 36848, 400400, 2453248, 7111650, 5023907],
    },
    "resonance": {
        1: [1, 1],
        2: [1, 3, 2],
        3: [1, 7, 15, 9],
        4: [1, 15, 80, 170, 104],
        5: [1, 31, 375, 2130, 5270, 3485],
        6: [1, 63, 1652, 22435, 159460, 510524, 371909],
    },
}


def count(rows=None, **params):
    return run_job("regions.count", params if rows is None else {"hyperplanes": rows, **params})


def numbers(texts):
    return [int(text) for text in texts]


def listed(rows):
    """The listing, after checking each row by plain fractions."""
    context = MemoryContext()
    result = run_job("regions.list", {"hyperplanes": rows}, context)
    exact = [[Fraction(number) for number in row] for row in rows]
    for region in context.rows:
        point = [Fraction(text) for text in region["point"]]
        gaps = [sum(a * x for a, x in zip(row[:-1], point, strict=True)) - row[-1] for row in exact]
        assert all(gaps)
        assert region["signs"] == "".join("+" if gap > 0 else "-" for gap in gaps)
    assert len({region["signs"] for region in context.rows}) == len(context.rows)
    assert len(context.rows) == int(result["regions"])
    return result


def random_rows(seed, most_rows=9, most_dimensions=4):
    """Small entries, so that repeats, parallels and common points are the rule."""
    rng = random.Random(seed)
    dimension = rng.randint(1, most_dimensions)
    entries, offsets = rng.choice([[-1, 0, 1], [0, 0, 1], [-2, -1, 0, 1, 2]]), rng.randint(0, 1)
    rows = [
        [*rng.choices(entries, k=dimension), offsets * rng.choice(entries)]
        for _ in range(rng.randint(1, most_rows))
    ]
    return [row for row in rows if any(row[:-1])] or [[1] * (dimension + 1)]


def moved(rows, seed, size):
    """After an invertible affine change of coordinates, with entries of about `size`."""
    rng, table = random.Random(seed), np.array(rows, dtype=object)
    for _ in range(2 * table.shape[1]):
        source, target = rng.randrange(table.shape[1] - 1), rng.randrange(table.shape[1])
        if source != target:
            table[:, target] += rng.randint(-size, size) * table[:, source]
    return table.tolist()


@pytest.mark.parametrize("case", KNOWN, ids=lambda case: case["name"])
def test_known_arrangements(case):
    result = count(case["rows"])
    assert numbers(result["characteristic_polynomial"]) == case["polynomial"]
    assert result["distinct_hyperplanes"] == case["distinct"]
    for answer in [result, listed(case["rows"])] if case["regions"] < 400 else [result]:
        found = int(answer["regions"]), int(answer["bounded_regions"]), answer["rank"]
        assert found == (case["regions"], case["bounded"], case["rank"])


@pytest.mark.parametrize(("family", "n"), [(name, n) for name in WHITNEY for n in WHITNEY[name]])
def test_whitney_numbers_and_the_count_by_symmetry(family, n):
    full, alone = count(family=family, n=n), count(family=family, n=n, polynomial=False)
    assert numbers(full["whitney_numbers"]) == WHITNEY[family][n]
    assert alone["symmetries"] == str(
        math.factorial(n + 1) * (2**n if family == "threshold" else 1)
    )
    alone["symmetries"] = full["symmetries"]
    assert alone == {**full, "whitney_numbers": None, "characteristic_polynomial": None}


def test_resonance_by_symmetry_beyond_the_polynomials():
    assert count(family="resonance", n=7, polynomial=False)["regions"] == "347326352"
    assert count(family="resonance", n=8, polynomial=False)["regions"] == "419172756930"


@pytest.mark.parametrize("family", families.DIFFERENCES)
def test_each_formula_agrees_with_counting_the_rows(family):
    for n in range(1, 7):
        counted = count(family=family, n=n, increments=True)
        assert count(family=family, n=n) == {**counted, "increments": None}


def test_formulas_reach_far():
    assert int(count(family="braid", n=100)["regions"]) == factorial(100)
    assert int(count(family="shi", n=100)["bounded_regions"]) == 99**99
    assert int(count(family="catalan", n=60)["regions"]) == factorial(60) * comb(120, 60) // 61


@pytest.mark.parametrize(
    ("rows", "regions"),
    [
        ("[[1, 0, 0], [1, 0, 0], [0, 1, 0]]", 4),
        ("[[1, 2, 3], [-1, -2, -3]]", 2),
        ("[[1, 0, 0.1], [0, 1, 0.2], [1, 1, 0.3]]", 6),
        ("[[1, 0, 0.1], [0, 1, 0.2], [1, 1, 0.30000000000000004]]", 7),
        ("[[1, 0, 0], [0, 1, 0], [1, 1, 0], [1, -1, 0]]", 8),
        ("[[1, 0, 0], [0, 1, 0], [1, 1, 1e-400]]", 7),
        ("[[1, 0, 9223372036854775807], [0, 1, 1], [1, 1, 9223372036854775808]]", 6),
        ("[[-9223372036854775808, 1, 0], [9223372036854775808, -1, 0], [0, 1, 1]]", 4),
    ],
)
def test_input_that_other_counters_get_wrong(rows, regions):
    rows = codec.loads(rows)
    assert int(count(rows)["regions"]) == int(listed(rows)["regions"]) == regions


def test_no_hyperplanes_leave_one_region():
    result, context = count([], dimension=3), MemoryContext()
    assert (result["regions"], result["characteristic_polynomial"]) == ("1", ["1", "0", "0", "0"])
    run_job("regions.list", {"hyperplanes": [], "dimension": 2}, context)
    assert context.rows == [{"signs": "", "point": ["0", "0"], "bounded": True}]
    for nothing in ("hyperplanes", "equations", "points"):
        assert count(**{nothing: []})["regions"] == "1"
        assert run_job("regions.list", {nothing: []})["regions"] == "1"


def test_forty_hyperplanes_in_six_dimensions_overflow_nothing():
    rows = [[t**power for power in range(7)] for t in range(1, 41)]
    assert numbers(count(rows)["whitney_numbers"]) == [comb(40, k) for k in range(7)]


def test_points_give_the_labellings_that_a_perceptron_realises():
    assert count(points=[[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]])["regions"] == "14"
    assert count(points=[[t, 2 * t, "1/3"] for t in range(10)])["regions"] == "20"


@pytest.mark.parametrize("seed", range(40))
def test_counting_agrees_with_listing(seed):
    rows = random_rows(seed)
    rows = moved(rows, seed, 10**12) if seed % 4 == 0 else rows
    result, listing = count(rows), listed(rows)
    assert all(result[name] == listing[name] for name in ("regions", "bounded_regions", "rank"))
    if not any(row[-1] for row in rows):
        assert int(result["regions"]) % 2 == 0


@pytest.mark.parametrize("seed", range(40))
def test_counts_survive_reordering_rescaling_and_a_change_of_basis(seed):
    rng, rows = random.Random(seed), random_rows(seed, most_rows=18, most_dimensions=9)
    scales = [
        Fraction(rng.choice([-1, 1]) * rng.randint(1, 10**20), rng.randint(1, 99)) for _ in rows
    ]
    rescaled = [[scale * number for number in row] for scale, row in zip(scales, rows, strict=True)]
    expected = count(rows)
    assert count(rng.sample(rows, len(rows))) == expected
    assert count(rescaled) == expected
    assert count(moved(rows, seed, 3)) == expected
    assert count(moved(rows, seed, 10**15)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_increments_are_the_differences_between_the_counts_of_prefixes(seed):
    rows = random_rows(seed, most_rows=13, most_dimensions=8)
    totals = [1, *(int(count(rows[: size + 1])["regions"]) for size in range(len(rows)))]
    assert numbers(count(rows, increments=True)["increments"]) == np.diff(totals).tolist()


@pytest.mark.parametrize("bits", [modular.SMALL_BITS, modular.LARGE_BITS])
@pytest.mark.parametrize("fooled", [[0], [1], [0, 1, 2]])
def test_multiples_of_the_primes_in_use_are_not_taken_for_zero(bits, fooled):
    """Every arrangement here is in general position, though not modulo those primes."""
    zero = np.prod([modular.prime(bits, index) for index in fooled], dtype=object)
    lines = [[1, 0, 0], [0, 1, 0], [1, 1, zero], [1, zero, 7], [zero + 1, 2 * zero + 1, 3]]
    assert count(lines)["regions"] == listed(lines)["regions"] == "16"
    assert count([[1, 0, 0], [0, 1, 0], [1, zero, 0]])["regions"] == "6"
    assert count([[1, 1, 0], [1, 1 + zero, 0]])["rank"] == 2
    tall = [[*row, 0] for row in np.eye(8, dtype=int).tolist()]
    tall += [[*(zero * k for k in range(1, 8)), 1, 0], [1, *(zero * k**3 for k in range(2, 9)), 0]]
    assert numbers(count(tall)["whitney_numbers"])[:8] == [comb(10, k) for k in range(8)]


def test_slices_of_any_length_add_up(monkeypatch):
    rows = moved(families.arrangement("shi", 7).rows.tolist(), 0, 10**6)
    monkeypatch.setattr(walk, "SLICE_PRODUCTS", 1)
    assert count(rows)["regions"] == str(8**6)


def test_graphs_give_their_chromatic_polynomials():
    """A wheel with 11 spokes: t ((t - 2)^11 - (t - 2)). Its rank is high, and it is degenerate."""
    edges = [*((0, rim) for rim in range(1, 12)), *((rim, rim % 11 + 1) for rim in range(1, 12))]
    rows = [[(v == one) - (v == other) for v in range(12)] + [0] for one, other in edges]
    polynomial = numbers(count(rows)["characteristic_polynomial"])
    for t in range(-2, 11):
        assert np.polyval(np.array(polynomial, object), t) == t * ((t - 2) ** 11 - (t - 2))


def test_large_but_easy_requests_are_answered():
    axes = np.eye(200, 201, dtype=int).tolist()
    assert int(count(axes)["regions"]) == 2**200
    grid = [[*axis, b] for axis in np.eye(12, dtype=int).tolist() for b in range(99)]
    assert int(count(grid)["regions"]) == 100**12
    assert count([[1, 2, b] for b in range(5000)])["bounded_regions"] == "4999"
    assert count([[1] * 20_001])["regions"] == listed([[1] * 20_001])["regions"] == "2"
    # Nearly independent: 62 points in general position in 59 dimensions.
    rng = random.Random(0)
    points = [[rng.randrange(10**6) for _ in range(59)] for _ in range(62)]
    assert int(count(points=points)["regions"]) == 2**62 - 2 * 62
    complete = [[(v == i) - (v == j) for v in range(9)] + [0] for i, j in combinations(range(9), 2)]
    assert int(count(complete)["regions"]) == factorial(9)
