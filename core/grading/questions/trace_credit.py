"""Partial credit for a trace. After a slip, the student's own weights are followed.

A row that changes no weight can be copied from the one above, and from weights that fit the data
every row does. So such rows count only beside enough right updates.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, zip_longest
from typing import NamedTuple

from core.grading.credit import beyond_guessing
from core.learning.perceptron.rule import Weights
from core.learning.perceptron.trace import Problem, Replay, Step
from linsep.codec import Json

Row = dict[str, Json]
"""The cells of one line of the table, by column."""


class Run(NamedTuple):
    """A table, and the values that are asked for at its end."""

    rows: list[Row]
    ends: Row


class Credit(NamedTuple):
    share: Fraction
    followed: bool = False
    """Whether some rows are right only from the student's own weights."""


def shown_steps(replay: Replay) -> Iterator[Step]:
    return (step for step in replay if step.outcome.mistake or replay.conventions.show == "all")


def row_of(step: Step, problem: Problem) -> Row:
    outcome, lists_before = step.outcome, problem.conventions.record == "before"
    cells = {"score": outcome.scores, "predicted": outcome.predicted, "mistake": outcome.mistake}
    return cells | {"weights": step.before if lists_before else outcome.weights}


def outcome_of(replay: Replay) -> Row:
    counts = {"updates": replay.updates, "passes": len(replay.mistakes_per_pass)}
    return counts | {"final": replay.weights, "converged": replay.fits()}


def agrees(row: Row | None, other: Row | None) -> bool:
    return bool(row and other and all(cell == other[name] for name, cell in row.items()))


def credit(problem: Problem, given: Run, truth: Run, report: Callable[[], None]) -> Credit:
    """For an answer that is not wholly right. Each row and each end is worth the same."""
    true = [agrees(*pair) for pair in zip_longest(given.rows, truth.rows)]
    true_ends = {name: value == truth.ends[name] for name, value in given.ends.items()}
    total = len(true) + len(true_ends)
    found = {
        name for name, right in true_ends.items() if right and _takes_work(name, problem, truth)
    }
    if not given.rows or "weights" not in given.rows[0]:
        rows = _rows_beyond_guessing(given.rows, truth.rows, true) * len(true)
        return Credit((rows + (sum(true_ends.values()) if rows or found else 0)) / total)

    own, own_ends = _follow(problem, given, truth, report)
    changes, true_changes = _changes(problem, given), _changes(problem, truth)
    updates = [
        at
        for at, changed in enumerate(changes[:-1])
        if changed and (own[at] or (true[at] and true_changes[at]))
    ]
    has_final = "final" in given.ends
    ends_in_update = has_final and changes[-1] and own_ends["final"]
    right_updates = len(updates) + ends_in_update
    needed = sum(true_changes[:-1]) + (has_final and true_changes[-1])
    marks = [a or (at < len(given.rows) and true[at]) for at, a in enumerate(own)]
    marks += [own_ends[name] or true_ends[name] for name in given.ends]
    plain = Fraction(sum(true) + sum(true_ends.values()), total)
    followed = Fraction(sum(marks), len(marks)) if not all(marks) else plain
    if right_updates >= max(needed / 2, marks.count(False), 1):
        return Credit(max(plain, followed), followed > plain)

    if len({tuple(row.items()) for row in given.rows}) == 1 < len(given.rows):
        return Credit(Fraction(0))
    last = max(updates, default=-1)
    earned = set(updates) | {
        at
        for at, row in enumerate(given.rows)
        if true[at] and (at < last or any(row.get("score", ())))
    }
    return Credit(Fraction(len(earned) + len(found), max(total, len(marks))))


def _takes_work(end: str, problem: Problem, truth: Run) -> bool:
    """Not if it is a yes or no, or can be copied from the question."""
    value, limits = truth.ends[end], problem.conventions
    if end == "final":
        return value != problem.start and any(map(any, value))
    stated = limits.max_passes if end == "passes" else limits.max_updates
    return end != "converged" and value not in (0, stated)


def _changes(problem: Problem, run: Run) -> list[bool]:
    """For each row, and last for the end, whether its weights differ from those before."""
    weights = [problem.start, *(row["weights"] for row in run.rows)]
    return [a != b for a, b in pairwise([*weights, run.ends.get("final", weights[-1])])]


def _rows_beyond_guessing(rows: list[Row], true_rows: list[Row], marks: list[bool]) -> Fraction:
    """Of a table without weights. A blind answer repeats one row, or predicts each label."""
    if len({tuple(row.items()) for row in rows}) < 2:
        return Fraction(0)
    repeats = Counter(tuple(row[name] for name in rows[0]) for row in true_rows)
    guessed = max((times for times in repeats.values() if times > 1), default=0)
    if "score" not in rows[0]:
        mistakes = sum(row["mistake"] for row in true_rows)
        guessed = max(guessed, mistakes, len(true_rows) - mistakes)
    return beyond_guessing(sum(marks), guessed, len(marks))


def _follow(
    problem: Problem, given: Run, truth: Run, report: Callable[[], None]
) -> tuple[Sequence[bool], dict[str, bool]]:
    """Which rows and ends follow from the student's row before. Rows left out are wrong."""
    replay, marks = Replay(problem, report), []
    steps = shown_steps(replay)
    lists_before, step = problem.conventions.record == "before", None
    for row in given.rows:
        expected = {"weights": replay.weights} if lists_before else {}
        if lists_before:
            _adopt(replay, row["weights"], step)
        step = next(steps, None)
        marks.append(agrees(row, step and row_of(step, problem) | expected))
        if not lists_before:
            _adopt(replay, row["weights"], step)
    if next(steps, None):
        marks += [False] * max(len(truth.rows) - len(given.rows), 1)
    outcome = outcome_of(replay)
    return marks, {name: value == outcome[name] for name, value in given.ends.items()}


def _adopt(replay: Replay, weights: Weights, last: Step | None) -> None:
    """Go on from the student's weights, counting an update where they made one."""
    if last and weights != replay.weights:
        extra = (weights != last.before) - (replay.weights != last.before)
        replay.updates += extra
        replay.mistakes_per_pass[-1] += extra
    replay.weights = weights
