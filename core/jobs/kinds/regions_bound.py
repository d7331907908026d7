"""The `regions.bound` job."""

import math
from itertools import islice

from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Count, Output, Strict
from core.jobs.kind import Kind
from core.regions import bounds

MAX_DIGITS = 100_000


class RegionsBoundParams(Strict):
    hyperplanes: int = Field(ge=0, le=10**100)
    """m."""
    dimension: int = Field(ge=1, le=10**100)
    """d."""
    central: bool = False
    """Whether the hyperplanes all pass through the origin, as a perceptron's do."""
    steps: int = Field(256, ge=0, le=10_000)
    """The table covers this many hyperplanes at most."""


class BoundStep(Output):
    hyperplanes: int
    added: Count
    """By the last of them: the number of pieces that the others cut it into."""
    regions: Count


class RegionsBoundResult(Output):
    regions: Count
    bounded_regions: Count
    formula: str
    steps: list[BoundStep]


class RegionsBound(Kind[RegionsBoundParams]):
    """R(m, d): the most regions that m hyperplanes make in d dimensions, step by step."""

    name = "regions.bound"
    params = RegionsBoundParams
    results = (RegionsBoundResult,)
    examples = {
        "Four lines anywhere: 2, 4, 7, 11": {"hyperplanes": 4, "dimension": 2},
        "Four planes through the origin: 2, 4, 8, 14": {
            "hyperplanes": 4,
            "dimension": 3,
            "central": True,
        },
    }

    def cost(self, params: RegionsBoundParams, inputs: Inputs) -> float:
        m, d, steps = params.hyperplanes, params.dimension, min(params.hyperplanes, params.steps)
        if (digits := bounds.region_bits(m, d) * math.log10(2)) > MAX_DIGITS:
            raise Refusal(
                f"the answer would have about {digits:.3g} digits, and the limit is "
                f"{MAX_DIGITS:,}; ask for fewer hyperplanes or dimensions",
                "hyperplanes",
            )
        table_digits = steps * bounds.region_bits(steps, d) * math.log10(2)
        terms = 0 if d >= m else d
        return 1e-4 + 1e-9 * terms * digits + 3e-11 * digits**2 + 3e-7 * table_digits

    def reusable(self, params: RegionsBoundParams) -> bool:
        return True

    def run(self, params: RegionsBoundParams, context: Context) -> RegionsBoundResult:
        m, d, central = params.hyperplanes, params.dimension, params.central
        steps: list[BoundStep] = []
        so_far = 1
        for added in islice(bounds.regions_added(d, central=central), min(m, params.steps)):
            so_far += added
            steps.append(BoundStep(hyperplanes=len(steps) + 1, added=added, regions=so_far))
            context.report()
        regions = bounds.central_regions if central else bounds.affine_regions
        return RegionsBoundResult(
            regions=regions(m, d, context.report),
            bounded_regions=bounds.bounded_regions(m, d, central=central),
            formula="R(m, d) = 2 Σ C(m − 1, i) over 0 ≤ i < d, for m ≥ 1"
            if central
            else "R(m, d) = Σ C(m, i) over 0 ≤ i ≤ d",
            steps=steps,
        )


KIND = RegionsBound()
