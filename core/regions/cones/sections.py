"""The geometry of one cone: which cutters meet inside it, and its section by one of them.

Entries are integers held in floats, never larger than `layout.exact_limit`, which makes every
product, difference and comparison of ratios here exact. `cut` keeps that invariant or raises.
"""

import math

import numpy as np

from core.compiled.decorators import at, called, inlined
from core.compiled.vectors import (
    bit_count,
    fill,
    if_negative,
    larger,
    load,
    load_column,
    lowest_bit,
    magnitude,
    pick,
    smaller,
    store,
    unless_negative,
)
from core.regions.cones.layout import MAX_CUTTERS, MAX_RAYS, NO_RAY, SIMD_WIDTH, Record

_BITS = np.arange(256)[:, None] >> np.arange(8) & 1
_SET_FIRST = np.argsort(-_BITS, axis=1, kind="stable").astype(np.int32)
SET_PLACES = np.where(np.arange(8) < _BITS.sum(1)[:, None], _SET_FIRST, _SET_FIRST[:, :1]).ravel()
"""Eight entries per byte: the numbers of its set bits, then the first of them again."""
SPREAD = (_BITS << 8 * np.arange(8)).sum(1)
"""`SPREAD[a] * b` has bit 8i + j set for each bit i of byte a and bit j of byte b."""
DIAGONAL = (_BITS << 9 * np.arange(8)).sum(1)

# Entries grow at every cut. Cones with many sections below them shrink theirs early.
MANY_CUTTERS, SMALL_ENTRY = 20, 16


@inlined
def is_narrow(cone: Record) -> bool:
    """Known at compile time, so the loops over blocks vanish from the code for narrow cones."""
    return len(cone.branch) < MAX_CUTTERS


@inlined
def width_of(cone: Record) -> int:
    width: int = SIMD_WIDTH if is_narrow(cone) else (cone.cutters + SIMD_WIDTH - 1) & -SIMD_WIDTH
    return width


@inlined
def blocks_before(cone: Record, cutter: int) -> int:
    return 1 if is_narrow(cone) else (cutter + SIMD_WIDTH - 1) >> 3


@inlined
def first_bits(count: int) -> int:
    return (1 << min(SIMD_WIDTH, count)) - 1


@inlined
def scan(cone: Record, cutter: int, block: int) -> tuple[int, int]:
    """Which cutters of a block cut the section by `cutter`, and which vanish on all of it.

    Divide each row by its entry for `cutter`. A ray above and a ray below it then give a point of
    the section on which each other cutter's value is the difference of the two rows. So the
    extremes of the rows above and below bound that value, and the section need not be built.
    A ray on `cutter` gives infinities of the right sign, and NaN for its zeros, which is ignored.
    """
    width = width_of(cone)
    high_above = high_below = fill(load(cone.rows, 0, SIMD_WIDTH), -np.inf)
    low_above = low_below = fill(high_above, np.inf)
    start = 0
    while True:
        pivot = cone.rows[at(start + cutter)]
        ratios = load(cone.rows, start + block * SIMD_WIDTH, SIMD_WIDTH) / pivot
        above, below = unless_negative(ratios, pivot), if_negative(ratios, pivot)
        high_above, low_above = larger(high_above, above), smaller(low_above, above)
        high_below, low_below = larger(high_below, below), smaller(low_below, below)
        start += width
        if start >= cone.rays * width:
            cuts = (high_above > low_below) & (low_above < high_below)
            return cuts, (high_above == low_below) & (low_above == high_below)


@inlined
def _sides(cone: Record, cutter: int, first_ray: int) -> tuple[int, int, int]:
    """Of eight rays, those above, below and on the cutter."""
    column = load_column(cone.rows, first_ray * width_of(cone) + cutter, width_of(cone))
    present = first_bits(cone.rays - first_ray)
    return (column > 0) & present, (column < 0) & present, (column == 0) & present


@inlined
def _is_edge(cone: Record, union: int) -> bool:
    """Two rays are adjacent when the union of their supports holds no third ray's."""
    held: int = bit_count((load(cone.support, 0, 16) | union) == union)
    first = 16
    while first < cone.rays:
        held += bit_count((load(cone.support, first, 16) | union) == union)
        first += 16
    return held <= 2


