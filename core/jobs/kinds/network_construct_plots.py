"""The plots of `network.construct`."""

from collections.abc import Iterator

from core.base.context import Inputs
from core.figures import charts, surfaces, wired
from core.figures.sheet import Sheet
from core.figures.space import MOST_INPUTS, boolean_function
from core.figures.text import counted, floats, label, short
from core.jobs.kinds.network_run import GridAxis
from core.jobs.views import Finished, View, needs
from core.networks.bulk import GridPlan
from core.threshold.truth_tables import input_count, input_names
from linsep.codec import Json

KINDS = ("network.construct",)
_CURVE_POINTS = 401


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    axes = job.result.get("axes", ())
    if len(axes) == 2:
        yield View("surface", "The network's surface", _surface)
    if axes:
        yield View("fit", "The network beside its target", _fit)
    yield View("network", "The network", _network, wired.lack(job.result))
    if table := job.result.get("truth_table"):
        lack = needs(1 <= input_count(table) <= MOST_INPUTS, "1 to 3 inputs are drawn")
        yield View("function", "The function that it computes", _function, lack)


def _built(job: Finished) -> str:
    shape = "A ridge" if job.params["ridge"] else "A bump" if job.params["bump"] else "Bumps"
    units = counted(job.result["hidden_units"], f"hidden {job.params['activation']} unit")
    return f"{shape} from {units}"


def _between_samples(sheet: Sheet, job: Finished, points: int) -> tuple[Json, Json]:
    """Axes and heights. Few samples would hide the bumps, so the network is run on a finer grid."""
    result, given = job.result, job.params["surface"]
    is_coarse = given and max(len(axis["values"]) for axis in result["axes"]) < points
    if not is_coarse or wired.lack(result):
        return result["axes"], result["surface"]
    ends = {axis["input"]: given[axis["input"]] for axis in result["axes"]}
    grid = [
        GridAxis.model_validate({"input": name, "from": at[0], "to": at[-1], "points": points})
        for name, at in ends.items()
    ]
    places = [axis.values() for axis in grid]
    [output] = GridPlan(wired.circuit_of(result), places).run(lambda _: sheet.context.report())
    axes = [{"input": name, "values": values} for name, values in zip(ends, places, strict=True)]
    return axes, output.floats().reshape([points] * len(axes)).tolist()


def _surface(sheet: Sheet, job: Finished) -> None:
    note = surfaces.perspective(sheet, *_between_samples(sheet, job, surfaces.MOST_FACETS), "y")
    sheet.heading(_built(job), note)


def _fit(sheet: Sheet, job: Finished) -> None:
    result, note = job.result, ""
    if len(result["axes"]) == 1:
        [fine], curve = _between_samples(sheet, job, _CURVE_POINTS)
        axes, places = sheet.axes(fine["input"], "y"), floats(result["axes"][0]["values"])
        charts.curve(sheet, axes, floats(fine["values"]), floats(curve), 0, "network")
        charts.curve(sheet, axes, places, floats(result["target"]), 1, "target", linewidth=1.2)
    else:
        heights = {"network": result["surface"], "target": result["target"]}
        note = surfaces.maps(sheet, result["axes"], heights, "y")
    errors = f"largest error at the samples: {short(result['max_error'])}"
    sheet.heading(_built(job), errors, note)


def _network(sheet: Sheet, job: Finished) -> None:
    table = job.result.get("truth_table")
    title = f"A network for {label(table, 17)}" if table else "The network"
    wired.draw(sheet, wired.circuit_of(job.result), title)


def _function(sheet: Sheet, job: Finished) -> None:
    table = job.result["truth_table"]
    boolean_function(sheet, table, input_names(input_count(table)))
    sheet.heading(f"The network computes {table}")
