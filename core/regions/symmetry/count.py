"""Shards for a count by symmetry, in rounds: a rank is made once the last one is whole.

A rank's flats fall into parts by a hash that symmetries keep, so all that can be merged meet in one
shard. A shard's share is the mass of its part, which does not depend on what was merged. The flats
themselves pass to the next round as checkpoints, and a shard that finds none makes them again.
"""

import functools
import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.shards import Counted, Entry, Shard
from core.base.values import Output
from core.regions.symmetry.forecast import SETUP_SECONDS, Rank, forecast, mass_primes
from core.regions.symmetry.group import Group
from linsep.codec import exact_integer, exact_text
from linsep.limits import Limits

if TYPE_CHECKING:
    from core.regions.symmetry.flats import Flats, Lattice

FIRST_ROUND_SECONDS = 0.7
"""The first shard makes one rank after another, until the next would take longer than this."""


class FlatsShard(Output):
    method: Literal["flats"] = "flats"
    factor: int = Field(ge=0)
    start: int = Field(ge=0)
    stop: int = Field(ge=1)
    """It makes the ranks after `start`, up to this one."""
    part: int = Field(default=0, ge=0)
    parts: int = Field(default=1, ge=1)
    earlier_parts: int = Field(default=1, ge=1)
    """Of the rank `start`."""
    angles: int
    """A checksum of what parts are told apart by, which each worker finds for itself."""


class SymmetricCount:
    """Of one factor, which is at least four wide."""

    def __init__(self, factor: int, group: Group) -> None:
        self._factor, self.group = factor, group
        self._last = group.vectors.shape[1] - 3

    @functools.cached_property
    def _ranks(self) -> list[Rank]:
        return forecast(self.group)

    @functools.cached_property
    def _angles(self) -> int:
        return zlib.crc32(self.group.angles.astype("<u2").tobytes())

    def seconds(self, limits: Limits, seed: int = 0) -> float:
        ranks = forecast(self.group, seed) if seed else self._ranks
        return SETUP_SECONDS + sum(rank.total_seconds(_spare(limits)) for rank in ranks[1:])

    def megabytes(self) -> float:
        """A shard holds the last rank twice while it sorts it, and then its own part beside it."""
        return 3 * max(rank.megabytes for rank in self._ranks[:-1])

    def plan(self, limits: Limits) -> Shard:
        whole = FlatsShard(factor=self._factor, start=0, stop=self._last, angles=self._angles)
        return Shard(whole.model_dump(), min(self.seconds(limits), 2 * FIRST_ROUND_SECONDS))

    def count(self, shard: FlatsShard, context: Context) -> Counted:
        from core.regions.symmetry.flats import Lattice

        if shard.angles != self._angles or not shard.start < shard.stop <= self._last:
            raise Refusal("this machine finds other symmetries than the one that planned the job")
        lattice = Lattice(self.group, mass_primes(*self.group.vectors.shape), context.report)
        flats, masses, rank = self._flats(shard, lattice, context), {}, shard.start
        while rank < shard.stop:
            if rank > shard.start and self._ahead(rank, flats)[0].seconds > FIRST_ROUND_SECONDS:
                break
            rank += 1
            share = 0 if shard.stop > shard.start + 1 else 0.2 if rank == self._last else 1
            flats = lattice.covers(flats, shard.part, shard.parts, share)
            masses[rank] = lattice.mass(flats)
        if rank == self._last:
            masses |= dict(enumerate(lattice.last_masses(flats, 0.8), rank + 1))
        else:
            context.save_checkpoint(self._name(rank, shard.part, shard.parts), flats._asdict())
        found = {f"mass.{rank}": exact_text(mass) for rank, mass in masses.items()}
        found |= {} if shard.start else {"symmetries": exact_text(self.group.order)}
        return Counted(Entry(shard.model_copy(update={"stop": rank}).model_dump(), found))

    def next_round(self, done: FlatsShard, context: Context) -> Counted:
        """After the round that `done` belongs to."""
        from core.regions.symmetry.flats import Lattice

        rank, spare = done.stop, _spare(context.limits)
        changes = {"start": rank, "stop": rank + 1, "earlier_parts": done.parts}
        lattice = Lattice(self.group, mass_primes(*self.group.vectors.shape), context.report)
        flats = self._flats(done.model_copy(update=changes), lattice, context)
        coming, *later = self._ahead(rank, flats)
        parts = coming.parts(spare)
        shards = [
            done.model_copy(update=changes | {"part": k, "parts": parts}) for k in range(parts)
        ]
        rest = [Shard(shard.model_dump(), coming.total_seconds(spare) / parts) for shard in shards]
        return Counted(None, rest, sum(each.total_seconds(spare) for each in later))

    def _ahead(self, rank: int, flats: "Flats") -> list[Rank]:
        """The forecast for the later ranks, corrected by the size of this one."""
        factor = len(flats.bases) / self._ranks[rank].flats
        return [each.scaled(factor) for each in self._ranks[rank + 1 :]]

    def _flats(self, shard: FlatsShard, lattice: "Lattice", context: Context) -> "Flats":
        from core.regions.symmetry.flats import Flats

        names = (
            self._name(shard.start, k, shard.earlier_parts) for k in range(shard.earlier_parts)
        )
        kept = [
            Flats(**arrays)
            for arrays in map(context.checkpoint, names if shard.start else ())
            if arrays
        ]
        if len(kept) == shard.earlier_parts:
            return Flats.joined(kept)
        flats = lattice.space
        for _ in range(shard.start):
            flats = lattice.covers(flats)
        return flats

    def _name(self, rank: int, part: int, parts: int) -> str:
        return f"factor {self._factor}, rank {rank}, part {part} of {parts}"


def _spare(limits: Limits) -> float:
    return limits.max_memory_mb / 2


def by_factor(entries: Iterable[Entry]) -> dict[int, list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[FlatsShard.model_validate(entry.shard).factor].append(entry)
    return grouped


def last_round(entries: Sequence[Entry]) -> FlatsShard:
    """One shard of it. Raises `Refusal` unless a factor's rounds are whole and consecutive."""
    rounds = defaultdict(list)
    for shard in (FlatsShard.model_validate(entry.shard) for entry in entries):
        rounds[shard.start, shard.stop, shard.parts, shard.angles].append(shard)
    reached = 0
    for (start, stop, parts, _), shards in sorted(rounds.items()):
        numbers = sorted(shard.part for shard in shards)
        if start != reached or len(numbers) != parts or numbers != list(range(parts)):
            raise Refusal(f"the shards leave a gap or overlap after rank {reached}")
        reached = stop
    return shards[0]


def reduced_whitney(entries: Sequence[Entry], size: int, width: int) -> list[int]:
    """The Whitney numbers with one hyperplane at infinity: those of the cone, divided by 1 + t."""
    if (reached := last_round(entries).stop) != width - 3:
        raise Refusal(f"the shards leave a gap or overlap after rank {reached}")
    modulus = math.prod(mass_primes(size, width))
    masses = (
        sum(exact_integer(entry.share.get(f"mass.{rank}", "0")) for entry in entries) % modulus
        for rank in range(1, width)
    )
    reduced = list(accumulate(masses, lambda before, mass: mass - before, initial=1))
    if not all(0 < number <= math.comb(size - 1, rank) for rank, number in enumerate(reduced)):
        raise ArithmeticError("the masses do not add up to possible Whitney numbers")
    return reduced
