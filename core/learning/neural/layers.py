"""Each kind of layer, compiled, beside its derivative: dense, convolution, activation and loss.

A dense layer takes three matrix products, all by `products.multiply`.

A convolution is followed by ReLU and 2 × 2 max-pooling, and is computed in place on one image.
Only the pixel that wins its window has a derivative, and only if it is positive. The backward pass
lists those and so does an eighth to a quarter of a dense one's work.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from core.compiled.decorators import at, inlined
from core.compiled.vectors import (
    element,
    fill,
    larger,
    load,
    load_pieces,
    multiply_add,
    nearest_whole,
    power_of_two,
    smaller,
    store,
    where_greater,
)
from core.learning.neural.layout import (
    FIELD,
    HALF,
    LOGISTIC,
    RELU,
    SIGMOID,
    SIMD_WIDTH,
    SOFTMAX,
    Floats,
    Memory,
    Record,
    Scratch,
)
from core.learning.neural.products import HALF_PANELS, PANELS, Left, multiply

Rows = tuple[Floats, int, int]
"""An array, a start, and the distance between rows."""


@inlined
def _times_matrix(
    left: Left, matrix: tuple[Floats, int], out: Rows, sizes: tuple[int, int, int]
) -> None:
    """`out = left @ matrix`, which is stored as panels. `sizes` are rows, depth and columns."""
    rows, depth, columns = sizes
    for first in range(0, columns, PANELS * SIMD_WIDTH):
        panels = min(PANELS, len(range(first, columns, SIMD_WIDTH)))
        right = (matrix[0], matrix[1] + first * depth, SIMD_WIDTH, depth * SIMD_WIDTH)
        sums = (out[0], out[1] + first, out[2], SIMD_WIDTH)
        next_panel = (matrix[0], right[1] + right[3], SIMD_WIDTH, depth, False)
        next_sums = (out[0], sums[1] + SIMD_WIDTH, out[2], rows, True)
        multiply(left, right, sums, (rows, depth, panels), (next_panel, next_sums))


@inlined
def weigh(memory: Memory, layer: Record, start: int, rows: int) -> None:
    """The weighted sums of `rows` examples, the first of whose values begin at `start`."""
    inputs = (memory.values, start + layer.source - 1, memory.stride, 1)
    sums = (memory.values, start + layer.target, memory.stride)
    _times_matrix(
        inputs, (memory.weights, layer.weights), sums, (rows, layer.fan_in + 1, layer.units)
    )


@inlined
def pass_back(memory: Memory, layer: Record, start: int, rows: int) -> None:
    """From the derivatives by the layer's sums, those by its inputs."""
    deltas = (memory.deltas, start + layer.target, memory.stride, 1)
    out = (memory.deltas, start + layer.source, memory.stride)
    _times_matrix(deltas, (memory.mirrors, layer.mirror), out, (rows, layer.units, layer.fan_in))


@inlined
def dense_gradient(memory: Memory, layer: Record, block: Record, rows: int, out: Floats) -> None:
    """The gradient of a block of weights over a batch of `rows` examples, panel after panel."""
    inputs = (memory.values, layer.source - 1 + block.first, 1, memory.stride)
    deltas = (memory.deltas, layer.target + block.panel * SIMD_WIDTH, memory.stride, SIMD_WIDTH)
    ahead = (
        (memory.deltas, deltas[1] + SIMD_WIDTH, memory.stride, rows, False),
        (memory.weights, block.start, SIMD_WIDTH, block.rows, True),
        (memory.velocities, block.start, SIMD_WIDTH, block.rows, True),
        (memory.squares, block.start, SIMD_WIDTH, block.rows, True),
    )
    gradient = (out, 0, SIMD_WIDTH, block.rows * SIMD_WIDTH)
    multiply(inputs, deltas, gradient, (block.rows, rows, block.panels), ahead)


@inlined
def dense_mirror_place(layer: Record, source: int) -> tuple[int, int]:
    """Where the mirror has an input's weight for unit 0, and the distance to the next unit's."""
    return layer.mirror + (source & -SIMD_WIDTH) * layer.units + (
        source & (SIMD_WIDTH - 1)
    ), SIMD_WIDTH


@functools.cache
def _window_of(panels: int) -> Callable[[Memory, Record, int, int, int], None]:
    @inlined
    def window(memory: Memory, layer: Record, corner: int, pixel: int, unit: int) -> None:
        """For some panels of filters, a window's largest sum and where it is. The first wins."""
        values, right, down = memory.values, layer.channels, layer.source_line
        row, step = layer.weights + unit * (layer.fan_in + 1), SIMD_WIDTH * (layer.fan_in + 1)
        s0 = s1 = s2 = s3 = load_pieces(memory.weights, row, step, SIMD_WIDTH, panels)
        for line in range(FIELD):
            for place in range(corner + line * down, corner + line * down + FIELD * right):
                row += SIMD_WIDTH
                weights = load_pieces(memory.weights, row, step, SIMD_WIDTH, panels)
                s0 = multiply_add(weights, element(values, place), s0)
                s1 = multiply_add(weights, element(values, place + right), s1)
                s2 = multiply_add(weights, element(values, place + down), s2)
                s3 = multiply_add(weights, element(values, place + down + right), s3)
        upper, upper_place = larger(s0, s1), where_greater(s1, s0, right, 0)
        lower, lower_place = larger(s2, s3), where_greater(s3, s2, down + right, down)
        store(values, pixel + unit, larger(fill(upper, 0), larger(upper, lower)))
        store(memory.winners, pixel + unit, where_greater(lower, upper, lower_place, upper_place))

    return window


