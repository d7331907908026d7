"""The `mlp` and `lenet` models, which differ only in their layers and defaults."""

from abc import abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Literal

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
    Task,
)
from core.learning.neural import decay
from core.learning.neural.architecture import Activation, Architecture, MemoryLayout
from core.learning.neural.training import Hyperparameters, Optimizer, Schedule, train
from core.learning.threads import stage
from linsep.codec import Json

MAX_LAYERS = 1000
Widths = Annotated[list[Annotated[int, Field(ge=1, le=100_000)]], Field(max_length=MAX_LAYERS)]

PREDICTION_BATCH = 192
PREDICTION_VALUES = 2**17
"""A prediction takes larger batches than training did only while their values are this few."""
MAX_BATCH_PRODUCTS = 10**11
"""A step cannot be interrupted, and this many multiplications take several seconds."""
SECONDS_PER_PRODUCT = 2.3e-11
SECONDS_PER_UNIT = 6e-10
SECONDS_PER_UPDATE = 1e-9
SECONDS_PER_EPOCH = 7e-5


@dataclass(frozen=True)
class Defaults:
    """What a model type does about the settings that are left out."""

    epochs: int
    batch_size: int
    adam_rate: float
    sgd_rate: float
    weight_decay: float
    label_smoothing: float


class NetworkDetails(Output):
    """The settings that were used, defaults included, and the network that they made."""

    epochs: int
    """Those that ran."""
    batch_size: int
    optimizer: Optimizer
    rate: float
    momentum: float
    schedule: Schedule
    warmup: float
    weight_decay: float
    label_smoothing: float
    shuffle: bool
    patience: int | None
    stopped: Literal["epochs", "early_stopping"]
    kept_epoch: int
    validation_rows: int
    layers: list[list[int]]
    """The shape of each layer's weights."""
    activation: Activation
    parameters: int
    task: Task
    image: list[int] | None


