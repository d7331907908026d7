import random
from decimal import Decimal
from fractions import Fraction

import pytest
from pydantic import ValidationError

from core.base.errors import Refusal
from core.jobs.local import MemoryContext, run_job
from linsep.limits import Limits


def check(**params):
    return run_job("threshold.check", params)


def unit(result):
    return [int(weight) for weight in result["weights"]], int(result["threshold"])


def test_and_has_the_decks_inequalities_and_least_weights():
    result = check(truth_table="0001", comparison=">")
    assert (result["separable"], unit(result), result["least_weights"]) == (True, ([1, 1], 1), True)
    assert result["inequalities"] == [
        "row 0, (0, 0) → 0: 0 <= θ",
        "row 1, (0, 1) → 0: w2 <= θ",
        "row 2, (1, 0) → 0: w1 <= θ",
        "row 3, (1, 1) → 1: w1 + w2 > θ",
    ]
    assert unit(check(truth_table="0001")) == ([1, 1], 2)


def test_xor_has_the_decks_contradiction():
    result = check(expression="x1 xor x2")
    assert (result["separable"], result["weights"]) == (False, None)
    assert result["certificate"] == {
        "positive": [{"row": 1, "multiplier": "1"}, {"row": 2, "multiplier": "1"}],
        "negative": [{"row": 0, "multiplier": "1"}, {"row": 3, "multiplier": "1"}],
    }
    assert result["explanation"] == (
        "Rows 1 and 2 must fire, so w2 >= θ and w1 >= θ; these add up to w1 + w2 >= 2·θ. "
        "Rows 0 and 3 must stay silent, so 0 < θ and w1 + w2 < θ; these add up to w1 + w2 < 2·θ, "
        "which is a contradiction."
    )
    assert result["unateness"] == ["binate", "binate"]


def test_an_expression_is_described_in_its_own_names():
    result = check(
        expression="sunny and not (busy or ill)", variables=["sunny", "odd", "busy", "ill"]
    )
    assert result["explanation"] == "The unit fires exactly when sunny - busy - ill >= 1."
    assert result["unateness"] == ["positive", "unused", "negative", "negative"]
    assert result["unused_inputs"] == ["odd"]
    assert result["chow_parameters"] == {"firing_rows": 2, "by_input": [2, 1, 0, 0]}


def test_a_dont_care_is_free():
    result = check(truth_table="011-")
    assert unit(result) == ([1, 1], 1)
    assert result["inequalities"][3].endswith("no condition")


@pytest.mark.parametrize("table", ["0", "1", "0000", "1111", "----"])
@pytest.mark.parametrize("comparison", [">=", ">"])
def test_a_constant_needs_no_weights(table, comparison):
    result = check(truth_table=table, comparison=comparison)
    assert not any(unit(result)[0])
    again = check(weights=result["weights"], threshold=result["threshold"], comparison=comparison)
    assert again["truth_table"] == table or table == "----"


def test_large_tables_list_no_inequalities():
    assert check(expression="x7")["inequalities"] is None


def test_the_decks_and_weights_compute_or_under_the_default():
    result = check(weights=[0.5, 0.5], threshold=0.5)
    assert (result["truth_table"], result["rows_on_threshold"]) == ("0111", 2)
    assert check(weights=[0.5, 0.5], threshold=0.5, comparison=">")["expression"] == "x1 & x2"


def test_a_tenth_and_two_tenths_reach_three_tenths_but_do_not_pass_them():
    params = {"weights": [Decimal("0.1"), Decimal("0.2")], "threshold": Decimal("0.3")}
    assert check(**params)["truth_table"] == "0001"
    assert check(**params, comparison=">")["truth_table"] == "0000"


def test_the_expression_of_a_unit_has_its_truth_table():
    rng = random.Random(1)
    for _ in range(40):
        *weights, threshold = (rng.randint(-5, 5) for _ in range(6))
        result = check(weights=weights, threshold=threshold)
        again = check(expression=result["expression"], variables=result["inputs"])
        assert again["truth_table"] == result["truth_table"]
        assert sum(map(abs, unit(again)[0])) <= sum(map(abs, weights))


