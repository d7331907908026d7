import numpy as np
import pytest

from core.base.errors import Refusal
from core.jobs.local import MemoryContext, run_job
from core.learning.curves import Curve

LAST = {"type": "perceptron", "keep": "last"}
TREE = {"type": "tree"}
SORTED = {"rows": [[x, x % 7] for x in range(90)], "labels": ["a"] * 30 + ["b"] * 30 + ["c"] * 30}


def means(params):
    curves = run_job("learning_curve", params)["curves"]
    return [[float(mean) for mean in curve["mean_accuracy"]] for curve in curves]


@pytest.mark.parametrize(
    ("dataset", "categories", "model", "expected"),
    [
        ("majority-11", "auto", LAST, [0.90, 0.98]),
        ("majority-11", "auto", TREE, [0.70, 0.73]),
        ("restaurant", "auto", TREE, [0.94, 0.95]),
        ("restaurant", "auto", LAST, [0.68, 0.68]),
        ("restaurant", "one_hot", LAST, [0.89, 0.93]),
    ],
)
def test_the_lectures_curves(dataset, categories, model, expected):
    params = {"dataset": dataset, "encoding": {"categories": categories}, "models": [model]}
    assert means(params | {"sizes": [50, 100], "trials": 200}) == [
        pytest.approx(expected, abs=0.03)
    ]


def test_the_defaults_show_the_lectures_two_contrasts():
    perceptron, tree = means({"dataset": "majority-11"})
    assert perceptron[-1] > tree[-1] + 0.15
    perceptron, tree = means({"dataset": "restaurant"})
    assert tree[-1] > perceptron[-1] + 0.15


def test_rows_sorted_by_class_give_every_size_all_the_classes():
    [[three_rows, many]] = means({"dataset": SORTED, "models": [TREE], "sizes": [3, 72]})
    assert three_rows > 0.7
    assert many > 0.95


def test_curves_come_in_the_order_asked_and_follow_the_seed():
    params = {"dataset": "parity-30", "models": [TREE, LAST], "sizes": [20, 5], "trials": 3}
    result = run_job("learning_curve", params)
    assert [(c["model"], c["sizes"]) for c in result["curves"]] == [
        ("tree", [20, 5]),
        ("perceptron", [20, 5]),
    ]
    assert result == run_job("learning_curve", params)
    assert result != run_job("learning_curve", params | {"seed": 1})


def test_the_spread_of_two_trials_follows_from_their_ends():
    [curve] = run_job("learning_curve", {"dataset": SORTED, "models": [LAST], "trials": 2})[
        "curves"
    ]
    low, high = np.array([curve["min_accuracy"], curve["max_accuracy"]], float)
    assert curve["sizes"][-1] == 72
    np.testing.assert_allclose(np.array(curve["std_accuracy"], float), (high - low) / np.sqrt(2))


@pytest.mark.parametrize("dataset", ["restaurant", "majority-15", SORTED])
def test_encoding_once_gives_what_encoding_each_subset_does(dataset, monkeypatch):
    params = {"dataset": dataset, "trials": 3, "sizes": [1, 8, 40]}
    once = means(params)
    monkeypatch.setattr(Curve, "_encoder_for_any_rows", lambda *_: None)
    assert means(params) == once


def test_a_given_test_set_is_used_in_every_trial():
    wrong = {"rows": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": [1, 0, 1, 0]}
    assert means({"dataset": "and", "test": wrong, "models": [TREE], "sizes": [99]}) == [[0.25]]


def test_a_regression_curve_gives_a_falling_error():
    dataset = {"rows": [[x] for x in range(100)], "labels": [x * x / 7 for x in range(100)]}
    params = {"dataset": dataset, "models": [{"type": "mlp"}], "sizes": [3, 80], "trials": 3}
    [curve] = run_job("learning_curve", params)["curves"]
    assert curve["mean_accuracy"] is None
    assert curve["mean_rmse"][1] < curve["mean_rmse"][0] / 2


def test_progress_only_rises():
    seen = []
    run_job(
        "learning_curve", {"dataset": SORTED, "trials": 2}, MemoryContext(on_progress=seen.append)
    )
    assert np.diff(seen).min() > -1e-12
    assert 0.9 < seen[-1] <= 1


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"dataset": SORTED, "sizes": [10, 73]}, "sizes[1]"),
        ({"dataset": SORTED, "test_fraction": 0}, "test_fraction"),
        ({"dataset": SORTED, "test_size": 90}, "test_size"),
        ({"dataset": "and", "test_fraction": 0.5}, "test_fraction"),
        ({"dataset": "and", "trials": 100_000}, "trials"),
        ({"dataset": "and-1000", "sizes": [10**7]}, "dataset"),
        ({"dataset": "and", "models": [TREE, LAST | {"min_rate": 5}]}, "models[1].min_rate"),
    ],
)
def test_refusals_name_the_field(params, field):
    with pytest.raises(Refusal) as refused:
        run_job("learning_curve", params)
    assert refused.value.field == field
