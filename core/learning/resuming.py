"""Training that goes on from a stored perceptron or network."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from core.base.artifacts import Artifact
from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.data import source
from core.data.alignment import Header, column_order, matched
from core.data.cells import quoted
from core.data.dataset import Dataset, Feature, Origin, Target
from core.learning.learner import Learner
from core.learning.model import HELD_OUT, SEEN, Model, stored_pipeline, stored_summary
from core.learning.pipeline import LearningParams, Pipeline, check_classifier, load_test
from core.learning.splits import RawExamples, part_size, split
from core.learning.targets import TargetEncoder, examples_of
from linsep.codec import Json

FIELD = "start_from"


def resumed_pipeline(
    model_id: str, learner: Learner | None, params: LearningParams, inputs: Inputs
) -> Pipeline:
    """The stored model's own, with this job's rows and any new settings."""
    summary = stored_summary(model_id, inputs, FIELD)
    stored, data = stored_pipeline(summary), source.describe(params.dataset, inputs, "dataset")
    if not stored.learner.resumes:
        message = f"a {stored.learner.type} cannot go on; only a perceptron or a network can"
        raise Refusal(message, FIELD)
    targets = [target["name"] for target in summary["targets"]]
    as_trained = {
        "encoding": stored.layout.encoding,
        "preprocess": stored.layout.preprocess,
        "extra_targets": targets[1:],
        "task": "regression" if stored.shape.task == "regression" else "classification",
    }
    for name, value in as_trained.items():
        if getattr(params, name) not in (value, LearningParams.model_fields[name].default):
            raise Refusal("stays as the stored model has it; leave it out", name)
    header = Header(summary["features"] + targets[1:], targets[0], Origin.of(summary))
    column_order(data.header, header, "dataset")
    learner = _with_layers(learner, stored.learner, summary) if learner else stored.learner
    check_classifier(learner, "model", stored.shape.task, summary["classes"])
    return replace(stored, learner=learner, shape=stored.shape_for(data.rows))


def _with_layers(learner: Learner, stored: Learner, summary: Mapping[str, Json]) -> Learner:
    if learner.type != stored.type:
        raise Refusal(f"should be {stored.type!r}, as the stored model is", "model.type")
    kept = {name: getattr(stored, name) for name in stored.resumes}
    if "hidden" in kept and kept["hidden"] is None:
        kept["hidden"] = [layer[-1] for layer in summary["details"]["layers"][:-1]]
    for name, value in kept.items():
        if getattr(learner, name) not in (value, type(learner).model_fields[name].default):
            raise Refusal(f"is {value} in the stored model; leave it out", f"model.{name}")
    return learner.model_copy(update=kept)


def resumed_examples(
    stored: Artifact, model: Model, params: LearningParams, context: Context
) -> tuple[RawExamples, RawExamples | None, TargetEncoder]:
    """The data set and any test set in the model's terms, and the classes with the test's own."""
    encoder, like = model.target_encoder, _like_training_set(stored, model)
    dataset = matched(source.load(params.dataset, context, "dataset"), like, "dataset")
    if new := dataset.target.classes[len(like.target.classes) :]:
        raise Refusal(f"the stored model has no output for the class {quoted(new)}", "dataset")
    return examples_of(dataset, encoder, "dataset"), *load_test(params, like, encoder, context)


def _like_training_set(stored: Artifact, model: Model) -> Dataset:
    """The columns and classes that the model was trained on, without rows."""
    encoder, features = model.target_encoder, list(model.encoder.layout.features)
    first, *others = encoder.classes or [()] * len(encoder.names)
    for name, labels in zip(encoder.names[1:], others, strict=True):
        words = tuple(label for label in labels if isinstance(label, str))
        features.append(Feature(name, words or None, None, features[0].missing))
    target = Target(encoder.names[0], first, np.zeros(0, np.int32))
    values = np.zeros((0, len(features)))
    return Dataset(tuple(features), values, target, origin=Origin.of(stored.summary))


def unseen_split(
    stored: Artifact, table: RawExamples, fraction: float, seed: int
) -> tuple[RawExamples, RawExamples | None]:
    """Tests on the rows that the model was tested on, and on this share of those that are new."""
    prints, none = table.fingerprints(), np.zeros(0, np.uint64)
    unseen = ~np.isin(prints, stored.arrays.get(SEEN, none))
    tested = unseen & np.isin(prints, stored.arrays.get(HELD_OUT, none))
    new = np.flatnonzero(unseen & ~tested)
    if len(new) > 1:
        groups = None if table.groups is None else table.groups[new]
        held, random = part_size(len(new), fraction), np.random.default_rng(seed)
        tested[new[split(table.targets[new], held, random, groups)[1]]] = True
    if tested.all():
        message = (
            "has only rows that the model was tested on; set `test_fraction` to 0 to learn them"
        )
        raise Refusal(message, "dataset")
    return (table.take(~tested), table.take(tested)) if tested.any() else (table, None)
