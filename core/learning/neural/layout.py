"""The kernels' memory. They allocate nothing, and rely on the sizes that `MemoryLayout` gives.

A layer's weights are a matrix with a column for each unit. Row 0 holds the biases, and the constant
input 1 stands just before the layer's inputs, so that biases need no code of their own. The matrix
is stored as *panels* of 16 columns, each contiguous, and padded with zeros that stay zero. The
*mirror* is the matrix without biases, transposed, which the backward pass reads.

Images have their channels last, inside a border of zeros where a convolution is padded.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SIMD_WIDTH = 16
"""Columns in a panel: 64 bytes, one cache line."""
HALF = 8
FIELD = 5
"""A filter sees a square with this side."""
TILE = 6
"""Rows of a product that are summed at once, in registers."""
BLOCK_ROWS = 40 * TILE
"""Rows of a panel that are updated together, while their gradient is in the fastest cache."""
SPACING = 16
"""Counters that threads share lie this far apart, on cache lines of their own."""

RELU, SIGMOID, TANH = range(3)
SOFTMAX, LOGISTIC, SQUARES = range(3)
SGD, NESTEROV, ADAM = range(3)
SQUARES_MOMENTUM = 0.999
"""Adam's β₂."""
ADAM_FLOOR = 1e-8
"""Adam's ε."""

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Record = Any
"""One element of a structured array, whose fields Numba reads as attributes."""

LAYER = np.dtype(
    [
        ("fan_in", "i8"),
        ("units", "i8"),
        ("source", "i8"),  # where its inputs start in an example's values
        ("source_end", "i8"),
        ("target", "i8"),  # where its outputs start
        ("weights", "i8"),  # where its panels start
        ("mirror", "i8"),
        # The rest is for convolutions, whose units are filters.
        ("channels", "i8"),  # of its inputs; 0 marks a dense layer
        ("source_line", "i8"),  # the distance between two lines of its input image
        ("target_line", "i8"),
        ("height", "i8"),  # of its output, after pooling
        ("width", "i8"),
        ("run", "i8"),  # a line of a filter, FIELD × channels, padded to whole HALFs
        ("partial", "i8"),  # where its gradient starts in a slice's `partials`
    ]
)
BLOCK = np.dtype(
    [
        ("layer", "i8"),
        ("panel", "i8"),  # the first of its `panels`
        ("panels", "i8"),
        ("first", "i8"),  # the first of its `rows`
        ("rows", "i8"),
        ("start", "i8"),  # where its weights start
        ("step", "i8"),  # the distance between its panels
    ]
)


class Memory(NamedTuple):
    layers: NDArray[np.void]
    blocks: NDArray[np.void]
    weights: Floats
    mirrors: Floats
    velocities: Floats
    """Laid out as `weights`: momentum's running sum of gradients, or Adam's running mean."""
    squares: Floats
    """Adam's running mean of squared gradients."""
    values: Floats
    """A row of `stride` numbers for each example of a batch: its inputs and all activations."""
    deltas: Floats
    """Laid out as `values`: the derivatives of the batch's mean loss."""
    winners: Floats
    """Laid out as `values`: how far into its window the pixel lies that won a pooling."""
    partials: Floats
    """For each slice of a batch, the gradient of the filters, laid out as their mirrors."""
    stride: int
    batch: int
    slice_rows: int
    """Examples in a *slice*, the part of a batch that one thread takes at a time."""
    partial_size: int
    input_start: int
    input_lines: int
    input_line: int
    activation: int
    loss: int


class Scratch(NamedTuple):
    """A thread's own."""

    gradient: Floats
    places: Integers
    amounts: Floats


class UpdateRule(NamedTuple):
    """How weights change."""

    optimizer: int = SGD
    momentum: float = 0.0
    weight_decay: float = 0.0
    smoothing: float = 0.0


class Work(NamedTuple):
    """Batches to go through, and where their results go."""

    inputs: Floats
    targets: Floats
    """A row for each input: its class number and perhaps its weight, or its wanted outputs.
    No rows: no losses."""
    order: Integers
    rates: NDArray[np.float64]
    """One for each batch. None at all: the weights stay as they are."""
    steps_before: int
    marks: Floats
    """Receives the loss of each example in `order`, and 1 if it was answered rightly."""
    answers: Floats
    """Receives the outputs for each example in `order`, unless it has no rows."""
