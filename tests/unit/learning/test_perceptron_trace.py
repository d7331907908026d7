import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.linear_model import Perceptron

from core.base.errors import Refusal
from core.jobs.local import MemoryContext, run_job
from core.learning.perceptron.rule import TraceConventions, apply_rule

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = {"rows": SQUARE, "labels": [0, 0, 0, 1]}
XOR = {"rows": SQUARE, "labels": [0, 1, 1, 0]}
THREE = {"rows": [[1, 0], [0, 1], [-1, -1]], "labels": ["a", "b", "c"]}
FIVE_POINTS = {"rows": [[1, 1], [3, 2], [2, 4], [3, 4], [2, 3]], "labels": [-1, 1, 1, 1, -1]}
BERKELEY = {"bias": "added", "update": "label", "start": {"bias": -1}}


def trace(dataset, context=None, **params):
    return run_job("perceptron.trace", {"dataset": dataset, **params}, context)


def vector(holder):
    return tuple(map(Fraction, [holder["bias"], *holder["weights"]]))


def fractions(text):
    return tuple(map(Fraction, text.split()))


def column(result, name):
    return [step[name] for step in result["steps"]]


def test_one_pass_with_the_weights_before_each_step():
    result = trace(FIVE_POINTS, **BERKELEY, max_passes=1, record="before")
    assert column(result, "score") == ["-1", "-1", "14", "17", "12"]
    assert list(map(vector, result["steps"])) == [(-1, 0, 0)] * 2 + [(0, 3, 2)] * 3
    assert vector(result) == (-1, 1, -1)
    assert (result["stopped"], result["converged"]) == ("max_passes", False)


@pytest.mark.parametrize(
    ("on_zero", "weights", "updates"),
    [("fires", (-24, 10, 1), 339), ("silent", (-23, 10, 1), 332), ("mistake", (-31, 12, 2), 446)],
)
def test_the_rule_for_a_zero_score_changes_the_whole_run(on_zero, weights, updates):
    result = trace(FIVE_POINTS, **BERKELEY, on_zero=on_zero)
    assert (vector(result), result["updates"], result["converged"]) == (weights, updates, True)
    assert len(result["steps"]) == result["step_count"] == 5 * result["passes"]


def test_learns_not():
    result = trace({"rows": [[0], [1]], "labels": [1, 0]}, on_zero="silent", show="mistakes")
    assert list(map(vector, result["steps"])) == [(-1, 0), (0, -1), (-1, -1)]


@pytest.mark.parametrize(
    ("update", "weights"), [("label", "0 -0.1 0.05 -0.25"), ("error", "0 -0.3 0 -0.3")]
)
def test_the_error_update_is_twice_the_label_update_on_signed_labels(update, weights):
    rows = [[1, 1, 0.5], [-1, 1, 0.5], [1, 0, 0], [-1, -0.5, -0.5]]
    result = trace(
        {"rows": rows, "labels": [1, -1, -1, 1]},
        start={"weights": [0.1, 0.1, -0.2]},
        bias="added",
        update=update,
        rate=0.1,
        max_passes=1,
    )
    assert vector(result) == vector(result["steps"][-1]) == fractions(weights)
    assert result["conventions"]["labels"] == "-1/1"


def test_and_at_rate_one_tenth_is_exact():
    result = trace(AND, rate=0.1)
    assert (result["bias"], result["weights"], result["updates"]) == ("3/10", ["1/5", "1/10"], 11)
    assert (result["stopped"], result["converged"]) == ("clean_pass", True)


def test_weights_unchanged_over_a_pass_are_a_cycle_and_not_convergence():
    result = trace(XOR)
    assert (result["stopped"], result["converged"]) == ("cycle", False)
    assert result["cycle"] == {"first_pass": 3, "passes": 1, "updates": 4}
    longer = trace(XOR, stop="limit", max_passes=6)
    assert (longer["mistakes_per_pass"], longer["cycle"]) == ([3, 3, 4, 4, 4, 4], result["cycle"])


@pytest.mark.parametrize("varying", [{"order": "random"}, {"order": "sampled"}, {"decay": {}}])
def test_no_cycle_is_claimed_when_passes_differ(varying):
    result = trace(XOR, max_passes=30, **varying)
    assert (result["stopped"], result["cycle"]) == ("max_passes", None)


