"""Which rays each half of a cone keeps. This sees only signs, so no size of number can harm it.

Cone c has the rays `members[starts[c] : starts[c + 1]]`. `sides[ray]` is the ray's side of the
hyperplane (1, 0 or -1), and `tight[ray]` has a bit for each wall or earlier hyperplane through it.
"""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.compiled.vectors import bit_count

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
