"""The `threshold.list` job."""

from typing import TYPE_CHECKING

from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Count, Output, Strict
from core.exact.firing import Comparison
from core.jobs.kind import Kind
from linsep.codec import Json

if TYPE_CHECKING:
    from core.threshold.listing import Listed

MAX_FUNCTION_INPUTS = 5
MAX_CLASS_INPUTS = 7
MAX_LEFT_OUT_INPUTS = 3
_ROWS_PER_CHUNK = 2000
_SECONDS_FOR_CLASSES = {6: 0.1, 7: 2.5}
_SECONDS_FOR_FUNCTIONS = {4: 0.03, 5: 1.2}


class ThresholdListParams(Strict):
    n: int = Field(ge=0, le=MAX_CLASS_INPUTS)
    """The number of inputs."""
    classes: bool | None = None
    """List one function per NP class. By default, that is done for more than 5 inputs."""
    comparison: Comparison = ">="
    """A unit fires when w·x >= threshold, or only when w·x > threshold."""

    @property
    def by_class(self) -> bool:
        return self.n > MAX_FUNCTION_INPUTS if self.classes is None else self.classes


class ThresholdFunctionRow(Output):
    truth_table: str
    weights: list[Count]
    """The integers with the least Σ|w|."""
    threshold: Count
    class_size: Count
    """The functions that permuting and negating inputs makes of this one, itself included."""
    representative: str
    """The truth table of the one among them with w1 >= … >= wn >= 0."""


class ThresholdListResult(Output):
    n: int
    classes: bool
    """Whether the job's rows are classes, and not all functions."""
    comparison: Comparison
    rows: int
    functions: Count
    np_classes: Count
    max_weight: Count
    """The largest |w| in the list."""
    max_weight_sum: Count
    """The largest Σ|w| in the list."""
    left_out: list[str] | None
    """In a list of all functions of up to 3 inputs: the truth tables that no unit computes."""


class ThresholdList(Kind[ThresholdListParams]):
    """Lists the functions that one perceptron can compute, with their least weights, as rows."""

    name = "threshold.list"
    params = ThresholdListParams
    results = (ThresholdListResult,)
    rows = (ThresholdFunctionRow,)
    examples = {
        "The four functions of the simplest perceptron": {"n": 1},
        "All functions of 2 inputs but XOR and XNOR": {"n": 2},
        "The classes of 4 inputs": {"n": 4, "classes": True},
    }

    def cost(self, params: ThresholdListParams, inputs: Inputs) -> float:
        if params.n > MAX_FUNCTION_INPUTS and not params.by_class:
            raise Refusal(
                f"all functions are listed for up to {MAX_FUNCTION_INPUTS} inputs; set this to "
                "true for one function per class, or count them with threshold.count",
                "classes",
            )
        seconds = _SECONDS_FOR_CLASSES if params.by_class else _SECONDS_FOR_FUNCTIONS
        return seconds.get(params.n, 0.01)

    def reusable(self, params: ThresholdListParams) -> bool:
        return True

    def run(self, params: ThresholdListParams, context: Context) -> ThresholdListResult:
        from core.threshold import listing

        tables, classes = listing.class_tables(params.n, context.report), []
        for table in tables:
            classes.append(listing.representative(table))
            context.report(0.7 * len(classes) / len(tables))
        listed = classes
        if not params.by_class:
            listed = sorted(member for each in classes for member in listing.members(each))
        for start in range(0, len(listed), _ROWS_PER_CHUNK):
            chunk = listed[start : start + _ROWS_PER_CHUNK]
            context.emit([_row(function, params.comparison) for function in chunk])
            context.report(0.7 + 0.3 * start / len(listed))
        return ThresholdListResult(
            n=params.n,
            classes=params.by_class,
            comparison=params.comparison,
            rows=len(listed),
            functions=sum(each.class_size for each in classes),
            np_classes=len(classes),
            max_weight=max(max(each.weights, default=0) for each in classes),
            max_weight_sum=max(sum(each.weights) for each in classes),
            left_out=_left_out(params, listed),
        )


def _row(function: "Listed", comparison: Comparison) -> dict[str, Json]:
    """A `ThresholdFunctionRow`, without the cost of validating each."""
    return {
        "truth_table": function.truth_table,
        "weights": list(map(str, function.weights)),
        "threshold": str(function.threshold - (comparison == ">")),
        "class_size": str(function.class_size),
        "representative": function.representative,
    }


def _left_out(params: ThresholdListParams, listed: "list[Listed]") -> list[str] | None:
    if params.by_class or params.n > MAX_LEFT_OUT_INPUTS:
        return None
    rows = 1 << params.n
    everything = {f"{number:0{rows}b}" for number in range(1 << rows)}
    return sorted(everything - {function.truth_table for function in listed})


KIND = ThresholdList()
