"""The one JSON codec. It loses no digits: `0.1` is read as one tenth, and written back as `0.1`."""

import hashlib
import sys
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import simplejson

Json = Any
Verbatim = simplejson.RawJSON
"""JSON text, which `dumps` writes out as it is."""
_LINE_BREAK = Verbatim("\n")
_ALWAYS_CONVERTED = sys.int_info.str_digits_check_threshold
"""Digits, below which Python's limit on `str(int)` and `int(str)` never applies."""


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


def fingerprint(value: Json) -> str:
    return hashlib.sha256(dumps(value, sort_keys=True).encode()).hexdigest()


def dump_lines(rows: Iterable[Json]) -> str:
    """JSON Lines. One list with line breaks among its items is written thrice as fast as many."""
    text = dumps([item for row in rows for item in (row, _LINE_BREAK)])
    return f"{text[1:-1]},".replace(",\n,", "\n").removesuffix(",")


def joined(lines: Iterable[str]) -> str:
    """The JSON text of a list whose items are JSON text already."""
    return f"[{','.join(lines)}]"


def exact_text(number: int | Fraction) -> str:
    """`"104"` or `"3/10"`, however long."""
    top = _digits(number.numerator)
    return top if number.denominator == 1 else f"{top}/{_digits(number.denominator)}"


def _digits(number: int) -> str:
    return str(number) if number.bit_length() < _ALWAYS_CONVERTED else f"{Decimal(number):f}"


def exact_integer(text: str) -> int:
    """The inverse of `exact_text` for integers."""
    return int(text) if len(text) < _ALWAYS_CONVERTED else int(Decimal(text))


def _plain(value: object) -> Json:
    if isinstance(value, Fraction):
        return exact_text(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")
