"""How far a job has come, how long it still needs, and why it is not running."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Select, Text, bindparam, func, select, tuple_

from store.database import Now
from store.tables import UNFINISHED, Job, Step, Worker

COUNTED_AHEAD = 1000


def _count(rows: Select[*tuple[Any, ...]], name: str) -> Any:
    return select(func.count()).select_from(rows.subquery()).scalar_subquery().label(name)


_LANE, _IS_HELD = bindparam("lane", type_=Text), Step.lease_until.is_not(None)
_IS_AHEAD = tuple_(Job.turn, Job.seq) < tuple_(bindparam("turn"), bindparam("seq"))
_AHEAD = select(Job.seq).where(Job.lane == _LANE, Job.turn.is_not(None), _IS_AHEAD)
_LANE_OF_STEP = select(Job.lane).where(Job.seq == Step.job_seq).scalar_subquery()
_LANE_STATE = select(
    _count(select(Worker.id).where(Worker.lane == _LANE, Worker.alive_until >= Now()), "workers"),
    _count(select(Step.job_seq).where(_IS_HELD, _LANE_OF_STEP == _LANE).distinct(), "running"),
    _count(_AHEAD.limit(COUNTED_AHEAD), "ahead"),
)
_HELD = select(
    Step.job_seq, Step.phase, Step.seconds, Step.progress, (Now() - Step.claimed_at).label("age")
).where(_IS_HELD)


def add_to(connection: Connection, jobs: list[dict[str, Any]]) -> None:
    """Set `progress`, `seconds_left` and `queued_because` on rows of jobs."""
    held, lanes = defaultdict(list), {}
    if any(job["status"] == "running" for job in jobs):
        for step in connection.execute(_HELD):
            held[step.job_seq].append(step)
    for job in jobs:
        steps = held[job["seq"]]
        under_way = sum(step.progress * step.seconds for step in steps)
        job.update(progress=_progress(job, under_way), seconds_left=None, queued_because=None)
        if job["status"] not in UNFINISHED:
            continue
        if job["lane"] not in lanes:
            asked = {"lane": job["lane"], "turn": job["turn"] or 0, "seq": job["seq"]}
            lanes[job["lane"]] = connection.execute(_LANE_STATE, asked).one()
        lane = lanes[job["lane"]]
        if not steps and (job["status"] == "queued" or not lane.workers):
            job["queued_because"] = _reason(job["lane"], lane, knows_place=len(jobs) == 1)
        elif lane.workers:
            job["seconds_left"] = _seconds_left(
                job, steps, lane.workers / max(lane.running + (not steps), 1)
            )


def _progress(job: dict[str, Any], under_way: float) -> float:
    if job["status"] == "succeeded":
        return 1.0
    return float(min((job["done_seconds"] + under_way) / (job["planned_seconds"] or 1), 0.999))


def _seconds_left(job: dict[str, Any], steps: list[Any], fair_share: float) -> float:
    """Finished shards show how the plan's seconds compare with real ones."""
    if steps and steps[0].phase == "start" and steps[0].progress > 0:
        return float(round(steps[0].age * (1 / steps[0].progress - 1), 1))
    pace = job["shard_wall_seconds"] / job["done_seconds"] if job["done_seconds"] else 1.0
    left = (job["planned_seconds"] - job["done_seconds"]) * pace
    left -= sum(min(step.age, step.seconds * pace) for step in steps)
    # With no turn it has no steps for more workers than it holds now.
    workers = fair_share if job["turn"] is not None else max(len(steps), 1)
    return float(round(max(left, 0) / workers, 1))


def _reason(name: str, lane: Any, *, knows_place: bool) -> str:
    if not lane.workers:
        return f"no worker is serving the {name} lane; start one with `linsep worker`"
    if knows_place and lane.ahead:
        many = f"{lane.ahead} or more" if lane.ahead == COUNTED_AHEAD else str(lane.ahead)
        return f"waiting for its turn in the {name} lane; jobs ahead of it: {many}"
    if knows_place and not lane.running:
        return f"next in the {name} lane; a worker has yet to pick it up"
    return f"waiting for a free worker in the {name} lane"
