"""The order of a lane's queue, which is fair: parties take turns, and so do one party's jobs."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select, update

from core.jobs.catalogue import KINDS
from store.errors import QueueFull
from store.tables import Job, Step

REQUESTS = "(requests)"
"""The party of the work that a key's requests wait for, which its queued jobs must not delay."""

_IN_LANE = (Job.lane == bindparam("lane"), Job.turn.is_not(None))
_IN_LINE = (*_IN_LANE, Job.key_id == bindparam("key_id"), Job.party == bindparam("party"))
_ENDS = select(
    select(func.min(Job.turn)).where(*_IN_LANE).scalar_subquery(),
    select(func.max(Job.turn)).where(*_IN_LINE).scalar_subquery(),
)
_LENGTH = select(func.count()).where(*_IN_LINE)
_PLACELESS = (Job.seq == bindparam("job"), Job.turn.is_(None))
_LINE_IF_PLACELESS = select(Job.key_id, Job.party, Job.lane).where(*_PLACELESS)
_PLACE = update(Job).where(*_PLACELESS)
_HAS_FREE_STEP = select(exists().where(Step.job_seq == bindparam("job"), Step.token.is_(None)))


class Line(NamedTuple):
    """The jobs of one party in one lane."""

    key_id: str
    party: str
    lane: str


def turns_for(connection: Connection, line: Line, wanted: int, most: int) -> int:
    """The first of `wanted` turns for new jobs. Raises `QueueFull` if that makes over `most`."""
    front, own_last = _ends(connection, line)
    # Each of the party's jobs has a turn between these two, so they seldom need counting.
    may_be_full = (own_last - front + 1 if own_last else 0) + wanted > most
    if may_be_full and connection.execute(_LENGTH, line._asdict()).scalar_one() + wanted > most:
        who = "a key" if line.party in ("", REQUESTS) else "a student"
        raise QueueFull(
            f"{who} may have {most} jobs waiting in the {line.lane} lane "
            "(LINSEP_MAX_QUEUED_JOBS); let some finish first"
        )
    return max(front, own_last) + 1


def _ends(connection: Connection, line: Line) -> tuple[int, int]:
    front, own_last = connection.execute(_ENDS, line._asdict()).one()
    return front or 0, own_last or 0


def has_free_step(connection: Connection, job_seq: int) -> bool:
    return bool(connection.scalar(_HAS_FREE_STEP, {"job": job_seq}))


def enqueue(connection: Connection, job_seq: int) -> None:
    """Give a locked job a place, unless it has one.

    That is behind its party's other jobs, or just behind the front if the party has none.
    """
    if line := connection.execute(_LINE_IF_PLACELESS, {"job": job_seq}).first():
        turn = max(_ends(connection, Line(*line))) + 1
        connection.execute(_PLACE, {"job": job_seq, "turn": turn})


def move_to_slow_lane(connection: Connection, job_seq: int) -> None:
    """For a locked job that has overrun the quick lane. It has no place until it is enqueued."""
    this = (Job.seq == job_seq) & (Job.lane == "quick")
    if job := connection.execute(select(Job.kind, Job.expires_at).where(this)).first():
        lane = KINDS[job.kind].slow_lane if job.expires_at is None and job.kind in KINDS else "bulk"
        connection.execute(update(Job).where(this).values(lane=lane, turn=None, status="queued"))
