"""Times a step, and tells when it has had more than its share of the quick lane."""

import signal
import sys
import time
from traceback import walk_stack

OVERRUN_SECONDS = 3.0
"""Of processor time, so that a busy machine moves no job."""
SIGNAL, ALARM_SECONDS = signal.SIGPROF, 5.0
"""Ends a worker in which a library keeps the GIL, and with it the heartbeat, for so long."""
MOST_PREPARING_SECONDS = 900
"""Past this a step is taken to be stuck, as behind a paused process that compiles its kernel."""
_ONE_TIME_WORK = ("importlib", "numba")


class Stopwatch:
    """A step's time, less that of importing and compiling, which the next job is spared."""

    def __init__(self, *, is_quick: bool) -> None:
        self.is_quick, self.seconds, self._used = is_quick, 0.0, 0.0
        self._began = self._read_at = time.monotonic()
        self._used_at, self._alarm = time.process_time(), ALARM_SECONDS if is_quick else 0
        self._set_alarm()

    def advance(self) -> None:
        """Call it every half second or so, from another thread."""
        self._set_alarm()
        now, used = time.monotonic(), time.process_time()
        if now - self._began - self.seconds > MOST_PREPARING_SECONDS or not _is_preparing():
            self.seconds += now - self._read_at
            self._used += used - self._used_at
        self._read_at, self._used_at = now, used

    @property
    def has_overrun(self) -> bool:
        return self.is_quick and self._used > OVERRUN_SECONDS

    def stop(self) -> None:
        self._alarm = 0  # for a beat that is under way
        self._set_alarm()

    def _set_alarm(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, self._alarm)


def _is_preparing() -> bool:
    frames = (frame for top in sys._current_frames().values() for frame, _ in walk_stack(top))
    return any(frame.f_globals.get("__name__", "").startswith(_ONE_TIME_WORK) for frame in frames)