def test_two_units_share_a_region_or_an_input_tells_them_apart():
    same = check(weights=[1, 1], threshold=2, other={"weights": [3, "7/2"], "threshold": 4})
    assert (same["same_region"], same["telling_input"]) == (True, None)
    apart = check(weights=[1, 1], threshold=2, other={"weights": [4, 3], "threshold": 4})
    assert (apart["same_region"], apart["differing_rows"]) == (False, 1)
    assert apart["telling_input"] == {"row": 2, "inputs": [1, 0], "output": 0, "other_output": 1}


@pytest.mark.parametrize("comparison", [">=", ">"])
def test_a_data_set_is_split_under_either_comparison(comparison):
    rows = [["1/3"], [Decimal("0.33333333333333333333")], ["1e3000"], ["-1e-3000"]]
    result = check(dataset={"rows": rows, "labels": [1, -1, 1, -1]}, comparison=comparison)
    [weight], threshold = unit(result)
    excess = [weight * Fraction(x) - threshold for [x] in rows]
    fires = [x >= 0 if comparison == ">=" else x > 0 for x in excess]
    assert fires == [True, False, True, False]


def test_a_certificate_for_points_has_whole_multipliers():
    result = check(dataset={"rows": [[0], ["1/3"], [1]], "labels": [1, 0, 1]})
    assert result["explanation"] == (
        "Rows 0 and 2 must fire, so 2 × (0 >= θ) and w1 >= θ; these add up to w1 >= 3·θ. Row 1 "
        "must stay silent, so 3 × (1/3·w1 < θ); this is w1 < 3·θ, which is a contradiction."
    )
    assert result["points"][1] == {"point": ["1/3"], "positive": False}


def test_multipliers_may_be_longer_than_python_prints():
    rows = [["-1e-3999"], [0], ["7e3999"]]
    result = check(dataset={"rows": rows, "labels": [1, 0, 1]})
    assert len(result["certificate"]["negative"][0]["multiplier"]) == 7999
    assert len(result["explanation"]) < 400


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_is_separable(label):
    assert unit(check(dataset={"rows": [[1], [2]], "labels": [label] * 2})) == ([0], 1 - label)


def test_a_built_in_data_set():
    assert unit(check(dataset="majority-5")) == ([1] * 5, 3)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({}, "give one of"),
        ({"truth_table": "01", "expression": "a"}, "this has truth_table and expression"),
        ({"truth_table": "012"}, "row 2 is '2'"),
        ({"weights": [1]}, "go together"),
        ({"truth_table": "01", "other": {"weights": [1], "threshold": 1}}, "give those too"),
        ({"weights": [1], "threshold": 1, "variables": ["a"]}, "variables names"),
        ({"weights": [1] * 21, "threshold": 1}, "at most 20"),
        ({"weights": ["1/0"], "threshold": 1}, "divides by zero"),
    ],
)
def test_malformed_parameters_are_refused(params, cause):
    with pytest.raises(ValidationError, match=cause):
        check(**params)


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"expression": "a &"}, "expression"),
        ({"expression": "a & c", "variables": ["a", "b"]}, "expression"),
        ({"truth_table": "0001", "variables": ["a", "a"]}, "variables"),
        (
            {"weights": [1], "threshold": 1, "other": {"weights": [], "threshold": 1}},
            "other.weights",
        ),
        ({"dataset": {"rows": [[0], [1], [2]], "labels": [0, 1, 2]}}, "dataset"),
        ({"dataset": {"rows": [[0], [None]], "labels": [0, 1]}}, "dataset.rows[1][0]"),
        ({"dataset": {"rows": [[0], ["1/0"]], "labels": [0, 1]}}, "dataset.rows[1][0]"),
        ({"dataset": "majority-19"}, "dataset"),
    ],
)
def test_a_refusal_names_the_field(params, field):
    with pytest.raises(Refusal) as refusal:
        check(**params)
    assert refusal.value.field == field


def test_the_memory_limit_counts_digits():
    dataset = {"rows": [[f"{row}e3000"] for row in range(1, 200)], "labels": [1] * 199}
    with pytest.raises(Refusal, match="LINSEP_MAX_MEMORY_MB"):
        run_job("threshold.check", {"dataset": dataset}, MemoryContext(Limits(max_memory_mb=1)))


def test_an_input_whose_changes_are_hidden_by_dont_cares_is_not_called_unused():
    result = run_job("threshold.check", {"truth_table": "1-0-0--1"})
    assert result["weights"][2] != "0"
    assert result["unateness"] == ["negative", "negative", "undetermined"]
    assert result["unused_inputs"] == []
