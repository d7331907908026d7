"""The `threshold.count` job."""

from collections.abc import Iterable
from decimal import Context as Precision
from fractions import Fraction

from pydantic import Field

from core.base.context import Context, Inputs
from core.base.shards import Counted, Entry, Shard
from core.base.values import Count, Output, Strict
from core.exact.reader import Exact
from core.jobs.kind import Enumeration
from core.regions.bounds import central_regions
from core.regions.cones.count import ConeCount
from core.regions.families import threshold_cone
from core.regions.stretches import ESTIMATE_SECONDS, CutterOrder, Estimate
from core.threshold import counts


class ThresholdCountParams(Strict):
    n: int = Field(ge=0, le=11)
    """The number of inputs."""
    estimate: bool = False
    """Sample the count and its cost in seconds, instead of counting."""
    cutter_order: CutterOrder = "balance"
    """`crossings` reaches the same totals through different sections, as a check."""


class Bounds(Output):
    two_to_n_squared: Count | None
    """2^(n²), a bound from n = 2 on."""
    general_position: Count
    """R(2^n, n + 1): the regions if the hyperplanes were in general position."""


class ThresholdCountResult(Output):
    n: int
    functions: Count
    boolean_functions: Count
    share: Exact
    """functions / boolean_functions."""
    share_decimal: str
    """The share to six digits. It is text because at n = 11 no double is small enough."""
    monotone: Count
    depend_on_all_inputs: Count
    np_classes: Count
    npn_classes: Count
    self_dual_classes: Count
    """Of n + 1 inputs."""
    functions_of_fewer_inputs: list[Count]
    """For 0 to n - 1 inputs, from the classes with zero weights in this same count."""
    bounds: Bounds


class ThresholdCount(Enumeration[ThresholdCountParams]):
    """Counts the Boolean functions of n inputs that one perceptron can compute."""

    name = "threshold.count"
    params = ThresholdCountParams
    results = (ThresholdCountResult, Estimate)
    examples = {"Threshold functions of 4 inputs": {"n": 4}}

    def cost(self, params: ThresholdCountParams, inputs: Inputs) -> float:
        return ESTIMATE_SECONDS if params.estimate else threshold_cone(params.n).seconds

    def reusable(self, params: ThresholdCountParams) -> bool:
        return not params.estimate

    def run(self, params: ThresholdCountParams, context: Context) -> Estimate:
        return _cone(params).estimate(threshold_cone(params.n).worth(), context)

    def plan(self, params: ThresholdCountParams, context: Context) -> list[Shard]:
        return [] if params.estimate else _cone(params).plan(self.cost(params, context), context)

    def count(self, params: ThresholdCountParams, shard: Shard, context: Context) -> Counted:
        return _cone(params).count(shard, context)

    def merge(self, params: ThresholdCountParams, entries: Iterable[Entry]) -> ThresholdCountResult:
        n = params.n
        *fewer, total = counts.totals_up_to(n, _cone(params).regions_by_face(entries))
        everything = 1 << 2**n
        return ThresholdCountResult(
            n=n,
            functions=total.functions,
            boolean_functions=everything,
            share=Fraction(total.functions, everything),
            share_decimal=f"{Precision(prec=6).divide(total.functions, everything):g}",
            monotone=total.monotone,
            depend_on_all_inputs=total.depend_on_all,
            np_classes=total.np_classes,
            npn_classes=total.npn_classes,
            self_dual_classes=total.self_dual_classes,
            functions_of_fewer_inputs=[smaller.functions for smaller in fewer],
            bounds=Bounds(
                two_to_n_squared=1 << n * n if n >= 2 else None,
                general_position=central_regions(2**n, n + 1),
            ),
        )


def _cone(params: ThresholdCountParams) -> ConeCount:
    return ConeCount(threshold_cone(params.n).table, params.cutter_order)


KIND = ThresholdCount()
