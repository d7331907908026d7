"""The `network.construct` job."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from core.base.alternatives import alternatives
from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output, Strict
from core.exact.rationals import to_float
from core.exact.reader import Exact
from core.jobs.kind import Kind
from core.networks import construction
from core.networks.answers import SurfaceAxis
from core.networks.bulk import GridPlan, boolean_axes
from core.networks.circuit import Circuit
from core.networks.construction import Cliff, Line, Terraces
from core.networks.description import Network, NetworkConventions
from core.networks.wiring import wire
from core.threshold.truth_tables import TruthTable, differing_rows, input_count

MAX_INPUTS = 16
MAX_SAMPLES = 250_000
MAX_CELLS = 40_000


def _rising(values: list[Fraction]) -> list[Fraction]:
    if any(low >= high for low, high in pairwise(values)):
        raise ValueError("each value should be greater than the one before")
    return values


Span = Annotated[list[Exact], Field(min_length=2, max_length=2), AfterValidator(_rising)]
Places = Annotated[
    list[Exact], Field(min_length=2, max_length=MAX_SAMPLES), AfterValidator(_rising)
]


class Ridge(Strict):
    x1: Span = [Fraction(-1), Fraction(1)]
    """Where it rises and where it falls."""
    height: Exact = Fraction(1)


class Bump(Ridge):
    x2: Span = [Fraction(-1), Fraction(1)]


class SampledSurface(Strict):
    x1: Places
    x2: Places | None = None
    """Left out for a curve."""
    values: list[Exact] | list[list[Exact]]
    """`values[i][j]` is the height at `x1[i]`, `x2[j]`; for a curve, `values[i]`."""
    bumps: int | None = Field(default=None, ge=1)
    """Along each axis. By default one for each sample."""

    @property
    def axes(self) -> list[Line]:
        return [self.x1, self.x2] if self.x2 else [self.x1]

    @property
    def heights(self) -> list[Fraction]:
        return [value for row in self.values for value in (row if isinstance(row, list) else [row])]

    @model_validator(mode="after")
    def _fills_its_grid(self) -> Self:
        widths = [len(row) if isinstance(row, list) else None for row in self.values]
        if widths != [len(self.x2) if self.x2 else None] * len(self.x1):
            each = f"a list of {len(self.x2)} numbers" if self.x2 else "a number"
            raise ValueError(f"values should hold {each} for each of the {len(self.x1)} in x1")
        if math.prod(map(len, self.axes)) > MAX_SAMPLES:
            raise ValueError(f"a surface may have at most {MAX_SAMPLES:,} samples")
        return self


class ConstructParams(Strict):
    """Give one of `truth_table`, `ridge`, `bump` and `surface`."""

    model_config = alternatives(
        "Build it for",
        "truth_table method",
        *(f"{shape} activation steepness" for shape in ("ridge", "bump", "surface")),
    )

    truth_table: TruthTable | None = None
    method: Literal["compact", "minterms"] = "compact"
    """For a truth table. `minterms` spends a hidden unit on each row that fires."""
    ridge: Ridge | None = None
    bump: Bump | None = None
    surface: SampledSurface | None = None
    activation: Cliff = "sigmoid"
    """The hidden units of a ridge, bump or surface."""
    steepness: Exact = Fraction(20)
    """How much a cliff's net input changes across one bump. Lower is smoother."""

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if sum(map(bool, (self.truth_table, self.ridge, self.bump, self.surface))) != 1:
            raise ValueError("give exactly one of truth_table, ridge, bump and surface")
        return self


class BuiltNetwork(Output):
    network: Network
    """With `conventions`, ready for `network.run`."""
    conventions: NetworkConventions
    hidden_units: int
    links: int


class BuiltLogic(BuiltNetwork):
    method: construction.Method
    truth_table: str
    """What the network computes, by evaluating it on every row."""
    wrong_rows: int


class BuiltSurface(BuiltNetwork):
    max_error: float
    rms_error: float
    """Both are measured by evaluating the network at every sample."""
    axes: list[SurfaceAxis]
    target: list[float] | list[list[float]]
    surface: list[float] | list[list[float]]
    """The network's output at the samples."""


