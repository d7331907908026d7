"""The plots of `threshold.list`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from core.base.context import Inputs
from core.figures import charts, palette
from core.figures.polygons import cut, rectangle
from core.figures.sheet import SMALL, Sheet
from core.figures.text import counted
from core.jobs.views import Finished, View, needs
from core.threshold.truth_tables import input_matrix

KINDS = ("threshold.list",)
_MOST_ROWS = 2000
_TILE, _SIDE = 100, 42


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    result = job.result
    is_whole = result["left_out"] is not None and result["n"] > 0
    lack = needs(is_whole, "every function is drawn for 1 to 3 inputs, without `classes`")
    draw = _map if result["n"] == 3 else _gallery
    yield View("functions", "Every Boolean function", draw, lack, _MOST_ROWS)
    lack = needs(result["rows"] <= _MOST_ROWS, f"lists of up to {_MOST_ROWS:,} rows are drawn")
    yield View("weights", "Functions by the size of their weights", _weights, lack, _MOST_ROWS)


def _heading(sheet: Sheet, job: Finished, note: str = "") -> None:
    n, functions = job.result["n"], job.result["functions"]
    of_all = f"{functions} of the {1 << 2**n} functions of {counted(n, 'input')}"
    sheet.heading(f"One unit computes {of_all}", note)


def _gallery(sheet: Sheet, job: Finished) -> None:
    n, units = job.result["n"], {row["truth_table"]: row for row in job.rows}
    tables = sorted([*units, *job.result["left_out"]])
    height = (_TILE + 4) * len(tables) // 4
    axes, bits = sheet.blank(4 * _TILE, height), input_matrix(n)
    corners = np.column_stack([bits, np.full(2, 0.5)]) if n == 1 else bits
    tile = rectangle((-0.4, -0.4), (1.4, 1.4))
    marks: dict[str, list[np.ndarray]] = {"1": [], "0": []}
    for index, table in enumerate(tables):
        origin = np.array([index % 4 * _TILE + 29, height - index // 4 * (_TILE + 4) - 62])
        axes.fill(*(origin + _SIDE * np.array(tile)).T, fc="none", ec=palette.GREY, lw=0.7)
        if unit := units.get(table):
            # Half a step away from the threshold, the line passes through no corner.
            level = int(unit["threshold"]) + (0.5 if job.result["comparison"] == ">" else -0.5)
            firing, _, ends = cut(tile, [*map(int, [*unit["weights"], 0][:2]), level])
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
        sheet.key(axes.plot(*np.array(marks[output]).T, ls="", ms=8, mew=1.5, **style)[0], name)
    _heading(sheet, job, "x1 runs to the right" + (", and x2 upwards" if n == 2 else ""))


def _map(sheet: Sheet, job: Finished) -> None:
    sheet.resize(height=400)
    axes = sheet.axes("outputs where x1 = 1", "outputs where x1 = 0", grid=False, aspect="equal")
    listed = [row["truth_table"] for row in job.rows]
    for tables, name, style in (
        (listed, "a threshold function", palette.FIRES | {"ms": 11}),
        (job.result["left_out"], "not one", {"marker": "x", "mec": palette.GREY, "ms": 5}),
    ):
        rows, columns = np.divmod([int(table, 2) for table in tables], 16)
        sheet.key(axes.plot(columns, rows, linestyle="", **style)[0], name)
    halves = [f"{half:04b}" for half in range(16)]
    axes.set_xticks(range(16), halves, rotation=90)
    axes.set_yticks(range(16), halves)
    axes.invert_yaxis()
    _heading(sheet, job)


def _weights(sheet: Sheet, job: Finished) -> None:
    functions: Counter[int] = Counter()
    for row in job.rows:
        size = sum(abs(int(weight)) for weight in row["weights"])
        functions[size] += int(row["class_size"]) if job.result["classes"] else 1
    counts = [functions[size] for size in range(max(functions) + 1)]
    charts.count_bars(sheet, 0, counts, "least Σ|w| in whole numbers", "functions")
    inputs = counted(job.result["n"], "input")
    sheet.heading(f"The {functions.total():,} threshold functions of {inputs}")
