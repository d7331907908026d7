"""Lines with their regions shaded and numbered. The regions are found in exact arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from core.base.errors import Refusal
from core.figures import palette
from core.figures.canvas import SMALL, Canvas
from core.figures.text import Floats, floats, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[Any, Any]
Polygon = list[Point]
MOST_LINES = 30
_LETTERS = "ABCDEFGH"
_MOST_NUMBERED = 60
_CLOSE_UP_GAIN = 6
"""A close-up is offered if it enlarges areas this many times."""
_THINNEST_NUMBERED = 0.011
"""A region's area over its perimeter, in a picture whose sides are 1."""
Line = Sequence[int]
"""(a, b, c) for ax + by = c."""
Signs = tuple[bool, ...]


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


@dataclass(frozen=True)
class Plane:
    """The regions in a window. By default that holds every crossing, and so every region."""

    lines: Sequence[Line]
    window: Polygon
    regions: dict[Signs, Polygon]
    """From the top of the window down."""

    @classmethod
    def of(cls, lines: Sequence[Line], window: Polygon | None = None) -> "Plane":
        window = window or _window(_marks(lines))
        regions: dict[Signs, Polygon] = {(): window}
        for line in lines:
            regions = {
                (*signs, is_above): part
                for signs, polygon in regions.items()
                for is_above, part in zip((True, False), cut(polygon, line), strict=False)
                if part
            }
        ordered = sorted(regions.items(), key=lambda item: _reading_order(item[1]))
        return cls(lines, window, dict(ordered))

    def is_bounded(self, polygon: Polygon) -> bool:
        """As the counter has it: if all lines are parallel, a strip between two is bounded."""
        if all(a * e == b * d for (a, b, _), (d, e, _) in pairwise(self.lines)):
            return sum(bool(cut(polygon, line)[2]) for line in self.lines) > 1
        (left, bottom), _, (right, top), _ = self.window
        return all(left < x < right and bottom < y < top for x, y in polygon)


def draw(
    canvas: Canvas,
    rows: Sequence[Line],
    variables: Sequence[str],
    names: Sequence[str],
    *,
    window: Polygon | None = None,
) -> str:
    """Distinct points on a line, lines in a plane, or planes through the origin of a space.

    Each row ends with its constant, and `names` may be empty. Returns a note for the heading.
    In a smaller `window`, regions keep the numbers and colours that they have in the whole.
    """
    is_lettered = 0 < len(names) <= len(_LETTERS)
    for letter, name in zip(_LETTERS, names if is_lettered else (), strict=False):
        canvas.legend(None, f"{letter}:  {name}")
    if len(variables) == 3:
        return _slices(canvas, rows, variables, is_lettered=is_lettered)
    is_line = len(variables) == 1
    axes = canvas.axes(variables[0], "" if is_line else variables[1], grid=False)
    canvas.resize(height=130 if is_line else 330)
    axes.yaxis.set_visible(not is_line)
    whole = Plane.of([(row[0], 0, row[1]) for row in rows] if is_line else rows)
    numbers = {signs: number for number, signs in enumerate(whole.regions, 1)}
    bounded = {signs for signs, polygon in whole.regions.items() if whole.is_bounded(polygon)}
    plane = Plane.of(rows, window) if window else whole
    numbered = _paint(axes, plane, numbers, bounded)
    _rule(axes, plane, is_lettered=is_lettered)
    if window:
        return f"a close-up, which shows {len(plane.regions)} of them"
    return _note(numbered, len(numbers))


def close_up(lines: Sequence[Line]) -> Polygon | None:
    """A window without the outermost crossings, if they squeeze all the others together."""
    marks = _marks(lines)
    cut_off = len(marks) // 7
    xs, ys = (sorted(values) for values in zip(*marks, strict=True))
    corners = [(xs[at], ys[at]) for at in (cut_off, -1 - cut_off)]
    inner, outer = _window(corners), _window(marks)
    return inner if _CLOSE_UP_GAIN * _area(inner) <= _area(outer) else None


def _area(window: Polygon) -> Fraction:
    (left, bottom), _, (right, top), _ = window
    return Fraction((right - left) * (top - bottom))


def _slices(
    canvas: Canvas, rows: Sequence[Line], variables: Sequence[str], *, is_lettered: bool
) -> str:
    """Each region is a cone, so it meets one of the planes z = 1 and z = −1, or both."""
    planes = {z: Plane.of([(a, b, -c * z) for a, b, c, _ in rows]) for z in (1, -1)}
    found = dict.fromkeys(signs for plane in planes.values() for signs in plane.regions)
    numbers = {signs: number for number, signs in enumerate(found, 1)}
    canvas.resize(480, 270)
    numbered: set[Signs] = set()
    for place, (z, plane) in enumerate(planes.items(), 1):
        axes = canvas.axes(
            variables[0], variables[1] if place == 1 else "", 1, 2, place, grid=False
        )
        level = "1" if z > 0 else "−1"
        axes.set_title(f"the slice {label(variables[2], 12)} = {level}", pad=14)
        numbered |= _paint(axes, plane, numbers, set())
        _rule(axes, plane, is_lettered=is_lettered)
    is_shared = len(numbers) < sum(len(plane.regions) for plane in planes.values())
    notes = [_note(numbered, len(numbers)) or "a region in both slices has one number" * is_shared]
    for letter, (a, b, *_) in zip(_LETTERS, rows if is_lettered else (), strict=False):
        notes += [] if a or b else [f"{letter} lies between the slices"]
    return "; ".join(filter(None, notes))


