"""The `network.regions` job."""

import functools
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from core.base.alternatives import alternatives
from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.shards import Counted, Entry, Shard
from core.base.values import Count, Name, Output, Strict
from core.data import source
from core.data.inline import RawRows
from core.data.source import DatasetSource
from core.exact.reader import Exact
from core.jobs.kind import Enumeration
from core.jobs.rows import MAX_MB, RowWriter
from core.jobs.steps import refuse_if_too_long
from core.learning.model import stored_pipeline, stored_summary
from core.learning.neural.regions import hidden_widths, model_subject
from core.networks.description import Network, NetworkConventions
from core.networks.regions.count import seconds_for
from core.networks.regions.domain import Domain, Subject, free_coordinates, wired_subject
from core.networks.regions.piecewise import END
from core.networks.wiring import wire
from core.regions.bounds import affine_regions
from core.regions.restriction.forecast import HUGE
from core.regions.stretches import ESTIMATE_SECONDS, FIRST, Estimate, totals_of

_SIGNS = "-0+"
_LIST_FEWER = "list a smaller `box`, or count without `list_regions`"
_ONE_SHARD_SECONDS, _UNKNOWN_SECONDS = 8.0, 60.0


class NetworkRegionsParams(Strict):
    model_config = alternatives("Given as", "network conventions split_outputs", "model")

    network: Network | None = None
    conventions: NetworkConventions = NetworkConventions()
    model: Name | None = None
    """The id of a stored `mlp` with ReLU units, in place of `network`."""
    box: list[Annotated[list[Exact], Field(min_length=2, max_length=2)]] | None = None
    """[low, high] for each input, or for s and t on a `plane`. Equal ends hold an input fixed."""
    plane: Annotated[RawRows, Field(min_length=3, max_length=3)] | None = None
    """Three inputs a, b and c, for the plane a + s (b - a) + t (c - a)."""
    split_outputs: bool = False
    """Let a wired network's output units split regions too."""
    list_regions: bool = False
    """Also give the regions as rows."""
    estimate: bool = False
    """Sample the count and its cost in seconds, instead of counting."""
    dataset: DatasetSource | None = None
    """Points to draw over the regions. By default a model's own training set."""

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.network is None) == (self.model is None):
            raise ValueError("give either `network` or `model`")
        if self.model and (self.split_outputs or self.conventions != NetworkConventions()):
            raise ValueError("`conventions` and `split_outputs` go only with `network`")
        return self

    def subject(self, context: Context) -> Subject:
        return self.wired or model_subject(context.load("model", self.model or ""), self.plane)

    @functools.cached_property
    def wired(self) -> Subject | None:
        if self.network is None:
            return None
        circuit = wire(self.network, self.conventions)
        return wired_subject(circuit, self.plane, split_outputs=self.split_outputs)


class _Shape(Output):
    """What the result needs of the network. The first shard notes it, as a ledger has no model."""

    dimension: int
    coordinates: list[str]
    outputs: list[str]
    units_by_layer: list[int]


class LayerRegions(Output):
    units: int
    """Those that can split a region."""
    regions: Count
    """After this layer."""
    bound: Count
    """The product of R(units, dimension) over the layers so far."""


class NetworkRegionsResult(Output):
    regions: Count
    layers: list[LayerRegions]
    dimension: int
    """Of the domain, less any directions that no unit sees."""
    coordinates: list[str]
    """Of `box`, and of the rows' points and maps."""
    units: list[str] | None = None
    """With `list_regions`: the order of a row's `sides`."""
    outputs: list[str]


class NetworkRegionRow(Output):
    sides: str
    """For each unit: + or - by the sign of its net input, or 0 if that is zero throughout."""
    point: list[Exact]
    """Strictly inside the region."""
    weights: list[list[Exact]]
    biases: list[Exact]
    """Here each output's net input is weights · point + bias."""


