"""Counts of threshold functions, from the regions in the faces of a fundamental cone.

Threshold functions of n inputs are the regions of the hyperplanes with normals (1, ±1, …, ±1) in
N = n + 1 dimensions. Permuting and negating coordinates preserves them, and each class of regions
meets the cone w1 >= … >= wN >= 0 once. Ray i of that cone has its first i + 1 weights equal to 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from math import factorial, prod

import numpy as np
from numpy.typing import NDArray

from core.regions.cones.ties import classes_by_ties, worth_of_regions


@dataclass
class Totals:
    functions: int = 0
    monotone: int = 0
    depend_on_all: int = 0
    np_classes: int = 0
    npn_classes: int = 0
    self_dual_classes: int = 0


def cone_table(inputs: int) -> NDArray[np.int64]:
    """Each hyperplane's value (column) on each ray of the cone (row)."""
    normals = np.array([(1, *signs) for signs in product((1, -1), repeat=inputs)])
    return normals.cumsum(axis=1).T


def core_seconds(inputs: int) -> float:
    """A fit to measured times: each input multiplies the work by 4.4 times what the last did."""
    beyond = max(inputs, 5) - 9
    return 2.6 * 900.0**beyond * 4.4 ** (beyond * (beyond - 1) // 2)


def totals_up_to(inputs: int, regions_by_face: Mapping[int, int]) -> list[Totals]:
    """The totals for 0 to `inputs` inputs. Faces without the last rays are the smaller cones."""
    totals = [Totals() for _ in range(inputs + 1)]
    for face, classes in classes_by_ties(regions_by_face, inputs + 1).items():
        for used in range(face.bit_length() - 1, inputs + 1):
            _add(totals[used], used, face, classes)
    return totals


def functions_per_region(inputs: int) -> NDArray[np.float64]:
    """What a region in each face adds to the number of functions, which is linear in them."""
    sizes = [Totals() for _ in range(2 << inputs)]
    for face in range(1, 2 << inputs):
        _add(sizes[face], inputs, face, 1)
    return worth_of_regions([size.functions for size in sizes])


def _add(total: Totals, inputs: int, face: int, classes: int) -> None:
    """Add the classes whose weights fall exactly after the rays of `face`."""
    falls = [ray + 1 for ray in range(inputs + 1) if face >> ray & 1]
    runs = [after - before for before, after in pairwise([0, *falls])]
    used, zeros = falls[-1], inputs + 1 - falls[-1]
    orders = factorial(inputs + 1) // prod(map(factorial, [*runs, zeros]))
    # One coordinate is the threshold's, and the others are the inputs'.
    zero_threshold = orders * zeros // (inputs + 1)
    depend_on_all = orders if zeros == 0 else zero_threshold if zeros == 1 else 0
    total.functions += classes * orders << used
    total.depend_on_all += classes * depend_on_all << used
    total.monotone += classes * (2 * orders - zero_threshold)
    total.np_classes += classes * (2 * len(runs) + (zeros > 0))
    total.npn_classes += classes * (len(runs) + (zeros > 0))
    total.self_dual_classes += classes
