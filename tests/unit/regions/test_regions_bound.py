from math import comb

import pytest

from core.base.errors import Refusal
from core.jobs.local import run_job


def bound(hyperplanes, dimension, **more):
    return run_job("regions.bound", {"hyperplanes": hyperplanes, "dimension": dimension, **more})


def column(result, name):
    return [int(step[name]) for step in result["steps"]]


def test_the_lectures_two_tables():
    lines, planes = bound(4, 2), bound(4, 3, central=True)
    assert (column(lines, "regions"), column(lines, "added")) == ([2, 4, 7, 11], [1, 2, 3, 4])
    assert (column(planes, "regions"), column(planes, "added")) == ([2, 4, 8, 14], [1, 2, 4, 6])
    assert bound(8, 4, central=True)["regions"] == "128"


@pytest.mark.parametrize("central", [False, True])
@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
def test_hyperplanes_in_general_position_reach_the_bound(dimension, central):
    for size in range(9):
        # Any rows of a Vandermonde matrix are independent.
        rows = [
            [*(t**power for power in range(dimension)), 0 if central else t**dimension]
            for t in range(1, size + 1)
        ]
        counted = run_job(
            "regions.count", {"hyperplanes": rows, "dimension": dimension, "increments": True}
        )
        result = bound(size, dimension, central=central)
        assert result["regions"] == counted["regions"]
        assert result["bounded_regions"] == counted["bounded_regions"]
        assert [step["added"] for step in result["steps"]] == counted["increments"]


def test_large_bounds_are_exact():
    result = bound(128, 64, central=True)
    assert int(result["regions"]) == column(result, "regions")[-1] == 2**127
    assert int(bound(128, 64)["regions"]) == 2**127 + comb(128, 64) // 2
    many = bound(10**30, 2, steps=3)
    assert int(many["regions"]) == 1 + 10**30 * (10**30 + 1) // 2
    assert column(many, "regions") == [2, 4, 7]
    assert len(bound(20_000, 10**9, steps=0)["regions"]) == 6021


def test_an_answer_too_long_to_write_is_refused():
    with pytest.raises(Refusal, match="digits"):
        bound(10**12, 10**9)
