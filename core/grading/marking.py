"""Marks one student's answers. No answer's fate touches another's."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Output, Strict
from core.exact.reader import Exact
from core.grading import forms, reading
from core.grading.question import Question, Undecided
from core.grading.questions.catalogue import revive
from linsep import codec
from linsep.codec import Json

MAX_ANSWER_LENGTH = 200_000
"""In characters, for any type but `model`."""
MAX_VALUES = 1_000_000
"""In one submission. Parsed, each takes about 100 bytes, however short it is to write."""
MAX_REASON_LENGTH = 2000
KEPT_UNREADABLE = 10_000
"""How many characters of one submission's unreadable answers are stored."""
MarkStatus = Literal["graded", "malformed", "unanswered", "error"]
log = logging.getLogger(__name__)


class Task(Strict):
    id: str
    points: Exact
    posed: str = ""
    earlier: list[str] = []
    """The question as it was posed before edits, where that is still accepted."""
    answer: Any = None
    carried: bool = False


class Sheet(Strict):
    """All that it takes to grade a submission."""

    tasks: list[Task]
    penalty: Exact = Fraction(0)


class Mark(Output):
    id: str
    status: MarkStatus
    score: Exact | None
    """None after a service error."""
    points: Exact
    reason: str
    solution: Any = None
    failure: Any = None
    """The fields of a `Failure`."""
    carried: bool = False

    @property
    def credit(self) -> Fraction:
        return self.score / self.points if self.score else Fraction(0)


class Marking(Output):
    status: Literal["graded", "malformed", "error"]
    score: int | float | None
    max_score: int | float
    penalty: Exact
    marks: list[Mark]

    def with_penalty(self, penalty: Fraction) -> "Marking":
        """As it is once its student's due date has been moved."""
        score = _total(self.marks, penalty) if self.status == "graded" else None
        return self.model_copy(update={"penalty": penalty, "score": score})


class Readability(Output):
    id: str
    status: Literal["readable", "malformed", "unanswered", "error"]
    message: str = ""
    field: int | None = None
    """The index of the form's field at fault, if the fault is in one field."""
    path: forms.Path = []
    """The place of the fault in the answer, which may be one cell of that field."""


def as_number(score: Fraction) -> float:
    return int(score) if score.denominator == 1 else round(float(score), 6)


def _total(marks: list[Mark], penalty: Fraction) -> float:
    return as_number(sum((mark.score or 0 for mark in marks), Fraction(0)) * (1 - penalty))


def sort_answers(ids: list[str], sent: Json) -> tuple[dict[str, Json], list[str]]:
    """The answers to the assignment's questions, and notes on whatever else was sent."""
    try:
        sent = reading.document(sent) if isinstance(sent, bytes) else sent
    except Refusal as refusal:
        return {}, [_storable(f"The answers cannot be read: {refusal.message}.")]
    if isinstance(sent, dict) and "answers" not in ids and isinstance(sent.get("answers"), dict):
        sent = sent["answers"]
    listing = f"the questions are {', '.join(ids)}."
    if not isinstance(sent, dict) or not sent:
        return {}, [f"Give each answer as `ID: ANSWER`, with a space after the colon; {listing}"]
    sent = _under_ids(sent, ids)
    unknown = ", ".join([repr(name[:40]) for name in sent if name not in ids][:10])
    given = {name: sent[name] for name in ids if not reading.is_blank(sent.get(name))}
    return given, [f"There is no question {unknown}; {listing}"] if unknown else []


def has_too_many_values(pieces: Iterable[bytes]) -> bool:
    """Of JSON text, without parsing it. Signs inside strings count too."""
    return sum(piece.count(sign) for piece in pieces for sign in b",[{") > MAX_VALUES


def shortened(unreadable: dict[str, Json]) -> dict[str, Json]:
    """Those of a submission's unreadable answers that are too long to keep, each cut short."""
    texts = {name: codec.dumps(answer) for name, answer in unreadable.items()}
    if sum(map(len, texts.values())) <= KEPT_UNREADABLE:
        return {}
    most = KEPT_UNREADABLE // len(texts)
    return {name: f"(cut short) {text[:most]}" for name, text in texts.items() if len(text) > most}


