"""Long polls. One thread watches the database for all the clients that are waiting."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from api.shares import Shares, current_key
from store import jobs
from store.database import UNAVAILABLE, Database

SHORTEST_POLL, LONGEST_POLL = 0.002, 0.05


@dataclass(eq=False)
class _Waiter:
    job_id: str
    since: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)


class Waiters:
    def __init__(self, database: Database, most: int, on_wait: Callable[[], None]) -> None:
        self._database, self._places, self._on_wait = database, Shares(most, greed=4), on_wait
        self._waiters: set[_Waiter] = set()
        self._changed = threading.Condition()
        threading.Thread(target=self._watch, name="waiters", daemon=True).start()

    def wait(self, job_id: str, seconds: float) -> bool:
        """Whether the job ended in time. It is False at once if the key has too many waiting."""
        if seconds <= 0 or not self._places.take(key_id := current_key()):
            return False
        try:
            return self.wait_regardless(job_id, seconds)
        finally:
            self._places.give_back(key_id)

    def wait_regardless(self, job_id: str, seconds: float) -> bool:
        """For a request that has no answer until the job ends."""
        self._on_wait()
        waiter = _Waiter(job_id)
        with self._changed:
            self._waiters.add(waiter)
            self._changed.notify()
        try:
            return waiter.ended.wait(seconds)
        finally:
            with self._changed:
                self._waiters.discard(waiter)

    def _watch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiters)
                waiters = list(self._waiters)
            try:
                unfinished = jobs.unfinished_among(self._database, {w.job_id for w in waiters})
            except UNAVAILABLE:
                time.sleep(LONGEST_POLL)
                continue
            for waiter in waiters:
                if waiter.job_id not in unfinished:
                    waiter.ended.set()
            # Polling adds at most a tenth to the newest client's wait.
            age = time.monotonic() - max(waiter.since for waiter in waiters)
            with self._changed:
                self._changed.wait(min(max(age / 10, SHORTEST_POLL), LONGEST_POLL))