class NetworkLearner(Learner):
    epochs: int | None = Field(None, ge=1, le=100_000)
    """Passes over the training rows. The default falls as their number grows."""
    batch_size: int | None = Field(None, ge=1)
    """Rows for each step: by default 32, or 128 from 10,000 rows on."""
    optimizer: Optimizer = "adam"
    """`sgd` is gradient descent with momentum, and `nesterov` the same with Nesterov's."""
    rate: float | None = Field(None, ge=1e-12, le=1e6)
    """The learning rate at its peak. The default suits the optimizer and the layers."""
    momentum: float = Field(0.9, ge=0, lt=1)
    """For Adam, β₁. With `sgd`, 0 gives plain backpropagation."""
    schedule: Schedule = "linear"
    """How the rate falls with each step: `linear` and `cosine` to 0, `exponential` to 1%."""
    warmup: float | None = Field(None, ge=0, le=0.5)
    """The share of all steps in which the rate first rises: by default 0.05, or 0 if `constant`."""
    weight_decay: float | None = Field(None, ge=0, le=100)
    """Each step shrinks the weights, but not the biases, by this times its rate. For the classes
    of a table, the default is chosen by a short trial on the training rows."""
    label_smoothing: float | None = Field(None, ge=0, lt=1)
    """The share of a label's probability that is spread evenly over all classes."""
    shuffle: bool = True
    """Take the rows in a new random order in each epoch, instead of as listed."""
    early_stopping: bool = False
    """Stop once the validation loss no longer falls, and keep the weights that had the lowest."""
    patience: int = Field(10, ge=1, le=100_000)
    """Epochs without a lower loss that early stopping waits."""
    validation_fraction: float | None = Field(None, ge=0, le=0.5)
    """The share of the training rows to hold out and score after each epoch: by default 0.1 with
    early stopping, and otherwise none."""

    tasks = ("classification", "multilabel", "regression")

    @abstractmethod
    def architecture(self, shape: Shape) -> Architecture:
        """Raises `Refusal` if the model does not suit the data."""

    @abstractmethod
    def defaults(self, shape: Shape, architecture: Architecture) -> Defaults: ...

    def hyperparameters(self, shape: Shape, architecture: Architecture) -> Hyperparameters:
        if self.label_smoothing and shape.task == "regression":
            raise Refusal("a regression has no labels to smooth; leave it out", "label_smoothing")
        usual, adam = self.defaults(shape, architecture), self.optimizer == "adam"
        return Hyperparameters(
            epochs=self.epochs or usual.epochs,
            batch_size=max(1, min(self.batch_size or usual.batch_size, shape.rows)),
            optimizer=self.optimizer,
            rate=self.rate or (usual.adam_rate if adam else usual.sgd_rate),
            momentum=self.momentum,
            schedule=self.schedule,
            warmup=_given(self.warmup, 0 if self.schedule == "constant" else 0.05),
            weight_decay=_given(self.weight_decay, usual.weight_decay if adam else 0),
            label_smoothing=_given(self.label_smoothing, usual.label_smoothing),
            shuffle=self.shuffle,
            patience=self.patience if self.early_stopping else None,
        )

    def held_out(self, shape: Shape) -> float:
        return _given(self.validation_fraction, 0.1 if self.early_stopping else 0)

    def estimate(self, shape: Shape) -> Estimate:
        architecture = self.architecture(shape)
        hyperparameters = self.hyperparameters(shape, architecture)
        if hyperparameters.batch_size * architecture.products > MAX_BATCH_PRODUCTS:
            most = MAX_BATCH_PRODUCTS // architecture.products
            mend = f"use batches of at most {most:,} rows, or " if most else "use "
            raise Refusal(f"one step would take too long; {mend}smaller layers", "batch_size")
        layout = MemoryLayout(architecture, hyperparameters.batch_size, threads=1)
        forward = architecture.products * SECONDS_PER_PRODUCT + layout.stride * SECONDS_PER_UNIT
        updates = hyperparameters.steps(shape.rows) * layout.weight_size * SECONDS_PER_UPDATE
        epoch = 2.5 * shape.rows * forward + updates + SECONDS_PER_EPOCH
        # Beside the kernels' memory stand the first weights, the best, and a copy being made.
        floats = sum(layout.sizes(learning=True).values()) + 4 * layout.weight_size
        floats += 3 * PREDICTION_VALUES
        memory = 4 * floats + 48 * shape.rows + 4 * shape.rows * shape.outputs
        epoch *= 1 + decay.EXTRA_WORK * self._tries_decay(shape)
        return Estimate(hyperparameters.epochs * epoch, forward, memory)

    def fit(self, problem: Problem, session: Session) -> Fitted:
        shape = problem.shape
        architecture = self.architecture(shape)
        hyperparameters = self.hyperparameters(shape, architecture)
        weights = self.class_weights(problem)
        if self._tries_decay(shape) and problem.start:
            earlier = float(problem.start.details["weight_decay"])
            hyperparameters = replace(hyperparameters, weight_decay=earlier)
        elif self._tries_decay(shape):
            share = decay.EXTRA_WORK / (1 + decay.EXTRA_WORK)
            trial = replace(session, report=stage(session.report, 0, share))
            tried = decay.tried_decay(architecture, hyperparameters, problem, trial, weights)
            hyperparameters = replace(hyperparameters, weight_decay=tried)
            session = replace(session, report=stage(session.report, share, 1))
        trained = train(architecture, hyperparameters, problem, session, weights)
        details: dict[str, Json] = {
            **asdict(hyperparameters),
            "stopped": "epochs" if trained.epochs == hyperparameters.epochs else "early_stopping",
            "epochs": trained.epochs,
            "kept_epoch": trained.kept_epoch,
            "validation_rows": len(problem.validation.inputs) if problem.validation else 0,
            "layers": [list(layer.weight_shape) for layer in architecture.layers],
            "activation": architecture.activation,
            "parameters": architecture.parameters,
            "task": shape.task,
            "image": list(shape.image) if shape.image else None,
        }
        return Fitted(trained.weights, details)

    def predict(self, fitted: Fitted, inputs: Matrix, session: Session) -> Targets:
        return self.answer(fitted, inputs, session)[0]

    def probabilities(self, fitted: Fitted, inputs: Matrix, session: Session) -> Matrix | None:
        return self.answer(fitted, inputs, session)[1]

    def answer(
        self, fitted: Fitted, inputs: Matrix, session: Session
    ) -> tuple[Targets, Matrix | None]:
        outputs = self._outputs(fitted, inputs, session)
        if fitted.details["task"] == "regression":
            return outputs, None
        chosen = outputs > 0.5 if fitted.details["task"] == "multilabel" else outputs.argmax(axis=1)
        return np.asarray(chosen, np.int32), outputs

    def explain(self, fitted: Fitted, problem: Problem) -> NetworkDetails:
        return NetworkDetails(**fitted.details)

    def _tries_decay(self, shape: Shape) -> bool:
        is_open = (
            self.weight_decay is None and self.optimizer == "adam" and not self.held_out(shape)
        )
        is_table = shape.task == "classification" and not shape.image
        return is_open and is_table and shape.rows < decay.MOST_ROWS

    def _outputs(self, fitted: Fitted, inputs: Matrix, session: Session) -> Matrix:
        from core.learning.neural.network import Network

        details, (rows, width) = fitted.details, inputs.shape
        architecture = Architecture.holding(
            fitted.arrays, details["image"] or [width], details["activation"], details["task"]
        )
        spare_rows = PREDICTION_VALUES // MemoryLayout(architecture, 1, threads=1).stride
        batch = min(rows, PREDICTION_BATCH, max(details["batch_size"], spare_rows))
        with Network(architecture, fitted.arrays, batch, session.threads) as network:
            answers = network.outputs(inputs, session.report)
        if not np.isfinite(answers).all():
            raise Refusal("a row's numbers are too large for the network to add up; mend them")
        return answers


