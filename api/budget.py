"""Work that the API attempts, and gives up if it turns out to be slow."""

import inspect
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_INTERRUPTIBLE = ("core.", "linsep.", "fractions")
"""These hold no lock and no connection."""


class OverBudget(BaseException):
    """It passes through the handlers of the code that it interrupts."""


@contextmanager
def time_budget(seconds: float) -> Iterator[None]:
    """Raises `OverBudget` at the next call, once this thread has had so much processor time."""
    spent_at, look_at = time.thread_time() + seconds, time.monotonic() + seconds

    def on_call(frame: FrameType, *_: object) -> None:
        nonlocal spent_at, look_at
        if frame.f_code.co_name == "<module>":  # an import happens once, and must not be cut short
            spent_at += 1
        elif (now := time.monotonic()) > look_at:  # much the cheaper clock
            look_at = now + (left := spent_at - time.thread_time())
            if left < 0 and _may_interrupt(frame):
                raise OverBudget

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def _may_interrupt(frame: FrameType) -> bool:
    """A generator may be resumed only to be closed, and Python would ignore what that raises."""
    is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
    return not is_generator and frame.f_globals.get("__name__", "").startswith(_INTERRUPTIBLE)
