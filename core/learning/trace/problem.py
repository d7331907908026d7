"""A trace's examples, conventions and starting weights, checked against each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

from core.errors import Refusal
from core.learning.data.cells import quoted
from core.learning.data.target import Label, check_two_classes
from core.learning.trace.conventions import TraceConventions, TraceStart
from core.learning.trace.rule import Vector, Weights
from core.networks.numbers import Rational, common_denominator, plain

_SIGNED = ({"-1", "1"}, {"-1", "+1"}, {"-", "+"})


@dataclass(frozen=True)
class Problem:
    rows: Sequence[Vector]
    labels: Sequence[int]
    """Each row's class as an index. With one vector, 1 is the positive class."""
    conventions: TraceConventions
    """With nothing left on `auto`."""
    start: Weights


def pose(
    rows: Sequence[Sequence[Rational]],
    labels: Sequence[int],
    classes: Sequence[Label],
    conventions: TraceConventions,
    start: TraceStart | None = None,
) -> Problem:
    """`labels` are indices into `classes`. Raises `Refusal` if the parts do not fit."""
    settled = settle(conventions, classes, len(rows))
    weights = starting_weights(start or TraceStart(), settled, len(rows[0]), len(classes))
    # Every weight and score is made of these, so no sum can outgrow a few such denominators.
    common_denominator(chain(*rows), "dataset")
    common_denominator(chain(*weights), "start")
    return Problem([tuple(map(plain, row)) for row in rows], labels, settled, weights)


def settle(conventions: TraceConventions, classes: Sequence[Label], rows: int) -> TraceConventions:
    """The conventions alone, with each `auto` decided for this data set."""
    chosen = {name: getattr(conventions, name) for name in TraceConventions.model_fields}
    if conventions.vectors == "auto":
        chosen["vectors"] = "per_class" if len(classes) > 2 else "one"
    if conventions.labels == "auto":
        written = {str(label).replace("−", "-") for label in classes}
        is_signed = any(written <= pair for pair in _SIGNED) and written != {"1"}
        chosen["labels"] = "-1/1" if is_signed else "0/1"
    if chosen["vectors"] == "one":
        check_two_classes(classes, "vectors")
    elif len(classes) < 2:
        message = f"a vector for each class needs two classes or more, not just {quoted(classes)}"
        raise Refusal(f"{message}; list them all under `classes`", "vectors")
    _check_order(conventions, rows)
    if (decay := conventions.decay) and decay.form == "geometric" and decay.factor >= 1:
        raise Refusal("a geometric decay needs a factor below 1, such as 0.9", "decay.factor")
    return TraceConventions.model_construct(**chosen)


def starting_weights(
    start: TraceStart, conventions: TraceConventions, features: int, classes: int
) -> Weights:
    """Zero wherever `start` is silent. One bias may stand for every class's."""
    per_class = conventions.vectors == "per_class"
    count = classes if per_class else 1
    nested = [row for row in start.weights or () if isinstance(row, list)]
    flat = [weight for weight in start.weights or () if isinstance(weight, Fraction)]
    rows = [[Fraction(0)] * features] * count if start.weights is None else nested or [flat]
    if len(rows) != count or any(len(row) != features for row in rows):
        shape = f"a list for each of the {classes} classes, with " if per_class else ""
        raise Refusal(
            f"give {shape}one weight for each of the {features} features; "
            "the bias goes in `start.bias`",
            "start.weights",
        )
    biases = start.bias if isinstance(start.bias, list) else [start.bias or Fraction(0)] * count
    if len(biases) != count:
        raise Refusal(f"give one bias for each vector of weights ({count})", "start.bias")
    if conventions.bias != "none":
        rows = [[bias, *row] for bias, row in zip(biases, rows, strict=True)]
    elif any(biases):
        raise Refusal("`bias` is `none`; leave this out, or set `bias`", "start.bias")
    return tuple(tuple(map(plain, row)) for row in rows)


def _check_order(conventions: TraceConventions, rows: int) -> None:
    no_such_row = f"rows are numbered from 0 to {rows - 1}"
    if conventions.first_row >= rows:
        raise Refusal(no_such_row, "first_row")
    if conventions.first_row and conventions.order not in ("listed", "first_misclassified"):
        raise Refusal("applies only to the orders `listed` and `first_misclassified`", "first_row")
    if isinstance(conventions.order, list):
        for index, row in enumerate(conventions.order):
            if row >= rows:
                raise Refusal(no_such_row, f"order[{index}]")
