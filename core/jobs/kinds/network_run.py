"""The `network.run` job."""

import itertools
import math
from fractions import Fraction
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from core.base.alternatives import alternatives
from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.exact.rationals import to_float, to_wire
from core.exact.reader import Exact
from core.jobs.kind import Kind
from core.jobs.rows import RowWriter
from core.networks import backprop
from core.networks.answers import (
    BackpropStep,
    BackpropSweep,
    BackpropWeight,
    GridPoint,
    NetworkAnswer,
    NetworkEvaluation,
    NetworkSurface,
    NetworkTraining,
    NetworkTruthTable,
    NetworkValues,
    SurfaceAxis,
)
from core.networks.backprop import Backprop
from core.networks.bulk import Axes, GridPlan, GridValues, boolean_axes
from core.networks.circuit import LOW, Circuit, evaluate
from core.networks.description import Network, NetworkConventions
from core.networks.wiring import wire
from core.threshold.truth_tables import MAX_INPUTS
from linsep.codec import exact_text

MAX_SURFACE_VALUES = 1_000_000
MAX_TABLE_VALUES = 1 << 24
MAX_EMITTED_VALUES = 1 << 21
_POINTS_PER_BATCH = 4096


class GridAxis(Strict):
    model_config = ConfigDict(serialize_by_alias=True)

    input: Name
    low: Exact = Field(alias="from")
    to: Exact
    points: int = Field(default=41, ge=2, le=10_001)
    """Evenly spaced, both ends included."""

    def values(self) -> list[Fraction]:
        gap = (self.to - self.low) / (self.points - 1)
        return [self.low + index * gap for index in range(self.points)]


class NetworkGrid(Strict):
    axes: list[GridAxis] = Field(min_length=1, max_length=2)
    fixed: dict[Name, Exact] = {}
    """The value of each other input."""


class NetworkRunParams(Strict):
    """Give at most one of `inputs`, `truth_table`, `grid` and `backprop`."""

    model_config = alternatives("Run it for", "truth_table", "inputs", "grid", "backprop")

    network: Network
    conventions: NetworkConventions = NetworkConventions()
    inputs: list[list[Exact]] | None = Field(default=None, min_length=1)
    """Rows of input values, for each of which every unit's net input and value are given."""
    truth_table: bool | Literal["0/1", "-1/1"] = False
    """Every Boolean input, which is the default. `-1/1` feeds −1 in place of 0."""
    grid: NetworkGrid | None = None
    backprop: Backprop | None = None

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if sum(map(bool, (self.inputs, self.truth_table, self.grid, self.backprop))) > 1:
            raise ValueError("give only one of inputs, truth_table, grid and backprop")
        return self


class NetworkRun(Kind[NetworkRunParams]):
    """Evaluates a feed-forward network: at given inputs, as a truth table, as a surface over a
    grid, or through steps of backpropagation. Step, sign, ReLU and linear units are exact."""

    name = "network.run"
    params = NetworkRunParams
    results = (NetworkValues, NetworkTruthTable, NetworkSurface, NetworkTraining)
    rows = (NetworkEvaluation, GridPoint, BackpropStep)
    slow_lane = "train"
    examples = {
        "Five units that compute XOR": {
            "network": {
                "inputs": ["1", "2"],
                "units": [
                    {"name": "3", "bias": "0.5"},
                    {"name": "4", "bias": "1.5"},
                    {"name": "5", "bias": "0.5"},
                ],
                "links": [
                    *({"from": j, "to": i, "weight": 1} for i in "34" for j in "12"),
                    {"from": "3", "to": "5", "weight": 1},
                    {"from": "4", "to": "5", "weight": -1},
                ],
            }
        },
        "The cliff of a sigmoid perceptron": {
            "network": {"layers": [{"weights": [[2, 1]], "activation": "sigmoid"}]},
            "grid": {"axes": [{"input": x, "from": -4, "to": 4} for x in ("x1", "x2")]},
        },
        "One step of backpropagation": {
            "network": {"layers": [{"weights": [[1, -1], [2, 1]]}, {"weights": [[1, -2]]}]},
            "conventions": {"activation": "sigmoid"},
            "backprop": {"examples": [{"inputs": [1, 0], "targets": [1]}], "rate": "0.5"},
        },
    }

    def cost(self, params: NetworkRunParams, inputs: Inputs) -> float:
        circuit = wire(params.network, params.conventions)
        circuit.feed_forward()
        once = 3e-5 + 4e-6 * circuit.link_count + 1e-5 * len(circuit.units)
        if lesson := params.backprop:
            backprop.check(circuit, lesson)
            return 3 * once * lesson.epochs * len(lesson.examples)
        if params.inputs:
            for index, row in enumerate(params.inputs):
                circuit.read_inputs(row, f"inputs[{index}]")
            return once * len(params.inputs)
        plan = GridPlan(circuit, _axes(params, circuit))
        return once + plan.seconds + (plan.points * 1e-5 if _is_listed(params, plan) else 0)

    def run(self, params: NetworkRunParams, context: Context) -> NetworkAnswer:
        circuit = wire(params.network, params.conventions)
        answer = NetworkAnswer(
            input_names=list(circuit.inputs),
            output_names=circuit.output_names,
            exact=circuit.exact and not params.backprop,
            conventions=params.conventions,
        )
        if params.backprop:
            return _train(circuit, params.backprop, answer, context)
        if params.inputs:
            return _evaluate(circuit, params.inputs, answer, context)
        axes = _axes(params, circuit)
        plan = GridPlan(circuit, axes)
        columns = plan.run(context.report)
        if is_listed := _is_listed(params, plan):
            _emit_points(axes, columns, context)
        if params.grid:
            return _surface(circuit, params.grid, columns, answer)
        tables = {
            circuit.names[node]: column.table(_middle(circuit, node))
            for node, column in zip(circuit.outputs, columns, strict=True)
        }
        only = next(iter(tables.values())) if len(tables) == 1 else None
        return NetworkTruthTable(
            **dict(answer), truth_table=only, truth_tables=tables, rows_listed=is_listed
        )


