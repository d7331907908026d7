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
from store import queue, workers
from store.database import UNAVAILABLE, Database
from worker.overrun import Stopwatch

BEAT_SECONDS = 0.5
GRACE_SECONDS, QUICK_GRACE_SECONDS = 10.0, 1.0
"""A step that has not noticed by then is stuck in a library, and ends with its process."""
STUCK_SECONDS = 300
log = logging.getLogger(__name__)


@dataclass
class Lease:
    held: queue.Claim
    stopwatch: Stopwatch
    progress: float = 0.0
    lost_at: float | None = None
    """On the stopwatch, so that a kernel is compiled to the end, and a retry finds it ready."""


class Heartbeat:
    def __init__(self, database: Database, lease_seconds: float, limits: Limits) -> None:
        self._database, self._lease_seconds, self._limits = database, lease_seconds, limits
        self._lease: Lease | None = None
        self._active = threading.Event()
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    @contextmanager
    def keeping(self, held: queue.Claim) -> Iterator[Lease]:
        stopwatch = Stopwatch(is_quick=held.lane == "quick")
        self._lease = Lease(held, stopwatch)
        self._active.set()
        try:
            yield self._lease
        finally:
            self._lease = None
            stopwatch.stop()

    def _beat(self) -> None:
        while self._active.wait():
            # This timer needs no GIL, so it ends a process in which a library never lets go of it.
            faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
            time.sleep(BEAT_SECONDS)
            self._active.clear()
            if lease := self._lease:
                self._active.set()
                self._renew(lease)
            faulthandler.cancel_dump_traceback_later()

    def _renew(self, lease: Lease) -> None:
        about, stopwatch = {"job_id": lease.held.job_id}, lease.stopwatch
        stopwatch.advance()
        if lease.lost_at is not None:
            grace = QUICK_GRACE_SECONDS if stopwatch.is_quick else GRACE_SECONDS
            if stopwatch.seconds > lease.lost_at + grace and self._lease is lease:
                log.warning("the step does not stop; ending its worker", extra=about)
                os._exit(0)
            return
        most_seconds, reason = self._time_limit(lease.held)
        try:
            if stopwatch.seconds > most_seconds:
                queue.fail(self._database, lease.held, reason)
            elif stopwatch.has_overrun:
                log.info("the job is not quick, and moves to a slow lane", extra=about)
                workers.release_overrun(self._database, token=lease.held.token)
            if not queue.renew(self._database, lease.held, lease.progress, self._lease_seconds):
                lease.lost_at = stopwatch.seconds
        except UNAVAILABLE as error:
            log.warning("could not renew the lease: %s", error, extra=about)

    def _time_limit(self, held: queue.Claim) -> tuple[float, str]:
        """The seconds that a step may take, and what to say when it has."""
        if held.lane in ("quick", "bulk"):
            most = self._limits.max_quick_seconds
            return most, f"it ran for over {most:g} s (LINSEP_MAX_QUICK_SECONDS)"
        most = 2 * self._limits.max_work_hours
        reason = f"it has run for {most:g} hours, twice LINSEP_MAX_WORK_HOURS"
        return 3600 * most - held.core_seconds, reason
