"""The `mlp` model: a multilayer perceptron."""

from typing import Literal

from core.learning.learner import Shape
from core.learning.neural.architecture import Activation, Architecture
from core.learning.neural.settings import Defaults, NetworkLearner, Widths


class MultilayerPerceptron(NetworkLearner):
    """Fully connected layers of any depth, trained by backpropagation."""

    type: Literal["mlp"]
    hidden: Widths | None = None
    """The widths of the hidden layers: by default [64], or [300] for images."""
    activation: Activation = "relu"
    """Of the hidden units."""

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


LEARNER = MultilayerPerceptron
