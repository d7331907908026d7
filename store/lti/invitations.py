"""Secrets that work once: a link that registers a platform, and a code that connects a course."""

import secrets
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select

from linsep.codec import Json
from store.admission import fingerprint
from store.database import Database, Now
from store.lti.tables import Invitation

Purpose = Literal["platform", "course"]
VALID_SECONDS = 7 * 86_400
_IS_LIVE = Invitation.expires_at > Now()


def create(database: Database, purpose: Purpose, details: Json) -> tuple[str, float]:
    """The secret, and when it expires."""
    secret = secrets.token_hex(16)
    row = {"secret_hash": fingerprint(secret), "purpose": purpose, "details": details}
    added = insert(Invitation).values(**row, expires_at=Now() + VALID_SECONDS)
    with database.write() as connection:
        connection.execute(delete(Invitation).where(~_IS_LIVE))
        return secret, connection.execute(added.returning(Invitation.expires_at)).scalar_one()


def _usable(purpose: Purpose, secret: str) -> tuple[Any, ...]:
    return Invitation.secret_hash == fingerprint(secret), Invitation.purpose == purpose, _IS_LIVE


def read(database: Database, purpose: Purpose, secret: str) -> Json:
    """Its details, or None if it is unknown, used or too old."""
    with database.read() as connection:
        return connection.scalar(select(Invitation.details).where(*_usable(purpose, secret)))


def use(connection: Connection, purpose: Purpose, secret: str) -> Json:
    used = delete(Invitation).where(*_usable(purpose, secret))
    return connection.scalar(used.returning(Invitation.details))
