"""Arrangements with square roots or a named root among their coefficients."""

import random
from itertools import combinations, pairwise

import pytest
from flint import fmpz_poly

from core.base.errors import Refusal
from core.exact.linear import read_real
from core.jobs import ledger
from core.jobs.local import run_job
from linsep import codec


def counted(**params):
    return run_job("regions.count", params)


def test_a_square_root_is_a_number():
    result = counted(equations=["x = 0", "y = 0", "x + y = sqrt(2)"])
    assert (result["regions"], result["bounded_regions"], result["dimension"]) == ("7", "1", 2)


def test_a_coincidence_is_told_from_a_near_miss():
    through = ["x = √2", "y = √3", "√2x + √3y = 5"]
    assert counted(equations=through)["regions"] == "6"
    assert counted(equations=[*through[:2], "√2x + √3y = 5 + 1e-60"])["regions"] == "7"
    assert counted(hyperplanes=[["√2", 2], [1, "sqrt(2)"], ["-√6", "-2√3"]])["regions"] == "2"


@pytest.mark.parametrize("sides", [5, 7, 8, 9, 12])
def test_a_regular_polygons_sides_and_mirrors(sides):
    """With c = 2 cos(π/2n), the direction at kπ/2n is (-s(k - 1), s(k)) in a basis of the
    first two, where s(k + 1) = c s(k) - s(k - 1)."""
    c, sines = fmpz_poly([0, 1]), [fmpz_poly([-1]), fmpz_poly([]), fmpz_poly([1])]
    for _ in range(4 * sides):
        sines.append(c * sines[-1] - sines[-2])
    normals = [[str(x).replace("x", "c") for x in (-a, b)] for a, b in pairwise(sines)]
    edges = [[*normal, 1, 0] for normal in normals[: 4 * sides : 4]]
    mirrors = [[*normal, 0, 0] for normal in normals[sides : 3 * sides : 2]]
    root = {
        "name": "c",
        "polynomial": list(map(int, fmpz_poly.cos_minpoly(4 * sides).coeffs()[::-1])),
    }
    assert counted(hyperplanes=mirrors + edges, root=root)["regions"] == str(
        2 * sides * (sides + 1)
    )


@pytest.mark.parametrize("seed", range(10))
def test_lines_make_the_regions_that_their_exact_crossings_say(seed):
    draw = random.Random(seed)
    entries = ["0", "1", "-1", "√2", "1 + √2", "2", "√3"]
    rows = [
        [*draw.choice([["1", e] for e in entries] + [["0", "1"]]), draw.choice(entries)]
        for _ in range(12)
    ]
    lines = list({tuple(map(read_real, row)) for row in rows})
    through = {}
    for one, other in combinations(lines, 2):
        if size := one[0] * other[1] - one[1] * other[0]:
            x, y = one[2] * other[1] - one[1] * other[2], one[0] * other[2] - one[2] * other[0]
            through.setdefault((x / size, y / size), set()).update([one, other])
    expected = 1 + len(lines) + sum(len(some) - 1 for some in through.values())
    assert counted(hyperplanes=rows)["regions"] == str(expected)


@pytest.mark.parametrize(
    ("kind", "params", "field", "words"),
    [
        ("count", {"equations": ["x + y = pi"]}, "equations[0]", "a function or a constant"),
        ("count", {"equations": ["x + y = e"]}, "variables", "may be a constant"),
        ("count", {"points": [[1, "cos(1)"]]}, "points[0][1]", "a function or a constant"),
        ("count", {"hyperplanes": [[1, "a"]]}, "hyperplanes[0][1]", "not a number"),
        (
            "count",
            {"hyperplanes": [["a", "√2"]], "root": {"name": "a", "polynomial": [1, 0, 0, -2]}},
            "hyperplanes",
            "mixes",
        ),
        (
            "count",
            {"hyperplanes": [[1, "a"]], "root": {"name": "a", "polynomial": [1, 0, 1]}},
            "root.polynomial",
            "no real root",
        ),
        (
            "count",
            {"hyperplanes": [[1, "a"]], "root": {"name": "a", "polynomial": [1, -1, -2, 2]}},
            "root.polynomial",
            "give `near`",
        ),
        ("list", {"equations": ["x = sqrt(2)"]}, "", "regions.count counts"),
        ("list", {"family": "coxeter", "type": "H3"}, "", "irrational"),
        ("count", {"family": "coxeter", "n": 3}, "type", "is required"),
    ],
)
def test_what_cannot_be_counted_exactly_is_refused(kind, params, field, words):
    with pytest.raises(Refusal, match=words) as refused:
        run_job(f"regions.{kind}", params)
    assert refused.value.field == field


def test_near_picks_the_root_and_e_is_a_variable_beside_d():
    root = {"name": "a", "polynomial": [1, -1, -2, 2]}  # 1 and ±√2
    for near, regions in [(1, "2"), (1.4, "3")]:
        assert (
            counted(equations=["x = a", "x = 1"], root=root | {"near": near})["regions"] == regions
        )
    assert counted(equations=["d + e = 1"])["variables"] == ["d", "e"]


def test_a_released_ledger_is_read_with_the_variables_that_it_had():
    result = {"regions": "2", "variables": ["B", "a", "pi"]}
    heading = {"kind": "regions.count", "version": 1, "params": {"equations": ["a + B = pi"]}}
    assert (
        ledger.read([codec.dumps(heading | {"result": result}).encode()]).total()["regions"] == "2"
    )
