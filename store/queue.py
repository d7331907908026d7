"""The life of a step: claimed under a lease, then committed by the token's holder.

Every transition locks the job's row first, so that two last shards cannot each see the other
unfinished, and no two transactions wait for each other.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import (
    BigInteger,
    Connection,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    type_coerce,
    update,
)

from core.base.artifacts import ArtifactType, Packed
from core.jobs.steps import Advance
from linsep.codec import Json
from store import artifacts, completion
from store.database import Database, Now, new_id
from store.scheduling import enqueue, has_free_step
from store.tables import Checkpoint, Job, JobBody, LedgerEntry, Phase, RowChunk, Status, Step

Artifacts = Mapping[tuple[ArtifactType, str], Packed]
INTERNAL_ERROR = "linsep met an internal error"
"""How the cause of a failure begins if it is no fault of the job's."""
FREE = {"token": None, "worker_id": None, "claimed_at": None, "lease_until": None, "progress": 0.0}

# Every job runs these, and building a statement costs more than running it.
_JOB = bindparam("job", type_=BigInteger)
_HELD = (Step.id == bindparam("step")) & (Step.token == bindparam("held"))
_WAITING = (Job.lane == bindparam("wanted"), Job.turn.is_not(None))
_HAS_WORK = select(Job.seq).where(*_WAITING).limit(1)
_NEXT_JOB = select(Job.seq).where(*_WAITING).order_by(Job.turn, Job.seq).limit(1).correlate(None)
_RUN_NEXT_JOB = (
    update(Job)
    .where(Job.seq == _NEXT_JOB.with_for_update(skip_locked=True).scalar_subquery())
    .values(status="running", turn=None, started_at=func.coalesce(Job.started_at, Now()))
    .returning(Job.seq, Job.id, Job.key_id, Job.lane, Job.kind, Job.version, Job.core_seconds)
)
_PARAMS = select(type_coerce(JobBody.params, Text)).where(JobBody.job_seq == _JOB)
_FREE_STEPS = select(Step.id).where(Step.job_seq == _JOB, Step.token.is_(None))
# Newest first, so that the parts of a shard are counted before another shard is split.
_FIRST_FREE = _FREE_STEPS.order_by(Step.id.desc())
_TAKE_STEP = (
    update(Step)
    .where(Step.id == _FIRST_FREE.limit(1).scalar_subquery())
    .values(attempts=Step.attempts + 1, claimed_at=Now(), lease_until=Now() + bindparam("lease"))
    .returning(Step.attempts, _PARAMS.scalar_subquery())
    .returning(Step.id, Step.phase, Step.definition, Step.seconds)
)
_LOCK = completion.ENDING_JOB.where(Job.seq == _JOB).with_for_update(of=Job)
_DROP_STEP = delete(Step).where(_HELD)
_SET_RESULT = update(JobBody).where(JobBody.job_seq == _JOB)
_ACCOUNT = (
    update(Job)
    .where(Job.seq == _JOB)
    .values(
        planned_seconds=Job.planned_seconds + bindparam("added"),
        done_seconds=Job.done_seconds + bindparam("done"),
        shard_wall_seconds=Job.shard_wall_seconds + bindparam("wall"),
        core_seconds=Job.core_seconds + bindparam("core"),
    )
)
_FORGET_PLAN = update(Job).where(Job.seq == _JOB).values(planned_seconds=Job.done_seconds)
_SUCCEED = _ACCOUNT.values(status="succeeded", finished_at=Now())


@dataclass(frozen=True)
class Claim:
    job_seq: int
    job_id: str
    key_id: str
    lane: str
    kind: str
    version: int
    core_seconds: float
    """What the job has used so far."""
    params_text: str
    step_id: int
    phase: Phase
    definition: Json
    seconds: float
    token: str

    @property
    def proof(self) -> dict[str, Any]:
        return {"step": self.step_id, "held": self.token}


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    core_seconds: float


def has_work(database: Database, lane: str) -> bool:
    with database.read() as connection:
        return connection.scalar(_HAS_WORK, {"wanted": lane}) is not None


def claim(database: Database, lane: str, worker_id: str, lease_seconds: float) -> Claim | None:
    """Take a step of the job whose turn it is, and send that job to the back of the queue."""
    token = new_id()
    # If a power cut undoes a claim, the step is free again, and the old token commits nothing.
    with database.write(durable=False) as connection:
        if (job := connection.execute(_RUN_NEXT_JOB, {"wanted": lane}).first()) is None:
            return None
        taken = {"job": job.seq, "token": token, "worker_id": worker_id, "lease": lease_seconds}
        step = connection.execute(_TAKE_STEP, taken).one()
        if step.phase == "shard" and has_free_step(connection, job.seq):
            enqueue(connection, job.seq)
        if step.phase == "start" and step.attempts > 1:
            connection.execute(delete(RowChunk).where(RowChunk.job_seq == job.seq))
    fields: list[Any] = [*job, *step[1:], token]
    return Claim(*fields)


