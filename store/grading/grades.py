"""Writes a grade in the transaction that ends its job, and counts those that still wait."""

from typing import Any

from sqlalchemy import Connection, bindparam, distinct, func, select, update

from core.grading.marking import shortened
from linsep.codec import Json
from store.database import Database, Now
from store.grading import assignments, standings
from store.grading.tables import Assignment, Copy, Course, Grade, Submission
from store.tables import UNFINISHED, Job, JobBody

_ABOUT = (
    select(Submission.seq, Submission.id, Submission.assignment_seq, Submission.counted)
    .add_columns(Assignment.key_id.label("course_id"), Grade.number, Grade.version)
    .add_columns(Grade.job_id, standings.IS_PRESENT.label("is_present"))
    .join_from(Grade, Submission)
    .join(Assignment)
    .where(Grade.job_id == bindparam("job"), Grade.graded_at.is_(None))
)
_WRITE = update(Grade).where(Grade.job_id == bindparam("job")).values(graded_at=Now())
_THIS = Submission.seq == bindparam("submission")
_CHANGE = update(Submission).where(_THIS)
_ANSWERS = select(Submission.answers).where(_THIS).with_for_update(key_share=True)
_LOCK_COPY = (
    select(Copy.student_id)
    .join(Submission, Submission.student == Copy.student_id)
    .where(_THIS, Submission.assignment_seq == Copy.assignment_seq)
    .with_for_update(of=Copy)
)


def record(connection: Connection, job_id: str, marking: Json, error: Json) -> None:
    """`marking` is the job's result, or None if it failed."""
    if (grade := connection.execute(_ABOUT, {"job": job_id}).first()) is None:
        return
    this, student_id = {"submission": grade.seq}, None
    if standings.is_followed(connection, grade.course_id):
        # Asked twice, since a copy that is merged while this waits for it is not found.
        student_id = connection.scalar(_LOCK_COPY, this) or connection.scalar(_LOCK_COPY, this)
    status = marking["status"] if marking else "error"
    # A cause may quote an answer, and PostgreSQL refuses NUL.
    cause = error and error["detail"].replace("\0", "")
    connection.execute(
        _WRITE, {"job": job_id, "status": status, "marking": marking, "error": cause}
    )
    # A regrade may use an attempt that an error had handed back, but a failed one frees none.
    if grade.is_present and (grade.number == 1 or status != "error"):
        _settle(connection, grade, marking["marks"] if marking else [])
    if student_id:
        scores = {name: marking and marking[name] for name in ("score", "max_score")}
        own = {"submission_id": grade.id, "version": grade.version, "status": status} | scores
        found = assignments.by_seq(connection, grade.assignment_seq)
        why: standings.Cause = "submission" if grade.number == 1 else "regrade"
        standings.notice(connection, found, student_id, why, own)


def _settle(connection: Connection, grade: Any, marks: list[Json]) -> None:
    """Hands back the attempts that were not used, and the room that unreadable answers take."""
    this = {"submission": grade.seq}
    counted = [m["id"] for m in marks if m["status"] == "graded" and not m["carried"]]
    changes: dict[str, Json] = {} if set(counted) == set(grade.counted) else {"counted": counted}
    # Not after a regrade, since the next edit may make the answer readable again.
    if grade.number == 1 and (unread := [m["id"] for m in marks if m["status"] == "malformed"]):
        answers = connection.execute(_ANSWERS, this).scalar_one()
        if cut := shortened({name: answers[name] for name in unread if name in answers}):
            changes["answers"] = answers | cut
            job = select(Job.seq).where(Job.id == grade.job_id).scalar_subquery()
            connection.execute(update(JobBody).where(JobBody.job_seq == job).values(params={}))
    if changes:
        connection.execute(_CHANGE, this | changes)


def waiting(database: Database) -> list[dict[str, Any]]:
    """For each course with submissions that wait for a grade, the longest queue first."""
    count = func.count().label("submissions")
    query = (
        select(Course.id.label("course_id"), Course.title, count)
        .add_columns(func.count(distinct(Submission.student)).label("students"))
        .add_columns((Now() - func.min(Job.created_at)).label("oldest_seconds"))
        .select_from(Job)
        .join(Grade, Grade.job_id == Job.id)
        .join(Submission)
        .join(Assignment)
        .join(Course, Course.id == Assignment.key_id)
        .where(Job.status.in_(UNFINISHED))
        .group_by(Course.id, Course.title)
        .order_by(count.desc())
    )
    with database.read() as connection:
        return list(map(dict, connection.execute(query).mappings()))
