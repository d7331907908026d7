"""Counts each key's requests, a minute at a time."""

import math
import threading
import time
from collections import Counter


class Meter:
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
