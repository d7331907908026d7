import itertools

import numpy as np
import pytest
from sklearn.linear_model import Perceptron as PeerPerceptron

from core.base.errors import Refusal
from core.jobs.local import run_job
from core.learning.learner import Examples, Problem, Session, Shape
from core.learning.perceptron import learner as perceptron
from core.learning.perceptron.learner import Perceptron


def fit(inputs, targets, *, seed=0, **settings):
    task = "classification" if targets.ndim == 1 else "multilabel"
    outputs = targets.max() + 1 if targets.ndim == 1 else targets.shape[1]
    examples = Examples(inputs.astype(np.float32), targets.astype(np.int32))
    learner, history = Perceptron(type="perceptron", **settings), []
    problem = Problem(Shape(task, *inputs.shape, outputs), examples)
    fitted = learner.fit(problem, Session(seed, record=history.append))
    return (
        np.column_stack([fitted.arrays["weights"], fitted.arrays["bias"]]),
        fitted.details,
        history,
    )


def by_hand(inputs, wanted, epochs, respond, rate=1.0, decay=0.0):
    """The weights after each row, under w ← w + rate·respond(nets, wanted)·x."""
    rows = np.column_stack([inputs, np.ones(len(inputs))])
    weights, trail = np.zeros((wanted.shape[1], rows.shape[1])), []
    for epoch, (row, target) in itertools.product(range(epochs), zip(rows, wanted, strict=True)):
        weights = weights + rate / (1 + decay * epoch) * np.outer(
            respond(weights @ row, target), row
        )
        trail.append(weights)
    return np.array(trail)


def step(nets, target):
    return target - (nets >= 0)


def sigmoid(nets):
    return 1 / (1 + np.exp(-nets))


def noise(width, classes=2, rows=90):
    random = np.random.default_rng(width)
    return random.integers(-4, 5, (rows, width)).astype(float), random.integers(classes, size=rows)


@pytest.mark.parametrize("width", [1, 3, 15, 16, 17, 32, 37])
def test_each_way_to_keep_weights_matches_the_rule_by_hand(width):
    inputs, labels = noise(width, rows=200)
    trail = by_hand(inputs, labels[:, None], 6, step)
    ends = trail[199::200]
    errors = [int(((inputs @ w[0, :-1] + w[0, -1] >= 0) != labels).sum()) for w in ends]
    changed = (np.diff(trail, axis=0, prepend=0 * trail[:1]) != 0).any(axis=(1, 2))
    expected = {"last": ends[-1], "averaged": trail.mean(axis=0), "pocket": ends[np.argmin(errors)]}
    for keep, wanted in expected.items():
        weights, details, history = fit(inputs, labels, epochs=6, shuffle=False, keep=keep)
        np.testing.assert_allclose(weights, wanted, atol=1e-9)
        assert [epoch.errors for epoch in history] == errors
        assert [epoch.updates for epoch in history] == changed.reshape(6, -1).sum(axis=1).tolist()
        assert (details["stopped"], details["updates"]) == ("epochs", changed.sum())


@pytest.mark.parametrize(
    ("settings", "respond"),
    [
        ({}, lambda nets, target: target - (np.arange(3) == nets.argmax())),
        ({"multiclass": "separate"}, step),
        ({"unit": "sigmoid"}, lambda nets, target: target - sigmoid(nets)),
        (
            {"unit": "sigmoid", "loss": "squared"},
            lambda nets, target: (target - sigmoid(nets)) * sigmoid(nets) * (1 - sigmoid(nets)),
        ),
    ],
)
def test_several_classes_match_the_rule_by_hand(settings, respond):
    inputs, labels = noise(18, classes=3)
    rate, decay = (0.05, 0.5) if "unit" in settings else (1, 0)
    trail = by_hand(inputs, np.eye(3)[labels], 4, respond, rate, decay)
    weights, _, _ = fit(
        inputs, labels, epochs=4, shuffle=False, keep="last", decay=decay, **settings
    )
    np.testing.assert_allclose(weights, trail[-1], atol=1e-9)


