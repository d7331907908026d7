"""One step of the perceptron rule, from any weights."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from core.learning.trace.conventions import TraceConventions
from core.networks.numbers import Rational, bounded, plain

Vector = tuple[Rational, ...]
"""The bias first, unless there is none."""
Weights = tuple[Vector, ...]
"""One vector, or one for each class."""

_SHORTEN = "use shorter numbers, no decay, or fewer steps"
_CONSTANT_INPUT = {"none": (), "added": (1,), "subtracted": (-1,)}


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
    inputs = (*_CONSTANT_INPUT[conventions.bias], *row)
    scores = tuple(bounded(sum(map(mul, vector, inputs)), _SHORTEN) for vector in weights)
    if len(weights) == 1:
        on_zero = {"fires": 1, "silent": 0, "mistake": None}[conventions.on_zero]
        return scores, int(scores[0] > 0) if scores[0] else on_zero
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
    inputs = (*_CONSTANT_INPUT[conventions.bias], *row)
    after = tuple(
        tuple(bounded(w + moves[index] * x, _SHORTEN) for w, x in zip(vector, inputs, strict=True))
        if index in moves
        else vector
        for index, vector in enumerate(weights)
    )
    return Outcome(scores, predicted, True, after)
