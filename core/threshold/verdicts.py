"""The two answers to "is it separable?", each of which carries its proof."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import gcd

Pulse = Callable[[], None]
"""Called often during a search, which it may interrupt by raising."""


@dataclass(frozen=True)
class Separation:
    """A unit that fires on just the firing rows: when w·x >= threshold, unless `>` was asked."""

    weights: list[int]
    threshold: int
    least: bool = False
    """Whether it is proved that no integer weights have a smaller Σ|w|."""


@dataclass(frozen=True)
class Contradiction:
    """Multipliers by row, with which the firing rows add up to the same as the silent ones."""

    multipliers: Mapping[int, int]

    @classmethod
    def in_lowest_terms(cls, multipliers: Mapping[int, int]) -> "Contradiction":
        divisor = gcd(*multipliers.values())
        return cls({row: times // divisor for row, times in sorted(multipliers.items()) if times})


Verdict = Separation | Contradiction
