"""Waiting out a database that is restarting, rather than throwing a step's work away."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from store.database import UNAVAILABLE

PATIENCE_SECONDS = 120
Value = TypeVar("Value")


def patiently(transaction: Callable[[], Value]) -> Value:
    """For transactions that the step's token guards, which makes them safe to repeat."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(*UNAVAILABLE):
            return transaction()
        time.sleep(0.5)
    return transaction()
