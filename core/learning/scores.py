"""How well answers match their targets."""

import numpy as np

from core.base.values import Output
from core.learning.learner import Targets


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
