"""Curves and bars."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.figures import palette
from core.figures.canvas import SMALL, Canvas
from core.figures.text import Floats, Numeric, counted, floats, labels, log10, power, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BARS = 30
_MOST_MARKED = 30
_RUNS = 500
_WIDEST_LINEAR_RANGE = 3
"""In powers of ten."""
_WIDEST_LINEAR_LOSS = 100


def curve(
    canvas: Canvas, axes: "Axes", x: ArrayLike, y: Floats, index: int, name: str = "", **style: Any
) -> None:
    """The `index`th curve of a chart, with its own colour, dashes and markers."""
    marks = palette.dot(index) | {"markersize": 5} if len(y) <= _MOST_MARKED else {}
    look: palette.Style = palette.line(index) | marks | style
    kept = extremes(y)
    [line] = axes.plot(np.asarray(x)[kept], y[kept], **look)
    if name:
        canvas.legend(line, name)


def losses(canvas: Canvas, axes: "Axes", x: ArrayLike, curves: Mapping[str, Floats]) -> None:
    """Upwards from zero, or on a scale of powers if they fall far."""
    values = np.concatenate(list(curves.values()))
    is_wide = 0 < _WIDEST_LINEAR_LOSS * values.min() < values.max()
    for index, (name, own) in enumerate(curves.items()):
        curve(canvas, axes, x, np.log10(own) if is_wide else own, index, name)
    if is_wide:
        power_ticks(axes)
    else:
        top = values.max() if values.max() > 0 else 1
        axes.set_ylim(min(values.min(), 0) - 0.03 * top, 1.05 * top)


def extremes(values: Floats) -> NDArray[np.intp]:
    """The places that a curve needs: its ends, and the lowest and highest of each short run."""
    if len(values) <= 2 * _RUNS:
        return np.arange(len(values))
    runs = np.array_split(np.arange(len(values)), _RUNS)
    peaks = [run[pick(values[run])] for run in runs for pick in (np.argmin, np.argmax)]
    return np.unique([0, *peaks, len(values) - 1])


def whole_ticks(axes: "Axes", which: Literal["x", "y", "both"] = "x") -> None:
    axes.locator_params(which, integer=True, min_n_ticks=1, nbins=7, steps=[1, 2, 5, 10])


def percent_ticks(axes: "Axes") -> None:
    """For heights in percent, which end at 100."""
    low, high = axes.get_ylim()
    margin = 0.03 * (min(high, 100) - max(low, 0))
    axes.set_ylim(max(low, -margin), min(high, 100 + margin))


def power_ticks(axes: "Axes") -> None:
    """For heights that are logarithms. The numbers themselves may not fit a double."""
    low, high = axes.get_ylim()
    axes.set_ylim(low, low + 2 if high - low < 1.2 else high)
    axes.set_ylabel(f"{axes.get_ylabel()} (log scale)")
    whole_ticks(axes, "y")
    axes.yaxis.set_major_formatter(
        lambda height, _: f"{10**height:g}" if abs(height) < 4 else power(round(height))
    )


def named_bars(
    canvas: Canvas, names: Sequence[str], values: Sequence[Numeric], x: str, y: str
) -> str:
    """A bar for each name, or for those of largest size. Returns a note if some are left out."""
    sizes = floats(values)
    shown = np.sort(np.argsort(-np.abs(sizes), kind="stable")[:MOST_BARS])
    canvas.resize(height=90 + 19 * len(shown))
    axes = canvas.axes(x, y, grid=False)
    colours = [palette.RED if size < 0 else palette.BLUE for size in sizes[shown]]
    bars = axes.barh(range(len(shown)), sizes[shown], 0.7, color=colours)
    axes.bar_label(bars, [short(values[at]) for at in shown], padding=3, fontsize=SMALL)
    axes.set_yticks(range(len(shown)), labels([names[at] for at in shown], 20))
    axes.axvline(0, color=palette.INK, linewidth=0.8)
    axes.margins(x=0.25)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    return f"the {len(shown)} largest of {len(names):,}" if len(shown) < len(names) else ""


def named_points(
    canvas: Canvas, names: Sequence[str], values: Floats, spreads: Floats, chosen: int, x: str
) -> "Axes":
    """A point and its spread on a line for each name. One is marked as chosen."""
    canvas.resize(height=130 + 22 * len(names))
    axes, rows = canvas.axes(x, ""), np.arange(len(names))
    axes.hlines(rows, values - spreads, values + spreads, color=palette.SKY, linewidth=3)
    axes.plot(values, rows, "o", color=palette.BLUE, ms=6)
    canvas.legend(axes.plot(values[chosen], chosen, "D", color=palette.ORANGE, ms=9)[0], "chosen")
    axes.set_yticks(rows, labels(names, 40))
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes


def count_bars(canvas: Canvas, first: int, counts: Sequence[Numeric], x: str, y: str) -> None:
    """Counts of any size at `first`, `first` + 1, …; on a scale of powers if they differ widely."""
    places = np.arange(first, first + len(counts))
    axes, powers = canvas.axes(x, y), log10(counts)
    axes.grid(False, axis="x")
    is_wide = powers.max() > _WIDEST_LINEAR_RANGE
    base = -0.3 if is_wide else 0
    heights = np.maximum(powers, base) if is_wide else floats(counts)
    if len(counts) > 2 * MOST_BARS:
        kept = extremes(heights)
        axes.fill_between(places[kept], base, heights[kept], step="mid", color=palette.BLUE)
    else:
        bars = axes.bar(places, heights - base, 0.75, base, color=palette.BLUE)
        if sum(len(short(count)) + 1 for count in counts) <= 44:
            axes.bar_label(bars, list(map(short, counts)), padding=2, fontsize=SMALL)
            axes.grid(False)
    axes.set_ylim(base, max(1.1 * heights.max(), 1))
    whole_ticks(axes, "both")
    if len(counts) <= 12:
        axes.set_xticks(places)
    if is_wide:
        power_ticks(axes)


def first_of(shown: int, total: int, noun: str) -> str:
    return f"the first {shown:,} of {counted(total, noun)}" if shown < total else ""
