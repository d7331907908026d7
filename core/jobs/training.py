"""What `train` and `compare` share: dividing the rows, and fitting, scoring and storing a model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import numpy as np
from pydantic import Field

from core.base.artifacts import Arrays, Artifact
from core.base.context import Context, Inputs, Report
from core.base.errors import Refusal
from core.base.values import Output
from core.data import source
from core.data.dataset import Label, Values
from core.learning import scores
from core.learning.folds import CrossValidation, Folds
from core.learning.images.framing import SAMPLE, framing_of
from core.learning.knn.learner import KnnDetails
from core.learning.learner import Epoch, Estimate, Examples, Session, Task
from core.learning.model import HELD_OUT, HISTORY, SEEN, Model, epochs_to_array, prepare
from core.learning.neural.learner import NetworkDetails
from core.learning.perceptron.learner import PerceptronDetails, PerceptronWeights
from core.learning.pipeline import USUAL_TEST_FRACTION, LearningParams, Pipeline, load_examples
from core.learning.resuming import resumed_examples, unseen_split
from core.learning.scores import Outcome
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


class TrainingParams(LearningParams):
    test_fraction: float | None = Field(None, ge=0, lt=1)
    """The share of `dataset` to test on, with each class in proportion; 0 trains on all of it.
    By default 0.2, or 0 if there are fewer than 30 rows."""

    def fraction(self, rows: int) -> float:
        if self.test is not None or self.test_fraction is not None:
            return self.test_fraction or 0
        return USUAL_TEST_FRACTION if rows >= _FEWEST_ROWS_TO_SPLIT else 0

    def sizes(self, inputs: Inputs) -> tuple[int, int]:
        """About how many rows there are to train and to test on."""
        data = source.describe(self.dataset, inputs, "dataset")
        held = part_size(data.rows, self.fraction(data.rows))
        return data.rows - held, held or self.given_test_rows(data, inputs)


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
    """The rows behind each score whose name starts with neither `train` nor `test`."""
    history: list[Epoch]
    details: Details
    """The model type's own: why it stopped, a perceptron's weights, a tree's nodes."""
    seconds: TrainingSeconds
    settings: dict[str, Any] | None = None
    """The model's, with its `type`."""
    copies: int = 0
    """Rows that repeat another beyond coincidence, and were kept on its side of every split."""
    test_interval: list[float] | None = None
    """A 95% interval for `test_accuracy`, or for the test's RMSE."""
    baseline_accuracy: float | None = None
    """That of always guessing the commonest class of the training rows."""
    baseline_error: scores.RegressionError | None = None
    """That of always guessing the mean of the training rows."""
    balanced_accuracy: float | None = None
    """The mean of the classes' recalls, in which a rare class counts as much as a common one."""
    class_scores: list[scores.ClassScore] | None = None
    log_loss: float | None = None
    """Null if the model gives no probabilities."""
    cross_validation: CrossValidation | None = None
    """Within the training rows, if `folds` was given."""


@dataclass(frozen=True)
class Split:
    target_encoder: TargetEncoder
    train: RawExamples
    test: RawExamples | None
    tested_classes: TargetEncoder
    """The encoder, with any classes that only the test set has."""
    start: tuple[Artifact, Model] | None = None
    """The model to go on from."""

    def spare_memory(self, pipeline: Pipeline, context: Context) -> int:
        sizes = {"train": len(self.train), "test": len(self.test or ())}
        return pipeline.spare_memory(context.limits, loaded=pipeline.shape.rows, **sizes)

    def fold_scores(
        self,
        pipelines: Sequence[Pipeline],
        folds: int,
        fits: range,
        seed: int,
        context: Context,
        report: Report,
    ) -> list[dict[str, Json]]:
        pipelines = [each.knowing(self.target_encoder) for each in pipelines]
        memory = min(self.spare_memory(each, context) for each in pipelines)
        session = Session(seed, context.threads, memory, report)
        return Folds(pipelines, self.target_encoder, self.train, folds).scores(fits, session)


