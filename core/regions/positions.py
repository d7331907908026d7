"""Names for the parts of a count. Ledgers store them, so `tree.py` must keep their meaning."""

from collections.abc import Iterable
from typing import Literal

Position = tuple[int, ...]
CutterOrder = Literal["balance", "crossings"]

FIRST: Position = (0,)


def end_of(rays: int) -> Position:
    return (1 << rays,)


def first_gap(stretches: Iterable[tuple[Position, Position]], end: Position) -> Position | None:
    """Where stretches first fail to cover everything up to `end` exactly once, if they do."""
    reached = FIRST
    for start, stop in sorted(stretches):
        if start != reached or stop <= start:
            return min(start, reached)
        reached = stop
    return None if reached == end else min(reached, end)
