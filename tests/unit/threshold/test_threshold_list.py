from collections import Counter
from itertools import product

import numpy as np
import pytest

from core.base.errors import Refusal
from core.jobs.kinds.threshold_list import ThresholdFunctionRow
from core.jobs.local import MemoryContext, run_job

FUNCTIONS = [2, 4, 14, 104, 1882, 94572, 15028134, 8378070864]  # OEIS A000609
CLASSES = [2, 3, 5, 10, 27, 119, 1113, 29375]  # OEIS A000617
MAX_WEIGHT = [0, 1, 1, 2, 3, 5, 9, 18]
MAX_WEIGHT_SUM = [0, 1, 2, 4, 8, 16, 33, 77]


def listed(**params):
    context = MemoryContext()
    return run_job("threshold.list", params, context), context.rows


def assert_weights_compute_tables(rows, n, compare=np.greater_equal):
    weights = np.array([list(map(int, row["weights"])) for row in rows])
    thresholds = np.array([[int(row["threshold"])] for row in rows])
    fires = compare(weights @ np.array(list(product((0, 1), repeat=n))).T, thresholds)
    tables = "".join(row["truth_table"] for row in rows)
    assert tables.encode() == (fires.astype(np.uint8) + ord("0")).tobytes()


@pytest.mark.parametrize("n", range(8))
def test_the_classes_match_the_published_sequences(n):
    result, rows = listed(n=n, classes=True)
    assert len({row["truth_table"] for row in rows}) == result["rows"] == CLASSES[n]
    assert sum(int(row["class_size"]) for row in rows) == int(result["functions"]) == FUNCTIONS[n]
    assert int(result["max_weight"]) == MAX_WEIGHT[n]
    assert int(result["max_weight_sum"]) == MAX_WEIGHT_SUM[n]
    assert_weights_compute_tables(rows, n)


@pytest.mark.parametrize("n", range(6))
def test_every_function_is_listed_once_and_in_order(n):
    _, rows = listed(n=n)
    tables = [row["truth_table"] for row in rows]
    assert tables == sorted(set(tables))
    assert len(tables) == FUNCTIONS[n]
    assert_weights_compute_tables(rows, n)
    members = Counter(row["representative"] for row in rows)
    assert all(members[row["representative"]] == int(row["class_size"]) for row in rows)


def test_the_weights_are_those_that_a_search_finds_least():
    least, points = {}, np.array(list(product((0, 1), repeat=4)))
    for weights in sorted(product(range(-4, 5), repeat=4), key=lambda w: sum(map(abs, w))):
        nets = (points @ weights).tolist()
        for threshold in {*nets, 99}:
            least.setdefault("".join("01"[net >= threshold] for net in nets), weights)
    _, rows = listed(n=4)
    assert {row["truth_table"]: tuple(map(int, row["weights"])) for row in rows} == least


def test_the_decks_cases():
    assert [row["truth_table"] for row in listed(n=1)[1]] == ["00", "01", "10", "11"]
    assert listed(n=2)[0]["left_out"] == ["0110", "1001"]


def test_the_strict_comparison():
    _, rows = listed(n=3, comparison=">")
    assert_weights_compute_tables(rows, 3, np.greater)
    assert [ThresholdFunctionRow.model_validate(row).model_dump() for row in rows] == rows


def test_beyond_five_inputs_only_classes_are_listed():
    assert listed(n=6)[0]["classes"] is True
    with pytest.raises(Refusal, match="one function per class"):
        listed(n=6, classes=False)
