"""Fully connected layers: three matrix products, all by one routine that copies nothing."""

from typing import Any

from core.compiled.decorators import called, inlined
from core.compiled.vectors import element, fill, load, multiply_add, store
from core.learning.neural.kernels.layout import LANES, TILE, Floats, Memory, Record
from core.learning.neural.kernels.prefetch import Lines, fetch_part

DEPTH = 512
"""Terms that are summed in one sweep, so that their part of the panel stays in the cache."""
SCATTERED_DEPTH = 128
"""The same for a gradient, where each term of either factor has a cache line of its own."""

Left = tuple[Floats, int, int, int]
"""An array, a start, and the distances between rows and between the terms of a row."""
Panel = tuple[Floats, int, int]
"""An array, a start, and the distance between rows of LANES numbers."""


@inlined
def _sum_so_far(out: Floats, place: int, fresh: bool) -> Any:
    vector = load(out, place, LANES)
    return fill(vector, 0) if fresh else vector


@inlined
def _tile(left: Left, right: Panel, out: Panel, rows: int, depth: int, fresh: bool) -> None:
    """Up to TILE rows of a product. The last row stands in for any that are missing."""
    a, a0, a_row, a_step = left
    b, b0, b_step = right
    c, c0, c_row = out
    last = rows - 1
    r1, r2, r3, r4, r5 = min(1, last), min(2, last), min(3, last), min(4, last), min(5, last)
    s0 = _sum_so_far(c, c0, fresh)
    s1 = _sum_so_far(c, c0 + r1 * c_row, fresh)
    s2 = _sum_so_far(c, c0 + r2 * c_row, fresh)
    s3 = _sum_so_far(c, c0 + r3 * c_row, fresh)
    s4 = _sum_so_far(c, c0 + r4 * c_row, fresh)
    s5 = _sum_so_far(c, c0 + r5 * c_row, fresh)
    for k in range(depth):
        vector, place = load(b, b0 + k * b_step, LANES), a0 + k * a_step
        s0 = multiply_add(vector, element(a, place), s0)
        s1 = multiply_add(vector, element(a, place + r1 * a_row), s1)
        s2 = multiply_add(vector, element(a, place + r2 * a_row), s2)
        s3 = multiply_add(vector, element(a, place + r3 * a_row), s3)
        s4 = multiply_add(vector, element(a, place + r4 * a_row), s4)
        s5 = multiply_add(vector, element(a, place + r5 * a_row), s5)
    store(c, c0, s0)
    store(c, c0 + r1 * c_row, s1)
    store(c, c0 + r2 * c_row, s2)
    store(c, c0 + r3 * c_row, s3)
    store(c, c0 + r4 * c_row, s4)
    store(c, c0 + r5 * c_row, s5)


@called
def _multiply(
    left: Left, right: Panel, out: Panel, rows: int, depth: int, ahead: tuple[Lines, ...]
) -> None:
    """`out = left @ right`, of sizes (rows, depth) and (depth, LANES). Fetches `ahead` too."""
    a, a0, a_row, a_step = left
    b, b0, b_step = right
    c, c0, c_row = out
    sweep = DEPTH if a_step == 1 else SCATTERED_DEPTH
    tile, tiles = 0, len(range(0, depth, sweep)) * len(range(0, rows, TILE))
    for k in range(0, depth, sweep):
        for row in range(0, rows, TILE):
            for lines in ahead:
                fetch_part(lines, tile, tiles)
            tile += 1
            _tile(
                (a, a0 + row * a_row + k * a_step, a_row, a_step),
                (b, b0 + k * b_step, b_step),
                (c, c0 + row * c_row, c_row),
                rows - row,
                min(sweep, depth - k),
                k == 0,
            )


@inlined
def weigh(memory: Memory, layer: Record, start: int, rows: int) -> None:
    """The weighted sums of `rows` examples, the first of whose values begin at `start`."""
    depth = layer.fan_in + 1
    inputs = (memory.values, start + layer.source - 1, memory.stride, 1)
    for unit in range(0, layer.units, LANES):
        panel = (memory.weights, layer.weights + unit * depth, LANES)
        sums = (memory.values, start + layer.target + unit, memory.stride)
        next_panel = (memory.weights, panel[1] + depth * LANES, LANES, depth, False)
        next_sums = (memory.values, sums[1] + LANES, memory.stride, rows, True)
        _multiply(inputs, panel, sums, rows, depth, (next_panel, next_sums))


@inlined
def pass_back(memory: Memory, layer: Record, start: int, rows: int) -> None:
    """From the derivatives by the layer's sums, those by its inputs."""
    deltas = (memory.deltas, start + layer.target, memory.stride, 1)
    for source in range(0, layer.fan_in, LANES):
        panel = (memory.mirrors, layer.mirror + source * layer.units, LANES)
        out = (memory.deltas, start + layer.source + source, memory.stride)
        next_panel = (memory.mirrors, panel[1] + layer.units * LANES, LANES, layer.units, False)
        next_out = (memory.deltas, out[1] + LANES, memory.stride, rows, True)
        _multiply(deltas, panel, out, rows, layer.units, (next_panel, next_out))


@inlined
def block_gradient(memory: Memory, layer: Record, block: Record, rows: int, out: Floats) -> None:
    """The gradient of a block of weights over a batch of `rows` examples."""
    inputs = (memory.values, layer.source - 1 + block.first, 1, memory.stride)
    deltas = (memory.deltas, layer.target + block.panel * LANES, memory.stride)
    ahead = (
        (memory.deltas, deltas[1] + LANES, memory.stride, rows, False),
        (memory.weights, block.start, LANES, block.rows, True),
        (memory.velocities, block.start, LANES, block.rows, True),
        (memory.squares, block.start, LANES, block.rows, True),
    )
    _multiply(inputs, deltas, (out, 0, LANES), block.rows, rows, ahead)


@inlined
def mirror_place(layer: Record, source: int) -> tuple[int, int]:
    """Where the mirror has an input's weight for unit 0, and the distance to the next unit's."""
    return layer.mirror + (source & -LANES) * layer.units + (source & (LANES - 1)), LANES