def test_the_echoed_conventions_repeat_the_run():
    result = trace(FIVE_POINTS, order="random", seed=5, rate="1/3", decay={}, max_passes=9)
    assert trace(FIVE_POINTS, **result["conventions"]) == result


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    for _ in range(10):
        rows, labels = rng.integers(-4, 5, (12, 3)), np.resize([1, -1], 12)
        peer = Perceptron(shuffle=False, max_iter=7, tol=None).fit(rows, labels)
        result = trace(
            {"rows": rows.tolist(), "labels": labels.tolist()},
            bias="added",
            update="label",
            on_zero="mistake",
            stop="limit",
            max_passes=7,
        )
        assert vector(result) == (*peer.intercept_, *peer.coef_[0])


@pytest.mark.parametrize(
    ("bias", "on_zero", "update", "low"),
    list(
        itertools.product(
            ["none", "added", "subtracted"], ["fires", "silent"], ["error", "label"], [0, -1]
        )
    ),
)
def test_agrees_with_the_textbook_formula(bias, on_zero, update, low):
    rng = random.Random(1)
    rows = [[rng.randint(-2, 2) for _ in range(2)] for _ in range(6)]
    labels, constant = [low, 1] * 3, {"none": 0, "added": 1, "subtracted": -1}[bias]
    w = np.array([Fraction(0)] * 3)
    for row, y in zip(rows * 4, labels * 4, strict=True):
        x = np.array([constant, *row], object)
        h = 1 if (w @ x >= 0 if on_zero == "fires" else w @ x > 0) else low
        w = w + Fraction(2, 7) * (y - h if update == "error" else int(np.sign(y - h))) * x
    result = trace(
        {"rows": rows, "labels": labels},
        bias=bias,
        on_zero=on_zero,
        update=update,
        rate="2/7",
        stop="limit",
        max_passes=4,
    )
    assert vector(result | {"bias": result["bias"] or 0}) == tuple(w)


@pytest.mark.parametrize(
    ("params", "rows"),
    [
        ({"first_row": 2}, [2, 3, 0, 1, 2, 3]),
        ({"order": [3, 3, 0, 1]}, [3, 3, 0, 1, 3, 3]),
        ({"order": "first_misclassified"}, [0, 0, 1, 0, 0, 1]),
    ],
)
def test_orders(params, rows):
    assert column(trace(XOR, max_steps=6, **params), "row") == rows


@pytest.mark.parametrize("order", ["random", "sampled", "first_misclassified"])
def test_every_order_converges_on_separable_data(order):
    for seed in range(5):
        bias, *weights = vector(result := trace(AND, order=order, seed=seed))
        assert [int(np.dot(weights, row) >= bias) for row in SQUARE] == AND["labels"]
        assert result["converged"]


def test_a_clean_pass_over_some_rows_is_not_convergence():
    result = trace(AND, order=[0])
    assert (result["stopped"], result["converged"]) == ("clean_pass", False)
    assert result["misclassified"] == [3]


@pytest.mark.parametrize(
    ("params", "stopped", "steps"),
    [
        ({}, "clean_pass", 24),
        ({"stop": "all_correct"}, "all_correct", 18),
        ({"stop": "clean_streak"}, "clean_streak", 22),
        ({"stop": "unchanged_error"}, "unchanged_error", 12),
        ({"stop": "limit", "max_passes": 8}, "max_passes", 32),
        ({"max_steps": 7}, "max_steps", 7),
        ({"max_updates": 2}, "max_updates", 4),
        ({"stop": "all_correct", "start": {"weights": [1, 1], "bias": 2}}, "all_correct", 0),
    ],
)
def test_stops(params, stopped, steps):
    result = trace(AND, **params)
    assert (result["stopped"], result["step_count"]) == (stopped, steps)


@pytest.mark.parametrize(
    ("decay", "rates"),
    [
        ({}, "1 1 1 1 1/2"),
        ({"per": "step", "factor": "1/1000"}, "1 1000/1001 500/501 1000/1003 250/251"),
        ({"form": "geometric", "factor": 0.5, "per": "update"}, "1 1/2 1/2 1/2 1/4"),
    ],
)
def test_decay(decay, rates):
    assert column(trace(AND, decay=decay, max_steps=5), "rate") == rates.split()


