"""The results and rows of `network.run`."""

from pydantic import ConfigDict, Field

from core.base.values import Output
from core.exact.rationals import Value
from core.exact.reader import Exact
from core.networks.description import NetworkConventions


class NetworkAnswer(Output):
    input_names: list[str]
    output_names: list[str]
    exact: bool
    """Whether nothing was rounded. Exact values are strings, and rounded ones JSON numbers."""
    conventions: NetworkConventions


class GridPoint(Output):
    row: int
    inputs: list[Exact]
    outputs: list[Value]


class NetworkEvaluation(GridPoint):
    nets: dict[str, Value]
    values: dict[str, Value]


class NetworkValues(NetworkAnswer):
    evaluations: list[NetworkEvaluation]
    truncated: bool
    """If so, the job's rows hold them all."""


class NetworkTruthTable(NetworkAnswer):
    truth_table: str | None
    """That of the only output."""
    truth_tables: dict[str, str]
    """By output: 1 where it fires, or is above one half (a sigmoid) or above zero (the rest)."""
    rows_listed: bool
    """Whether the table was small enough for the job's rows to list the outputs' values."""


class SurfaceAxis(Output):
    input: str
    values: list[float]


class NetworkSurface(NetworkAnswer):
    axes: list[SurfaceAxis]
    surfaces: dict[str, list[float] | list[list[float]]]
    """By output, indexed by the axes in their order. The job's rows hold the exact values."""


class BackpropSweep(Output):
    example: int
    outputs: list[float]
    loss: float
    nets: dict[str, float]
    values: dict[str, float]
    deltas: dict[str, float]
    """−∂loss/∂net."""


class BackpropWeight(Output):
    model_config = ConfigDict(serialize_by_alias=True)

    source: str | None = Field(serialization_alias="from")
    """Null for a bias."""
    to: str
    gradient: float
    change: float
    weight: float
    """After the step."""


class BackpropStep(Output):
    step: int
    loss: float
    """Before the step."""
    examples: list[BackpropSweep]
    weights: list[BackpropWeight]


class NetworkTraining(NetworkAnswer):
    weights: list[BackpropWeight]
    """Those of the last step."""
    steps: list[BackpropStep]
    truncated: bool
    """If so, the job's rows hold every step."""
