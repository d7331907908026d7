"""Wakes workers in the background, so that a stalled broker holds up no request."""

import threading
import time
from collections.abc import Callable

PAUSE_SECONDS = 0.05
"""Between messages while nobody waits. A message costs more than a small job, and serves many."""


class Waker:
    def __init__(self, send: Callable[[str], None]) -> None:
        self._send, self._is_urgent = send, False
        self._lanes: set[str] = set()
        self._changed = threading.Condition()
        threading.Thread(target=self._run, name="waker", daemon=True).start()

    def wake(self, lane: str) -> None:
        with self._changed:
            if lane not in self._lanes:
                self._lanes.add(lane)
                self._changed.notify()

    def hurry(self) -> None:
        """A client has begun to wait, perhaps for a job whose message is being held back."""
        with self._changed:
            self._is_urgent = bool(self._lanes)
            self._changed.notify()

    def _run(self) -> None:
        send_at = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lanes)
                self._changed.wait_for(lambda: self._is_urgent, send_at - time.monotonic())
                lanes, self._lanes, self._is_urgent = self._lanes, set(), False
            for lane in lanes:
                self._send(lane)
            send_at = time.monotonic() + PAUSE_SECONDS
