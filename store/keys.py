"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, true, update

from store.database import Database, Now, Page, insert_if_new, new_id, newest_first
from store.errors import Conflict, Missing
from store.tables import Key, Role

ROOT_ID = "admin"
"""The key that comes from the settings."""
_SHOWN = (Key.id, Key.name, Key.role, Key.created_at, Key.revoked_at)
_BY_HASH = select(Key.id, Key.role, Key.name, Key.made_by).where(
    Key.secret_hash == bindparam("hash"), Key.revoked_at.is_(None)
)


@dataclass(frozen=True)
class Caller:
    id: str
    role: Role
    name: str
    made_by: str | None

    @property
    def course(self) -> str:
        """The key whose assignments this one reaches."""
        return self.made_by if self.made_by and self.role in ("grader", "student") else self.id

    def sees(self, owner: Any) -> ColumnElement[bool]:
        """The condition, on a column of key ids, for rows that this key may know of."""
        return true() if self.role == "admin" else owner == self.id


def new_secret() -> str:
    return f"lsp_{secrets.token_urlsafe(32)}"


def _hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would only slow every request.
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate(database: Database, secret: str) -> Caller | None:
    with database.read() as connection:
        row = connection.execute(_BY_HASH, {"hash": _hash(secret)}).first()
    return Caller(*row) if row else None


def caller_of(connection: Connection, key_id: str) -> Caller:
    query = select(Key.id, Key.role, Key.name, Key.made_by).where(Key.id == key_id)
    return Caller(*connection.execute(query).one())


def set_root(database: Database, secret: str) -> None:
    """A new secret replaces the old one, and keeps all that the key owns."""
    with database.write() as connection:
        root = {"id": ROOT_ID, "name": "admin", "role": "admin", "secret_hash": _hash(secret)}
        connection.execute(insert_if_new(connection, Key), root)
        connection.execute(update(Key).where(Key.id == ROOT_ID).values(secret_hash=_hash(secret)))


def create(database: Database, caller: Caller, name: str, role: Role) -> dict[str, Any]:
    with database.write() as connection:
        return add(connection, caller, name, role)


def add(connection: Connection, caller: Caller, name: str, role: Role) -> dict[str, Any]:
    secret = new_secret()
    key = insert(Key).values(
        id=new_id(), name=name, role=role, secret_hash=_hash(secret), made_by=caller.id
    )
    return {**connection.execute(key.returning(*_SHOWN)).mappings().one(), "key": secret}


def page(database: Database, caller: Caller, cursor: str | None, limit: int) -> Page:
    with database.read() as connection:
        query = select(*_SHOWN).where(caller.sees(Key.made_by))
        return newest_first(connection, query, Key.seq, cursor, limit)


def revoke(database: Database, caller: Caller, key_id: str) -> None:
    if key_id == ROOT_ID and caller.role == "admin":
        raise Conflict("this key comes from the settings: change LINSEP_ADMIN_KEY and restart")
    revoked = update(Key).values(revoked_at=func.coalesce(Key.revoked_at, Now()))
    with database.write() as connection:
        found = connection.execute(revoked.where(Key.id == key_id, caller.sees(Key.made_by)))
        if not found.rowcount:
            raise Missing("key")
