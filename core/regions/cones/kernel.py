"""Counts the regions inside a cone, by its sections.

Add the cutters one by one. Each splits as many regions as the earlier ones leave on it, so

    regions(cone) = 1 + Σ regions(section by cutter j, with the cutters before j)

over the cutters j that repeat no earlier one. Wide cones are walked depth first, and the walk can
stop and resume at any of them. Most of the work is in narrow cones, whose loops are too short for
the processor to predict; these are counted in batches, one depth at a time.
"""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import at, called, inlined, kernel
from core.compiled.vectors import bit_count
from core.regions.cones.layout import BATCH, DRAWERS, LEVEL_CONES, MAX_DIMENSION, SIMD_WIDTH, Record
from core.regions.cones.sections import (
    SPREAD,
    blocks_before,
    cut,
    first_bits,
    scan,
    sort_cutters,
    width_of,
)

SORT_FROM = 24
"""With fewer cutters, sorting costs more than it saves."""


@inlined
def _meet(cone: Record, cutter: int) -> tuple[int, int]:
    """Note the earlier cutters that meet this one. Returns 0 if it repeats one, else 1, and them.

    The cutters of one cone must come in rising order, so that repeats are known and left out.
    """
    repeats = met = 0
    for block in range(blocks_before(cone, cutter)):
        earlier = cone.distinct[block >> 3] >> 8 * (block & 7) & first_bits(cutter - 8 * block)
        cuts, vanishes = scan(cone, cutter, block)
        cone.meets[at(cutter * (width_of(cone) >> 3) + block)] = cuts & earlier
        repeats |= vanishes & earlier
        met += bit_count(cuts & earlier)
    is_new = 1 if repeats == 0 else 0
    cone.distinct[at(cutter >> 6)] ^= (1 - is_new) << (cutter & 63)
    return is_new, met


@inlined
def _add_narrow(
    cone: Record, cutter: int, cutters: int, level: Record, index: int, scratch: Record
) -> None:
    """Build a narrow section and file its scans with others that have as many rays."""
    if index >= LEVEL_CONES:
        raise MemoryError("a batch has too many sections")
    section = level[at(index)]
    cut(cone, cutter, cutters, section, scratch.limit)
    section.distinct[0], section.pairs = -1, 0
    drawer = at(min(section.rays, DRAWERS - 1))
    filed = scratch.filed[drawer]
    for place in range(SIMD_WIDTH):
        scratch.scans[drawer, at(filed + place)] = index * SIMD_WIDTH + place + 1
    scratch.filed[drawer] = filed + cutters - 1


@inlined
def _scan_level(level: Record, scratch: Record) -> tuple[int, int]:
    """Do the filed scans. Returns the regions they settle and the sections left to build.

    If no two of a section's cutters meet in its parent, each adds one region and no more.
    """
    regions = to_build = 0
    for drawer in range(DRAWERS):
        for filed in range(scratch.filed[drawer]):
            task = scratch.scans[drawer, filed]
            cone, cutter = level[at(task >> 3)], task & 7
            is_new, met = _meet(cone, cutter)
            meets = cone.meets[at(cutter)]
            must_build = is_new & (cone.pairs & SPREAD[meets] * meets != 0)
            cone.pairs |= meets << 8 * cutter
            regions += (is_new - must_build) * (1 + met)
            scratch.cuts[at(to_build)] = task
            to_build += must_build
        scratch.filed[drawer] = 0
    return regions, to_build


@called
def _count_batch(levels: Record, scratch: Record) -> int:
    level, below = levels[0], levels[1]
    regions, cones = 0, scratch.waiting
    while cones:
        regions += 2 * cones  # each cone, halved by its first cutter
        settled, cones = _scan_level(level, scratch)
        regions += settled
        for index in range(cones):
            task = scratch.cuts[index]
            cone, cutter = level[at(task >> 3)], task & 7
            _add_narrow(cone, cutter, bit_count(cone.meets[at(cutter)]), below, index, scratch)
        level, below = below, level
    scratch.waiting = 0
    return regions


@called
def _open(cone: Record, levels: Record, scratch: Record) -> int:
    """List a wide cone's wide sections as its branches; count or batch all the rest of it."""
    if cone.cutters >= SORT_FROM:
        sort_cutters(cone, scratch)
    regions: int = 1 + min(cone.cutters, 1)
    for word in range((cone.cutters + 63) >> 6):
        cone.distinct[word] = -1
    for cutter in range(1, cone.cutters):
        is_new, met = _meet(cone, cutter)
        regions += (is_new & (met < 2)) * (1 + met)
        cone.met[cutter] = is_new * met
    cone.branches = 0
    for cutter in range(2, cone.cutters):
        met = cone.met[cutter]
        if met > SIMD_WIDTH:
            cone.branch[at(cone.branches)] = cutter
            cone.branches += 1
        elif met >= 2:
            _add_narrow(cone, cutter, met, levels[0], scratch.waiting, scratch)
            scratch.waiting += 1
            if scratch.waiting == BATCH:
                regions += _count_batch(levels, scratch)
    return regions


@inlined
def _at_stop(scratch: Record, depth: int) -> bool:
    """Whether `path[: depth + 1] >= stop`, as Python compares tuples."""
    for step in range(depth + 1):
        if scratch.path[step] != scratch.stop[step]:
            return bool(scratch.path[step] > scratch.stop[step])
    return bool(scratch.stop[depth + 1] < 0)


@kernel(allocates=False)
def walk(
    stack: NDArray[np.void],
    levels: NDArray[np.void],
    scratches: NDArray[np.void],
    depth: int,
    budget: int,
) -> tuple[int, int]:
    """Count from branch `path[depth]` of `stack[depth]` on, until about `budget` regions.

    Depth -1 starts with the cone in `stack[0]`, and a budget of 0 opens just one cone. Returns the
    regions and the depth at which to go on, which is -1 at the end or at `stop`.
    """
    scratch: Record = scratches[0]
    regions = 0
    if depth < 0:
        regions, depth, scratch.path[0] = _open(stack[0], levels, scratch), 0, 0
    while depth >= 0 and regions <= budget:
        cone: Record = stack[depth]
        if _at_stop(scratch, depth):
            depth = -1
        elif scratch.path[depth] >= cone.branches:
            depth -= 1
            if depth >= 0:
                scratch.path[depth] += 1
        elif depth + 1 >= MAX_DIMENSION:
            raise MemoryError("the sections nest too deeply")
        else:
            cutter = cone.branch[scratch.path[depth]]
            depth += 1
            cut(cone, cutter, cone.met[cutter], stack[depth], scratch.limit)
            regions += _open(stack[depth], levels, scratch)
            scratch.path[depth] = 0
    return regions + _count_batch(levels, scratch), depth
