"""Cutting convex polygons by lines. It is exact when given fractions."""

from collections.abc import Sequence
from typing import Any

Point = tuple[Any, Any]
Polygon = list[Point]


def rectangle(low: Sequence[Any], high: Sequence[Any]) -> Polygon:
    return [(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])]


def cut(polygon: Polygon, line: Sequence[Any]) -> tuple[Polygon, Polygon, Polygon]:
    """For (a, b, c): the parts where ax + by is above c and below it, and the points on the line.

    A part with no area is empty.
    """
    a, b, c = line
    sides = [a * x + b * y - c for x, y in polygon]
    corners = []
    for index, ((x, y), side) in enumerate(zip(polygon, sides, strict=True)):
        (last_x, last_y), last = polygon[index - 1], sides[index - 1]
        if last < 0 < side or side < 0 < last:
            share = last / (last - side)
            corners.append(((last_x + share * (x - last_x), last_y + share * (y - last_y)), 0))
        corners.append(((x, y), side))
    return (
        [point for point, side in corners if side >= 0] if max(sides) > 0 else [],
        [point for point, side in corners if side <= 0] if min(sides) < 0 else [],
        [point for point, side in corners if side == 0],
    )
