"""How far a job has come, how long it still needs, and why it is not running."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import Connection, func, select, tuple_

from store import workers
from store.database import Now
from store.tables import UNFINISHED, Job, Step

COUNTED_AHEAD = 1000


def add(connection: Connection, jobs: list[dict[str, Any]]) -> None:
    """Set `progress`, `seconds_left` and `queued_because` on rows of jobs."""
    for job in jobs:
        job.update(progress=_progress(job, 0.0), seconds_left=None, queued_because=None)
    if not (unfinished := [job for job in jobs if job["status"] in UNFINISHED]):
        return
    held, busy = defaultdict(list), defaultdict(set)
    age = (Now() - Step.claimed_at).label("age")
    query = select(Step.job_seq, Job.lane, Step.phase, Step.seconds, Step.progress, age).join(Job)
    for step in connection.execute(query.where(Step.lease_until.is_not(None))):
        held[step.job_seq].append(step)
        busy[step.lane].add(step.job_seq)
    alive = workers.alive(connection)
    for job in unfinished:
        steps, lane = held[job["seq"]], job["lane"]
        job["progress"] = _progress(job, sum(step.progress * step.seconds for step in steps))
        if not steps and (job["status"] == "queued" or not alive[lane]):
            ahead = _ahead(connection, job) if len(jobs) == 1 else None
            job["queued_because"] = _reason(lane, alive, ahead, bool(busy[lane]))
        elif alive[lane]:
            job["seconds_left"] = _left(job, steps, alive[lane] / len(busy[lane] | {job["seq"]}))


def _progress(job: dict[str, Any], under_way: float) -> float:
    if job["status"] == "succeeded":
        return 1.0
    return float(min((job["done_seconds"] + under_way) / (job["planned_seconds"] or 1), 0.999))


def _left(job: dict[str, Any], steps: list[Any], fair_share: float) -> float:
    """Finished shards show how the plan's seconds compare with real ones."""
    if steps and steps[0].phase == "start" and steps[0].progress > 0:
        return float(round(steps[0].age * (1 / steps[0].progress - 1), 1))
    pace = job["shard_wall_seconds"] / job["done_seconds"] if job["done_seconds"] else 1.0
    left = (job["planned_seconds"] - job["done_seconds"]) * pace
    left -= sum(min(step.age, step.seconds * pace) for step in steps)
    # With no turn it has no steps for more workers than it holds now.
    hands = fair_share if job["turn"] is not None else max(len(steps), 1)
    return float(round(max(left, 0) / hands, 1))


def _ahead(connection: Connection, job: dict[str, Any]) -> int:
    earlier = tuple_(Job.turn, Job.seq) < tuple_(job["turn"] or 0, job["seq"])
    jobs = select(Job.seq).where(Job.lane == job["lane"], Job.turn.is_not(None), earlier)
    counted = select(func.count()).select_from(jobs.limit(COUNTED_AHEAD).subquery())
    return connection.execute(counted).scalar_one()


def _reason(lane: str, alive: Counter[str], ahead: int | None, is_busy: bool) -> str:
    if not alive[lane]:
        return f"no worker is serving the {lane} lane; start one with `linsep worker`"
    if ahead:
        many = f"{ahead} or more" if ahead == COUNTED_AHEAD else str(ahead)
        return f"waiting for its turn in the {lane} lane; jobs ahead of it: {many}"
    if is_busy or ahead is None:
        return f"waiting for a free worker in the {lane} lane"
    return f"next in the {lane} lane; a worker has yet to pick it up"
