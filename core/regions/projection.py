"""Restricting to a hyperplane modulo a prime, and finding which of the others then coincide.

Normals are points of a projective space, and restricting to one projects the others from it. The
coordinates are mixed at random, so no point lies at infinity: a node is a list of points of an
affine space, and projecting divides their differences by the first coordinate. Should that ever be
zero, a kernel raises `ZeroDivisionError` and another prime takes over.

Each dependence that is met goes into a trace. Equal traces at enough primes prove them.
"""

from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report
from core.compiled.decorators import at, inlined, kernel
from core.exact.integers import Integers
from core.regions import modular
from core.regions.field import Field, canonical, times
from core.regions.restriction import work

Words = NDArray[np.int64]
Value = TypeVar("Value")
TRACE_WORDS = 1 << 18
"""A slice ends once it has recorded this many dependences."""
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
    labels: Words
    """What each point became in the last projection."""
    rows: Words
    slots: Words
    trace: Words
    counters: Words


def allocate(normals: int, width: int, spare_trace: int = 0) -> Memory:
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
        labels=words(normals),
        rows=words(width * width),
        slots=words(1 << max(10, (8 * normals).bit_length())),
        # One descent and one more branch may come on top of a full trace.
        trace=np.empty(TRACE_WORDS + (normals + 2) * (width + 2) + spare_trace, np.int64),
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
def _images(memory: Memory, depth: int, centre: int, dimension: int, field: Field) -> None:
    """Each point is multiplied by all the others' denominators, in place of dividing by its own.
    The common factor only rescales the picture, so nothing is ever inverted.

    The products run in four chains that take turns, since each must wait for its last step.
    """
    points, source, target = memory.points, memory.starts[depth], memory.starts[depth + 1]
    origin = source + centre * dimension
    a = b = c = d = 1
    for point in range(centre):
        denominator = points[at(source + point * dimension)] - points[at(origin)]
        memory.before[at(point)] = a
        a, b, c, d = b, c, d, times(a, denominator, field)
    if a == 0 or b == 0 or c == 0 or d == 0:
        raise ZeroDivisionError
    ab, cd = times(a, b, field), times(c, d, field)
    a, b, c, d = times(b, cd, field), times(a, cd, field), times(ab, d, field), times(ab, c, field)
    for point in range(centre - 1, -1, -1):
        own, scale = source + point * dimension, times(memory.before[at(point)], d, field)
        a, b, c, d = times(d, points[at(own)] - points[at(origin)], field), a, b, c
        for axis in range(1, dimension):
            offset = times(points[at(own + axis)] - points[at(origin + axis)], scale, field)
            points[at(target + point * (dimension - 1) + axis - 1)] = canonical(offset, field)


@inlined
def _first_like(memory: Memory, target: int, point: int, width: int, base: int) -> int:
    """The first point equal to this one. A hash proposes it, and every coordinate decides.

    Slots hold `base` plus a point's number, so those of earlier nodes are below it, and empty.
    """
    points, mask = memory.points, len(memory.slots) - 1
    slot = points[at(target + point * width)]
    while True:
        slot &= mask
        first = memory.slots[at(slot)] - base
        first ^= (first ^ point) & first >> 63
        difference = 0
        for axis in range(width):
            own = points[at(target + point * width + axis)]
            difference |= own ^ points[at(target + first * width + axis)]
        if difference == 0:
            memory.slots[at(slot)] = base + first
            return int(first)
        slot += 1


@inlined
def coincide(memory: Memory, depth: int, centre: int, dimension: int, field: Field) -> int:
    """Project the points before `centre` from it into the next depth, and label each with the
    first that equals it. Returns how many differ."""
    _images(memory, depth, centre, dimension, field)
    base, traced = memory.counters[SEEN], memory.counters[TRACED]
    target, width, before = memory.starts[depth + 1], dimension - 1, traced
    # In a loop of its own, the hashing does not wait for the products.
    for point in range(centre):
        first = memory.labels[at(point)] = _first_like(memory, target, point, width, base)
        # Writing always and advancing sometimes is faster than branching.
        memory.trace[at(traced)] = (base + point) << 24 | first
        traced += first != point
    memory.counters[SEEN], memory.counters[TRACED] = base + centre, traced
    return int(centre - (traced - before))


