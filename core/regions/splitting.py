"""The double description method, on many cones at once.

A cone is held by its extreme rays. A hyperplane with rays on both sides cuts it into two halves,
neither empty; after the last hyperplane each cone is a region, and the sum of its rays lies inside
it. Neighbouring cones share their rays, so each is computed once in a batch.

Cone c has the rays `members[starts[c] : starts[c + 1]]`. `sides[ray]` is the ray's side of the
hyperplane (1, 0 or -1), and `tight[ray]` has a bit for each wall or earlier hyperplane through it.
The kernels see only these signs, so no size of number can harm them.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.base.context import Report, unreported
from core.compiled.decorators import helper, kernel
from core.compiled.vectors import bit_count
from core.exact.integers import Integers, dot, eliminate, holding, integers, largest, primitive

Indices = NDArray[np.int64]


@helper(forceinline=True)
def _is_cut(rays: Indices, sides: NDArray[np.int8]) -> bool:
    above = below = False
    for ray in rays:
        above |= sides[ray] > 0
        below |= sides[ray] < 0
    return above and below


@helper(forceinline=True)
def _is_edge(one: int, other: int, rays: Indices, tight: Indices, dimension: int) -> bool:
    """Two rays are adjacent when no third lies on all the hyperplanes that hold both."""
    shared = 0
    for word in range(tight.shape[1]):
        shared += bit_count(tight[one, word] & tight[other, word])
    if shared < dimension - 2:
        return False
    holders = 0
    for ray in rays:
        missing = 0
        for word in range(tight.shape[1]):
            missing |= tight[one, word] & tight[other, word] & ~tight[ray, word]
        holders += missing == 0
    return holders == 2


@kernel()
def crossing_edges(
    starts: Indices, members: Indices, sides: NDArray[np.int8], tight: Indices, dimension: int
) -> tuple[Indices, Indices]:
    """The edges that cross, each as above · len(sides) + below, and where each cone's begin."""
    edges, edge_starts = [0][:0], np.zeros(len(starts), np.int64)
    for cone in range(len(starts) - 1):
        rays = members[starts[cone] : starts[cone + 1]]
        if _is_cut(rays, sides):
            for above in rays:
                if sides[above] > 0:
                    for below in rays:
                        if sides[below] < 0 and _is_edge(above, below, rays, tight, dimension):
                            edges.append(above * len(sides) + below)
        edge_starts[cone + 1] = len(edges)
    return np.array(edges), edge_starts


@kernel()
def halves(
    starts: Indices, members: Indices, sides: NDArray[np.int8], edge_starts: Indices, made: Indices
) -> tuple[Indices, Indices]:
    """Replace each cone that is cut by its halves. `made[edge]` is where an edge crosses."""
    new_starts = np.zeros(2 * len(starts), np.int64)
    new_members = np.empty(2 * (len(members) + len(made)), np.int64)
    cones = filled = 0
    for cone in range(len(starts) - 1):
        # A cut that passes only through rays crosses no edge.
        is_cut = _is_cut(members[starts[cone] : starts[cone + 1]], sides)
        for half in range(1 + is_cut):
            dropped = 2 * half - 1 if is_cut else 2
            for member in range(starts[cone], starts[cone + 1]):
                if sides[members[member]] != dropped:
                    new_members[filled] = members[member]
                    filled += 1
            for edge in range(edge_starts[cone], edge_starts[cone + 1]):
                new_members[filled] = made[edge]
                filled += 1
            cones += 1
            new_starts[cones] = filled
    return new_starts[: cones + 1], new_members[:filled]


BATCH_MEMBERS = 1 << 17
"""A batch whose cones have more rays than this in all is halved, which bounds time and memory."""


class Regions(NamedTuple):
    points: Integers
    """A row per region: (x1, …, xd, q) with q > 0, for the point x / q."""
    bounded: NDArray[np.bool_]
    """Relative to the span of the normals."""


class Cones(NamedTuple):
    rays: Integers
    tight: Indices
    starts: Indices
    members: Indices

    def part(self, first: int, last: int) -> "Cones":
        members = self.members[self.starts[first] : self.starts[last]]
        used = np.zeros(len(self.rays), np.bool_)
        used[members] = True
        starts = self.starts[first : last + 1] - self.starts[first]
        return Cones(self.rays[used], self.tight[used], starts, (used.cumsum() - 1)[members])

    def only(self, is_kept: NDArray[np.bool_]) -> "Cones":
        sizes = np.diff(self.starts)
        starts = np.concatenate([[0], sizes[is_kept].cumsum()])
        return self._replace(starts=starts, members=self.members[is_kept.repeat(sizes)])

    def interior_points(self) -> Integers:
        bound = largest(self.rays) * int(np.diff(self.starts).max())
        return primitive(np.add.reduceat(holding(bound, self.rays)[self.members], self.starts[:-1]))


def points_in_cone(
    normals: ArrayLike, rays: ArrayLike, report: Report = unreported
) -> Iterator[Integers]:
    """An integer point inside each region of a simplicial cone, as rows, in batches.

    The hyperplanes pass through the origin and have the integer `normals` (rows). The cone has the
    linearly independent integer `rays` (rows); it may be of lower dimension than the space.
    """
    rays = integers(rays)
    normals = integers(normals).reshape(-1, rays.shape[1])
    if not dot(rays, normals.T).any(axis=0).all():
        return  # the cone lies in a hyperplane
    members = np.arange(len(rays))[None]
    for cones in _split(_simplicial(rays, members, len(normals)), normals, len(rays), report):
        yield cones.interior_points()


