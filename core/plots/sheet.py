"""The page that a view draws on: its heading, axes and legend. Lengths are in points.

It is narrow and its type is large, so that it can be read on a telephone and from the back row.
"""

import textwrap
from typing import TYPE_CHECKING, Any

from core.jobs.context import Context
from core.plots.text import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS_PER_INCH = 72
WIDTH, HEIGHT = 432, 340
SMALL = 11
"""The size of ticks, legends and notes."""
_HEADING_LETTER, _LEGEND_LETTER, _LEGEND_HANDLE, _LINE = 7.4, 6.6, 42, 16


class Sheet:
    def __init__(self, figure: "Figure", context: Context, title: str) -> None:
        self.figure, self.context = figure, context
        self._width, self._height = float(WIDTH), float(HEIGHT - 2 * _LINE)
        self._heading = [title]
        self.keys: dict[str, Any] = {}

    def resize(self, width: float = WIDTH, height: float = HEIGHT) -> None:
        """The room for the drawing. The heading and the legend add to its height."""
        self._width, self._height = max(width, WIDTH), height

    def heading(self, *lines: str) -> None:
        """What the figure shows, in place of the view's title. Empty lines are dropped."""
        self._heading = [line for line in lines if line]

    def key(self, handle: Any, text: str) -> None:
        """Add a line to the legend, once for each text. With no handle it is text alone."""
        self.keys.setdefault(text, handle)

    def axes(self, x: str, y: str, *place: int, grid: bool = True, **options: Any) -> "Axes":
        axes: Axes = self.figure.add_subplot(*place, **options)
        axes.set(xlabel=label(x, 48), ylabel=label(y, 40))
        axes.grid(grid)
        return axes

    def blank(self, width: float, height: float) -> "Axes":
        """For a diagram: coordinates are points from the lower left, and there are no axes."""
        self.resize(width + _LINE, height + _LINE)
        axes = self.figure.add_subplot(xlim=(0, width), ylim=(0, height), aspect="equal")
        axes.set_axis_off()
        return axes

    def finish(self) -> None:
        letters = int(self._width / _HEADING_LETTER)
        lines = [part for line in self._heading for part in textwrap.wrap(line, letters)]
        self.figure.suptitle("\n".join(lines), fontsize=12.5, linespacing=1.3)
        height = self._height + _LINE * (len(lines) + self._legend())
        self.figure.set_size_inches(self._width / POINTS_PER_INCH, height / POINTS_PER_INCH)

    def _legend(self) -> int:
        """Returns the lines that it takes."""
        from matplotlib.lines import Line2D

        if not self.keys:
            return 0
        widest = _LEGEND_HANDLE + _LEGEND_LETTER * max(map(len, self.keys))
        lines = -(-len(self.keys) // max(int(self._width / widest), 1))
        self.figure.legend(
            [handle or Line2D([], [], linestyle="") for handle in self.keys.values()],
            list(self.keys),
            loc="outside lower center",
            handlelength=2.2 if any(self.keys.values()) else 0,
            ncols=-(-len(self.keys) // lines),
        )
        return lines + 1
