"""Finding submissions and their grades."""

from typing import Any

from sqlalchemy import ColumnElement, exists, select, true
from sqlalchemy.orm import aliased

from core.grading.assignment import student_name
from core.grading.marking import Marking
from store.database import Database, Now
from store.errors import Missing
from store.grading.assignments import Found, reached_by
from store.grading.tables import Assignment, Grade, Submission
from store.keys import Caller
from store.paging import Page, newest_first

_later = aliased(Grade)
IS_PRESENT = ~exists().where(
    _later.submission_seq == Grade.submission_seq, _later.number > Grade.number
)
_GRADED = select(
    Submission.id,
    Submission.student,
    Submission.submitted_at,
    Submission.notes,
    Grade.version,
    Grade.job_id,
    Grade.status,
    Grade.graded_at,
    Grade.marking,
    Grade.error,
).join_from(Submission, Grade)
_WHOLE = _GRADED.add_columns(Assignment.id.label("assignment_id"), Assignment.outline)
_WHOLE = _WHOLE.add_columns(Now().label("now")).join_from(Submission, Assignment)


def _own(caller: Caller) -> ColumnElement[bool]:
    return Submission.student == student_name(caller.name) if caller.role == "student" else true()


def grades(database: Database, caller: Caller, submission_id: str) -> list[dict[str, Any]]:
    """Every grade that it has had, the present one first."""
    query = _WHOLE.where(Submission.id == submission_id, reached_by(caller), _own(caller))
    with database.read() as connection:
        if rows := connection.execute(query.order_by(Grade.number.desc())).mappings().all():
            return list(map(dict, rows))
    raise Missing("submission")


def answers(database: Database, caller: Caller, submission_id: str) -> Any:
    query = select(Submission.answers).join(Assignment).where(Submission.id == submission_id)
    with database.read() as connection:
        if (given := connection.scalar(query.where(reached_by(caller), _own(caller)))) is not None:
            return given
    raise Missing("submission")


def page(
    database: Database,
    caller: Caller,
    found: Found,
    student: str | None,
    status: str | None,
    cursor: str | None,
    limit: int,
) -> Page:
    query = _GRADED.where(Submission.assignment_seq == found.seq, IS_PRESENT, _own(caller))
    if student:
        query = query.where(Submission.student == student)
    if status:
        query = query.where(Grade.status == status)
    with database.read() as connection:
        return newest_first(connection, query, Submission.seq, cursor, limit)


def last_queued_job(database: Database, found: Found) -> str | None:
    query = select(Grade.job_id).join(Submission).where(Submission.assignment_seq == found.seq)
    query = query.where(Grade.graded_at.is_(None)).order_by(Grade.seq.desc()).limit(1)
    with database.read() as connection:
        return connection.scalar(query)


def histories(database: Database, found: Found) -> dict[str, list[Marking | None]]:
    query = select(Submission.student, Grade.marking).join_from(Submission, Grade)
    query = query.where(Submission.assignment_seq == found.seq, IS_PRESENT)
    by_student: dict[str, list[Marking | None]] = {}
    with database.read() as connection:
        rows = connection.execute(query.order_by(Submission.submitted_at, Submission.seq))
        for student, marking in rows:
            by_student.setdefault(student, []).append(marking and Marking(**marking))
    return by_student
