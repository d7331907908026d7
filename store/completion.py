"""Writes a job's grade and webhook messages in the transaction that ends it, and so only once."""

from typing import Any

from sqlalchemy import Connection, bindparam, exists, select, update

from linsep.codec import Json
from store.database import Now
from store.grading.tables import Assignment, Grade, Submission
from store.tables import Job, Status
from store.webhooks import deliveries
from store.webhooks.tables import Webhook

GRADE_KIND = "grade"
KEPT_SECONDS = 300
"""An ended grading job stays this long, for the metrics."""

_WRITE = (
    update(Grade)
    .where(Grade.job_id == bindparam("job"), Grade.graded_at.is_(None))
    .values(graded_at=Now())
    .returning(Grade.submission_seq, Grade.number, Grade.version)
)
_THIS = Submission.seq == bindparam("submission")
_COUNT = update(Submission).where(_THIS)
_ABOUT = select(Submission.id, Submission.student, Assignment.id).join(Assignment).where(_THIS)
_EXPIRE = update(Job).where(Job.id == bindparam("job")).values(expires_at=Now() + KEPT_SECONDS)

ENDING_JOB = select(
    Job.id,
    Job.key_id,
    Job.lane,
    Job.kind,
    Job.expires_at,
    exists().where(Webhook.key_id == Job.key_id).label("is_watched"),
)
"""These are read along with the job's lock, so an ordinary job ends with no further query."""


def record(connection: Connection, job: Any, status: Status, result: Json, error: Json) -> None:
    """`job` is a row of `ENDING_JOB`."""
    if job.kind == GRADE_KIND:
        _record_grade(connection, job, result, error)
    elif job.is_watched and job.expires_at is None:
        data = {"job_id": job.id, "kind": job.kind, "status": status, "error": error}
        deliveries.announce(connection, job.key_id, "job.finished", data)


def record_reused(connection: Connection, job_ids: list[str]) -> None:
    """For jobs that have succeeded as soon as they are stored."""
    if job_ids:
        for job in connection.execute(ENDING_JOB.where(Job.id.in_(job_ids))).all():
            record(connection, job, "succeeded", None, None)


def _record_grade(connection: Connection, job: Any, marking: Json, error: Json) -> None:
    """`marking` is the job's result, or None if it failed."""
    connection.execute(_EXPIRE, {"job": job.id})
    status = marking["status"] if marking else "error"
    # A cause may quote an answer, and PostgreSQL refuses NUL.
    cause = error and error["detail"].replace("\0", "")
    outcome = {"job": job.id, "status": status, "marking": marking, "error": cause}
    if (grade := connection.execute(_WRITE, outcome).first()) is None:
        return
    this = {"submission": grade.submission_seq}
    # A regrade may use an attempt that an error had handed back, but a failed one frees none.
    if grade.number == 1 or status != "error":
        marks = marking["marks"] if marking else []
        counted = [m["id"] for m in marks if m["status"] == "graded" and not m["carried"]]
        connection.execute(_COUNT, this | {"counted": counted})
    if job.is_watched:
        submission_id, student, assignment_id = connection.execute(_ABOUT, this).one()
        about = {"submission_id": submission_id, "assignment_id": assignment_id, "student": student}
        scores = {name: marking and marking[name] for name in ("score", "max_score")}
        data = about | {"version": grade.version, "status": status} | scores
        deliveries.announce(connection, job.key_id, "grade.finished", data)