@inlined
def _join(
    cone: Record, cutter: int, above: int, below: int, section: Record, start: int, largest: Record
) -> Record:
    """Write the row of the point between two rays that lies on the cutter; track the sizes.

    A ray on the cutter is joined to itself, and so copied. Only the columns that meet the cutter
    are kept. The last store spills into the next row, which is written later.
    """
    width = width_of(cone)
    rise = max(cone.rows[at(above * width + cutter)], np.float32(1))
    fall = cone.rows[at(below * width + cutter)]
    for block in range(blocks_before(cone, cutter)):
        kept = cone.meets[at(cutter * (width >> 3) + block)]
        row = (
            load(cone.rows, below * width + block * SIMD_WIDTH, SIMD_WIDTH) * rise
            - load(cone.rows, above * width + block * SIMD_WIDTH, SIMD_WIDTH) * fall
        )
        row = pick(row, load(SET_PLACES, kept * SIMD_WIDTH, SIMD_WIDTH))
        store(section.rows, start, row)
        start += bit_count(kept)
        largest = larger(largest, magnitude(row))
    return largest


@inlined
def cut(cone: Record, cutter: int, cutters: int, section: Record, limit: float) -> None:
    """Build the section by `cutter`, with the earlier cutters that meet it, `cutters` in all.

    Its rays are the cone's rays on the cutter, and a point of each edge that crosses it.
    """
    section.cutters = cutters
    width, rays = width_of(section), 0
    largest = fill(load(cone.rows, 0, SIMD_WIDTH), 0)
    first_above = 0
    while first_above < cone.rays:
        above, below, on = _sides(cone, cutter, first_above)
        first_below = 0
        while first_below < cone.rays:
            if first_below == first_above:
                pairs = SPREAD[at(above)] * below | DIAGONAL[at(on)]
            else:
                pairs = SPREAD[at(above)] * _sides(cone, cutter, first_below)[1]
            if rays + 64 > MAX_RAYS:
                raise MemoryError("a section has too many rays")
            while pairs:
                pair = lowest_bit(pairs)
                pairs &= pairs - 1
                p, q = first_above + (pair >> 3), first_below + (pair & 7)
                # Writing every pair and keeping only the edges is faster than branching.
                largest = _join(cone, cutter, p, q, section, rays * width, largest)
                union = section.support[at(rays)] = cone.support[at(p)] | cone.support[at(q)]
                rays += _is_edge(cone, union)
            first_below += SIMD_WIDTH
        first_above += SIMD_WIDTH
    section.rays = rays
    store(section.support, rays, fill(load(section.support, 0, 16), NO_RAY))
    allowed = SMALL_ENTRY if cutters >= MANY_CUTTERS else limit
    if largest > allowed:
        _shrink_rows(section, allowed, limit)


@inlined
def _exceeds(cone: Record, start: int, size: float) -> bool:
    found = 0
    for first in range(0, cone.cutters, SIMD_WIDTH):
        sizes = magnitude(load(cone.rows, start + first, SIMD_WIDTH))
        found |= (sizes > size) & first_bits(cone.cutters - first)
    return found != 0


@called
def _shrink_rows(cone: Record, allowed: float, limit: float) -> None:
    """Divide each row that has an entry above `allowed` by its greatest common divisor."""
    width = width_of(cone)
    for start in range(0, cone.rays * width, width):
        if not _exceeds(cone, start, allowed):
            continue
        divisor = 0
        for entry in range(start, start + cone.cutters):
            divisor = math.gcd(divisor, np.int64(cone.rows[at(entry)]))
            if divisor == 1:
                break
        for first in range(start, start + width, SIMD_WIDTH):
            store(cone.rows, first, load(cone.rows, first, SIMD_WIDTH) / divisor)
        if _exceeds(cone, start, limit):
            raise OverflowError("an entry is too large for exact arithmetic at this precision")


@called
def sort_cutters(cone: Record, scratch: Record) -> None:
    """Put the most lopsided cutters last, where their small sections keep the most cutters out.

    Balance is the smaller, or else the product, of the numbers of rays above and below. Ties keep
    their order. Only signs matter, so the order is the same at every precision.
    """
    width, keys = width_of(cone), scratch.keys
    for cutter in range(cone.cutters):
        above = below = 0
        for ray in range(cone.rays):
            entry = scratch.rows[at(ray * width + cutter)] = cone.rows[at(ray * width + cutter)]
            above += entry > 0
            below += entry < 0
        balance = above * below if scratch.by_crossings else min(above, below)
        keys[cutter] = cutter - balance * MAX_CUTTERS
    store(keys, cone.cutters, fill(load(keys, 0, SIMD_WIDTH), MAX_CUTTERS))
    for cutter in range(cone.cutters):
        rank = 0
        for first in range(0, width, SIMD_WIDTH):
            rank += bit_count(load(keys, first, SIMD_WIDTH) < keys[cutter])
        for ray in range(cone.rays):
            cone.rows[at(ray * width + rank)] = scratch.rows[at(ray * width + cutter)]