def renew(database: Database, held: Claim, progress: float, lease_seconds: float) -> bool:
    """Extend the lease. False means that the step must stop: cancelling takes the token away."""
    renewal = update(Step).values(lease_until=Now() + lease_seconds, progress=progress)
    with database.write(durable=False) as connection:
        return bool(connection.execute(renewal.where(_HELD), held.proof).rowcount)


def still_holds(connection: Connection, held: Claim) -> bool:
    """Once true, it stays so until the transaction ends."""
    lock(connection, held.job_seq)
    return bool(connection.scalar(select(exists().where(_HELD)), held.proof))


def finish(
    database: Database, held: Claim, advance: Advance, made: Artifacts, usage: Usage
) -> bool:
    """Commit a step, unless its token has been taken away."""
    with database.write() as connection:
        job = lock(connection, held.job_seq)
        if not connection.execute(_DROP_STEP, held.proof).rowcount:
            return False
        for (artifact_type, artifact_id), artifact in made.items():
            artifacts.add(connection, artifact_type, held.key_id, artifact_id, artifact)
        if advance.entry:
            entry = {"job_seq": held.job_seq, **asdict(advance.entry)}
            connection.execute(insert(LedgerEntry), entry)
        if held.phase == "merge" and advance.shards:
            connection.execute(_FORGET_PLAN, {"job": held.job_seq})  # a new round brings its own
        if held.phase != "start" and advance.result is not None:
            connection.execute(delete(Checkpoint).where(Checkpoint.job_seq == held.job_seq))
        if advance.result is None:
            _add_next_steps(connection, held, advance)
            connection.execute(_ACCOUNT, _accounts(held, advance, usage))
        else:
            connection.execute(_SET_RESULT, {"job": held.job_seq, "result": advance.result})
            connection.execute(_SUCCEED, _accounts(held, advance, usage))
            completion.record(connection, job, "succeeded", advance.result, None)
    return True


def _accounts(held: Claim, advance: Advance, usage: Usage) -> dict[str, Any]:
    """A step that hands work on replaces its own estimate by that work's, plus what it did."""
    done = held.seconds
    if advance.shards:
        done = usage.core_seconds if advance.entry else 0.0
    handed_on = sum(shard.seconds for shard in advance.shards) + advance.later_seconds
    return {
        "job": held.job_seq,
        "added": done + handed_on - held.seconds,
        "done": done,
        "wall": usage.wall_seconds if done else 0.0,
        "core": usage.core_seconds,
    }


def _add_next_steps(connection: Connection, held: Claim, advance: Advance) -> None:
    steps = [{"phase": "shard", **asdict(shard)} for shard in reversed(advance.shards)]
    if not steps:
        if connection.scalar(select(exists().where(Step.job_seq == held.job_seq))):
            return
        steps = [{"phase": "merge", "seconds": 0.0}]
    connection.execute(insert(Step), [{"job_seq": held.job_seq, **step} for step in steps])
    enqueue(connection, held.job_seq)


def fail(database: Database, held: Claim, detail: str, field: str | None = None) -> None:
    with database.write() as connection:
        if still_holds(connection, held):
            halt(connection, held.job_seq, "failed", {"detail": detail, "field": field})


def halt(connection: Connection, job_seq: int, status: Status, error: Json = None) -> None:
    """End a locked job early. Its finished shards stay, and so do its steps, for a retry."""
    halt_silently(connection, [job_seq], status, error)
    completion.record(connection, lock(connection, job_seq), status, None, error)


def halt_silently(
    connection: Connection, job_seqs: Collection[int], status: Status, error: Json
) -> None:
    """As `halt`, for jobs with no grade to write and no webhook to tell."""
    ended = update(Job).values(status=status, error=error, turn=None, finished_at=Now())
    connection.execute(ended.where(Job.seq.in_(job_seqs)))
    held = update(Step).where(Step.job_seq.in_(job_seqs), Step.token.is_not(None))
    connection.execute(held.values(FREE))


def lock(connection: Connection, job_seq: int) -> Any:
    """The job's row of `completion.ENDING_JOB`, or None if it has been deleted."""
    return connection.execute(_LOCK, {"job": job_seq}).first()
