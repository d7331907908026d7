"""Partial credit that takes work. What anyone could write without solving anything earns none."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple


class Value(NamedTuple):
    is_right: bool
    is_free: bool
    """Whether it is right with no work, as a zero is, or a weight that does not change."""


def share(values: Iterable[Value]) -> Fraction:
    """The share that is right. Free values count only beside as many that took work."""
    marks = list(values)
    worked = sum(value.is_right and not value.is_free for value in marks)
    free = sum(value.is_right and value.is_free for value in marks)
    counted = worked + min(free, worked)
    return Fraction(counted, counted + len(marks) - worked - free) if counted else Fraction(0)


def beyond_guessing(right: int, guessed: int, total: int) -> Fraction:
    """For picks from a few classes, of which the best blind answer gets `guessed` right."""
    return Fraction(right - guessed, total - guessed) if right > guessed else Fraction(0)