def _note(numbered: set[Signs], regions: int) -> str:
    unnumbered = regions - len(numbered)
    return f"no room for a number in {unnumbered} of them" if numbered and unnumbered else ""


def _paint(
    axes: "Axes", plane: Plane, numbers: dict[Signs, int], bounded: set[Signs]
) -> set[Signs]:
    """Returns the regions that got their number."""
    from matplotlib.collections import PolyCollection

    low, _, high, _ = floats(plane.window)
    if (high - low <= np.maximum(1e-11 * np.abs(high), 1e-100)).any():
        raise Refusal("the lines cross too close together to be drawn; move or scale them")
    shapes, shades, numbered = [], [], set()
    for signs, polygon in plane.regions.items():
        shapes.append(shape := np.array(polygon, np.float64))
        hue = palette.ORANGE if signs in bounded else palette.SKY
        # Neighbours differ in one sign, and so in their shade.
        shades.append(palette.tint(hue, (0.16, 0.42)[sum(signs) % 2] + 0.16 * (hue != palette.SKY)))
        centre, thickness = _centre_and_thickness((shape - low) / (high - low))
        if len(numbers) <= _MOST_NUMBERED and thickness > _THINNEST_NUMBERED:
            size = SMALL + 1 if thickness > 1.6 * _THINNEST_NUMBERED else SMALL - 2
            x, y = low + centre * (high - low)
            axes.text(x, y, str(numbers[signs]), ha="center", va="center_baseline", fontsize=size)
            numbered.add(signs)
    axes.add_collection(PolyCollection(shapes, facecolors=shades, linewidths=0))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return numbered


def _rule(axes: "Axes", plane: Plane, *, is_lettered: bool) -> None:
    """The lines. A letter stands on the frame, at the end that is clear of ticks and letters."""
    low, _, high, _ = floats(plane.window)
    badge = {"boxstyle": "circle,pad=0.18", "fc": "white", "ec": palette.INK, "lw": 0.8}
    taken = [np.full(2, 9.0)]
    for index, line in enumerate(plane.lines):
        if not len(ends := np.array(cut(plane.window, line)[2], np.float64)):
            continue
        axes.plot(*ends.T, color=palette.INK, linewidth=1.5 if is_lettered else 1)
        if is_lettered:
            spot = max(
                (ends - low) / (high - low),
                key=lambda at: (min(np.hypot(*(at - taken).T).min(), 0.06), at.max(), at[1]),
            )
            taken.append(spot)
            x, y = low + spot * (high - low)
            axes.text(x, y, _LETTERS[index], ha="center", va="center", size=SMALL - 1, bbox=badge)


def _marks(lines: Sequence[Line]) -> list[Point]:
    """The points that a picture has to hold."""
    marks: list[Point] = [
        (Fraction(c * e - b * f, det), Fraction(a * f - c * d, det))
        for (a, b, c), (d, e, f) in combinations(lines, 2)
        if (det := a * e - b * d)
    ]
    # Parallel lines have no crossings, so take each one's point nearest the origin.
    marks = marks or [
        (Fraction(a * c, norm), Fraction(b * c, norm))
        for a, b, c in lines
        if (norm := a * a + b * b)
    ]
    return marks or [(Fraction(0), Fraction(0))]


def _window(marks: Sequence[Point]) -> Polygon:
    xs, ys = zip(*marks, strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    across, up = (Fraction(3, 10) * (size or width + height) or 1 for size in (width, height))
    return rectangle((min(xs) - across, min(ys) - up), (max(xs) + across, max(ys) + up))


def _reading_order(polygon: Polygon) -> tuple[Fraction, Fraction]:
    xs, ys = zip(*polygon, strict=True)
    return -max(ys) - min(ys), max(xs) + min(xs)


def _centre_and_thickness(shape: Floats) -> tuple[Floats, float]:
    following = np.roll(shape, -1, axis=0)
    crosses = shape[:, 0] * following[:, 1] - shape[:, 1] * following[:, 0]
    if (area := crosses.sum() / 2) <= 0:
        return shape[0], 0
    perimeter = np.hypot(*(following - shape).T).sum()
    return crosses @ (shape + following) / (6 * area), float(area / perimeter)
