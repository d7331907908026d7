"""Convolutions, each followed by ReLU and 2 × 2 max-pooling, computed in place on one image.

Only the pixel that wins its window has a derivative, and only if it is positive. The backward pass
lists those and so does an eighth to a quarter of a dense one's work.
"""

from typing import Any

import numpy as np

from core.compiled.decorators import at, inlined
from core.compiled.vectors import element, fill, larger, load, multiply_add, store, where_greater
from core.learning.neural.kernels.layout import FIELD, HALF, LANES, Floats, Memory, Record, Scratch


@inlined
def _window(memory: Memory, layer: Record, corner: int, panel: int) -> tuple[Any, Any]:
    """The largest sum in a window for each filter of a panel, and where it is. The first wins."""
    values, right, down = memory.values, layer.channels, layer.source_line
    s0 = s1 = s2 = s3 = load(memory.weights, panel, LANES)
    for line in range(FIELD):
        for place in range(corner + line * down, corner + line * down + FIELD * right):
            panel += LANES
            weights = load(memory.weights, panel, LANES)
            s0 = multiply_add(weights, element(values, place), s0)
            s1 = multiply_add(weights, element(values, place + right), s1)
            s2 = multiply_add(weights, element(values, place + down), s2)
            s3 = multiply_add(weights, element(values, place + down + right), s3)
    upper, upper_place = larger(s0, s1), where_greater(s1, s0, right, 0)
    lower, lower_place = larger(s2, s3), where_greater(s3, s2, down + right, down)
    return larger(upper, lower), where_greater(lower, upper, lower_place, upper_place)


@inlined
def convolve(memory: Memory, layer: Record, start: int) -> None:
    """A panel's spare lanes write zeros past a pixel: on the border, or where the next will go."""
    for y in range(layer.height):
        for x in range(layer.width):
            corner = start + layer.source + 2 * (y * layer.source_line + x * layer.channels)
            pixel = start + layer.target + y * layer.target_line + x * layer.units
            for unit in range(0, layer.units, LANES):
                panel = layer.weights + unit * (layer.fan_in + 1)
                largest, winner = _window(memory, layer, corner, panel)
                store(memory.values, pixel + unit, larger(fill(largest, 0), largest))
                store(memory.winners, pixel + unit, winner)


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
def block_gradient(memory: Memory, layer: Record, block: Record, rows: int, out: Floats) -> None:
    """Add up the slices' gradients, always in the same order."""
    first = block.panel * LANES
    for row in range(block.rows):
        store(out, row * LANES, fill(load(out, 0, LANES), 0))
        place = layer.partial + filter_place(layer, block.first + row)
        for part in range(-(-rows // memory.slice_rows)):
            for unit in range(first, min(first + LANES, layer.units)):
                source = part * memory.partial_size + place + unit * filter_size(layer)
                out[at(row * LANES + unit - first)] += element(memory.partials, source)


@inlined
def mirror_place(layer: Record, source: int) -> tuple[int, int]:
    """Where the mirror has an input's weight for filter 0, and the distance to the next one's."""
    return layer.mirror + filter_place(layer, source + 1), filter_size(layer)
