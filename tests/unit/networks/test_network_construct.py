import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from pydantic import ValidationError

from core.base.errors import Refusal
from core.jobs.local import run_job


def construct(**params):
    return run_job("network.construct", params)


def computed(result, fires):
    """The network's table by plain matrix products."""
    values = np.array(list(itertools.product((0, 1), repeat=result["network"]["inputs"])), int)
    for layer in result["network"]["layers"]:
        biases = [float(Fraction(bias)) for bias in layer["biases"]]
        values = fires(values @ np.array(layer["weights"], int).T, biases).astype(int)
    return "".join(map(str, values[:, 0]))


def outputs(result, *points):
    asked = {name: result[name] for name in ("network", "conventions")}
    run = run_job("network.run", asked | {"inputs": list(points)})
    return [float(Fraction(one["outputs"][0])) for one in run["evaluations"]]


@pytest.mark.parametrize("method", ["compact", "minterms"])
def test_every_function_of_up_to_three_inputs(method):
    for inputs in range(4):
        for table in map("".join, itertools.product("01", repeat=1 << inputs)):
            result = construct(truth_table=table, method=method)
            assert computed(result, np.greater) == computed(result, np.greater_equal) == table
            assert (result["truth_table"], result["wrong_rows"]) == (table, 0)


@pytest.mark.parametrize("method", ["compact", "minterms"])
def test_random_tables_with_dont_cares(method):
    rng = random.Random(0)
    for inputs in [1, 2, 2, 3, 3, 4, 8] * 4:
        table = "".join(rng.choices("01-", k=1 << inputs))
        found = computed(construct(truth_table=table, method=method), np.greater_equal)
        assert all(wanted in (value, "-") for wanted, value in zip(table, found, strict=True))


def test_parity_needs_few_hidden_units_by_counting_and_many_by_minterms():
    parity = "".join(str(row.bit_count() % 2) for row in range(1 << 8))
    assert construct(truth_table=parity)["hidden_units"] == 8
    assert construct(truth_table=parity, method="minterms")["hidden_units"] == 128


def test_cubes_ignore_inputs_that_do_not_matter():
    table = "".join(str(row >> 9 & row >> 8 & 1 | row >> 1 & row & 1) for row in range(1 << 10))
    assert construct(truth_table=table)["hidden_units"] == 2


def test_a_ridge_is_two_opposite_cliffs():
    result = construct(ridge={"x1": [1, 3], "height": 5})
    assert result["hidden_units"] == 2
    found = outputs(result, [2, 0], [2, 99], [1, 0], [0, 0], [4, 0])
    assert found == pytest.approx([5, 5, 2.5, 0, 0], abs=1e-3)


def test_a_bump_is_two_crossing_ridges():
    result = construct(bump={"x1": [1, 3], "x2": [-1, 0], "height": 2}, activation="step")
    assert (result["hidden_units"], result["max_error"]) == (5, 0)
    assert outputs(result, [2, -0.5], [2, 1], [0, -0.5], [4, 1]) == [2, 0, 0, 0]


X1, X2 = [index / 4 for index in range(12)], [0, 0.25, 1, 1.5, 1.75, 3]
WAVE = {"x1": X1, "x2": X2, "values": [[math.sin(a) * math.cos(b) for b in X2] for a in X1]}


def test_the_reported_error_is_that_of_the_network():
    result = construct(surface=WAVE | {"bumps": 4})
    errors = np.subtract(
        outputs(result, *map(list, itertools.product(X1, X2))), np.ravel(WAVE["values"])
    )
    assert float(result["max_error"]) == pytest.approx(abs(errors).max())
    assert float(result["rms_error"]) == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert result["hidden_units"] == 5 + 5 + 16


def test_more_bumps_fit_better():
    errors = [construct(surface=WAVE | {"bumps": bumps})["rms_error"] for bumps in (1, 3, 6, None)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-3
    assert construct(surface=WAVE, activation="step")["max_error"] == 0


def test_a_curve_needs_one_hidden_layer():
    result = construct(surface={"x1": [0, 1, 3], "values": [2, "-1/2", 7]}, activation="step")
    assert result["hidden_units"] == 4
    assert outputs(result, [-1], [0], [1.9], [2.1], [9]) == [0, 2, -0.5, 7, 0]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({}, "exactly one of"),
        ({"truth_table": "01", "ridge": {}}, "exactly one of"),
        ({"ridge": {"x1": [1, 1]}}, "greater than the one before"),
        ({"surface": WAVE | {"x2": [0, 1]}}, "a list of 2 numbers for each of the 12"),
        ({"truth_table": "01" * 2**16}, "at most 16 inputs"),
        ({"bump": {}, "steepness": 0}, "greater than 0"),
        ({"bump": {"height": "1e999"}}, "range of floating point"),
    ],
)
def test_refusals(params, words):
    with pytest.raises((Refusal, ValidationError), match=words):
        construct(**params)
