"""The parts of an enumeration, which are counted apart and added up."""

from collections.abc import Sequence
from dataclasses import dataclass

from linsep.codec import Json


@dataclass(frozen=True)
class Shard:
    definition: Json
    seconds: float
    """Estimated core-seconds, which weigh it in the job's progress."""


@dataclass(frozen=True)
class Entry:
    """A line of a ledger: a shard as it was counted, and its share of the totals."""

    shard: Json
    share: Json


@dataclass(frozen=True)
class Counted:
    entry: Entry | None
    rest: Sequence[Shard] = ()
    """What is left of a shard that was too large, so that no step runs for long."""
    later_seconds: float = 0.0
    """From `next_round`: an estimate for the rounds that come after `rest`."""
