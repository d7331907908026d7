"""The `compare` job. A shard is a run of fits; one more, once they are all in, refits the best."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import Field, RootModel, ValidationError

from core.base.context import Context, Inputs, Report
from core.base.errors import Refusal
from core.base.shards import Counted, Entry, Shard
from core.base.values import Name, Output, faults_of
from core.data import source
from core.jobs.kind import Enumeration
from core.jobs.training import train_and_store, training_seconds
from core.jobs.training_result import TrainResult
from core.jobs.training_split import Split, TrainingParams, split_examples
from core.learning.folds import (
    MAX_FOLDS,
    CrossValidation,
    FoldScores,
    batches_of,
    fold_seconds,
    summarised,
)
from core.learning.learner import Epoch, Learner
from core.learning.pipeline import AnyLearner, Pipeline, learner_from_json, pipeline_for
from core.learning.threads import stage
from linsep import codec
from linsep.codec import Json

MAX_CANDIDATES = 500
SHARD_SECONDS = 0.5
"""For each thread. A shard loads the rows anew, which a shorter one would not repay."""
_BATCHES_FOR_EACH_THREAD = 2
_REFIT = "refit"

Score = Literal["accuracy", "balanced_accuracy", "log_loss", "rmse"]


class CompareParams(TrainingParams):
    models: list[AnyLearner] = Field(min_length=1, max_length=MAX_CANDIDATES)
    grid: dict[Name, Annotated[list[Any], Field(min_length=1)]] = Field({}, max_length=20)
    """Values to try for settings, as `{"hidden": [[2], [8]]}`. Each model is tried with every
    combination of those that its type has."""
    folds: int = Field(5, ge=2, le=MAX_FOLDS)
    score: Score | None = None
    """What the best candidate is best in: by default `accuracy`, or for regression `rmse`."""


class Candidate(Output):
    model: str
    settings: dict[str, Any]
    cross_validation: CrossValidation | None
    error: str | None
    """Why it has no scores, such as that its training diverged."""


class CompareResult(TrainResult):
    """That of a `train` job for the best candidate, with the comparison."""

    score: Score
    best: int
    """Its position in `candidates`. Of equals, the first."""
    candidates: list[Candidate]


class Compare(Enumeration[CompareParams]):
    """Cross-validates models on the same folds, and trains, tests and stores the best."""

    name = "compare"
    params = CompareParams
    results = (CompareResult,)
    rows = (Epoch,)
    slow_lane = "train"
    examples = {
        "How many hidden units does the restaurant need?": {
            "dataset": "restaurant-300",
            "models": [{"type": "mlp", "weight_decay": 0.1, "epochs": 100}],
            "grid": {"hidden": [[], [2], [4], [16]]},
        },
        "Which model suits the majority of 9 inputs?": {
            "dataset": "majority-9",
            "models": [{"type": name} for name in ("tree", "knn", "perceptron")],
        },
    }

    def cost(self, params: CompareParams, inputs: Inputs) -> float:
        pipelines, (train, test) = _pipelines(params, inputs), params.sizes(inputs)
        refit = max(training_seconds(each, train, test, inputs) for each in pipelines)
        return refit + sum(_batch_seconds(params, pipelines, inputs).values())

    def run(self, params: CompareParams, context: Context) -> CompareResult:
        pipelines = _pipelines(params, context)
        split = split_examples(params, pipelines[0].shape.task, context)
        fits = range(params.folds * len(pipelines))
        share = len(fits) / (len(fits) + 1)
        report = stage(context.report, 0, share)
        found = split.fold_scores(pipelines, params.folds, fits, params.seed, context, report)
        return _refit(params, pipelines, found, split, context, stage(context.report, share, 1))

    def plan(self, params: CompareParams, context: Context) -> list[Shard]:
        shards, first, count, seconds = list[Shard](), 0, 0, 0.0
        batches = _batch_seconds(params, _pipelines(params, context), context)
        for stop, more in batches.items():
            count, seconds = count + 1, seconds + more
            is_full = seconds >= SHARD_SECONDS * context.threads
            is_full &= count >= _BATCHES_FOR_EACH_THREAD * context.threads
            if is_full or stop == next(reversed(batches)):
                shards.append(Shard({"fits": [first, stop]}, seconds))
                first, count, seconds = stop, 0, 0.0
        return shards if len(shards) > 1 else []

    def count(self, params: CompareParams, shard: Shard, context: Context) -> Counted:
        pipelines, report = _pipelines(params, context), context.report
        split = split_examples(params, pipelines[0].shape.task, context)
        if _REFIT in shard.definition:
            result = _refit(params, pipelines, shard.definition[_REFIT], split, context, report)
            return Counted(Entry({_REFIT: result.best}, _as_stored(result.model_dump())))
        fits = range(*shard.definition["fits"])
        found = split.fold_scores(pipelines, params.folds, fits, params.seed, context, report)
        return Counted(Entry(shard.definition, _as_stored(found)))

    def next_round(
        self, params: CompareParams, entries: Iterable[Entry], context: Context
    ) -> Counted:
        found, results = _ledger(params, entries)
        if results:
            return Counted(None)
        pipelines, (train, test) = _pipelines(params, context), params.sizes(context)
        best = _best(_candidates(params, found), _score(params, pipelines))
        seconds = training_seconds(pipelines[best], train, test, context)
        return Counted(None, [Shard({_REFIT: found}, seconds)])

    def merge(self, params: CompareParams, entries: Iterable[Entry]) -> RootModel[Json]:
        """The `CompareResult` as it is stored, since a ledger's decimals equal no double."""
        found, results = _ledger(params, entries)
        if len(results) != 1:
            raise Refusal("the best candidate should be refitted exactly once")
        result, candidates = CompareResult.model_validate(results[0]), _candidates(params, found)
        best = _best(candidates, result.score)
        result = result.model_copy(update={"candidates": candidates, "best": best})
        return RootModel(_as_stored(result.model_dump()))


