"""The hyperplane of the greatest margin, exactly.

Its normal points to the nearest point to the origin of the hull of the differences p − n, with p
positive and n negative. Through the origin, the hull is that of every p and every −n.
"""

from collections.abc import Sequence
from fractions import Fraction
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from core.base.context import unreported
from core.exact.integers import whole_multiple
from core.threshold.proofs import net_input

Point = Sequence[Fraction]


class Separator(NamedTuple):
    """Scaled so that w·x − threshold is ±1 at the nearest points."""

    weights: list[Any]
    threshold: Fraction


def widest(
    positive: Sequence[Point], negative: Sequence[Point], *, through_origin: bool = False
) -> Separator | None:
    """None if nothing separates the classes, or if a class is missing that is needed."""
    from flint import fmpq

    from core.threshold.nearest_point import descend

    signed = [*positive, *([-x for x in point] for point in negative)]
    if not (signed if through_origin else positive and negative):
        return None

    def lowest(direction: Point) -> Point:
        """The corner of the hull that goes least far in this direction."""
        if through_origin:
            return min(signed, key=lambda point: net_input(direction, point))
        low = min(positive, key=lambda point: net_input(direction, point))
        return list(map(sub, low, max(negative, key=lambda point: net_input(direction, point))))

    rows: list[list[int]] = []
    mixture: dict[int, Any] = {}
    corner = lowest(signed[0])
    while True:
        rows.append(whole_multiple([*corner, 1]))
        table = np.array(rows, dtype=object)
        mixture = descend(table, mixture | {len(rows) - 1: fmpq(0)}, unreported)
        *sums, total = (
            sum(m * rows[n][at] for n, m in mixture.items()) for at in range(len(corner) + 1)
        )
        nearest = [Fraction(str(each / total)) for each in sums]
        if not (square := Fraction(net_input(nearest, nearest))):
            return None
        if net_input(nearest, corner := lowest(nearest)) >= square:
            break
    weights = [(1 if through_origin else 2) * x / square for x in nearest]
    threshold = 0 if through_origin else min(net_input(weights, point) for point in positive) - 1
    return Separator(weights, Fraction(threshold))
