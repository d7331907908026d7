"""The one interface of every model type: its settings, what it costs, `fit` and `predict`."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.base.artifacts import Arrays
from core.base.context import Report, unreported
from core.base.errors import Refusal
from core.base.values import Output, Strict
from core.data.cells import quoted, text_of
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
    groups: NDArray[np.intp] | None = None
    """Training rows with the same number are copies, which no split may part."""
    start: "Fitted | None" = None
    """An earlier fit to go on from, for a learner that `resumes`."""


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


ClassWeight = (
    Literal["uniform", "balanced"]
    | Annotated[dict[str, Annotated[float, Field(ge=1e-6, le=1e6)]], Field(max_length=1000)]
)


class Learner(Strict):
    """A model type. Its fields are its settings, the first being `type: Literal["name"]`."""

    type: str
    class_weight: ClassWeight = "uniform"
    """How much a row of each class counts. `balanced` gives each class the same total weight.
    Or a weight for each label, as `{"fraud": 20}`, where those left out have 1."""

    form: ClassVar[Form] = "vectors"
    tasks: ClassVar[tuple[Task, ...]] = ("classification",)
    """Any other is refused before `estimate` is called."""
    needs_images: ClassVar[bool] = False
    """If so, flat rows with a square number of values are taken as images, and others refused."""
    shuffles_rows: ClassVar[bool] = False
    """If so, it gets the rows in a random order, since its answers depend on their order."""
    shares_answers: ClassVar[bool] = False
    """If so, `answer_all` takes little longer than one `answer`."""
    resumes: ClassVar[tuple[str, ...]] = ()
    """If it can go on from an earlier fit: the settings that must stay as they were."""

    @property
    def gives_probabilities(self) -> bool:
        """Unless the task is regression."""
        return type(self).probabilities is not Learner.probabilities

    def check_class_weight(self, classes: Sequence[Json]) -> None:
        named = self.class_weight if isinstance(self.class_weight, dict) else {}
        if unknown := sorted(named.keys() - map(text_of, classes)):
            message = f"there is no class {quoted(unknown)}; the classes are {quoted(classes)}"
            raise Refusal(message, "class_weight")

    def class_weights(self, problem: Problem) -> NDArray[np.float64] | None:
        """One for each class, with a mean of 1 over the training rows. None if they are uniform."""
        if self.class_weight == "uniform":
            return None
        self.check_class_weight(problem.classes)
        counts = np.bincount(problem.train.targets, minlength=problem.shape.outputs)
        weights = 1 / np.maximum(counts, 1)
        if isinstance(self.class_weight, dict):
            weights = np.array([self.class_weight.get(text_of(c), 1.0) for c in problem.classes])
        return np.asarray(weights * counts.sum() / (weights @ counts))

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

    def answer(
        self, fitted: Fitted, inputs: Matrix, session: Session
    ) -> tuple[Targets, Matrix | None]:
        """`predict` and `probabilities`, which a learner may find in one pass."""
        return self.predict(fitted, inputs, session), self.probabilities(fitted, inputs, session)

    @classmethod
    def answer_all(
        cls, fits: Sequence[tuple[Self, Fitted]], inputs: Matrix, session: Session
    ) -> list[tuple[Targets, Matrix | None]]:
        """The `answer` of each of several learners, which were fitted to one problem."""
        return [learner.answer(fitted, inputs, session) for learner, fitted in fits]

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
