"""Cross-validation: each candidate is fitted without each fold in turn, and scored on that fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean, stdev

import numpy as np

from core.base.context import Report
from core.base.errors import Refusal
from core.base.values import Output
from core.learning import scores
from core.learning.learner import Matrix, Session, Targets
from core.learning.model import Prepared, preparation, prepare
from core.learning.pipeline import Pipeline
from core.learning.splits import RawExamples, fold_numbers
from core.learning.targets import TargetEncoder
from core.learning.threads import run_tasks
from linsep.codec import Json

MAX_FOLDS = 100
_FIT_OVERHEAD_SECONDS = 5e-4
_MOST_SHARED_OUTPUTS = 200
FoldScores = dict[str, Json]
"""One fit's scores by name, or else the `error` that stopped it and its `field`."""


class CrossValidation(Output):
    """Means over the folds, and sample deviations. What the task or the model lacks is null."""

    folds: int
    scores: list[float]
    """Each fold's accuracy, or for regression its RMSE."""
    mean_accuracy: float | None = None
    std_accuracy: float | None = None
    baseline_accuracy: float | None = None
    balanced_accuracy: float | None = None
    """Over the answers of all folds together, since a fold may have no row of a rare class."""
    mean_log_loss: float | None = None
    std_log_loss: float | None = None
    mean_rmse: float | None = None
    std_rmse: float | None = None
    baseline_rmse: float | None = None


def summarised(folds: Sequence[Mapping[str, Json]]) -> CrossValidation:
    """Raises the `Refusal` of any fit that failed."""
    for fold in folds:
        if "error" in fold:
            raise Refusal(fold["error"], fold["field"])
    lists = {name: [float(f[name]) for f in folds] for name, v in folds[0].items() if v is not None}
    main = "rmse" if "rmse" in lists else "accuracy"
    figures = {f"baseline_{main}": fmean(lists["baseline"])}
    for name in lists.keys() & {main, "log_loss"}:
        figures |= {f"mean_{name}": fmean(lists[name]), f"std_{name}": stdev(lists[name])}
    if "balanced_part" in lists:
        figures["balanced_accuracy"] = min(sum(lists["balanced_part"]), 1)
    return CrossValidation(folds=len(folds), scores=lists[main], **figures)


def fold_seconds(pipeline: Pipeline, rows: int, folds: int) -> float:
    """The estimate for one fit and its test."""
    if folds > rows:
        raise Refusal(f"there are only {rows} training rows; ask for at most as many", "folds")
    held = -(-rows // folds)
    estimate = pipeline.estimate(rows - held)
    return _FIT_OVERHEAD_SECONDS + estimate.fit_seconds + held * estimate.predict_seconds


def batches_of(pipelines: Sequence[Pipeline], fits: range) -> list[list[int]]:
    """Each fit alone, but for those of one fold and type that share the work of answering."""

    def key(index: int) -> object:
        number, candidate = divmod(index, len(pipelines))
        learner, shape = pipelines[candidate].learner, pipelines[candidate].shape
        if not learner.shares_answers or shape.augmented:
            return index
        return number, learner.type, candidate * shape.outputs // _MOST_SHARED_OUTPUTS

    return [list(batch) for _, batch in groupby(fits, key)]


@dataclass(frozen=True)
class _Fold:
    prepared: Prepared
    inputs: Matrix
    targets: Targets
    guesses: Targets


@dataclass(frozen=True)
class Folds:
    """Fit number i is candidate i % len(pipelines), tested on fold i // len(pipelines)."""

    pipelines: Sequence[Pipeline]
    target_encoder: TargetEncoder
    table: RawExamples
    count: int

    def scores(self, fits: range, session: Session) -> list[FoldScores]:
        """The same on any number of threads, and however the fits are divided among calls."""
        table, random = self.table, np.random.default_rng([session.seed, 4])
        numbers = fold_numbers(table.targets, self.count, random, table.groups)
        if numbers.max() + 1 < self.count:
            message = f"there are only {numbers.max() + 1} different training rows; ask for fewer"
            raise Refusal(message, "folds")
        batches = batches_of(self.pipelines, fits)
        workers = self._workers(len(batches), session)
        threads = session.threads if workers == 1 else 1
        shared = replace(
            session, threads=threads, memory_bytes=session.memory_bytes // workers, record=None
        )
        encoded: dict[tuple[int, object], _Fold] = {}

        def fold(number: int, pipeline: Pipeline, own: Session) -> _Fold:
            """Encoded once for all the candidates that take it alike, and then forgotten."""
            key = number, preparation(pipeline, len(table))
            if found := encoded.get(key):
                return found
            for old in list(encoded):
                if old[0] < number:
                    encoded.pop(old, None)
            train, test = table.take(numbers != number), table.take(numbers == number)
            prepared = prepare(pipeline, self.target_encoder, train, own)
            inputs = prepared.encoder.encode(test.values, "dataset")
            found = _Fold(prepared, inputs, test.targets, scores.guesses(train.targets, len(test)))
            return encoded.setdefault(key, found)

        def fit(batch: list[int], report: Report) -> list[FoldScores]:
            own, number = replace(shared, report=report), batch[0] // len(self.pipelines)
            pipelines = [self.pipelines[index % len(self.pipelines)] for index in batch]
            try:
                return self._scored(pipelines, fold(number, pipelines[0], own), own)
            except Refusal as refusal:
                return [{"error": refusal.message, "field": refusal.field}] * len(batch)

        return [
            each for found in run_tasks(fit, batches, workers, session.report) for each in found
        ]

    def _scored(self, pipelines: list[Pipeline], fold: _Fold, session: Session) -> list[FoldScores]:
        fits = [(each.learner, fold.prepared.fit(each, session).fitted) for each in pipelines]
        testing = replace(session, report=lambda _=None: session.report())
        answered = pipelines[0].learner.answer_all(fits, fold.inputs, testing)
        decode = fold.prepared.target_encoder.decode
        return [self._figures(fold, decode(answers), chances) for answers, chances in answered]

    def _figures(self, fold: _Fold, answers: Targets, chances: Matrix | None) -> FoldScores:
        targets = fold.targets
        if self.target_encoder.task == "regression":
            errors = (scores.regression_error(each, targets) for each in (answers, fold.guesses))
            return dict(zip(("rmse", "baseline"), (error.rmse for error in errors), strict=True))
        return {
            "accuracy": scores.accuracy(answers, targets),
            "baseline": scores.accuracy(fold.guesses, targets),
            "balanced_part": scores.balanced_accuracy(answers, targets, self.table.targets),
            "log_loss": scores.log_loss(chances, targets),
        }

    def _workers(self, fits: int, session: Session) -> int:
        """As many fits run at once as there are threads and memory for."""
        rows = len(self.table)
        widths = {preparation(each, rows): each.layout.width for each in self.pipelines}
        data = 2 * len(widths) * self.table.values.nbytes + 4 * rows * sum(widths.values())
        model = max(each.estimate(rows).memory_bytes for each in self.pipelines)
        return max(1, min(session.threads, fits, session.memory_bytes // (data + model)))
