"""One step of the perceptron rule, from any weights."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from core.base.values import Strict
from core.exact.firing import CONSTANT_INPUT, BiasSign, OnZero, comparison_of, fires
from core.exact.rationals import Rational, bounded, plain
from core.exact.reader import Exact

MAX_STEPS = 1_000_000


def _positive(number: Fraction) -> Fraction:
    if number <= 0:
        raise ValueError("should be greater than 0")
    return number


Positive = Annotated[Exact, AfterValidator(_positive)]
Limit = Annotated[int, Field(ge=1, le=MAX_STEPS)]
RowList = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=MAX_STEPS)]


class TraceDecay(Strict):
    form: Literal["inverse", "geometric"] = "inverse"
    """The rate after t units of time is rate / (1 + factor · t), or rate · factor^t."""
    factor: Positive = Fraction(1)
    per: Literal["step", "update", "pass"] = "pass"
    """The unit of time."""


class TraceConventions(Strict):
    bias: Literal["none", BiasSign] = "subtracted"
    """The bias weighs a constant input of +1 (`added`) or −1 (`subtracted`)."""
    on_zero: Literal[OnZero, "mistake"] = "fires"
    """What a score of exactly zero predicts. `mistake` is wrong for either class."""
    update: Literal["error", "label"] = "error"
    """`error` adds rate · (y − h) · x. `label` adds rate · y · x on a mistake, with y as ±1."""
    labels: Literal["auto", "0/1", "-1/1"] = "auto"
    """y and h in the `error` update, which `-1/1` doubles. `auto` follows the data set."""
    vectors: Literal["auto", "one", "per_class"] = "auto"
    """`per_class` predicts the class of highest score. `auto` takes it beyond two classes."""
    ties: Literal["first", "last", "mistake"] = "first"
    """Which of the classes with the highest score is predicted."""
    rate: Positive = Fraction(1)
    decay: TraceDecay | None = None
    order: Literal["listed", "first_misclassified", "random", "sampled"] | RowList = "listed"
    """The rows of a pass. A list gives them from 0; `random` shuffles anew for each pass;
    `sampled` draws with replacement; `first_misclassified` ends a pass at its first mistake."""
    first_row: int = Field(default=0, ge=0)
    """Where a `listed` or `first_misclassified` pass begins, from 0. It wraps around."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    stop: Literal["clean_pass", "clean_streak", "all_correct", "unchanged_error", "limit"] = (
        "clean_pass"
    )
    """After a pass with no mistake; after a pass's worth of right answers in a row; as soon as
    the weights fit every row; when two passes in a row make equally many mistakes; or only at a
    limit. All but `limit` also stop at a cycle."""
    max_passes: Limit = 1000
    max_steps: Limit = 100_000
    max_updates: Limit | None = None
    record: Literal["after", "before"] = "after"
    """Whether a step lists the weights from before or after it."""
    show: Literal["all", "mistakes"] = "all"


class TraceStart(Strict):
    weights: list[Exact] | list[list[Exact]] | None = None
    """Without the bias. With a vector for each class, a row for each."""
    bias: Exact | list[Exact] | None = None


Vector = tuple[Rational, ...]
"""The bias first, unless there is none."""
Weights = tuple[Vector, ...]
"""One vector, or one for each class."""

_SHORTEN = "use shorter numbers, no decay, or fewer steps"


class Outcome(NamedTuple):
    scores: Vector
    """One for each vector, before the step."""
    predicted: int | None
    """The index of a class. None where a zero score counts as a mistake."""
    mistake: bool
    weights: Weights
    """After the step."""


def rate_at(conventions: TraceConventions, *, steps: int, updates: int, passes: int) -> Rational:
    """The rate once this many steps, updates and whole passes are done."""
    if (decay := conventions.decay) is None:
        return plain(conventions.rate)
    time = {"step": steps, "update": updates, "pass": passes}[decay.per]
    share = 1 / (1 + decay.factor * time) if decay.form == "inverse" else decay.factor**time
    return bounded(conventions.rate * share, _SHORTEN, "decay")


def predict(
    conventions: TraceConventions, weights: Weights, row: Sequence[Rational], label: int
) -> tuple[Vector, int | None]:
    """The scores and the predicted class. `label` matters only where a tie is a mistake."""
    inputs = _inputs(conventions, row)
    scores = tuple(bounded(sum(map(mul, vector, inputs)), _SHORTEN) for vector in weights)
    if len(weights) == 1:
        if scores[0] == 0 and conventions.on_zero == "mistake":
            return scores, None
        return scores, int(fires(scores[0], comparison_of(conventions.on_zero)))
    highest = max(scores)
    best = [index for index, score in enumerate(scores) if score == highest]
    if conventions.ties == "mistake":
        best.sort(key=lambda index: index == label)
    return scores, best[-1 if conventions.ties == "last" else 0]


def apply_rule(
    conventions: TraceConventions,
    weights: Weights,
    row: Sequence[Rational],
    label: int,
    rate: Rational | None = None,
) -> Outcome:
    """Show the perceptron one row, whose class has the index `label` (of two, 1 is positive).

    On a mistake, one vector moves by ± rate · x, twice that for the `error` update on ±1 labels.
    With a vector for each class, the right one gains rate · x and the predicted one loses it.
    """
    scores, predicted = predict(conventions, weights, row, label)
    if predicted == label:
        return Outcome(scores, predicted, False, weights)
    rate = plain(conventions.rate) if rate is None else rate
    if len(weights) == 1:
        size = 2 * rate if (conventions.update, conventions.labels) == ("error", "-1/1") else rate
        moves: dict[int | None, Rational] = {0: size if label else -size}
    else:
        moves = {label: rate, predicted: -rate}
    inputs = _inputs(conventions, row)
    after = tuple(
        tuple(bounded(w + moves[index] * x, _SHORTEN) for w, x in zip(vector, inputs, strict=True))
        if index in moves
        else vector
        for index, vector in enumerate(weights)
    )
    return Outcome(scores, predicted, True, after)


def _inputs(conventions: TraceConventions, row: Sequence[Rational]) -> Sequence[Rational]:
    return row if conventions.bias == "none" else (CONSTANT_INPUT[conventions.bias], *row)
