"""Retries of messages and scores, with the store alone. Nothing is sent."""

from collections import Counter

from sqlalchemy import select, update

from store import keys
from store.database import Now
from store.lti import platforms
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
        deliveries.record(database, due, 500, "refused")
        message = logged()
        tried_at = float(message["attempts"][-1]["at"])
        assert message["status"] == "pending"
        assert pause < message["next_attempt_at"] - tried_at <= 1.2 * pause
    [due] = due_after_the_pause()
    deliveries.record(database, due, 500, "refused")
    assert (logged()["status"], len(logged()["attempts"])) == ("failed", 10)
    assert due_after_the_pause() == []

    for status, error, outcome in ((500, "refused", "failed"), (204, None, "delivered")):
        deliveries.retry(database, ADMIN, due.id)
        [due] = due_after_the_pause()
        deliveries.record(database, due, status, error)
        assert logged()["status"] == outcome


def test_a_receiver_may_ask_for_a_pause_or_say_that_it_is_gone(database):
    def announce():
        with database.write() as connection:
            deliveries.announce(connection, ADMIN.id, "job.finished", {})
        return deliveries.page(database, ADMIN, hook["id"], None, None, 10).items[::-1]

    keys.set_root(database, "secret")
    hook = endpoints.create(database, ADMIN, "https://lms.example/", ["job.finished"])
    for asked in (500, 500, float("inf")):
        announce()
        [due] = deliveries.claim(database, Counter(), 10)
        deliveries.record(database, due, 429, "refused", asked)
    *paused, last = announce()
    pauses = [each["next_attempt_at"] - float(each["attempts"][0]["at"]) for each in paused]
    assert 500 <= min(pauses[:2]) < max(pauses[:2]) <= 600 and 24 <= pauses[2] / 3600 <= 29

    [due] = deliveries.claim(database, Counter(), 10)
    deliveries.record(database, due, 410, "refused")
    assert [each["status"] for each in announce()] == ["failed"] * 4
    assert endpoints.page(database, ADMIN, None, 1).items[0]["disabled_at"]
    deliveries.retry(database, ADMIN, last["id"])
    assert [each["status"] for each in announce()] == ["failed"] * 3 + ["pending"] * 2


def test_a_score_outlasts_any_outage_but_not_a_refusal(database):
    def attempt(status):
        with database.write() as connection:
            waiting = update(Delivery).where(Delivery.next_attempt_at.is_not(None))
            connection.execute(waiting.values(next_attempt_at=Now() - 1))
        [due] = deliveries.claim(database, Counter(), 10)
        deliveries.record(database, due, status, "refused")
        with database.read() as connection:
            return connection.execute(select(Delivery)).one()

    urls = dict.fromkeys(("login_url", "token_url", "keys_url"), "https://lms.example/")
    details = platforms.Registration(name="LMS", issuer="i", client_id="c", **urls)
    with database.write() as connection:
        place = {"platform_id": platforms.add(connection, details).id}
        deliveries.renew(connection, place, None, {"score": 1})
    for status in (None, 503, 429) * 5:
        score = attempt(status)
        assert score.status == "pending"
        assert score.next_attempt_at - float(score.attempts[-1]["at"]) <= 720
    assert attempt(422).status == "failed"
