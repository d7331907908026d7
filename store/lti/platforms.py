"""Registered platforms, and the addresses that are each one's own."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import httpx
from pydantic import AfterValidator, Field
from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from core.base.values import Name, Strict
from core.grading.lti import Address, Id, Identifier
from store.database import Database, Page, insert_if_new, new_id, newest_first
from store.errors import Conflict, Missing
from store.grading import courses
from store.lti.tables import Account, Context, Platform
from store.tables import Key

_HOST = re.compile(r"[a-z0-9._-]+|\[[0-9a-f:]+\]")
_TAKEN = "a platform with this issuer and client id is registered already"


def origin_of(url: str) -> str | None:
    """Its scheme, host and port, read as the sender will. None if it is no web address."""
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        return None
    host = address.raw_host.decode()
    host = f"[{host}]" if ":" in host else host
    if address.scheme not in ("http", "https") or address.userinfo or not _HOST.fullmatch(host):
        return None
    return f"{address.scheme}://{host}" + (f":{address.port}" if address.port else "")


def _secure(url: str) -> str:
    if origin_of(url) is None:
        raise ValueError("should be an address such as https://lms.example.edu")
    address = httpx.URL(url)
    is_local = address.host == "localhost"
    with suppress(ValueError):
        is_local = ipaddress.ip_address(address.host).is_loopback
    if address.scheme != "https" and not is_local:
        raise ValueError("should start with https://, since sign-ins and grades depend on it")
    return url


SecureAddress = Annotated[Address, AfterValidator(_secure)]
Origin = Annotated[SecureAddress, AfterValidator(origin_of)]


class Trust(Strict):
    """What an admin decides about a platform, however it is registered."""

    name: Name
    origins: list[Origin] = Field([], max_length=20)
    """Further addresses of the platform. linsep calls, and may be framed by, only its own."""
    match_by: list[Identifier] = Field(["email"], max_length=2)
    """What joins a student to a roster's entry. List only what students cannot set themselves."""


class Registration(Trust):
    issuer: Id
    client_id: Id
    login_url: SecureAddress
    """Its OpenID Connect authorization endpoint."""
    token_url: SecureAddress
    keys_url: SecureAddress
    """Its JSON Web Key Set."""
    deployment_ids: list[Id] = Field([], max_length=1000)
    """By default, every deployment of this client."""
    audience: Id | None = None
    """Of requests for a token, if it is not `token_url`."""

    @property
    def own_origins(self) -> set[str]:
        endpoints = (self.login_url, self.token_url, self.keys_url)
        return {*self.origins, *filter(None, map(origin_of, endpoints))}

    def objection(self, url: str) -> str | None:
        """Why nothing may be sent there, or None."""
        if (origin := origin_of(url)) in self.own_origins:
            return None
        mend = "if it is the platform's, have linsep's admin add it to the platform's `origins`"
        return f"{origin or repr(url[:80])} is not a registered address of {self.name}; {mend}"


class PlatformRow(Registration):
    id: str
    created_at: float


def _columns(registration: Registration) -> dict[str, Any]:
    details = registration.model_dump()
    return {name: details.pop(name) for name in ("issuer", "client_id")} | {"details": details}


def _parsed(row: Mapping[Any, Any]) -> PlatformRow:
    fields = {name: row[name] for name in ("id", "issuer", "client_id", "created_at")}
    return PlatformRow.model_construct(**fields, **row["details"])


def add(connection: Connection, registration: Registration) -> PlatformRow:
    added = insert_if_new(connection, Platform).returning(*Platform.__table__.c)
    if row := connection.execute(added, {"id": new_id(), **_columns(registration)}).first():
        return _parsed(row._mapping)
    raise Conflict(_TAKEN)


def matching(database: Database, *which: ColumnElement[bool]) -> list[PlatformRow]:
    with database.read() as connection:
        return list(map(_parsed, connection.execute(select(Platform).where(*which)).mappings()))


def of_issuer(database: Database, issuer: str) -> list[PlatformRow]:
    return matching(database, Platform.issuer == issuer) if issuer.isprintable() else []


def get(database: Database, platform_id: str) -> PlatformRow:
    if platform_id.isprintable() and (found := matching(database, Platform.id == platform_id)):
        return found[0]
    raise Missing("platform")


def page(database: Database, cursor: str | None, limit: int) -> Page:
    with database.read() as connection:
        found = newest_first(connection, select(Platform), Platform.seq, cursor, limit)
    return Page([dict(_parsed(row)) for row in found.items], found.next_cursor)


def change(database: Database, platform_id: str, registration: Registration) -> None:
    twin = exists().where(
        Platform.id != platform_id,
        Platform.issuer == registration.issuer,
        Platform.client_id == registration.client_id,
    )
    changed = update(Platform).filter_by(id=platform_id).values(_columns(registration))
    with database.write() as connection:
        if connection.scalar(select(twin)):
            raise Conflict(_TAKEN)
        if not connection.execute(changed).rowcount:
            raise Missing("platform")


def revoke_keys(connection: Connection, *contexts: ColumnElement[bool]) -> None:
    theirs = select(Account.key_id).join(Context).where(*contexts)
    courses.revoke(connection, Key.id.in_(theirs))


def remove(database: Database, platform_id: str) -> None:
    """Ends its sessions and its unsent scores. Courses, students and their work stay."""
    with database.write() as connection:
        revoke_keys(connection, Context.platform_id == platform_id)
        if not connection.execute(delete(Platform).filter_by(id=platform_id)).rowcount:
            raise Missing("platform")
