"""Which workers are alive, and handing back the steps of those that are not."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, delete, false, insert, select, update

from store import queue
from store.database import Database, Now
from store.scheduling import enqueue, move_to_slow_lane
from store.tables import Step, Worker

MAX_CRASHES = 3
MAX_SILENCES = 20
"""A step is blamed for lost leases only when it has gone round many workers."""


def announce(database: Database, lanes: Mapping[str, str], seconds: float) -> None:
    """Vouch for workers, given by id with their lanes, for this long."""
    with database.write() as connection:
        connection.execute(
            delete(Worker).where(Worker.id.in_(lanes) | (Worker.alive_until < Now()))
        )
        if lanes:
            rows = [{"id": worker_id, "lane": lane} for worker_id, lane in lanes.items()]
            connection.execute(insert(Worker).values(alive_until=Now() + seconds), rows)


def withdraw(database: Database, worker_ids: Collection[str]) -> None:
    with database.write() as connection:
        connection.execute(delete(Worker).where(Worker.id.in_(worker_ids)))


def alive(connection: Connection) -> Counter[str]:
    """The number of workers in each lane."""
    return Counter(connection.scalars(select(Worker.lane).where(Worker.alive_until >= Now())))


def on_host(database: Database, host: str) -> int:
    with database.read() as connection:
        living = select(Worker.id).where(Worker.alive_until >= Now())
        return len(connection.scalars(living.where(Worker.id.endswith(f"@{host}"))).all())


def busy(database: Database) -> set[str | None]:
    with database.read() as connection:
        return set(connection.scalars(select(Step.worker_id).where(Step.lease_until.is_not(None))))


def release_expired(database: Database) -> int:
    verdict = f"it was started {MAX_SILENCES} times, and its worker stopped answering again"
    return _release(database, Step.lease_until < Now(), Step.attempts >= MAX_SILENCES, verdict)


def release_workers(database: Database, worker_ids: Sequence[str], crash: str | None = None) -> int:
    """For workers known to be dead. `crash` says how, if that counts against the step."""
    verdict = (
        f"its worker died {MAX_CRASHES} times on the same step, last {crash}; "
        "it may need more memory than the machine has"
    )
    theirs = Step.lease_until.is_not(None) & Step.worker_id.in_(worker_ids)
    return _release(database, theirs, Step.crashes >= MAX_CRASHES, verdict, int(crash is not None))


def release_overrun(database: Database, *, token: str = "", worker_id: str = "") -> int:
    """Send the job of a step that has overrun the quick lane to a slow one, to start it again."""
    holder = (Step.token == token) | (Step.worker_id == worker_id)
    return _release(database, Step.lease_until.is_not(None) & holder, false(), "", is_slow=True)


def _release(
    database: Database,
    which: ColumnElement[bool],
    is_hopeless: ColumnElement[bool],
    verdict: str,
    crashes: int = 0,
    is_slow: bool = False,
) -> int:
    with database.read() as connection:
        job_seqs = set(connection.scalars(select(Step.job_seq).where(which)))
    freeing = update(Step).where(which).values({**queue.FREE, "crashes": Step.crashes + crashes})
    released = 0
    for job_seq in job_seqs:
        with database.write() as connection:
            queue.lock(connection, job_seq)
            freed = connection.scalars(
                freeing.filter_by(job_seq=job_seq).returning(is_hopeless)
            ).all()
            if any(freed):
                queue.halt(connection, job_seq, "failed", {"detail": verdict, "field": None})
            elif freed:
                if is_slow:
                    move_to_slow_lane(connection, job_seq)
                enqueue(connection, job_seq)
            released += len(freed)
    return released
