"""The compiled steps: restricting to flats, merging their covers, and the last three ranks.

A flat is given by a basis of hyperplanes. Its restriction is a list of points, each of which
stands for the hyperplanes that coincide there, and so for one cover.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import at, called, inlined, kernel
from core.compiled.intrinsics import prefetch
from core.compiled.vectors import fill, load, multiply_add, store
from core.regions.field import Field, canonical, times
from core.regions.projection import (
    TRACE_WORDS,
    TRACED,
    Memory,
    Words,
    begin,
    coincide,
    project,
    project_all,
)

Shorts = NDArray[np.int16]
Floats = NDArray[np.float32]

INSIDE = -1
"""In place of a point, for a hyperplane that holds the flat."""
SIMD_WIDTH = 16
_LARGE_ORBIT = 2 * SIMD_WIDTH
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_ROW_BITS = 32
_wide = cast("Callable[[Any], int]", np.int64)


class Moduli(NamedTuple):
    """Masses are fractions, kept modulo a few primes. Thousands of residues add up in 63 bits."""

    primes: Words
    inverses: Words
    """As in `Field`."""
    reciprocals: Words
    """Per prime, 2^128 / x for each x, so that two `times` multiply by an exact 1 / x."""


class Chain(NamedTuple):
    """A stabiliser chain. Each level's orbit has the places `starts[level]` onwards."""

    starts: Words
    sizes: Words
    places: Shorts
    """Per level, each hyperplane's place in the orbit, or -1."""
    to_base: Shorts
    """Per place, a symmetry that takes its hyperplane to the level's base point."""
    scores: Floats
    """Per hyperplane and place, a short hash of what the one becomes if the other is taken."""
    angles: NDArray[np.uint16]
    hashes: NDArray[np.uint64]
    """Of each hyperplane. A flat's is their sum."""


class Table(NamedTuple):
    """The flats kept so far, in the order found, and a hash index to them."""

    bases: Shorts
    images: Shorts
    """The basis after the symmetry that brought the flat near a canonical form."""
    masses: Words
    slots: Words
    """The high half of a hash, then the flat's number plus one."""


class Scratch(NamedTuple):
    points: Shorts
    """Per depth, each hyperplane's point."""
    sizes: Words
    firsts: Words
    links: Words
    """The hyperplanes of a point are a list that starts at `firsts[point]`."""
    members: Words
    colours: NDArray[np.uint32]
    marks: Words
    ranks: Words
    weights: Floats
    sums: Floats
    images: Shorts
    covers: Words
    reciprocals: Words