_wide_window, _narrow_window = _window_of(HALF_PANELS), _window_of(1)


@inlined
def convolve(memory: Memory, layer: Record, start: int) -> None:
    """Spare columns write zeros past a pixel: on the border, or where the next will go."""
    wide = HALF_PANELS * SIMD_WIDTH
    in_wide = (layer.units + SIMD_WIDTH - 1) // wide * wide
    for y in range(layer.height):
        for x in range(layer.width):
            corner = start + layer.source + 2 * (y * layer.source_line + x * layer.channels)
            pixel = start + layer.target + y * layer.target_line + x * layer.units
            for unit in range(0, in_wide, wide):
                _wide_window(memory, layer, corner, pixel, unit)
            for unit in range(in_wide, layer.units, SIMD_WIDTH):
                _narrow_window(memory, layer, corner, pixel, unit)


@inlined
def _list_live(memory: Memory, layer: Record, start: int, unit: int, scratch: Scratch) -> int:
    """Note the corner of the field, and the derivative, of each of a filter's positive outputs."""
    live = 0
    for y in range(layer.height):
        corner = start + layer.source + 2 * y * layer.source_line
        pixel = start + layer.target + y * layer.target_line + unit
        for _ in range(layer.width):
            scratch.places[at(live)] = corner + np.int64(element(memory.winners, pixel))
            scratch.amounts[at(live)] = element(memory.deltas, pixel)
            live += element(memory.values, pixel) > 0
            corner += 2 * layer.channels
            pixel += layer.units
    return live


@inlined
def _five(array: Floats, start: int, step: int) -> tuple[Any, Any, Any, Any, Any]:
    return (
        load(array, start, HALF),
        load(array, start + step, HALF),
        load(array, start + 2 * step, HALF),
        load(array, start + 3 * step, HALF),
        load(array, start + 4 * step, HALF),
    )


@inlined
def _add_five(sums: Any, vectors: Any, amount: float) -> tuple[Any, Any, Any, Any, Any]:
    return (
        multiply_add(vectors[0], amount, sums[0]),
        multiply_add(vectors[1], amount, sums[1]),
        multiply_add(vectors[2], amount, sums[2]),
        multiply_add(vectors[3], amount, sums[3]),
        multiply_add(vectors[4], amount, sums[4]),
    )


@inlined
def _store_five(array: Floats, start: int, step: int, vectors: Any) -> None:
    store(array, start, vectors[0])
    store(array, start + step, vectors[1])
    store(array, start + 2 * step, vectors[2])
    store(array, start + 3 * step, vectors[3])
    store(array, start + 4 * step, vectors[4])


@inlined
def filter_size(layer: Record) -> int:
    """In a mirror or a partial gradient: FIELD runs, then a HALF that starts with the bias."""
    size: int = FIELD * layer.run + HALF
    return size


@inlined
def filter_place(layer: Record, row: int) -> int:
    """Where a row of the weights lies within `filter_size`."""
    line, place = divmod(row - 1, FIELD * layer.channels)
    found: int = line * layer.run + place if row else FIELD * layer.run
    return found


@inlined
def add_gradient(
    memory: Memory, layer: Record, start: int, partial: int, scratch: Scratch, passes_back: bool
) -> None:
    """Add an image's gradient to a slice's, and its inputs' derivatives to `deltas`."""
    down = layer.source_line
    for unit in range(layer.units):
        live = _list_live(memory, layer, start, unit, scratch)
        gradient = partial + layer.partial + unit * filter_size(layer)
        for strip in range(0, layer.run, HALF):
            sums, total = _five(memory.partials, gradient + strip, layer.run), np.float32(0)
            for index in range(live):
                pixels = _five(memory.values, element(scratch.places, index) + strip, down)
                sums = _add_five(sums, pixels, element(scratch.amounts, index))
                total += element(scratch.amounts, index)
            _store_five(memory.partials, gradient + strip, layer.run, sums)
            if strip == 0:
                memory.partials[gradient + FIELD * layer.run] += total
        if passes_back:
            _spread(memory, layer, layer.mirror + unit * filter_size(layer), live, scratch)


@inlined
def _spread(memory: Memory, layer: Record, mirror: int, live: int, scratch: Scratch) -> None:
    """Add a filter, times each listed derivative, to the derivatives of the pixels under it."""
    down = layer.source_line
    for strip in range(0, layer.run, HALF):
        weights = _five(memory.mirrors, mirror + strip, layer.run)
        for index in range(live):
            place, amount = element(scratch.places, index) + strip, element(scratch.amounts, index)
            sums = _add_five(_five(memory.deltas, place, down), weights, amount)
            _store_five(memory.deltas, place, down, sums)


