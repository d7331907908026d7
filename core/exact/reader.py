"""The one reader of numbers as people write them, in job parameters, answers and cells.

`1.234,5`, `1 234.5`, `−3`, `1/3`, `1½`, `2^16` and `1.5 × 10^3` mean the same everywhere.
`1,234`, `12%` and `(3)` do not, so the caller gives the `Notation` of its setting.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal, NamedTuple

from pydantic import GetPydanticSchema, PlainSerializer, WithJsonSchema
from pydantic_core import core_schema

from core.base.errors import Refusal
from linsep.codec import exact_text

Mark = Literal["point", "comma"]

MAX_DIGITS = 4000
MAX_EXPONENT = 4000
CURRENCIES = ("$", "€", "£", "¥", "₹", "USD", "EUR", "GBP")

LARGEST = 10**MAX_DIGITS
"""For a numerator or denominator, so that what is read can be written in full and read again."""

_TOO_LONG = f"a number may have at most {MAX_DIGITS} digits when it is written out in full"
_SHORT_DIGITS = 20
_spare_digits: ContextVar[int | None] = ContextVar("spare_digits", default=None)
_LONGEST_TEXT = 2 * MAX_DIGITS + 32
_CURRENCY = "|".join(map(re.escape, CURRENCIES))
_UNITS = (
    "mm|cm|m|km|in|ft|mi|mg|g|kg|t|lb|lbs|oz|ml|mL|l|L|ms|s|sec|min|h|Hz|kHz|MHz|GHz|V|W|kW|kWh|"
    f"kB|KB|MB|GB|°|°C|°F|%|‰|{_CURRENCY}"
)
_UNSIGNED = r"(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d{1,9})?"
_PLAIN = re.compile(rf"([+-]?{_UNSIGNED})(?:\s*+/\s*+([+-]?{_UNSIGNED}))?", re.ASCII)
"""Plain notation, which every other is rewritten in: `-1234.5`, `1e3` or `1/3`."""
_NUMERAL = re.compile(
    rf"""(?P<open>\()? (?P<sign>[+-]?) \s*+ (?P<currency>{_CURRENCY})? \s*+ (?P<late_sign>-?)
    (?: (?P<digits>[.,]?\d[\d.,'_\ ]*?) (?:(?:[eE]|\ ?[x×*·]\ ?10\^) (?P<exponent>[+-]?\d{{1,9}}))?
      | (?P<top>{_UNSIGNED}) \s*+/\s*+ (?P<bottom>[+-]?{_UNSIGNED})
      | (?P<whole>\d{{0,20}}) \ ? (?P<vulgar>[¼-¾⅐-⅞])
      | (?<!-) (?P<base>\d{{1,3}}) \ ?(?:\^|\*\*)\ ? (?P<power>\d{{1,3}})
    ) (?P<last_sign>-?) \s{{0,9}} (?P<unit>{_UNITS})? (?(open)\))""",
    re.ASCII | re.VERBOSE,
)
_GROUPED = (
    r"(?P<whole>\d*|[1-9]\d{0,2}([G'_ ])\d{3}(?:\2\d{3})*|[1-9]\d?(?:[G]\d\d)+[G]\d{3})"
    r"(?:[M](?P<decimals>\d*))?"
)
"""G parts thousands (or lakhs), and M is the decimal mark."""
_WITH_POINT, _WITH_COMMA = (
    re.compile(_GROUPED.translate(str.maketrans("GM", marks))) for marks in (",.", ".,")
)
_TYPOGRAPHY = str.maketrans("−–—‐‑⁄’", "-----/'", "\u200b\u200e\u200f\u2060\ufeff")
_WIDE = re.compile("[\xa0\u2000-\u200a\u202f\u3000℃℉\uff01-\uffe6]")
"""Other forms of spaces, digits and signs. Not `²`, or `2²` would be 22."""
_CODE = re.compile(r"_|/\s*+0(?!\.\d*[1-9])")
"""In a table, `100_200`, `12/05` and `1/0` are ranges, dates and codes."""


class Notation(NamedTuple):
    """What a setting makes of the forms that have several meanings."""

    decimal: Mark | None = "point"
    """The decimal mark of a number that could have either. With None, such a one is refused."""
    thousands_comma: bool = False
    """Whether `1,234` under a decimal point is 1234. Otherwise it is refused."""
    tabular: bool = False
    """As in a spreadsheet: `$4` and `5 kg` have units, `%` is one too, and `(3)` and `3-` are
    negative. Elsewhere `%` is a hundredth, and the others are no numbers."""


PARAMETER = Notation()
ANSWER = Notation(thousands_comma=True)
CELL = Notation(tabular=True)


class Numeral(NamedTuple):
    """A written number, in plain notation under each decimal mark that it admits."""

    point: str | None
    comma: str | None
    unit: str = ""

    @property
    def proves(self) -> Mark | None:
        """The decimal mark, if it can be read with only one."""
        if self.point and self.comma:
            return None
        return "point" if self.point else "comma"

    def plain(self, notation: Notation) -> str:
        """Raises ValueError if the notation leaves it two meanings."""
        point, comma, _ = self
        if not point or not comma or point == comma:
            return point or comma or ""
        if notation.decimal == "comma":
            return comma
        if notation.decimal == "point" and ("." in point or notation.thousands_comma):
            return point
        raise ValueError(f"may be {point} or {comma}")


def to_fraction(value: object, notation: Notation = PARAMETER) -> Fraction:
    """Read `3`, `0.1`, `"1/3"` or `"−1 234,5"` exactly. Raises ValueError with the cause."""
    if isinstance(value, Decimal) and _is_short(value):
        return Fraction(value)
    if isinstance(value, Fraction):
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return _storable(Fraction(value))
    if not isinstance(value, str | Decimal | float):
        raise ValueError('give a number, or a fraction as a string such as "1/3"')
    text = str(value).strip()
    may_be_plain = not isinstance(value, str) or (
        notation.decimal == "point" and not notation.tabular
    )
    if may_be_plain and (number := plain_fraction(text)) is not None:
        return number
    if not (found := numeral(text, notation)):
        raise ValueError(f"{text[:40]!r} is not a number; write it as 2, 0.5 or 1/3")
    try:
        plain = found.plain(notation)
    except ValueError as error:
        raise ValueError(f"{text[:40]!r} {error}; write the number that you mean") from None
    return _storable(to_fraction(plain) / (100 if found.unit and not notation.tabular else 1))


def _is_short(number: Decimal) -> bool:
    """Such as most weights are, which no limit concerns."""
    is_modest = number.is_finite() and abs(number.adjusted()) <= _SHORT_DIGITS
    return is_modest and len(str(number)) <= 2 * _SHORT_DIGITS


def plain_fraction(text: str) -> Fraction | None:
    """None unless the text is in plain notation. Raises ValueError if it is past the limits."""
    if len(text) > _LONGEST_TEXT:
        raise ValueError(_TOO_LONG)
    if not (match := _PLAIN.fullmatch(text)):
        return None
    if not match[2]:
        return _storable(_bounded(match[1]))
    if not (bottom := _bounded(match[2])):
        raise ValueError(f"{text[:40]!r} divides by zero")
    return _storable(_bounded(match[1]) / bottom)


def numeral(text: str, notation: Notation) -> Numeral | None:
    """None if the text is no number in this notation, whatever its decimal mark."""
    if len(text) > _LONGEST_TEXT:
        return None
    if not text.isascii():
        text = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
        text = text.translate(_TYPOGRAPHY)
    text = text.strip().removeprefix("'")  # as spreadsheets mark a number that is kept as text
    if not (match := _NUMERAL.fullmatch(text)):
        return None
    unit = (match["currency"] or "") + (match["unit"] or "")
    accounting = match["last_sign"] + (match["open"] or "")
    signs = match["sign"] + match["late_sign"] + accounting
    is_foreign = _CODE.search(text) if notation.tabular else accounting or unit not in ("", "%")
    if is_foreign or len(signs) > 1:
        return None
    sign, (point, comma) = "-" * (signs in ("-", "(")), _magnitudes(match)
    if point is None and comma is None:
        return None
    return Numeral(point and sign + point, comma and sign + comma, unit)


def _magnitudes(match: re.Match[str]) -> tuple[str | None, str | None]:
    """Without sign and unit, under a decimal point and under a decimal comma."""
    if digits := match["digits"]:
        exponent = f"e{match['exponent']}" if match["exponent"] else ""
        return _ungrouped(_WITH_POINT, digits, exponent), _ungrouped(_WITH_COMMA, digits, exponent)
    if match["vulgar"]:
        top, bottom = map(int, unicodedata.normalize("NFKC", match["vulgar"]).split("⁄"))
        text = f"{int(match['whole'] or 0) * bottom + top}/{bottom}"
    elif match["base"]:
        text = str(int(match["base"]) ** int(match["power"]))
    else:
        text = f"{match['top']}/{match['bottom']}"
    return text, text


def _ungrouped(form: re.Pattern[str], digits: str, exponent: str) -> str | None:
    if not (match := form.fullmatch(digits)):
        return None
    whole, decimals = match.group("whole", "decimals")
    whole = whole if whole.isdigit() else re.sub(r"\D", "", whole)
    return f"{whole}.{decimals}{exponent}" if decimals else whole + exponent


def _bounded(text: str) -> Fraction:
    number = Decimal(text)
    if len(number.as_tuple().digits) > MAX_DIGITS + 1:
        raise ValueError(_TOO_LONG)
    if (places := abs(number.adjusted())) > MAX_EXPONENT:
        raise ValueError(f"a number's exponent must lie within ±{MAX_EXPONENT}")
    if places > _SHORT_DIGITS and (spare := _spare_digits.get()) is not None:
        if places > spare:
            raise Refusal(
                "written out in full, its numbers have far more digits than were sent; "
                "use fewer or smaller exponents"
            )
        _spare_digits.set(spare - places)
    return Fraction(number)


def _storable(number: Fraction) -> Fraction:
    top, bottom = number.as_integer_ratio()
    if abs(top) > LARGEST or bottom > LARGEST:
        raise ValueError(_TOO_LONG)
    return number


@contextmanager
def digits_limited(most: int) -> Iterator[None]:
    """Within it, reading raises `Refusal` once the long numbers have this many digits in all.

    `1e3999` takes six characters to send, and thousands to store and to send back.
    """
    before = _spare_digits.set(most)
    try:
        yield
    finally:
        _spare_digits.reset(before)


Exact = Annotated[
    Fraction,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(to_fraction)),
    PlainSerializer(exact_text),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]}, mode="validation"),
    WithJsonSchema({"type": "string", "format": "rational"}, mode="serialization"),
]
"""A rational: a JSON number or a string on the way in, always a string on the way out."""
