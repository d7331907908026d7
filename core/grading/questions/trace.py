"""`trace`: a run of the perceptron rule."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Literal, Self

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.data.cells import text_of
from core.data.inline import RawCell
from core.data.source import DatasetSource, ExactDataset
from core.grading import display, forms, lists, reading, spelling
from core.grading.examples import exact_rows, written_out
from core.grading.failures import Failure
from core.grading.question import BIAS, RIGHT, ZERO, Question, Verdict, hint_at
from core.grading.questions import trace_sentences
from core.grading.questions.trace_credit import Row, Run, agrees, credit, outcome_of, row_of
from core.learning.perceptron.rule import TraceConventions, TraceStart, Weights
from core.learning.perceptron.trace import Problem, Replay, both_classes, listed_classes, pose
from linsep.codec import Json

MAX_STEPS = 20_000
_NO_PREDICTION = ("none", "tie", "?")
_NO_CELL = ("-", "n/a")
_LABELS = {
    "weights": "Weights",
    "score": "Score",
    "predicted": "Predicted class",
    "mistake": "Mistake",
    "final": "Final weights",
    "updates": "Number of updates",
    "passes": "Number of passes",
    "converged": "Converged",
}


class TraceQuestion(Question):
    """The table or the outcome of a run of the perceptron rule."""

    answer_format = (
        'an object with what `ask` lists: "steps" is a list of rows, each an object with the '
        '`columns`; "weights" and "final" list the bias first, with a list for each class if '
        "each has its own"
    )
    public = ("dataset", "classes", "start", "ask", "columns", "conventions")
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
    classes: list[RawCell] | None = Field(None, min_length=2, max_length=100)
    """The labels in the order of their vectors, with any that no row has. For one vector, the
    negative and the positive."""
    start: TraceStart = TraceStart()
    ask: list[Literal["steps", "final", "updates", "passes", "converged"]] = Field(
        ["steps"], min_length=1
    )
    columns: list[Literal["score", "predicted", "mistake", "weights"]] = Field(
        ["weights"], min_length=1
    )
    max_rows: int = Field(100, ge=1, le=2000)
    """A longer table counts as unsolvable, so that no variant is much longer than another."""
    partial_credit: bool = True
    conventions: TraceConventions = TraceConventions()

    def settle(self, context: Context) -> Self:
        settled = self.changed(dataset=written_out(self.dataset, context, exact=True))
        rows, outcome = settled._truth
        if outcome["length"] > MAX_STEPS or len(rows) > self.max_rows:
            message = f"the run has over {self.max_rows} rows to list or {MAX_STEPS:,} steps"
            raise Refusal(f"{message}; set conventions.max_passes, or raise max_rows")
        return settled

    @cached_property
    def _data(self) -> ExactDataset:
        return exact_rows(self.dataset, any_classes=True)

    @cached_property
    def _problem(self) -> Problem:
        data, classes = self._data, listed_classes(self._data.classes, self.classes)
        labels = data.positive if len(classes) == 1 else list(map(classes.index, data.labels))
        return pose(data.rows, labels, classes, self.conventions, self.start)

    @cached_property
    def _classes(self) -> list[str]:
        classes = listed_classes(self._data.classes, self.classes)
        coding = self._problem.conventions.labels
        names = both_classes(classes, bool(self._problem.labels[0]), coding)
        return ["other" if name is None else text_of(name) for name in names]

    @cached_property
    def _truth(self) -> Run:
        replay = Replay(self._problem)
        steps = list(islice(replay, MAX_STEPS + 1))
        shown = (step for step in steps if step.outcome.mistake or self.conventions.show == "all")
        listed = islice(shown, (self.max_rows + 1) * ("steps" in self.ask))
        rows = [row_of(step, self._problem) for step in listed]
        return Run(rows, outcome_of(replay) | {"length": len(steps)})

    def solve(self, context: Context) -> Json:
        rows, outcome = self._truth
        table = [{name: self._plain(name, row[name]) for name in self.columns} for row in rows]
        return {n: table if n == "steps" else self._plain(n, outcome[n]) for n in self.ask}

    def _plain(self, name: str, cell: Json) -> Json:
        """As a student would write it: a single vector or score stands by itself."""
        if name == "predicted":
            return _NO_PREDICTION[0] if cell is None else self._classes[cell]
        if not isinstance(cell, Sequence):
            return cell
        parts = [list(part) if isinstance(part, tuple) else part for part in cell]
        return parts[0] if len(parts) == 1 else parts

    def derived(self, context: Context) -> dict[str, Json]:
        """The conventions, with each `auto` decided."""
        decided = self._problem.conventions
        written = spelling.as_written(
            self.conventions.model_dump(exclude_none=True), self._written.get("conventions")
        )
        return {"conventions": written | {"labels": decided.labels, "vectors": decided.vectors}}

    def subject(self, shown: Json) -> list[display.Block]:
        spelled, start = spelling.speller(shown["start"]), self._problem.start
        named = ["Class"] * (len(start) > 1)
        rows = [[self._classes[n]] * len(named) + [*map(spelled, v)] for n, v in enumerate(start)]
        table = display.Table(caption="Starting weights", columns=named + self._entries, rows=rows)
        return [*display.data_and_plot(shown["dataset"], self._data.rows), table]

    def rules(self, shown: Json) -> list[str]:
        return [
            *trace_sentences.of_rule(self._problem, self._classes, shown["conventions"]),
            *trace_sentences.of_run(self._problem, self._truth.ends["passes"]),
            *trace_sentences.of_answer(self._problem.conventions, self.ask, self.columns),
        ]

    @property
    def _entries(self) -> list[str]:
        return ["bias"] * (self.conventions.bias != "none") + [f.name for f in self._data.features]

    def form(self, context: Context) -> list[forms.FormField]:
        table = forms.TableField(
            label="Steps", path=["steps"], columns=[*map(self._cell, self.columns)]
        )
        return [table if name == "steps" else self._cell(name) for name in self.ask]

    def _cell(self, name: str) -> forms.Cell:
        label, is_one = _LABELS[name], len(self._problem.start) == 1
        if name in ("weights", "final") and is_one:
            return forms.Vector(label=label, path=[name], entries=self._entries)
        if name in ("weights", "final"):
            return forms.Matrix(label=label, path=[name], rows=self._classes, columns=self._entries)
        if name == "score" and not is_one:
            return forms.Vector(label="Scores", path=[name], entries=self._classes)
        if name == "predicted":
            ties = is_one and self.conventions.on_zero == "mistake"
            options = forms.options([*self._classes, *_NO_PREDICTION[:ties]])
            return forms.Choices(label=label, path=[name], options=options)
        if name in ("mistake", "converged"):
            return forms.yes_or_no(label, [name])
        return forms.Number(label=label, path=[name], whole=name != "score")

    def read(self, answer: Json, context: Context) -> list[Run]:
        """Its readings: a first row that has the starting weights may be a step, or no step."""
        if isinstance(answer := reading.structure(answer), list):
            answer = {"steps" if "steps" in self.ask else "final": answer}
        given = dict(reading.parts(answer, self.ask))
        listed = reading.table_rows(given.pop("steps", []), "steps")
        ends = {name: self._read_cell(name, value, name) for name, value in given.items()}
        # A table that has the start and every step has one row too many, at one end.
        spare = -1 if self.conventions.record == "before" else 0
        if listed and self._has_only_weights(listed[spare][1]):
            field, row = listed.pop(spare)
            weights = self._read_cell("weights", self._cells(row, field)["weights"], field)
            if spare == 0 and weights != self._problem.start:
                raise Refusal("needs every column, unless it has the starting weights", field)
            if spare == -1 and ends.setdefault("final", weights) != weights:
                raise Refusal("needs every column, unless it has the final weights", field)
        rows = [self._read_row(row, field) for field, row in listed]
        has_start = len(rows) > 1 and rows[0].get("weights") == self._problem.start
        return [Run(rows, ends), *[Run(rows[1:] if spare == 0 else rows[:-1], ends)] * has_start]

    def _has_only_weights(self, row: Json) -> bool:
        if len(self.columns) == 1 or "weights" not in self.columns:
            return False
        return list(self._cells(row, "steps", dashes=False)) == ["weights"]

    def _cells(self, row: Json, field: str, *, dashes: bool = True) -> Row:
        if self._is_in_order(row):
            row = dict(zip(self.columns, row, strict=True))
        if not isinstance(row, dict) and not (isinstance(row, str) and ": " in row):
            return {"weights" if "weights" in self.columns else self.columns[0]: row}
        cells = reading.fields(row, field, [], self.columns)
        return {n: c for n, c in cells.items() if dashes or reading.folded(str(c)) not in _NO_CELL}

    def _is_in_order(self, row: Json) -> bool:
        """Whether it lists a cell for each column, and so is not just the weights."""
        if not isinstance(row, list) or not 1 < len(row) == len(self.columns):
            return False
        if "weights" not in self.columns:
            return True
        weights = row[self.columns.index("weights")]
        if not isinstance(weights, list):
            return False
        return len(self._problem.start) == 1 or any(isinstance(each, list) for each in weights)

    def _read_row(self, row: Json, field: str) -> Row:
        cells = reading.fields(self._cells(row, field), field, self.columns)
        return {
            name: self._read_cell(name, cells[name], f"{field}.{name}") for name in self.columns
        }

    def _read_cell(self, name: str, cell: Json, field: str) -> Json:
        start = self._problem.start
        if name in ("weights", "final"):
            return tuple(map(tuple, lists.matrix(cell, field, len(start), len(start[0]))))
        if name == "score" and len(start) == 1 and not isinstance(cell, list):
            return (reading.number(cell, field),)
        if name == "score":
            return tuple(lists.vector(cell, field, len(start)))
        if name == "predicted":
            text = reading.folded(str(cell))
            is_none = text in (*_NO_PREDICTION, "0") and self.conventions.on_zero == "mistake"
            if is_none and text not in map(reading.folded, self._classes):
                return None
            return reading.one_of(cell, self._classes, field)
        is_truth = name in ("mistake", "converged")
        return reading.yes_or_no(cell, field) if is_truth else reading.whole_number(cell, field)

    def judge(self, given: list[Run], context: Context) -> Verdict:
        lists_before, last = self.conventions.record == "before", given[0].rows[-1:]
        if lists_before and [row.get("weights") for row in last] != [self._truth.ends["final"]]:
            given = given[:1]  # only the final weights may follow the last step
        if any(self._first_difference(run) is None for run in given):
            return RIGHT
        best, share, remarks = 0, Fraction(0), ""
        if self.partial_credit:
            credits = [credit(self._problem, run, self._truth, context.report) for run in given]
            best = max(range(len(given)), key=lambda at: credits[at].share)
            share = credits[best].share
            remarks = " Later rows are marked from your own weights." * credits[best].followed
        skipped = best > 0 and not lists_before
        reason, path = self._first_difference(given[best], skipped) or ("", None)
        reason += " The starting row is not counted." * skipped + remarks
        return Verdict(share, reason, Failure(path=path))

    def hint(self, answer: Json, given: list[Run], context: Context) -> str | None:
        """Only for the table as it stands: losing a row must not make it fit other conventions."""
        for words, other in self.under_other_conventions:
            with suppress(Refusal):
                if other._first_difference(given[0]) is None:
                    return hint_at(words)
        return None

    def _first_difference(
        self, given: Run, skipped: int = 0
    ) -> tuple[str, forms.Path | None] | None:
        """In words, and as a place in an answer whose first `skipped` rows are not in the run."""
        true_rows, truth = self._truth
        for number, (row, true) in enumerate(zip_longest(given.rows, true_rows), 1):
            if row is None or true is None:
                return f"The run {'goes on' if true else 'has ended'} after row {number - 1}.", None
            if not agrees(row, true):
                name = next(name for name in self.columns if row[name] != true[name])
                cell, at = self._weight(row[name], true[name]) if name == "weights" else (name, [])
                path: forms.Path = ["steps", number - 1 + skipped, name, *at]
                return f"The first cell that differs is in row {number}: {cell}.", path
        for end, value in given.ends.items():
            if value != truth[end]:
                cell, at = self._weight(value, truth[end]) if end == "final" else ("", [])
                return f"The value of `{end}` is wrong{cell and f', first in {cell}'}.", [end, *at]
        return None

    def _weight(self, given: Weights, true: Weights) -> tuple[str, list[int]]:
        """The name and the indices of the first that differs."""
        pairs = enumerate(zip(chain(*given), chain(*true), strict=True))
        vector, index = divmod(next(at for at, (a, b) in pairs if a != b), len(true[0]))
        place = index + (self.conventions.bias == "none")
        name = f"weight {place}" if place else "the bias"
        if len(true) == 1:
            return name, [index]
        return f"{name} of vector {vector + 1}", [vector, index]