def test_a_sigmoid_unit_reports_the_cross_entropy_of_the_weights_that_end_the_pass():
    inputs, labels = noise(5)
    weights, _, history = fit(inputs, labels, unit="sigmoid", epochs=3, keep="last")
    output = sigmoid(inputs @ weights[0, :-1] + weights[0, -1])
    assert history[-1].loss == pytest.approx(-np.log(np.where(labels, output, 1 - output)).mean())


def test_weights_equal_those_of_scikit_learn():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(300, 20)).astype(np.float32).astype(float)
    labels = (inputs[:, 0] + random.normal(size=300) > 0).astype(int)
    labels[0] = 0  # Both then take the first score, which is zero, for a mistake.
    peer = PeerPerceptron(max_iter=5, tol=None, shuffle=False).fit(inputs, labels)
    weights, _, _ = fit(inputs, labels, epochs=5, shuffle=False, keep="last")
    np.testing.assert_allclose(weights[0], [*peer.coef_[0], *peer.intercept_], atol=1e-9)


def test_the_bias_moves_once_for_a_mistake_and_not_once_for_each_feature():
    weights, _, _ = fit(np.eye(2, 7), np.array([0, 1]), epochs=1, shuffle=False, keep="last")
    assert weights[0].tolist() == [-1, 1, 0, 0, 0, 0, 0, 0]


def test_breaking_off_a_pass_changes_nothing(monkeypatch):
    inputs, labels = noise(9, classes=3)
    whole = fit(inputs, labels, epochs=5)
    monkeypatch.setattr(perceptron, "_PRODUCTS_IN_A_CALL", 1000)
    broken = fit(inputs, labels, epochs=5)
    assert (broken[0] == whole[0]).all()
    assert broken[1:] == whole[1:]


def test_shuffling_follows_the_seed_and_can_be_switched_off():
    inputs, labels = noise(4)

    def weights(seed, shuffle):
        return fit(inputs, labels, seed=seed, shuffle=shuffle, epochs=3)[0].tolist()

    assert weights(1, True) == weights(1, True) != weights(2, True)
    assert weights(1, False) == weights(2, False) != weights(1, True)


def train(dataset, **settings):
    return run_job("train", {"dataset": dataset, "model": {"type": "perceptron", **settings}})


@pytest.mark.parametrize(
    ("dataset", "settings", "stopped", "epochs"),
    [
        ("and", {"shuffle": False}, "converged", 6),
        ("xor", {"epochs": 7}, "epochs", 7),
        ("xor", {"shuffle": False, "patience": 3}, "error_unchanged", 4),
        ("xor", {"decay": 1, "min_rate": 0.1}, "rate_decayed", 10),
    ],
)
def test_the_result_says_why_it_stopped(dataset, settings, stopped, epochs):
    result = train(dataset, **settings)
    assert (result["details"]["stopped"], len(result["history"])) == (stopped, epochs)
    assert result["details"]["converged"] == (result["train_accuracy"] == 1) == (dataset == "and")


def test_updates_are_not_shown_as_errors():
    last = train("xor", shuffle=False)["history"][-1]
    assert (last["updates"], last["errors"]) == (4, 2)


def test_a_half_adders_carry_is_learnt_and_its_sum_is_not():
    rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    result = train({"rows": rows, "labels": [[a & b, a ^ b] for a, b in rows]}, keep="last")
    carry, total = result["output_accuracies"]
    assert result["task"] == "multilabel"
    assert carry == 1 > total


def test_the_weights_shown_are_for_the_rows_as_they_were_sent():
    rows = np.random.default_rng(1).normal([1000, -3], [50, 0.01], (25, 2))
    labels = rows[:, 0] - 1000 > 5000 * (rows[:, 1] + 3)
    details = train({"rows": rows.tolist(), "labels": labels.tolist()}, epochs=10_000)["details"]
    nets = rows @ np.array(details["weights"][0], float) + float(details["bias"][0])
    assert ((nets >= 0) == labels).all()


@pytest.mark.parametrize("settings", [{"min_rate": 2}, {"loss": "squared"}])
def test_settings_that_cannot_apply_are_refused(settings):
    with pytest.raises(Refusal) as refused:
        train("and", **settings)
    assert refused.value.field == f"model.{next(iter(settings))}"
