"""What `regions.count` answers."""

from collections.abc import Sequence

from core.base.values import Count, Output


class RegionsCountResult(Output):
    regions: Count
    bounded_regions: Count
    """Bounded relative to the span of the normals: |χ(1)|."""
    rank: int
    """Of the normals."""
    dimension: int
    hyperplanes: int
    distinct_hyperplanes: int
    variables: list[str] | None = None
    """The coordinates, if they have names."""
    whitney_numbers: list[Count] | None = None
    """Unsigned, from codimension 0 to the rank. They add up to `regions`."""
    characteristic_polynomial: list[Count] | None = None
    """The coefficients of χ(t), from t^dimension down."""
    increments: list[Count] | None = None
    """For each hyperplane as given. With the 1 region at the start they add up to `regions`."""
    symmetries: Count | None = None
    """How many the count made use of: 1 if none."""
    face_vector: list[Count] | None = None
    """The faces of each dimension, from 0. The last are the regions."""
    flats: list[Count] | None = None
    """The non-empty intersections of hyperplanes of each rank, from the whole space's 0."""


def from_whitney(
    whitney: Sequence[int], dimension: int, hyperplanes: int, *, polynomial: bool
) -> RegionsCountResult:
    """Zaslavsky's theorem: the regions number |χ(-1)|, and the bounded ones |χ(1)|."""
    signed = [-number if codimension % 2 else number for codimension, number in enumerate(whitney)]
    rank = len(whitney) - 1
    return RegionsCountResult(
        regions=sum(whitney),
        bounded_regions=abs(sum(signed)),
        rank=rank,
        symmetries=1,
        dimension=dimension,
        hyperplanes=hyperplanes,
        distinct_hyperplanes=hyperplanes,
        whitney_numbers=list(whitney) if polynomial else None,
        characteristic_polynomial=[*signed, *[0] * (dimension - rank)] if polynomial else None,
    )
