"""Which workers are alive, as their supervisors last said."""

from collections import Counter
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from store.database import Database, Now
from store.tables import Step, Worker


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
