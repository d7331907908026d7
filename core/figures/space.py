"""Points of one, two or three coordinates, and the planes between them."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

import numpy as np

from core.figures import palette
from core.figures.arrangement import cut, rectangle
from core.figures.canvas import NORMAL, SMALL, Canvas
from core.figures.text import LARGEST, Floats, Numeric, decimal, fitted, short
from core.threshold.truth_tables import DONT_CARE, input_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_INPUTS = 3
SHAPES = {1: "line", 2: "square", 3: "cube"}
_PROJECTION = np.array([[205, 0], [72, 54], [0, 192]])
"""Where a step along each edge of the unit cube leads on the page."""
_ORIGIN = np.array([76, 46])
_CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))
_EDGES = [(a, b) for a, b in combinations(_CORNERS, 2) if np.abs(a - b).sum() == 1]
_HIDDEN_CORNER = (0, 1, 0)
_TABLE_MARKS = (("1", "fires", palette.FIRES), ("0", "silent", palette.SILENT))


def extent(points: Floats, margin: float) -> tuple[Floats, Floats]:
    """The low and high ends of each coordinate, kept apart even if all points agree in it."""
    low, high = points.min(axis=0), points.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    is_flat = high - low <= np.maximum(1e-12 * size, 1 / LARGEST)
    room = np.where(is_flat, np.maximum(0.5 * size, 1), margin * (high - low))
    return low - room, high + room


class Space:
    """A number line, a plane, or a box seen from the front, above and right."""

    def __init__(
        self, canvas: Canvas, points: Floats, names: Sequence[str], *, has_scale: bool = True
    ) -> None:
        self.canvas, self.dimension = canvas, len(names)
        is_corners = bool(np.isin(points, (-1, 0, 1)).all())
        self.dot_size = (
            13 if is_corners else 9 if len(points) <= 40 else 6 if len(points) <= 300 else 4.5
        )
        margin = 0 if self.dimension == 3 else 0.35 if is_corners else 0.12
        self.low, self.high = extent(points, margin)
        if self.dimension == 3:
            self.axes = self._box(names, has_scale=has_scale)
            return
        self.axes = canvas.axes(names[0], names[1] if names[1:] else "", grid=False)
        if self.dimension == 1:
            self.low, self.high = np.append(self.low, -1), np.append(self.high, 1)
            canvas.resize(height=130)
            self.axes.yaxis.set_visible(False)
            self.axes.spines["left"].set_visible(False)
        elif is_corners:
            self.axes.set_box_aspect(1)
        self.axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]))
        for axis, values in zip((self.axes.xaxis, self.axes.yaxis), points.T, strict=False):
            if is_corners:
                axis.set_ticks(np.unique(values))

    def place(self, points: Floats) -> Floats:
        """Where points lie on the axes."""
        if self.dimension == 3:
            return _on_page((points - self.low) / (self.high - self.low))
        return np.pad(points, ((0, 0), (0, 2 - self.dimension)))

    def dots(self, points: Floats, name: str, style: palette.Style, scale: float = 1) -> None:
        if len(points):
            size = self.dot_size * scale
            look = {"ms": size, "mew": min(size / 6, 2), "zorder": 4, **style}
            [marks] = self.axes.plot(*self.place(points).T, linestyle="", **look)
            self.canvas.legend(marks, name)

    def plane(
        self,
        weights: Sequence[Numeric],
        threshold: Numeric,
        name: str,
        side: str = "",
        **style: Any,
    ) -> None:
        """w·x = threshold. Given `side`, a name for where w·x is greater, that is shaded."""
        largest = max(abs(decimal(weight)) for weight in weights) or 1
        normal = np.array([float(decimal(weight) / largest) for weight in weights])
        level = float(np.clip(float(decimal(threshold) / largest), -10 * LARGEST, 10 * LARGEST))
        style = {"color": palette.INK, "zorder": 3, **style}
        if self.dimension == 3:
            outline = self._section(normal * (self.high - self.low), level - normal @ self.low)
            if len(outline) and side:
                self.axes.fill(*outline.T, color=palette.GREEN, alpha=0.28, linewidth=0, zorder=2)
            trace = np.concatenate([outline, outline[:1]])
        else:
            line = (*np.pad(normal, (0, 2 - self.dimension)), level)
            above, _, on = cut(rectangle(self.low.tolist(), self.high.tolist()), line)
            if above and side:
                [shade] = self.axes.fill(*np.array(above).T, color=palette.tint(palette.BLUE, 0.15))
                self.canvas.legend(shade, side)
            trace = np.array(on if normal.any() else [])
        if len(trace):
            self.canvas.legend(self.axes.plot(*trace.T, **style)[0], name)

    def span(self, points: Floats, name: str, style: palette.Style) -> None:
        """Join each two of a few points, which outlines their convex hull."""
        for pair in combinations(self.place(points), 2):
            [line] = self.axes.plot(*np.array(pair).T, linewidth=2.5, zorder=3, **style)
            self.canvas.legend(line, name)

    def _box(self, names: Sequence[str], *, has_scale: bool) -> "Axes":
        axes = self.canvas.blank(410, 320)
        for start, end in _EDGES:
            dashes = ":" if _HIDDEN_CORNER in (tuple(start), tuple(end)) else "-"
            ends = _on_page(np.array([start, end])).T
            axes.plot(*ends, color=palette.GREY, linewidth=1.1, linestyle=dashes, zorder=1)
        middles = _on_page(np.array([[0.5, 0, 0], [1, 0.5, 0], [0, 0, 0.5]]))
        spots = middles + np.array([[0, -26], [34, -22], [-30, 0]])
        slant = np.degrees(np.arctan2(*_PROJECTION[1, ::-1]))
        for at, (name, turn) in enumerate(zip(names, (0, slant, 90), strict=True)):
            scale = f"\n{short(self.low[at])} to {short(self.high[at])}" if has_scale else ""
            text = f"{fitted(name, 90 if at == 1 else 180, NORMAL)} →{scale}"
            x, y = spots[at]
            axes.text(x, y, text, rotation=turn, ha="center", va="center")
        return axes

    def _section(self, normal: Floats, level: float) -> Floats:
        """Where a plane meets the unit cube, as a polygon on the page."""
        found = [corner for corner in _CORNERS if normal.any() and normal @ corner == level]
        for start, end in _EDGES:
            before, after = normal @ start - level, normal @ end - level
            if min(before, after) < 0 < max(before, after):
                found.append(start + (end - start) * before / (before - after))
        if not found:
            return np.zeros((0, 2))
        outline = _on_page(np.array(found))
        around = outline - outline.mean(axis=0)
        return outline[np.argsort(np.arctan2(around[:, 1], around[:, 0]))]


def _on_page(points: Floats) -> Floats:
    return np.asarray(points @ _PROJECTION + _ORIGIN, np.float64)


def boolean_function(canvas: Canvas, table: str, names: Sequence[str], low: int = 0) -> Space:
    """A truth table on its line, square or cube. `low` is the input that stands for false."""
    bits = input_matrix(len(names))
    corners = np.where(bits, 1.0, float(low))
    space, outputs = Space(canvas, corners, names, has_scale=False), np.array(list(table))
    if len(names) < 3:
        outline = space.place(corners[[0, 1, 3, 2, 0] if len(names) == 2 else [0, 1]])
        space.axes.plot(*outline.T, color=palette.GREY, linewidth=1, zorder=1.5)
    for output, name, style in (*_TABLE_MARKS, (DONT_CARE, "either", palette.EITHER)):
        space.dots(corners[outputs == output], name, style)
    for row, (x, y) in zip(bits, space.place(corners), strict=True):
        # Two corners lie inside the cube's outline, with an edge where others have room.
        is_inner = row.tolist() in ([0, 1, 0], [1, 0, 1])
        is_above = bool(row[-1]) != is_inner or len(names) == 1
        space.axes.annotate(
            "".join(map(str, row)) if low == 0 else "".join("−+"[bit] for bit in row),
            (x, y),
            (10 if row[0] else -10, 12 if is_above else -12),
            textcoords="offset points",
            ha="left" if row[0] else "right",
            va="center",
            fontsize=SMALL,
            zorder=3.2,
            bbox={"fc": "white", "ec": "none", "pad": 0.8, "alpha": 0.8},
        )
    return space
