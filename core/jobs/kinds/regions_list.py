"""The `regions.list` job."""

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Count, Output
from core.exact.reader import Exact
from core.jobs.kind import Kind
from core.regions.factors import factorise, preparation_seconds
from core.regions.listing import ListingCost, region_rows
from core.regions.params import ArrangementParams, as_run
from core.regions.restriction.count import RestrictionCount
from linsep.codec import Json

MAX_GIGABYTES = 4
"""Of the rows as text, which the database holds."""


class RegionsListParams(ArrangementParams):
    pass


class RegionRow(Output):
    signs: str
    """A sign for each hyperplane as given: + where a·x > b, and - where a·x < b."""
    point: list[Exact]
    """Strictly inside the region."""
    bounded: bool
    """Relative to the span of the normals."""


class RegionsListResult(Output):
    regions: Count
    """The number of rows."""
    bounded_regions: Count
    rank: int
    dimension: int
    hyperplanes: int
    variables: list[str] | None
    """The coordinates of each point, if they have names."""


class RegionsList(Kind[RegionsListParams]):
    """Lists an arrangement's regions as rows: each one's signs and an exact point inside it."""

    name = "regions.list"
    params = RegionsListParams
    results = (RegionsListResult,)
    rows = (RegionRow,)
    examples = {
        "The four functions of the simplest perceptron": {"equations": ["0 = θ", "w = θ"]},
        "The seven regions of a triangle": {"hyperplanes": [[1, 0, 0], [0, 1, 0], [1, 1, 1]]},
    }

    def cost(self, params: RegionsListParams, inputs: Inputs) -> float:
        if not params.arrangement.is_rational:
            raise Refusal(
                "a region's point is listed in fractions, so irrational coefficients are refused; "
                "regions.count counts these regions exactly"
            )
        factors = factorise(params.arrangement, prove=False)
        counter = RestrictionCount(factors)
        cost = ListingCost(params.arrangement, factors, counter.rough_regions())
        if (gigabytes := cost.regions * cost.row_characters / 1e9) > MAX_GIGABYTES:
            raise Refusal(
                f"this has about {cost.regions:.3g} regions, whose rows would fill "
                f"{gigabytes:.3g} GB, and the limit is {MAX_GIGABYTES} GB; regions.count counts "
                "them without listing them"
            )
        return preparation_seconds(params.arrangement, factors) + cost.seconds

    def as_run(self, params: Json, result: Json) -> Json:
        return as_run(params, result)

    def reusable(self, params: RegionsListParams) -> bool:
        return True

    def run(self, params: RegionsListParams, context: Context) -> RegionsListResult:
        arrangement = params.arrangement
        # Counting first is quick beside listing, and checks it by a different method.
        factors = factorise(arrangement, context.report)
        whitney = RestrictionCount(factors).whole(context).whitney
        total, listed, bounded = sum(whitney), 0, 0
        for rows in region_rows(arrangement, context.report):
            context.emit(rows)
            listed, bounded = listed + len(rows), bounded + sum(row["bounded"] for row in rows)
            context.report(min(listed / total, 1))
        if listed != total:
            raise ArithmeticError(f"{listed} regions were listed, but {total} were counted")
        return RegionsListResult(
            regions=listed,
            bounded_regions=bounded,
            rank=len(whitney) - 1,
            dimension=arrangement.dimension,
            hyperplanes=len(arrangement.rows),
            variables=arrangement.variables,
        )


KIND = RegionsList()