def _given(setting: float | None, default: float) -> float:
    return float(default if setting is None else setting)


class MultilayerPerceptron(NetworkLearner):
    """Fully connected layers of any depth, trained by backpropagation."""

    type: Literal["mlp"]
    hidden: Widths | None = None
    """The widths of the hidden layers: by default [64], or [300] for images."""
    activation: Activation = "relu"
    """Of the hidden units."""

    resumes = ("hidden", "activation")

    def architecture(self, shape: Shape) -> Architecture:
        hidden = [300 if shape.image else 64] if self.hidden is None else self.hidden
        widths = [*hidden, shape.outputs]
        return Architecture.of([shape.inputs], [], widths, self.activation, shape.task)

    def defaults(self, shape: Shape, architecture: Architecture) -> Defaults:
        widest = max(layer.fan_in for layer in architecture.layers)
        rows = max(1, shape.rows)
        # The fewer rows a table has, the more it gains from small weights. A regression gets
        # less, since what only softens a class boundary would bend a curve.
        table_decay = min(0.05 if shape.task == "regression" else 0.3, max(0.01, 150 / rows))
        return Defaults(
            epochs=min(200, max(15, 100_000 // rows)),
            batch_size=32 if rows < 10_000 else 128,
            adam_rate=min(0.01, 2 / widest),
            sgd_rate=0.05,
            weight_decay=0.1 if shape.image else table_decay,
            label_smoothing=0.1 if shape.image and shape.task == "classification" else 0,
        )


MAX_SIDE = 512


class LeNet(NetworkLearner):
    """Layers of 5 × 5 filters, each with ReLU and 2 × 2 max-pooling, then fully connected ones."""

    type: Literal["lenet"]
    filters: list[Annotated[int, Field(ge=1, le=512)]] = Field([6, 16], min_length=1, max_length=8)
    """How many filters each convolutional layer has."""
    hidden: Widths = [120, 84]
    """The widths of the fully connected hidden layers."""

    needs_images = True
    resumes = ("filters", "hidden")

    def architecture(self, shape: Shape) -> Architecture:
        if shape.image is None:
            raise Refusal(
                f"lenet takes grey images, and these rows of {shape.inputs} inputs are not; upload "
                'images as IDX or .npz, or a square number of pixels a row, or use the type "mlp"'
            )
        if max(shape.image) > MAX_SIDE:
            size = " × ".join(map(str, shape.image))
            raise Refusal(f"the images are {size} pixels; scale or crop them to {MAX_SIDE} a side")
        widths = [*self.hidden, shape.outputs]
        return Architecture.of(shape.image, self.filters, widths, "relu", shape.task)

    def defaults(self, shape: Shape, architecture: Architecture) -> Defaults:
        return Defaults(
            epochs=min(60, max(10, 100_000 // max(1, shape.rows))),
            batch_size=32 if shape.rows < 10_000 else 128,
            adam_rate=0.005,
            sgd_rate=0.05,
            weight_decay=0.05,
            label_smoothing=0.1 if shape.task == "classification" else 0,
        )
