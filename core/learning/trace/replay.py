"""The perceptron rule from its start to its stop."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Literal, NamedTuple

from core.learning.trace.problem import Problem
from core.learning.trace.rule import Outcome, Weights, apply_rule, predict, rate_at
from core.networks.numbers import Rational
from core.values import Output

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
            rows = self._rows_of_pass()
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

    def _rows_of_pass(self) -> Sequence[int]:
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
