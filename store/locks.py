"""Locks on files, for which the filelock package would take longer than a small job."""

import fcntl
import time
from typing import IO, Any


def lock_within(file: IO[Any], seconds: float) -> bool:
    """Whether this process got the file to itself in time."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)
        else:
            return True
