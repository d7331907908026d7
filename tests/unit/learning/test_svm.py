"""Support vector machines, against the conditions of the optimum and against libsvm."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from core.base.context import Interrupted
from core.base.errors import Refusal
from core.learning.learner import Examples, Problem, Session, Shape
from core.learning.svm.kernels import exponentials
from core.learning.svm.learner import Svm


def svm(**settings):
    return Svm(type="svm", **settings)


def problem(rows, labels, **more):
    shape = Shape("classification", *np.shape(rows), max(labels) + 1)
    return Problem(shape, Examples(np.float32(rows), np.int32(labels)), **more)


def noisy(rows, classes=2, columns=6, **more):
    points, labels = make_classification(
        rows, columns, n_informative=4, n_classes=classes, flip_y=0.1, random_state=0, **more
    )
    return np.float32(points), labels


def decisions(model, fitted, rows):
    return model.decider(fitted, rows)(rows, lambda _: None)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear", "C": 0.5},
        {"kernel": "rbf", "gamma": 0.3, "C": 5},
        {"kernel": "rbf", "gamma": 0.3, "class_weight": "balanced"},
        {"kernel": "polynomial", "gamma": 0.1, "degree": 3, "coef0": 1},
        {"kernel": "polynomial", "gamma": 0.2, "degree": 2, "coef0": 0},
    ],
)
def test_decision_values_agree_with_libsvm(settings, classes):
    rows, labels = noisy(700, classes, weights=[0.15] * (classes - 1))
    model = svm(**settings, tolerance=1e-4)
    fitted = model.fit(problem(rows[:500], labels[:500]), Session())
    theirs = settings | {"kernel": settings["kernel"].removesuffix("nomial")}
    peer = SVC(**theirs, tol=1e-5, decision_function_shape="ovo").fit(rows[:500], labels[:500])
    # scikit-learn favours the later class by a positive value only when there are two.
    expected = peer.decision_function(rows).reshape(700, -1) * (1 if classes == 2 else -1)
    np.testing.assert_allclose(decisions(model, fitted, rows), expected, atol=0.01, rtol=0.01)
    peer.set_params(decision_function_shape="ovr", break_ties=True)
    assert np.mean(model.predict(fitted, rows, Session()) == peer.predict(rows)) > 0.995


@pytest.mark.parametrize(
    ("gamma", "penalty", "offset", "memory"),
    [
        (0.2, 1, 0, 2**30),
        (0.2, 1, 1e4, 2**30),
        (8, 10, 0, 2**30),
        (8, 10, 0, 0),
        (0.5, 1e4, 0, 2**30),
    ],
    ids=["usual", "far from 0", "most rows free", "least cache", "hard margin"],
)
def test_the_solution_meets_the_conditions_of_the_optimum(gamma, penalty, offset, memory):
    rows, labels = noisy(1500)
    rows += np.float32(offset)
    fitted = svm(gamma=gamma, C=penalty).fit(problem(rows, labels), Session(memory_bytes=memory))
    vectors, beta = fitted.arrays["support_vectors"], fitted.arrays["coefficients"].sum(axis=1)
    squares, signs = cdist(rows, vectors, "sqeuclidean"), 2 * labels - 1
    margins = signs * (np.exp(-gamma * squares) @ beta + fitted.arrays["biases"])
    alpha = np.zeros(len(rows))
    alpha[squares.argmin(axis=0)] = beta
    alpha *= signs
    assert fitted.details["converged"]
    assert abs(beta.sum()) < 1e-9 * penalty
    assert alpha.min() >= 0
    assert alpha.max() <= penalty
    assert margins[alpha < penalty].min() > 1 - 1.1e-3
    assert margins[alpha > 0].max() < 1 + 1.1e-3


def test_the_widest_margin_of_and():
    rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    fitted = svm(kernel="linear", C=1e6, tolerance=1e-9).fit(problem(rows, [0, 0, 0, 1]), Session())
    np.testing.assert_allclose(fitted.arrays["weights"], [[2, 2]], atol=1e-6)
    np.testing.assert_allclose(fitted.arrays["biases"], [-3], atol=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
@pytest.mark.parametrize(
    ("rows", "labels", "expected"),
    [
        ([[0], [1]], [1, 1], [1, 1]),
        ([[0], [9]], [3, 0], [3, 0]),
        ([[5, 5]] * 5, [0, 1, 1, 1, 0], [1] * 5),
        ([[0, 0]] * 3, [0, 0, 1], [0] * 3),
    ],
    ids=["one class", "absent classes", "equal rows", "zeros"],
)
def test_degenerate_problems(kernel, rows, labels, expected):
    model = svm(kernel=kernel)
    fitted = model.fit(problem(rows, labels), Session())
    assert model.predict(fitted, np.float32(rows), Session()).tolist() == expected


def test_a_huge_query_does_not_disturb_the_others():
    rows, labels = noisy(200)
    for model in (svm(), svm(kernel="polynomial")):
        fitted = model.fit(problem(rows, labels), Session())
        with_outlier = np.concatenate([rows, np.full((1, 6), 1e20, np.float32)])
        values = decisions(model, fitted, with_outlier)
        assert np.isfinite(values).all()
        np.testing.assert_allclose(values[:-1], decisions(model, fitted, rows), atol=1e-3)


def test_normalized_rows_differ_in_direction_only():
    rows, labels = noisy(200)
    model = svm(normalize=True)
    fitted = model.fit(problem(rows, labels), Session())
    np.testing.assert_allclose(decisions(model, fitted, rows * 64), decisions(model, fitted, rows))


def test_threads_change_nothing():
    task, model = problem(*noisy(2400, classes=4, columns=40)), svm()
    one, two = (model.fit(task, Session(threads=threads)) for threads in (1, 2))
    np.testing.assert_allclose(one.arrays["biases"], two.arrays["biases"], atol=2e-3)
    assert one.details["support_vectors"] == pytest.approx(two.details["support_vectors"], abs=5)


def test_shifted_support_vectors_move_the_boundary():
    rows, model = np.float32([[0], [1], [9], [10]]), svm(kernel="linear", C=100)
    task = problem(rows, [0, 0, 1, 1], augment=lambda _: rows + 4)
    arrays = model.fit(task, Session()).arrays
    assert -arrays["biases"][0] / arrays["weights"][0, 0] == pytest.approx(7, abs=0.01)


def test_progress_rises_and_a_fit_can_be_cancelled():
    task, seen = problem(*noisy(1500, classes=3)), []
    svm().fit(task, Session(report=seen.append))
    assert seen == sorted(seen)
    assert 0.7 < seen[-1] <= 1

    def cancel_midway(share):
        if share > 0.4:
            raise Interrupted

    with pytest.raises(Interrupted):
        svm().fit(task, Session(report=cancel_midway))


def test_running_out_of_steps_is_reported():
    details = svm(max_steps=5).fit(problem(*noisy(300)), Session()).details
    assert (details["steps"], details["converged"]) == (5, False)


@pytest.mark.parametrize(("classes", "kernel"), [(2, "rbf"), (5, "rbf"), (3, "linear")])
def test_a_fit_stays_within_its_estimate(classes, kernel):
    task, model = problem(*noisy(4000, classes, columns=100)), svm(kernel=kernel, C=0.01)
    budget = model.estimate(task.shape).memory_bytes
    assert budget < 4 * 4000**2
    session = Session(threads=2, memory_bytes=budget)
    model.fit(problem(*noisy(100, classes)), session)
    tracemalloc.start()
    model.predict(model.fit(task, session), task.train.inputs[:1100], session)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= budget


def test_refusals_name_the_setting():
    with pytest.raises(Refusal, match="rbf kernel has no degree") as refusal:
        svm(degree=4).estimate(Shape("classification", 10, 2, 2))
    assert refusal.value.field == "degree"
    with pytest.raises(Refusal, match="at most 1000 classes"):
        svm().estimate(Shape("classification", 5000, 2, 5000))
    with pytest.raises(Refusal, match="overflow"):
        svm(kernel="polynomial", degree=20, gamma=1e12).fit(problem(*noisy(50)), Session())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_exponential_is_right_to_rounding(dtype):
    exponents = np.linspace(-60, 0, 10_001, dtype=dtype)[None]
    values = np.empty_like(exponents)
    exponentials(exponents, values, np.arange(1), 0)
    np.testing.assert_allclose(values, np.exp(np.float64(exponents)), rtol=2 * np.finfo(dtype).eps)