def test_a_vector_for_each_class():
    result = trace(THREE, bias="none")
    assert column(result, "predicted")[:3] == ["a", "a", "a"]
    assert result["weights"] == [["1", "0"], ["0", "1"], ["-1", "-1"]]
    assert (result["classes"], result["converged"]) == (["a", "b", "c"], True)
    assert result["conventions"]["vectors"] == "per_class"


@pytest.mark.parametrize(("ties", "predicted"), [("first", "a"), ("last", "c"), ("mistake", "b")])
def test_ties_between_classes(ties, predicted):
    assert column(trace(THREE, ties=ties, max_steps=1), "predicted") == [predicted]


def test_two_vectors_differ_as_one_vector_at_twice_the_rate():
    start = {"weights": [[0, 0], [0, 0]], "bias": [0, -2]}
    pair = trace(FIVE_POINTS, vectors="per_class", bias="added", ties="last", start=start)
    low, high = np.array([[b, *w] for b, w in zip(pair["bias"], pair["weights"], strict=True)], int)
    assert tuple(high - low) == (-48, 20, 2)


def test_classes_name_the_positive_label():
    words = {"rows": SQUARE, "labels": ["spam", "spam", "spam", "ham"]}
    assert vector(trace(words, classes=["spam", "ham"])) == (3, 2, 1)


def test_plus_is_the_positive_class():
    signs = FIVE_POINTS | {"labels": list("-+++-")}
    assert vector(trace(signs, **BERKELEY)) == (-24, 10, 1)


@pytest.mark.parametrize(("label", "classes"), [(1, [0, 1]), (0, [0, 1]), (-1, [-1, 1])])
def test_a_single_example(label, classes):
    result = trace({"rows": [[2]], "labels": [label]}, on_zero="mistake")
    assert result["classes"] == classes
    assert (Fraction(result["weights"][0]) > 0) == (label == 1)


def test_a_built_in_data_set():
    assert trace("majority-3")["converged"]


def test_one_step_from_any_weights():
    outcome = apply_rule(TraceConventions(bias="added"), ((5, -1, 2),), (3, 1), label=0)
    assert outcome == ((4,), 1, True, ((4, -4, 1),))


def test_a_long_trace_is_whole_in_the_rows(monkeypatch):
    monkeypatch.setattr("core.jobs.rows._KEPT_CHARACTERS", 1000)
    result = trace(AND, context := MemoryContext())
    assert result["steps_truncated"] and len(context.rows) == 24
    assert result["steps"] == context.rows[: len(result["steps"])]
    monkeypatch.setattr("core.jobs.rows.MAX_MB", 0.001)
    with pytest.raises(Refusal, match="lower `max_steps`"):
        trace(AND)


@pytest.mark.parametrize(
    ("dataset", "params", "field"),
    [
        (AND, {"start": {"weights": [0, 0, 0]}}, "start.weights"),
        (THREE, {"start": {"weights": [0, 0]}}, "start.weights"),
        (THREE, {"start": {"bias": [0, 0]}}, "start.bias"),
        (AND, {"bias": "none", "start": {"bias": 1}}, "start.bias"),
        (AND, {"order": [0, 4]}, "order[1]"),
        (AND, {"first_row": 4}, "first_row"),
        (AND, {"first_row": 1, "order": "random"}, "first_row"),
        (AND, {"classes": [0, 2]}, "classes"),
        (THREE, {"vectors": "one"}, "vectors"),
        (AND, {"decay": {"form": "geometric"}}, "decay.factor"),
        (XOR, {"decay": {"form": "geometric", "factor": "1e-900"}}, "decay"),
        ({"rows": [[f"1/{10**3000 + k}" for k in (1, 3)]], "labels": [1]}, {}, "dataset"),
    ],
)
def test_refusals_name_the_field(dataset, params, field):
    with pytest.raises(Refusal) as refusal:
        trace(dataset, **params)
    assert refusal.value.field == field


def test_the_rate_is_positive():
    with pytest.raises(ValidationError, match="greater than 0"):
        trace(AND, rate=0)
