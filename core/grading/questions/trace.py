"""`trace`: a run of the perceptron rule. After a slip, the student's own weights are followed."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Literal, Self

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.data.source import DatasetSource
from core.grading import reading
from core.grading.examples import exact_rows, written_out
from core.grading.question import BIAS, RIGHT, ZERO, Question, Verdict
from core.learning.perceptron.rule import TraceConventions, TraceStart, Weights
from core.learning.perceptron.trace import Problem, Replay, Step, pose
from linsep.codec import Json

MAX_STEPS = 20_000
Row = dict[str, Json]
"""The cells of one line of the table, by column."""


class TraceQuestion(Question):
    """The table or the outcome of a run of the perceptron rule."""

    answer_format = (
        'an object with what `ask` lists: "steps" is a list of rows, each an object with the '
        '`columns`; "weights" and "final" list the bias first, with a list for each class if '
        "each has its own"
    )
    public = ("dataset", "start", "ask", "columns", "conventions")
    alternatives = {
        "on_zero": {**ZERO, "mistake": "a score of zero always counted as a mistake"},
        "bias": BIAS,
        "update": {"error": "the update were rate·(y − h)·x", "label": "the update were rate·y·x"},
        "labels": {"0/1": "the labels were 0 and 1", "-1/1": "the labels were −1 and 1"},
        "record": {side: f"rows gave the weights {side} each step" for side in ("before", "after")},
        "show": {"all": "every step were listed", "mistakes": "only mistakes were listed"},
        "ties": {end: f"ties went to the {end} class" for end in ("first", "last")},
    }

    type: Literal["trace"]
    dataset: DatasetSource
    start: TraceStart = TraceStart()
    ask: list[Literal["steps", "final", "updates", "passes", "converged"]] = Field(
        ["steps"], min_length=1
    )
    columns: list[Literal["score", "mistake", "weights"]] = Field(["weights"], min_length=1)
    max_rows: int = Field(100, ge=1, le=2000)
    """A longer table counts as unsolvable, so that no variant is much longer than another."""
    partial_credit: bool = True
    conventions: TraceConventions = TraceConventions()

    def settle(self, context: Context) -> Self:
        return self.changed(dataset=written_out(self.dataset, context, exact=True))

    @cached_property
    def _problem(self) -> Problem:
        data = exact_rows(self.dataset, any_classes=True)
        is_one_class = len(data.classes) == 1
        labels = data.positive if is_one_class else list(map(data.classes.index, data.labels))
        return pose(data.rows, labels, data.classes, self.conventions, self.start)

    @cached_property
    def _truth(self) -> tuple[list[Row], Row]:
        replay = Replay(self._problem)
        steps = list(islice(replay, MAX_STEPS + 1))
        rows = [self._row(step) for step in steps if "steps" in self.ask and self._is_shown(step)]
        return rows[: self.max_rows + 1], _outcome(replay) | {"length": len(steps)}

    def solve(self, context: Context) -> Json:
        rows, outcome = self._truth
        if outcome["length"] > MAX_STEPS or len(rows) > self.max_rows:
            message = f"the run has over {self.max_rows} rows to list or {MAX_STEPS:,} steps"
            raise Refusal(f"{message}; set conventions.max_passes, or raise max_rows")
        table = [{name: _plain(row[name]) for name in self.columns} for row in rows]
        return {name: table if name == "steps" else _plain(outcome[name]) for name in self.ask}

    def judge(self, answer: Json, context: Context) -> Verdict:
        if isinstance(answer := reading.structure(answer), list):
            answer = {"steps" if "steps" in self.ask else "final": answer}
        given = reading.fields(answer, "", self.ask)
        listed = reading.items(given.pop("steps", []), "steps")
        rows = [self._read_row(row, f"steps[{index}]") for index, row in enumerate(listed)]
        ends = {name: self._read_cell(name, value, name) for name, value in given.items()}
        true_rows, truth = self._truth
        marks = [self._agrees(row, true) for row, true in zip_longest(rows, true_rows)]
        marks += [value == truth[name] for name, value in ends.items()]
        if all(marks):
            return RIGHT
        reason = self._first_difference(rows, ends)
        if not self.partial_credit:
            return Verdict(Fraction(0), reason)
        credit = Fraction(sum(marks), len(marks))
        if rows and "weights" in self.columns:
            own = self._follow(rows, ends, context)
            if not all(own) and (followed := Fraction(sum(own), len(own))) > credit:
                credit, reason = followed, f"{reason} Later rows are marked from your own weights."
        return Verdict(credit, reason)

    def _follow(self, rows: list[Row], ends: Row, context: Context) -> list[bool]:
        """A row is right if it is the true one, or follows from the student's row before."""
        true_rows, truth = self._truth
        replay, marks = Replay(self._problem, context.report), []
        steps: Iterator[Step] = filter(self._is_shown, replay)
        lists_before, step = self.conventions.record == "before", None
        for index, row in enumerate(rows):
            expected = replay.weights
            if lists_before:
                _adopt(replay, row["weights"], step)
            step = next(steps, None)
            own = step and self._row(step) | ({"weights": expected} if lists_before else {})
            true = true_rows[index] if index < len(true_rows) else None
            marks.append(self._agrees(row, own) or self._agrees(row, true))
            if not lists_before:
                _adopt(replay, row["weights"], step)
        if next(steps, None):
            marks += [False] * max(len(true_rows) - len(rows), 1)
        outcome = _outcome(replay)
        return marks + [value in (truth[name], outcome[name]) for name, value in ends.items()]

    def _first_difference(self, rows: list[Row], ends: Row) -> str:
        true_rows, truth = self._truth
        for number, (row, true) in enumerate(zip_longest(rows, true_rows), 1):
            if row is None or true is None:
                return f"The run {'goes on' if true else 'has ended'} after row {number - 1}."
            for column in self.columns:
                if (given := row[column]) != true[column]:
                    cell = self._weight_name(given, true[column]) if column == "weights" else column
                    return f"The first cell that differs is in row {number}: {cell}."
        name = next(name for name, value in ends.items() if value != truth[name])
        cell = f", first in {self._weight_name(ends[name], truth[name])}" if name == "final" else ""
        return f"The value of `{name}` is wrong{cell}."

    def _weight_name(self, given: Weights, true: Weights) -> str:
        pairs = enumerate(zip(chain(*given), chain(*true), strict=True))
        vector, place = divmod(next(at for at, (a, b) in pairs if a != b), len(true[0]))
        place += self.conventions.bias == "none"
        name = f"weight {place}" if place else "the bias"
        return name if len(true) == 1 else f"{name} of vector {vector + 1}"

    def _is_shown(self, step: Step) -> bool:
        return step.outcome.mistake or self.conventions.show == "all"

    def _row(self, step: Step) -> Row:
        weights = step.before if self.conventions.record == "before" else step.outcome.weights
        return {"score": step.outcome.scores, "mistake": step.outcome.mistake, "weights": weights}

    def _agrees(self, row: Row | None, other: Row | None) -> bool:
        return bool(row and other and all(row[name] == other[name] for name in self.columns))

    def _read_row(self, row: Json, field: str) -> Row:
        if len(self.columns) == 1 and not isinstance(row, dict):
            row = {self.columns[0]: row}
        cells = reading.fields(row, field, self.columns)
        return {name: self._read_cell(name, cells[name], f"{field}.{name}") for name in cells}

    def _read_cell(self, name: str, cell: Json, field: str) -> Json:
        start = self._problem.start
        if name in ("weights", "final"):
            return tuple(map(tuple, reading.matrix(cell, field, len(start), len(start[0]))))
        if name == "score":
            is_one = len(start) == 1 and not isinstance(cell, list)
            return tuple(reading.vector([cell] if is_one else cell, field, len(start)))
        is_truth = name in ("mistake", "converged")
        return reading.yes_or_no(cell, field) if is_truth else reading.whole_number(cell, field)


def _adopt(replay: Replay, weights: Weights, last: Step | None) -> None:
    """Go on from the student's weights, counting an update where they made one."""
    if last and weights != replay.weights:
        extra = (weights != last.before) - (replay.weights != last.before)
        replay.updates += extra
        replay.mistakes_per_pass[-1] += extra
    replay.weights = weights


def _outcome(replay: Replay) -> Row:
    counts = {"updates": replay.updates, "passes": len(replay.mistakes_per_pass)}
    return counts | {"final": replay.weights, "converged": replay.fits()}


def _plain(cell: Json) -> Json:
    """As a student would write it: a single vector or score stands by itself."""
    if not isinstance(cell, Sequence):
        return cell
    parts = [list(part) if isinstance(part, tuple) else part for part in cell]
    return parts[0] if len(parts) == 1 else parts
