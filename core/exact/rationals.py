"""Numbers that are exact wherever they can be, and the bounds on their growth."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated

from pydantic import GetPydanticSchema, PlainSerializer, WithJsonSchema
from pydantic_core import core_schema

from core.base.errors import Refusal
from core.exact.reader import LARGEST, MAX_DIGITS
from linsep.codec import exact_integer, exact_text

Rational = int | Fraction
Number = int | Fraction | float

OVERFLOW = "a value left the range of floating point (about 1e308)"


def plain(number: Rational) -> Rational:
    """A whole number as an `int`, whose arithmetic is many times faster than a `Fraction`'s."""
    return number.numerator if number.denominator == 1 else number


def bounded(number: Rational, mend: str, field: str = "") -> Rational:
    """`plain(number)`, or a `Refusal` if it is longer than a number that users may send."""
    if abs(number.numerator) > LARGEST or number.denominator > LARGEST:
        raise Refusal(f"an exact value grew beyond {MAX_DIGITS} digits; {mend}", field)
    return plain(number)


def common_denominator(numbers: Iterable[Rational], field: str = "") -> int:
    common = 1
    for denominator in {number.denominator for number in numbers}:
        common = math.lcm(common, denominator)
        bounded(common, "use fewer different denominators", field)
    return common


def to_float(number: Number, field: str = "") -> float:
    try:
        if math.isfinite(rounded := float(number)):
            return rounded
    except OverflowError:
        pass
    raise Refusal(f"{OVERFLOW}; use smaller weights, inputs or rates, or fewer steps", field)


def to_wire(number: Number) -> str | float:
    return number if isinstance(number, float) else exact_text(number)


def from_wire(text: str) -> Rational:
    """The exact number that `to_wire` wrote, however long."""
    top, _, bottom = text.partition("/")
    return Fraction(exact_integer(top), exact_integer(bottom)) if bottom else exact_integer(top)


Value = Annotated[
    Number,
    GetPydanticSchema(lambda *_: core_schema.any_schema()),
    PlainSerializer(to_wire),
    WithJsonSchema({"anyOf": [{"type": "string", "format": "rational"}, {"type": "number"}]}),
]
"""A value in a result: a string if it is exact, a JSON number if it was rounded."""
