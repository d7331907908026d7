"""What training and learning curves settle before they start: task, inputs, time and memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

from pydantic import Field, TypeAdapter, model_validator

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.data import source
from core.data.alignment import column_order, matched
from core.data.dataset import Dataset, numbered_features
from core.data.source import DatasetSource, Description
from core.learning.encoding import Encoding, InputLayout
from core.learning.images.preprocess import Preprocess, square_shape
from core.learning.knn.learner import Knn
from core.learning.learner import Estimate, Learner, Shape, Task, settings_at
from core.learning.neural.learner import LeNet, MultilayerPerceptron
from core.learning.perceptron.learner import Perceptron
from core.learning.splits import RawExamples
from core.learning.svm.learner import Svm
from core.learning.targets import (
    AskedTask,
    TargetEncoder,
    examples_of,
    input_features,
    target_encoder_for,
    task_for,
)
from core.learning.tree.learner import DecisionTree
from linsep.codec import Json
from linsep.limits import Limits

AnyLearner = Annotated[
    Knn | LeNet | MultilayerPerceptron | Perceptron | Svm | DecisionTree,
    Field(discriminator="type"),
]
learner_from_json = TypeAdapter[Learner](AnyLearner).validate_python


USUAL_TEST_FRACTION = 0.2
_MEGABYTE = 2**20
_GUESSED_CLASSES = 20


class LearningParams(Strict):
    """The parameters that `train` and `learning_curve` share."""

    dataset: DatasetSource
    test: DatasetSource | None = None
    """Rows to test on, instead of a part of `dataset`."""
    test_fraction: float | None = Field(None, ge=0, lt=1)
    """The share of `dataset` to test on, with each class in proportion. By default 0.2."""
    task: AskedTask = "auto"
    """`auto` is regression if the data set has no classes."""
    extra_targets: list[Name] = Field([], max_length=1000)
    """Features to predict as further outputs, instead of using them as inputs."""
    encoding: Encoding = Encoding()
    preprocess: Preprocess = Preprocess.model_validate({})
    seed: int = Field(0, ge=0, lt=2**63)

    @model_validator(mode="before")
    @classmethod
    def _labels_may_be_lists(cls, sent: Json) -> Json:
        """Inline labels that are lists are short for extra targets, named y2, y3, …"""
        if not isinstance(sent, dict) or sent.get("extra_targets"):
            return sent
        dataset, names = _spread_labels(sent.get("dataset"), "dataset")
        if not names:
            return sent
        test, _ = _spread_labels(sent.get("test"), "test")
        return sent | {"dataset": dataset, "test": test, "extra_targets": names}

    @model_validator(mode="after")
    def _one_way_to_test(self) -> Self:
        if self.test is not None and self.test_fraction:
            raise ValueError("give `test` or `test_fraction`, not both")
        return self

    def given_test_rows(self, data: Description, inputs: Inputs) -> int:
        """The rows of `test`, or 0."""
        if self.test is None:
            return 0
        test = source.describe(self.test, inputs, "test")
        column_order(test.header, data.header, "test")
        return test.rows


def _spread_labels(sent: Json, field: str) -> tuple[Json, list[str]]:
    match sent:
        case {"rows": [[*first_row], *_] as rows, "labels": [[_, _, *_] as first, *_] as labels}:
            pass
        case _:
            return sent, []
    if len(rows) != len(labels) or not all(
        isinstance(row, list) and isinstance(label, list) and len(label) == len(first)
        for row, label in zip(rows, labels, strict=True)
    ):
        raise ValueError(f"{field} needs a list of {len(first)} labels for each of its rows")
    names = [f"y{number}" for number in range(2, len(first) + 1)]
    given = sent.get("features") or [feature.name for feature in numbered_features(len(first_row))]
    spread = {
        "rows": [row + label[1:] for row, label in zip(rows, labels, strict=True)],
        "labels": [label[0] for label in labels],
        "features": given + names if isinstance(given, list) else given,
    }
    return sent | spread, names


@dataclass(frozen=True)
class Pipeline:
    """One learner on one data set."""

    learner: Learner
    field: str
    """Where the learner's settings stand in the job."""
    layout: InputLayout
    shape: Shape
    """For all the rows of the data set."""

    def shape_for(self, rows: int) -> Shape:
        return replace(self.shape, rows=rows)

    def knowing(self, target_encoder: TargetEncoder) -> "Pipeline":
        """Numbers that were not stored as classes show how many they are only once loaded."""
        return replace(self, shape=replace(self.shape, outputs=target_encoder.outputs))

    def estimate(self, rows: int) -> Estimate:
        """The learner's own, with the time to encode the rows."""
        with settings_at(self.field):
            own = self.learner.estimate(self.shape_for(rows))
        cell_seconds = 2e-9 if self.layout.pixels else 1e-8
        encoding = cell_seconds * max(self.shape.inputs, len(self.layout.features))
        return Estimate(
            own.fit_seconds + rows * encoding, own.predict_seconds + encoding, own.memory_bytes
        )

    def spare_memory(self, limits: Limits, *, loaded: int, train: int, test: int) -> int:
        """The bytes left for the learner, given these numbers of rows. Refuses if too few."""
        layout, augmented = self.layout, self.shape.augmented
        raw_row = len(layout.features) * (1 if layout.pixels else 8)
        encoded = 0 if layout.form == "attributes" and not layout.pixels else 4 * layout.width
        data = raw_row * (loaded + train + test) + encoded * ((1 + 2 * augmented) * train + test)
        model = self.estimate(train).memory_bytes
        spare = limits.max_memory_mb * _MEGABYTE - data
        if model <= spare:
            return spare
        widest = layout.features[int(layout.spans.argmax())]
        advice = "use fewer rows or a smaller model"
        if 2 * layout.spans.max() > max(layout.width, 200):
            advice = (
                f"leave out {widest.name!r}, whose {layout.spans.max():,} values are an input each"
            )
        raise Refusal(
            f"this needs about {(data + model) / _MEGABYTE:,.0f} MB ({data / _MEGABYTE:,.0f} for "
            f"the data, {model / _MEGABYTE:,.0f} for the model), and the limit is "
            f"{limits.max_memory_mb:,}; {advice}, or have the operator raise LINSEP_MAX_MEMORY_MB",
            self.field if model > data else "dataset",
        )


