"""The order of a lane's queue, which is fair: keys take turns, and so do the jobs of one key."""

from sqlalchemy import Connection, bindparam, exists, func, select, update

from store.errors import QueueFull
from store.tables import Job, Step

_IN_LANE = (Job.lane == bindparam("lane"), Job.turn.is_not(None))
_ENDS = select(
    select(func.min(Job.turn)).where(*_IN_LANE).scalar_subquery(),
    select(func.max(Job.turn)).where(*_IN_LANE, Job.key_id == bindparam("key")).scalar_subquery(),
)


_HAS_FREE_STEP = select(exists().where(Step.job_seq == bindparam("job"), Step.token.is_(None)))


def next_turn(connection: Connection, key_id: str, lane: str) -> int:
    """Behind this key's own jobs, but only just behind the front for a key that has none."""
    return max(_ends(connection, key_id, lane)) + 1


def turns_for(connection: Connection, key_id: str, lane: str, wanted: int, most: int) -> int:
    """The first of `wanted` turns for new jobs. Raises `QueueFull` if that makes over `most`."""
    front, own_last = _ends(connection, key_id, lane)
    # Each of the key's jobs has a turn between these two, so they seldom need counting.
    if (own_last - front + 1 if own_last else 0) + wanted > most:
        own = select(func.count()).where(*_IN_LANE, Job.key_id == key_id)
        if connection.execute(own, {"lane": lane}).scalar_one() + wanted > most:
            raise QueueFull(
                f"a key may have {most} jobs waiting in the {lane} lane (LINSEP_MAX_QUEUED_JOBS); "
                "let some finish first"
            )
    return max(front, own_last) + 1


def _ends(connection: Connection, key_id: str, lane: str) -> tuple[int, int]:
    front, own_last = connection.execute(_ENDS, {"lane": lane, "key": key_id}).one()
    return front or 0, own_last or 0


def has_free_step(connection: Connection, job_seq: int) -> bool:
    return bool(connection.scalar(_HAS_FREE_STEP, {"job": job_seq}))


def enqueue(connection: Connection, job_seq: int, key_id: str, lane: str) -> None:
    """Give a job a place, unless it has one."""
    waiting = update(Job).where(Job.seq == job_seq, Job.turn.is_(None))
    connection.execute(waiting.values(turn=next_turn(connection, key_id, lane)))