def scratch(size: int, width: int, primes: int) -> Scratch:
    def words(length: int) -> Words:
        return np.zeros(length, np.int64)

    return Scratch(
        points=np.zeros((width, size), np.int16),
        sizes=words(width),
        firsts=words(size + 1),
        links=words(size + 1),
        members=words(size + 1),
        colours=np.zeros(size, np.uint32),
        marks=words(size + 1),
        ranks=words(size + 1),
        weights=np.zeros(size, np.float32),
        sums=np.zeros(size + SIMD_WIDTH, np.float32),
        # A flat in a hyperplanes has at most size - a covers.
        images=np.empty(size * size // 4 + 2 * size, np.int16),
        covers=words(4 * size).reshape(size, 4),
        reciprocals=words(2 * primes).reshape(2, primes),
    )


@called
def _restrict(memory: Memory, work: Scratch, bases: Shorts, flat: int, field: Field) -> None:
    """Goes on from the part of its basis that the flat shares with the one before."""
    (width, size), rank, depth = work.points.shape, bases.shape[1], 0
    if flat == 0:
        work.sizes[0] = project(memory, -1, size, width, field)
        for hyperplane in range(size):
            work.points[0, hyperplane] = memory.labels[hyperplane]
    else:
        while depth < rank and bases[flat, depth] == bases[flat - 1, depth]:
            depth += 1
    while depth < rank:
        count, centre = work.sizes[depth], work.points[depth, bases[flat, depth]]
        if centre == INSIDE:
            raise ZeroDivisionError  # the basis is dependent at this prime alone
        work.sizes[depth + 1] = project_all(memory, depth, count, centre, width - 1 - depth, field)
        work.ranks[0] = INSIDE
        for point in range(count):
            work.ranks[at(point + 1)] = memory.labels[at(point - (point > centre))]
        work.ranks[centre + 1] = INSIDE
        for hyperplane in range(size):
            before = work.points[at(depth), at(hyperplane)]
            if before >= count:
                raise IndexError
            work.points[at(depth + 1), at(hyperplane)] = work.ranks[at(before + 1)]
        depth += 1


@inlined
def _may_go_on(memory: Memory, keeps_trace: bool) -> bool:
    memory.counters[TRACED] *= keeps_trace
    return bool(memory.counters[TRACED] < TRACE_WORDS)


@kernel(allocates=False)
def restrictions(
    memory: Memory,
    work: Scratch,
    normals: Words,
    field: Field,
    keeps_trace: bool,
    bases: Shorts,
    out: Shorts,
) -> int:
    """Each hyperplane's point in each flat's restriction. Returns how many flats are done."""
    begin(memory, normals)
    for flat in range(len(bases)):
        if not _may_go_on(memory, keeps_trace):
            return flat
        _restrict(memory, work, bases, flat, field)
        for hyperplane in range(len(normals)):
            out[at(flat), at(hyperplane)] = work.points[at(bases.shape[1]), at(hyperplane)]
    return len(bases)


@inlined
def _mixed(value: int) -> int:
    """32 random-looking bits."""
    once = at(value) * _MIXER
    return _wide((once ^ once >> at(29)) * _MIXER >> at(32))


@inlined
def _field(moduli: Moduli, index: int) -> Field:
    return Field(moduli.primes[at(index)], moduli.inverses[at(index)])


@inlined
def _plus_share(total: int, mass: int, top: int, reciprocal: int, field: Field) -> int:
    """total + mass · top / x, where `reciprocal` is that of x in `Moduli`."""
    share = canonical(times(times(mass, top, field), reciprocal, field), field)
    result: int = canonical(total + share - field.prime, field)
    return result


@inlined
def _best_member(chain: Chain, work: Scratch, level: int, first: int, count: int) -> int:
    """The place of one of the flat's own hyperplanes, or -1. That spares a look at all places."""
    top = ties = best = -1
    for member in range(count):
        place = _wide(chain.places[at(level), at(work.images[at(first + member)])])
        if place >= 0 and work.ranks[at(member)] >= top:
            ties = work.ranks[at(member)] == top
            top, best = work.ranks[at(member)], place
    best_score = np.float32(-1)
    for member in range(count * (ties > 0)):
        place = _wide(chain.places[at(level), at(work.images[at(first + member)])])
        if place >= 0 and work.ranks[at(member)] == top:
            score = _score(chain, work, chain.starts[level] + place, first, count)
            if score > best_score:
                best, best_score = place, score
    return int(best)


@inlined
def _score(chain: Chain, work: Scratch, place: int, first: int, count: int) -> np.float32:
    total = np.float32(0)
    for member in range(count):
        image = work.images[at(first + member)]
        total += chain.scores[at(image), at(place)] * work.weights[at(member)]
    return total


@inlined
def _best_place(chain: Chain, work: Scratch, level: int, first: int, count: int) -> int:
    """The place of highest `_score`, sixteen at a time."""
    start, size, stride = chain.starts[at(level)], chain.sizes[at(level)], chain.scores.shape[1]
    for block in range(0, size, SIMD_WIDTH):
        total = fill(load(work.sums, 0, SIMD_WIDTH), 0)
        for member in range(count):
            row = work.images[at(first + member)] * stride + start + block
            scores = load(chain.scores, row, SIMD_WIDTH)
            total = multiply_add(scores, work.weights[at(member)], total)
        store(work.sums, block, total)
    best = 0
    for place in range(size):
        best = max(best, _wide(work.sums[at(place)]) << 16 | place)
    return best & 0xFFFF


@inlined
def _canonise(chain: Chain, work: Scratch, first: int, count: int) -> int:
    """Move a flat's hyperplanes by the symmetry that its own shape picks. Returns their hash."""
    for level in range(len(chain.sizes)):
        place = -1
        if chain.sizes[at(level)] > _LARGE_ORBIT:
            place = _best_member(chain, work, level, first, count)
        if place < 0:
            place = _best_place(chain, work, level, first, count)
        row = chain.starts[at(level)] + place
        for member in range(first, first + count):
            work.images[at(member)] = chain.to_base[at(row), at(work.images[at(member)])]
    total = at(0)
    for member in range(first, first + count):
        total += chain.hashes[at(work.images[at(member)])]
    return _wide(total >> at(64 - _ROW_BITS + 1))


@inlined
def _open(chain: Chain, work: Scratch, points: Shorts, bases: Shorts, flat: int) -> tuple[int, int]:
    """List the flat's hyperplanes, its basis first and then one place for a cover's, and each
    point's. Returns how many hyperplanes and points it has."""
    size, rank, count = points.shape[1], bases.shape[1], 0
    for point in range(size + 1):
        work.firsts[at(point)] = -1
    for hyperplane in range(size):
        point = points[at(flat), at(hyperplane)] + 1
        work.links[at(hyperplane)], work.firsts[at(point)] = work.firsts[at(point)], hyperplane
        work.colours[at(hyperplane)] = 0
        count = max(count, point)
    for member in range(rank):
        work.members[member] = bases[flat, member]
    inside, hyperplane = rank, work.firsts[0]
    while hyperplane >= 0:
        is_new = True
        for member in range(rank):
            is_new &= bases[flat, member] != hyperplane
        work.members[inside + 1] = hyperplane
        inside += is_new
        for other in range(size):
            work.colours[at(other)] += chain.angles[at(hyperplane), at(other)]
        hyperplane = work.links[hyperplane]
    return inside, count


@inlined
def _colour(chain: Chain, work: Scratch, row: np.uint64, rank: int, inside: int, count: int) -> int:
    """The sum of a hyperplane's angles to the flat's hyperplanes and those listed of a cover's."""
    colour = _wide(work.colours[row]) + _wide(chain.angles[at(work.members[rank]), row])
    for member in range(inside + 1, count):
        colour += _wide(chain.angles[at(work.members[at(member)]), row])
    return int(colour)


@inlined
def _list_covers(
    chain: Chain, work: Scratch, rank: int, inside: int, points: int, part: int, parts: int
) -> int:
    """Canonise the covers of one part. A cover's part depends on the sum of all its angles, which
    is the same whichever flat it is reached from, and for all its images."""
    own = 0
    for member in range(inside + 1):
        if member != rank:
            own += _wide(work.colours[work.members[member]])
    covers = first = 0
    for point in range(points):
        work.members[rank] = work.firsts[at(point + 1)]
        count, row = inside + 1, at(work.members[rank])
        total = own + 2 * _wide(work.colours[row]) + _wide(chain.angles[row, row])
        while work.links[row] >= 0:
            row = at(work.links[row])
            total += 2 * _colour(chain, work, row, rank, inside, count)
            total += _wide(chain.angles[row, row])
            work.members[at(count)] = row
            count += 1
        if _mixed(total) * parts >> 32 != part:
            continue
        for member in range(count):
            row = at(work.members[at(member)])
            work.ranks[at(member)] = _mixed(_colour(chain, work, row, rank, inside, count))
            work.weights[at(member)] = (work.ranks[at(member)] & 0xFF) + 1
            work.images[at(first + member)] = row
        work.covers[covers, 0] = _canonise(chain, work, first, count)
        work.covers[covers, 1], work.covers[covers, 2] = first, count
        work.covers[covers, 3] = work.members[rank]
        covers, first = covers + 1, first + count
    return covers


@inlined
def _find(table: Table, work: Scratch, key: int, first: int, count: int) -> int:
    """The slot of the flat with these hyperplanes, or an empty one. A hash proposes it; it is the
    same flat if they include its basis, since both have the same rank."""
    work.marks[-1] += 1
    stamp, mask, slot = work.marks[-1], len(table.slots) - 1, key & len(table.slots) - 1
    for member in range(first, first + count):
        work.marks[at(work.images[at(member)])] = stamp
    while table.slots[at(slot)]:
        entry = table.slots[at(slot)]
        if entry >> _ROW_BITS == key:
            flat, is_same = (entry & (1 << _ROW_BITS) - 1) - 1, True
            for member in range(table.images.shape[1]):
                is_same &= work.marks[at(table.images[at(flat), at(member)])] == stamp
            if is_same:
                break
        slot = slot + 1 & mask
    return slot


@kernel(allocates=False)
def merge_covers(
    chain: Chain,
    moduli: Moduli,
    work: Scratch,
    table: Table,
    kept: int,
    points: Shorts,
    bases: Shorts,
    masses: Words,
    part: int,
    parts: int,
) -> int:
    """Pass the flats' masses on to their covers in one part. Returns how many the table holds."""
    rank, mask = bases.shape[1], len(table.slots) - 1
    if kept + points.size > len(table.masses) or len(table.masses) > mask:
        raise ValueError("the table may be too small")
    for flat in range(len(points)):
        inside, count = _open(chain, work, points, bases, flat)
        covers = _list_covers(chain, work, rank, inside, count, part, parts)
        # The table is far larger than any cache, so its parts are asked for well ahead.
        for cover in range(covers):
            prefetch(table.slots, work.covers[cover, 0] & mask)
        for cover in range(covers):
            likely = (table.slots[at(work.covers[cover, 0] & mask)] & (1 << _ROW_BITS) - 1) - 1
            prefetch(table.images, likely * (rank + 1))
            prefetch(table.masses, likely * masses.shape[1])
        for cover in range(covers):
            key, first, size = work.covers[cover, 0], work.covers[cover, 1], work.covers[cover, 2]
            slot = _find(table, work, key, first, size)
            if not table.slots[at(slot)]:
                for member in range(rank):
                    table.bases[kept, member] = bases[flat, member]
                table.bases[kept, rank] = work.covers[cover, 3]
                for member in range(rank + 1):
                    table.images[kept, member] = work.images[first + member]
                kept += 1
                table.slots[at(slot)] = key << _ROW_BITS | kept
            row = at((table.slots[at(slot)] & (1 << _ROW_BITS) - 1) - 1)
            for index in range(masses.shape[1]):
                total, mass = table.masses[row, at(index)], masses[at(flat), at(index)]
                reciprocal = moduli.reciprocals[at(index), at(size)]
                total = _plus_share(total, mass, size - inside, reciprocal, _field(moduli, index))
                table.masses[row, at(index)] = total
    return kept


@kernel(allocates=False)
def copy_slots(old: Words, new: Words) -> None:
    for entry in old:
        if entry:
            slot = entry >> _ROW_BITS & len(new) - 1
            while new[slot]:
                slot = slot + 1 & len(new) - 1
            new[slot] = entry


@inlined
def _sum_reciprocals(
    memory: Memory, work: Scratch, moduli: Moduli, rank: int, inside: int, field: Field
) -> None:
    """With r(x) = 1 / (a + x): Σ r(w) over the points, and Σ r(w) + r(s) - r(s + w) over the pairs.

    s is the weight of all the earlier points on the pair's line for the first of them, and 0 for
    the others, which then add nothing to the mass.
    """
    weights, sums, totals = work.members, work.links, work.reciprocals
    for index in range(len(moduli.primes)):
        totals[0, index] = totals[1, index] = 0
    for centre in range(work.sizes[rank]):
        coincide(memory, rank, centre, 2, field)
        for point in range(centre):
            sums[at(point)] = inside
            sums[at(memory.labels[at(point)])] += weights[at(point)]
        for index in range(len(moduli.primes)):
            table, weight = moduli.reciprocals[index], weights[at(centre)]
            total = totals[1, index] + centre * table[at(inside + weight)]
            for point in range(centre):
                joined = sums[at(point)] + weight
                # The guard also keeps LLVM from gathering, which on many Xeons is far slower.
                if joined >= len(table):
                    raise IndexError
                total += table[at(joined - weight)] - table[at(joined)]
            totals[0, index] += table[at(inside + weight)]
            totals[1, index] = total % moduli.primes[index]


@kernel(allocates=False)
def last_ranks(
    memory: Memory,
    work: Scratch,
    normals: Words,
    field: Field,
    keeps_trace: bool,
    moduli: Moduli,
    bases: Shorts,
    masses: Words,
    totals: Words,
) -> int:
    """Add the masses of the next two ranks, for flats whose restriction is a projective plane.

    With φ(x) = x / (a + x), a point of weight w gets φ(w), and a line Σ φ(w) - φ(Σ w). The second
    is summed as the points arrive: joining w to s adds φ(w) + φ(s) - φ(s + w). Both are computed
    from φ(x) = 1 - a / (a + x). Returns how many flats are done.
    """
    size, rank, weights = len(normals), bases.shape[1], work.members
    begin(memory, normals)
    for flat in range(len(bases)):
        if not _may_go_on(memory, keeps_trace):
            return flat
        _restrict(memory, work, bases, flat, field)
        for place in range(size + 1):
            weights[at(place)] = 0
        for hyperplane in range(size):
            point = work.points[at(rank), at(hyperplane)]
            weights[at(size if point == INSIDE else point)] += 1
        inside, points = _wide(weights[size]), _wide(work.sizes[rank])
        _sum_reciprocals(memory, work, moduli, rank, inside, field)
        for step in range(2):
            terms = points * (points - 1) // 2 if step else points
            for index in range(masses.shape[1]):
                mass, own = masses[flat, index], _field(moduli, index)
                total = _plus_share(
                    totals[step, index], mass, terms, moduli.reciprocals[index, 1], own
                )
                reciprocal = work.reciprocals[step, index] % own.prime
                totals[step, index] = _plus_share(total, mass, -inside, reciprocal, own)
    return len(bases)