def _under_ids(sent: dict[str, Json], ids: list[str]) -> dict[str, Json]:
    """An id may be typed in another case, where that leaves no doubt."""
    renamed, meant = dict(sent), defaultdict(list)
    for name in ids:
        meant[_folded(name)].append(name)
    for typed in sent:
        if len(fitting := meant[_folded(typed)]) == 1 and fitting[0] not in renamed:
            renamed[fitting[0]] = renamed.pop(typed)
    return renamed


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _check_length(question: Question, answer: Json) -> None:
    if not question.takes_long_answers and len(codec.dumps(answer)) > MAX_ANSWER_LENGTH:
        raise Refusal(f"may have at most {MAX_ANSWER_LENGTH:,} characters")


def readability(task: Task, context: Context) -> Readability:
    """Whether marking would read the answer. Nothing is judged."""
    if task.answer is None:
        return Readability(id=task.id, status="unanswered")
    faults = []
    for question in map(revive, (task.posed, *task.earlier)):
        context.report()
        try:
            _check_length(question, task.answer)
            fault = question.unreadable(task.answer, context)
        except Refusal as refusal:
            fault = forms.unreadable(refusal, [])
        except Undecided as cause:
            return Readability(id=task.id, status="error", message=str(cause))
        if fault is None:
            return Readability(id=task.id, status="readable")
        faults.append(fault)
    place = faults[0].model_dump(include={"field", "path"})
    return Readability(
        id=task.id, status="malformed", message=_storable(faults[0].message), **place
    )


def _storable(reason: str) -> str:
    """It may quote an answer, with any length and any lone surrogate."""
    return reason[:MAX_REASON_LENGTH].encode(errors="replace").decode()


def mark_sheet(sheet: Sheet, context: Context) -> Marking:
    marks = [_best_mark(task, context) for task in sheet.tasks]
    fresh = {mark.status for mark in marks if not mark.carried or mark.status == "error"}
    status: Any = next((name for name in ("error", "graded") if name in fresh), "malformed")
    return Marking(
        status=status,
        score=_total(marks, sheet.penalty) if status == "graded" else None,
        max_score=as_number(sum((task.points for task in sheet.tasks), Fraction(0))),
        penalty=sheet.penalty,
        marks=marks,
    )


def _best_mark(task: Task, context: Context) -> Mark:
    """The mark for the question as it stands, unless an earlier form of it gives more."""
    best = _mark(task, task.posed, context)
    for posed in task.earlier:
        if best.status == "error" or best.credit == 1:
            break
        mark = _mark(task, posed, context)
        if mark.status == "graded" and (best.status != "graded" or mark.credit > best.credit):
            reason = f"{mark.reason} This is for the question as it was before it was corrected."
            best = mark.model_copy(update={"reason": reason, "failure": None})
    return best


def _mark(task: Task, posed: str, context: Context) -> Mark:
    def mark(status: MarkStatus, credit: Fraction | None, why: str, **more: Json) -> Mark:
        return Mark(
            id=task.id,
            status=status,
            score=None if credit is None else credit * task.points,
            points=task.points,
            reason=_storable(why),
            carried=task.carried,
            **more,
        )

    if task.answer is None:
        return mark("unanswered", Fraction(0), "No answer was given.")
    context.report()
    try:
        question = revive(posed)
        _check_length(question, task.answer)
        verdict = question.grade(task.answer, context)
    except Refusal as refusal:
        cause = ": ".join(filter(None, (refusal.field.lstrip("."), refusal.message)))
        return mark("malformed", Fraction(0), f"This cannot be read, and uses no attempt: {cause}.")
    except Exception as error:
        if not isinstance(error, Undecided):
            log.exception("internal error while grading question %s", task.id)
        cause = str(error) if isinstance(error, Undecided) else "it met an internal error"
        return mark("error", None, f"linsep could not grade this, and no attempt is used: {cause}.")
    solution = question.solution if verdict.credit < 1 else None
    failure = verdict.failure and verdict.failure.model_dump(exclude_none=True)
    return mark(
        "graded", verdict.credit, verdict.reason, solution=solution, failure=failure or None
    )
