"""The `regions.count` job."""

import json
from collections.abc import Iterable

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.shards import Counted, Entry, Shard
from core.jobs.kind import Enumeration
from core.regions.counting import method_for
from core.regions.params import RegionsCountParams, as_run
from core.regions.results import RegionsCountResult
from core.regions.stretches import ESTIMATE_SECONDS, Estimate
from linsep.codec import Json


class RegionsCount(Enumeration[RegionsCountParams]):
    """Counts the regions of any arrangement, with its characteristic polynomial."""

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
        "The faces of the icosahedron's mirrors": {
            "family": "coxeter",
            "type": "H3",
            "faces": True,
        },
        "Three lines, one of them irrational": {"equations": ["x = 0", "y = 0", "x + y = sqrt(2)"]},
    }

    def cost(self, params: RegionsCountParams, inputs: Inputs) -> float:
        method, limits = method_for(params, prove=False), inputs.limits
        if (needed := method.megabytes(limits)) > limits.max_memory_mb:
            raise Refusal(
                f"this needs about {needed:,.0f} MB, and the limit is {limits.max_memory_mb:,}; "
                f"{self.cheaper(params, inputs) or 'ask for less'}, or have the operator raise "
                "LINSEP_MAX_MEMORY_MB"
            )
        counting = ESTIMATE_SECONDS if params.estimate else method.seconds(limits)
        return method.preparation() + counting

    def cheaper(self, params: RegionsCountParams, inputs: Inputs) -> str | None:
        """Gives up one thing after another, until the job fits."""
        limits, changes = inputs.limits, {}
        savings = {"faces": False, "increments": False, "symmetry": None}
        for name, value in (savings | ({"polynomial": False} if params.family else {})).items():
            if getattr(params, name) == value:
                continue
            changes[name] = value
            method = method_for(params.model_copy(update=changes), prove=False)
            fits = method.megabytes(limits) <= limits.max_memory_mb
            if fits and method.seconds(limits) <= 3600 * limits.max_work_hours:
                return f"ask with {json.dumps(changes)[1:-1]}"
        return None

    def as_run(self, params: Json, result: Json) -> Json:
        return as_run(params, result)

    def reusable(self, params: RegionsCountParams) -> bool:
        return not params.estimate

    def run(self, params: RegionsCountParams, context: Context) -> RegionsCountResult | Estimate:
        method = method_for(params, context.report)
        return method.estimate(context) if params.estimate else method.result([])

    def plan(self, params: RegionsCountParams, context: Context) -> list[Shard]:
        return [] if params.estimate else method_for(params, context.report).plan(context)

    def count(self, params: RegionsCountParams, shard: Shard, context: Context) -> Counted:
        return method_for(params, context.report).count(shard, context)

    def next_round(
        self, params: RegionsCountParams, entries: Iterable[Entry], context: Context
    ) -> Counted:
        return method_for(params, context.report).next_round(entries, context)

    def merge(self, params: RegionsCountParams, entries: Iterable[Entry]) -> RegionsCountResult:
        return method_for(params).result(entries)


KIND = RegionsCount()
