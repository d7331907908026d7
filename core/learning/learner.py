"""The one interface of every model type: its settings, what it costs, `fit` and `predict`."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.base.context import Report, unreported
from core.base.errors import Refusal
from core.base.values import Output, Strict
from linsep.codec import Json

Task = Literal["classification", "multilabel", "regression"]
"""One class for each row; several yes-or-no outputs; or one or more numbers."""

Form = Literal["vectors", "attributes"]
"""What a learner's inputs are. An image is the same in both: one flat float32 row, with all
pixels divided by one common scale.

- `vectors`: finite float32. Gaps are filled, categories are one-hot, numbers are scaled.
- `attributes`: float64, as read. A category is its number from 0, and a gap is NaN.
"""

Matrix = NDArray[np.floating[Any]]
"""C-contiguous, one row for each example."""

Targets = NDArray[Any]
"""Classification: int32 class numbers, (rows,). Multilabel: 0 or 1 as int32, (rows, outputs).
Regression: floats, standardised over the training rows, (rows, outputs)."""


@dataclass(frozen=True)
class Shape:
    """The size of a problem as the learner will see it, after encoding and preprocessing."""

    task: Task
    rows: int
    inputs: int
    outputs: int
    """The number of classes (2 for a yes or no; some may have no training row), or of targets."""
    image: tuple[int, int] | None = None
    """Height and width, if each row is a grey image."""
    augmented: bool = False
    """Whether the problem comes with `augment`."""


@dataclass(frozen=True)
class Estimate:
    fit_seconds: float
    """Core-seconds."""
    predict_seconds: float
    """Core-seconds for each row."""
    memory_bytes: int
    """The least that fitting and predicting need, weights included and the examples not."""


@dataclass(frozen=True)
class Examples:
    """A learner may keep these arrays in its model, but never changes them."""

    inputs: Matrix
    targets: Targets


@dataclass(frozen=True)
class EncodedFeature:
    """An input of the learner."""

    name: str
    categories: tuple[str, ...] | None = None
    """In the `attributes` form, the names of a categorical input's values."""
    centre: float = 0.0
    scale: float = 1.0
    """The learner sees (raw − centre) / scale."""


@dataclass(frozen=True)
class Problem:
    shape: Shape
    train: Examples
    validation: Examples | None = None
    """Rows held out of `train`, if the learner asked for some and there were enough."""
    columns: tuple[EncodedFeature, ...] = ()
    classes: tuple[Json, ...] = ()
    """The labels that class numbers stand for."""
    augment: Callable[[np.random.Generator], Matrix] | None = None
    """If the job asks for augmentation: a freshly perturbed copy of `train.inputs`, row for row.
    A learner that iterates takes one for each epoch."""


class Epoch(Output):
    """One pass over the training rows. What a learner does not measure is null."""

    epoch: int
    """From 1."""
    loss: float | None = None
    accuracy: float | None = None
    validation_loss: float | None = None
    validation_accuracy: float | None = None
    rate: float | None = None
    updates: int | None = None
    """A perceptron's changes of weights during the pass."""
    errors: int | None = None
    """Training rows that a perceptron gets wrong at the end of the pass."""


@dataclass(frozen=True)
class Session:
    """What a learner may use while it fits or predicts, and where it reports."""

    seed: int = 0
    threads: int = 1
    memory_bytes: int = 2**30
    """What it may allocate. It is at least its estimate."""
    report: Report = unreported
    """Call it at least once a second, from the calling thread, with the share of this call that
    is done. It is cheap, and raises if the job is cancelled."""
    record: Callable[[Epoch], None] | None = None
    """Call it as each epoch ends. It is cheap. None: nobody wants the history."""


@dataclass(frozen=True)
class Fitted:
    """All that `predict` gets, before and after it is stored."""

    arrays: Arrays
    """The weights, by names that users see in the exported files."""
    details: dict[str, Json] = field(default_factory=dict)
    """Small, with no NaN; `explain` shows it. Its floats come back from the store as Decimal."""


class Learner(Strict):
    """A model type. Its fields are its settings, the first being `type: Literal["name"]`."""

    type: str

    form: ClassVar[Form] = "vectors"
    tasks: ClassVar[tuple[Task, ...]] = ("classification",)
    """Any other is refused before `estimate` is called."""
    needs_images: ClassVar[bool] = False
    """If so, flat rows with a square number of values are taken as images, and others refused."""

    @abstractmethod
    def estimate(self, shape: Shape) -> Estimate:
        """Runs in the API. Raises `Refusal`, naming one of its own settings or no field."""

    def held_out(self, shape: Shape) -> float:
        """The share of the training rows that it wants as `Problem.validation`."""
        return 0.0

    @abstractmethod
    def fit(self, problem: Problem, session: Session) -> Fitted:
        """The same seed gives the same result. Raises `Refusal` as `estimate` does."""

    @abstractmethod
    def predict(self, fitted: Fitted, inputs: Matrix, session: Session) -> Targets:
        """Answers in the form of `Targets`, for one row or more."""

    def probabilities(self, fitted: Fitted, inputs: Matrix, session: Session) -> Matrix | None:
        """(rows, outputs), if the model gives them."""
        return None

    @abstractmethod
    def explain(self, fitted: Fitted, problem: Problem) -> Output:
        """The `details` of a training job's result. Learning curves never ask for them."""


@contextmanager
def settings_at(field: str) -> Iterator[None]:
    """A learner's refusals name its own settings; this gives them their path within the job."""
    try:
        yield
    except Refusal as refusal:
        path = f"{field}.{refusal.field}" if refusal.field else field
        raise Refusal(refusal.message, path) from None
