"""The thread that keeps a step's lease, writes its progress and learns that it must stop."""

import faulthandler
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from linsep.limits import Limits
from store import queue
from store.database import UNAVAILABLE, Database

BEAT_SECONDS = 0.5
GRACE_SECONDS = 10.0
"""A step that has not noticed by then is stuck in a library, and ends with its process."""
STUCK_SECONDS = 300
log = logging.getLogger(__name__)


@dataclass
class Pulse:
    held: queue.Claim
    deadline: float
    progress: float = 0.0
    lost_at: float | None = None


class Heartbeat:
    def __init__(self, database: Database, lease_seconds: float, limits: Limits) -> None:
        self._database, self._lease_seconds, self._limits = database, lease_seconds, limits
        self._pulse: Pulse | None = None
        self._active = threading.Event()
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    @contextmanager
    def keeping(self, held: queue.Claim) -> Iterator[Pulse]:
        self._pulse = Pulse(held, time.monotonic() + self._time_limit(held)[0])
        self._active.set()
        try:
            yield self._pulse
        finally:
            self._pulse = None

    def _beat(self) -> None:
        while self._active.wait():
            # This timer needs no GIL, so it ends a process in which a library never lets go of it.
            faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
            time.sleep(BEAT_SECONDS)
            self._active.clear()
            if pulse := self._pulse:
                self._active.set()
                self._tend(pulse)
            faulthandler.cancel_dump_traceback_later()

    def _tend(self, pulse: Pulse) -> None:
        about = {"job_id": pulse.held.job_id}
        if pulse.lost_at is not None:
            if time.monotonic() > pulse.lost_at + GRACE_SECONDS:
                log.warning("the step does not stop; ending its worker", extra=about)
                os._exit(0)
            return
        try:
            if time.monotonic() > pulse.deadline:
                queue.fail(self._database, pulse.held, self._time_limit(pulse.held)[1])
            if not queue.renew(self._database, pulse.held, pulse.progress, self._lease_seconds):
                pulse.lost_at = time.monotonic()
        except UNAVAILABLE as error:
            log.warning("could not renew the lease: %s", error, extra=about)

    def _time_limit(self, held: queue.Claim) -> tuple[float, str]:
        """The seconds that a step may take, and what to say when it has."""
        if held.lane == "quick":
            most = self._limits.max_quick_seconds
            return most, f"it looked quick, but ran for over {most:g} s (LINSEP_MAX_QUICK_SECONDS)"
        most = 2 * self._limits.max_work_hours
        reason = f"it has run for {most:g} hours, twice LINSEP_MAX_WORK_HOURS"
        return 3600 * most - held.core_seconds, reason
