"""Connections, transactions and paging, alike on SQLite and PostgreSQL."""

import fcntl
import secrets
import select
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Double, Select, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from linsep.settings import Settings
from store import disk
from store.errors import Conflict
from store.locks import lock_within

LOCK_SECONDS = 10

# Large values are written twice as fast in pages of this size as in the usual 4 KB.
_SQLITE_PRAGMAS = (
    "page_size = 16384",
    "journal_mode = WAL",
    "foreign_keys = ON",
    "secure_delete = FAST",  # else some builds log each page that they free, and need room for it
)
OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
# A process that is paused in mid-transaction must not hold its locks for ever. These are set for
# each transaction, since a pooler keeps no session.
_POSTGRESQL_BEGIN = (
    f"BEGIN; SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{3 * LOCK_SECONDS}s'"
)
_NO_WAIT = "; SET LOCAL synchronous_commit = off"
_POSTGRESQL_TIMEOUTS = {"connect_timeout": 3, "keepalives_idle": 30, "tcp_user_timeout": 30_000}

UNAVAILABLE = (
    exc.OperationalError,
    exc.InterfaceError,
    exc.InternalError,
    exc.TimeoutError,
    disk.DiskFull,
    sqlite3.OperationalError,
)
"""What is raised while the database is down, full or too busy. Trying again later may work."""


class Now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock, the only one that all hosts share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


def new_id() -> str:
    return secrets.token_hex(12)


def insert_if_new(connection: Connection, table: Any) -> Any:
    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    return dialect.insert(table).on_conflict_do_nothing()


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.private_data_dir() / "linsep.db"))
    url = make_url(settings.database_url.get_secret_value())
    return url.set(drivername="postgresql+psycopg") if url.drivername == "postgres" else url


class Database:
    """Make one in each process: connections must not cross a fork."""

    def __init__(self, settings: Settings, connections: int = 1) -> None:
        """It keeps so many `connections` open, and opens as many again while it needs them."""
        url = database_url(settings)
        self._is_sqlite = url.get_backend_name() == "sqlite"
        if self._is_sqlite and sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise Conflict(
                f"this Python has SQLite {sqlite3.sqlite_version}, and linsep needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or later; use a Python that brings its own, "
                "such as conda-forge's, or PostgreSQL with LINSEP_DATABASE_URL"
            )
        self.engine = create_engine(
            url,
            pool_size=connections,
            max_overflow=connections,
            pool_timeout=LOCK_SECONDS,
            hide_parameters=True,
            connect_args={"timeout": LOCK_SECONDS} if self._is_sqlite else _POSTGRESQL_TIMEOUTS,
            # Transactions are begun by `write` alone, which spares each read two round trips.
            isolation_level="AUTOCOMMIT",
        )
        self._thread_lock = threading.Lock()
        self._lock_file = Path(f"{url.database}.lock")
        if self._is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            event.listen(self.engine, "connect", _configure_postgresql)
            event.listen(self.engine, "checkout", _refuse_if_closed)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what is committed as it starts."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every statement sees the same state, however long they take."""
        with self.engine.begin() as connection:
            level = "" if self._is_sqlite else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql(f"BEGIN {level}")
            yield connection

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """One transaction, committed on leaving the block. Do not nest them.

        One that is not `durable` does not wait for the disk. A power cut may undo it, whole, until
        the next durable one is committed.
        """
        if self._is_sqlite:
            with (
                self._writers_turn(),
                self.engine.connect() as connection,
                _within_disk(connection),
                connection.begin(),
            ):
                driver = disk.driver_of(connection)
                driver.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                driver.execute("BEGIN IMMEDIATE")
                yield connection
        else:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(_POSTGRESQL_BEGIN + ("" if durable else _NO_WAIT))
                yield connection

    @contextmanager
    def _writers_turn(self) -> Iterator[None]:
        # Before 3.51.3, SQLite can lose a commit that races another connection's checkpoint.
        # Checkpoints run inside commits, so writers that take turns outside SQLite never race.
        deadline = time.monotonic() + LOCK_SECONDS
        if not self._thread_lock.acquire(timeout=LOCK_SECONDS):
            raise sqlite3.OperationalError("database is locked")
        try:
            with self._lock_file.open("ab", buffering=0) as file:
                if not lock_within(file, deadline - time.monotonic()):
                    raise sqlite3.OperationalError("database is locked")
                try:
                    yield
                finally:
                    fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough after a fork
        finally:
            self._thread_lock.release()


@contextmanager
def _within_disk(connection: Connection) -> Iterator[None]:
    if is_tight := disk.is_tight(connection):
        disk.limit_growth(connection)
    try:
        yield
    except exc.OperationalError as error:
        if getattr(error.orig, "sqlite_errorname", None) == "SQLITE_FULL":
            raise disk.DiskFull from error
        raise
    finally:
        if is_tight:
            disk.empty_log(connection)


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _configure_postgresql(connection: Any, _: object) -> None:
    """A pooler names a process of its own, and may run each statement on another connection."""
    (server_pid,) = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    connection.commit()
    if server_pid != connection.info.backend_pid:
        connection.prepare_threshold = None


def _refuse_if_closed(connection: Any, *_: object) -> None:
    """A server speaks to an idle connection only to close it, so no ping is needed to find out."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    if poller.poll(0):
        raise exc.DisconnectionError


@dataclass(frozen=True)
class Page:
    items: list[dict[str, Any]]
    next_cursor: str | None


def newest_first(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    seq: Any,
    cursor: str | None,
    limit: int,
) -> Page:
    """A page costs the same however deep it is."""
    if cursor is not None:
        query = query.where(seq < int(cursor))
    query = query.add_columns(seq.label("cursor")).order_by(seq.desc()).limit(limit + 1)
    items = [dict(row) for row in connection.execute(query).mappings()]
    cursors = [item.pop("cursor") for item in items]
    return Page(items[:limit], str(cursors[limit - 1]) if len(items) > limit else None)
