"""What the views of one API process share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from flask import current_app

from api.meter import Meter
from api.waiting import Waiters
from linsep.settings import Settings
from store import broker
from store.database import Database


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.limits = settings, settings.limits
        self.database = Database(settings)
        self.celery = broker.celery_app(settings)
        self.waiters = Waiters(self.database, settings.max_waiting_clients)
        self.meter = Meter(settings.max_requests_per_minute)
        self._sender = ThreadPoolExecutor(1, "waker")
        self._to_wake: set[str] = set()
        self._lock = threading.Lock()

    def wake(self, lane: str) -> None:
        """In the background, so that a stalled broker holds up no request."""
        with self._lock:
            if lane not in self._to_wake:
                self._to_wake.add(lane)
                self._sender.submit(self._send, lane)

    def _send(self, lane: str) -> None:
        with self._lock:
            self._to_wake.remove(lane)
        broker.wake(self.celery, lane)


def service() -> Service:
    return cast(Service, current_app.extensions["linsep"])


def database() -> Database:
    return service().database
