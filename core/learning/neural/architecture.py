"""A network's layers and their sizes, which is all that an estimate needs. It loads no Numba."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from core.base.artifacts import Arrays
from core.learning.learner import Task
from core.learning.neural.kernels.layout import FIELD, LANES, Floats

Activation = Literal["relu", "sigmoid", "tanh"]
Weights = dict[str, Floats]
"""`weights_N` and `bias_N` for each layer, from 1."""

PADDING = FIELD // 2
MIN_UNPADDED = 12
"""A later convolution pads an image with a shorter side, lest it shrink to almost nothing."""


def padded(size: int, multiple: int = LANES) -> int:
    return -(-size // multiple) * multiple


@dataclass(frozen=True)
class Dense:
    fan_in: int
    units: int

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.fan_in, self.units

    @property
    def input_size(self) -> int:
        return self.fan_in

    @property
    def output_size(self) -> int:
        return self.units

    @property
    def products(self) -> int:
        """Multiplications in one example's forward pass, those of spare lanes included."""
        return self.fan_in * padded(self.units)


@dataclass(frozen=True)
class Convolution:
    """5 × 5 filters, ReLU and 2 × 2 max-pooling, over an image with `padding` zeros around it.

    Where the filters would fit an odd number of times, one more line or column of zeros is added at
    the bottom or right, so that pooling drops nothing.
    """

    image: tuple[int, int]
    channels: int
    units: int
    padding: int

    @property
    def pooled(self) -> tuple[int, int]:
        height, width = ((side + 2 * self.padding - FIELD + 2) // 2 for side in self.image)
        return height, width

    @property
    def line(self) -> int:
        """The numbers in one line of the padded input."""
        return (2 * self.pooled[1] + FIELD - 1) * self.channels

    @property
    def fan_in(self) -> int:
        return FIELD * FIELD * self.channels

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return FIELD, FIELD, self.channels, self.units

    @property
    def input_size(self) -> int:
        return (2 * self.pooled[0] + FIELD - 1) * self.line

    @property
    def output_size(self) -> int:
        return prod(self.pooled) * self.units

    @property
    def products(self) -> int:
        return 4 * prod(self.pooled) * self.fan_in * padded(self.units)


Layer = Dense | Convolution


@dataclass(frozen=True)
class Architecture:
    layers: tuple[Layer, ...]
    activation: Activation
    task: Task

    @classmethod
    def of(
        cls,
        inputs: Sequence[int],
        filters: Sequence[int],
        widths: Sequence[int],
        activation: Activation,
        task: Task,
    ) -> "Architecture":
        """`inputs` is a count, or an image's height and width. `widths` ends with the outputs."""
        layers: list[Layer] = []
        image, channels = (inputs[0], inputs[-1]), 1
        for units in filters:
            padding = PADDING if not layers or min(image) < MIN_UNPADDED else 0
            layers.append(layer := Convolution(image, channels, units, padding))
            image, channels = layer.pooled, units
        for units in widths:
            layers.append(Dense(layers[-1].output_size if layers else prod(inputs), units))
        return cls(tuple(layers), activation, task)

    @classmethod
    def holding(
        cls, weights: Arrays, inputs: Sequence[int], activation: Activation, task: Task
    ) -> "Architecture":
        """The architecture that stored weights came from."""
        arrays = [weights[f"weights_{number + 1}"] for number in range(len(weights) // 2)]
        filters = [array.shape[-1] for array in arrays if array.ndim > 2]
        widths = [array.shape[-1] for array in arrays[len(filters) :]]
        return cls.of(inputs, filters, widths, activation, task)

    @property
    def inputs(self) -> int:
        first = self.layers[0]
        return prod(first.image) if isinstance(first, Convolution) else first.fan_in

    @property
    def outputs(self) -> int:
        return self.layers[-1].units

    @property
    def convolves(self) -> bool:
        return isinstance(self.layers[0], Convolution)

    @property
    def parameters(self) -> int:
        return sum((layer.fan_in + 1) * layer.units for layer in self.layers)

    @property
    def products(self) -> int:
        return sum(layer.products for layer in self.layers)

    def initial_weights(self, generator: np.random.Generator) -> Weights:
        """Uniform, with Glorot's variance, which is 4² times as large before a sigmoid."""
        weights = {}
        for number, layer in enumerate(self.layers, 1):
            fan_out = layer.units * (FIELD * FIELD if isinstance(layer, Convolution) else 1)
            gain = 4 if self.activation == "sigmoid" and number < len(self.layers) else 1
            bound = np.float32(gain * (6 / (layer.fan_in + fan_out)) ** 0.5)
            drawn = generator.random(layer.weight_shape, np.float32)
            weights[f"weights_{number}"] = (2 * drawn - 1) * bound
            weights[f"bias_{number}"] = np.zeros(layer.units, np.float32)
        return weights
