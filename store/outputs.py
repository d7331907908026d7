"""A job's long outputs, its rows and its ledger, read in short transactions of bounded size."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from sqlalchemy import func, select

from core.base.shards import Entry
from linsep import codec
from linsep.codec import Json
from store.database import Database, insert_if_new
from store.jobs import find
from store.keys import Caller
from store.queue import Claim, still_holds
from store.tables import LedgerEntry, RowChunk

CHUNK_ROWS = 2000


def holder(database: Database, caller: Caller, job_id: str) -> int:
    """The job under which this one's outputs are stored. Raises `Missing`."""
    with database.read() as connection:
        job = find(connection, caller, job_id)
    return int(job.source_seq or job.seq)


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


def row_count(database: Database, job_seq: int) -> int:
    with database.read() as connection:
        return connection.scalar(select(func.max(RowChunk.stop)).filter_by(job_seq=job_seq)) or 0


def row_lines(database: Database, job_seq: int, start: int = 0) -> Iterator[list[str]]:
    """Chunk by chunk, each row as its JSON text."""
    query = select(RowChunk.stop, RowChunk.rows).filter_by(job_seq=job_seq).order_by(RowChunk.stop)
    while True:
        with database.read() as connection:
            chunk = connection.execute(query.where(RowChunk.stop > start).limit(1)).first()
        if chunk is None:
            return
        yield chunk.rows.splitlines()[start - chunk.stop :]
        start = chunk.stop


def some_rows(database: Database, job_seq: int, start: int, most: int) -> list[str]:
    return list(islice(chain.from_iterable(row_lines(database, job_seq, start)), most))


def ledger_entries(database: Database, job_seq: int) -> Iterator[Entry]:
    query = select(LedgerEntry).filter_by(job_seq=job_seq).order_by(LedgerEntry.id)
    last = 0
    while True:
        with database.read() as connection:
            entries = connection.execute(query.where(LedgerEntry.id > last).limit(CHUNK_ROWS)).all()
        yield from (Entry(entry.shard, entry.share) for entry in entries)
        if len(entries) < CHUNK_ROWS:
            return
        last = entries[-1].id
