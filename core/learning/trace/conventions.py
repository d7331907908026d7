"""Everything on which courses differ when they run the perceptron rule by hand."""

from fractions import Fraction
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from core.values import Exact, Strict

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
    bias: Literal["none", "added", "subtracted"] = "subtracted"
    """The bias weighs a constant input of +1 (`added`) or −1 (`subtracted`)."""
    on_zero: Literal["fires", "silent", "mistake"] = "fires"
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
