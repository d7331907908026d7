"""Webhooks' messages and platforms' scores. Each is stored with its event, and sent at least once.

A message never changes. A score is replaced by a newer one, which is sent with a later time.
"""

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from linsep import codec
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
"""For one webhook or platform, so that a slow receiver holds up no other."""
KEPT_SECONDS = 30 * 86_400
SCORE_SPACING_SECONDS = 1.0
"""Moodle refuses a score whose time is not in a later second than the one before."""
LONGEST_OUTAGE_PAUSE = 600
"""For a score, so that it arrives soon after its platform is back."""
_IS_DUE = Delivery.next_attempt_at <= Now()
_ADD = insert(Delivery)
_ADD_DUE = _ADD.values(status="pending", next_attempt_at=Now())


@dataclass(frozen=True)
class Claimed:
    id: str
    receiver: str
    """The id of its webhook or platform."""
    url: str | None
    secret: str | None
    payload: Json
    claimed_at: float

    @property
    def is_score(self) -> bool:
        return self.url is None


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
            connection.execute(_ADD, row | fresh)


def renew(connection: Connection, place: Mapping[str, Any], queued: Any, score: Json) -> None:
    """Sends a score to its `place`, unless `queued`, the locked delivery there, has it already."""
    if queued is None:
        _add(connection, place, score)
    elif queued.status == "withheld" or not _is_same(queued.payload, score):
        start_again(connection, queued, score)


def withhold(
    connection: Connection, place: Mapping[str, Any], queued: Any, score: Json, until: float | None
) -> None:
    """Keeps a score back until then, or until it is renewed. One that has arrived stays there."""
    held = {"status": "withheld", "next_attempt_at": until}
    if queued is None:
        _add(connection, place, score, **held)
    elif queued.status != "delivered" or not _is_same(queued.payload, score):
        this = update(Delivery).filter_by(seq=queued.seq)
        connection.execute(this.values(**held, payload=score, attempts=[]))


def start_again(connection: Connection, queued: Any, score: Json) -> None:
    """An attempt that may be under way keeps its lease, so that no two for one score overlap."""
    now = connection.execute(select(Now())).scalar_one()
    due = now + SCORE_SPACING_SECONDS
    if queued.status == "pending" and queued.next_attempt_at <= now + LEASE_SECONDS:
        due = queued.next_attempt_at
    fresh = {"status": "pending", "next_attempt_at": due, "attempts": [], "payload": score}
    connection.execute(update(Delivery).filter_by(seq=queued.seq).values(fresh))


def _add(connection: Connection, place: Mapping[str, Any], score: Json, **state: Any) -> None:
    """Unless `state` says otherwise, it is due now."""
    row = {"id": f"msg_{new_id()}", "payload": score, "attempts": [], **place, **state}
    connection.execute(_ADD if state else _ADD_DUE, row)


def _is_same(payload: Json, other: Json) -> bool:
    return codec.dumps(payload) == codec.dumps(other)


def claim(database: Database, under_way: Counter[str], most: int) -> list[Claimed]:
    """Take deliveries that are due. `under_way` counts the sender's own, by receiver."""
    full = [receiver for receiver, count in under_way.items() if count >= MOST_AT_ONCE]
    receiver = func.coalesce(Webhook.id, Delivery.platform_id)
    due = (
        select(Delivery.id, receiver.label("receiver"), Webhook.url, Webhook.secret)
        .outerjoin_from(Delivery, Webhook)
        .where(_IS_DUE, receiver.not_in(full))
        .order_by(Delivery.next_attempt_at)
        .limit(most)
    )
    chosen, load = {}, under_way.copy()
    with database.read() as connection:
        for delivery in connection.execute(due):
            load[delivery.receiver] += 1
            if load[delivery.receiver] <= MOST_AT_ONCE:
                chosen[delivery.id] = delivery
    if not chosen:
        return []
    lease = update(Delivery).where(Delivery.id.in_(chosen), _IS_DUE)
    lease = lease.values(status="pending", next_attempt_at=Now() + LEASE_SECONDS)
    # A score may have been replaced since that read, so it is taken together with its time.
    taken = lease.returning(Delivery.id, Delivery.payload, Now())
    with database.write() as connection:
        return [Claimed(*chosen[row[0]], *row[1:]) for row in connection.execute(taken)]


def record(
    database: Database,
    sent: Claimed,
    status: int | None,
    error: str | None,
    retry_after: float = 0,
) -> None:
    """Log an attempt, which succeeded if it has no error, and plan the next."""
    pending = (Delivery.id == sent.id) & (Delivery.status == "pending")
    state = select(Delivery.webhook_seq, Delivery.attempts, Delivery.payload, Now())
    with database.write() as connection:
        if (found := connection.execute(state.where(pending).with_for_update()).first()) is None:
            return
        webhook_seq, earlier, payload, now = found
        if sent.is_score and not _is_same(payload, sent.payload):
            newer = update(Delivery).where(pending)
            connection.execute(newer.values(next_attempt_at=now + SCORE_SPACING_SECONDS))
            return
        # However long a platform is down, its scores wait for it.
        waits_on = sent.is_score and (status is None or status == 429 or status >= 500)
        change: dict[str, Any] = {"next_attempt_at": None, "status": "delivered"}
        if error and (len(earlier) < len(PAUSES) or waits_on):
            usual = PAUSES[min(len(earlier), len(PAUSES) - 1)]
            usual = min(usual, LONGEST_OUTAGE_PAUSE) if waits_on else usual
            pause = max(usual, min(retry_after, PAUSES[-1]))
            change = {"next_attempt_at": now + pause * random.uniform(1, 1 + JITTER)}
        elif error:
            change["status"] = "failed"
        kept = earlier[-len(PAUSES) :] if sent.is_score else earlier
        attempts = [*kept, {"at": now, "status": status, "error": error}]
        connection.execute(update(Delivery).where(pending).values(**change, attempts=attempts))
        if status == HTTPStatus.GONE and not sent.is_score:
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
        connection.execute(delete(Delivery).where(old, Delivery.webhook_seq.is_not(None)))
