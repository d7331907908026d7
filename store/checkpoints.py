"""What one step of a job leaves for later ones, which may run on other hosts."""

from sqlalchemy import select

from core.base.artifacts import MAX_STORED_BYTES, Arrays, pack, unpack
from store.database import Database, insert_if_new
from store.queue import Claim, still_holds
from store.tables import Checkpoint


def save(database: Database, held: Claim, name: str, arrays: Arrays) -> None:
    """The first under a name stays. One that is too large is dropped, to be computed again."""
    row = {"job_seq": held.job_seq, "name": name, "arrays": (packed := pack(arrays))}
    with database.write() as connection:
        if len(packed) <= MAX_STORED_BYTES and still_holds(connection, held):
            connection.execute(insert_if_new(connection, Checkpoint), row)


def load(database: Database, job_seq: int, name: str) -> Arrays | None:
    with database.read() as connection:
        packed = connection.scalar(select(Checkpoint.arrays).filter_by(job_seq=job_seq, name=name))
    return None if packed is None else unpack(packed)
