"""The plots of `network.run` and `network.construct`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.base.context import Inputs
from core.figures import charts, network, surfaces
from core.figures.canvas import Canvas
from core.figures.space import MOST_INPUTS, boolean_function
from core.figures.surfaces import Heights
from core.figures.text import counted, floats, label, labels, short
from core.jobs.kinds.network_construct import (
    BuiltLogic,
    BuiltNetwork,
    BuiltSurface,
    ConstructParams,
)
from core.jobs.kinds.network_run import GridAxis, NetworkGrid, NetworkRunParams
from core.jobs.stored import validated
from core.jobs.views import Job, View, unless
from core.networks.answers import (
    NetworkAnswer,
    NetworkSurface,
    NetworkTraining,
    NetworkTruthTable,
    NetworkValues,
    SurfaceAxis,
)
from core.networks.bulk import GridPlan
from core.networks.circuit import Circuit
from core.networks.description import Network, NetworkConventions
from core.networks.wiring import wire
from core.threshold.truth_tables import input_count, input_names

_MOST_OUTPUTS = 6
_MOST_PARTS = 20_000
_CURVE_POINTS = 401


def diagram_view(
    given: Network, conventions: NetworkConventions, draw: Callable[[Canvas, Circuit], None]
) -> View:
    if why_not := _why_too_large(given):
        return View("network", "The network", lambda _: None, why_not)
    circuit = wire(validated(given), validated(conventions))
    why_not = network.why_not(circuit)
    return View("network", "The network", lambda canvas: draw(canvas, circuit), why_not)


def _why_too_large(given: Network) -> str:
    matrices = (each or () for layer in given.layers for each in (layer.weights, layer.recurrent))
    parts = sum(len(row) for each in matrices for row in each) + len(given.links) + len(given.units)
    reason = f"networks of up to {_MOST_PARTS:,} units and weights are drawn"
    return unless(parts <= _MOST_PARTS, reason)


def run_views(job: Job[NetworkRunParams, NetworkAnswer], inputs: Inputs) -> Iterator[View]:
    params, result = job.params, job.result
    outputs = {
        f"-{number}" if number > 1 else "": name
        for number, name in enumerate(result.output_names[:_MOST_OUTPUTS], 1)
    }
    if isinstance(result, NetworkSurface) and params.grid:
        yield from _grid_views(result, params.grid, outputs)
    yield diagram_view(params.network, params.conventions, partial(_diagram, result=result))
    if isinstance(result, NetworkTraining):
        why_not = unless(len(result.steps) > 1, "it has only one step")
        yield View("loss", "The loss before each step", partial(_loss, result=result), why_not)
    if isinstance(result, NetworkTruthTable):
        why_not = unless(1 <= len(result.input_names) <= MOST_INPUTS, "1 to 3 inputs are drawn")
        for suffix, name in outputs.items():
            draw = partial(
                _function, result=result, output=name, low=-(params.truth_table == "-1/1")
            )
            yield View(f"function{suffix}", f"The function of {label(name)}", draw, why_not)


def _grid_views(
    result: NetworkSurface, grid: NetworkGrid, outputs: Mapping[str, str]
) -> Iterator[View]:
    def heading(canvas: Canvas, note: str) -> None:
        held = ", ".join(f"{label(name)} = {short(value)}" for name, value in grid.fixed.items())
        canvas.heading("The network's output", label(held, 56), note)

    def curves(canvas: Canvas) -> None:
        [axis], shown = result.axes, list(outputs.values())
        axes, places = canvas.axes(axis.input, "output"), floats(axis.values)
        for index, (output, name) in enumerate(zip(shown, labels(shown), strict=True)):
            charts.curve(canvas, axes, places, floats(result.surfaces[output]), index, name)
        heading(canvas, charts.first_of(len(shown), len(result.surfaces), "output"))

    def surface(output: str, canvas: Canvas) -> None:
        heading(canvas, surfaces.perspective(canvas, result.axes, result.surfaces[output], output))

    def from_above(output: str, canvas: Canvas) -> None:
        heading(canvas, surfaces.maps(canvas, result.axes, {"": result.surfaces[output]}, output))

    is_wide = all(axis.values[0] != axis.values[-1] for axis in result.axes)
    why_not = unless(is_wide, "an axis of its grid ends where it begins")
    if len(result.axes) == 1:
        yield View("surface", "The outputs along one input", curves, why_not)
        return
    for suffix, name in outputs.items():
        title = f"The surface of {label(name)}"
        yield View(f"surface{suffix}", title, partial(surface, name), why_not)
        yield View(f"map{suffix}", f"{title} from above", partial(from_above, name), why_not)


def _diagram(canvas: Canvas, circuit: Circuit, result: NetworkAnswer) -> None:
    if isinstance(result, NetworkTraining):
        learnt = {(each.source, each.to): each.weight for each in result.weights}
        network.draw(canvas, circuit, "After backpropagation", weights=learnt)
    elif isinstance(result, NetworkValues):
        row = result.evaluations[0]
        values = [*row.inputs, *(row.values[name] for name in circuit.unit_names)]
        network.draw(canvas, circuit, "At the first input", values=values)
    else:
        network.draw(canvas, circuit)


def _loss(canvas: Canvas, result: NetworkTraining) -> None:
    losses = floats([step.loss for step in result.steps])
    axes = canvas.axes("step", "loss")
    charts.losses(canvas, axes, np.arange(len(losses)) + 1, {"": losses})
    charts.whole_ticks(axes)
    note = f"the first {len(losses):,} steps" if result.truncated else ""
    canvas.heading("The loss before each step of backpropagation", note)


def _function(canvas: Canvas, result: NetworkTruthTable, output: str, low: int) -> None:
    table = result.truth_tables[output]
    names = [f"input {name}" if name.isdigit() else name for name in result.input_names]
    boolean_function(canvas, table, names, low)
    canvas.heading(f"Unit {label(output)} computes {table}")


def construct_views(job: Job[ConstructParams, BuiltNetwork], inputs: Inputs) -> Iterator[View]:
    params, result = job.params, job.result
    table = result.truth_table if isinstance(result, BuiltLogic) else ""
    title = f"A network for {label(table, 17)}" if table else "The network"
    diagram = diagram_view(result.network, result.conventions, partial(network.draw, title=title))
    if isinstance(result, BuiltSurface):
        bumps = _Bumps(params, result, is_small=not diagram.why_not)
        if len(result.axes) == 2:
            yield View("surface", "The network's surface", bumps.surface)
        yield View("fit", "The network beside its target", bumps.fit)
    yield diagram
    if table:
        why_not = unless(1 <= input_count(table) <= MOST_INPUTS, "1 to 3 inputs are drawn")
        draw = partial(_built_function, table=table)
        yield View("function", "The function that it computes", draw, why_not)


def _built_function(canvas: Canvas, table: str) -> None:
    boolean_function(canvas, table, input_names(input_count(table)))
    canvas.heading(f"The network computes {table}")


@dataclass(frozen=True)
class _Bumps:
    params: ConstructParams
    result: BuiltSurface
    is_small: bool

    def surface(self, canvas: Canvas) -> None:
        axes, heights = self._between_samples(canvas, surfaces.MOST_FACETS)
        canvas.heading(self._title(), surfaces.perspective(canvas, axes, heights, "y"))

    def fit(self, canvas: Canvas) -> None:
        result, note = self.result, ""
        if len(result.axes) == 1:
            [fine], curve = self._between_samples(canvas, _CURVE_POINTS)
            axes, places = canvas.axes(fine.input, "y"), floats(result.axes[0].values)
            charts.curve(canvas, axes, floats(fine.values), floats(curve), 0, "network")
            charts.curve(canvas, axes, places, floats(result.target), 1, "target", linewidth=1.2)
        else:
            heights = {"network": result.surface, "target": result.target}
            note = surfaces.maps(canvas, result.axes, heights, "y")
        errors = f"largest error at the samples: {short(result.max_error)}"
        canvas.heading(self._title(), errors, note)

    def _title(self) -> str:
        shape = "A ridge" if self.params.ridge else "A bump" if self.params.bump else "Bumps"
        units = counted(self.result.hidden_units, f"hidden {self.params.activation} unit")
        return f"{shape} from {units}"

    def _between_samples(self, canvas: Canvas, points: int) -> tuple[list[SurfaceAxis], Heights]:
        """Few samples would hide the bumps, so a small network is run on a finer grid."""
        result, given = self.result, self.params.surface
        if not (given and self.is_small) or max(len(axis.values) for axis in result.axes) >= points:
            return result.axes, result.surface
        ends = ({"from": at[0], "to": at[-1]} for at in validated(given).axes)
        grid = (GridAxis.model_validate({"input": "x", "points": points} | each) for each in ends)
        places = [axis.values() for axis in grid]
        circuit = wire(validated(result.network), validated(result.conventions))
        [output] = GridPlan(circuit, places).run(canvas.context.report)
        axes = [
            SurfaceAxis(input=axis.input, values=floats(values).tolist())
            for axis, values in zip(result.axes, places, strict=True)
        ]
        return axes, output.floats().reshape([points] * len(axes)).tolist()