def split_examples(
    params: TrainingParams, task: Task, context: Context, *, copies: bool = True
) -> Split:
    """The rows to train and to test on, as the seed says. `copies` keeps copies together."""
    target_encoder, table, test, seen = load_examples(params, task, context)
    held = part_size(len(table), params.fraction(len(table)))
    table = table.with_copies() if copies else table
    return Split(target_encoder, *hold_out(table, test, held, params.seed), seen)


def resumed_split(params: TrainingParams, model_id: str, context: Context) -> Split:
    """No row that the stored model has learnt is picked for testing."""
    stored = context.load("model", model_id)
    model = Model.from_artifact(stored)
    table, test, seen = resumed_examples(stored, model, params, context)
    table, fraction = table.with_copies(), params.fraction(len(table))
    # An older model has no record of its rows, so only the user can say that these are new.
    if fraction and (SEEN in stored.arrays or params.test_fraction):
        table, test = unseen_split(stored, table, fraction, params.seed)
    return Split(model.target_encoder, table, test, seen, (stored, model))


def training_seconds(pipeline: Pipeline, train: int, test: int, inputs: Inputs) -> float:
    """The estimate for `train_and_store`. Refuses what would not fit the memory."""
    pipeline.spare_memory(inputs.limits, loaded=pipeline.shape.rows, train=train, test=test)
    estimate = pipeline.estimate(train)
    scored = test + _rows_to_score(estimate, train, test)
    return estimate.fit_seconds + estimate.predict_seconds * scored


def train_and_store(
    params: TrainingParams,
    pipeline: Pipeline,
    split: Split,
    context: Context,
    report: Report,
    validation: CrossValidation | None,
    start_from: str | None = None,
) -> TrainResult:
    pipeline, train, test = pipeline.knowing(split.target_encoder), split.train, split.test
    estimate, test_rows = pipeline.estimate(len(train)), len(test or ())
    fit_share = 1 / (1 + estimate.predict_seconds * test_rows / estimate.fit_seconds)
    history = History(context.emit)

    def report_fit(progress: float | None = None, /) -> None:
        report(progress and fit_share * progress)
        history.send_if_due()

    memory, began = split.spare_memory(pipeline, context), time.perf_counter()
    session = Session(params.seed, context.threads, memory, report_fit, history.record)
    try:
        start = split.start[1] if split.start else None
        prepared = prepare(pipeline, split.target_encoder, train, session, start)
        model, problem = prepared.fit(pipeline, session), prepared.problem
    except Refusal:
        history.send()
        raise
    fitted_at = time.perf_counter()
    report(fit_share)
    history.send()

    session = replace(session, report=stage(report, fit_share, 1))
    sample = _rows_to_score(estimate, problem.shape.rows, test_rows)
    on_train, on_test = _outcomes(model, problem.train, sample, test, session)
    seconds = TrainingSeconds(fit=fitted_at - began, test=time.perf_counter() - fitted_at)
    figures = _figures(split, on_train, on_test)
    figures["cross_validation"] = validation and validation.model_dump()
    record = {
        **figures,
        **_provenance(params, split, context),
        "start_from": start_from,
        "epochs": len(history.epochs),
        "framing": _framing(train.values, pipeline.layout.image),
    }
    arrays = {HISTORY: epochs_to_array(history.epochs), **_fingerprints(model, split)}
    return TrainResult(
        model_id=context.save_model(model.to_artifact(record, arrays)),
        task=split.target_encoder.task,
        train_rows=problem.shape.rows,
        validation_rows=len(train) - problem.shape.rows,
        test_rows=test_rows,
        train_sample=sample if sample < problem.shape.rows else None,
        history=history.epochs,
        details=cast(Details, pipeline.learner.explain(model.fitted, problem)),
        seconds=seconds,
        settings=pipeline.learner.model_dump(),
        copies=train.copies + (test.copies if test else 0),
        **figures,
        **_breakdown(split.tested_classes, on_test or on_train),
    )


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
        return model.outcome(inputs, targets, session), None
    tested = model.encoder.encode(test.values, "test")
    if sampled:  # A model that is slow to predict may prepare much for each call.
        answers, _, chances = model.outcome(np.concatenate([inputs, tested]), targets, session)
        on_test = Outcome(
            answers[sample:], test.targets, None if chances is None else chances[sample:]
        )
        return Outcome(answers[:sample], targets), on_test
    on_train = model.answers(inputs, replace(session, report=stage(session.report, 0, 0)))
    return Outcome(on_train, targets), model.outcome(tested, test.targets, session)


