"""The life of a step: claimed under a lease, then committed by the token's holder or handed back.

Every transition locks the job's row first, so that two last shards cannot each see the other
unfinished, and no two transactions wait for each other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from core.artifacts import Artifact
from core.jobs.steps import Advance
from linsep.codec import Json
from store import artifacts
from store.database import Database, Now, new_id
from store.tables import Job, JobBody, LedgerEntry, Phase, RowChunk, Status, Step
from store.turns import enqueue, has_free_step, next_turn

MAX_CRASHES = 3
_FREE = {"token": None, "worker_id": None, "claimed_at": None, "lease_until": None, "progress": 0.0}


@dataclass(frozen=True)
class Claim:
    job_seq: int
    job_id: str
    key_id: str
    lane: str
    kind: str
    version: int
    step_id: int
    token: str
    phase: Phase
    definition: Json
    seconds: float

    @property
    def is_held(self) -> ColumnElement[bool]:
        return (Step.id == self.step_id) & (Step.token == self.token)


@dataclass(frozen=True)
class Spent:
    wall_seconds: float
    core_seconds: float


def has_work(database: Database, lane: str) -> bool:
    with database.read() as connection:
        waiting = exists().where(Job.lane == lane, Job.turn.is_not(None))
        return bool(connection.scalar(select(waiting)))


def claim(database: Database, lane: str, worker_id: str, lease_seconds: float) -> Claim | None:
    """Take a step of the job whose turn it is, and send that job to the back of the queue."""
    token = new_id()
    with database.write() as connection:
        job = connection.execute(
            select(Job.seq, Job.id, Job.key_id, Job.lane, Job.kind, Job.version)
            .where(Job.lane == lane, Job.turn.is_not(None))
            .order_by(Job.turn, Job.seq)
            .limit(1)
            .with_for_update(skip_locked=True)
        ).first()
        if job is None:
            return None
        free = select(func.min(Step.id)).where(Step.job_seq == job.seq, Step.token.is_(None))
        step = connection.execute(
            update(Step)
            .where(Step.id == free.scalar_subquery())
            .values(token=token, worker_id=worker_id, attempts=Step.attempts + 1)
            .values(claimed_at=Now(), lease_until=Now() + lease_seconds)
            .returning(Step.id, Step.phase, Step.definition, Step.seconds, Step.attempts)
        ).one()
        more = step.phase == "shard" and has_free_step(connection, job.seq)
        connection.execute(
            update(Job)
            .where(Job.seq == job.seq)
            .values(status="running", started_at=func.coalesce(Job.started_at, Now()))
            .values(turn=next_turn(connection, job.key_id, lane) if more else None)
        )
        if step.phase == "start" and step.attempts > 1:
            connection.execute(delete(RowChunk).where(RowChunk.job_seq == job.seq))
    return Claim(*job, step.id, token, step.phase, step.definition, step.seconds)


def params_of(database: Database, held: Claim) -> Json:
    with database.read() as connection:
        return connection.scalar(select(JobBody.params).where(JobBody.job_seq == held.job_seq))


def renew(database: Database, held: Claim, progress: float, lease_seconds: float) -> bool:
    """Extend the lease. False means that the step must stop: cancelling takes the token away."""
    renewal = update(Step).values(lease_until=Now() + lease_seconds, progress=progress)
    with database.write() as connection:
        return bool(connection.execute(renewal.where(held.is_held)).rowcount)


def still_holds(connection: Connection, held: Claim) -> bool:
    """Once true, it stays so until the transaction ends."""
    _lock(connection, held.job_seq)
    return bool(connection.scalar(select(exists().where(held.is_held))))


def finish(
    database: Database, held: Claim, advance: Advance, models: Mapping[str, Artifact], spent: Spent
) -> bool:
    """Commit a step, unless its token has been taken away."""
    with database.write() as connection:
        _lock(connection, held.job_seq)
        if not connection.execute(delete(Step).where(held.is_held)).rowcount:
            return False
        for model_id, model in models.items():
            artifacts.add(connection, "model", held.key_id, model_id, model)
        if advance.entry:
            entry = {"job_seq": held.job_seq, **asdict(advance.entry)}
            connection.execute(insert(LedgerEntry), entry)
        changes = _accounts(held, advance, spent)
        if advance.result is None:
            _add_next_steps(connection, held, advance)
        else:
            changes |= {"status": "succeeded", "finished_at": Now()}
            body = update(JobBody).where(JobBody.job_seq == held.job_seq)
            connection.execute(body.values(result=advance.result))
        connection.execute(update(Job).where(Job.seq == held.job_seq).values(changes))
    return True


def _accounts(held: Claim, advance: Advance, spent: Spent) -> dict[str, Any]:
    """A step that hands work on replaces its own estimate by that work's, plus what it did."""
    done = held.seconds
    if advance.shards:
        done = spent.core_seconds if advance.entry else 0.0
    added = done + sum(shard.seconds for shard in advance.shards) - held.seconds
    return {
        "planned_seconds": Job.planned_seconds + added,
        "done_seconds": Job.done_seconds + done,
        "shard_wall_seconds": Job.shard_wall_seconds + (spent.wall_seconds if done else 0.0),
        "core_seconds": Job.core_seconds + spent.core_seconds,
    }


