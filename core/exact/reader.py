"""Reads numbers as people write them."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import (
    GetPydanticSchema,
    PlainSerializer,
    WithJsonSchema,
)
from pydantic_core import core_schema

from linsep.codec import exact_text

MAX_DIGITS = 4000
MAX_EXPONENT = 4000
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,9})?"
_RATIONAL = re.compile(rf"({_NUMBER})(?:\s*/\s*({_NUMBER}))?", re.ASCII)
_TOO_LONG = 10**MAX_DIGITS


def to_fraction(value: object) -> Fraction:
    """Read `3`, `0.1`, `"1/3"` or `"−2.5e3"` exactly. Raises ValueError with the cause."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        if abs(value) >= _TOO_LONG:
            raise ValueError(f"a number may have at most {MAX_DIGITS} digits")
        return Fraction(value)
    if not isinstance(value, str | Decimal | float):
        raise ValueError('give a number, or a fraction as a string such as "1/3"')
    text = str(value).strip().replace("−", "-")
    if len(text) > 2 * MAX_DIGITS + 32:
        raise ValueError(f"a number may have at most {MAX_DIGITS} digits")
    if not (match := _RATIONAL.fullmatch(text)):
        raise ValueError(f"{text[:40]!r} is not a number; write it as 2, 0.5 or 1/3")
    top, bottom = _bounded(match[1]), _bounded(match[2] or "1")
    if bottom == 0:
        raise ValueError(f"{text[:40]!r} divides by zero")
    return top / bottom


def _bounded(text: str) -> Fraction:
    number = Decimal(text)
    if len(number.as_tuple().digits) > MAX_DIGITS:
        raise ValueError(f"a number may have at most {MAX_DIGITS} digits")
    if abs(number.adjusted()) > MAX_EXPONENT:
        raise ValueError(f"a number's exponent must lie within ±{MAX_EXPONENT}")
    return Fraction(number)


Exact = Annotated[
    Fraction,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(to_fraction)),
    PlainSerializer(exact_text),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]}, mode="validation"),
    WithJsonSchema({"type": "string", "format": "rational"}, mode="serialization"),
]
"""A rational: a JSON number or a string on the way in, always a string on the way out."""
