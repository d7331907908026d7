"""Mends what crashes and lost messages leave. Each supervisor runs one; any number may."""

import logging
import signal
import time
from collections.abc import Mapping

from linsep.settings import Settings
from store import broker, jobs, queue, workers
from store.database import UNAVAILABLE, Database
from worker import overrun

REVOKED_SECONDS = 600
"""A request that began before its key was revoked may store a job until so long after."""
log = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, settings: Settings) -> None:
        self.database, self._app = Database(settings), broker.celery_app(settings)
        self._lease_seconds = settings.lease_seconds
        self._announced: Mapping[str, str] = {}
        self._announce_at = self._forgive_until = 0.0
        self._dead: dict[str, int] = {}
        self._no_revoked_jobs_at = 0.0

    def note_exit(self, worker_id: str, exit_code: int) -> None:
        self._dead[worker_id] = exit_code

    def sweep(self, lanes: Mapping[str, str]) -> None:
        """`lanes` gives the lane of each of this supervisor's living workers."""
        try:
            self._release_dead()
            if time.monotonic() > self._forgive_until and (
                expired := workers.release_expired(self.database)
            ):
                log.warning("handed back %d steps whose leases ran out", expired)
            if lanes != self._announced or time.monotonic() > self._announce_at:
                workers.announce(self.database, lanes, self._lease_seconds)
                jobs.remove_expired(self.database)
                self._announced = lanes
                self._announce_at = time.monotonic() + self._lease_seconds / 3
            self._cancel_revoked()
            self._wake_idle(lanes)
        except UNAVAILABLE as error:
            log.warning("cannot sweep while the database is unavailable: %s", error)
            # Nobody could renew a lease meanwhile. Give the living time to do so.
            self._forgive_until = time.monotonic() + self._lease_seconds / 3

    def _release_dead(self) -> None:
        for worker_id, exit_code in list(self._dead.items()):
            if exit_code == -overrun.SIGNAL:
                workers.release_overrun(self.database, worker_id=worker_id)
            workers.release_workers(self.database, [worker_id], _crash(exit_code))
            workers.withdraw(self.database, [worker_id])
            del self._dead[worker_id]

    def _cancel_revoked(self) -> None:
        now = time.time()
        if count := jobs.cancel_revoked(
            self.database, now - self._no_revoked_jobs_at + REVOKED_SECONDS
        ):
            log.info("cancelled %d jobs of revoked keys", count)
        else:
            self._no_revoked_jobs_at = now

    def _wake_idle(self, lanes: Mapping[str, str]) -> None:
        """Only idle workers are woken, so messages do not pile up behind busy ones."""
        busy = workers.busy(self.database)
        for lane in {lane for worker_id, lane in lanes.items() if worker_id not in busy}:
            if queue.has_work(self.database, lane):
                broker.wake(self._app, lane)


def _crash(exit_code: int) -> str | None:
    """How a worker died. One that was asked to stop costs its step no attempt."""
    if exit_code in (0, -signal.SIGTERM):
        return None
    if exit_code < 0:
        return f"by {signal.Signals(-exit_code).name}"
    return f"with exit code {exit_code}"