def _as_stored(value: Json) -> Json:
    return codec.loads(codec.dumps(value))


def _ledger(params: CompareParams, entries: Iterable[Entry]) -> tuple[list[FoldScores], list[Json]]:
    """Every fit's scores in order, and the result of any refit."""
    entries, found = list(entries), list[tuple[int, FoldScores]]()
    for entry in entries:
        if _REFIT not in entry.shard:
            found += enumerate(entry.share, entry.shard["fits"][0])
    found.sort(key=lambda pair: pair[0])
    if [index for index, _ in found] != list(range(params.folds * len(_learners(params)))):
        raise Refusal("the shards should fit each candidate on each fold exactly once")
    return [scores for _, scores in found], [e.share for e in entries if _REFIT in e.shard]


def _learners(params: CompareParams) -> list[tuple[Learner, str]]:
    """Each candidate, and the field of the model that it comes from."""
    settings = [type(model).model_fields.keys() - {"type"} for model in params.models]
    for name in params.grid.keys() - set().union(*settings):
        raise Refusal("none of the models has this setting; check its spelling", f"grid.{name}")
    grids = [{name: each for name, each in params.grid.items() if name in own} for own in settings]
    if (count := sum(math.prod(map(len, grid.values())) for grid in grids)) > MAX_CANDIDATES:
        message = f"this is {count:,} candidates, and a job may have {MAX_CANDIDATES}; try fewer"
        raise Refusal(message, "grid")
    learners = []
    for index, (model, grid) in enumerate(zip(params.models, grids, strict=True)):
        for values in product(*grid.values()):
            asked = model.model_dump() | dict(zip(grid, values, strict=True))
            try:
                learners.append((learner_from_json(asked), f"models[{index}]"))
            except ValidationError as error:
                fault = faults_of(error, asked)[0]
                name = str(error.errors()[0]["loc"][1])
                raise Refusal(
                    f"{codec.dumps(asked[name])[:80]} {fault.message}", f"grid.{name}"
                ) from None
    return learners


def _pipelines(params: CompareParams, inputs: Inputs) -> list[Pipeline]:
    data = source.describe(params.dataset, inputs, "dataset")
    pipelines = [pipeline_for(*candidate, params, data) for candidate in _learners(params)]
    _score(params, pipelines)
    return pipelines


def _score(params: CompareParams, pipelines: Sequence[Pipeline]) -> Score:
    is_regression = pipelines[0].shape.task == "regression"
    score = params.score or ("rmse" if is_regression else "accuracy")
    if is_regression != (score == "rmse"):
        raise Refusal("`rmse` is the score for regression, and the others are for classes", "score")
    for each in pipelines if score == "log_loss" else ():
        if not each.learner.gives_probabilities:
            raise Refusal(f"{each.field} gives no probabilities; choose by `accuracy`", "score")
    return score


def _batch_seconds(
    params: CompareParams, pipelines: Sequence[Pipeline], inputs: Inputs
) -> dict[int, float]:
    """By the number of the fit that follows it, the estimate for each batch of fits."""
    (train, _), count = params.sizes(inputs), len(pipelines)
    fits = [fold_seconds(each, train, params.folds) for each in pipelines]
    batches = batches_of(pipelines, range(count))
    of_fold = {batch[-1] + 1: max(fits[index] for index in batch) for batch in batches}
    return {
        fold * count + stop: seconds
        for fold in range(params.folds)
        for stop, seconds in of_fold.items()
    }


def _candidates(params: CompareParams, found: Sequence[FoldScores]) -> list[Candidate]:
    """Raises the first one's `Refusal` if all have failed."""
    learners, candidates, refusals = _learners(params), [], []
    for index, (learner, _) in enumerate(learners):
        validation = error = None
        try:
            validation = summarised(found[index :: len(learners)])
        except Refusal as refusal:
            refusals.append(refusal)
            error = refusal.message
        named: Json = {"model": learner.type, "settings": learner.model_dump()}
        candidates.append(Candidate(**named, cross_validation=validation, error=error))
    if len(refusals) == len(learners):
        raise refusals[0]
    return candidates


def score_of(validation: CrossValidation, score: Score) -> float:
    return float(getattr(validation, score if score == "balanced_accuracy" else f"mean_{score}"))


def _best(candidates: Sequence[Candidate], score: Score) -> int:
    sign = -1 if score.endswith("accuracy") else 1
    # Rounded, so that the order of adding up equal scores decides nothing.
    return min(
        (sign * float(f"{score_of(each.cross_validation, score):.12g}"), index)
        for index, each in enumerate(candidates)
        if each.cross_validation
    )[1]


def _refit(
    params: CompareParams,
    pipelines: Sequence[Pipeline],
    found: Sequence[FoldScores],
    split: Split,
    context: Context,
    report: Report,
) -> CompareResult:
    candidates, score = _candidates(params, found), _score(params, pipelines)
    best = _best(candidates, score)
    validation = candidates[best].cross_validation
    trained = train_and_store(params, pipelines[best], split, context, report, validation)
    return CompareResult(**vars(trained), score=score, best=best, candidates=candidates)


KIND = Compare()
