"""What a model is to predict, and how its answers turn back into the user's labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.base.errors import Refusal
from core.data.cells import quoted
from core.data.dataset import Dataset, Feature, Label
from core.data.source import Description
from core.learning.learner import Targets, Task
from core.learning.splits import RawExamples
from linsep.codec import Json

AskedTask = Literal["auto", "classification", "regression"]


@dataclass(frozen=True)
class TargetEncoder:
    task: Task
    names: tuple[str, ...]
    """The data set's own target, then any extra ones."""
    classes: tuple[tuple[Label, ...], ...]
    """Each target's labels. Empty for regression."""
    centre: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    """For regression, a learner sees (target − centre) / scale."""

    @property
    def outputs(self) -> int:
        return len(self.classes[0] if self.task == "classification" else self.names)

    def fitted(self, targets: Targets) -> "TargetEncoder":
        if self.task != "regression":
            return self
        deviation = targets.std(axis=0)
        scale = np.where(deviation > 0, deviation, 1)
        return replace(
            self, centre=tuple(targets.mean(axis=0).tolist()), scale=tuple(scale.tolist())
        )

    def encode(self, targets: Targets) -> Targets:
        return (targets - self.centre) / self.scale if self.task == "regression" else targets

    def decode(self, answers: Targets) -> Targets:
        if self.task != "regression":
            return answers
        numbers = answers.astype(np.float64) * self.scale + self.centre
        if not np.isfinite(numbers).all():
            raise Refusal("the model's output overflows on a row far from its training data")
        return np.asarray(numbers)

    def labels(self, targets: Targets) -> list[Json]:
        """One for each row: a label, or with several targets a list of them."""
        columns = targets.reshape(len(targets), len(self.names)).T.tolist()
        if self.task != "regression":
            pairs = zip(self.classes, columns, strict=True)
            columns = [[classes[code] for code in codes] for classes, codes in pairs]
        return list(columns[0] if len(columns) == 1 else map(list, zip(*columns, strict=True)))


def task_for(asked: AskedTask, data: Description, extra: Sequence[str]) -> Task:
    features = {feature.name: feature for feature in data.features}
    regression = asked == "regression" or (asked == "auto" and not data.classes)
    if regression and not data.numeric_target:
        message = f"regression needs numbers, but the labels are {quoted(data.classes)}"
        raise Refusal(message, "task")
    for index, name in enumerate(extra):
        field = f"extra_targets[{index}]"
        if name not in features or name in extra[:index]:
            raise Refusal(f"name each once, from the features {quoted(list(features))}", field)
        if regression and features[name].categories:
            raise Refusal(f"regression needs numbers, but {name!r} holds categories", field)
    if len(extra) == len(features):
        raise Refusal("no feature would be left as an input", "extra_targets")
    if regression:
        return "regression"
    if len(data.classes) == 1 and not extra:
        message = f"every label is {quoted(data.classes)}; a classifier needs two classes or more"
        raise Refusal(message, "dataset")
    return "multilabel" if extra else "classification"


def input_features(features: Sequence[Feature], extra: Sequence[str]) -> tuple[Feature, ...]:
    return tuple(feature for feature in features if feature.name not in extra)


def target_encoder_for(dataset: Dataset, task: Task, extra: Sequence[str]) -> TargetEncoder:
    """Unless the task is regression, the data set's target must already be classes."""
    names = (dataset.target.name, *extra)
    if task == "regression":
        return TargetEncoder(task, names, ())
    classes = [dataset.target.classes]
    for index in _positions(dataset, extra):
        column = dataset.values[:, index]
        numbers = np.unique(column[~np.isnan(column)]).tolist()
        whole = tuple(int(number) if number % 1 == 0 else number for number in numbers)
        classes.append(dataset.features[index].categories or whole)
    for name, labels in zip(names, classes, strict=True):
        if len(labels) < 2 or (task == "multilabel" and len(labels) > 2):
            need = "each of several outputs needs exactly two" if extra else "it needs two or more"
            raise Refusal(f"the labels of {name!r} are {quoted(labels)}, but {need}", "dataset")
    return TargetEncoder(task, names, tuple(classes))


def examples_of(dataset: Dataset, target_encoder: TargetEncoder, field: str) -> RawExamples:
    """The data set, which is the training set or matched to it, with its targets set apart."""
    if target_encoder.task == "classification":
        return RawExamples(dataset.values, dataset.target.codes)
    positions = _positions(dataset, target_encoder.names[1:])
    first = dataset.target.numbers if target_encoder.task == "regression" else dataset.target.codes
    if first is None:
        raise Refusal("regression needs numbers as labels, but these are text", field)
    targets = np.column_stack([first, dataset.values[:, positions]]).astype(np.float64)
    if target_encoder.task == "multilabel":
        for output, index in enumerate(positions, 1):
            if dataset.features[index].categories is None:
                column, (no, yes) = targets[:, output], target_encoder.classes[output]
                targets[:, output] = np.select([column == no, column == yes], [0, 1], np.nan)
        targets[targets > 1] = np.nan
    for row, output in np.argwhere(~(np.abs(targets) < 1e150))[:1]:
        name = target_encoder.names[output]
        raise Refusal(f"row {row} (from 0) has a missing or unusable value of {name!r}", field)
    values = np.delete(dataset.values, positions, axis=1) if positions else dataset.values
    return RawExamples(
        values, targets if target_encoder.task == "regression" else targets.astype(np.int32)
    )


def _positions(dataset: Dataset, names: Sequence[str]) -> list[int]:
    known = [feature.name for feature in dataset.features]
    return [known.index(name) for name in names]
