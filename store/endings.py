"""What else happens in the transaction in which a job ends."""

from typing import Any

from sqlalchemy import Connection, exists, select

from linsep.codec import Json
from store.grading import outcomes
from store.tables import Job, Status
from store.webhooks import deliveries
from store.webhooks.tables import Webhook

FACTS = select(
    Job.id,
    Job.key_id,
    Job.lane,
    Job.kind,
    Job.expires_at,
    exists().where(Webhook.key_id == Job.key_id).label("is_watched"),
)
"""They are read along with the job's lock, so an ordinary job ends with no further query."""


def note(connection: Connection, job: Any, status: Status, result: Json, error: Json) -> None:
    """`job` is a row of `FACTS`."""
    if job.kind == outcomes.JOB_KIND:
        outcomes.record(connection, job, result, error)
    elif job.is_watched and job.expires_at is None:
        data = {"job_id": job.id, "kind": job.kind, "status": status, "error": error}
        deliveries.announce(connection, job.key_id, "job.finished", data)


def note_reused(connection: Connection, job_ids: list[str]) -> None:
    """For jobs that have succeeded as soon as they are stored."""
    if job_ids:
        for job in connection.execute(FACTS.where(Job.id.in_(job_ids))).all():
            note(connection, job, "succeeded", None, None)