def regions_of(rows: ArrayLike, report: Report = unreported) -> Iterator[Regions]:
    """The regions of the hyperplanes a·x = b, given as integer rows (a, b), in batches."""
    normals = integers(rows).copy()
    normals[:, -1] *= -1
    # With one more coordinate q > 0 the regions are cones.
    infinity = np.eye(1, normals.shape[1], normals.shape[1] - 1, dtype=np.int64)
    for cones, _ in cones_of(np.concatenate([infinity, normals]), 1, report):
        is_finite = cones.rays[:, -1] > 0
        bounded = np.logical_and.reduceat(is_finite[cones.members], cones.starts[:-1])
        yield Regions(cones.interior_points(), bounded)


def cones_of(
    normals: Integers, walls: int, report: Report = unreported
) -> Iterator[tuple[Cones, int]]:
    """The regions of hyperplanes through the origin that lie above the first `walls` of them.

    Each batch comes with the rank. Directions that no normal sees are left out of the rays.
    """
    axes, basis = _axes(normals, report)
    others, rank = np.delete(normals, basis, axis=0), len(basis)
    fixed = sum(number < walls for number in basis)
    # Independent hyperplanes make orthants.
    orthants = product(*((axis,) if axis < fixed else (axis, axis + rank) for axis in range(rank)))
    while batch := list(islice(orthants, max(BATCH_MEMBERS // rank, 1))):
        cones = _simplicial(np.concatenate([axes, -axes]), np.array(batch), len(others))
        for number, wall in enumerate(others[: walls - fixed]):
            cones = _cut(cones, wall, rank + number, rank)
            is_above = dot(cones.rays, wall) > 0
            cones = cones.only(np.logical_or.reduceat(is_above[cones.members], cones.starts[:-1]))
        for part in _split(cones, others, rank, report, walls - fixed):
            yield part, rank


def _axes(normals: Integers, report: Report) -> tuple[Integers, list[int]]:
    """Take a basis from the normals. Returns a ray for each of its members, and their numbers.

    Each ray is positive on its own normal and zero on the rest of the basis.
    """
    vectors = np.eye(normals.shape[1], dtype=np.int64)
    basis: list[int] = []
    for index, normal in enumerate(normals):
        report()
        if (rank := len(basis)) == len(vectors):
            break
        values = dot(vectors, normal)
        if len(free := np.flatnonzero(values[rank:])):
            chosen = [rank + free[0]]
            axis = vectors[chosen] * (1 if values[chosen][0] > 0 else -1)
            rest = np.delete(vectors, chosen, axis=0), np.delete(values, chosen)
            vectors = eliminate(*rest, axis, abs(values[chosen]))
            vectors = np.concatenate([vectors[:rank], axis, vectors[rank:]])
            basis.append(index)
    return vectors[: len(basis)], basis


def _simplicial(rays: Integers, members: Indices, hyperplanes: int) -> Cones:
    """A cone for each row of `members`. Ray i is on every wall but i mod the dimension."""
    cones, dimension = members.shape
    on_wall = np.zeros((len(rays), -(-(dimension + hyperplanes) // 64) * 64), np.bool_)
    on_wall[:, :dimension] = np.arange(len(rays))[:, None] % dimension != np.arange(dimension)
    tight = np.packbits(on_wall, axis=1, bitorder="little").view("<i8")
    return Cones(rays, tight, np.arange(cones + 1) * dimension, members.ravel())


def _split(
    start: Cones, normals: Integers, dimension: int, report: Report, done: int = 0
) -> Iterator[Cones]:
    waiting = [(start, done)]
    while waiting:
        report()
        cones, done = waiting.pop()
        count = len(cones.starts) - 1
        if done == len(normals):
            yield cones
        elif len(cones.members) > BATCH_MEMBERS and count > 1:
            waiting += [(cones.part(count // 2, count), done), (cones.part(0, count // 2), done)]
        else:
            waiting.append((_cut(cones, normals[done], dimension + done, dimension), done + 1))


def _cut(cones: Cones, normal: Integers, bit: int, dimension: int) -> Cones:
    rays, tight, starts, members = cones
    values = dot(rays, normal)
    sides = np.sign(values).astype(np.int8)
    if sides.min() >= 0 or sides.max() <= 0:
        return cones
    edges, edge_starts = crossing_edges(starts, members, sides, tight, dimension)
    edges, made = np.unique(edges, return_inverse=True)
    above, below = np.divmod(edges, len(rays))
    starts, members = halves(starts, members, sides, edge_starts, made + len(rays))
    crossings = eliminate(rays[below], values[below], rays[above], values[above])
    tight = np.concatenate([tight, tight[above] & tight[below]])
    on_hyperplane = np.concatenate([sides == 0, np.ones(len(edges), np.bool_)])
    tight[on_hyperplane, bit >> 6] |= np.int64(1) << (bit & 63)
    return Cones(np.concatenate([rays, crossings]), tight, starts, members)
