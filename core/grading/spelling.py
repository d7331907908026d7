"""Numbers as the instructor wrote them: `0.3` stays `0.3`, and `1/3` stays `1/3`."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from core.exact.rationals import Rational
from core.exact.reader import to_fraction
from linsep.codec import Json, exact_text

_FRACTION = re.compile(r"-?[0-9]+/[0-9]+")
_MOST_DECIMALS = 30


def plainly(number: Rational) -> int | Decimal | str:
    """A number that nobody wrote, as JSON: a decimal if it has a short one, or else a fraction."""
    if number.denominator == 1:
        return number.numerator
    for places in range(1, _MOST_DECIMALS + 1):
        if not 10**places % number.denominator:
            return Decimal(f"{exact_text(int(number * 10**places))}e-{places}")
    return exact_text(number)


def text(value: Json) -> str:
    """A number or a cell, with no exponent where it is short without one."""
    if isinstance(value, Fraction):
        value = plainly(value)
    if isinstance(value, float):
        value = Decimal(repr(value).removesuffix(".0"))
    if isinstance(value, Decimal) and abs(value.adjusted()) <= _MOST_DECIMALS:
        return f"{value:f}"
    if isinstance(value, list):
        return f"({', '.join(map(text, value))})"
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def as_written(dumped: Json, written: Json) -> Json:
    """A model's dump, with each fraction spelled as it is in the fields that made the model."""
    if isinstance(dumped, dict):
        given = written if isinstance(written, dict) else {}
        return {name: as_written(value, given.get(name)) for name, value in dumped.items()}
    if isinstance(dumped, list):
        fits = isinstance(written, list) and len(written) == len(dumped)
        return list(map(as_written, dumped, written if fits else [None] * len(dumped)))
    if isinstance(dumped, str) and _FRACTION.fullmatch(dumped):
        with suppress(ValueError):
            return text(to_fraction(dumped) if written is None else written)
    return dumped


def speller(shown: Json) -> Callable[[Rational], str]:
    """Writes a number as it is written somewhere in `shown`."""
    spellings: dict[Rational, str] = {}
    for leaf in _leaves(shown):
        with suppress(ValueError):
            if (value := to_fraction(leaf)).denominator > 1:
                spellings.setdefault(value, text(leaf))
    return lambda number: spellings.get(number) or text(number)


def _leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value
