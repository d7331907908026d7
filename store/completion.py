"""Writes a job's grade and webhook messages in the transaction that ends it, and so only once."""

from typing import Any

from sqlalchemy import Connection, bindparam, exists, select, update

from linsep.codec import Json
from store.database import Now
from store.grading import grades
from store.tables import Job, Status
from store.webhooks import deliveries
from store.webhooks.tables import Webhook

GRADE_KIND = "grade"
KEPT_SECONDS = 300
"""An ended grading job stays this long, for the metrics."""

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
        connection.execute(_EXPIRE, {"job": job.id})
        grades.record(connection, job.id, result, error)
    elif job.is_watched and job.expires_at is None:
        data = {"job_id": job.id, "kind": job.kind, "status": status, "error": error}
        deliveries.announce(connection, job.key_id, "job.finished", data)


def record_reused(connection: Connection, job_ids: list[str]) -> None:
    """For jobs that have succeeded as soon as they are stored."""
    if job_ids:
        for job in connection.execute(ENDING_JOB.where(Job.id.in_(job_ids))).all():
            record(connection, job, "succeeded", None, None)
