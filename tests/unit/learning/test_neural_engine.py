"""The kernels beside a plain float64 network and its finite differences."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, log_expit, log_softmax, softmax

from core.learning.learner import Examples
from core.learning.neural import network as network_module
from core.learning.neural.architecture import Architecture
from core.learning.neural.layout import ADAM, NESTEROV, SGD, UpdateRule
from core.learning.neural.network import Network

ACTIVATIONS = {"relu": lambda x: np.maximum(x, 0), "sigmoid": expit, "tanh": np.tanh}


def quiet(_):
    pass


def convolved(images, filters, bias, padding):
    extra = [(padding, padding + side % 2) for side in images.shape[1:3]]
    fields = sliding_window_view(np.pad(images, [(0, 0), *extra, (0, 0)]), (5, 5), axis=(1, 2))
    sums = np.maximum(np.tensordot(fields, filters, ([4, 5, 3], [0, 1, 2])) + bias, 0)
    rows, height, width, units = sums.shape
    return sums.reshape(rows, height // 2, 2, width // 2, 2, units).max(axis=(2, 4))


def plain_sums(architecture, weights, inputs):
    values = inputs.astype(float)
    if architecture.convolves:
        values = values.reshape(len(inputs), *architecture.layers[0].image, 1)
    for number in range(1, len(architecture.layers) + 1):
        matrix, bias = weights[f"weights_{number}"], weights[f"bias_{number}"]
        if matrix.ndim == 4:
            padding = 2 if number == 1 or min(values.shape[1:3]) < 12 else 0
            values = convolved(values, matrix, bias, padding)
        else:
            sums = values.reshape(len(inputs), -1) @ matrix + bias
            values = ACTIVATIONS[architecture.activation](sums)
    return sums


def plain_loss(architecture, weights, examples, smoothing=0.0):
    sums, targets = plain_sums(architecture, weights, examples.inputs), examples.targets
    if architecture.task == "classification":
        wanted = (1 - smoothing) * np.eye(sums.shape[1])[targets] + smoothing / sums.shape[1]
        terms = -wanted * log_softmax(sums, axis=1)
    elif architecture.task == "multilabel":
        wanted = (1 - smoothing) * targets + smoothing / 2
        terms = -wanted * log_expit(sums) - (1 - wanted) * log_expit(-sums)
    else:
        terms = (sums - targets) ** 2 / 2
    return terms.sum(axis=1).mean()


def case(inputs, filters, widths, activation="relu", task="classification", rows=13):
    generator = np.random.default_rng(7)
    architecture = Architecture.of(inputs, filters, widths, activation, task)
    weights = architecture.initial_weights(generator)
    for array in weights.values():
        array += generator.normal(0, 0.05, array.shape)
    targets = {
        "classification": generator.integers(widths[-1], size=rows),
        "multilabel": generator.integers(2, size=(rows, widths[-1])),
        "regression": generator.normal(size=(rows, widths[-1])).astype(np.float32),
    }[task]
    inputs = generator.normal(size=(rows, architecture.inputs)).astype(np.float32)
    return architecture, weights, Examples(inputs, targets)


def stepped(architecture, weights, examples, rule, rates, batch=None, threads=1):
    """The weights after one pass for each list of rates."""
    rows = len(examples.inputs)
    with Network(architecture, weights, batch or rows, threads, rule) as network:
        for each in rates:
            network.learn(examples, np.arange(rows), np.array(each, float), quiet)
        return network.weights()


def kernel_gradient(architecture, weights, examples, smoothing=0.0):
    """One long step, which leaves rounding far behind."""
    after = stepped(architecture, weights, examples, UpdateRule(smoothing=smoothing), [[1024]])
    return {name: (weights[name].astype(float) - after[name]) / 1024 for name in weights}


def wrong_gradients(architecture, weights, examples, gradient, smoothing=0.0):
    """The arrays whose slope, along random directions and its own, is not the loss's."""
    generator, wrong = np.random.default_rng(0), set()
    for name, slopes in gradient.items():
        for direction in (slopes, *generator.normal(size=(3, *slopes.shape))):
            step = 1e-6 * direction / np.linalg.norm(direction)
            above, below = (
                plain_loss(architecture, weights | {name: moved}, examples, smoothing)
                for moved in (weights[name] + step, weights[name] - step)
            )
            error = (above - below) / 2 - (slopes * step).sum()
            if not abs(error) < 1e-6 * 2e-5 * np.linalg.norm(slopes):
                wrong.add(name)
    return wrong


CASES = {
    f"{activation} {task}": ([7], [], [19, 5, 3], activation, task)
    for activation in ACTIVATIONS
    for task in ("classification", "multilabel", "regression")
} | {
    "no hidden layer": ([3], [], [2]),
    "one of everything": ([1], [], [1, 1], "tanh", "regression", 1),
    "whole panels": ([16], [], [32, 16, 16]),
    "wider than a sweep": ([530], [], [520, 18]),
    "a batch longer than a sweep": ([4], [], [6, 2], "tanh", "classification", 601),
    "LeNet-5": ([28, 28], [6, 16], [120, 84, 10], "relu", "classification", 7),
    "a small odd image": ([7, 9], [3, 5], [8, 4]),
    "a single pixel": ([1, 1], [2, 2], [3]),
    "several panels of filters": ([10, 6], [17, 33, 2], [3], "relu", "regression"),
}


