"""From the regions in each face of a fundamental cone to the classes with each symmetry."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray


def classes_by_ties(regions_by_face: Mapping[int, int], rays: int) -> dict[int, int]:
    """The number of classes for which each face is the smallest that they meet.

    A class meets a face just when the mirrors that hold the face fix it, so a face's regions are
    the sum of this over the faces inside it. Möbius inversion undoes that sum.
    """
    classes = _invert([regions_by_face.get(face, 0) for face in range(1 << rays)])
    if min(classes) < 0:
        raise ArithmeticError("the faces' counts contradict each other: a tie pattern is negative")
    return {face: count for face, count in enumerate(classes) if count}


def worth_of_regions(class_sizes: Sequence[int]) -> NDArray[np.float64]:
    """Weights w with Σ w[face] · regions[face] = Σ class_sizes[face] · classes[face]."""
    # The transposed inversion runs over the faces around each one: the same, on complements.
    return np.array(_invert(class_sizes[::-1])[::-1], np.float64)


def _invert(sums: Sequence[int]) -> list[int]:
    terms = np.array(sums, dtype=object)
    for ray in range(len(sums).bit_length() - 1):
        halves = terms.reshape(-1, 2, 1 << ray)
        halves[:, 1] -= halves[:, 0]
    return list(terms)
