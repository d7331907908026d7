"""Figures for monitoring. Each reads only unfinished or recent rows."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from store import workers
from store.completion import GRADE_KIND
from store.database import Database, Now
from store.tables import UNFINISHED, Job, Key, Step

RECENT_JOBS = 1000
LONGEST_LINES = 100


@dataclass(frozen=True)
class Statistics:
    unfinished: list[Any]
    """For each lane and status: `jobs`, and the `age` of the oldest."""
    leases: list[Any]
    """For each lane: how many are `held`, and the `age` of the oldest."""
    grades: list[Any]
    """The same as `unfinished`, for grading alone."""
    workers: dict[str, int]
    recent: list[Any]
    """For each of the newest jobs that have ended: `lane`, `status`, `waited` and `ran`."""


def gather(database: Database) -> Statistics:
    oldest_job, oldest_lease = Now() - func.min(Job.created_at), Now() - func.min(Step.claimed_at)
    unfinished = (
        select(Job.lane, Job.status, func.count().label("jobs"), oldest_job.label("age"))
        .where(Job.status.in_(UNFINISHED))
        .group_by(Job.lane, Job.status)
    )
    leases = (
        select(Job.lane, func.count().label("held"), oldest_lease.label("age"))
        .join(Step)
        .where(Step.lease_until.is_not(None))
        .group_by(Job.lane)
    )
    waited, ran = Job.started_at - Job.created_at, Job.finished_at - Job.started_at
    recent = (
        select(Job.lane, Job.status, waited.label("waited"), ran.label("ran"))
        .where(ran.is_not(None))
        .order_by(Job.seq.desc())
        .limit(RECENT_JOBS)
    )
    with database.read() as connection:
        return Statistics(
            list(connection.execute(unfinished)),
            list(connection.execute(leases)),
            list(connection.execute(unfinished.where(Job.kind == GRADE_KIND))),
            workers.alive(connection),
            list(connection.execute(recent)),
        )


def longest_lines(database: Database) -> list[dict[str, Any]]:
    """Whose unfinished jobs these are, hidden ones included."""
    line = (Job.lane, Job.key_id, Key.name.label("key_name"), Job.party, Job.kind)
    query = select(
        *line, func.count().label("jobs"), (Now() - func.min(Job.created_at)).label("age")
    )
    query = query.join_from(Job, Key).where(Job.status.in_(UNFINISHED)).group_by(*line)
    with database.read() as connection:
        found = connection.execute(query.order_by(func.count().desc()).limit(LONGEST_LINES))
        return list(map(dict, found.mappings()))
