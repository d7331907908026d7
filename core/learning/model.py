"""A trained model with its encoding: fitting one, using it, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays, Artifact
from core.base.context import Inputs
from core.base.errors import Refusal
from core.data.dataset import Values, features_from_json, features_to_json, labels_from_json
from core.learning.encoding import Encoder, Encoding, InputLayout
from core.learning.images.preprocess import Preprocess
from core.learning.learner import (
    Epoch,
    Examples,
    Fitted,
    Learner,
    Matrix,
    Problem,
    Session,
    Shape,
    Targets,
    settings_at,
)
from core.learning.pipeline import Pipeline, learner_from_json
from core.learning.scores import Outcome
from core.learning.splits import RawExamples, hold_out, part_size
from core.learning.targets import TargetEncoder
from linsep.codec import Json

ENCODING = "encoding."
"""The prefix of the encoder's arrays among the learner's."""
PIXELS = "pixels."
"""The prefix of a learner's array that is stored as the images that it was encoded from."""
SEEN, HELD_OUT = "fingerprints.seen", "fingerprints.held_out"
"""The arrays that tell which rows a model was trained on, and which it was only tested on."""


@dataclass(frozen=True)
class Model:
    learner: Learner
    shape: Shape
    encoder: Encoder
    target_encoder: TargetEncoder
    fitted: Fitted
    pixels: Arrays = field(default_factory=dict)
    """For an array that is the training inputs, their raw bytes: a quarter of the size."""

    def answers(self, inputs: Matrix, session: Session) -> Targets:
        """Class numbers, or numbers in the targets' own units, for encoded rows."""
        return self.target_encoder.decode(self.learner.predict(self.fitted, inputs, session))

    def outcome(self, inputs: Matrix, targets: Targets, session: Session) -> Outcome:
        answers, chances = self.learner.answer(self.fitted, inputs, session)
        return Outcome(self.target_encoder.decode(answers), targets, chances)

    def predict(self, values: Values, session: Session, field: str) -> Targets:
        return self.answers(self.encoder.encode(values, field), session)

    def to_artifact(self, notes: Mapping[str, Json], more: Arrays) -> Artifact:
        layout, target_encoder = self.encoder.layout, self.target_encoder
        summary = {
            "type": self.learner.type,
            "task": target_encoder.task,
            "settings": self.learner.model_dump(),
            **features_to_json(layout.features),
            "classes": list(target_encoder.classes[0])
            if target_encoder.task == "classification"
            else [],
            "targets": _targets_to_json(target_encoder),
            "encoding": layout.encoding.model_dump(),
            "preprocess": layout.preprocess and layout.preprocess.model_dump(),
            "pixels": layout.pixels,
            "image_shape": layout.image and list(layout.image),
            "shape": asdict(self.shape),
            "details": self.fitted.details,
            **notes,
        }
        encoding = {ENCODING + name: array for name, array in self.encoder.arrays().items()}
        own = {name: array for name, array in self.fitted.arrays.items() if name not in self.pixels}
        pixels = {PIXELS + name: array for name, array in self.pixels.items()}
        return Artifact(summary, {**own, **pixels, **encoding, **more})

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "Model":
        summary, arrays = artifact.summary, dict(artifact.arrays)
        for name in RECORDS:
            arrays.pop(name, None)
        pipeline, pixels = stored_pipeline(summary), _taken(arrays, PIXELS)
        encoder = Encoder(pipeline.layout, **_taken(arrays, ENCODING))
        arrays |= {name: encoder.encode(images, "model") for name, images in pixels.items()}
        fitted = Fitted(arrays, summary["details"])
        return cls(
            pipeline.learner, pipeline.shape, encoder, _targets_from_json(summary), fitted, pixels
        )


def _taken(arrays: dict[str, Values], prefix: str) -> Arrays:
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


@dataclass(frozen=True)
class Prepared:
    """Training rows as a learner takes them. Learners with the same `preparation` can share it."""

    encoder: Encoder
    target_encoder: TargetEncoder
    problem: Problem
    values: Values

    def fit(self, pipeline: Pipeline, session: Session) -> Model:
        problem = self.problem
        with settings_at(pipeline.field):
            fitted = pipeline.learner.fit(problem, session)
        whole = [name for name, array in fitted.arrays.items() if array is problem.train.inputs]
        pixels = dict.fromkeys(whole if self.values.dtype == np.uint8 else (), self.values)
        encoders = self.encoder, self.target_encoder
        return Model(pipeline.learner, problem.shape, *encoders, fitted, pixels)


