"""The `svm` model: support vector machines."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from core.base.errors import Refusal
from core.base.values import Output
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
from core.learning.svm import sizes
from linsep.codec import Json

if TYPE_CHECKING:
    from core.learning.svm.kernel_function import KernelFunction
    from core.learning.svm.pairs import Decide

_TABLE_WORK = 3
"""Tables are noisier than images, so more of their rows reach the margin."""
SUPPORT_SHARE = 0.3
"""The share of the rows that an estimate of time expects to be support vectors."""
MAX_CLASSES = 1000
IMAGE_SHARPNESS = 1.5


class SvmDetails(Output):
    C: float
    gamma: float | None
    normalize: bool
    support_vectors: int
    steps: int
    converged: bool


class Svm(Learner):
    """A soft-margin support vector machine for each pair of classes, and their vote."""

    type: Literal["svm"]
    kernel: Literal["linear", "polynomial", "rbf"] = "rbf"
    """x·y, (gamma x·y + coef0)^degree, or exp(−gamma |x − y|²)."""
    C: float | None = Field(None, ge=1e-9, le=1e9)
    """The price of a row inside the margin. By default 10 for images and 1 otherwise."""
    gamma: float | None = Field(None, ge=1e-12, le=1e12)
    """By default 1 over the rows' mean squared distance from their mean (`rbf`) or from 0.
    For `rbf` on images it is 1.5 times that."""
    degree: int = Field(3, ge=1, le=20)
    coef0: float = Field(1, ge=0, le=1e6)
    normalize: bool | None = None
    """Scale each row to length 1 first. By default images are, and other rows are not."""
    tolerance: float = Field(1e-3, ge=1e-9, le=0.5)
    """Stop when no two rows break the conditions of the optimum by more than this."""
    max_steps: int | None = Field(None, ge=1, le=10**10)
    """The most steps for a pair of classes. By default 100 a row, and 10 million at least."""

    def estimate(self, shape: Shape) -> Estimate:
        self._refuse_idle_settings()
        classes, columns = min(shape.outputs, shape.rows), shape.inputs + 2
        if classes > MAX_CLASSES:
            raise Refusal(
                f"an SVM takes at most {MAX_CLASSES} classes, and the target has {classes}; "
                "choose another target, or `knn`"
            )
        rows = sizes.with_shifted(shape.rows) if shape.augmented else shape.rows
        value_seconds = 3e-9 + 2.5e-11 * columns
        support = SUPPORT_SHARE * shape.rows
        if self.kernel == "linear":
            fit = classes * shape.rows * (2e-5 + 1e-2 * support * 3e-10 * (columns + 30))
            predict, cache = 2e-10 * columns * classes**2, 0
        else:
            fit = (1 + 3 * shape.augmented) * 1.5 * support * shape.rows * value_seconds
            fit *= 1 if shape.image else _TABLE_WORK
            predict, cache = support * value_seconds, 8 * sizes.LEAST_CACHED_ROWS * rows
        memory = (
            sizes.standing_bytes(rows, columns, classes)
            + 4 * rows * columns * shape.augmented
            + 16 * columns * classes**2 * (self.kernel == "linear")
            + max(cache + sizes.solver_bytes(rows, columns), sizes.query_bytes(columns, classes))
        )
        return Estimate(fit + 2e-4 * classes**2, predict + 1e-8 * classes**2, memory)

    def fit(self, problem: Problem, session: Session) -> Fitted:
        from core.learning.svm import pairs

        is_image = problem.shape.image is not None
        kernel_function = self._kernel_function_for(problem.train.inputs, is_image)
        penalty = self.C or (10.0 if is_image else 1.0)
        weights = self.class_weights(problem)
        settings = pairs.SolverSettings(penalty, weights, self.tolerance, self.max_steps)
        if problem.augment:
            machines = pairs.fit_shifted(
                problem.train, problem.augment, kernel_function, settings, session
            )
        else:
            machines = pairs.fit_pairs(problem.train, kernel_function, settings, session)
        details: dict[str, Json] = {
            "C": penalty,
            "gamma": None if self.kernel == "linear" else kernel_function.gamma,
            "normalize": kernel_function.normalize,
            "support_vectors": len(machines.support),
            "steps": machines.steps,
            "converged": machines.converged,
        }
        return Fitted(machines.arrays(kernel_function), details)

    def predict(self, fitted: Fitted, inputs: Matrix, session: Session) -> Targets:
        from core.learning.svm import pairs

        return pairs.classify(self.decider(fitted, inputs), fitted.arrays, inputs, session)

    def explain(self, fitted: Fitted, problem: Problem) -> SvmDetails:
        return SvmDetails(**fitted.details)

    def decider(self, fitted: Fitted, inputs: Matrix) -> "Decide":
        """Gives each machine's decision value for a block of the inputs."""
        from core.learning.svm import pairs
        from core.learning.svm.kernel_function import KernelFunction

        details: dict[str, Any] = fitted.details
        if self.kernel == "linear":
            return pairs.linear_decider(fitted.arrays, details["normalize"])
        gamma, origin = float(details["gamma"]), fitted.arrays["origin"]
        kernel_function = KernelFunction(
            self.kernel, gamma, self.degree, self.coef0, origin, details["normalize"]
        )
        return pairs.kernel_decider(fitted.arrays, kernel_function, inputs, self.tolerance)

    def _kernel_function_for(self, rows: Matrix, is_image: bool) -> "KernelFunction":
        from core.learning.svm.kernel_function import KernelFunction, moments

        normalize = is_image if self.normalize is None else self.normalize
        origin, spread = moments(rows, normalize)
        if self.kernel == "polynomial":
            origin, spread = np.zeros_like(origin), spread + float(origin @ origin)
        sharpness = IMAGE_SHARPNESS if is_image and self.kernel == "rbf" else 1
        gamma = self.gamma or sharpness / (spread or 1)
        return KernelFunction(self.kernel, gamma, self.degree, self.coef0, origin, normalize)

    def _refuse_idle_settings(self) -> None:
        used = {"linear": (), "rbf": ("gamma",), "polynomial": ("gamma", "degree", "coef0")}
        for name in used["polynomial"]:
            changed = getattr(self, name) != Svm.model_fields[name].default
            if changed and name not in used[self.kernel]:
                message = f"the {self.kernel} kernel has no {name}; drop it, or set `kernel`"
                raise Refusal(message, name)