class NetworkConstruct(Kind[ConstructParams]):
    """Builds a step network for any truth table, or a ridge, a bump or a sum of bumps that fits a
    sampled surface, and measures its error."""

    name = "network.construct"
    params = ConstructParams
    results = (BuiltLogic, BuiltSurface)
    slow_lane = "train"
    examples = {
        "A step network for XOR": {"truth_table": "0110"},
        "A ridge": {"ridge": {"x1": [-2, 2]}, "steepness": 8},
        "A bump": {"bump": {"x1": [-2, 2], "x2": [-2, 2]}, "steepness": 8},
        "Bumps that fit a saddle": {
            "surface": {
                "x1": [-2, -1, 0, 1, 2],
                "x2": [-2, -1, 0, 1, 2],
                "values": [[x1 * x2 for x2 in range(-2, 3)] for x1 in range(-2, 3)],
            }
        },
    }

    def cost(self, params: ConstructParams, inputs: Inputs) -> float:
        if table := params.truth_table:
            if (count := input_count(table)) > MAX_INPUTS:
                raise Refusal(
                    f"may have at most {MAX_INPUTS} inputs, since the hidden layer can double "
                    "with each",
                    "truth_table",
                )
            return _seconds(table.count("1"), count + 1, len(table))
        if params.steepness <= 0:
            raise Refusal("should be greater than 0", "steepness")
        if not (surface := params.surface):
            return 0.05
        cells = math.prod(min(surface.bumps or len(axis), len(axis)) for axis in surface.axes)
        if cells > MAX_CELLS:
            raise Refusal(
                f"this makes {cells:,} bumps, and the limit is {MAX_CELLS:,}; set it lower",
                "surface.bumps",
            )
        samples = math.prod(map(len, surface.axes))
        exact_sum = 1e-7 * cells * samples if params.activation == "step" else 0
        return _seconds(cells, 5, samples) + exact_sum

    def run(self, params: ConstructParams, context: Context) -> BuiltNetwork:
        if params.truth_table:
            return _for_table(params.truth_table, params.method, context)
        if surface := params.surface:
            axes, heights = surface.axes, surface.heights
            return _for_samples(
                construction.fit(axes, heights, surface.bumps), axes, heights, params, context
            )
        shape = params.bump or params.ridge or Ridge()
        box = Terraces(
            [shape.x1, shape.x2] if isinstance(shape, Bump) else [shape.x1], [shape.height]
        )
        return _for_samples(box, *construction.around(box, inputs=2), params, context)


def _seconds(units: int, links_each: int, points: int) -> float:
    return 2e-5 * points + units * (links_each * 4e-5 + points * (2e-8 + links_each * 1e-9))


def _built(network: Network) -> tuple[Circuit, BuiltNetwork]:
    circuit = wire(network, NetworkConventions(), field="")
    return circuit, BuiltNetwork(
        network=network,
        conventions=circuit.conventions,
        hidden_units=len(circuit.units) - 1,
        links=circuit.link_count,
    )


def _for_table(table: str, method: str, context: Context) -> BuiltLogic:
    inputs = input_count(table)
    design = construction.minterms(table) if method == "minterms" else construction.compact(table)
    context.report()
    circuit, built = _built(design.network(inputs))
    context.report()
    [output] = GridPlan(circuit, boolean_axes(inputs)).run(context.report)
    computed = output.table()
    wrong = len(differing_rows(table, computed))
    return BuiltLogic(**dict(built), method=design.method, truth_table=computed, wrong_rows=wrong)


def _for_samples(
    terraces: Terraces,
    axes: Sequence[Line],
    heights: Line,
    params: ConstructParams,
    context: Context,
) -> BuiltSurface:
    circuit, built = _built(terraces.network(len(axes), params.activation, params.steepness))
    context.report()
    [output] = GridPlan(circuit, axes).run(context.report)
    target, fitted = np.array(list(map(to_float, heights))), output.floats()
    errors = [abs(to_float(a - b)) for a, b in zip(fitted.tolist(), target.tolist(), strict=True)]
    shape, root = list(map(len, axes)), math.sqrt(len(errors))
    return BuiltSurface(
        **dict(built),
        max_error=max(errors),
        rms_error=math.hypot(*(error / root for error in errors)),
        axes=[
            SurfaceAxis(input=name, values=list(map(to_float, axis)))
            for name, axis in zip(circuit.inputs, axes, strict=True)
        ],
        target=target.reshape(shape).tolist(),
        surface=fitted.reshape(shape).tolist(),
    )


KIND = NetworkConstruct()
