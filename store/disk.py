"""Keeps SQLite from filling its disk so full that it could not even delete.

A page is written twice: to the write-ahead log, and at a checkpoint to the database. If the log
takes the last of the disk, it can never be emptied. So on a tight disk a transaction may take only
half of what is spare, and the log is emptied after it.
"""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import cast

from sqlalchemy import Connection

ROOMY_BYTES = 4 << 30
"""Several times the largest transaction."""
RESERVED_BYTES = 2 << 20
"""For the log of deletions and leases, and for the broker's messages."""
FINISHING_BYTES = 2 << 20
"""New jobs are refused this much sooner, so that those already accepted can end."""
_NO_LIMIT = (1 << 32) - 2
_READERS_MS = 100


class DiskFull(Exception):
    def __init__(self) -> None:
        super().__init__(
            "the database's disk has no room for this; delete jobs, data sets or models"
        )


def is_tight(connection: Connection) -> bool:
    return _free_bytes(connection) < ROOMY_BYTES


def require_room(connection: Connection) -> None:
    """Raises `DiskFull` unless new work may be accepted."""
    if connection.dialect.name == "sqlite" and is_tight(connection):
        free = _free_bytes(connection)
        reusable = _pragma(connection, "freelist_count") * _pragma(connection, "page_size")
        if free < RESERVED_BYTES / 2 or free + reusable < RESERVED_BYTES + FINISHING_BYTES:
            raise DiskFull


def limit_growth(connection: Connection) -> None:
    """SQLite then refuses a transaction that needs more, as if the disk were full."""
    spare_pages = max(_free_bytes(connection) - RESERVED_BYTES, 0) // _pragma(
        connection, "page_size"
    )
    _pragma(connection, f"max_page_count = {_pragma(connection, 'page_count') + spare_pages // 2}")


def empty_log(connection: Connection) -> None:
    """After a transaction, whether or not it failed. It also ends the limit on growth."""
    with suppress(sqlite3.Error, OSError):
        _pragma(connection, f"max_page_count = {_NO_LIMIT}")
        file = _file(connection)
        size = _pragma(connection, "page_count") * _pragma(connection, "page_size")
        log_size = file.with_name(f"{file.name}-wal").stat().st_size
        if size > file.stat().st_size or log_size > _free_bytes(connection) / 8:
            usual_ms = _pragma(connection, "busy_timeout")
            _pragma(connection, f"busy_timeout = {_READERS_MS}")  # a backup may read for minutes
            try:
                _pragma(connection, "wal_checkpoint(TRUNCATE)")
            finally:
                _pragma(connection, f"busy_timeout = {usual_ms}")


def _file(connection: Connection) -> Path:
    return Path(connection.engine.url.database or "")


def _free_bytes(connection: Connection) -> int:
    return shutil.disk_usage(connection.engine.url.database or "").free


def driver_of(connection: Connection) -> sqlite3.Connection:
    """For statements that SQLAlchemy need not know of, and must begin no transaction for."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _pragma(connection: Connection, pragma: str) -> int:
    return int(driver_of(connection).execute(f"PRAGMA {pragma}").fetchone()[0])