def preparation(pipeline: Pipeline, rows: int) -> tuple[object, ...]:
    """All in which the pipelines of one job can differ for `prepare`."""
    learner, layout = pipeline.learner, pipeline.layout
    held_out = learner.held_out(pipeline.shape_for(rows))
    return layout.form, layout.image, held_out, learner.shuffles_rows


def prepare(
    pipeline: Pipeline,
    target_encoder: TargetEncoder,
    table: RawExamples,
    session: Session,
    start: Model | None = None,
) -> Prepared:
    """Hold out what the learner wants for validation, and fit the encoding to the rest.

    To go on from a model, its encoding stays, since its weights are for that.
    """
    held = part_size(len(table), pipeline.learner.held_out(pipeline.shape_for(len(table))))
    table, aside = hold_out(table, None, held, [session.seed, 1])
    if pipeline.learner.shuffles_rows:
        table = table.take(np.random.default_rng([session.seed, 2]).permutation(len(table)))
    encoder = start.encoder if start else Encoder.fit(pipeline.layout, table.values)
    target_encoder = start.target_encoder if start else target_encoder.fitted(table.targets)

    def examples(rows: RawExamples) -> Examples:
        session.report(0)
        return Examples(encoder.encode(rows.values, "dataset"), target_encoder.encode(rows.targets))

    problem = Problem(
        pipeline.shape_for(len(table)),
        examples(table),
        examples(aside) if aside else None,
        encoder.columns(),
        target_encoder.classes[0] if target_encoder.task == "classification" else (),
        encoder.shifter(table.values, "dataset"),
        table.groups,
        start.fitted if start else None,
    )
    return Prepared(encoder, target_encoder, problem, table.values)


def stored_summary(model_id: str, inputs: Inputs, field: str = "model") -> dict[str, Json]:
    if (summary := inputs.summary("model", model_id)) is None:
        raise Refusal(f"there is no model {model_id!r}", field)
    return summary


def stored_pipeline(summary: Mapping[str, Json]) -> Pipeline:
    """The pipeline that a stored model was fitted by."""
    learner, shape = learner_from_json(summary["settings"]), summary["shape"]
    layout = InputLayout(
        features_from_json(summary),
        learner.form,
        Encoding.model_validate(summary["encoding"]),
        summary["pixels"],
        summary["image_shape"] and tuple(summary["image_shape"]),
        summary["preprocess"] and Preprocess.model_validate(summary["preprocess"]),
    )
    image = shape["image"] and tuple(shape["image"])
    return Pipeline(learner, "model", layout, Shape(**{**shape, "image": image}))


def _targets_to_json(target_encoder: TargetEncoder) -> list[dict[str, Json]]:
    if target_encoder.task == "regression":
        scalings = zip(
            target_encoder.names, target_encoder.centre, target_encoder.scale, strict=True
        )
        return [{"name": name, "centre": mean, "scale": scale} for name, mean, scale in scalings]
    pairs = zip(target_encoder.names, target_encoder.classes, strict=True)
    return [{"name": name, "classes": list(classes)} for name, classes in pairs]


def _targets_from_json(summary: Mapping[str, Json]) -> TargetEncoder:
    task, targets = summary["task"], summary["targets"]
    names = tuple(target["name"] for target in targets)
    if task == "regression":
        centre, scale = (tuple(float(t[key]) for t in targets) for key in ("centre", "scale"))
        return TargetEncoder(task, names, (), centre, scale)
    return TargetEncoder(
        task, names, tuple(labels_from_json(target["classes"]) for target in targets)
    )


HISTORY = "history"
"""The name of its array in a stored model."""
RECORDS = (HISTORY, SEEN, HELD_OUT)
"""A stored model's arrays that are no weights."""
_RECORD = np.dtype([(name, np.float64) for name in Epoch.model_fields])


def epochs_to_array(epochs: Sequence[Epoch]) -> NDArray[np.void]:
    """NaN stands for null."""
    return np.array([tuple(vars(epoch).values()) for epoch in epochs], _RECORD)


def epochs_from_array(array: NDArray[np.void]) -> list[Epoch]:
    names = array.dtype.names or ()
    return [
        Epoch(**{name: value for name, value in zip(names, row, strict=True) if value == value})
        for row in array.tolist()
    ]