def _middle(circuit: Circuit, node: int) -> float:
    return 0.5 if circuit.units[node - len(circuit.inputs)].activation == "sigmoid" else 0


def _is_listed(params: NetworkRunParams, plan: GridPlan) -> bool:
    width = len(plan.circuit.inputs) + len(plan.circuit.outputs)
    return params.grid is not None or plan.points * width <= MAX_EMITTED_VALUES


def _axes(params: NetworkRunParams, circuit: Circuit) -> Axes:
    if params.grid:
        return _grid_axes(params.grid, circuit)
    count = len(circuit.inputs)
    if count > MAX_INPUTS or len(circuit.outputs) << count > MAX_TABLE_VALUES:
        raise Refusal(
            f"a truth table may have {MAX_INPUTS} inputs and {MAX_TABLE_VALUES:,} values in all; "
            "give the rows that you need as `inputs`",
            "truth_table",
        )
    return boolean_axes(count, LOW["sign" if params.truth_table == "-1/1" else "step"])


def _grid_axes(grid: NetworkGrid, circuit: Circuit) -> Axes:
    named = [axis.input for axis in grid.axes] + list(grid.fixed)
    if sorted(named) != sorted(circuit.inputs):
        listed = ", ".join(circuit.inputs[:20])
        raise Refusal(f"name each input ({listed}) once, in `axes` or in `fixed`", "grid")
    values = len(circuit.outputs) * math.prod(axis.points for axis in grid.axes)
    if values > MAX_SURFACE_VALUES:
        raise Refusal(
            f"the surfaces may hold {MAX_SURFACE_VALUES:,} values, and these have {values:,}; "
            "use fewer points",
            "grid.axes",
        )
    axes = {name: [value] for name, value in grid.fixed.items()}
    axes |= {axis.input: axis.values() for axis in grid.axes}
    return [axes[name] for name in circuit.inputs]


def _emit_points(axes: Axes, columns: list[GridValues], context: Context) -> None:
    points = enumerate(itertools.product(*([exact_text(value) for value in a] for a in axes)))
    table = RowWriter[GridPoint](context, "use fewer points or shorter numbers")
    for start in range(0, len(columns[0].numerators), _POINTS_PER_BATCH):
        context.report()
        part = slice(start, start + _POINTS_PER_BATCH)
        outputs = zip(*(map(to_wire, column.values(part)) for column in columns), strict=True)
        for values, (row, inputs) in zip(outputs, points, strict=False):
            table.emit({"row": row, "inputs": list(inputs), "outputs": list(values)})
    table.flush()


def _surface(
    circuit: Circuit, grid: NetworkGrid, columns: list[GridValues], answer: NetworkAnswer
) -> NetworkSurface:
    as_evaluated = sorted(grid.axes, key=lambda axis: circuit.inputs.index(axis.input))
    shape = [axis.points for axis in as_evaluated]
    surfaces = [column.floats().reshape(shape) for column in columns]
    return NetworkSurface(
        **dict(answer),
        axes=[
            SurfaceAxis(input=a.input, values=list(map(to_float, a.values()))) for a in grid.axes
        ],
        surfaces={
            name: (surface if as_evaluated == grid.axes else surface.T).tolist()
            for name, surface in zip(circuit.output_names, surfaces, strict=True)
        },
    )


def _evaluate(
    circuit: Circuit, rows: list[list[Fraction]], answer: NetworkAnswer, context: Context
) -> NetworkValues:
    table = RowWriter[NetworkEvaluation](context, "give fewer `inputs`")
    for index, row in enumerate(rows):
        context.report(index / len(rows))
        table.add(NetworkEvaluation(row=index, inputs=row, **evaluate(circuit, row)._asdict()))
    table.flush()
    return NetworkValues(**dict(answer), evaluations=table.kept, truncated=table.truncated)


def _train(
    circuit: Circuit, lesson: Backprop, answer: NetworkAnswer, context: Context
) -> NetworkTraining:
    table = RowWriter[BackpropStep](context, "use fewer `epochs`, or a `train` job")
    for number, step in enumerate(backprop.steps(circuit, lesson, context.report), 1):
        context.report(number / lesson.step_count)
        sweeps = [
            BackpropSweep(
                example=index,
                outputs=[sweep.values[name] for name in circuit.output_names],
                loss=sweep.loss,
                nets=sweep.nets,
                values=sweep.values,
                deltas=sweep.deltas,
            )
            for index, sweep in zip(step.examples, step.sweeps, strict=True)
        ]
        weights = [
            BackpropWeight(
                source=name[0],
                to=name[1],
                gradient=step.gradient[name],
                change=step.changes[name],
                weight=weight,
            )
            for name, weight in step.weights.items()
        ]
        table.add(BackpropStep(step=number, loss=step.loss, examples=sweeps, weights=weights))
    table.flush()
    return NetworkTraining(
        **dict(answer), weights=weights, steps=table.kept, truncated=table.truncated
    )


KIND = NetworkRun()
