"""Numbers as people write them: `1,5`, `1 234.5`, `−3`, `(12)`, `$4.99`, `12%`, `5 kg`, `1/3`."""

import re
import unicodedata
from typing import NamedTuple

from core.data.files.options import Mark

CURRENCIES = ("$", "€", "£", "¥", "₹", "USD", "EUR", "GBP")
_CURRENCY = "|".join(map(re.escape, CURRENCIES))
_UNITS = (
    "mm|cm|m|km|in|ft|mi|mg|g|kg|t|lb|lbs|oz|ml|mL|l|L|ms|s|sec|min|h|Hz|kHz|MHz|GHz|V|W|kW|kWh|"
    f"kB|KB|MB|GB|°|°C|°F|%|‰|{_CURRENCY}"
)
_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY})? ?(?P<late_sign>-?)"
    rf"(?P<digits>[.,]?\d[\d.,' ]*?)(?P<exponent>[eE][+-]?\d{{1,4}})?(?P<last_sign>-?)"
    rf" ?(?P<unit>{_UNITS})?(?(open)\))",
    re.ASCII,
)
_GROUPED = r"(\d*|[1-9]\d{0,2}(?:[G' ]\d{3})+|[1-9]\d?(?:[G]\d\d)+[G]\d{3})(?:[P](\d*))?"
"""G parts thousands (or lakhs), and P is the decimal mark."""
_DIGITS: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(_GROUPED.translate(str.maketrans("GP", ",."))),
    "comma": re.compile(_GROUPED.translate(str.maketrans("GP", ".,"))),
}
_BARE = re.compile(r"-?\d{1,99}(?:\.\d{1,99})?(?:[eE][+-]?\d{1,4})?", re.ASCII)
"""Most numbers, which need not be taken apart to be known as such."""
_FRACTION = re.compile(r"[+-]?\d+/[1-9]\d*", re.ASCII)
_TYPOGRAPHY = str.maketrans("−–’", "--'", "\u200b\u200e\u200f\u2060\ufeff")
_LONGEST = 4000


class Written(NamedTuple):
    """A number in plain notation under each decimal mark that it admits."""

    point: str | None
    comma: str | None
    unit: str = ""

    @property
    def proves(self) -> Mark | None:
        """The decimal mark, if it can be read with only one."""
        if self.point and self.comma:
            return None
        return "point" if self.point else "comma"

    @property
    def ambiguous(self) -> bool:
        return self.proves is None and self.point != self.comma


def written(cell: str) -> Written | None:
    """None if the cell is no number."""
    if len(cell) > _LONGEST:
        return None
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)
    cell = cell.strip().removeprefix("'")  # as spreadsheets mark a number that is kept as text
    if not (match := _WRITTEN.fullmatch(cell)):
        return Written(cell, cell) if _FRACTION.fullmatch(cell) else None
    signs = match["sign"] + match["late_sign"] + match["last_sign"] + (match["open"] or "")
    if len(signs) > 1:
        return None
    sign, exponent = "-" * (signs in ("-", "(")), match["exponent"] or ""
    point, comma = (_plain(match["digits"], mark) for mark in _DIGITS)
    if point is None and comma is None:
        return None
    return Written(
        point and sign + point + exponent,
        comma and sign + comma + exponent,
        (match["currency"] or "") + (match["unit"] or ""),
    )


def _plain(digits: str, mark: Mark) -> str | None:
    if not (match := _DIGITS[mark].fullmatch(digits)):
        return None
    whole = match[1] if match[1].isdigit() else re.sub(r"\D", "", match[1])
    return f"{whole}.{match[2]}" if match[2] else whole


def is_number(cell: str) -> bool:
    return _BARE.fullmatch(cell) is not None or written(cell) is not None
