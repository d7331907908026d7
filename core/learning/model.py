"""A trained model with its encoding: fitting one, using it, and its stored form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np

from core.base.artifacts import Arrays, Artifact
from core.data.dataset import Values, features_from_json, features_to_json
from core.data.target import labels_from_json
from core.learning.encoding import Encoder, Encoding, Layout
from core.learning.goal import Goal, Table
from core.learning.history import HISTORY
from core.learning.images.preprocess import Preprocess
from core.learning.learner import (
    Examples,
    Fitted,
    Learner,
    Matrix,
    Problem,
    Session,
    Shape,
    Targets,
)
from core.learning.model_types import learner_from_json, settings_at
from core.learning.plan import Plan, hold_out
from core.learning.splits import part_size
from linsep.codec import Json

ENCODING = "encoding."
"""The prefix of the encoder's arrays among the learner's."""
PIXELS = "pixels."
"""The prefix of a learner's array that is stored as the images that it was encoded from."""


@dataclass(frozen=True)
class Model:
    learner: Learner
    shape: Shape
    encoder: Encoder
    goal: Goal
    fitted: Fitted
    pixels: Arrays = field(default_factory=dict)
    """For an array that is the training inputs, their raw bytes: a quarter of the size."""

    def answers(self, inputs: Matrix, session: Session) -> Targets:
        """Class numbers, or numbers in the targets' own units, for encoded rows."""
        return self.goal.decode(self.learner.predict(self.fitted, inputs, session))

    def predict(self, values: Values, session: Session, field: str) -> Targets:
        return self.answers(self.encoder.encode(values, field), session)

    def to_artifact(self, notes: Mapping[str, Json], more: Arrays) -> Artifact:
        layout, goal = self.encoder.layout, self.goal
        summary = {
            "type": self.learner.type,
            "task": goal.task,
            "settings": self.learner.model_dump(),
            **features_to_json(layout.features),
            "classes": list(goal.classes[0]) if goal.task == "classification" else [],
            "targets": _targets_to_json(goal),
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
        arrays.pop(HISTORY, None)
        plan, pixels = stored_plan(summary), _taken(arrays, PIXELS)
        encoder = Encoder(plan.layout, **_taken(arrays, ENCODING))
        arrays |= {name: encoder.encode(images, "model") for name, images in pixels.items()}
        fitted = Fitted(arrays, summary["details"])
        return cls(plan.learner, plan.shape, encoder, _goal_from_json(summary), fitted, pixels)


def _taken(arrays: dict[str, Values], prefix: str) -> Arrays:
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


def fit_model(plan: Plan, goal: Goal, table: Table, session: Session) -> tuple[Model, Problem]:
    """Hold out what the learner wants for validation, fit the encoding to the rest, and train."""
    held = part_size(len(table), plan.learner.held_out(plan.shape_for(len(table))))
    table, aside = hold_out(table, None, held, [session.seed, 1])
    encoder, goal = Encoder.fit(plan.layout, table.values), goal.fitted(table.targets)

    def examples(rows: Table) -> Examples:
        session.report(0)
        return Examples(encoder.encode(rows.values, "dataset"), goal.encode(rows.targets))

    problem = Problem(
        plan.shape_for(len(table)),
        examples(table),
        examples(aside) if aside else None,
        encoder.columns(),
        goal.classes[0] if goal.task == "classification" else (),
        encoder.shifter(table.values, "dataset"),
    )
    with settings_at(plan.field):
        fitted = plan.learner.fit(problem, session)
    kept_whole = [name for name, array in fitted.arrays.items() if array is problem.train.inputs]
    pixels = dict.fromkeys(kept_whole if table.values.dtype == np.uint8 else (), table.values)
    return Model(plan.learner, problem.shape, encoder, goal, fitted, pixels), problem


def stored_plan(summary: Mapping[str, Json]) -> Plan:
    """The plan that a stored model was fitted by."""
    learner, shape = learner_from_json(summary["settings"]), summary["shape"]
    layout = Layout(
        features_from_json(summary),
        learner.form,
        Encoding.model_validate(summary["encoding"]),
        summary["pixels"],
        summary["image_shape"] and tuple(summary["image_shape"]),
        summary["preprocess"] and Preprocess.model_validate(summary["preprocess"]),
    )
    image = shape["image"] and tuple(shape["image"])
    return Plan(learner, "model", layout, Shape(**{**shape, "image": image}))


def _targets_to_json(goal: Goal) -> list[dict[str, Json]]:
    if goal.task == "regression":
        scalings = zip(goal.names, goal.centre, goal.scale, strict=True)
        return [{"name": name, "centre": mean, "scale": scale} for name, mean, scale in scalings]
    pairs = zip(goal.names, goal.classes, strict=True)
    return [{"name": name, "classes": list(classes)} for name, classes in pairs]


def _goal_from_json(summary: Mapping[str, Json]) -> Goal:
    task, targets = summary["task"], summary["targets"]
    names = tuple(target["name"] for target in targets)
    if task == "regression":
        centre, scale = (tuple(float(t[key]) for t in targets) for key in ("centre", "scale"))
        return Goal(task, names, (), centre, scale)
    return Goal(task, names, tuple(labels_from_json(target["classes"]) for target in targets))
