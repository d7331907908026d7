"""The `train` job."""

from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name
from core.data import source
from core.jobs.kind import Kind
from core.jobs.training import train_and_store, training_seconds
from core.jobs.training_result import TrainResult
from core.jobs.training_split import TrainingParams, resumed_split, split_examples
from core.learning.folds import MAX_FOLDS, fold_seconds, summarised
from core.learning.learner import Epoch
from core.learning.pipeline import AnyLearner, Pipeline, pipeline_for
from core.learning.resuming import resumed_pipeline
from core.learning.threads import stage


class TrainParams(TrainingParams):
    model: AnyLearner | None = None
    """Required, unless `start_from` is to go on with its own settings."""
    folds: int | None = Field(None, ge=2, le=MAX_FOLDS)
    """Also cross-validate, on this many folds of the training rows."""
    start_from: Name | None = None
    """The id of a stored perceptron or network, whose weights and encoding to go on from."""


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
        pipeline, (train, test) = _pipeline(params, inputs), params.sizes(inputs)
        folds = params.folds * fold_seconds(pipeline, train, params.folds) if params.folds else 0
        return folds + training_seconds(pipeline, train, test, inputs)

    def run(self, params: TrainParams, context: Context) -> TrainResult:
        pipeline, folds, validation = _pipeline(params, context), params.folds or 0, None
        if params.start_from:
            split = resumed_split(params, params.start_from, context)
        else:
            split = split_examples(params, pipeline.shape.task, context)
        share = folds / (folds + 1)
        if folds:
            report = stage(context.report, 0, share)
            found = split.fold_scores([pipeline], folds, range(folds), params.seed, context, report)
            validation = summarised(found)
        report = stage(context.report, share, 1)
        return train_and_store(
            params, pipeline, split, context, report, validation, params.start_from
        )


def _pipeline(params: TrainParams, inputs: Inputs) -> Pipeline:
    if params.start_from and params.folds:
        message = "the stored model may have learnt the rows of every fold; leave it out"
        raise Refusal(message, "folds")
    if params.start_from:
        return resumed_pipeline(params.start_from, params.model, params, inputs)
    if params.model is None:
        raise Refusal("is required", "model")
    data = source.describe(params.dataset, inputs, "dataset")
    return pipeline_for(params.model, "model", params, data)


KIND = Train()
