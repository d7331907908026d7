"""The `lenet` model: LeNet-5 with ReLU and max-pooling, for small grey images."""

from typing import Annotated, Literal

from pydantic import Field

from core.base.errors import Refusal
from core.learning.learner import Shape
from core.learning.neural.architecture import Architecture
from core.learning.neural.settings import Defaults, NetworkLearner, Widths

MAX_SIDE = 512


class LeNet(NetworkLearner):
    """Layers of 5 × 5 filters, each with ReLU and 2 × 2 max-pooling, then fully connected ones."""

    type: Literal["lenet"]
    filters: list[Annotated[int, Field(ge=1, le=512)]] = Field([6, 16], min_length=1, max_length=8)
    """How many filters each convolutional layer has."""
    hidden: Widths = [120, 84]
    """The widths of the fully connected hidden layers."""

    needs_images = True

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


LEARNER = LeNet
