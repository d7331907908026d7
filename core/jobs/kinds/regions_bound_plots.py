"""The plots of `regions.bound`."""

import math
from collections.abc import Iterator

import numpy as np

from core.base.context import Inputs
from core.figures import arrangement, charts
from core.figures.sheet import SMALL, Sheet
from core.figures.text import counted, floats, log10, short, whole
from core.jobs.views import Finished, View, needs

KINDS = ("regions.bound",)
_MOST_LINES = 7
_MOST_LINEAR_STEPS = 6
_MOST_STEPS_DRAWN = 200


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    is_small = job.params["dimension"] == 2 and job.params["hyperplanes"] <= _MOST_LINES
    lack = needs(is_small, f"an example is drawn for up to {_MOST_LINES} lines in 2 dimensions")
    yield View("regions", "Lines that reach the bound", _example, lack)
    lack = needs(job.result["steps"], "it has no `steps`")
    yield View("growth", "The most regions, by the number of hyperplanes", _growth, lack)


def _example(sheet: Sheet, job: Finished) -> None:
    """The sides of a regular polygon with an odd number of corners are in general position."""
    count, central = job.params["hyperplanes"], job.params["central"]
    turn = math.pi / max(count, 1) if central else 2 * math.pi / (max(count, 3) | 1)
    lines = [
        (round(1000 * math.sin(turn * at)), round(1000 * math.cos(turn * at)), 1000 * (not central))
        for at in range(count)
    ]
    note = arrangement.draw(sheet, lines, ["x", "y"], [])
    where = "through the origin" if central else "in general position"
    regions = counted(job.result["regions"], "region")
    sheet.heading(
        f"{counted(count, 'line')} {where}: {regions}",
        "bounded ones are orange" * (count > 2 and not central),
        note,
    )


def _growth(sheet: Sheet, job: Finished) -> None:
    params, steps = job.params, job.result["steps"]
    regions = ["1", *(step["regions"] for step in steps)]
    counts = np.unique(np.linspace(0, len(steps), _MOST_STEPS_DRAWN).round().astype(int))
    shown, is_short = [regions[count] for count in counts], len(steps) <= _MOST_LINEAR_STEPS
    heights = floats(shown) if is_short else log10(shown)
    axes, dimension = sheet.axes("hyperplanes, m", "regions"), short(params["dimension"])
    charts.curve(sheet, axes, counts, heights, 0, f"R(m, {dimension})", zorder=3)
    doubling = 2.0**counts if is_short else counts * math.log10(2)
    charts.curve(sheet, axes, counts, doubling, 1, "all 2ᵐ labellings")
    charts.whole_ticks(axes, "both")
    if is_short:
        axes.set(ylim=(0, None), xlim=(-0.3, len(steps) + 0.5))
        for count, height in zip(counts, heights, strict=True):
            axes.annotate(
                f"{height:g}", (count, height), (7, -11), textcoords="offset points", size=SMALL
            )
    else:
        axes.set_ylim(0, min(doubling[-1], 2 * heights[-1]) * 1.05)
        charts.power_ticks(axes)
    where = "through the origin" if params["central"] else "anywhere"
    sheet.heading(
        f"Hyperplanes {where} in {counted(params['dimension'], 'dimension')}",
        f"R({short(params['hyperplanes'])}, {dimension}) = {whole(job.result['regions'])}",
    )
