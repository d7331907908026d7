"""Tells when a step has had more than its share of the quick lane, whatever its estimate said."""

import signal
import sys
import time
from traceback import walk_stack

OVERRUN_SECONDS = 3.0
"""Of processor time, so that a busy machine moves no job."""
SIGNAL, ALARM_SECONDS = signal.SIGPROF, 5.0
"""Ends a worker in which a library keeps the GIL, and with it the heartbeat, for so long."""
_ONE_TIME_WORK = ("importlib", "numba")


class Stopwatch:
    """Processor time, less that of importing and compiling, which the next job is spared."""

    def __init__(self) -> None:
        self._used, self._read_at = 0.0, time.process_time()
        _set_alarm(ALARM_SECONDS)

    def has_overrun(self) -> bool:
        """Ask every half second or so, from another thread."""
        _set_alarm(ALARM_SECONDS)
        before, self._read_at = self._read_at, time.process_time()
        if not _is_preparing():
            self._used += self._read_at - before
        return self._used > OVERRUN_SECONDS

    def stop(self) -> None:
        _set_alarm(0)


def _set_alarm(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _is_preparing() -> bool:
    frames = (frame for top in sys._current_frames().values() for frame, _ in walk_stack(top))
    return any(frame.f_globals.get("__name__", "").startswith(_ONE_TIME_WORK) for frame in frames)
