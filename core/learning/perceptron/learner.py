"""The `perceptron` model: one layer of step or sigmoid units."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from core.base.errors import Refusal
from core.base.values import Output
from core.learning.learner import (
    Epoch,
    Estimate,
    Fitted,
    Learner,
    Matrix,
    Problem,
    Session,
    Shape,
    Targets,
    Task,
)

_STOPS = ("", "converged", "epochs", "error_unchanged", "rate_decayed")
_PRODUCTS_IN_A_CALL = 20_000_000
_MOST_WEIGHTS_SHOWN = 2000


class PerceptronDetails(Output):
    stopped: Literal["converged", "epochs", "error_unchanged", "rate_decayed"]
    converged: bool
    epochs: int
    updates: int
    kept: Literal["averaged", "pocket", "last"]
    kept_epoch: int
    task: Task


class PerceptronWeights(PerceptronDetails):
    """The details of a perceptron whose weights are few enough to show, for unscaled inputs."""

    inputs: list[str]
    weights: list[list[float]]
    """A row for each unit."""
    bias: list[float]


class Perceptron(Learner):
    """One layer of units, trained row by row with the perceptron rule or by gradient descent."""

    type: Literal["perceptron"]
    unit: Literal["step", "sigmoid"] = "step"
    """A step unit fires when w·x + b >= 0."""
    loss: Literal["cross_entropy", "squared"] = "cross_entropy"
    """What sigmoid units descend. `squared` is the textbook's rule, with the factor h(1 − h)."""
    multiclass: Literal["joint", "separate"] = "joint"
    """With step units and three classes or more, a mistake moves the right and the chosen class's
    weights (`joint`), or each class has a unit against the rest, as sigmoid units always do."""
    epochs: int = Field(100, ge=1, le=100_000)
    """The most passes. Step units stop sooner, after a pass with no update."""
    patience: int | None = Field(None, ge=1, le=100_000)
    """Stop once the total error has stayed the same for this many passes in a row."""
    rate: float | None = Field(None, ge=1e-12, le=1e6)
    """By default 1 for step units and 0.05 for sigmoid units."""
    decay: float = Field(0, ge=0, le=1e6)
    """After t passes the rate is rate / (1 + decay·t)."""
    min_rate: float | None = Field(None, ge=0)
    """Stop when the rate has decayed below this: by default a hundredth of `rate`."""
    shuffle: bool = True
    """Take the rows in a new random order in each pass, instead of as listed."""
    keep: Literal["auto", "averaged", "pocket", "last"] = "auto"
    """The weights to keep: their mean over all steps, those that ended a pass with the fewest
    errors, or the last. `auto` is `last` after convergence and `averaged` otherwise."""

    tasks = ("classification", "multilabel")
    resumes = ("unit", "multiclass")

    def estimate(self, shape: Shape) -> Estimate:
        if self.min_rate is not None and self.min_rate > self._rate:
            raise Refusal(f"it is above the first rate, {self._rate:g}; lower it", "min_rate")
        if self.loss == "squared" and self.unit == "step":
            raise Refusal("a step unit descends no loss; set `unit` to `sigmoid`", "loss")
        units = _units(shape)
        row_seconds = units * (shape.inputs * 0.2e-9 + (30e-9 if self.unit == "sigmoid" else 8e-9))
        fit_seconds = self.epochs * (3 * shape.rows * row_seconds + 1e-5)
        memory = (
            64 * units * (shape.inputs + 16) + (4 + 8 * units) * shape.rows + 1000 * self.epochs
        )
        return Estimate(fit_seconds, row_seconds, memory)

    def fit(self, problem: Problem, session: Session) -> Fitted:
        from core.learning.perceptron import kernels

        inputs, units = problem.train.inputs, _units(problem.shape)
        rows, width = inputs.shape
        targets = problem.train.targets.reshape(rows, -1)
        state = np.array([self._first_state(units > targets.shape[1], session)], kernels.STATE)
        weights = np.zeros((kernels.PLANES, units, kernels.padded(width)))
        if problem.start:
            weights[kernels.CURRENT, :, :width] = problem.start.arrays["weights"]
            weights[kernels.CURRENT, :, width] = problem.start.arrays["bias"]
        costs = self.class_weights(problem)
        costs = np.ones(units + 1) if costs is None else costs
        log = np.zeros((self.epochs + 1, kernels.LOG_COLUMNS))
        order, nets = np.arange(rows, dtype=np.int32), np.empty(units)
        budget = 1 + _PRODUCTS_IN_A_CALL // (units * (width + 50))
        random = np.random.default_rng(session.seed) if problem.augment else None
        done, epochs = False, 0
        while not done:
            if problem.augment and random:
                position = int(state["position"][0])
                inputs = inputs if position else problem.augment(random)
                visits = min(budget, rows - position)
            else:
                visits = budget
            recorded = epochs
            done, epochs, stop, updates, best = kernels.advance(
                inputs, targets, costs, order, weights, nets, state, log, visits
            )
            if session.record:
                for epoch in self._history(log, range(recorded, epochs), rows):
                    session.record(epoch)
            session.report(epochs / self.epochs)
        kept = self.keep
        if kept == "auto":
            kept = "last" if stop == kernels.CONVERGED else "averaged"
        plane = {"last": kernels.LAST, "averaged": kernels.AVERAGED, "pocket": kernels.POCKET}[kept]
        details = {
            "stopped": _STOPS[stop],
            "converged": stop == kernels.CONVERGED,
            "epochs": epochs,
            "updates": updates,
            "kept": kept,
            "kept_epoch": best + 1 if kept == "pocket" else epochs,
            "task": problem.shape.task,
        }
        arrays = {"weights": weights[plane, :, :width], "bias": weights[plane, :, width]}
        return Fitted(arrays, details)

    def predict(self, fitted: Fitted, inputs: Matrix, session: Session) -> Targets:
        nets = _net_inputs(fitted, inputs)
        if fitted.details["task"] == "multilabel":
            return (nets >= 0).astype(np.int32)
        return (nets[:, 0] >= 0 if nets.shape[1] == 1 else nets.argmax(axis=1)).astype(np.int32)

    def probabilities(self, fitted: Fitted, inputs: Matrix, session: Session) -> Matrix | None:
        if self.unit == "step":
            return None
        nets = _net_inputs(fitted, inputs)
        if fitted.details["task"] == "multilabel":
            return np.asarray(np.exp(-np.logaddexp(0, -nets)))
        logs = -np.logaddexp(0, np.hstack([nets, -nets]) if nets.shape[1] == 1 else -nets)
        return np.asarray(np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)))

    def explain(self, fitted: Fitted, problem: Problem) -> PerceptronDetails:
        """The weights are restated for unscaled inputs, to be read beside the user's own rows."""
        if fitted.arrays["weights"].size > _MOST_WEIGHTS_SHOWN:
            return PerceptronDetails(**fitted.details)
        weights = fitted.arrays["weights"] / [column.scale for column in problem.columns]
        bias = fitted.arrays["bias"] - weights @ [column.centre for column in problem.columns]
        names = [column.name for column in problem.columns]
        return PerceptronWeights(
            **fitted.details, inputs=names, weights=weights.tolist(), bias=bias.tolist()
        )

    @property
    def gives_probabilities(self) -> bool:
        return self.unit == "sigmoid"

    @property
    def _rate(self) -> float:
        return self.rate or (1.0 if self.unit == "step" else 0.05)

    def _first_state(self, unit_for_each_class: bool, session: Session) -> tuple[float, ...]:
        """In the order of `kernels.STATE`."""
        sigmoid, rate = self.unit == "sigmoid", self._rate
        joint = unit_for_each_class and not sigmoid and self.multiclass == "joint"
        judge = bool(session.record or self.patience or self.keep == "pocket")
        min_rate = rate / 100 if self.min_rate is None else self.min_rate
        switches = (sigmoid, self.loss == "squared", joint, self.shuffle, judge)
        schedule = (self.epochs, self.patience or 0, rate, self.decay, min_rate)
        return (*switches, *schedule, session.seed, 0, 0, 0, 0, 0, 0, 0, False)

    def _history(self, log: Matrix, epochs: range, rows: int) -> Iterator[Epoch]:
        for epoch in epochs:
            rate, updates, errors, loss, _ = log[epoch].tolist()
            yield Epoch(
                epoch=epoch + 1,
                loss=loss if self.unit == "sigmoid" else errors / rows,
                accuracy=(rows - errors) / rows,
                rate=rate,
                updates=int(updates),
                errors=int(errors),
            )


def _units(shape: Shape) -> int:
    return 1 if shape.task == "classification" and shape.outputs == 2 else shape.outputs


def _net_inputs(fitted: Fitted, inputs: Matrix) -> Matrix:
    from core.learning.perceptron import kernels

    count, width = fitted.arrays["weights"].shape
    if width != inputs.shape[1]:
        raise Refusal(f"the weights are for {width} inputs, not {inputs.shape[1]}")
    weights, nets = np.zeros((count, kernels.padded(width))), np.empty((len(inputs), count))
    weights[:, :width], weights[:, width] = fitted.arrays["weights"], fitted.arrays["bias"]
    kernels.all_net_inputs(weights, np.ascontiguousarray(inputs, np.float32), nets)
    return nets