@inlined
def project(memory: Memory, depth: int, centre: int, dimension: int, field: Field) -> int:
    """`coincide`, and keep only the first of equal points. The labels are then their new places."""
    distinct: int = coincide(memory, depth, centre, dimension, field)
    if distinct < centre:
        points, target, width, kept = memory.points, memory.starts[depth + 1], dimension - 1, 0
        for point in range(centre):
            for axis in range(width):
                points[at(target + kept * width + axis)] = points[at(target + point * width + axis)]
            first, memory.labels[at(point)] = memory.labels[at(point)], kept
            memory.labels[at(point)] = memory.labels[at(first)]
            kept += first == point
    return distinct


@inlined
def project_all(
    memory: Memory, depth: int, size: int, centre: int, dimension: int, field: Field
) -> int:
    """`project` for all the node's other points. In `labels`, those after `centre` move down."""
    points, first = memory.points, memory.starts[depth] + centre * dimension
    last = memory.starts[depth] + (size - 1) * dimension
    for axis in range(dimension):
        memory.rows[at(axis)] = points[at(first + axis)]
    for place in range(first, last):
        points[at(place)] = points[at(place + dimension)]
    for axis in range(dimension):
        points[at(last + axis)] = memory.rows[at(axis)]
    kept: int = project(memory, depth, size - 1, dimension, field)
    for place in range(last - 1, first - 1, -1):
        points[at(place + dimension)] = points[at(place)]
    for axis in range(dimension):
        points[at(first + axis)] = memory.rows[at(axis)]
    return kept


@inlined
def begin(memory: Memory, normals: Words) -> None:
    """The root is the projection of the normals from the origin, which follows them in memory."""
    size, width = normals.shape
    for row in range(size):
        for axis in range(width):
            memory.points[memory.starts[-1] + row * width + axis] = normals[row, axis]
    for slot in range(len(memory.slots)):
        memory.slots[slot] = 0
    memory.counters[SEEN], memory.counters[TRACED] = 1, 0


class _Traced(NamedTuple, Generic[Value]):
    value: Value
    claim: Hashable | None


class Prover:
    """Runs a kernel modulo as many primes as it takes to prove what it finds."""

    def __init__(self, vectors: Integers, report: Report, spare_trace: int = 0) -> None:
        """`vectors` are at least three wide and of full rank, and no two are parallel."""
        size, width = vectors.shape
        if not 3 <= width <= size < 1 << 24:
            raise ValueError(f"the kernels cannot take {size} vectors of width {width}")
        self._vectors, self._report = vectors, report
        self._mixed: dict[int, Words] = {}
        self.memory = allocate(size, width, spare_trace)
        self.primes = modular.Primes(vectors, modular.LARGE_BITS)

    def run(self, work: Callable[[Words, Field], Value]) -> Value:
        """`work` gets the normals and their field, and depends only on the dependences traced."""

        def attempt(prime: int) -> _Traced[Value] | None:
            self._report()
            field = Field.of(prime)
            try:
                value = work(self._normals(field), field)
            except ZeroDivisionError:
                return None
            trace = self.memory.trace[: self.memory.counters[TRACED]]
            return _Traced(
                value, trace.tobytes() if self.primes.needed > 1 and len(trace) else None
            )

        return self.primes.proved(attempt).value

    def _normals(self, field: Field) -> Words:
        if field.prime not in self._mixed:
            normals, width = modular.residues(self._vectors, field.prime), self._vectors.shape[1]
            weights = np.random.default_rng(field.prime).integers(field.prime, size=(width, width))
            mix(normals, weights, field)
            self._mixed[field.prime] = normals
        return self._mixed[field.prime]
