"""Stored marks as values."""

import functools
from fractions import Fraction

from core.exact.reader import to_fraction
from core.grading.marking import Mark, Marking
from linsep.codec import Json


@functools.lru_cache(1024)
def _fraction(stored: str) -> Fraction:
    """Reading these is most of the cost of a mark, and a class has few different scores."""
    return to_fraction(stored)


def mark_of(stored: Json) -> Mark:
    score = None if stored["score"] is None else _fraction(stored["score"])
    return Mark(**stored | {"score": score, "points": _fraction(stored["points"])})


def marking_of(stored: Json) -> Marking | None:
    return Marking(**stored | {"marks": list(map(mark_of, stored["marks"]))}) if stored else None