@pytest.mark.parametrize("name", CASES)
def test_gradients_match_finite_differences(name):
    problem = case(*CASES[name])
    assert not wrong_gradients(*problem, kernel_gradient(*problem, 0.1), 0.1)


@pytest.mark.parametrize("fault", ["scaled", "one entry", "transposed"])
def test_the_check_rejects_a_wrong_gradient(fault):
    problem = case([5], [], [4, 4, 3], "tanh")
    gradient = kernel_gradient(*problem)
    right = gradient["weights_2"]
    gradient["weights_2"] = {
        "scaled": right * 1.001,
        "one entry": right + np.diag([0, 0.001 * np.linalg.norm(right), 0, 0]),
        "transposed": right.T,
    }[fault]
    assert wrong_gradients(*problem, gradient) == {"weights_2"}


@pytest.mark.parametrize("name", CASES)
def test_outputs_loss_and_accuracy_match_a_plain_network(name):
    architecture, weights, examples = case(*CASES[name])
    sums = plain_sums(architecture, weights, examples.inputs)
    with Network(architecture, weights, batch=5) as network:
        outputs = network.outputs(examples.inputs, quiet)
        loss, accuracy = network.evaluate(examples, quiet)
        assert all(np.array_equal(network.weights()[key], weights[key]) for key in weights)
    assert loss == pytest.approx(plain_loss(architecture, weights, examples), rel=1e-5)
    if architecture.task == "classification":
        assert outputs == pytest.approx(softmax(sums, axis=1), abs=1e-5)
        assert accuracy == np.mean(sums.argmax(axis=1) == examples.targets)
    elif architecture.task == "multilabel":
        assert outputs == pytest.approx(expit(sums), abs=1e-5)
        assert accuracy == np.mean(((sums > 0) == examples.targets).all(axis=1))
    else:
        assert outputs == pytest.approx(sums, abs=1e-5)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_activations_are_accurate_everywhere(activation):
    architecture = Architecture.of([1], [], [1, 1], activation, "regression")
    weights = {"weights_1": np.ones((1, 1)), "bias_1": 0, "weights_2": np.ones((1, 1)), "bias_2": 0}
    inputs = np.float32([-1e38, *np.linspace(-100, 100, 20001), 1e38])[:, None]
    with Network(architecture, weights, batch=64) as network:
        outputs = network.outputs(inputs, quiet)
    assert np.abs(outputs - ACTIVATIONS[activation](inputs.astype(float))).max() < 3e-7


@pytest.mark.parametrize("optimizer", [SGD, NESTEROV, ADAM])
@pytest.mark.parametrize("name", ["tanh classification", "a small odd image"])
def test_optimizers_follow_their_formulas(name, optimizer):
    architecture, start, examples = case(*CASES[name])
    rates, weights = [[0.02, 0.01], [0.03, 0.005]], dict(start)
    first, second = dict.fromkeys(start, 0), dict.fromkeys(start, 0)
    for step, rate in enumerate(np.ravel(rates), 1):
        rows = slice(0, 8) if step % 2 else slice(8, None)
        batch = Examples(examples.inputs[rows], examples.targets[rows])
        for key, slope in kernel_gradient(architecture, weights, batch).items():
            if optimizer == ADAM:
                first[key] = 0.8 * first[key] + 0.2 * slope
                second[key] = 0.999 * second[key] + 0.001 * slope**2
                root = np.sqrt(second[key] / (1 - 0.999**step))
                move = first[key] / (1 - 0.8**step) / (root + 1e-8)
            else:
                first[key] = 0.8 * first[key] + slope
                move = slope + 0.8 * first[key] if optimizer == NESTEROV else first[key]
            decay = 0.5 * weights[key] if key.startswith("weights") else 0
            weights[key] = (weights[key] - rate * (move + decay)).astype(np.float32)
    found = stepped(architecture, start, examples, UpdateRule(optimizer, 0.8, 0.5), rates, batch=8)
    for key in weights:
        assert found[key] == pytest.approx(weights[key], abs=2e-5)


@pytest.mark.parametrize("shape", [([200], [], [100, 40, 5]), ([12, 12], [6, 16], [30, 5])])
def test_weights_do_not_depend_on_threads_or_on_returns_to_python(shape, monkeypatch):
    problem, rule, rates = case(*shape, rows=500), UpdateRule(ADAM, 0.9), [[0.01] * 8] * 2
    alone = stepped(*problem, rule, rates, batch=64)
    for threads in (2, 5):
        shared = stepped(*problem, rule, rates, batch=64, threads=threads)
        assert all(np.array_equal(alone[key], shared[key]) for key in alone)
        monkeypatch.setattr(network_module, "CALL_PRODUCTS", 1)


def test_what_the_kernel_would_read_out_of_bounds_is_refused():
    architecture, weights, examples = case([3], [], [2], rows=4)
    order, rates = np.arange(4), np.ones(1)
    with Network(architecture, weights, 4, rule=UpdateRule()) as network:
        for arguments in [
            (Examples(examples.inputs[:, :2], examples.targets), order, rates),
            (Examples(examples.inputs, examples.targets + 2), order, rates),
            (examples, order + 1, rates),
            (examples, np.tile(order, 2), rates),
        ]:
            with pytest.raises(ValueError, match=r"network|rate"):
                network.learn(*arguments, quiet)
