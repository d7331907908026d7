"""The order of a lane's queue: keys take turns, and so do the jobs of one key."""

from sqlalchemy import Connection, bindparam, exists, func, select, update

from store.tables import Job, Step

_IN_LANE = (Job.lane == bindparam("lane"), Job.turn.is_not(None))
_ENDS = select(
    select(func.min(Job.turn)).where(*_IN_LANE).scalar_subquery(),
    select(func.max(Job.turn)).where(*_IN_LANE, Job.key_id == bindparam("key")).scalar_subquery(),
)


def next_turn(connection: Connection, key_id: str, lane: str) -> int:
    """Behind this key's own jobs, but only just behind the front for a key that has none."""
    front, own_last = connection.execute(_ENDS, {"lane": lane, "key": key_id}).one()
    return max(front or 0, own_last or 0) + 1


def has_free_step(connection: Connection, job_seq: int) -> bool:
    free = exists().where(Step.job_seq == job_seq, Step.token.is_(None))
    return bool(connection.scalar(select(free)))


def enqueue(connection: Connection, job_seq: int, key_id: str, lane: str) -> None:
    """Give a job a place, unless it has one."""
    waiting = update(Job).where(Job.seq == job_seq, Job.turn.is_(None))
    connection.execute(waiting.values(turn=next_turn(connection, key_id, lane)))
