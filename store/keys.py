"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, true, update

from store.database import Database, Now, Page, insert_if_new, new_id, newest_first
from store.errors import Conflict, Missing
from store.grading.tables import Member
from store.tables import Key, Role

ROOT_ID = "admin"
"""The key that comes from the settings."""
KeyRole = Literal[Role, "assistant"]
COURSE_ROLE = "course"
"""Of the row that stands for a course. Nobody can sign in with it."""
MADE_BY_INSTRUCTORS = ("assistant", "grader", "student")
_SHOWN = (Key.id, Key.name, Key.role, Key.created_at, Key.revoked_at)
_CALLER = select(Key.id, Key.role, Key.name, Key.made_by, Member.student_id).outerjoin(
    Member, (Member.key_id == Key.id) & Member.student_id.is_not(None)
)
_BY_HASH = _CALLER.where(Key.secret_hash == bindparam("hash"), Key.revoked_at.is_(None))
_BY_ID = _CALLER.where(Key.id == bindparam("id"))


@dataclass(frozen=True)
class Caller:
    id: str
    role: KeyRole | Literal["course"]
    name: str
    made_by: str | None
    student_id: str | None = None

    def sees(self, owner: Any) -> ColumnElement[bool]:
        """The condition, on a column of key ids, for rows that this key may know of."""
        # A course runs nothing but its questions, whose data sets their authors could read.
        return true() if self.role in ("admin", COURSE_ROLE) else owner == self.id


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
    return Caller(*connection.execute(_BY_ID, {"id": key_id}).one())


def set_root(database: Database, secret: str) -> None:
    """A new secret replaces the old one, and keeps all that the key owns."""
    with database.write() as connection:
        root = {"id": ROOT_ID, "name": "admin", "role": "admin", "secret_hash": _hash(secret)}
        connection.execute(insert_if_new(connection, Key), root)
        connection.execute(update(Key).where(Key.id == ROOT_ID).values(secret_hash=_hash(secret)))


def create(database: Database, caller: Caller, name: str, role: KeyRole) -> dict[str, Any]:
    with database.write() as connection:
        return add(connection, caller, name, role)


def add(connection: Connection, caller: Caller, name: str, role: KeyRole) -> dict[str, Any]:
    secret = new_secret()
    key = insert(Key).values(
        id=new_id(), name=name, role=role, secret_hash=_hash(secret), made_by=caller.id
    )
    return {**connection.execute(key.returning(*_SHOWN)).mappings().one(), "key": secret}


def add_for_course(connection: Connection, course_id: str, title: str) -> None:
    """No secret has this hash."""
    row = {"id": course_id, "name": title, "role": COURSE_ROLE, "secret_hash": f"none:{course_id}"}
    connection.execute(insert(Key), row)


def _managed_by(caller: Caller) -> ColumnElement[bool]:
    """An instructor manages the keys of their courses, whoever made them, but no instructor's."""
    if caller.role == "admin":
        return Key.role != COURSE_ROLE
    courses = select(Member.course_id).where(Member.key_id == caller.id).correlate(None)
    members = select(Member.key_id).where(Member.course_id.in_(courses))
    return Key.id.in_(members) & Key.role.in_(MADE_BY_INSTRUCTORS)


def page(database: Database, caller: Caller, cursor: str | None, limit: int) -> Page:
    with database.read() as connection:
        query = select(*_SHOWN).where(_managed_by(caller))
        return newest_first(connection, query, Key.seq, cursor, limit)


def revoke(database: Database, caller: Caller, key_id: str) -> None:
    if key_id == ROOT_ID and caller.role == "admin":
        raise Conflict("this key comes from the settings: change LINSEP_ADMIN_KEY and restart")
    revoked = update(Key).values(revoked_at=func.coalesce(Key.revoked_at, Now()))
    with database.write() as connection:
        found = connection.execute(revoked.where(Key.id == key_id, _managed_by(caller)))
        if not found.rowcount:
            raise Missing("key")
