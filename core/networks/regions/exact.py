"""Splits one region in integers, however many hyperplanes meet or coincide in it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report
from core.exact.integers import Integers, dot
from core.networks.regions.piecewise import Sides
from core.regions.splitting import cones_of


class Cell(NamedTuple):
    sides: Sides
    """For the walls and then the hyperplanes. It is 0 for one that is zero everywhere."""
    rays: NDArray[np.intp]
    """Each ray's facets, as numbers among those. Unless it is simple, just all the facets."""
    is_simple: bool


def cells_of(walls: Integers, hyperplanes: Integers, report: Report) -> list[Cell]:
    """Of the cone that lies above the walls, in the order of their sides."""
    normals = np.concatenate([walls, hyperplanes])
    return sorted(_cells(normals, len(walls), report), key=lambda cell: (cell.sides > 0).tobytes())


def _cells(normals: Integers, walls: int, report: Report) -> Iterator[Cell]:
    dimension = normals.shape[1] - 1
    for cones, rank in cones_of(normals, walls, report):
        signs = np.sign(dot(cones.rays, normals.T)).astype(np.int8)
        for members in np.split(cones.members, cones.starts[1:-1]):
            report()
            own = signs[members]
            sides, is_on = own.max(axis=0) | own.min(axis=0), own == 0
            touching = np.flatnonzero((is_on.sum(axis=0) >= rank - 1) & (sides != 0))
            facets = touching[_largest_faces(is_on[:, touching])]
            rays, places = np.nonzero(is_on[:, facets])
            if rank == dimension + 1 and len(rays) == dimension * len(members):
                yield Cell(sides, facets[places].reshape(-1, dimension), True)
            else:
                yield Cell(
                    sides, np.resize(facets, (-(-len(facets) // dimension), dimension)), False
                )


def _largest_faces(is_on: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The columns whose rays no other column has all of; of equal ones, the first."""
    counts = is_on.T.astype(np.int32) @ is_on
    lies_in = counts == counts.diagonal()[:, None]
    return np.asarray(
        ~(lies_in & (~lies_in.T | np.tri(len(counts), k=-1, dtype=np.bool_))).any(axis=1)
    )
