"""The `knn` model: k nearest neighbours."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.base.errors import Refusal
from core.base.values import Output
from core.learning.knn.sizes import least_bytes
from core.learning.learner import (
    Estimate,
    Fitted,
    Learner,
    Matrix,
    Problem,
    Session,
    Shape,
    Targets,
)

if TYPE_CHECKING:
    from core.learning.knn.kernels import Nearest

DEFAULT_K = 3
SHIFTED_COPIES = 2


class KnnDetails(Output):
    k: int
    outputs: int
    stored_rows: int


class Knn(Learner):
    """The vote, or the mean, of the k training rows nearest by Euclidean distance."""

    type: Literal["knn"]
    k: int = Field(DEFAULT_K, ge=1, le=100_000)
    """The seed picks among rows equally far. A tied vote goes to the nearest tied class."""
    weights: Literal["uniform", "distance"] = "uniform"
    """With `distance`, a neighbour counts by 1 / distance, and exact matches alone if any."""

    tasks = ("classification", "multilabel", "regression")
    shuffles_rows = shares_answers = True

    def estimate(self, shape: Shape) -> Estimate:
        if self.k > max(shape.rows, DEFAULT_K):
            raise Refusal(f"there are only {shape.rows} training rows; lower k to that", "k")
        rows = shape.rows * (1 + SHIFTED_COPIES * shape.augmented)
        kept = 4 * rows * shape.inputs * shape.augmented
        return Estimate(
            fit_seconds=1e-9 * rows * shape.inputs,
            predict_seconds=rows * (3e-10 + 2e-11 * min(shape.inputs, 150)) + 1e-6 * self.k,
            memory_bytes=kept + least_bytes(rows, self.k, shape.inputs),
        )

    def fit(self, problem: Problem, session: Session) -> Fitted:
        rows, targets = problem.train.inputs, problem.train.targets
        if problem.augment:
            rng = np.random.default_rng(session.seed)
            copies = np.empty((1 + SHIFTED_COPIES, *rows.shape), np.float32)
            for number, copy in enumerate(copies):
                session.report(number / len(copies))
                copy[:] = problem.augment(rng) if number else rows
            rows = copies.reshape(-1, rows.shape[1])
            targets = np.concatenate([targets] * len(copies))
        details = {"k": min(self.k, len(rows)), "outputs": problem.shape.outputs}
        arrays = {"rows": rows, "targets": targets}
        if (weights := self.class_weights(problem)) is not None:
            arrays["class_weights"] = weights
        return Fitted(arrays, {**details, "stored_rows": len(rows)})

    def predict(self, fitted: Fitted, inputs: Matrix, session: Session) -> Targets:
        if fitted.arrays["targets"].ndim == 1:  # Many rows' votes would take much memory.
            return self._ask(self._winners, fitted, inputs, session)
        return self.answer(fitted, inputs, session)[0]

    def probabilities(self, fitted: Fitted, inputs: Matrix, session: Session) -> Matrix | None:
        return self.answer(fitted, inputs, session)[1]

    def answer(
        self, fitted: Fitted, inputs: Matrix, session: Session
    ) -> tuple[Targets, Matrix | None]:
        return self.answer_all([(self, fitted)], inputs, session)[0]

    @classmethod
    def answer_all(
        cls, fits: Sequence[tuple[Self, Fitted]], inputs: Matrix, session: Session
    ) -> list[tuple[Targets, Matrix | None]]:
        """One search, for the largest k, has the neighbours of every smaller one in front."""

        def columns(_: Fitted, found: "Nearest") -> Matrix:
            parts = []
            for knn, fitted in fits:
                nearest = found._replace(
                    squares=found.squares[:, : knn.k], rows=found.rows[:, : knn.k]
                )
                if targets.ndim == 1:
                    votes = knn._votes(fitted, nearest)
                    parts += [knn._winners(fitted, nearest, votes), votes]
                else:
                    parts.append(knn._means(fitted, nearest))
            return np.column_stack(parts)

        def answer(own: Matrix) -> tuple[Targets, Matrix | None]:
            if targets.ndim == 1:
                return own[:, 0].astype(np.int32), own[:, 1:]
            return (
                (own, None) if targets.dtype.kind == "f" else ((own >= 0.5).astype(np.int32), own)
            )

        widest, fitted = max(fits, key=lambda fit: fit[0].k)
        targets = fitted.arrays["targets"]
        return list(
            map(answer, np.hsplit(widest._ask(columns, fitted, inputs, session), len(fits)))
        )

    def explain(self, fitted: Fitted, problem: Problem) -> KnnDetails:
        return KnnDetails(**fitted.details)

    def _ask(
        self,
        answer: "Callable[[Fitted, Nearest], NDArray[Any]]",
        fitted: Fitted,
        inputs: Matrix,
        session: Session,
    ) -> NDArray[Any]:
        from core.learning.knn.search import answer_each

        rows = fitted.arrays["rows"]
        return answer_each(rows, inputs, min(self.k, len(rows)), partial(answer, fitted), session)

    def _weights(self, nearest: "Nearest") -> NDArray[np.float64]:
        """They are relative to the nearest row's, which is 1."""
        squares = nearest.squares
        weights = np.ones_like(squares)
        if self.weights == "distance":
            np.sqrt(np.divide(squares[:, :1], squares, out=weights, where=squares > 0), out=weights)
        return weights

    def _means(self, fitted: Fitted, nearest: "Nearest") -> NDArray[np.float64]:
        weights = self._weights(nearest)
        sums = [(target[nearest.rows] * weights).sum(1) for target in fitted.arrays["targets"].T]
        means: NDArray[np.float64] = np.stack(sums, axis=1) / weights.sum(axis=1, keepdims=True)
        return means

    def _votes(self, fitted: Fitted, nearest: "Nearest") -> NDArray[np.float64]:
        count, classes = len(nearest.rows), cast(int, fitted.details["outputs"])
        labels, weights = fitted.arrays["targets"][nearest.rows], self._weights(nearest)
        cells = np.arange(count)[:, None] * classes + labels
        if "class_weights" in fitted.arrays:
            weights *= fitted.arrays["class_weights"][labels]
        votes = np.bincount(cells.ravel(), weights.ravel(), count * classes).reshape(count, classes)
        shares: NDArray[np.float64] = votes / weights.sum(axis=1, keepdims=True)
        return shares

    def _winners(self, fitted: Fitted, nearest: "Nearest", votes: Matrix | None = None) -> Targets:
        votes = self._votes(fitted, nearest) if votes is None else votes
        labels, query = fitted.arrays["targets"][nearest.rows], np.arange(len(nearest.rows))
        support = votes[query[:, None], labels]
        winners: Targets = labels[query, support.argmax(axis=1)]
        return winners
