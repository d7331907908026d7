"""Messages to send. Each is stored together with its event, and sent at least once."""

import random
from collections import Counter
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from linsep.codec import Json
from store.database import Database, Now, Page, new_id, newest_first
from store.errors import Conflict, Missing
from store.keys import Caller
from store.tables import Key
from store.webhooks import endpoints
from store.webhooks.tables import Delivery, Webhook

PAUSES = (1, 5, 30, 120, 600, 3600, 4 * 3600, 10 * 3600, 24 * 3600)
"""The seconds between attempts."""
JITTER = 0.2
"""A pause is longer by up to this share, so that messages which failed together part."""
LEASE_SECONDS = 30
MOST_AT_ONCE = 4
"""For one webhook, so that a slow receiver holds up no other."""
KEPT_SECONDS = 30 * 86_400
_IS_DUE = Delivery.next_attempt_at <= Now()


def announce(connection: Connection, key_id: str, event: endpoints.Event, data: Json) -> None:
    listening = (
        select(Webhook.seq, Webhook.events, Now())
        .join(Key)
        .where(Key.id == key_id, Key.revoked_at.is_(None), Webhook.disabled_at.is_(None))
        .with_for_update(read=True, key_share=True, of=Webhook)
    )
    for webhook_seq, events, now in connection.execute(listening).all():
        if event in events:
            moment = datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds")
            payload = {"type": event, "timestamp": moment, "data": data}
            row = {"id": f"msg_{new_id()}", "webhook_seq": webhook_seq, "payload": payload}
            fresh = {"status": "pending", "next_attempt_at": now, "attempts": []}
            connection.execute(insert(Delivery), row | fresh)


def claim(database: Database, under_way: Counter[int], most: int) -> list[Any]:
    """Take deliveries that are due. `under_way` counts the sender's own, by webhook."""
    full = [webhook for webhook, count in under_way.items() if count >= MOST_AT_ONCE]
    due = (
        select(Delivery.id, Delivery.webhook_seq, Delivery.payload, Webhook.url, Webhook.secret)
        .join(Webhook)
        .where(_IS_DUE, Delivery.webhook_seq.not_in(full))
        .order_by(Delivery.next_attempt_at)
        .limit(most)
    )
    chosen, load = {}, under_way.copy()
    with database.read() as connection:
        for delivery in connection.execute(due):
            load[delivery.webhook_seq] += 1
            if load[delivery.webhook_seq] <= MOST_AT_ONCE:
                chosen[delivery.id] = delivery
    if not chosen:
        return []
    lease = update(Delivery).where(Delivery.id.in_(chosen), _IS_DUE)
    lease = lease.values(next_attempt_at=Now() + LEASE_SECONDS)
    with database.write() as connection:
        return [chosen[taken] for taken in connection.scalars(lease.returning(Delivery.id))]


def record(
    database: Database,
    delivery_id: str,
    status: int | None,
    error: str | None,
    retry_after: float = 0,
) -> None:
    """Log an attempt, which succeeded if it has no error, and plan the next."""
    pending = (Delivery.id == delivery_id) & (Delivery.status == "pending")
    with database.write() as connection:
        found = connection.execute(
            select(Delivery.webhook_seq, Delivery.attempts, Now()).where(pending).with_for_update()
        ).first()
        if found is None:
            return
        webhook_seq, earlier, now = found
        change: dict[str, Any] = {"next_attempt_at": None, "status": "delivered"}
        if error and len(earlier) < len(PAUSES):
            pause = max(PAUSES[len(earlier)], min(retry_after, PAUSES[-1]))
            change = {"next_attempt_at": now + pause * random.uniform(1, 1 + JITTER)}
        elif error:
            change["status"] = "failed"
        attempts = [*earlier, {"at": now, "status": status, "error": error}]
        connection.execute(update(Delivery).where(pending).values(**change, attempts=attempts))
        if status == HTTPStatus.GONE:
            connection.execute(update(Webhook).filter_by(seq=webhook_seq).values(disabled_at=now))
            unsent = update(Delivery).filter_by(webhook_seq=webhook_seq, status="pending")
            connection.execute(unsent.values(status="failed", next_attempt_at=None))


def page(
    database: Database,
    caller: Caller,
    webhook_id: str,
    status: str | None,
    cursor: str | None,
    limit: int,
) -> Page:
    with database.read() as connection:
        webhook = endpoints.find(connection, caller, webhook_id)
        query = select(Delivery).where(Delivery.webhook_seq == webhook.seq)
        if status:
            query = query.where(Delivery.status == status)
        return newest_first(connection, query, Delivery.seq, cursor, limit)


def retry(database: Database, caller: Caller, delivery_id: str) -> dict[str, Any]:
    this = Delivery.id == delivery_id
    owned = select(Delivery.status).join(Webhook).where(this, caller.sees(Webhook.key_id))
    again = update(Delivery).where(this).values(status="pending", next_attempt_at=Now())
    with database.write() as connection:
        if (status := connection.scalar(owned.with_for_update(of=Delivery))) is None:
            raise Missing("delivery")
        if status == "delivered":
            raise Conflict("it has been delivered already")
        message = connection.execute(again.returning(*Delivery.__table__.c)).mappings().one()
        its_webhook = update(Webhook).filter_by(seq=message["webhook_seq"])
        connection.execute(its_webhook.values(disabled_at=None))
        return dict(message)


def forget_old(database: Database) -> None:
    with database.write() as connection:
        old = (Delivery.created_at < Now() - KEPT_SECONDS) & Delivery.next_attempt_at.is_(None)
        connection.execute(delete(Delivery).where(old))
