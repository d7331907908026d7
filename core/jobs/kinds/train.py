"""The `train` job."""

import time
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output
from core.data import source
from core.data.dataset import Values
from core.data.target import Label
from core.jobs.kind import Kind
from core.learning import scores
from core.learning.goal import Goal, Table
from core.learning.history import HISTORY, History
from core.learning.images.framing import SAMPLE, framing_of
from core.learning.learner import Epoch, Estimate, Examples, Session, Targets, Task
from core.learning.model import Model, fit_model
from core.learning.model_types import AnyLearner
from core.learning.plan import (
    USUAL_TEST_FRACTION,
    LearningParams,
    Plan,
    hold_out,
    load_tables,
    plan_for,
)
from core.learning.splits import part_size
from linsep.codec import Json

_FEWEST_ROWS_TO_SPLIT = 30
_FEWEST_SCORED_ROWS = 500
_SCORING_SHARE, _SCORING_SECONDS = 0.03, 0.5
"""Scoring the training rows may take this share of the fit and test, or these seconds."""

Outcome = tuple[Targets, Targets]
"""Answers, and what they should have been."""


class TrainParams(LearningParams):
    model: AnyLearner
    test_fraction: float | None = Field(None, ge=0, lt=1)
    """The share of `dataset` to test on, with each class in proportion; 0 trains on all of it.
    By default 0.2, or 0 if there are fewer than 30 rows."""


class TrainingSeconds(Output):
    fit: float
    """Encoding and preprocessing included."""
    test: float


class TrainResult(Output):
    model_id: str
    task: Task
    classes: list[Label]
    """In the order of the confusion matrix. Those that only the test set has come last."""
    train_rows: int
    validation_rows: int
    """Held out of training by the model, for early stopping."""
    test_rows: int
    train_accuracy: float | None
    """Null for regression. With several outputs, a row counts if all of them are right."""
    test_accuracy: float | None
    train_sample: int | None
    """If set, the training figures are measured on a random sample of this many rows."""
    train_error: scores.RegressionError | None
    test_error: scores.RegressionError | None
    output_accuracies: list[float] | None
    """For each of several yes-or-no outputs."""
    confusion_matrix: list[list[int]] | None
    """`[actual][predicted]`."""
    scored_on: Literal["test", "train"]
    """The rows behind `confusion_matrix` and `output_accuracies`."""
    history: list[Epoch]
    details: dict[str, Any]
    """The model type's own: why it stopped, a perceptron's weights, a tree's nodes."""
    seconds: TrainingSeconds


class Train(Kind[TrainParams]):
    """Trains a model, tests it and stores it. Its rows are the epochs, as they end."""

    name = "train"
    params = TrainParams
    results = (TrainResult,)
    rows = (Epoch,)
    slow_lane = "train"
    examples = {
        "A perceptron learns the majority of 11 inputs": {
            "dataset": "majority-11",
            "model": {"type": "perceptron"},
        },
        "The textbook's tree for the restaurant": {
            "dataset": "restaurant",
            "model": {"type": "tree"},
        },
        "Nearest neighbours": {"dataset": "majority-11", "model": {"type": "knn", "k": 5}},
        "A support-vector machine": {"dataset": "majority-11", "model": {"type": "svm"}},
        "XOR needs a hidden layer": {"dataset": "xor", "model": {"type": "mlp"}},
    }

    def cost(self, params: TrainParams, inputs: Inputs) -> float:
        plan, train, test = _plan(params, inputs)
        plan.spare_memory(inputs.limits, loaded=plan.shape.rows, train=train, test=test)
        estimate = plan.estimate(train)
        scored = test + _rows_to_score(estimate, train, test)
        return estimate.fit_seconds + estimate.predict_seconds * scored

    def run(self, params: TrainParams, context: Context) -> TrainResult:
        plan, train_rows, test_rows = _plan(params, context)
        goal, train, test, seen = load_tables(params, plan, context)
        plan = plan.knowing(goal)
        memory = plan.spare_memory(
            context.limits, loaded=len(train), train=train_rows, test=test_rows
        )
        train, test = hold_out(train, test, test_rows, params.seed)
        estimate, history = plan.estimate(train_rows), History(context.emit)
        fit_share = 1 / (1 + estimate.predict_seconds * test_rows / estimate.fit_seconds)

        def report_fit(done: float) -> None:
            context.report(fit_share * done)
            history.send_if_due()

        session = Session(params.seed, context.threads, memory, report_fit, history.record)
        began = time.perf_counter()
        try:
            model, problem = fit_model(plan, goal, train, session)
        except Refusal:
            history.send()
            raise
        fitted_at = time.perf_counter()
        context.report(fit_share)
        history.send()

        session = replace(
            session, report=lambda done: context.report(fit_share + (1 - fit_share) * done)
        )
        sample = _rows_to_score(estimate, problem.shape.rows, test_rows)
        on_train, on_test = _outcomes(model, problem.train, sample, test, session)
        seconds = TrainingSeconds(fit=fitted_at - began, test=time.perf_counter() - fitted_at)
        figures = _figures("train", goal, on_train) | _figures("test", goal, on_test)
        notes = {
            **figures,
            "epochs": len(history.epochs),
            "framing": _framing(train.values, plan.layout.image),
        }
        return TrainResult(
            model_id=context.save_model(model.to_artifact(notes, {HISTORY: history.to_array()})),
            task=goal.task,
            train_rows=problem.shape.rows,
            validation_rows=len(train) - problem.shape.rows,
            test_rows=test_rows,
            train_sample=sample if sample < problem.shape.rows else None,
            scored_on="test" if on_test else "train",
            history=history.epochs,
            details=model.learner.explain(model.fitted, problem),
            seconds=seconds,
            **figures,
            **_breakdown(seen, on_test or on_train),
        )


