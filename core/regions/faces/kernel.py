"""The walk over flats and faces, modulo one prime. Hyperplane 0 lies at infinity."""

from core.compiled.decorators import at, inlined, kernel
from core.regions.field import Field
from core.regions.projection import TRACE_WORDS, TRACED, Memory, Words, begin, project, project_all

FACES, FLATS = range(2)


@inlined
def _has_reached(memory: Memory, depth: int, stop: Words) -> bool:
    for step in range(min(depth + 1, len(stop))):
        if memory.path[at(step)] != stop[at(step)]:
            return bool(memory.path[at(step)] > stop[at(step)])
    return len(stop) <= depth + 1


@inlined
def _open(memory: Memory, depth: int, normals: int, dimension: int, field: Field) -> None:
    """Build the child that the path takes. `prefixes` holds a node's first point that is a flat."""
    branch, size = memory.path[at(depth)], memory.ends[at(depth)]
    if branch < normals:
        memory.ends[depth + 1] = project(memory, depth, branch, dimension, field)
        memory.prefixes[depth + 1] = memory.ends[depth + 1]
    else:
        centre = branch - normals
        memory.ends[depth + 1] = project_all(memory, depth, size, centre, dimension, field)
        earlier = 0
        for point in range(centre):
            earlier = max(earlier, memory.labels[at(point)] + 1)
        memory.prefixes[depth + 1] = earlier


@kernel(allocates=False)
def walk(
    memory: Memory,
    normals: Words,
    field: Field,
    start: Words,
    stop: Words,
    budget: int,
    tally: Words,
) -> int:
    """Walk from the path `start` towards `stop`, for about `budget` points, and leave out the root.

    `tally` is by codimension. Returns the depth at which `memory.path` goes on, or -1 at the end.
    """
    size, width = normals.shape
    begin(memory, normals)
    memory.ends[0], memory.prefixes[0] = project(memory, -1, size, width, field), 1
    memory.path[0], depth, is_seeking, spent = start[0], 0, len(start) > 1, 0
    while depth >= 0:
        asked, points = memory.path[at(depth)], memory.ends[at(depth)]
        branch = max(asked, 1)
        if branch >= points:
            branch = max(branch, size + memory.prefixes[at(depth)])
        memory.path[at(depth)], is_seeking = branch, is_seeking and branch == asked
        if branch >= size + points:
            depth, is_seeking = depth - 1, False
            memory.path[depth] += 1
            continue
        is_spent = spent > budget or (spent > 0 and memory.counters[TRACED] > TRACE_WORDS)
        if not is_seeking and (is_spent or _has_reached(memory, depth, stop)):
            break
        _open(memory, depth, size, width - 1 - depth, field)
        is_line = depth == width - 3
        if not is_seeking:
            spent += points
            rank = 0
            while rank <= depth and memory.path[at(rank)] >= size:
                rank += 1
            tally[FACES, rank] += memory.ends[depth + 1] if is_line else 1
            tally[FLATS, rank] += rank > depth
            vertices = (memory.ends[depth + 1] - memory.prefixes[depth + 1]) * is_line
            tally[FACES, rank + 1] += vertices
            tally[FLATS, rank + 1] += vertices
        if is_line:
            memory.path[at(depth)], is_seeking = branch + 1, False
        else:
            depth += 1
            memory.path[at(depth)] = start[depth] if is_seeking else 1
            is_seeking = is_seeking and len(start) > depth + 1
    return depth
