"""Backing up, restoring and pruning. A backup is a SQLite file, whatever it was taken from."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import Connection, LargeBinary, MetaData, Table, delete, exists, func, select

from linsep.settings import Settings
from store import jobs, schema
from store.database import Database, Now
from store.errors import Conflict
from store.tables import Job, Receipt, Tag

ROWS_AT_ONCE = 200
DAY = 86_400


def back_up(database: Database, file: Path) -> None:
    """A consistent copy of a running service's data. The file appears whole or not at all."""
    if file.exists():
        raise Conflict(f"{file} exists; choose another name")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, "backup.db")
        draft.touch(0o600)
        with _opened(draft) as copy:
            _copy(database, copy)
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # one file, readable anywhere
        draft.rename(file)


def restore(database: Database, file: Path) -> None:
    """Into an empty database. A backup from an older linsep is migrated on the way."""
    with tempfile.TemporaryDirectory() as folder:
        upgraded = Path(shutil.copyfile(file, Path(folder, "backup.db")))
        try:
            with closing(sqlite3.connect(upgraded)) as connection:
                connection.execute("SELECT version_num FROM alembic_version")
                (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.DatabaseError as error:
            verdict = str(error)
        if verdict != "ok":
            raise Conflict(f"{file} is not a whole linsep backup: {verdict}")
        with _opened(upgraded) as copy:
            schema.migrate(database)
            _copy(copy, database)


@contextmanager
def _opened(file: Path) -> Iterator[Database]:
    database = Database(Settings(database_url=SecretStr(f"sqlite:///{file}")))
    try:
        schema.migrate(database)
        yield database
    finally:
        database.engine.dispose()


def _copy(source: Database, target: Database) -> None:
    with source.snapshot() as reading, target.write() as writing:
        if writing.dialect.name == "postgresql":
            writing.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        # Reflected tables pass JSON on as the text that it is.
        layout = MetaData()
        layout.reflect(writing, only=lambda name, _: name != "alembic_version")
        if any(writing.scalar(select(exists().select_from(t))) for t in layout.sorted_tables):
            raise Conflict("the database already holds data; restore into a new one")
        for table in layout.sorted_tables:
            has_blobs = any(isinstance(column.type, LargeBinary) for column in table.columns)
            # A row refers only to earlier rows of its own table.
            rows = select(table).order_by(*table.primary_key.columns)
            rows = rows.execution_options(yield_per=1 if has_blobs else ROWS_AT_ONCE)
            for some in reading.execute(rows).mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in some])
            _resume_numbering(writing, table)


def _resume_numbering(connection: Connection, table: Table) -> None:
    if (
        connection.dialect.name == "postgresql"
        and (serial := table.autoincrement_column) is not None
    ):
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        connection.execute(select(func.setval(sequence, func.max(serial))))


def prune(database: Database, days: float, keep_tags: Collection[str], *, dry_run: bool) -> int:
    """Delete the jobs that ended more than `days` ago. Data sets, models and grades stay."""
    cutoff = Now() - days * DAY
    is_old = (Job.finished_at < cutoff) & Job.expires_at.is_(None)
    is_old &= ~exists().where(Tag.job_seq == Job.seq, Tag.tag.in_(keep_tags))
    if dry_run:
        with database.read() as connection:
            return connection.execute(select(func.count(Job.seq)).where(is_old)).scalar_one()
    pruned = last = 0
    while True:
        with database.write() as connection:
            some = select(Job.seq).where(is_old, Job.seq > last).order_by(Job.seq)
            doomed = connection.scalars(some.limit(ROWS_AT_ONCE).with_for_update()).all()
            for last in doomed:
                jobs.erase(connection, last)
            if not doomed:
                # A receipt lasts at least a day, so that a client's late retry is still safe.
                stale = (Receipt.created_at < cutoff) & (Receipt.created_at < Now() - DAY)
                connection.execute(delete(Receipt).where(stale))
                return pruned
        pruned += len(doomed)
