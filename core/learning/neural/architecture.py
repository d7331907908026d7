"""A network's layers, their sizes and their places in memory. It loads no Numba."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, prod
from typing import Literal

import numpy as np

from core.base.artifacts import Arrays
from core.learning.learner import Task
from core.learning.neural import layout
from core.learning.neural.layout import BLOCK_ROWS, FIELD, HALF, SIMD_WIDTH, TILE, Floats, Integers

Activation = Literal["relu", "sigmoid", "tanh"]
Weights = dict[str, Floats]
"""`weights_N` and `bias_N` for each layer, from 1."""

PADDING = FIELD // 2
MIN_UNPADDED = 12
"""A later convolution pads an image with a shorter side, lest it shrink to almost nothing."""


def padded(size: int, multiple: int = SIMD_WIDTH) -> int:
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
        """Multiplications in one example's forward pass, spare columns included."""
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


ACTIVATIONS = {"relu": layout.RELU, "sigmoid": layout.SIGMOID, "tanh": layout.TANH}
LOSSES = {
    "classification": layout.SOFTMAX,
    "multilabel": layout.LOGISTIC,
    "regression": layout.SQUARES,
}
CACHED = 2**16
"""Inputs of a product that stay in a core's own cache, beside what streams through it."""
MIN_SLICE, MAX_SLICE, MIN_BLOCK = 24, 96, 48
CONVOLUTION_SLICES = 8
"""Filters' gradients are summed slice by slice, so their number must not depend on the threads."""


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line."""
    spare = np.zeros(size + SIMD_WIDTH, np.float32)
    skip = -spare.ctypes.data // spare.itemsize % SIMD_WIDTH
    return spare[skip : skip + size]


def _inset(layer: Layer | None) -> int:
    """How far into a layer's input its border of zeros reaches."""
    return layer.padding * (layer.line + layer.channels) if isinstance(layer, Convolution) else 0


class MemoryLayout:
    """Where everything lies in the kernels' memory, worked out before any of it is allocated."""

    def __init__(self, architecture: Architecture, batch: int, threads: int) -> None:
        self.architecture, self.batch = architecture, batch
        self.records = np.zeros(len(architecture.layers), layout.LAYER)
        self.weight_size = self.mirror_size = self.partial_size = 0
        place = SIMD_WIDTH
        for index in range(len(architecture.layers)):
            place = self._place(index, place)
        # Rows an odd number of cache lines apart do not compete for the same sets of the cache.
        self.stride = (place + padded(architecture.outputs)) | SIMD_WIDTH
        if architecture.convolves:
            self.slice_rows = max(6, -(-batch // CONVOLUTION_SLICES))
        else:
            widest = max(layer.fan_in for layer in architecture.layers)
            most = min(MAX_SLICE, max(MIN_SLICE, CACHED // widest))
            self.slice_rows = ceil(batch / padded(ceil(batch / most), threads))
        self.slices = -(-batch // self.slice_rows)

    def _place(self, index: int, source: int) -> int:
        """Fill in a layer's record, and give where the next layer's inputs start."""
        layer, following = (*self.architecture.layers, None)[index : index + 2]
        assert layer is not None
        record, end = self.records[index], source + padded(layer.input_size)
        # After the inputs come a vector for stores that spill, and one that ends in the constant 1.
        next_source = end + 2 * SIMD_WIDTH
        fields = {
            "fan_in": layer.fan_in,
            "units": layer.units,
            "source": source,
            "source_end": end,
            "target": next_source + _inset(following),
            "weights": self.weight_size,
            "mirror": self.mirror_size,
        }
        mirror = padded(layer.fan_in) * layer.units
        if isinstance(layer, Convolution):
            (height, width), run = layer.pooled, padded(FIELD * layer.channels, HALF)
            line = following.line if isinstance(following, Convolution) else width * layer.units
            fields |= {"height": height, "width": width, "run": run, "partial": self.partial_size}
            fields |= {"channels": layer.channels, "source_line": layer.line, "target_line": line}
            mirror = padded(layer.units * (FIELD * run + HALF))
            self.partial_size += mirror
        for name, value in fields.items():
            record[name] = value
        self.weight_size += (layer.fan_in + 1) * padded(layer.units)
        self.mirror_size += mirror if index else 0
        return next_source

    def sizes(self, learning: bool) -> dict[str, int]:
        """The length of each array of floats in `Memory`."""
        examples = self.batch * self.stride
        return {
            "weights": self.weight_size,
            "mirrors": self.mirror_size * learning,
            "velocities": self.weight_size * learning,
            "squares": self.weight_size * learning,
            "values": examples,
            "deltas": examples,
            "winners": examples * self.architecture.convolves,
            "partials": self.slices * self.partial_size * learning,
        }

    def allocate(self, learning: bool, panels: int) -> layout.Memory:
        """`panels` is the most in a block of weights."""
        first = self.architecture.layers[0]
        memory = layout.Memory(
            layers=self.records,
            blocks=np.array(self._blocks(panels) if learning else [], layout.BLOCK),
            stride=self.stride,
            batch=self.batch,
            slice_rows=self.slice_rows,
            partial_size=self.partial_size,
            input_start=SIMD_WIDTH + _inset(first),
            input_lines=first.image[0] if isinstance(first, Convolution) else 1,
            input_line=first.line if isinstance(first, Convolution) else 0,
            activation=ACTIVATIONS[self.architecture.activation],
            loss=LOSSES[self.architecture.task],
            **{name: aligned_zeros(size) for name, size in self.sizes(learning).items()},
        )
        memory.values.reshape(self.batch, self.stride)[:, self.records["source"] - 1] = 1
        return memory

    def scratch(self, panels: int) -> layout.Scratch:
        layers = self.architecture.layers
        windows = max(prod(each.pooled) if isinstance(each, Convolution) else 0 for each in layers)
        places: Integers = np.zeros(windows + SIMD_WIDTH, np.int64)
        return layout.Scratch(
            aligned_zeros(panels * BLOCK_ROWS * SIMD_WIDTH), places, aligned_zeros(len(places))
        )

    def _blocks(self, panels: int) -> list[tuple[int, ...]]:
        """Neighbours have the same rows, and so read the same inputs, which stay in the cache."""
        blocks: list[tuple[int, ...]] = []
        most = min(BLOCK_ROWS, max(MIN_BLOCK, CACHED // 2 // self.batch))
        for index, layer in enumerate(self.architecture.layers):
            height, start = layer.fan_in + 1, int(self.records["weights"][index])
            rows = padded(ceil(height / ceil(height / most)), TILE)
            across, step = -(-layer.units // SIMD_WIDTH), height * SIMD_WIDTH
            together = 1 if isinstance(layer, Convolution) else panels
            for first, panel in product(range(0, height, rows), range(0, across, together)):
                columns = panel, min(together, across - panel)
                place = start + panel * step + first * SIMD_WIDTH
                blocks.append((index, *columns, first, min(rows, height - first), place, step))
        return blocks
