"""Where a key wants to be told of its jobs and grades."""

import base64
import secrets
from collections.abc import Sequence
from typing import Any, Literal

import httpx
from sqlalchemy import Connection, delete, func, insert, select

from store.database import Database, Page, new_id, newest_first
from store.errors import Conflict, Missing
from store.keys import Caller
from store.webhooks.tables import Webhook

Event = Literal["job.finished", "grade.finished"]
MAX_WEBHOOKS = 20
_SHOWN = (Webhook.id, Webhook.url, Webhook.events, Webhook.created_at, Webhook.disabled_at)


def objection(url: str, hosts: str) -> str | None:
    """Why nothing may be sent there, or None. It reads the URL as the sender will, and no more."""
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.raw_host or address.userinfo:
        return "should be an http:// or https:// address with no user name or password"
    host = address.raw_host.decode()
    host = f"[{host}]" if ":" in host else host
    port = address.port or (443 if address.scheme == "https" else 80)
    if {host, f"{host}:{port}"}.isdisjoint(hosts.lower().replace(",", " ").split()):
        return f"{host}:{port} is not listed; have the operator add it to LINSEP_WEBHOOK_HOSTS"
    return None


def create(database: Database, caller: Caller, url: str, events: Sequence[Event]) -> dict[str, Any]:
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    row = {"id": new_id(), "key_id": caller.id, "url": url, "events": events, "secret": secret}
    owned = select(func.count()).where(Webhook.key_id == caller.id)
    with database.write() as connection:
        if connection.execute(owned).scalar_one() >= MAX_WEBHOOKS:
            raise Conflict(f"a key may have {MAX_WEBHOOKS} webhooks; delete one first")
        made = connection.execute(insert(Webhook).values(row).returning(*_SHOWN, Webhook.secret))
        return dict(made.mappings().one())


def find(connection: Connection, caller: Caller, webhook_id: str) -> Any:
    query = select(Webhook.seq).where(Webhook.id == webhook_id, caller.sees(Webhook.key_id))
    if webhook := connection.execute(query).first():
        return webhook
    raise Missing("webhook")


def page(database: Database, caller: Caller, cursor: str | None, limit: int) -> Page:
    with database.read() as connection:
        query = select(*_SHOWN).where(caller.sees(Webhook.key_id))
        return newest_first(connection, query, Webhook.seq, cursor, limit)


def remove(database: Database, caller: Caller, webhook_id: str) -> None:
    with database.write() as connection:
        webhook = find(connection, caller, webhook_id)
        connection.execute(delete(Webhook).where(Webhook.seq == webhook.seq))
