"""Accepting jobs: all of a request or none, once for each `Idempotency-Key`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

from sqlalchemy import Connection, Double, bindparam, exists, insert, select

from core.base.artifacts import pack
from core.jobs import attachments
from core.jobs.kind import Lane
from linsep.codec import Json
from linsep.codec import fingerprint as fingerprint
from store import completion, disk
from store.database import Database, Now, insert_if_new, new_id
from store.errors import Conflict
from store.scheduling import Line, turns_for
from store.tables import Checkpoint, Job, JobBody, Receipt, Step, Tag

_NOW_IF_REUSED = Now() + bindparam("ends_in", type_=Double)
_ADD_JOBS = (
    insert(Job)
    .values(started_at=_NOW_IF_REUSED, finished_at=_NOW_IF_REUSED)
    .values(expires_at=Now() + bindparam("lifetime", type_=Double))
    .returning(Job.id, Job.seq)
)
_ADD_PARTS = (insert(JobBody), insert(Step), insert(Tag))


@dataclass(frozen=True)
class NewJob:
    kind: str
    version: int
    params: Json
    lane: Lane
    seconds: float
    name: str | None = None
    tags: Sequence[str] = ()
    reusable: bool = False
    fresh: bool = False
    lifetime: float | None = None
    """Hides the job from its key, and has it deleted after this many seconds."""
    party: str = ""
    """Whose turn and queue limit it counts against: one of its key's students, or else the key."""
    digest: str | None = None
    """The fingerprint of a reusable job whose `params` are JSON text already."""
    files: Mapping[str, IO[bytes]] = field(default_factory=dict)
    """What the job reads with `core.jobs.attachments`."""


@dataclass(frozen=True)
class IdempotencyKey:
    """An `Idempotency-Key` and the fingerprint of the request that carried it."""

    token: str
    fingerprint: str


def submit(
    database: Database,
    key_id: str,
    job: NewJob,
    idempotency: IdempotencyKey | None,
    most_queued: int,
) -> str:
    job_id = new_id()
    with database.write() as connection:
        if earlier := made_before(connection, key_id, idempotency, job_id):
            return _unless_deleted(connection, Job.id, earlier, "job")
        add_jobs(connection, key_id, {job_id: job}, most_queued)
    return job_id


def submit_batch(
    database: Database,
    key_id: str,
    jobs: Sequence[NewJob],
    idempotency: IdempotencyKey | None,
    most_queued: int,
) -> str:
    batch_id = new_id()
    with database.write() as connection:
        if earlier := made_before(connection, key_id, idempotency, batch_id):
            return _unless_deleted(connection, Job.batch_id, earlier, "batch")
        add_jobs(connection, key_id, {new_id(): job for job in jobs}, most_queued, batch_id)
    return batch_id


def _unless_deleted(connection: Connection, column: Any, made_id: str, what: str) -> str:
    if connection.scalar(select(exists().where(column == made_id))):
        return made_id
    raise Conflict(
        f"this Idempotency-Key made the {what} {made_id}, which has since been deleted; "
        "send a new one to run it again"
    )


def made_before(
    connection: Connection, key_id: str, idempotency: IdempotencyKey | None, made_id: str
) -> str | None:
    """The id that this request made earlier; or else None, and `made_id` is noted for next time."""
    if idempotency is None:
        return None
    receipt = {"key_id": key_id, "made_id": made_id, **vars(idempotency)}
    noted = insert_if_new(connection, Receipt).values(receipt)
    if connection.scalar(noted.returning(Receipt.made_id)):
        return None
    earlier = connection.execute(
        select(Receipt).filter_by(key_id=key_id, token=idempotency.token)
    ).one()
    if earlier.fingerprint != idempotency.fingerprint:
        raise Conflict("this Idempotency-Key was used for a different request; send a new one")
    return str(earlier.made_id)


def add_jobs(
    connection: Connection,
    key_id: str,
    jobs: dict[str, NewJob],
    most_queued: int,
    batch_id: str | None = None,
) -> None:
    disk.require_room(connection)
    lines = {job_id: Line(key_id, job.party, job.lane) for job_id, job in jobs.items()}
    turns = {
        line: turns_for(connection, line, wanted, most_queued)
        for line, wanted in Counter(lines.values()).items()
    }
    fingerprints = {
        job_id: job.digest or fingerprint([job.kind, job.version, job.params])
        for job_id, job in jobs.items()
        if job.reusable
    }
    wanted = {digest for job_id, digest in fingerprints.items() if not jobs[job_id].fresh}
    finished = {digest: _finished(connection, digest) for digest in sorted(wanted)}
    rows, results = [], {}
    for job_id, job in jobs.items():
        source = None if job.fresh else finished.get(fingerprints.get(job_id, ""))
        results[job_id] = source.result if source else None
        rows.append(
            {
                "id": job_id,
                "key_id": key_id,
                "party": job.party,
                "batch_id": batch_id,
                "name": job.name,
                "kind": job.kind,
                "version": job.version,
                "lane": job.lane,
                "planned_seconds": job.seconds,
                "lifetime": job.lifetime,
                "fingerprint": fingerprints.get(job_id),
                "reused": source is not None,
                "source_seq": source and source.seq,
                "status": "succeeded" if source else "queued",
                "turn": None if source else turns[lines[job_id]],
                "ends_in": 0.0 if source else None,
            }
        )
        turns[lines[job_id]] += 1
    seqs = dict(connection.execute(_ADD_JOBS, rows).all())
    bodies, steps, tags = [], [], []
    for job_id, job in jobs.items():
        of_job = {"job_seq": seqs[job_id]}
        bodies.append({**of_job, "params": job.params, "result": results[job_id]})
        for name, file in job.files.items():
            for piece, arrays in attachments.pieces(name, file):
                row = {**of_job, "name": piece, "arrays": pack(arrays)}
                connection.execute(insert(Checkpoint), row)
        tags += [{**of_job, "tag": tag} for tag in set(job.tags)]
        if results[job_id] is None:
            steps.append({**of_job, "phase": "start", "seconds": job.seconds})
    for statement, values in zip(_ADD_PARTS, (bodies, steps, tags), strict=True):
        if values:
            connection.execute(statement, values)
    completion.record_reused(connection, [job_id for job_id in jobs if results[job_id] is not None])


def _finished(connection: Connection, digest: str) -> Any:
    """A finished job with this fingerprint, locked against deletion until the new one is stored."""
    return connection.execute(
        select(Job.seq, JobBody.result)
        .join(JobBody)
        .where(Job.fingerprint == digest, Job.status == "succeeded", Job.source_seq.is_(None))
        .limit(1)
        .with_for_update(read=True, key_share=True, of=Job)
    ).first()
