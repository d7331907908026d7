"""The plots of `threshold.count` and `threshold.list`."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from core.base.context import Inputs
from core.figures import charts, palette
from core.figures.arrangement import cut, rectangle
from core.figures.canvas import SMALL, Canvas
from core.figures.text import counted, decimal, log10, power, short
from core.jobs.kinds.threshold_count import ThresholdCountParams, ThresholdCountResult
from core.jobs.kinds.threshold_list import (
    ThresholdFunctionRow,
    ThresholdListParams,
    ThresholdListResult,
)
from core.jobs.stored import read
from core.jobs.views import ONLY_ESTIMATED, Job, View, unless
from core.regions.bounds import central_regions
from core.regions.stretches import Estimate
from core.threshold.truth_tables import input_matrix

_MOST_ROWS = 2000
_TILE, _SIDE = 100, 42
ListJob = Job[ThresholdListParams, ThresholdListResult]


def count_views(
    job: Job[ThresholdCountParams, ThresholdCountResult | Estimate], inputs: Inputs
) -> Iterator[View]:
    result, counts = job.result, []
    if isinstance(result, ThresholdCountResult):
        counts = [*result.functions_of_fewer_inputs, result.functions]
    why_not = unless(counts, ONLY_ESTIMATED)
    yield View("share", "The share of threshold functions", partial(_share, counts=counts), why_not)
    draw = partial(_growth, counts=counts)
    yield View("growth", "Threshold functions and their bounds", draw, why_not)


def _share(canvas: Canvas, counts: list[int]) -> None:
    """`counts` are for 0 to n inputs."""
    percents = [decimal(Fraction(100 * count, 1 << 2**n)) for n, count in enumerate(counts)]
    axes = canvas.axes("inputs, n", "share of all Boolean functions (%)", ylim=(0, 112), grid=False)
    bars = axes.bar(range(len(counts)), list(map(float, percents)), 0.7, color=palette.BLUE)
    texts = axes.bar_label(bars, list(map(short, percents)), padding=3, fontsize=SMALL)
    if len(counts) > 6:
        for text in texts[5:]:
            text.set_rotation(90)
    axes.set_xticks(range(len(counts)))
    _count_heading(canvas, counts)


def _growth(canvas: Canvas, counts: list[int]) -> None:
    inputs = range(len(counts))
    axes = canvas.axes("inputs, n", "functions")
    curves = {
        "threshold functions": log10(counts),
        "all Boolean functions": log10(1 << 2**n for n in inputs),
        "the bound R(2ⁿ, n + 1)": log10(central_regions(2**n, n + 1) for n in inputs),
    }
    for index, (name, heights) in enumerate(curves.items()):
        charts.curve(canvas, axes, np.array(inputs), heights, index, name, zorder=5 - index)
    _, everything, bound = curves.values()
    axes.set_ylim(0, 1.06 * min(everything[-1], 2 * bound[-1]))
    axes.set_xticks(inputs)
    charts.power_ticks(axes)
    _count_heading(canvas, counts)


def _count_heading(canvas: Canvas, counts: list[int]) -> None:
    n = len(counts) - 1
    everything = f"{1 << 2**n:,}" if n <= 5 else power(2**n, base=2)
    canvas.heading(
        f"One unit computes {counts[-1]:,}",
        f"of the {everything} Boolean functions of {counted(n, 'input')}",
    )


def list_views(job: ListJob, inputs: Inputs) -> Iterator[View]:
    result = job.result
    is_whole = result.left_out is not None and result.n > 0
    why_not = unless(is_whole, "every function is drawn for 1 to 3 inputs, without `classes`")
    draw = _map if result.n == 3 else _gallery
    yield View("functions", "Every Boolean function", partial(draw, job=job), why_not, _MOST_ROWS)
    why_not = unless(result.rows <= _MOST_ROWS, f"lists of up to {_MOST_ROWS:,} rows are drawn")
    yield View(
        "weights",
        "Functions by the size of their weights",
        partial(_weights, job=job),
        why_not,
        _MOST_ROWS,
    )


def _rows(job: ListJob) -> list[ThresholdFunctionRow]:
    return [read(row, ThresholdFunctionRow) for row in job.rows]


def _list_heading(canvas: Canvas, job: ListJob, note: str = "") -> None:
    n, functions = job.result.n, job.result.functions
    of_all = f"{functions} of the {1 << 2**n} functions of {counted(n, 'input')}"
    canvas.heading(f"One unit computes {of_all}", note)


def _gallery(canvas: Canvas, job: ListJob) -> None:
    n, units = job.result.n, {row.truth_table: row for row in _rows(job)}
    tables = sorted([*units, *(job.result.left_out or ())])
    height = (_TILE + 4) * len(tables) // 4
    axes, bits = canvas.blank(4 * _TILE, height), input_matrix(n)
    corners = np.column_stack([bits, np.full(2, 0.5)]) if n == 1 else bits
    tile = rectangle((-0.4, -0.4), (1.4, 1.4))
    marks: dict[str, list[np.ndarray]] = {"1": [], "0": []}
    for index, table in enumerate(tables):
        origin = np.array([index % 4 * _TILE + 29, height - index // 4 * (_TILE + 4) - 62])
        axes.fill(*(origin + _SIDE * np.array(tile)).T, fc="none", ec=palette.GREY, lw=0.7)
        if unit := units.get(table):
            # Half a step away from the threshold, the line passes through no corner.
            level = unit.threshold + (0.5 if job.result.comparison == ">" else -0.5)
            firing, _, ends = cut(tile, [*[*unit.weights, 0][:2], level])
            if firing:
                shade = palette.tint(palette.BLUE, 0.15)
                axes.fill(*(origin + _SIDE * np.array(firing)).T, color=shade, zorder=0)
            if ends:
                axes.plot(*(origin + _SIDE * np.array(ends)).T, color=palette.INK, linewidth=1.5)
        caption = table if unit else f"{table}: no line"
        place: palette.Style = {"ha": "center", "va": "top", "weight": "normal" if unit else "bold"}
        axes.text(origin[0] + _SIDE / 2, origin[1] - 21, caption, fontsize=SMALL, **place)
        for output, corner in zip(table, corners, strict=True):
            marks[output].append(origin + _SIDE * corner)
    for output, name, style in ("1", "fires", palette.FIRES), ("0", "silent", palette.SILENT):
        canvas.legend(axes.plot(*np.array(marks[output]).T, ls="", ms=8, mew=1.5, **style)[0], name)
    _list_heading(canvas, job, "x1 runs to the right" + (", and x2 upwards" if n == 2 else ""))


def _map(canvas: Canvas, job: ListJob) -> None:
    canvas.resize(height=400)
    axes = canvas.axes("outputs where x1 = 1", "outputs where x1 = 0", grid=False, aspect="equal")
    listed = [row.truth_table for row in _rows(job)]
    for tables, name, style in (
        (listed, "a threshold function", palette.FIRES | {"ms": 11}),
        (job.result.left_out or [], "not one", {"marker": "x", "mec": palette.GREY, "ms": 5}),
    ):
        rows, columns = np.divmod([int(table, 2) for table in tables], 16)
        canvas.legend(axes.plot(columns, rows, linestyle="", **style)[0], name)
    halves = [f"{half:04b}" for half in range(16)]
    axes.set_xticks(range(16), halves, rotation=90)
    axes.set_yticks(range(16), halves)
    axes.invert_yaxis()
    _list_heading(canvas, job)


def _weights(canvas: Canvas, job: ListJob) -> None:
    functions: Counter[int] = Counter()
    for row in _rows(job):
        size = sum(map(abs, row.weights))
        functions[size] += row.class_size if job.result.classes else 1
    counts = [functions[size] for size in range(max(functions) + 1)]
    charts.count_bars(canvas, 0, counts, "least Σ|w| in whole numbers", "functions")
    inputs = counted(job.result.n, "input")
    canvas.heading(f"The {functions.total():,} threshold functions of {inputs}")
