"""A job's long outputs, its rows and its ledger, read in short transactions of bounded size."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sqlalchemy import delete, func, select

from core.base.shards import Entry
from linsep import codec
from linsep.codec import Json
from store.database import Database, insert_if_new
from store.errors import Conflict, Missing
from store.jobs import find
from store.keys import Caller
from store.queue import Claim, still_holds
from store.tables import Job, LedgerEntry, RowChunk

CHUNK_ROWS = 2000
_HOLDER = func.coalesce(Job.source_seq, Job.seq)
"""Where a job's outputs are. Each read asks anew, since deleting their holder hands them on."""


def locate(database: Database, caller: Caller, job_id: str) -> int:
    """The job's `seq`. Raises `Missing`."""
    with database.read() as connection:
        return int(find(connection, caller, job_id).seq)


def append_rows(database: Database, held: Claim, start: int, rows: Sequence[Json]) -> bool:
    """False if the step is no longer this worker's. Doing it twice does no harm."""
    parts = {first: rows[first : first + CHUNK_ROWS] for first in range(0, len(rows), CHUNK_ROWS)}
    chunks = [
        {"job_seq": held.job_seq, "stop": start + first + len(part), "rows": codec.dump_lines(part)}
        for first, part in parts.items()
    ]
    with database.write() as connection:
        if (is_held := still_holds(connection, held)) and chunks:
            connection.execute(insert_if_new(connection, RowChunk), chunks)
    return is_held


def discard_rows(database: Database, held: Claim) -> None:
    with database.write() as connection:
        if still_holds(connection, held):
            connection.execute(delete(RowChunk).where(RowChunk.job_seq == held.job_seq))


def row_count(database: Database, job_seq: int) -> int:
    last = select(func.max(RowChunk.stop)).where(RowChunk.job_seq == _HOLDER).scalar_subquery()
    with database.read() as connection:
        if found := connection.execute(
            select(last).select_from(Job).where(Job.seq == job_seq)
        ).first():
            return found[0] or 0
    raise Missing("job")


def row_lines(database: Database, job_seq: int, start: int, stop: int) -> Iterator[list[str]]:
    """Chunk by chunk, each row as its JSON text. It gives them all, or raises."""
    while start < stop:
        later = (RowChunk.job_seq == _HOLDER) & (RowChunk.stop > start)
        query = select(RowChunk.stop, RowChunk.rows).join_from(Job, RowChunk, later)
        with database.read() as connection:
            query = query.where(Job.seq == job_seq).order_by(RowChunk.stop).limit(1)
            if (chunk := connection.execute(query).first()) is None:
                raise Conflict("the job was deleted or began again while its rows were read")
        yield chunk.rows.splitlines()[start - chunk.stop :][: stop - start]
        start = chunk.stop


def some_rows(database: Database, job_seq: int, start: int, most: int) -> tuple[list[str], int]:
    """The rows, and how many the job has."""
    total = row_count(database, job_seq)
    return list(chain(*row_lines(database, job_seq, start, min(start + most, total)))), total


def ledger_entries(database: Database, job_seq: int) -> Iterator[Entry]:
    """It gives them all, or raises."""
    query = select(LedgerEntry).join_from(Job, LedgerEntry, LedgerEntry.job_seq == _HOLDER)
    query, last = query.where(Job.seq == job_seq).order_by(LedgerEntry.id).limit(CHUNK_ROWS), 0
    while True:
        with database.read() as connection:
            entries = connection.execute(query.where(LedgerEntry.id > last)).all()
            if not entries and not connection.scalar(select(Job.seq).filter_by(seq=job_seq)):
                raise Missing("job")
        yield from (Entry(entry.shard, entry.share) for entry in entries)
        if len(entries) < CHUNK_ROWS:
            return
        last = entries[-1].id
