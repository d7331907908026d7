"""Figures for monitoring. Each reads only unfinished or recent rows."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from store import workers
from store.database import Database, Now
from store.tables import UNFINISHED, Job, Step

RECENT_JOBS = 1000


@dataclass(frozen=True)
class Statistics:
    unfinished: list[Any]
    """For each lane and status: `jobs`, and the `age` of the oldest."""
    leases: list[Any]
    """For each lane: how many are `held`, and the `age` of the oldest."""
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
            workers.alive(connection),
            list(connection.execute(recent)),
        )
