"""The `train` job."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output
from core.data import source
from core.data.dataset import Label, Values
from core.jobs.kind import Kind
from core.learning import scores
from core.learning.images.framing import SAMPLE, framing_of
from core.learning.knn.learner import KnnDetails
from core.learning.learner import Epoch, Estimate, Examples, Session, Targets, Task
from core.learning.model import HISTORY, Model, epochs_to_array, fit_model
from core.learning.neural.learner import NetworkDetails
from core.learning.perceptron.learner import PerceptronDetails, PerceptronWeights
from core.learning.pipeline import (
    USUAL_TEST_FRACTION,
    AnyLearner,
    LearningParams,
    Pipeline,
    load_examples,
    pipeline_for,
)
from core.learning.splits import RawExamples, hold_out, part_size
from core.learning.svm.learner import SvmDetails
from core.learning.targets import TargetEncoder
from core.learning.threads import stage
from core.learning.tree.learner import TreeDetails
from linsep.codec import Json

_PAUSE_SECONDS = 0.25


class History:
    """Each `emit` is a transaction, so epochs that come faster than the pause go out together."""

    def __init__(self, emit: Callable[[Sequence[dict[str, Json]]], None]) -> None:
        self.epochs: list[Epoch] = []
        self._emit, self._sent, self._sent_at = emit, 0, time.monotonic()

    def record(self, epoch: Epoch) -> None:
        self.epochs.append(epoch)
        self.send_if_due()

    def send_if_due(self) -> None:
        if time.monotonic() - self._sent_at >= _PAUSE_SECONDS:
            self.send()

    def send(self) -> None:
        if waiting := self.epochs[self._sent :]:
            self._emit([epoch.model_dump() for epoch in waiting])
            self._sent, self._sent_at = len(self.epochs), time.monotonic()


_FEWEST_ROWS_TO_SPLIT = 30
_FEWEST_SCORED_ROWS = 500
_SCORING_SHARE, _SCORING_SECONDS = 0.03, 0.5
"""Scoring the training rows may take this share of the fit and test, or these seconds."""

Details = (
    PerceptronWeights | PerceptronDetails | NetworkDetails | SvmDetails | KnnDetails | TreeDetails
)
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
    details: Details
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
        pipeline, train, test = _pipeline(params, inputs)
        pipeline.spare_memory(inputs.limits, loaded=pipeline.shape.rows, train=train, test=test)
        estimate = pipeline.estimate(train)
        scored = test + _rows_to_score(estimate, train, test)
        return estimate.fit_seconds + estimate.predict_seconds * scored

    def run(self, params: TrainParams, context: Context) -> TrainResult:
        pipeline, train_rows, test_rows = _pipeline(params, context)
        target_encoder, train, test, seen = split_examples(params, context)
        pipeline = pipeline.knowing(target_encoder)
        memory = pipeline.spare_memory(
            context.limits, loaded=pipeline.shape.rows, train=train_rows, test=test_rows
        )
        estimate, history = pipeline.estimate(train_rows), History(context.emit)
        fit_share = 1 / (1 + estimate.predict_seconds * test_rows / estimate.fit_seconds)

        def report(progress: float | None = None, /) -> None:
            context.report(progress and fit_share * progress)
            history.send_if_due()

        session = Session(params.seed, context.threads, memory, report, history.record)
        began = time.perf_counter()
        try:
            model, problem = fit_model(pipeline, target_encoder, train, session)
        except Refusal:
            history.send()
            raise
        fitted_at = time.perf_counter()
        context.report(fit_share)
        history.send()

        session = replace(session, report=stage(context.report, fit_share, 1))
        sample = _rows_to_score(estimate, problem.shape.rows, test_rows)
        on_train, on_test = _outcomes(model, problem.train, sample, test, session)
        seconds = TrainingSeconds(fit=fitted_at - began, test=time.perf_counter() - fitted_at)
        figures = _figures("train", target_encoder, on_train) | _figures(
            "test", target_encoder, on_test
        )
        notes = {
            **figures,
            "epochs": len(history.epochs),
            "framing": _framing(train.values, pipeline.layout.image),
        }
        return TrainResult(
            model_id=context.save_model(
                model.to_artifact(notes, {HISTORY: epochs_to_array(history.epochs)})
            ),
            task=target_encoder.task,
            train_rows=problem.shape.rows,
            validation_rows=len(train) - problem.shape.rows,
            test_rows=test_rows,
            train_sample=sample if sample < problem.shape.rows else None,
            scored_on="test" if on_test else "train",
            history=history.epochs,
            details=params.model.explain(model.fitted, problem),
            seconds=seconds,
            **figures,
            **_breakdown(seen, on_test or on_train),
        )


def _pipeline(params: TrainParams, inputs: Inputs) -> tuple[Pipeline, int, int]:
    """The pipeline, and the numbers of rows to train and to test on."""
    data = source.describe(params.dataset, inputs, "dataset")
    pipeline = pipeline_for(params.model, "model", params, data)
    if params.test is not None:
        return pipeline, data.rows, params.given_test_rows(data, inputs)
    fraction = params.test_fraction
    if fraction is None:
        fraction = USUAL_TEST_FRACTION if data.rows >= _FEWEST_ROWS_TO_SPLIT else 0
    held = part_size(data.rows, fraction)
    return pipeline, data.rows - held, held


def split_examples(
    params: TrainParams, context: Context
) -> tuple[TargetEncoder, RawExamples, RawExamples | None, TargetEncoder]:
    """As `load_examples`, with the rows divided for training and testing as the seed says."""
    pipeline, _, test_rows = _pipeline(params, context)
    target_encoder, table, test, seen = load_examples(params, pipeline, context)
    return target_encoder, *hold_out(table, test, test_rows, params.seed), seen


def _rows_to_score(estimate: Estimate, train: int, test: int) -> int:
    seconds = _SCORING_SHARE * (estimate.fit_seconds + estimate.predict_seconds * test)
    affordable = int(max(seconds, _SCORING_SECONDS) / estimate.predict_seconds)
    return min(train, max(affordable, _FEWEST_SCORED_ROWS))


def _outcomes(
    model: Model, train: Examples, sample: int, test: RawExamples | None, session: Session
) -> tuple[Outcome, Outcome | None]:
    inputs, targets = train.inputs, model.target_encoder.decode(train.targets)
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
    on_train = model.answers(inputs, replace(session, report=stage(session.report, 0, 0)))
    return (on_train, targets), (model.answers(tested, session), test.targets)


def _framing(values: Values, image: tuple[int, int] | None) -> Json:
    """How the images are drawn, so that a picture can be drawn alike. A missing pixel is 0."""
    sample = values[:: 1 + len(values) // SAMPLE]
    return image and framing_of(np.nan_to_num(sample), image).model_dump()


def _figures(rows: str, target_encoder: TargetEncoder, outcome: Outcome | None) -> dict[str, Json]:
    accuracy, error = None, None
    if outcome and target_encoder.task == "regression":
        error = scores.regression_error(*outcome).model_dump()
    elif outcome:
        accuracy = scores.accuracy(*outcome)
    return {f"{rows}_accuracy": accuracy, f"{rows}_error": error}


def _breakdown(target_encoder: TargetEncoder, outcome: Outcome) -> dict[str, Json]:
    answers, targets = outcome
    classes = list(target_encoder.classes[0]) if target_encoder.task == "classification" else []
    several = target_encoder.task == "multilabel"
    return {
        "classes": classes,
        "confusion_matrix": scores.confusion_matrix(*outcome, len(classes)) if classes else None,
        "output_accuracies": (answers == targets).mean(axis=0).tolist() if several else None,
    }


KIND = Train()
