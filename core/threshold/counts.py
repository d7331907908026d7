"""Counts of threshold functions, from the regions in the faces of a fundamental cone.

Threshold functions of n inputs are the regions of the hyperplanes with normals (1, ±1, …, ±1) in
N = n + 1 dimensions. Permuting and negating coordinates preserves them, and each class of regions
meets the cone w1 >= … >= wN >= 0 once. Ray i of that cone has its first i + 1 weights equal to 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from core.regions import families
from core.regions.cones.count import classes_by_ties


@dataclass
class Totals:
    functions: int = 0
    monotone: int = 0
    depend_on_all: int = 0
    np_classes: int = 0
    npn_classes: int = 0
    self_dual_classes: int = 0


def totals_up_to(inputs: int, regions_by_face: Mapping[int, int]) -> list[Totals]:
    """The totals for 0 to `inputs` inputs. Faces without the last rays are the smaller cones."""
    totals = [Totals() for _ in range(inputs + 1)]
    for face, classes in classes_by_ties(regions_by_face, inputs + 1).items():
        for used in range(face.bit_length() - 1, inputs + 1):
            _add(totals[used], used, face, classes)
    return totals


def _add(total: Totals, inputs: int, face: int, classes: int) -> None:
    """Add the classes whose weights fall exactly after the rays of `face`."""
    runs, used = face.bit_count(), face.bit_length()
    zeros = inputs + 1 - used
    orders = families.orders(inputs + 1, face)
    # One coordinate is the threshold's, and the others are the inputs'.
    zero_threshold = orders * zeros // (inputs + 1)
    depend_on_all = orders if zeros == 0 else zero_threshold if zeros == 1 else 0
    total.functions += classes * orders << used
    total.depend_on_all += classes * depend_on_all << used
    total.monotone += classes * (2 * orders - zero_threshold)
    total.np_classes += classes * (2 * runs + (zeros > 0))
    total.npn_classes += classes * (runs + (zeros > 0))
    total.self_dual_classes += classes
