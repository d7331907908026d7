"""The matrix product of dense layers, a tile at a time, with nothing copied.

A *tile* is TILE rows of some neighbouring panels, as many as the processor's registers can hold.
Every sum is taken in the same order whatever the tile, so its shape changes no result.
"""

import functools
from collections.abc import Callable
from typing import Any

from core.compiled.decorators import called, inlined
from core.compiled.intrinsics import prefetch_to_read, prefetch_to_write
from core.compiled.vectors import (
    REGISTER_BYTES,
    element,
    fill,
    load_pieces,
    multiply_add,
    store_pieces,
)
from core.learning.neural.layout import SIMD_WIDTH, TILE, Floats

PANELS = REGISTER_BYTES // (4 * SIMD_WIDTH * (TILE + 2))
"""In a tile: 1 with AVX2, and 4 with AVX-512. Room is left for a row of each factor."""
HALF_PANELS = max(1, PANELS // 2)
DEPTH = 512
"""Terms that are summed in one sweep, so that their part of the panels stays in the cache."""
SCATTERED_DEPTH = 128
"""The same for a gradient, where each term of either factor has a cache line of its own."""

Left = tuple[Floats, int, int, int]
"""An array, a start, and the distances between rows and between the terms of a row."""
Panels = tuple[Floats, int, int, int]
"""An array, a start, and the distances between rows of SIMD_WIDTH numbers and between panels."""
Lines = tuple[Floats, int, int, int, bool]
"""Cache lines: an array, a start, the distance between them, their number, and whether they will
be written."""


@inlined
def fetch_part(lines: Lines, part: int, parts: int) -> None:
    """Ask for memory early, so that fetching it overlaps with arithmetic. What another core has
    just written takes about as long to arrive as what lies in main memory."""
    array, start, step, count, writing = lines
    share = (count + parts - 1) // parts
    for line in range(part * share, min(count, (part + 1) * share)):
        if writing:
            prefetch_to_write(array, start + line * step)
        else:
            prefetch_to_read(array, start + line * step)


@functools.cache
def _tile_of(panels: int) -> Callable[[Left, Panels, Panels, int, int, bool], None]:
    @inlined
    def so_far(out: Panels, row: int, fresh: bool) -> Any:
        vector = load_pieces(out[0], out[1] + row * out[2], out[3], SIMD_WIDTH, panels)
        return fill(vector, 0) if fresh else vector

    @called
    def tile(left: Left, right: Panels, out: Panels, rows: int, depth: int, fresh: bool) -> None:
        """Up to TILE rows of a product. The last row stands in for any that are missing."""
        a, a0, a_row, a_step = left
        b, b0, b_step, b_panel = right
        c, c0, c_row, c_panel = out
        last = rows - 1
        r1, r2, r3, r4, r5 = min(1, last), min(2, last), min(3, last), min(4, last), min(5, last)
        s0, s1, s2 = so_far(out, 0, fresh), so_far(out, r1, fresh), so_far(out, r2, fresh)
        s3, s4, s5 = so_far(out, r3, fresh), so_far(out, r4, fresh), so_far(out, r5, fresh)
        for k in range(depth):
            vector = load_pieces(b, b0 + k * b_step, b_panel, SIMD_WIDTH, panels)
            place = a0 + k * a_step
            s0 = multiply_add(vector, element(a, place), s0)
            s1 = multiply_add(vector, element(a, place + r1 * a_row), s1)
            s2 = multiply_add(vector, element(a, place + r2 * a_row), s2)
            s3 = multiply_add(vector, element(a, place + r3 * a_row), s3)
            s4 = multiply_add(vector, element(a, place + r4 * a_row), s4)
            s5 = multiply_add(vector, element(a, place + r5 * a_row), s5)
        store_pieces(c, c0, c_panel, SIMD_WIDTH, s0)
        store_pieces(c, c0 + r1 * c_row, c_panel, SIMD_WIDTH, s1)
        store_pieces(c, c0 + r2 * c_row, c_panel, SIMD_WIDTH, s2)
        store_pieces(c, c0 + r3 * c_row, c_panel, SIMD_WIDTH, s3)
        store_pieces(c, c0 + r4 * c_row, c_panel, SIMD_WIDTH, s4)
        store_pieces(c, c0 + r5 * c_row, c_panel, SIMD_WIDTH, s5)

    return tile


_whole_tile, _half_tile, _narrow_tile = map(_tile_of, (PANELS, HALF_PANELS, 1))


@called
def multiply(
    left: Left, right: Panels, out: Panels, sizes: tuple[int, int, int], ahead: tuple[Lines, ...]
) -> None:
    """`out = left @ right`, whose `sizes` are rows, depth and up to PANELS panels.

    With one panel to a tile, it fetches `ahead` meanwhile. That would only slow wider tiles.
    """
    a, a0, a_row, a_step = left
    b, b0, b_step, b_panel = right
    c, c0, c_row, c_panel = out
    rows, depth, panels = sizes
    sweep = DEPTH if a_step == 1 else SCATTERED_DEPTH
    part, parts = 0, len(range(0, depth, sweep)) * len(range(0, rows, TILE))
    for k in range(0, depth, sweep):
        for row in range(0, rows, TILE):
            if PANELS == 1:
                for lines in ahead:
                    fetch_part(lines, part, parts)
            part, done = part + 1, 0
            while done < panels:
                x = (a, a0 + row * a_row + k * a_step, a_row, a_step)
                y = (b, b0 + k * b_step + done * b_panel, b_step, b_panel)
                z = (c, c0 + row * c_row + done * c_panel, c_row, c_panel)
                if panels - done >= PANELS:
                    _whole_tile(x, y, z, rows - row, min(sweep, depth - k), k == 0)
                    done += PANELS
                elif panels - done >= HALF_PANELS:
                    _half_tile(x, y, z, rows - row, min(sweep, depth - k), k == 0)
                    done += HALF_PANELS
                else:
                    _narrow_tile(x, y, z, rows - row, min(sweep, depth - k), k == 0)
                    done += 1