def _framing(values: Values, image: tuple[int, int] | None) -> Json:
    """How the images are drawn, so that a picture can be drawn alike. A missing pixel is 0."""
    sample = values[:: 1 + len(values) // SAMPLE]
    return image and framing_of(np.nan_to_num(sample), image).model_dump()


def _provenance(params: TrainingParams, split: Split, context: Context) -> dict[str, Json]:
    """Where a model comes from. Rows that were given inline have no name."""
    dataset, test = (it if isinstance(it, str) else None for it in (params.dataset, params.test))
    is_upload = dataset and not source.built_in(dataset, "dataset")
    summary = (context.summary("dataset", dataset) if dataset and is_upload else None) or {}
    return {
        "job_id": context.job_id,
        "dataset": dataset,
        "dataset_name": summary.get("name"),
        "test": test,
        "seed": params.seed,
        "origin": (split.start[0].summary if split.start else summary).get("origin"),
    }


def _fingerprints(model: Model, split: Split) -> Arrays:
    """So that training can go on from the model without testing it on what it has learnt."""
    if not model.learner.resumes:
        return {}
    none, earlier = np.zeros(0, np.uint64), split.start[0].arrays if split.start else {}
    if split.start and SEEN not in earlier:
        return {}
    own = {
        SEEN: split.train.fingerprints(),
        HELD_OUT: split.test.fingerprints() if split.test else none,
    }
    return {name: np.union1d(earlier[name], new) if earlier else new for name, new in own.items()}


def _figures(split: Split, on_train: Outcome, on_test: Outcome | None) -> dict[str, Json]:
    """The scores that are stored with the model."""
    (answers, targets, chances), task = on_test or on_train, split.target_encoder.task
    baseline = Outcome(scores.guesses(split.train.targets, len(targets)), targets)
    figures: dict[str, Json] = {"scored_on": "test" if on_test else "train"}
    for name, outcome in {"train": on_train, "test": on_test, "baseline": baseline}.items():
        figures |= {f"{name}_accuracy": None, f"{name}_error": None}
        if outcome and task == "regression":
            figures[f"{name}_error"] = scores.regression_error(*outcome[:2]).model_dump()
        elif outcome:
            figures[f"{name}_accuracy"] = scores.accuracy(*outcome[:2])
    rows = split.test.independent_rows if split.test else 0
    if task == "regression":
        return figures | {"test_interval": scores.rmse_interval(answers, targets, rows)}
    return figures | {
        "test_interval": on_test and scores.accuracy_interval(figures["test_accuracy"], rows),
        "balanced_accuracy": scores.balanced_accuracy(answers, targets),
        "log_loss": scores.log_loss(chances, targets),
    }


def _breakdown(target_encoder: TargetEncoder, outcome: Outcome) -> dict[str, Json]:
    answers, targets, _ = outcome
    classes = list(target_encoder.classes[0]) if target_encoder.task == "classification" else []
    several = target_encoder.task == "multilabel"
    labels = target_encoder.names if several else classes
    return {
        "classes": classes,
        "confusion_matrix": scores.confusion_matrix(answers, targets, len(classes))
        if classes
        else None,
        "output_accuracies": (answers == targets).mean(axis=0).tolist() if several else None,
        "class_scores": scores.class_scores(answers, targets, labels) if labels else None,
    }