@inlined
def filter_gradient(memory: Memory, layer: Record, block: Record, rows: int, out: Floats) -> None:
    """Add up the slices' gradients, always in the same order."""
    first = block.panel * SIMD_WIDTH
    for row in range(block.rows):
        store(out, row * SIMD_WIDTH, fill(load(out, 0, SIMD_WIDTH), 0))
        place = layer.partial + filter_place(layer, block.first + row)
        for part in range(-(-rows // memory.slice_rows)):
            for unit in range(first, min(first + SIMD_WIDTH, layer.units)):
                source = part * memory.partial_size + place + unit * filter_size(layer)
                out[at(row * SIMD_WIDTH + unit - first)] += element(memory.partials, source)


@inlined
def filter_mirror_place(layer: Record, source: int) -> tuple[int, int]:
    """Where the mirror has an input's weight for filter 0, and the distance to the next one's."""
    return layer.mirror + filter_place(layer, source + 1), filter_size(layer)


REACH = 30.0
"""Exponents stop here, far past float32's precision, so that no product becomes a slow denormal."""
_LOG_TWO = math.log(2)
_TAYLOR = tuple(_LOG_TWO**n / math.factorial(n) for n in range(7, -1, -1))


@inlined
def _sigmoid(sums: Any) -> Any:
    """With e^−x as 2^whole · 2^rest, where |rest| ≤ ½ lets a short series reach full precision."""
    exponent = smaller(larger(sums, -REACH), REACH) * (-1 / _LOG_TWO)
    whole = nearest_whole(exponent)
    series = fill(sums, 0)
    for coefficient in _TAYLOR:
        series = multiply_add(series, exponent - whole, coefficient)
    return fill(sums, 1) / multiply_add(series, power_of_two(whole), 1)


@inlined
def activate(memory: Memory, layer: Record, start: int) -> None:
    for place in range(start + layer.target, start + layer.target + layer.units, SIMD_WIDTH):
        sums = load(memory.values, place, SIMD_WIDTH)
        if memory.activation == RELU:
            store(memory.values, place, larger(sums, 0))
        elif memory.activation == SIGMOID:
            store(memory.values, place, _sigmoid(sums))
        else:
            store(memory.values, place, multiply_add(_sigmoid(sums + sums), 2, -1))


@inlined
def apply_slope(memory: Memory, layer: Record, start: int) -> None:
    """From the derivatives by the layer's activations, those by its sums."""
    for place in range(start + layer.target, start + layer.target + layer.units, SIMD_WIDTH):
        value, delta = (
            load(memory.values, place, SIMD_WIDTH),
            load(memory.deltas, place, SIMD_WIDTH),
        )
        if memory.activation == RELU:
            store(memory.deltas, place, where_greater(value, 0, delta, 0))
        elif memory.activation == SIGMOID:
            store(memory.deltas, place, delta * (value - value * value))
        else:
            store(memory.deltas, place, delta - delta * value * value)


@inlined
def _exp(exponent: np.float32) -> np.float32:
    power: np.float32 = np.exp(np.float32(-REACH) if exponent < -REACH else exponent)
    return power


@inlined
def answer(loss: int, sums: Floats, outputs: Floats) -> float:
    """Turn the last sums into outputs. For softmax, gives the logarithm of Σ e^sum."""
    if loss == SOFTMAX:
        top, total = sums[0], np.float32(0)
        for value in sums:
            top = max(top, value)
        for unit in range(len(sums)):
            outputs[unit] = _exp(sums[unit] - top)
            total += outputs[unit]
        for unit in range(len(sums)):
            outputs[unit] /= total
        return float(top) + math.log(total)
    for unit in range(len(sums)):
        if loss == LOGISTIC:
            small = _exp(-abs(sums[unit]))
            outputs[unit] = (np.float32(1) if sums[unit] > 0 else small) / (np.float32(1) + small)
        else:
            outputs[unit] = sums[unit]
    return 0.0


@inlined
def judge(
    loss: int, sums: Floats, outputs: Floats, wanted: Floats, smoothing: float, log_total: float
) -> tuple[float, bool]:
    """An example's loss, and whether it is right. Leaves the loss's derivatives in `outputs`.

    Each loss is paired with its output function so that the derivative is output − target.
    """
    total, right, label = log_total, True, np.int64(wanted[0])
    for unit in range(len(sums)):
        value = float(sums[unit])
        if loss == SOFTMAX:
            target = (1 - smoothing) * (unit == label) + smoothing / len(sums)
            total -= target * value
            right &= (value < sums[label]) | ((value == sums[label]) & (unit >= label))
        elif loss == LOGISTIC:
            target = (1 - smoothing) * wanted[unit] + smoothing / 2
            total += max(value, 0.0) + math.log1p(math.exp(-abs(value))) - target * value
            right &= (value > 0) == (wanted[unit] > 0)
        else:
            target = float(wanted[unit])
            total += (value - target) * (value - target) / 2
        outputs[unit] -= target
    return total, right
