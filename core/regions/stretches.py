"""Shards for any count that walks an ordered tree: each is a stretch between two positions."""

import math
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.shards import Counted, Entry, Shard
from core.base.values import Output
from linsep.codec import Json, exact_integer, exact_text

if TYPE_CHECKING:
    pass


Position = tuple[int, ...]
"""Ledgers store positions, so each count must keep their meaning."""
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


SHARD_SECONDS, SHORTEST_SHARD_SECONDS = 8.0, 0.1
FEWEST_SHARDS, MOST_SHARDS = 64, 1024
"""Of one split. Shards that are still too large are split again by the worker that takes them."""

_Position = Annotated[tuple[Annotated[int, Field(ge=0, le=1 << 24)], ...], Field(min_length=1)]


class _Stretch(Output):
    method: str | None = None
    start: _Position
    stop: _Position


class StretchCount(ABC):
    """A shard's share is a number for each of some names, and shares add up name by name."""

    deadline_seconds: float
    """A shard that runs this long hands the rest back, which bounds what a crash loses."""
    method: ClassVar[str | None] = None
    """Marks its shards, where a job has those of several counts."""

    @abstractmethod
    def _end(self) -> Position: ...

    @abstractmethod
    def _slices(
        self, start: Position, stop: Position, context: Context
    ) -> Iterator[tuple[Mapping[str, int], Position]]:
        """Count a stretch in short slices: each one's share, and the position reached."""

    @abstractmethod
    def _parts(
        self, start: Position, stop: Position, seconds: float, parts: int, context: Context
    ) -> Iterable[tuple[Position, Position, float]]:
        """Cut a stretch of about `seconds` evenly, in random order: (start, stop, seconds)."""

    def plan(self, seconds: float, context: Context) -> list[Shard]:
        if self._end() == FIRST:
            return []
        return self.split(FIRST, self._end(), seconds, context)

    def count(self, shard: Shard, context: Context) -> Counted:
        stretch = _Stretch.model_validate(shard.definition)
        start, stop = stretch.start, stretch.stop
        if shard.seconds > 3 * SHARD_SECONDS:
            parts = self.split(start, stop, shard.seconds, context)
            if len(parts) > 1:
                return Counted(None, parts)
        totals: Counter[str] = Counter()
        rest, deadline = [], time.monotonic() + self.deadline_seconds
        for found, reached in self._slices(start, stop, context):
            totals.update(found)
            context.report()
            if time.monotonic() > deadline and reached < stop:
                rest, stop = self.split(reached, stop, SHARD_SECONDS, context, parts=2), reached
                break
        share = {name: exact_text(total) for name, total in totals.items() if total}
        return Counted(Entry(self.definition(start, stop), share), rest)

    def count_all(self, context: Context) -> Counter[str]:
        """The totals, in this process and with no shards."""
        totals: Counter[str] = Counter()
        for found, _ in self._slices(FIRST, self._end(), context):
            totals.update(found)
        return totals

    def totals(self, entries: Iterable[Entry]) -> Counter[str]:
        return totals_of(entries, self._end())

    def split(
        self, start: Position, stop: Position, seconds: float, context: Context, parts: int = 0
    ) -> list[Shard]:
        each = min(max(seconds / FEWEST_SHARDS, SHORTEST_SHARD_SECONDS), SHARD_SECONDS)
        parts = parts or min(int(seconds / each), MOST_SHARDS)
        if parts < 2:
            return [Shard(self.definition(start, stop), seconds)]
        return [
            Shard(self.definition(first, last), share)
            for first, last, share in self._parts(start, stop, seconds, parts, context)
        ]

    def definition(self, start: Position, stop: Position) -> dict[str, Json]:
        marked = {"method": self.method} if self.method else {}
        return marked | {"start": list(start), "stop": list(stop)}


ESTIMATE_ROUNDS = 16
ESTIMATE_SECONDS = 0.9
"""What an estimate is taken to cost: it belongs in the quick lane, however large its subject."""


class Approximate(Output):
    value: float
    standard_error: float

    @classmethod
    def mean_of(cls, values: NDArray[np.float64]) -> "Approximate":
        scale = np.abs(values).max() or 1.0  # the squares of large counts would overflow
        error = scale * (values / scale).std(ddof=1) / math.sqrt(len(values))
        return cls(value=float(values.mean()), standard_error=float(error))


class Estimate(Output):
    """From a random sample of the work. Not an exact count."""

    estimate: Literal[True] = True
    expected_count: Approximate
    core_seconds: Approximate
    samples: int


def totals_of(entries: Iterable[Entry], end: Position) -> Counter[str]:
    """Raises `Refusal` unless the entries cover everything up to `end` exactly once."""
    totals: Counter[str] = Counter()
    stretches = []
    for entry in entries:
        stretch = _Stretch.model_validate(entry.shard)
        stretches.append((stretch.start, stretch.stop))
        totals.update({name: exact_integer(found) for name, found in entry.share.items()})
    if (gap := first_gap(stretches, end)) is not None:
        raise Refusal(f"the shards leave a gap or overlap at position {list(gap)}")
    return totals
