"""The page that a view draws on, with its heading, axes and legend, and the file made of it.

It is narrow and its type is large, so that it can be read on a telephone and from the back row.
Lengths are in points.
"""

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from core.base.context import Context
from core.figures import palette
from core.figures.text import fitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS_PER_INCH = 72
WIDTH, HEIGHT = 432, 340
SMALL = 11
"""The size of ticks, legends and notes."""
NORMAL = 12
_LABEL_ROOM = 300, 220
"""Along the two axes."""
_LARGEST_LEGEND_MARK = 13
_HEADING_LETTER, _LEGEND_LETTER, _LEGEND_HANDLE, _LINE = 7.4, 6.6, 42, 16
_DOTS_PER_INCH = 160
_STYLE = {
    "text.parse_math": False,
    "font.size": NORMAL,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "axes.titlesize": SMALL,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A small "+1e6" in a corner is easily missed, so ticks carry their whole number if they can.
    "axes.formatter.limits": (-5, 9),
    "axes.formatter.offset_threshold": 9,
    "axes.axisbelow": True,
    "grid.color": palette.FAINT,
    "lines.linewidth": 2,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "svg.fonttype": "none",
    "svg.hashsalt": "linsep",
}


class Canvas:
    def __init__(self, figure: "Figure", context: Context, title: str) -> None:
        self.figure, self.context = figure, context
        self._width, self._height = float(WIDTH), float(HEIGHT - 2 * _LINE)
        self._heading = [title]
        self.legend_entries: dict[str, Any] = {}

    def resize(self, width: float = WIDTH, height: float = HEIGHT) -> None:
        """The room for the drawing. The heading and the legend add to its height."""
        self._width, self._height = max(width, WIDTH), height

    def heading(self, *lines: str) -> None:
        """What the figure shows, in place of the view's title. Empty lines are dropped."""
        self._heading = [line for line in lines if line]

    def legend(self, handle: Any, text: str) -> None:
        """Add a line to the legend, once for each text. With no handle it is text alone."""
        self.legend_entries.setdefault(text, handle)

    def axes(self, x: str, y: str, *place: int, grid: bool = True, **options: Any) -> "Axes":
        axes: Axes = self.figure.add_subplot(*place, **options)
        self.name_axes(axes, x, y)
        axes.grid(grid)
        return axes

    def name_axes(
        self, axes: "Axes", x: str, y: str, room: tuple[float, float] = _LABEL_ROOM
    ) -> None:
        axes.set(xlabel=fitted(x, room[0], NORMAL, 2), ylabel=fitted(y, room[1], NORMAL, 2))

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
        height = self._height + _LINE * (len(lines) + self._draw_legend())
        self.figure.set_size_inches(self._width / POINTS_PER_INCH, height / POINTS_PER_INCH)
        for axes in self.figure.axes:
            self._thin_ticks(axes)

    def _thin_ticks(self, axes: "Axes") -> None:
        """Matplotlib allows for about four digits at each tick, and longer numbers would touch."""
        from matplotlib.ticker import MaxNLocator

        if axes.axison and isinstance(locator := axes.xaxis.get_major_locator(), MaxNLocator):
            texts = axes.xaxis.get_major_formatter().format_ticks(list(locator()))
            step = _LEGEND_LETTER * (2 + max(map(len, texts), default=0))
            fitting = int(self._width * axes.get_position().width / step)
            if fitting < len(texts) - 2:
                locator.set_params(nbins=max(fitting, 2))

    def _draw_legend(self) -> int:
        """Returns the lines that it takes."""
        from matplotlib.lines import Line2D

        if not self.legend_entries:
            return 0
        widest = _LEGEND_HANDLE + _LEGEND_LETTER * max(map(len, self.legend_entries))
        lines = -(-len(self.legend_entries) // max(int(self._width / widest), 1))
        legend = self.figure.legend(
            [handle or Line2D([], [], linestyle="") for handle in self.legend_entries.values()],
            list(self.legend_entries),
            loc="outside lower center",
            handlelength=2.2 if any(self.legend_entries.values()) else 0,
            ncols=-(-len(self.legend_entries) // lines),
        )
        for mark in legend.get_lines():
            mark.set_markersize(min(mark.get_markersize(), _LARGEST_LEGEND_MARK))
        return lines + 1


def render(draw: Callable[[Canvas], None], title: str, context: Context, file_type: str) -> bytes:
    """The same drawing always gives the same bytes."""
    from matplotlib import style
    from matplotlib.figure import Figure

    file = io.BytesIO()
    stamps = {"Date": None, "Creator": None} if file_type == "svg" else {"Software": None}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # A PNG shows a box for such a character, and an SVG leaves it to the reader's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        size = WIDTH / POINTS_PER_INCH, HEIGHT / POINTS_PER_INCH
        canvas = Canvas(Figure(size, _DOTS_PER_INCH, layout="constrained"), context, title)
        draw(canvas)
        canvas.finish()
        canvas.figure.savefig(file, format=file_type, metadata={"Title": title, **stamps})
    return file.getvalue()
