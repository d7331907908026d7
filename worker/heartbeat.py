"""The thread that keeps a step's lease, writes its progress and learns that it must stop."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from store import queue
from store.database import UNAVAILABLE, Database

BEAT_SECONDS = 0.5
GRACE_SECONDS = 10.0
"""A step that has not noticed by then is stuck in a library, and ends with its process."""
log = logging.getLogger(__name__)


@dataclass
class Pulse:
    held: queue.Claim
    progress: float = 0.0
    lost_at: float | None = None


class Heartbeat:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database, self._lease_seconds = database, lease_seconds
        self._pulse: Pulse | None = None
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    @contextmanager
    def keeping(self, held: queue.Claim) -> Iterator[Pulse]:
        self._pulse = Pulse(held)
        try:
            yield self._pulse
        finally:
            self._pulse = None

    def _beat(self) -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            if pulse := self._pulse:
                self._renew(pulse)

    def _renew(self, pulse: Pulse) -> None:
        if pulse.lost_at is not None:
            if time.monotonic() > pulse.lost_at + GRACE_SECONDS:
                log.warning("job %s does not stop; ending its worker", pulse.held.job_id)
                os._exit(0)
            return
        try:
            if not queue.renew(self._database, pulse.held, pulse.progress, self._lease_seconds):
                pulse.lost_at = time.monotonic()
        except UNAVAILABLE as error:
            log.warning("could not renew the lease of job %s: %s", pulse.held.job_id, error)
