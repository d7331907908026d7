"""Kernel functions, each computed as a matrix product of lifted rows and a pass over the result."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from core.base.errors import Refusal
from core.learning.learner import Matrix
from core.learning.svm.kernels import exponentials, powers

LIFT_VALUES = 2**17
LARGEST_VALUE = 1e140
SINGLE_RANGE = (1e-15, 1e15)


@dataclass(frozen=True)
class KernelFunction:
    """x·y, (γ x·y + coef0)^degree or exp(-γ |x - y|²)."""

    name: Literal["linear", "polynomial", "rbf"]
    gamma: float
    degree: int
    coef0: float
    origin: NDArray[Any]
    """It is taken from every row. Moving the origin changes no RBF or linear machine, and keeps
    products small; for a polynomial it is 0."""
    normalize: bool

    def lift(self, rows: Matrix, dtype: DTypeLike, order: NDArray[Any] | None = None) -> Matrix:
        """Two columns longer than the rows, such that `fill` needs only inner products."""
        order = np.arange(len(rows)) if order is None else order
        lifted = np.zeros((len(order), rows.shape[1] + 2), dtype)
        scale = {"linear": 1, "polynomial": self.gamma, "rbf": 2 * self.gamma}[self.name] ** 0.5
        for part in chunks(len(order), rows.shape[1]):
            points = placed(rows[order[part]], self.normalize)
            points -= self.origin
            points *= scale
            lifted[part, :-2] = points
            if self.name == "rbf":
                lifted[part, -2], lifted[part, -1] = squares(points) / -2, 1
            elif self.name == "polynomial":
                lifted[part, -2:] = (self.coef0 / 2) ** 0.5
        return lifted

    def fill(
        self, mirrored: Matrix, lifted: Matrix, table: Matrix, slots: NDArray[np.int64], column: int
    ) -> None:
        """Put the kernel of each mirrored row with each lifted one in `table[slots, column:]`.

        A mirrored row is a lifted row whose last two columns are swapped.
        """
        if self.name == "rbf":
            exponentials(mirrored @ lifted.T, table, slots, column)
        else:
            powers(mirrored @ lifted.T, self.degree, table, slots, column)

    def precision(self, weight: float, tolerance: float, *sets: Matrix) -> type[np.floating]:
        """float32 if a kernel value's rounding, times the weight, is well within the tolerance."""
        magnitude = max(map(self._magnitude, sets))
        if magnitude > LARGEST_VALUE:
            raise Refusal("the kernel's values overflow; lower `degree` or `gamma`", "degree")
        error = weight * magnitude * float(np.finfo(np.float32).eps)
        in_range = SINGLE_RANGE[0] < magnitude < SINGLE_RANGE[1]
        return np.float32 if in_range and error < tolerance / 20 else np.float64

    def _magnitude(self, rows: Matrix) -> float:
        """About the largest rounding error of the kernel among these rows, in units of ε."""
        reach = max(
            (
                float(squares(placed(rows[part], self.normalize) - self.origin).max())
                for part in chunks(*rows.shape)
            ),
            default=0.0,
        )
        if self.name == "polynomial":
            with np.errstate(over="ignore"):
                return float(np.power(self.gamma * reach + self.coef0, self.degree))
        return 1 + self.gamma * reach if self.name == "rbf" else reach


def squares(points: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths: NDArray[np.float64] = np.vecdot(points, points)
    return lengths


def placed(rows: Matrix, normalize: bool) -> NDArray[np.float64]:
    """A float64 copy, with each row but a row of zeros at length 1 if asked."""
    points = rows.astype(np.float64)
    if normalize:
        lengths = np.sqrt(squares(points))
        points *= 1 / np.where(lengths > 0, lengths, 1)[:, None]
    return points


def chunks(rows: int, columns: int) -> list[slice]:
    """Runs of rows that fit the processor's cache."""
    step = LIFT_VALUES // max(columns, 1) + 1
    return [slice(start, start + step) for start in range(0, rows, step)]


def moments(rows: Matrix, normalize: bool) -> tuple[NDArray[np.float64], float]:
    """The mean row, and the mean squared distance from it."""
    first = placed(rows[:1], normalize)[0]
    total, spread = np.zeros(rows.shape[1]), 0.0
    for part in chunks(*rows.shape):
        points = placed(rows[part], normalize)
        points -= first
        total += points.sum(axis=0)
        spread += float(squares(points).sum())
    mean = total / len(rows)
    return first + mean, max(spread / len(rows) - float(mean @ mean), 0.0)
