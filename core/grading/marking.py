"""Marks one student's answers. No answer's fate touches another's."""

import logging
import unicodedata
from collections import defaultdict
from fractions import Fraction
from typing import Any, Literal

from core.base.context import Context
from core.base.documents import read_document
from core.base.errors import Refusal
from core.base.values import Output, Strict
from core.exact.reader import Exact
from core.grading.assignment import Outline
from core.grading.question import Undecided
from core.grading.questions.catalogue import revive
from linsep import codec
from linsep.codec import Json

MAX_ANSWER_LENGTH = 200_000
"""In characters, for any type but `model`."""
MAX_REASON_LENGTH = 2000
MarkStatus = Literal["graded", "malformed", "unanswered", "error"]
log = logging.getLogger(__name__)


class Task(Strict):
    id: str
    points: Exact
    posed: str = ""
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
    carried: bool = False


class Marking(Output):
    status: Literal["graded", "malformed", "error"]
    score: int | float | None
    max_score: int | float
    penalty: Exact
    marks: list[Mark]


def as_number(score: Fraction) -> float:
    return int(score) if score.denominator == 1 else round(float(score), 6)


def sort_answers(outline: Outline, sent: Json) -> tuple[dict[str, Json], list[str]]:
    """The answers to the assignment's questions, and notes on whatever else was sent."""
    ids = [item.id for item in outline.questions]
    try:
        sent = read_document(sent) if isinstance(sent, bytes) else sent
    except Refusal as refusal:
        return {}, [f"The answers cannot be read: {refusal.message}."]
    if isinstance(sent, dict) and "answers" not in ids and isinstance(sent.get("answers"), dict):
        sent = sent["answers"]
    listing = f"the questions are {', '.join(ids)}."
    if not isinstance(sent, dict) or not sent:
        return {}, [f"Give each answer as `ID: ANSWER`, with a space after the colon; {listing}"]
    sent = _under_ids(sent, ids)
    unknown = ", ".join([repr(name[:40]) for name in sent if name not in ids][:10])
    given = {name: sent[name] for name in ids if not _is_blank(sent.get(name))}
    return given, [f"There is no question {unknown}; {listing}"] if unknown else []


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


def _is_blank(answer: Json) -> bool:
    return answer is None or (isinstance(answer, str) and not answer.strip())


def mark_sheet(sheet: Sheet, context: Context) -> Marking:
    marks = [_mark(task, context) for task in sheet.tasks]
    fresh = {mark.status for mark in marks if not mark.carried or mark.status == "error"}
    status: Any = next((name for name in ("error", "graded") if name in fresh), "malformed")
    total = sum((mark.score or 0 for mark in marks), Fraction(0)) * (1 - sheet.penalty)
    return Marking(
        status=status,
        score=as_number(total) if status == "graded" else None,
        max_score=as_number(sum((task.points for task in sheet.tasks), Fraction(0))),
        penalty=sheet.penalty,
        marks=marks,
    )


def _mark(task: Task, context: Context) -> Mark:
    def mark(status: MarkStatus, credit: Fraction | None, why: str, solution: Json = None) -> Mark:
        return Mark(
            id=task.id,
            status=status,
            score=None if credit is None else credit * task.points,
            points=task.points,
            reason=why[:MAX_REASON_LENGTH].encode(errors="replace").decode(),
            solution=solution,
            carried=task.carried,
        )

    if task.answer is None:
        return mark("unanswered", Fraction(0), "No answer was given.")
    context.report()
    try:
        question = revive(task.posed)
        if not question.takes_long_answers and len(codec.dumps(task.answer)) > MAX_ANSWER_LENGTH:
            raise Refusal(f"may have at most {MAX_ANSWER_LENGTH:,} characters")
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
    return mark("graded", verdict.credit, verdict.reason, solution)
