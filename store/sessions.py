"""Browser sessions and one-time sign-in links. They end when their key is revoked or replaced."""

import secrets

from sqlalchemy import Connection, delete, insert, select

from store.admission import fingerprint
from store.database import Database, Now
from store.keys import Caller, caller_of
from store.tables import Key, Session

SESSION_SECONDS, LINK_SECONDS = 12 * 3600, 3600
_IS_LIVE = Session.expires_at > Now()


def new_link(database: Database, key_id: str) -> str:
    with database.write() as connection:
        return _add(connection, _key_hash(connection, key_id), None, LINK_SECONDS)


def begin_with_key(database: Database, key_id: str, csrf: str) -> str:
    with database.write() as connection:
        return _add(connection, _key_hash(connection, key_id), fingerprint(csrf), SESSION_SECONDS)


def begin_with_link(database: Database, link: str, csrf: str) -> str | None:
    """None if the link is unknown, used or too old."""
    unused = (Session.token_hash == fingerprint(link), Session.guard_hash.is_(None), _IS_LIVE)
    with database.write() as connection:
        key_hash = connection.scalar(delete(Session).where(*unused).returning(Session.key_hash))
        return key_hash and _add(connection, key_hash, fingerprint(csrf), SESSION_SECONDS)


def authenticate(database: Database, token: str, csrf: str | None) -> Caller | None:
    """The `csrf` token is None for a request that changes nothing, and so needs none."""
    has_token = (
        Session.guard_hash.is_not(None) if csrf is None else Session.guard_hash == fingerprint(csrf)
    )
    query = select(Key.id).join(Session, Session.key_hash == Key.secret_hash)
    query = query.where(Session.token_hash == fingerprint(token), has_token, _IS_LIVE)
    with database.read() as connection:
        key_id = connection.scalar(query.where(Key.revoked_at.is_(None)))
        return caller_of(connection, key_id) if key_id else None


def end(database: Database, token: str) -> None:
    with database.write() as connection:
        connection.execute(delete(Session).where(Session.token_hash == fingerprint(token)))


def _key_hash(connection: Connection, key_id: str) -> str:
    return connection.execute(select(Key.secret_hash).where(Key.id == key_id)).scalar_one()


def _add(connection: Connection, key_hash: str, guard_hash: str | None, seconds: int) -> str:
    token = secrets.token_urlsafe(32)
    connection.execute(delete(Session).where(~_IS_LIVE))
    row = {"token_hash": fingerprint(token), "key_hash": key_hash, "guard_hash": guard_hash}
    connection.execute(insert(Session).values(**row, expires_at=Now() + seconds))
    return token
