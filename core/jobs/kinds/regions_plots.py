"""The plots of `regions.bound`, `regions.count` and `regions.list`."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from core.base.context import Inputs
from core.exact.integers import largest
from core.figures import arrangement, charts
from core.figures.arrangement import Polygon
from core.figures.canvas import SMALL, Canvas
from core.figures.text import counted, floats, label, linear, log10, short, whole
from core.jobs.kinds.regions_bound import RegionsBoundParams, RegionsBoundResult
from core.jobs.kinds.regions_list import RegionsListResult
from core.jobs.stored import validated
from core.jobs.views import ONLY_ESTIMATED, Job, View, unless
from core.regions.factors import spanning_columns
from core.regions.params import ArrangementParams
from core.regions.results import RegionsCountResult
from core.regions.stretches import Estimate

_MOST_LINES = 7
_MOST_LINEAR_STEPS = 6
_MOST_STEPS_DRAWN = 200

BoundJob = Job[RegionsBoundParams, RegionsBoundResult]
_MOST_GIVEN = 200
_MOST_DIMENSIONS = 12
_MOST_DIGITS = 40
_NOUNS = {1: "point", 2: "line", 3: "plane"}
_Counts = RegionsCountResult | RegionsListResult
ArrangementJob = Job[ArrangementParams, _Counts | Estimate]


def bound_views(job: BoundJob, inputs: Inputs) -> Iterator[View]:
    is_small = job.params.dimension == 2 and job.params.hyperplanes <= _MOST_LINES
    why_not = unless(is_small, f"an example is drawn for up to {_MOST_LINES} lines in 2 dimensions")
    yield View("regions", "Lines that reach the bound", partial(_example, job=job), why_not)
    why_not = unless(job.result.steps, "it has no `steps`")
    draw = partial(_growth, job=job)
    yield View("growth", "The most regions, by the number of hyperplanes", draw, why_not)


def _example(canvas: Canvas, job: BoundJob) -> None:
    """The sides of a regular polygon with an odd number of corners are in general position."""
    count, central = job.params.hyperplanes, job.params.central
    turn = math.pi / max(count, 1) if central else 2 * math.pi / (max(count, 3) | 1)
    lines = [
        (round(1000 * math.sin(turn * at)), round(1000 * math.cos(turn * at)), 1000 * (not central))
        for at in range(count)
    ]
    note = arrangement.draw(canvas, lines, ["x", "y"], [])
    where = "through the origin" if central else "in general position"
    regions = counted(job.result.regions, "region")
    canvas.heading(
        f"{counted(count, 'line')} {where}: {regions}",
        "bounded ones are orange" * (count > 2 and not central),
        note,
    )


def _growth(canvas: Canvas, job: BoundJob) -> None:
    params, steps = job.params, job.result.steps
    counts = np.unique(np.linspace(0, len(steps), _MOST_STEPS_DRAWN).round().astype(int))
    shown = [steps[count - 1].regions if count else 1 for count in counts]
    is_short = len(steps) <= _MOST_LINEAR_STEPS
    heights = floats(shown) if is_short else log10(shown)
    axes, dimension = canvas.axes("hyperplanes, m", "regions"), short(params.dimension)
    charts.curve(canvas, axes, counts, heights, 0, f"R(m, {dimension})", zorder=3)
    doubling = 2.0**counts if is_short else counts * math.log10(2)
    charts.curve(canvas, axes, counts, doubling, 1, "all 2ᵐ labellings")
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
    where = "through the origin" if params.central else "anywhere"
    canvas.heading(
        f"Hyperplanes {where} in {counted(params.dimension, 'dimension')}",
        f"R({short(params.hyperplanes)}, {dimension}) = {whole(job.result.regions)}",
    )


def arrangement_views(job: ArrangementJob, inputs: Inputs) -> Iterator[View]:
    params, result = job.params, job.result
    if isinstance(result, Estimate):
        why_not, window = ONLY_ESTIMATED, None
    else:
        why_not = _why_no_regions(params, result)
        window = _close_up(params) if not why_not and result.dimension == 2 else None
    yield View("regions", "The regions", partial(_regions, job=job), why_not)
    why_not = why_not or unless(
        window, "it is for lines in a plane, most of which cross in a small part"
    )
    draw = partial(_regions, job=job, window=window)
    yield View("close-up", "Where most lines cross", draw, why_not)
    count = result if isinstance(result, RegionsCountResult) else None
    increments = (count and count.increments) or ()
    why_not = unless(increments, "ask regions.count for `increments`")
    draw = partial(_increments, added=increments)
    yield View("increments", "Regions added by each hyperplane", draw, why_not)
    whitney = (count and count.whitney_numbers) or ()
    why_not = unless(whitney, "ask regions.count for the `polynomial`")
    draw = partial(_polynomial, whitney=whitney)
    yield View("polynomial", "The terms of the characteristic polynomial", draw, why_not)


def _close_up(params: ArrangementParams) -> Polygon | None:
    given = validated(params).arrangement
    return arrangement.close_up(given.rows[given.distinct].tolist())


def _why_no_regions(params: ArrangementParams, result: _Counts) -> str:
    too_deep = "regions are drawn up to rank 2, or rank 3 if all planes pass through the origin"
    too_many = f"at most {arrangement.MOST_LINES} different hyperplanes are drawn"
    if why_not := (
        unless(result.rank <= 3, f"{too_deep}, and this has rank {result.rank}")
        or unless(1 <= result.dimension <= _MOST_DIMENSIONS, "1 to 12 dimensions are drawn")
        or unless(
            result.hyperplanes <= (arrangement.MOST_LINES if params.type else _MOST_GIVEN), too_many
        )
    ):
        return why_not
    given = validated(params).arrangement
    return (
        unless(given.is_rational, "only rational coefficients are drawn")
        or unless(len(given.distinct) <= arrangement.MOST_LINES, too_many)
        or unless(result.rank < 3 or not given.rows[:, -1].any(), too_deep)
        or unless(
            largest(given.rows) < 10**_MOST_DIGITS,
            f"coefficients of up to {_MOST_DIGITS} digits are drawn",
        )
    )


def _regions(canvas: Canvas, job: ArrangementJob, window: Polygon | None = None) -> None:
    given, result = validated(job.params).arrangement, job.result
    assert not isinstance(result, Estimate)
    rows, dimension = given.rows[given.distinct], given.dimension
    usual = ["x", "y", "z"] if dimension <= 3 else [f"x{at + 1}" for at in range(dimension)]
    variables = given.variables or usual[:dimension]
    if dimension == 1 and job.params.equations:
        # Whoever writes y = 1 and y = 2 means lines, and the regions are the same in the plane.
        free = int(variables[0] != "y")
        rows, dimension = np.insert(rows, free, 0, axis=1), 2
        variables = [*variables[:free], "xy"[free], *variables[free:]]
    # Coordinates that the normals do not need can be held at zero, and no region is lost.
    kept = list(range(min(dimension, 2)))
    if dimension > 2 and len(rows):
        kept = sorted(spanning_columns(rows[:, :-1], canvas.context.report))
    if typed := job.params.equations:
        names = [label(typed[index], 44) for index in given.distinct]
    else:
        names = [label(f"{linear(r[:-1], variables)} = {short(r[-1])}", 44) for r in rows.tolist()]
    shown = [variables[at] for at in kept]
    note = arrangement.draw(canvas, rows[:, [*kept, -1]].tolist(), shown, names, window=window)
    held = [label(name, 8) for at, name in enumerate(variables) if at not in kept]
    cutters = counted(len(rows), _NOUNS.get(dimension, "hyperplane"))
    bounded = "of them bounded" if result.rank == dimension else "relatively bounded"
    has_bounded = result.rank and result.bounded_regions != 0
    canvas.heading(
        f"{cutters}, {counted(result.regions, 'region')}"
        + (f", {result.bounded_regions} {bounded} (orange)" if has_bounded else ""),
        f"seen where {' = '.join(held)} = 0" if held else "",
        note,
    )


def _increments(canvas: Canvas, added: Sequence[int]) -> None:
    charts.count_bars(canvas, 1, added, "hyperplane, as given", "regions added")
    canvas.heading(f"From 1 region to {whole(1 + sum(added))}, one hyperplane at a time")


def _polynomial(canvas: Canvas, whitney: Sequence[int]) -> None:
    charts.count_bars(canvas, 0, whitney, "codimension", "Whitney number")
    regions = counted(sum(whitney), "region")
    canvas.heading(
        "The characteristic polynomial's coefficients,", f"unsigned, add up to {regions}"
    )
