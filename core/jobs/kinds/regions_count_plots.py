"""The plots of `regions.count` and `regions.list`."""

from collections.abc import Iterator
from functools import partial

from core.base.context import Inputs
from core.exact.integers import largest
from core.figures import arrangement, charts
from core.figures.polygons import Polygon
from core.figures.sheet import Sheet
from core.figures.text import counted, label, linear, short, whole
from core.jobs.views import ONLY_ESTIMATED, Finished, View, needs
from core.regions.arrangement import Arrangement
from core.regions.factors import spanning_columns
from core.regions.params import ArrangementParams

KINDS = ("regions.count", "regions.list")
_MOST_GIVEN = 200
_MOST_DIMENSIONS = 12
_MOST_DIGITS = 40
_NOUNS = {1: "point", 2: "line", 3: "plane"}


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    result = job.result
    lack = _lack(job)
    yield View("regions", "The regions", _regions, lack)
    window = None
    if not lack and result["dimension"] == 2:
        given = _arrangement(job)
        window = arrangement.close_up(given.rows[given.distinct].tolist())
    lack = lack or needs(window, "it is for lines in a plane, most of which cross in a small part")
    yield View("close-up", "Where most lines cross", partial(_regions, window=window), lack)
    lack = needs(result.get("increments"), "ask regions.count for `increments`")
    yield View("increments", "Regions added by each hyperplane", _increments, lack)
    lack = needs(result.get("whitney_numbers"), "ask regions.count for the `polynomial`")
    yield View("polynomial", "The terms of the characteristic polynomial", _polynomial, lack)


def _arrangement(job: Finished) -> Arrangement:
    given = {name: job.params[name] for name in ArrangementParams.model_fields}
    return ArrangementParams.model_validate(given).arrangement


def _lack(job: Finished) -> str:
    result = job.result
    if result.get("estimate"):
        return ONLY_ESTIMATED
    too_deep = "regions are drawn up to rank 2, or rank 3 if all planes pass through the origin"
    too_many = f"at most {arrangement.MOST_LINES} different hyperplanes are drawn"
    if lack := (
        needs(result["rank"] <= 3, f"{too_deep}, and this has rank {result['rank']}")
        or needs(1 <= result["dimension"] <= _MOST_DIMENSIONS, "1 to 12 dimensions are drawn")
        or needs(result["hyperplanes"] <= _MOST_GIVEN, too_many)
    ):
        return lack
    given = _arrangement(job)
    return (
        needs(len(given.distinct) <= arrangement.MOST_LINES, too_many)
        or needs(result["rank"] < 3 or not given.rows[:, -1].any(), too_deep)
        or needs(
            largest(given.rows) < 10**_MOST_DIGITS,
            f"coefficients of up to {_MOST_DIGITS} digits are drawn",
        )
    )


def _regions(sheet: Sheet, job: Finished, window: Polygon | None = None) -> None:
    given, result = _arrangement(job), job.result
    rows, dimension = given.rows[given.distinct], given.dimension
    usual = ["x", "y", "z"] if dimension <= 3 else [f"x{at + 1}" for at in range(dimension)]
    variables = given.variables or usual[:dimension]
    # Coordinates that the normals do not need can be held at zero, and no region is lost.
    kept = list(range(min(dimension, 2)))
    if dimension > 2 and len(rows):
        kept = sorted(spanning_columns(rows[:, :-1], sheet.context.report))
    if typed := job.params["equations"]:
        names = [label(typed[index], 44) for index in given.distinct]
    else:
        names = [label(f"{linear(r[:-1], variables)} = {short(r[-1])}", 44) for r in rows.tolist()]
    shown = [variables[at] for at in kept]
    note = arrangement.draw(sheet, rows[:, [*kept, -1]].tolist(), shown, names, window=window)
    held = [label(name, 8) for at, name in enumerate(variables) if at not in kept]
    cutters = counted(len(rows), _NOUNS.get(dimension, "hyperplane"))
    bounded = "of them bounded" if result["rank"] == dimension else "relatively bounded"
    has_bounded = result["rank"] and result["bounded_regions"] != "0"
    sheet.heading(
        f"{cutters}, {counted(result['regions'], 'region')}"
        + (f", {result['bounded_regions']} {bounded} (orange)" if has_bounded else ""),
        f"seen where {' = '.join(held)} = 0" if held else "",
        note,
    )


def _increments(sheet: Sheet, job: Finished) -> None:
    charts.count_bars(sheet, 1, job.result["increments"], "hyperplane, as given", "regions added")
    sheet.heading(f"From 1 region to {whole(job.result['regions'])}, one hyperplane at a time")


def _polynomial(sheet: Sheet, job: Finished) -> None:
    charts.count_bars(sheet, 0, job.result["whitney_numbers"], "codimension", "Whitney number")
    regions = counted(job.result["regions"], "region")
    sheet.heading("The characteristic polynomial's coefficients,", f"unsigned, add up to {regions}")
