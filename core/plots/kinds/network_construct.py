"""The plots of `network.construct`."""

from collections.abc import Iterator

from core.jobs.context import Inputs
from core.plots.figures import surfaces, wired
from core.plots.figures.space import MOST_INPUTS, boolean_function
from core.plots.sheet import Sheet
from core.plots.text import counted, label, short
from core.plots.views import Finished, View, needs
from core.threshold.truth_tables import input_count, input_names

KINDS = ("network.construct",)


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


def _surface(sheet: Sheet, job: Finished) -> None:
    note = surfaces.perspective(sheet, job.result["axes"], job.result["surface"], "y")
    sheet.heading(_built(job), note)


def _fit(sheet: Sheet, job: Finished) -> None:
    result, note = job.result, ""
    heights = {"network": result["surface"], "target": result["target"]}
    if len(result["axes"]) == 1:
        surfaces.curves(sheet, result["axes"][0], heights, "y")
    else:
        note = surfaces.maps(sheet, result["axes"], heights, "y")
    errors = f"error at most {short(result['max_error'])}, RMS {short(result['rms_error'])}"
    sheet.heading(_built(job), errors, note)


def _network(sheet: Sheet, job: Finished) -> None:
    table = job.result.get("truth_table")
    title = f"A network for {label(table, 17)}" if table else "The network"
    wired.draw(sheet, wired.circuit_of(job.result), title)


def _function(sheet: Sheet, job: Finished) -> None:
    table = job.result["truth_table"]
    boolean_function(sheet, table, input_names(input_count(table)))
    sheet.heading(f"The network computes {table}")
