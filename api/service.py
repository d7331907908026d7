"""What the views of one API process share."""

import math
import threading
import time
from collections import Counter
from functools import partial
from typing import cast

from flask import current_app

from api.shares import Shares
from api.waiting import Waiters
from api.waker import Waker
from linsep.settings import Settings
from store import broker
from store.database import Database

UNSHARED_THREADS = 16
"""For probes, and for telling a key that it has had its share."""


def thread_count(settings: Settings) -> int:
    """Enough for a key to have as many requests at work as it has waiting. They start on demand."""
    return 2 * settings.max_waiting_clients + 128


class RateLimiter:
    """Counts each key's requests, a minute at a time."""

    def __init__(self, most: int) -> None:
        self._most, self._resets_at = most, 0.0
        self._requests: Counter[str] = Counter()
        self._lock = threading.Lock()

    def charge(self, key_id: str) -> int:
        """0 if the key may go on, or else the seconds until it may."""
        with self._lock:
            if (now := time.monotonic()) >= self._resets_at:
                self._requests, self._resets_at = Counter(), now + 60
            self._requests[key_id] += 1
            return math.ceil(self._resets_at - now) if self._requests[key_id] > self._most else 0


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.limits = settings, settings.limits
        self.database = Database(settings, connections=8)
        self.celery = broker.celery_app(settings)
        waker = Waker(partial(broker.wake, self.celery))
        self.wake = waker.wake
        self.waiters = Waiters(self.database, settings.max_waiting_clients, waker.hurry)
        self.threads = Shares(thread_count(settings) - UNSHARED_THREADS, greed=4)
        self.json_bytes = Shares(2 * settings.max_json_mb << 20, greed=1)
        self.rate_limiter = RateLimiter(settings.max_requests_per_minute)


def service() -> Service:
    return cast(Service, current_app.extensions["linsep"])


def database() -> Database:
    return service().database
