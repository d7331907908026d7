"""Sends webhooks and platforms' scores, in a process of its own, so no receiver delays a job."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx
from standardwebhooks import Webhook

from core.grading.lti import score_message
from linsep import __version__, codec
from linsep.settings import Settings
from store.database import UNAVAILABLE, Database
from store.lti import platforms
from store.lti.services import PlatformError, Services
from store.webhooks import deliveries, endpoints
from store.webhooks.deliveries import Claimed

POLL_SECONDS = 0.25
TIMEOUT_SECONDS = 15
"""For a whole attempt, however slowly the answer trickles in."""
MOST_AT_ONCE = 64
TIDY_SECONDS = 3600
log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    status: int | None
    """The receiver's, if it answered."""
    error: str | None
    retry_after: float = 0


def deliver_for_ever(settings: Settings) -> None:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs URLs, which may hold tokens
    asyncio.run(_deliver(Database(settings), settings.webhook_hosts))


async def _deliver(database: Database, hosts: str) -> None:
    under_way: dict[asyncio.Task[Outcome], Claimed] = {}
    tidy_at, services = 0.0, Services(database)
    async with httpx.AsyncClient(trust_env=False, timeout=None) as client:
        while True:
            try:
                for task in [task for task in under_way if task.done()]:
                    deliveries.record(database, under_way[task], *task.result())
                    del under_way[task]
                load = Counter(delivery.receiver for delivery in under_way.values())
                for delivery in deliveries.claim(database, load, MOST_AT_ONCE - len(under_way)):
                    if delivery.is_score:
                        sending = send_score(database, services, delivery)
                    else:
                        sending = attempt(client, delivery, hosts)
                    under_way[asyncio.create_task(sending)] = delivery
                if time.monotonic() > tidy_at:
                    deliveries.forget_old(database)
                    tidy_at = time.monotonic() + TIDY_SECONDS
            except UNAVAILABLE as error:
                log.warning("cannot send webhooks while the database is unavailable: %s", error)
                await asyncio.sleep(1)
            if under_way:
                await asyncio.wait(under_way, timeout=POLL_SECONDS, return_when="FIRST_COMPLETED")
            else:
                await asyncio.sleep(POLL_SECONDS)


async def send_score(database: Database, services: Services, delivery: Claimed) -> Outcome:
    """Each attempt has a later time than the last, so a platform never prefers an older score."""
    try:
        platform, score = platforms.get(database, delivery.receiver), delivery.payload
        message = score_message(score, delivery.claimed_at)
        return Outcome(await services.send_score(platform, score["line_item"], message), None)
    except PlatformError as error:
        return Outcome(error.status, str(error), seconds_until(error.retry_after))
    except Exception as error:  # whatever one platform causes must not stop the others' scores
        return Outcome(None, repr(error)[:200])


async def attempt(client: httpx.AsyncClient, delivery: Claimed, hosts: str) -> Outcome:
    assert delivery.url and delivery.secret
    if objection := endpoints.objection(delivery.url, hosts):
        return Outcome(None, objection)
    body, now = codec.dumps(delivery.payload), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": f"linsep/{__version__}",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(delivery.secret).sign(delivery.id, now, body),
    }
    try:
        # A request made apart from the client carries none of the cookies that others have set.
        request = httpx.Request("POST", delivery.url, content=body, headers=headers)
        async with asyncio.timeout(TIMEOUT_SECONDS):
            answer = await client.send(request, stream=True, follow_redirects=False)
            await answer.aclose()
    except TimeoutError:
        return Outcome(None, f"no answer within {TIMEOUT_SECONDS} s")
    except Exception as error:  # whatever one address causes must not stop the others' messages
        return Outcome(None, f"{type(error).__name__}: {error}"[:200])
    if answer.is_success:
        return Outcome(answer.status_code, None)
    pause = seconds_until(answer.headers.get("Retry-After", ""))
    return Outcome(answer.status_code, "the answer was not 2xx", pause)


def seconds_until(retry_after: str) -> float:
    """The header gives seconds or a date. Anything else asks for no pause."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return 0