class NetworkRegions(Enumeration[NetworkRegionsParams]):
    """Counts the regions in which a ReLU or step network is one affine map."""

    name = "network.regions"
    params = NetworkRegionsParams
    results = (NetworkRegionsResult, Estimate)
    rows = (NetworkRegionRow,)
    examples = {
        "Two layers of ReLU units fold the plane": {
            "network": {
                "layers": [
                    {"weights": [[1, 0], [0, 1], [-1, -1]], "biases": [0, 0, 1]},
                    {"weights": [[1, 1, 1], [1, -1, 0.5]], "biases": [-1.5, 0.25]},
                    {"weights": [[1, -2]], "biases": [0.5], "activation": "linear"},
                ]
            },
            "conventions": {"activation": "relu", "bias": "added"},
            "box": [[-2, 3], [-2, 3]],
        },
        "Three tent maps make eight pieces": {
            "network": {
                "layers": [
                    {"weights": [[1], [1]], "biases": [0, 0.5]},
                    {"weights": [[2, -4], [2, -4]], "biases": [0, 0.5]},
                    {"weights": [[2, -4], [2, -4]], "biases": [0, 0.5]},
                    {"weights": [[2, -4]], "activation": "linear"},
                ]
            },
            "conventions": {"activation": "relu"},
            "box": [[0, 1]],
            "list_regions": True,
        },
    }

    def cost(self, params: NetworkRegionsParams, inputs: Inputs) -> float:
        if params.dataset is not None:
            source.describe(params.dataset, inputs, "dataset")
        if params.wired:
            seconds = _seconds(params, Domain(params.wired, params.box))
        else:
            seconds = _model_seconds(params, inputs)
        return ESTIMATE_SECONDS if params.estimate else seconds

    def cheaper(self, params: NetworkRegionsParams, inputs: Inputs) -> str | None:
        return "ask for a smaller `box`" if params.plane else "ask for a `plane` or a smaller `box`"

    def reusable(self, params: NetworkRegionsParams) -> bool:
        return not (params.estimate or params.model or params.dataset)

    def run(
        self, params: NetworkRegionsParams, context: Context
    ) -> NetworkRegionsResult | Estimate:
        domain = Domain(params.subject(context), params.box)
        if params.estimate:
            return domain.count.estimate(context)
        refuse_if_too_long(self, params, _seconds(params, domain), context)
        result = _result(_shape(domain), domain.count.count_all(context))
        rows = RowWriter[NetworkRegionRow](context, _LIST_FEWER)
        for sides, point, affine in domain.listed(context.report):
            row = NetworkRegionRow.model_construct(
                sides="".join(_SIGNS[side + 1] for side in sides),
                point=point,
                weights=[each[:-1] for each in affine],
                biases=[each[-1] for each in affine],
            )
            rows.emit(row.model_dump())
            context.report(rows.count / result.regions)
        rows.flush()
        return result.model_copy(update={"units": domain.units})

    def plan(self, params: NetworkRegionsParams, context: Context) -> list[Shard]:
        if params.estimate or params.list_regions:
            return []
        count = Domain(params.subject(context), params.box).count
        refuse_if_too_long(self, params, seconds := count.seconds(), context)
        # Each shard reads the network anew, which is worth it only for a long count.
        return count.plan(seconds if seconds > _ONE_SHARD_SECONDS else 0, context)

    def count(self, params: NetworkRegionsParams, shard: Shard, context: Context) -> Counted:
        domain = Domain(params.subject(context), params.box)
        counted = domain.count.count(shard, context)
        if counted.entry and tuple(counted.entry.shard["start"]) == FIRST:
            counted.entry.share["shape"] = _shape(domain).model_dump()
        return counted

    def merge(self, params: NetworkRegionsParams, entries: Iterable[Entry]) -> NetworkRegionsResult:
        shares = [Entry(entry.shard, dict(entry.share)) for entry in entries]
        shapes = [entry.share.pop("shape") for entry in shares if "shape" in entry.share]
        totals = totals_of(shares, END)
        return _result(_Shape.model_validate(shapes[0] if shapes else None), totals)


def _seconds(params: NetworkRegionsParams, domain: Domain) -> float:
    if not params.list_regions:
        return domain.count.seconds()
    regions, units = domain.count.rough_regions(), len(domain.units)
    if regions * (units + 60) > 4e6 * MAX_MB:
        raise Refusal(f"about {regions:.3g} regions would pass {MAX_MB} MB of rows; {_LIST_FEWER}")
    return domain.count.seconds() + regions * (1e-3 + 2e-7 * units**2)


def _model_seconds(params: NetworkRegionsParams, inputs: Inputs) -> float:
    """From its layers' sizes alone. A box may hold far fewer regions, so `plan` judges that."""
    summary = stored_summary(params.model or "", inputs)
    widths = hidden_widths(summary)
    names = ["s", "t"] if params.plane else stored_pipeline(summary).layout.names()
    dimension = min([len(free_coordinates(params.box, names)), *widths[: not params.box]])
    regions = min(affine_regions(sum(widths), dimension), HUGE)
    seconds = seconds_for(regions, dimension, widths, is_box=bool(params.box))
    seconds += 1e-3 * regions * params.list_regions
    return min(seconds, _UNKNOWN_SECONDS) if params.box else seconds


def _shape(domain: Domain) -> _Shape:
    return _Shape(
        dimension=domain.count.network.dimension,
        coordinates=domain.subject.coordinates,
        outputs=list(domain.count.network.outputs.names),
        units_by_layer=domain.count.units_by_layer(),
    )


def _result(shape: _Shape, totals: Counter[str]) -> NetworkRegionsResult:
    layers, bound = [], 1
    for depth, units in enumerate(shape.units_by_layer, 1):
        bound *= affine_regions(units, shape.dimension)
        layers.append(LayerRegions(units=units, regions=totals[f"layer.{depth}"], bound=bound))
    return NetworkRegionsResult(
        regions=layers[-1].regions if layers else 1,
        layers=layers,
        **shape.model_dump(exclude={"units_by_layer"}),
    )


KIND = NetworkRegions()
