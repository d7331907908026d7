"""Finding jobs, and what their owners can do to them."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    bindparam,
    case,
    delete,
    exists,
    func,
    select,
    type_coerce,
    update,
)

from linsep import codec
from store import progress, queue
from store.database import Database, Now, Page, newest_first
from store.errors import Conflict, Missing
from store.keys import Caller
from store.scheduling import enqueue
from store.tables import UNFINISHED, Job, JobBody, JsonText, Key, LedgerEntry, RowChunk, Step, Tag

LISTED_PARAMS_LENGTH = 2000
CANCELLED_AT_ONCE = 1000
_REVOKED = "its key was revoked"
_SMALL_PARAMS = case((func.length(JobBody.params) <= LISTED_PARAMS_LENGTH, JobBody.params))
_TAGS = select(func.aggregate_strings(Tag.tag, "\n")).where(Tag.job_seq == Job.seq).correlate(Job)
_TAGGED = select(Job, _TAGS.scalar_subquery().label("tags")).join(JobBody)
_BRIEF = _TAGGED.add_columns(type_coerce(_SMALL_PARAMS, JsonText).label("params"))
_TEXTS = (type_coerce(part, Text).label(part.key) for part in (JobBody.params, JobBody.result))
_WHOLE = _TAGGED.add_columns(*_TEXTS).where(
    Job.expires_at.is_(None),
    Job.key_id == func.coalesce(bindparam("owner", type_=Text), Job.key_id),
)
_BY_ID = _WHOLE.where(Job.id == bindparam("id"))
_BY_BATCH = _WHOLE.where(Job.batch_id == bindparam("id")).order_by(Job.seq)
_STATUSES = select(Job.id, Job.status).where(Job.id.in_(bindparam("ids", expanding=True)))


def _shown_to(caller: Caller) -> ColumnElement[bool]:
    return caller.sees(Job.key_id) & Job.expires_at.is_(None)


def find(connection: Connection, caller: Caller, job_id: str, *, lock: bool = False) -> Any:
    """The job's own row. Raises `Missing`."""
    query = select(Job).where(Job.id == job_id, _shown_to(caller))
    if job := connection.execute(query.with_for_update() if lock else query).first():
        return job
    raise Missing("job")


def get(database: Database, caller: Caller, job_id: str) -> dict[str, Any]:
    job = get_verbatim(database, caller, job_id)
    return job | {part: job[part] and codec.loads(job[part]) for part in ("params", "result")}


def get_verbatim(database: Database, caller: Caller, job_id: str) -> dict[str, Any]:
    """With its parameters and result as JSON text, which may take seconds to parse."""
    return _whole(database, caller, _BY_ID, job_id, "job")[0]


def of_batch(database: Database, caller: Caller, batch_id: str) -> list[dict[str, Any]]:
    """Each as `get_verbatim` gives it."""
    return _whole(database, caller, _BY_BATCH, batch_id, "batch")


def _whole(
    database: Database, caller: Caller, query: Select[*tuple[Any, ...]], wanted: str, what: str
) -> list[dict[str, Any]]:
    asked = {"id": wanted, "owner": None if caller.role == "admin" else caller.id}
    with database.read() as connection:
        jobs = [dict(job) for job in connection.execute(query, asked).mappings()]
        if not jobs:
            raise Missing(what)
        _describe(connection, jobs)
    return jobs


def page(
    database: Database,
    caller: Caller,
    cursor: str | None,
    limit: int,
    *,
    statuses: Sequence[str] = (),
    kinds: Sequence[str] = (),
    tags: Sequence[str] = (),
    name: str | None = None,
    batch_id: str | None = None,
    created_after: float | None = None,
    created_before: float | None = None,
) -> Page:
    query, seq = _BRIEF.where(_shown_to(caller)), Job.seq
    if statuses:
        query = query.where(Job.status.in_(statuses))
    if kinds:
        query = query.where(Job.kind.in_(kinds))
    if tags:
        # Paging by the tag's own index finds a rare tag without reading every job.
        query, seq = query.join(Tag).where(Tag.tag == tags[0]), Tag.job_seq
    for tag in tags[1:]:
        query = query.where(exists().where(Tag.job_seq == Job.seq, Tag.tag == tag).correlate(Job))
    if name is not None:
        query = query.where(Job.name.icontains(name, autoescape=True))
    if batch_id is not None:
        query = query.where(Job.batch_id == batch_id)
    if created_after is not None:
        query = query.where(Job.created_at > created_after)
    if created_before is not None:
        query = query.where(Job.created_at < created_before)
    with database.read() as connection:
        found = newest_first(connection, query, seq, cursor, limit)
        _describe(connection, found.items)
    return found


