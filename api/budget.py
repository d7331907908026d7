"""Work that the API attempts, and gives up if it turns out to be slow."""

import inspect
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_INTERRUPTIBLE = ("core.", "linsep.", "fractions")
"""These hold no lock and no connection."""


class OverBudget(BaseException):
    """It passes through the handlers of the code that it interrupts."""


@contextmanager
def time_budget(seconds: float) -> Iterator[None]:
    """Raises `OverBudget` at the next call, once this thread has had so much processor time.

    That of importing a module is not counted.
    """
    spent_at, look_at = time.thread_time() + seconds, time.monotonic() + seconds
    importing_since: float | None = None
    is_spent = False

    def on_call(frame: FrameType, *_: object) -> Any:
        nonlocal look_at, importing_since, is_spent
        if importing_since is not None:
            return None
        if frame.f_code.co_name == "<module>":  # an import happens once, and must not be cut short
            importing_since, frame.f_trace_lines = time.thread_time(), False
            return in_import
        if (now := time.monotonic()) > look_at:  # much the cheaper clock
            look_at = now + (left := spent_at - time.thread_time())
            if left < 0 and _may_interrupt(frame):
                is_spent = True
                raise OverBudget
        return None

    def in_import(_: FrameType, event: str, __: object) -> Any:
        nonlocal spent_at, importing_since
        if event == "return" and importing_since is not None:
            spent_at, importing_since = spent_at + time.thread_time() - importing_since, None
        return in_import

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)
        if is_spent:  # pydantic's serializers turn any exception into one of their own
            raise OverBudget


def _may_interrupt(frame: FrameType) -> bool:
    """A generator may be resumed only to be closed, and Python would ignore what that raises."""
    is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
    return not is_generator and frame.f_globals.get("__name__", "").startswith(_INTERRUPTIBLE)
