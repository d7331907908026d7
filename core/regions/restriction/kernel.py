"""The walk, modulo one prime."""

from core.compiled.decorators import at, called, inlined, kernel
from core.regions.field import Field, canonical, times
from core.regions.projection import (
    SEEN,
    TRACE_WORDS,
    TRACED,
    Memory,
    Words,
    begin,
    coincide,
    project,
)
from core.regions.restriction import work

projection_work, prefix_work = inlined(work.projection_work), inlined(work.prefix_work)

MAX_BUDGET = 1 << 30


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
        size = project(memory, depth - 1, centre, 3, field)
    else:
        size = project(memory, depth - 1, centre, dimension + 1, field)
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
    begin(memory, normals)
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
            tally[at(depth + 2), 0] += coincide(memory, depth, branch, 2, field) - 1
            spent += projection_work(branch, 2)
            memory.path[at(depth)] += 1
        else:
            depth += 1
            tally[at(depth), 0] += 1
            spent += _open(memory, depth, branch, width - 1 - depth, field)
            _obey_stop(memory, depth, stop)
    return spent, depth
