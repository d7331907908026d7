"""Where everything lies in the kernels' memory, worked out before any of it is allocated."""

from itertools import product
from math import ceil, prod

import numpy as np

from core.learning.neural.architecture import Architecture, Convolution, Layer, padded
from core.learning.neural.kernels import layout
from core.learning.neural.kernels.layout import (
    BLOCK_ROWS,
    FIELD,
    HALF,
    LANES,
    TILE,
    Floats,
    Integers,
)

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
    spare = np.zeros(size + LANES, np.float32)
    skip = -spare.ctypes.data // spare.itemsize % LANES
    return spare[skip : skip + size]


def _inset(layer: Layer | None) -> int:
    """How far into a layer's input its border of zeros reaches."""
    return layer.padding * (layer.line + layer.channels) if isinstance(layer, Convolution) else 0


class Floorplan:
    def __init__(self, architecture: Architecture, batch: int, threads: int) -> None:
        self.architecture, self.batch = architecture, batch
        self.records = np.zeros(len(architecture.layers), layout.LAYER)
        self.weight_size = self.mirror_size = self.partial_size = 0
        place = LANES
        for index in range(len(architecture.layers)):
            place = self._place(index, place)
        # Rows an odd number of cache lines apart do not compete for the same sets of the cache.
        self.stride = (place + padded(architecture.outputs)) | LANES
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
        next_source = end + 2 * LANES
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

    def allocate(self, learning: bool) -> layout.Memory:
        first = self.architecture.layers[0]
        memory = layout.Memory(
            layers=self.records,
            blocks=np.array(self._blocks() if learning else [], layout.BLOCK),
            stride=self.stride,
            batch=self.batch,
            slice_rows=self.slice_rows,
            partial_size=self.partial_size,
            input_start=LANES + _inset(first),
            input_lines=first.image[0] if isinstance(first, Convolution) else 1,
            input_line=first.line if isinstance(first, Convolution) else 0,
            activation=ACTIVATIONS[self.architecture.activation],
            loss=LOSSES[self.architecture.task],
            **{name: aligned_zeros(size) for name, size in self.sizes(learning).items()},
        )
        memory.values.reshape(self.batch, self.stride)[:, self.records["source"] - 1] = 1
        return memory

    def scratch(self) -> layout.Scratch:
        layers = self.architecture.layers
        windows = max(prod(each.pooled) if isinstance(each, Convolution) else 0 for each in layers)
        places: Integers = np.zeros(windows + LANES, np.int64)
        return layout.Scratch(aligned_zeros(BLOCK_ROWS * LANES), places, aligned_zeros(len(places)))

    def _blocks(self) -> list[tuple[int, ...]]:
        """Neighbours have the same rows, and so read the same inputs, which stay in the cache."""
        blocks: list[tuple[int, ...]] = []
        most = min(BLOCK_ROWS, max(MIN_BLOCK, CACHED // 2 // self.batch))
        for index, layer in enumerate(self.architecture.layers):
            height, start = layer.fan_in + 1, int(self.records["weights"][index])
            rows = padded(ceil(height / ceil(height / most)), TILE)
            for first, panel in product(range(0, height, rows), range(-(-layer.units // LANES))):
                place = start + (panel * height + first) * LANES
                blocks.append((index, panel, first, min(rows, height - first), place))
        return blocks
