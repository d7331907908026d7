"""The one JSON codec. It loses no digits: `0.1` is read as one tenth, and written back as `0.1`."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import simplejson

Json = Any


def loads(text: str | bytes) -> Json:
    """Raises ValueError for anything but JSON, which has no NaN or Infinity."""
    try:
        return simplejson.loads(text, use_decimal=True)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ArithmeticError:
        raise ValueError("a number's exponent is too large") from None


def dumps(value: Json, *, sort_keys: bool = False, indent: int | None = None) -> str:
    return simplejson.dumps(
        value,
        default=_plain,
        sort_keys=sort_keys,
        indent=indent,
        separators=(",", ": " if indent else ":"),
        namedtuple_as_object=False,
    )


def exact_text(number: int | Fraction) -> str:
    """`"104"` or `"3/10"`. Going through Decimal avoids Python's limit on `str(int)`."""
    top = f"{Decimal(number.numerator):f}"
    return top if number.denominator == 1 else f"{top}/{Decimal(number.denominator):f}"


def exact_integer(text: str) -> int:
    """The inverse of `exact_text` for integers."""
    return int(Decimal(text))


def _plain(value: object) -> Json:
    if isinstance(value, Fraction):
        return exact_text(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")
