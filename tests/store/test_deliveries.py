"""A webhook's retries, with the store alone. Nothing is sent."""

from collections import Counter

import pytest
from sqlalchemy import update

from store import keys
from store.database import Now
from store.webhooks import deliveries, endpoints
from store.webhooks.tables import Delivery

ADMIN = keys.Caller(keys.ROOT_ID, "admin", "admin", None)


def test_a_message_fails_when_its_retries_run_out_and_can_be_sent_again(database):
    def logged():
        [message] = deliveries.page(database, ADMIN, hook["id"], None, None, 10).items
        return message

    def due_after_the_pause():
        with database.write() as connection:
            waiting = update(Delivery).where(Delivery.next_attempt_at.is_not(None))
            connection.execute(waiting.values(next_attempt_at=Now() - 1))
        return deliveries.claim(database, Counter(), 10)

    keys.set_root(database, "secret")
    hook = endpoints.create(database, ADMIN, "https://lms.example/", ["job.finished"])
    with database.write() as connection:
        deliveries.announce(connection, ADMIN.id, "job.finished", {})

    for pause in (1, 5, 30, 120, 600, 3600, 4 * 3600, 10 * 3600, 24 * 3600):
        [due] = due_after_the_pause()
        deliveries.record(database, due.id, 500, "refused")
        message = logged()
        tried_at = float(message["attempts"][-1]["at"])
        assert message["status"] == "pending"
        assert message["next_attempt_at"] - tried_at == pytest.approx(pause)
    [due] = due_after_the_pause()
    deliveries.record(database, due.id, 500, "refused")
    assert (logged()["status"], len(logged()["attempts"])) == ("failed", 10)
    assert due_after_the_pause() == []

    for status, error, outcome in ((500, "refused", "failed"), (204, None, "delivered")):
        deliveries.retry(database, ADMIN, due.id)
        [due] = due_after_the_pause()
        deliveries.record(database, due.id, status, error)
        assert logged()["status"] == outcome
