"""The plots of `network.run`."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from core.base.context import Inputs
from core.figures import charts, surfaces, wired
from core.figures.sheet import Sheet
from core.figures.space import MOST_INPUTS, boolean_function
from core.figures.text import floats, label, labels, short
from core.jobs.views import Finished, View, needs

KINDS = ("network.run",)
_MOST_OUTPUTS = 6


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    result, axes = job.result, job.result.get("axes", ())
    outputs = {
        f"-{number}" if number > 1 else "": name
        for number, name in enumerate(result["output_names"][:_MOST_OUTPUTS], 1)
    }
    is_wide = all(axis["values"][0] != axis["values"][-1] for axis in axes)
    lack = needs(is_wide, "an axis of its grid ends where it begins")
    if len(axes) == 1:
        yield View("surface", "The outputs along one input", _curves, lack)
    for suffix, name in outputs.items() if len(axes) == 2 else ():
        title = f"The surface of {label(name)}"
        yield View(f"surface{suffix}", title, partial(_surface, name), lack)
        yield View(f"map{suffix}", f"{title} from above", partial(_map, name), lack)
    yield View("network", "The network", _network, wired.lack(job.params))
    if "steps" in result:
        lack = needs(len(result["steps"]) > 1, "it has only one step")
        yield View("loss", "The loss before each step", _loss, lack)
    lack = needs(1 <= len(result["input_names"]) <= MOST_INPUTS, "1 to 3 inputs are drawn")
    for suffix, name in outputs.items() if "truth_tables" in result else ():
        title = f"The function of {label(name)}"
        yield View(f"function{suffix}", title, partial(_function, name), lack)


def _fixed(job: Finished) -> str:
    held = job.params["grid"]["fixed"].items()
    return label(", ".join(f"{label(name)} = {short(value)}" for name, value in held), 56)


def _curves(sheet: Sheet, job: Finished) -> None:
    [axis], outputs = job.result["axes"], job.result["surfaces"]
    shown = dict(islice(outputs.items(), _MOST_OUTPUTS))
    axes, places = sheet.axes(axis["input"], "output"), floats(axis["values"])
    for index, (name, values) in enumerate(zip(labels(shown), shown.values(), strict=True)):
        charts.curve(sheet, axes, places, floats(values), index, name)
    note = charts.first_of(len(shown), len(outputs), "output")
    sheet.heading("The network's output", _fixed(job), note)


def _surface(output: str, sheet: Sheet, job: Finished) -> None:
    note = surfaces.perspective(sheet, job.result["axes"], job.result["surfaces"][output], output)
    sheet.heading("The network's output", _fixed(job), note)


def _map(output: str, sheet: Sheet, job: Finished) -> None:
    note = surfaces.maps(sheet, job.result["axes"], {"": job.result["surfaces"][output]}, output)
    sheet.heading("The network's output", _fixed(job), note)


def _network(sheet: Sheet, job: Finished) -> None:
    circuit, result = wired.circuit_of(job.params), job.result
    if "weights" in result:
        learnt = {(each["from"], each["to"]): each["weight"] for each in result["weights"]}
        wired.draw(sheet, circuit, "After backpropagation", weights=learnt)
    elif "evaluations" in result:
        row = result["evaluations"][0]
        values = [*row["inputs"], *(row["values"][name] for name in circuit.unit_names)]
        wired.draw(sheet, circuit, "At the first input", values=values)
    else:
        wired.draw(sheet, circuit, "The network")


def _loss(sheet: Sheet, job: Finished) -> None:
    losses = floats([step["loss"] for step in job.result["steps"]])
    axes = sheet.axes("step", "loss")
    charts.losses(sheet, axes, np.arange(len(losses)) + 1, {"": losses})
    charts.whole_ticks(axes)
    note = f"the first {len(losses):,} steps" if job.result["truncated"] else ""
    sheet.heading("The loss before each step of backpropagation", note)


def _function(output: str, sheet: Sheet, job: Finished) -> None:
    table, low = job.result["truth_tables"][output], -(job.params["truth_table"] == "-1/1")
    names = [f"input {name}" if name.isdigit() else name for name in job.result["input_names"]]
    boolean_function(sheet, table, names, low)
    sheet.heading(f"Unit {label(output)} computes {table}")
