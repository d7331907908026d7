"""What `train` and `compare` share: fitting, scoring and storing one model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from core.base.artifacts import Arrays
from core.base.context import Context, Inputs, Report
from core.base.errors import Refusal
from core.data import source
from core.data.dataset import Values
from core.jobs.training_result import (
    Details,
    TrainingSeconds,
    TrainResult,
    model_scores,
    scores_by_class,
)
from core.jobs.training_split import Split, TrainingParams
from core.learning.folds import CrossValidation
from core.learning.images.framing import SAMPLE, framing_of
from core.learning.learner import Epoch, Estimate, Examples, Session
from core.learning.model import HELD_OUT, HISTORY, SEEN, Model, epochs_to_array, prepare
from core.learning.pipeline import Pipeline
from core.learning.scores import Outcome
from core.learning.splits import RawExamples
from core.learning.threads import stage
from linsep.codec import Json

_PAUSE_SECONDS = 0.25
_FEWEST_SCORED_ROWS = 500
_SCORING_SHARE, _SCORING_SECONDS = 0.03, 0.5
"""Scoring the training rows may take this share of the fit and test, or these seconds."""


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
    figures = model_scores(split, on_train, on_test)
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
        **scores_by_class(split.tested_classes, on_test or on_train),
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