def _plan(params: TrainParams, inputs: Inputs) -> tuple[Plan, int, int]:
    """The plan, and the numbers of rows to train and to test on."""
    data = source.describe(params.dataset, inputs, "dataset")
    plan = plan_for(params.model, "model", params, data)
    if params.test is not None:
        return plan, data.rows, params.given_test_rows(data, inputs)
    fraction = params.test_fraction
    if fraction is None:
        fraction = USUAL_TEST_FRACTION if data.rows >= _FEWEST_ROWS_TO_SPLIT else 0
    held = part_size(data.rows, fraction)
    return plan, data.rows - held, held


def _rows_to_score(estimate: Estimate, train: int, test: int) -> int:
    seconds = _SCORING_SHARE * (estimate.fit_seconds + estimate.predict_seconds * test)
    affordable = int(max(seconds, _SCORING_SECONDS) / estimate.predict_seconds)
    return min(train, max(affordable, _FEWEST_SCORED_ROWS))


def _outcomes(
    model: Model, train: Examples, sample: int, test: Table | None, session: Session
) -> tuple[Outcome, Outcome | None]:
    inputs, targets = train.inputs, model.goal.decode(train.targets)
    sampled = sample < len(inputs)
    if sampled:
        rows = np.random.default_rng(session.seed).choice(len(inputs), sample, replace=False)
        inputs, targets = inputs[rows], targets[rows]
    if test is None:
        return (model.answers(inputs, session), targets), None
    tested = model.encoder.encode(test.values, "test")
    if sampled:  # A model that is slow to predict may prepare much for each call.
        answers = model.answers(np.concatenate([inputs, tested]), session)
        return (answers[:sample], targets), (answers[sample:], test.targets)
    on_train = model.answers(inputs, replace(session, report=lambda _: session.report(0)))
    return (on_train, targets), (model.answers(tested, session), test.targets)


def _framing(values: Values, image: tuple[int, int] | None) -> Json:
    """How the images are drawn, so that a picture can be drawn alike. A missing pixel is 0."""
    sample = values[:: 1 + len(values) // SAMPLE]
    return image and framing_of(np.nan_to_num(sample), image).model_dump()


def _figures(rows: str, goal: Goal, outcome: Outcome | None) -> dict[str, Json]:
    accuracy, error = None, None
    if outcome and goal.task == "regression":
        error = scores.regression_error(*outcome).model_dump()
    elif outcome:
        accuracy = scores.accuracy(*outcome)
    return {f"{rows}_accuracy": accuracy, f"{rows}_error": error}


def _breakdown(goal: Goal, outcome: Outcome) -> dict[str, Json]:
    answers, targets = outcome
    classes = list(goal.classes[0]) if goal.task == "classification" else []
    several = goal.task == "multilabel"
    return {
        "classes": classes,
        "confusion_matrix": scores.confusion_matrix(*outcome, len(classes)) if classes else None,
        "output_accuracies": (answers == targets).mean(axis=0).tolist() if several else None,
    }


KIND = Train()