def pipeline_for(
    learner: Learner, field: str, params: LearningParams, data: Description
) -> Pipeline:
    task = task_for(params.task, data, params.extra_targets)
    if task not in learner.tasks:
        problem = {
            "regression": "does no regression; use `mlp`, or set `task` to `classification` to "
            "take each different label as a class",
            "multilabel": "has no separate yes-or-no outputs; use `perceptron`",
        }
        raise Refusal(f"{learner.type} {problem.get(task, f'does no {task}')}", f"{field}.type")
    check_classifier(learner, field, task, data.classes)
    layout = _layout(learner, field, params, data)
    outputs = 1 + len(params.extra_targets)
    if task == "classification":
        outputs = len(data.classes) or _GUESSED_CLASSES
    augmented = params.preprocess.shift > 0
    shape = Shape(task, data.rows, layout.width, outputs, layout.image_after, augmented)
    return Pipeline(learner, field, layout, shape)


def check_classifier(learner: Learner, field: str, task: Task, classes: Sequence[Json]) -> None:
    """`classes` are empty if they are known only once the rows are loaded."""
    with settings_at(field):
        if learner.class_weight != "uniform" and task != "classification":
            raise Refusal("is for one target with classes; leave it out", "class_weight")
        if classes:
            learner.check_class_weight(classes)


def load_examples(
    params: LearningParams, task: Task, context: Context
) -> tuple[TargetEncoder, RawExamples, RawExamples | None, TargetEncoder]:
    """The targets' encoder, the data set, any test set, and the encoder with the test's classes."""
    dataset = source.load(params.dataset, context, "dataset")
    regression = task == "regression"
    target = dataset.target
    target = replace(target, classes=()) if regression else target.as_classes("dataset")
    dataset = replace(dataset, target=target)
    target_encoder = target_encoder_for(dataset, task, params.extra_targets)
    return (
        target_encoder,
        examples_of(dataset, target_encoder, "dataset"),
        *load_test(params, dataset, target_encoder, context),
    )


def load_test(
    params: LearningParams, training: Dataset, target_encoder: TargetEncoder, context: Context
) -> tuple[RawExamples | None, TargetEncoder]:
    if params.test is None:
        return None, target_encoder
    test = matched(source.load(params.test, context, "test"), training, "test")
    seen = (
        replace(target_encoder, classes=(test.target.classes,))
        if target_encoder.task == "classification"
        else target_encoder
    )
    return examples_of(test, target_encoder, "test"), seen


def _layout(learner: Learner, field: str, params: LearningParams, data: Description) -> InputLayout:
    features, encoding = input_features(data.features, params.extra_targets), params.encoding
    if encoding.categories == "auto":
        categories = "integer" if data.integer_coded else "one_hot"
        encoding = encoding.model_copy(update={"categories": categories})
    stored = None if params.extra_targets else data.image_shape
    image = (stored[0], stored[1]) if stored and stored[2:] in ((), (1,)) else None
    if not image and (params.preprocess.active or learner.needs_images):
        numbers = all(feature.categories is None for feature in features)
        if stored or not numbers or not (image := square_shape(len(features))):
            raise Refusal(
                "this is for grey images: upload them with their shape (IDX or .npz), or give "
                f"rows with a square number of pixels; these have {len(features)} features",
                "preprocess" if params.preprocess.active else f"{field}.type",
            )
    pixels = bool(stored or image)
    if pixels and encoding.scale == "standard":
        raise Refusal("the pixels of images share one scale; use `common`", "encoding.scale")
    preprocess = params.preprocess if params.preprocess.active else None
    return InputLayout(features, learner.form, encoding, pixels, image, preprocess)
