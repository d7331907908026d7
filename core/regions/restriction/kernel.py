"""The walk, modulo one prime. It records each dependence that it meets, for `walk.py` to prove.

The coordinates are mixed at random, so no point lies at infinity: a node is a list of points of an
affine space, and projecting divides their differences by the first coordinate. Should that ever be
zero, the kernel raises `ZeroDivisionError` and another prime takes over.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import at, called, inlined, kernel
from core.regions.field import Field, canonical, times
from core.regions.restriction import work

Words = NDArray[np.int64]
projection_work, prefix_work = inlined(work.projection_work), inlined(work.prefix_work)

TRACE_WORDS = 1 << 18
"""A slice ends once it has recorded this many dependences."""
MAX_BUDGET = 1 << 30
SEEN, TRACED = range(2)


class Memory(NamedTuple):
    """Sized by `allocate` for the largest node at each depth; no branch has more points."""

    points: Words
    starts: Words
    """Where each depth's points begin, row by row. Depth -1, the last, holds the normals."""
    path: Words
    ends: Words
    """Per depth, the first branch not to take."""
    prefixes: Words
    """Per depth, how many first points are known to be independent."""
    before: Words
    after: Words
    rows: Words
    slots: Words
    trace: Words
    counters: Words


def allocate(normals: int, width: int) -> Memory:
    starts = np.cumsum([0, *work.node_words(normals, width)])

    def words(size: int) -> Words:
        return np.zeros(size, np.int64)

    return Memory(
        points=words(int(starts[-1]) + (normals + 1) * width),
        starts=starts,
        path=words(width),
        ends=words(width),
        prefixes=words(width),
        before=words(normals),
        after=words(normals),
        rows=words(width * width),
        slots=words(1 << max(10, (8 * normals).bit_length())),
        # One descent and one more branch may come on top of a full trace.
        trace=np.empty(TRACE_WORDS + (normals + 2) * (width + 2), np.int64),
        counters=words(2),
    )


@kernel(allocates=False)
def mix(vectors: Words, weights: Words, field: Field) -> None:
    """Add multiples of the later coordinates to each: a change of basis, whatever the weights."""
    width = vectors.shape[1]
    for row in range(len(vectors)):
        for column in range(width):
            total = vectors[row, column]
            for later in range(column + 1, width):
                term = canonical(times(vectors[row, later], weights[column, later], field), field)
                total = canonical(total - term, field)
            vectors[row, column] = total


@inlined
def _cofactors(memory: Memory, source: int, centre: int, dimension: int, field: Field) -> None:
    """Multiply up the points' denominators from both ends.

    `before[j] · after[j]` is the inverse of the j-th, times the product of them all. That common
    factor only rescales the picture, so nothing is ever inverted.
    """
    points = memory.points
    origin = points[at(source + centre * dimension)]
    rising = falling = 1
    for point in range(centre):
        mirror = centre - 1 - point
        memory.before[at(point)], memory.after[at(mirror)] = rising, falling
        rising = times(rising, points[at(source + point * dimension)] - origin, field)
        falling = times(falling, points[at(source + mirror * dimension)] - origin, field)
    if rising == 0:
        raise ZeroDivisionError


@inlined
def _first_like(memory: Memory, target: int, newest: int, width: int, base: int) -> int:
    """The first point equal to the newest. A hash proposes it, and every coordinate decides.

    Slots hold `base` plus a point's number, so those of earlier nodes are out of range, and empty.
    """
    points, mask = memory.points, len(memory.slots) - 1
    slot = points[at(target + newest * width)]
    while True:
        slot &= mask
        first = np.int64(min(at(memory.slots[at(slot)] - base), at(newest)))
        difference = 0
        for axis in range(width):
            own = points[at(target + newest * width + axis)]
            difference |= own ^ points[at(target + first * width + axis)]
        if difference == 0:
            memory.slots[at(slot)] = base + first
            return int(first)
        slot += 1


@inlined
def _project(memory: Memory, depth: int, centre: int, dimension: int, field: Field) -> int:
    """Project the points before `centre` from it into the next depth. Returns how many differ."""
    points, source, target = memory.points, memory.starts[depth], memory.starts[depth + 1]
    _cofactors(memory, source, centre, dimension, field)
    base, traced = memory.counters[SEEN], memory.counters[TRACED]
    width, kept = dimension - 1, 0
    for point in range(centre):
        scale = times(memory.before[at(point)], memory.after[at(point)], field)
        for axis in range(1, dimension):
            own = points[at(source + point * dimension + axis)]
            offset = times(own - points[at(source + centre * dimension + axis)], scale, field)
            points[at(target + point * width + axis - 1)] = canonical(offset, field)
    # In a loop of its own, the hashing does not wait for the products.
    for point in range(centre):
        for axis in range(width):
            points[at(target + kept * width + axis)] = points[at(target + point * width + axis)]
        first = _first_like(memory, target, kept, width, base)
        # Writing always and advancing sometimes is faster than branching.
        memory.trace[at(traced)] = (base + point) << 24 | first
        traced += first != kept
        kept += first == kept
    memory.counters[SEEN], memory.counters[TRACED] = base + centre, traced
    return kept


