"""How well answers match their targets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.base.values import Output
from core.data.dataset import Label
from core.learning.learner import Matrix, Targets

_Z = 1.959964
"""Of a 95% interval."""
_LEAST_CHANCE = 1e-15
"""A log loss takes no probability as less, lest one row make it infinite."""


class Outcome(NamedTuple):
    answers: Targets
    targets: Targets
    probabilities: Matrix | None = None


class ClassScore(Output):
    label: Label
    """With several yes-or-no outputs, an output's name, and the scores are those of its yes."""
    rows: int
    precision: float | None
    """The share of the rows given this label that have it. Null if none was given it."""
    recall: float | None
    """The share of the rows with this label that were given it. Null if there are none."""


class RegressionError(Output):
    """In the targets' own units, and averaged over them if there are several."""

    rmse: float
    mae: float
    r2: float | None
    """1 − squared error / variance. Null if a target is constant."""


def accuracy(answers: Targets, targets: Targets) -> float:
    """The share of rows that are right in every output."""
    right = answers == targets
    return int(np.count_nonzero(right.all(axis=1) if right.ndim > 1 else right)) / len(right)


def confusion_matrix(answers: Targets, targets: Targets, classes: int) -> list[list[int]]:
    """`matrix[actual][predicted]` rows."""
    counts = np.bincount(targets.astype(np.intp) * classes + answers, minlength=classes**2)
    return list(counts.reshape(classes, classes).tolist())


def regression_error(answers: Targets, targets: Targets) -> RegressionError:
    misses = np.abs(answers - targets)
    rmse = np.hypot.reduce(misses, axis=0) / np.sqrt(len(misses))
    with np.errstate(all="ignore"):
        r2 = float(np.mean(1 - (rmse / targets.std(axis=0)) ** 2))
    return RegressionError(
        rmse=float(rmse.mean()), mae=float(misses.mean()), r2=r2 if np.isfinite(r2) else None
    )


def guesses(trained: Targets, rows: int) -> Targets:
    """For each of `rows`, the commonest class among the training targets, or their mean."""
    if trained.ndim == 1:
        return np.full(rows, np.bincount(trained).argmax())
    mean = trained.mean(axis=0)
    return np.tile(mean if trained.dtype.kind == "f" else mean > 0.5, (rows, 1))


def class_scores(answers: Targets, targets: Targets, labels: Sequence[Label]) -> list[ClassScore]:
    if targets.ndim == 1:
        parts = targets, answers, targets[answers == targets]
        counts = [np.bincount(part, minlength=len(labels)).tolist() for part in parts]
    else:
        counts = [part.sum(axis=0).tolist() for part in (targets, answers, targets & answers)]
    return [
        ClassScore(
            label=label,
            rows=rows,
            precision=right / given if given else None,
            recall=right / rows if rows else None,
        )
        for label, rows, given, right in zip(labels, *counts, strict=True)
    ]


def balanced_accuracy(answers: Targets, targets: Targets, among: Targets | None = None) -> float:
    """The mean recall of the classes that have rows; with several outputs, the mean over them.

    If the rows are a part of `among`, this is their part of its balanced accuracy.
    """
    among = targets if among is None else among
    if targets.ndim > 1:
        columns = zip(answers.T, targets.T, among.T, strict=True)
        return float(np.mean([balanced_accuracy(*each) for each in columns]))
    counts = np.bincount(among)
    right = np.bincount(targets[answers == targets], minlength=len(counts))
    return float(np.mean(right[counts > 0] / counts[counts > 0]))


def log_loss(probabilities: Matrix | None, targets: Targets) -> float | None:
    """The mean of −ln p, where p was given to the truth. An unknown class was given 0."""
    if probabilities is None:
        return None
    if targets.ndim > 1:
        chances = np.where(targets, probabilities, 1 - probabilities)
    else:
        known = targets < probabilities.shape[1]
        chances = known * probabilities[np.arange(len(targets)), known * targets]
    return float(abs(np.log(np.maximum(chances, _LEAST_CHANCE, dtype=np.float64)).mean()))


def accuracy_interval(share: float, rows: float) -> list[float]:
    """Wilson's 95% interval."""
    reach = _Z * math.sqrt(rows * share * (1 - share) + _Z**2 / 4)
    low, high = ((rows * share + _Z**2 / 2 + end) / (rows + _Z**2) for end in (-reach, reach))
    return [low if share > 0 else 0.0, high if share < 1 else 1.0]


def rmse_interval(answers: Targets, targets: Targets, rows: float) -> list[float] | None:
    """A 95% interval, by the delta method on the logarithm. None for a single row."""
    if rows < 2:
        return None
    misses = np.abs(answers - targets)
    rmse = np.hypot.reduce(misses, axis=0) / np.sqrt(len(misses))
    if not rmse.any():
        return [0.0, 0.0]
    influence = (misses / np.where(rmse, rmse, 1)) ** 2 @ (rmse / rmse.sum()) / 2
    student = _Z + 2.4 / (rows - 1) + 3 / (rows - 1) ** 2
    factor = math.exp(student * influence.std(ddof=1) / math.sqrt(rows))
    return [float(rmse.mean() / factor), float(rmse.mean() * factor)]
