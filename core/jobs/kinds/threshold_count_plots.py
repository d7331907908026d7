"""The plots of `threshold.count`."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from core.base.context import Inputs
from core.figures import charts, palette
from core.figures.sheet import SMALL, Sheet
from core.figures.text import counted, decimal, log10, power, short
from core.jobs.views import ONLY_ESTIMATED, Finished, View, needs
from core.regions.bounds import central_regions

KINDS = ("threshold.count",)


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    lack = needs(not job.result.get("estimate"), ONLY_ESTIMATED)
    yield View("share", "The share of threshold functions", _share, lack)
    yield View("growth", "Threshold functions and their bounds", _growth, lack)


def _counts(job: Finished) -> list[int]:
    """For 0 to n inputs."""
    return list(map(int, [*job.result["functions_of_fewer_inputs"], job.result["functions"]]))


def _share(sheet: Sheet, job: Finished) -> None:
    counts = _counts(job)
    percents = [decimal(Fraction(100 * count, 1 << 2**n)) for n, count in enumerate(counts)]
    axes = sheet.axes("inputs, n", "share of all Boolean functions (%)", ylim=(0, 112), grid=False)
    bars = axes.bar(range(len(counts)), list(map(float, percents)), 0.7, color=palette.BLUE)
    texts = axes.bar_label(bars, list(map(short, percents)), padding=3, fontsize=SMALL)
    if len(counts) > 6:
        for text in texts[5:]:
            text.set_rotation(90)
    axes.set_xticks(range(len(counts)))
    _heading(sheet, counts)


def _growth(sheet: Sheet, job: Finished) -> None:
    counts = _counts(job)
    inputs = range(len(counts))
    axes = sheet.axes("inputs, n", "functions")
    curves = {
        "threshold functions": log10(counts),
        "all Boolean functions": log10(1 << 2**n for n in inputs),
        "the bound R(2ⁿ, n + 1)": log10(central_regions(2**n, n + 1) for n in inputs),
    }
    for index, (name, heights) in enumerate(curves.items()):
        charts.curve(sheet, axes, np.array(inputs), heights, index, name, zorder=5 - index)
    _, everything, bound = curves.values()
    axes.set_ylim(0, 1.06 * min(everything[-1], 2 * bound[-1]))
    axes.set_xticks(inputs)
    charts.power_ticks(axes)
    _heading(sheet, counts)


def _heading(sheet: Sheet, counts: list[int]) -> None:
    n = len(counts) - 1
    everything = f"{1 << 2**n:,}" if n <= 5 else power(2**n, base=2)
    sheet.heading(
        f"One unit computes {counts[-1]:,}",
        f"of the {everything} Boolean functions of {counted(n, 'input')}",
    )