def _add_next_steps(connection: Connection, held: Claim, advance: Advance) -> None:
    steps = [{"phase": "shard", **asdict(shard)} for shard in advance.shards]
    if not steps:
        if connection.scalar(select(exists().where(Step.job_seq == held.job_seq))):
            return
        steps = [{"phase": "merge", "seconds": 0.0}]
    connection.execute(insert(Step), [{"job_seq": held.job_seq, **step} for step in steps])
    enqueue(connection, held.job_seq, held.key_id, held.lane)


def fail(database: Database, held: Claim, detail: str, field: str | None = None) -> None:
    with database.write() as connection:
        if still_holds(connection, held):
            halt(connection, held.job_seq, "failed", {"detail": detail, "field": field})


def halt(connection: Connection, job_seq: int, status: Status, error: Json = None) -> None:
    """End a locked job early. Its finished shards stay, and so do its steps, for a retry."""
    ended = update(Job).values(status=status, error=error, turn=None, finished_at=Now())
    connection.execute(ended.where(Job.seq == job_seq))
    held = update(Step).where(Step.job_seq == job_seq, Step.token.is_not(None))
    connection.execute(held.values(_FREE))


def release_expired(database: Database) -> int:
    """Hand back the steps of workers that have gone silent, at no cost to them."""
    return _release(database, Step.lease_until < Now(), crash=None)


def release_workers(database: Database, worker_ids: Sequence[str], crash: str | None = None) -> int:
    """Hand back the steps of workers known to be dead. `crash` says how, if it counts as one."""
    return _release(database, Step.lease_until.is_not(None) & Step.worker_id.in_(worker_ids), crash)


def _release(database: Database, which: ColumnElement[bool], crash: str | None) -> int:
    with database.read() as connection:
        job_seqs = set(connection.scalars(select(Step.job_seq).where(which)))
    released = 0
    for job_seq in job_seqs:
        with database.write() as connection:
            job = _lock(connection, job_seq)
            freed = update(Step).where(Step.job_seq == job_seq, which).values(_FREE)
            freed = freed.values(crashes=Step.crashes + int(crash is not None))
            crashes = connection.scalars(freed.returning(Step.crashes)).all()
            released += len(crashes)
            if crashes and max(crashes) >= MAX_CRASHES:
                detail = (
                    f"its worker died {MAX_CRASHES} times on the same step, last {crash}; "
                    "it may need more memory than the machine has"
                )
                halt(connection, job_seq, "failed", {"detail": detail, "field": None})
            elif crashes:
                enqueue(connection, job_seq, job.key_id, job.lane)
    return released


def _lock(connection: Connection, job_seq: int) -> Any:
    query = select(Job.key_id, Job.lane).where(Job.seq == job_seq)
    return connection.execute(query.with_for_update()).first()
