"""`mlp` and `lenet` through the interface of learners."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

from core.base.context import Interrupted
from core.base.errors import Refusal
from core.learning.learner import Examples, Problem, Session, Shape
from core.learning.neural.learner import LeNet, MultilayerPerceptron


def mlp(**settings):
    return MultilayerPerceptron(type="mlp", **settings)


def lenet(**settings):
    return LeNet(type="lenet", **settings)


def problem_of(inputs, targets, task="classification", image=None):
    inputs, targets = np.array(inputs, np.float32), np.array(targets)
    outputs = int(targets.max()) + 1 if task == "classification" else targets.shape[1]
    return Problem(Shape(task, *inputs.shape, outputs, image), Examples(inputs, targets))


def fit(model, problem, **session):
    history = []
    return model.fit(problem, Session(record=history.append, **session)), history


def accuracy(model, fitted, inputs, targets):
    return np.mean(model.predict(fitted, np.float32(inputs), Session()) == targets)


def same_weights(first, second):
    return all(np.array_equal(first.arrays[name], second.arrays[name]) for name in first.arrays)


BITS = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
XOR = problem_of(BITS, [0, 1, 1, 0])
IRIS = problem_of(scale(load_iris().data), load_iris().target)


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
@pytest.mark.parametrize("optimizer", ["adam", "sgd", "nesterov"])
def test_default_rates_learn_xor_and_iris(activation, optimizer):
    model = mlp(activation=activation, optimizer=optimizer)
    for problem, least in ((XOR, 1), (IRIS, 0.97)):
        fitted, _ = fit(model, problem)
        assert accuracy(model, fitted, problem.train.inputs, problem.train.targets) >= least


def test_xor_needs_a_hidden_layer():
    _, history = fit(mlp(hidden=[]), XOR)
    assert history[-1].loss == pytest.approx(np.log(2), abs=1e-3)


@pytest.mark.parametrize("optimizer", ["sgd", "nesterov", "adam"])
def test_training_retraces_scikit_learn(optimizer):
    """From the same start, with the same batches."""
    settings = {"hidden": [9, 5], "activation": "tanh", "batch_size": 40, "shuffle": False}
    settings |= {"optimizer": optimizer, "schedule": "constant", "weight_decay": 0}
    start, _ = fit(mlp(**settings, epochs=1, rate=1e-12), IRIS)
    fitted, history = fit(mlp(**settings, epochs=5, rate=0.01), IRIS)

    class Started(MLPClassifier):
        def _init_coef(self, *_):
            number = len(self.coefs_) + 1
            return (start.arrays[f"{part}_{number}"].astype(float) for part in ("weights", "bias"))

    peer = Started((9, 5), "tanh", solver="adam" if optimizer == "adam" else "sgd", alpha=0)
    peer.set_params(batch_size=40, shuffle=False, learning_rate_init=0.01)
    peer.set_params(nesterovs_momentum=optimizer == "nesterov")
    for _ in range(5):
        peer.partial_fit(IRIS.train.inputs.astype(float), IRIS.train.targets, classes=[0, 1, 2])
    assert [epoch.loss for epoch in history] == pytest.approx(peer.loss_curve_, rel=1e-4)
    for number, matrix in enumerate(peer.coefs_, 1):
        assert fitted.arrays[f"weights_{number}"] == pytest.approx(matrix, abs=1e-4)


def test_regression_fits_several_curves():
    x = np.linspace(-1.7, 1.7, 200)[:, None]
    problem = problem_of(x, scale(np.hstack([np.sin(3 * x), x**2])), "regression")
    model = mlp(hidden=[32, 32], activation="tanh")
    fitted, history = fit(model, problem)
    error = model.predict(fitted, problem.train.inputs, Session()) - problem.train.targets
    assert np.sqrt(np.mean(error**2)) < 0.05
    assert history[-1].accuracy is None
    assert model.probabilities(fitted, problem.train.inputs, Session()) is None


def test_several_yes_or_no_outputs_make_a_half_adder():
    targets = [[0, 0], [0, 1], [0, 1], [1, 0]]
    fitted, _ = fit(mlp(), problem_of(BITS, targets, "multilabel"))
    assert mlp().predict(fitted, np.float32(BITS), Session()).tolist() == targets


@pytest.mark.parametrize("model", [lenet(epochs=10), mlp(epochs=10)], ids=["lenet", "mlp"])
def test_small_digits_are_read(model):
    images, labels = load_digits(return_X_y=True)
    fitted, _ = fit(model, problem_of(images[::2] / 16, labels[::2], image=(8, 8)), threads=2)
    assert accuracy(model, fitted, images[1::2] / 16, labels[1::2]) > 0.95


def test_lenet_5_has_its_published_layers():
    fitted, _ = fit(lenet(epochs=1), problem_of(np.eye(10, 784), range(10), image=(28, 28)))
    layers = [[5, 5, 1, 6], [5, 5, 6, 16], [400, 120], [120, 84], [84, 10]]
    assert (fitted.details["layers"], fitted.details["parameters"]) == (layers, 61706)


def test_the_seed_and_shuffling_decide_the_weights():
    first, _ = fit(mlp(epochs=3), IRIS, seed=1)
    assert same_weights(first, fit(mlp(epochs=3), IRIS, seed=1)[0])
    assert not same_weights(first, fit(mlp(epochs=3), IRIS, seed=2)[0])
    assert not same_weights(first, fit(mlp(epochs=3, shuffle=False), IRIS, seed=1)[0])


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({"schedule": "constant"}, [1, 1, 1, 1]),
        ({"schedule": "linear"}, [1, 0.75, 0.5, 0.25]),
        ({"schedule": "cosine"}, [1, 0.853553, 0.5, 0.146447]),
        ({"schedule": "exponential"}, [1, 0.316228, 0.1, 0.0316228]),
        ({"schedule": "linear", "warmup": 0.5}, [1 / 3, 2 / 3, 1, 0.5]),
    ],
)
def test_schedules(settings, shares):
    _, history = fit(mlp(epochs=4, rate=0.1, **settings), XOR)
    assert [epoch.rate * 10 for epoch in history] == pytest.approx(shares, rel=1e-5)


def test_early_stopping_keeps_the_best_weights():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(160, 20)).astype(np.float32)
    labels = (inputs[:, 0] + generator.normal(size=160) > 0).astype(int)
    held = Examples(inputs[100:], labels[100:])
    model = mlp(early_stopping=True, patience=4)
    fitted, history = fit(model, replace(problem_of(inputs[:100], labels[:100]), validation=held))
    best = min(history, key=lambda epoch: epoch.validation_loss)
    assert fitted.details["stopped"] == "early_stopping"
    assert fitted.details["kept_epoch"] == best.epoch
    assert fitted.details["epochs"] == len(history) == best.epoch + 4
    chances = model.probabilities(fitted, held.inputs, Session())[range(60), held.targets]
    assert -np.log(chances).mean() == pytest.approx(best.validation_loss, rel=1e-5)
    assert accuracy(model, fitted, held.inputs, held.targets) == best.validation_accuracy


def test_early_stopping_with_no_rows_to_spare_watches_the_training_loss():
    fitted, history = fit(mlp(hidden=[], early_stopping=True, epochs=2000), XOR)
    assert (fitted.details["stopped"], fitted.details["validation_rows"]) == ("early_stopping", 0)
    assert history[-1].loss == pytest.approx(np.log(2), abs=0.01)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "sgd", "rate": 1000},
        {"optimizer": "sgd", "rate": 1e6, "hidden": [20] * 5},
        {"optimizer": "adam", "rate": 1000, "weight_decay": 0},
        {"optimizer": "sgd", "rate": 1e6, "epochs": 1, "batch_size": 150},
    ],
)
def test_divergence_is_blamed_on_the_rate(settings):
    history = []
    with pytest.raises(Refusal, match=r"diverged in epoch \d+.*try .* or less") as refusal:
        mlp(**settings).fit(IRIS, Session(record=history.append))
    assert refusal.value.field == "rate"
    assert all(np.isfinite(epoch.loss) for epoch in history)


def test_a_row_that_overflows_is_refused_and_not_guessed():
    fitted, _ = fit(mlp(), IRIS)
    with pytest.raises(Refusal, match="too large"):
        mlp().predict(fitted, np.float32([[3e38, -3e38, 3e38, 3e38]]), Session())


def test_each_epoch_takes_fresh_augmented_inputs():
    draws = []

    def swapped(generator):
        draws.append(generator.random())
        return XOR.train.inputs[[1, 0, 3, 2]]

    fitted, history = fit(mlp(), replace(XOR, augment=swapped))
    assert len(set(draws)) == len(history)
    assert accuracy(mlp(), fitted, BITS, [1, 0, 0, 1]) == 1


def test_a_long_epoch_reports_as_it_goes_and_can_be_cancelled():
    shares = []

    def report(share):
        shares.append(share)
        if share > 0:
            raise Interrupted

    problem = problem_of(np.zeros((100_000, 2)), np.arange(100_000) % 2)
    with pytest.raises(Interrupted):
        fit(mlp(hidden=[1000, 1000], epochs=1), problem, report=report, threads=2)
    assert 0 < shares[-1] < 0.05


@pytest.mark.parametrize(
    ("model", "image"),
    [(mlp(hidden=[700, 500], epochs=2, early_stopping=True), None), (lenet(epochs=1), (40, 40))],
)
def test_the_estimate_covers_the_memory_used(model, image):
    problem = problem_of(np.eye(200, 1600), np.arange(200) % 3, image=image)
    fit(mlp(epochs=1), XOR)
    tracemalloc.start()
    fitted, _ = fit(model, problem)
    model.predict(fitted, problem.train.inputs, Session())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= model.estimate(problem.shape).memory_bytes < 2 * peak


@pytest.mark.parametrize(
    ("model", "shape", "field", "words"),
    [
        (lenet(), IRIS.shape, "", "grey images"),
        (lenet(), Shape("classification", 9, 6000, 2, (600, 10)), "", "600 × 10"),
        (mlp(label_smoothing=0.1), Shape("regression", 9, 2, 1), "label_smoothing", "leave it"),
        (
            mlp(hidden=[5000, 5000], batch_size=60_000),
            Shape("classification", 60_000, 2, 2),
            "batch_size",
            "at most 3,9",
        ),
    ],
)
def test_refusals_come_before_any_work(model, shape, field, words):
    with pytest.raises(Refusal, match=words) as refusal:
        model.estimate(shape)
    assert refusal.value.field == field


def test_estimates_load_no_numba():
    script = (
        "import sys; from core.learning.learner import Shape\n"
        "from core.learning.neural.learner import LeNet\n"
        "LeNet(type='lenet').estimate(Shape('classification', 9, 64, 2, (8, 8)))\n"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
