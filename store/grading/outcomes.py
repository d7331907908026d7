"""Writes a grade in the transaction that ends its job, and so exactly once."""

from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from linsep.codec import Json
from store.database import Now
from store.grading.tables import Assignment, Grade, Submission
from store.tables import Job
from store.webhooks import deliveries

JOB_KIND = "grade"
KEPT_SECONDS = 300
"""An ended job stays this long, for the metrics."""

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


def record(connection: Connection, job: Any, marking: Json, error: Json) -> None:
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
