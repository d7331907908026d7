"""The `regions.count` job."""

from collections.abc import Iterable

from core.base.context import Context, Inputs
from core.base.shards import Counted, Entry, Shard
from core.jobs.kind import Enumeration
from core.regions.counting import RegionsCountParams, RegionsCountResult, method_for
from core.regions.params import as_run
from core.regions.stretches import ESTIMATE_SECONDS, Estimate
from linsep.codec import Json


class RegionsCount(Enumeration[RegionsCountParams]):
    """Counts the regions of any rational arrangement, with its characteristic polynomial."""

    name = "regions.count"
    params = RegionsCountParams
    results = (RegionsCountResult, Estimate)
    examples = {
        "Four lines, adding 1, 2, 3 and 4 regions": {
            "equations": ["y = 0", "x = 0", "x + y = 2", "x - 2y = 1/2"],
            "increments": True,
        },
        "The four planes of a perceptron with two inputs": {
            "hyperplanes": [[0, 0, -1, 0], [0, 1, -1, 0], [1, 0, -1, 0], [1, 1, -1, 0]],
            "increments": True,
        },
        "Labellings of the corners of a square": {"points": [[0, 0], [0, 1], [1, 0], [1, 1]]},
        "The threshold arrangement of 4 inputs": {"family": "threshold", "n": 4},
    }

    def cost(self, params: RegionsCountParams, inputs: Inputs) -> float:
        method = method_for(params)
        preparation = method.preparation(inputs.limits)
        return preparation + (ESTIMATE_SECONDS if params.estimate else method.seconds())

    def as_run(self, params: Json, result: Json) -> Json:
        return as_run(params, result)

    def reusable(self, params: RegionsCountParams) -> bool:
        return not params.estimate

    def run(self, params: RegionsCountParams, context: Context) -> RegionsCountResult | Estimate:
        method = method_for(params, context)
        return method.estimate(context) if params.estimate else method.result([])

    def plan(self, params: RegionsCountParams, context: Context) -> list[Shard]:
        if params.estimate:
            return []
        method = method_for(params, context)
        return method.stretches.plan(method.seconds(), context)

    def count(self, params: RegionsCountParams, shard: Shard, context: Context) -> Counted:
        return method_for(params, context).stretches.count(shard, context)

    def merge(self, params: RegionsCountParams, entries: Iterable[Entry]) -> RegionsCountResult:
        return method_for(params).result(entries)


KIND = RegionsCount()
