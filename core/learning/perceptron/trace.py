"""The perceptron rule from its start to its stop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from random import Random
from typing import Any, Literal, NamedTuple

from core.base.errors import Refusal
from core.base.values import Output
from core.data.cells import quoted
from core.data.dataset import Label, check_two_classes, labels_from_json
from core.exact.rationals import Rational, common_denominator, plain
from core.learning.perceptron.rule import (
    Outcome,
    TraceConventions,
    TraceStart,
    Vector,
    Weights,
    apply_rule,
    predict,
    rate_at,
)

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


def listed_classes(found: Sequence[Label], listed: Sequence[Any] | None) -> Sequence[Label]:
    """The data set's classes, or those that the user lists, among which may be some with no row."""
    if not found:
        raise Refusal("the labels are measurements, and a perceptron needs classes", "dataset")
    if listed is None:
        return found
    classes = labels_from_json(listed)
    if None in listed or len(set(classes)) < len(classes) or set(found) - set(classes):
        raise Refusal(f"list each label once; the data set has {quoted(found)}", "classes")
    return classes


def both_classes(classes: Sequence[Label], is_positive: bool, coding: str) -> list[Label | None]:
    """A lone class with its opposite, which is None unless it has an evident name."""
    names: list[Label | None] = list(classes)
    if len(classes) == 1:
        opposites: dict[Label, Label] = {0: 1, -1: 1, 1: -1 if coding == "-1/1" else 0}
        [lone] = classes
        names.insert(not is_positive, not lone if isinstance(lone, bool) else opposites.get(lone))
    return names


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


Reason = Literal[
    "clean_pass",
    "clean_streak",
    "all_correct",
    "unchanged_error",
    "cycle",
    "max_passes",
    "max_steps",
    "max_updates",
]


class Step(NamedTuple):
    number: int
    in_pass: int
    """Steps and passes count from 1."""
    row: int
    rate: Rational
    before: Weights
    outcome: Outcome


class TraceCycle(Output):
    """The same weights begin two passes, so the mistakes between them repeat for ever."""

    first_pass: int
    passes: int
    updates: int
    """In one turn of the cycle."""


class Replay:
    """Iterate over it once for every step, shown or not. Its attributes then tell the end."""

    def __init__(self, problem: Problem, report: Callable[[], None] = lambda: None) -> None:
        self.problem, self.conventions, self._report = problem, problem.conventions, report
        self.weights = problem.start
        self.steps = self.updates = self._streak = 0
        self.mistakes_per_pass: list[int] = []
        self.cycle: TraceCycle | None = None
        self.stopped: Reason = "max_passes"
        self._random = Random(self.conventions.seed)
        self._began: dict[Weights, int] = {}

    def __iter__(self) -> Iterator[Step]:
        stop = self.conventions.stop
        reason: Reason | None = "all_correct" if stop == "all_correct" and self.fits() else None
        self._note_cycle()
        while reason is None:
            self.mistakes_per_pass.append(0)
            rows = self.next_order()
            for taken, row in enumerate(rows, 1):
                step = self._take(row)
                yield step
                restarts = step.outcome.mistake and self.conventions.order == "first_misclassified"
                ends_pass = restarts or taken == len(rows)
                reason = self._goal_after_step(len(rows))
                reason = reason or (self._after_pass() if ends_pass else None) or self._limit()
                if reason or ends_pass:
                    break
        self.stopped = reason

    def misclassified(self) -> Iterator[int]:
        """The rows that the present weights get wrong."""
        rows, labels = self.problem.rows, self.problem.labels
        for index, (row, label) in enumerate(zip(rows, labels, strict=True)):
            self._report()
            if predict(self.conventions, self.weights, row, label)[1] != label:
                yield index

    def fits(self) -> bool:
        return next(self.misclassified(), None) is None

    def next_order(self) -> Sequence[int]:
        """The rows of one more pass."""
        order, count = self.conventions.order, len(self.problem.rows)
        if isinstance(order, list):
            return order
        # Of Python's generator, only random() is promised to stay the same between versions.
        if order == "random":
            return sorted(range(count), key=lambda _: self._random.random())
        if order == "sampled":
            return [int(self._random.random() * count) for _ in range(count)]
        first = self.conventions.first_row
        return [*range(first, count), *range(first)] if first else range(count)

    def _take(self, row: int) -> Step:
        self._report()
        problem, before, passes = self.problem, self.weights, len(self.mistakes_per_pass)
        rate = rate_at(self.conventions, steps=self.steps, updates=self.updates, passes=passes - 1)
        outcome = apply_rule(self.conventions, before, problem.rows[row], problem.labels[row], rate)
        self.weights = outcome.weights
        self.steps += 1
        self.updates += outcome.mistake
        self.mistakes_per_pass[-1] += outcome.mistake
        self._streak = 0 if outcome.mistake else self._streak + 1
        return Step(self.steps, passes, row, rate, before, outcome)

    @property
    def _is_random(self) -> bool:
        return self.conventions.order in ("random", "sampled")

    def _goal_after_step(self, pass_length: int) -> Reason | None:
        stop = self.conventions.stop
        if stop == "all_correct" and not self._streak and self.fits():
            return stop
        if stop == "clean_streak" and self._streak >= pass_length and self._missed_nothing():
            return stop
        return None

    def _missed_nothing(self) -> bool:
        """Right answers in a random order may have skipped a row that is wrong."""
        return not self._is_random or self.fits()

    def _after_pass(self) -> Reason | None:
        stop, mistakes = self.conventions.stop, self.mistakes_per_pass
        self._note_cycle()
        if stop != "limit":
            if not mistakes[-1] and self._missed_nothing():
                return "clean_pass"
            if stop == "unchanged_error" and mistakes[-2:-1] == mistakes[-1:]:
                return stop
            if self.cycle:
                return "cycle"
        return "max_passes" if len(mistakes) >= self.conventions.max_passes else None

    def _limit(self) -> Reason | None:
        if self.updates == self.conventions.max_updates:
            return "max_updates"
        return "max_steps" if self.steps >= self.conventions.max_steps else None

    def _note_cycle(self) -> None:
        """Equal weights prove a cycle only if every pass has the same order and the same rate."""
        if self.cycle or self.conventions.decay or self._is_random:
            return
        done = len(self.mistakes_per_pass)
        first = self._began.setdefault(self.weights, done)
        if first < done and self.mistakes_per_pass[-1]:
            updates = sum(self.mistakes_per_pass[first:])
            self.cycle = TraceCycle(first_pass=first + 1, passes=done - first, updates=updates)