@called
def _independent_prefix(memory: Memory, depth: int, size: int, dimension: int, field: Field) -> int:
    """How many of a node's first points are affinely independent, by Gaussian elimination."""
    points, rows, source = memory.points, memory.rows, memory.starts[depth]
    for row in range(min(size - 1, dimension)):
        own = row * dimension
        for axis in range(dimension):
            rows[own + axis] = points[source + own + dimension + axis] - points[source + axis]
        for earlier in range(row):
            other = earlier * dimension
            pivot, height = rows[other + earlier], rows[own + earlier]
            for axis in range(earlier + 1, dimension):
                scaled = canonical(times(rows[at(own + axis)], pivot, field), field)
                removed = canonical(times(rows[at(other + axis)], height, field), field)
                rows[at(own + axis)] = scaled - removed
        if rows[own + row] == 0:
            for axis in range(row, dimension):
                if rows[own + axis] != 0:
                    raise ZeroDivisionError
            memory.trace[memory.counters[TRACED]] = -(memory.counters[SEEN] << 24 | row)
            memory.counters[TRACED] += 1
            return row + 1
    return min(size, dimension + 1)


@called
def _open(memory: Memory, depth: int, centre: int, dimension: int, field: Field) -> int:
    """Build the node at `depth`, of this dimension, from its parent. Returns the work."""
    if dimension == 2:  # most nodes are planes, and a constant unrolls their loops
        size = _project(memory, depth - 1, centre, 3, field)
    else:
        size = _project(memory, depth - 1, centre, dimension + 1, field)
    spent: int = projection_work(centre, dimension + 1)
    memory.ends[depth], memory.path[depth], memory.prefixes[depth] = size, 1, 2
    if dimension >= work.PREFIX_FROM:
        memory.prefixes[depth] = _independent_prefix(memory, depth, size, dimension, field)
        spent += prefix_work(memory.prefixes[depth], dimension)
    return spent


@inlined
def _obey_stop(memory: Memory, depth: int, stop: Words) -> None:
    """If the node at `depth` leads to `stop`, end its branches there."""
    if depth >= len(stop):
        return
    for step in range(depth):
        if memory.path[step] != stop[step]:
            return
    memory.ends[depth] = min(memory.ends[depth], stop[depth] + (len(stop) > depth + 1))


@inlined
def _seek(memory: Memory, normals: int, width: int, start: Words, stop: Words, field: Field) -> int:
    """Open the nodes that lead to `start`, or to the first path after it. Returns the depth."""
    depth, branch = 0, normals
    while True:
        _open(memory, depth, branch, width - 1 - depth, field)
        _obey_stop(memory, depth, stop)
        branch = start[depth]
        memory.path[depth] = max(branch, 1)
        if depth + 1 == len(start):
            return depth
        if depth == width - 3 or not memory.prefixes[depth] <= branch < memory.ends[depth]:
            memory.path[depth] = branch + 1
            return depth
        depth += 1


@kernel(allocates=False)
def walk(
    memory: Memory,
    normals: Words,
    field: Field,
    start: Words,
    stop: Words,
    budget: int,
    tally: Words,
) -> tuple[int, int]:
    """Walk from the path `start` towards `stop`, for about `budget` products.

    `tally[k, j]` counts the subtrees at depth k that are all the subsets of j things; j = 0 is one
    node. Returns the work, and the depth at which `memory.path` goes on, which is -1 at the end.
    """
    size, width = normals.shape
    # The root is the projection of the normals from the origin, which follows them in memory.
    for row in range(size):
        for axis in range(width):
            memory.points[memory.starts[-1] + row * width + axis] = normals[row, axis]
    for slot in range(len(memory.slots)):
        memory.slots[slot] = 0
    memory.counters[SEEN], memory.counters[TRACED] = 1, 0
    depth, spent = _seek(memory, size, width, start, stop, field), 0
    most_traced = memory.counters[TRACED] + TRACE_WORDS
    while depth >= 0 and spent <= min(budget, MAX_BUDGET) and memory.counters[TRACED] < most_traced:
        branch = memory.path[at(depth)]
        if branch >= memory.ends[at(depth)]:
            depth -= 1
            memory.path[depth] += 1
        elif branch < memory.prefixes[at(depth)]:
            tally[at(depth + 1), at(branch - 1)] += 1
            memory.path[at(depth)] += 1
        elif depth == width - 3:
            # A plane projects to a line, whose points after the first are leaves.
            tally[at(depth + 1), 0] += 1
            tally[at(depth + 2), 0] += _project(memory, depth, branch, 2, field) - 1
            spent += projection_work(branch, 2)
            memory.path[at(depth)] += 1
        else:
            depth += 1
            tally[at(depth), 0] += 1
            spent += _open(memory, depth, branch, width - 1 - depth, field)
            _obey_stop(memory, depth, stop)
    return spent, depth