def _describe(connection: Connection, jobs: list[dict[str, Any]]) -> None:
    for job in jobs:
        job["tags"] = sorted(job["tags"].split("\n")) if job["tags"] else []
    progress.add_to(connection, jobs)


def unfinished_among(database: Database, job_ids: Collection[str]) -> set[str]:
    with database.read() as connection:
        found = connection.execute(_STATUSES, {"ids": list(job_ids)})
        return {job_id for job_id, status in found if status in UNFINISHED}


def last_unfinished(database: Database, caller: Caller, batch_id: str) -> str | None:
    query = select(Job.id, Job.status).where(Job.batch_id == batch_id, _shown_to(caller))
    with database.read() as connection:
        found = connection.execute(query.order_by(Job.seq.desc())).all()
    return next((job_id for job_id, status in found if status in UNFINISHED), None)


def rename(database: Database, caller: Caller, job_id: str, name: str | None) -> None:
    with database.write() as connection:
        job = find(connection, caller, job_id, lock=True)
        connection.execute(update(Job).where(Job.seq == job.seq).values(name=name))


def cancel(database: Database, caller: Caller, job_id: str) -> None:
    with database.write() as connection:
        job = find(connection, caller, job_id, lock=True)
        if job.status in UNFINISHED:
            queue.halt(connection, job.seq, "cancelled")
        elif job.status != "cancelled":
            raise Conflict(f"the job has already {job.status}, so it cannot be cancelled")


def cancel_revoked(database: Database, within_seconds: float) -> int:
    """Cancel some jobs of the keys that were revoked so recently, and say how many.

    Hidden jobs are spared: grades belong to a course, and the rest end with their requests.
    """
    revoked = select(Key.id).where(Key.revoked_at > Now() - within_seconds)
    theirs = select(Job.seq).where(Job.key_id.in_(revoked), Job.expires_at.is_(None))
    theirs = theirs.where(Job.status.in_(UNFINISHED)).order_by(Job.seq).limit(CANCELLED_AT_ONCE)
    with database.read() as connection:
        if not connection.scalar(revoked.limit(1)) or not connection.scalar(theirs.limit(1)):
            return 0
    with database.write() as connection:
        job_seqs = connection.scalars(theirs.with_for_update()).all()
        queue.halt_silently(connection, job_seqs, "cancelled", {"detail": _REVOKED, "field": None})
    return len(job_seqs)


def retry(database: Database, caller: Caller, job_id: str) -> None:
    with database.write() as connection:
        job = find(connection, caller, job_id, lock=True)
        if job.status not in ("failed", "cancelled"):
            raise Conflict(f"only a failed or cancelled job can be retried; this is {job.status}")
        if connection.scalar(select(Key.revoked_at).where(Key.id == job.key_id)):
            raise Conflict("the job's key has been revoked; submit the job again with another")
        again = update(Job).values(status="queued", error=None, finished_at=None)
        fresh_start = update(Step).where(Step.attempts > 0).values(crashes=0, attempts=1)
        connection.execute(again.where(Job.seq == job.seq))
        connection.execute(fresh_start.filter_by(job_seq=job.seq))
        enqueue(connection, job.seq)


def remove(database: Database, caller: Caller, job_id: str) -> None:
    with database.write() as connection:
        job = find(connection, caller, job_id, lock=True)
        if job.status in UNFINISHED:
            raise Conflict(f"the job is {job.status}; cancel it before deleting it")
        erase(connection, job.seq)


def erase(connection: Connection, job_seq: int) -> None:
    """Delete a locked job. If others reused it, the first of them inherits its rows and ledger."""
    borrowers = Job.source_seq == job_seq
    first = select(Job.seq).where(borrowers).order_by(Job.seq).limit(1)
    heir = connection.scalar(first.with_for_update())
    if heir is not None:
        new_source = case((Job.seq != heir, heir))
        connection.execute(update(Job).where(borrowers).values(source_seq=new_source))
        for table in (LedgerEntry, RowChunk):
            connection.execute(update(table).filter_by(job_seq=job_seq).values(job_seq=heir))
    connection.execute(delete(Job).where(Job.seq == job_seq))


def take_hidden(database: Database, job_id: str) -> Any:
    """The status, lane, result and error of a hidden job, which this deletes."""
    outcome = select(Job.status, Job.lane, JobBody.result, Job.error).join(JobBody)
    with database.write() as connection:
        connection.execute(select(Job.seq).where(Job.id == job_id).with_for_update())
        job = connection.execute(outcome.where(Job.id == job_id)).one()
        connection.execute(delete(Job).where(Job.id == job_id))
    return job


def remove_expired(database: Database) -> None:
    """Delete the hidden jobs that an API process left behind as it died."""
    with database.write() as connection:
        connection.execute(delete(Job).where(Job.expires_at < Now()))
