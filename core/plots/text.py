"""Users' names and exact numbers, as short text and as coordinates."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from linsep.codec import Json, dumps, exact_text

Floats = NDArray[np.float64]

LARGEST = 1e150
"""The product of two coordinates still fits a double."""
_LONGEST_FRACTION = 7
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(value: Json, most: int = 24) -> str:
    """One line of at most `most` characters, with none that XML forbids.

    The middle goes, since names in a series differ at their ends.
    """
    text = value if isinstance(value, str) else dumps(value)
    if len(text) > most:
        tail = (most - 1) // 3
        text = f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"
    return "".join(letter if letter.isprintable() else " " for letter in text)


def decimal(value: Json) -> Decimal:
    """A number of any size, however JSON or Python holds it, to 28 digits."""
    if isinstance(value, Fraction):
        return Decimal(value.numerator) / value.denominator
    top, _, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
    return Decimal(top) / Decimal(bottom or 1)


def floats(values: Json) -> Floats:
    """Nested lists of JSON numbers and exact strings, as an array."""
    cells = np.array(values, object)
    flat = [float(decimal(v) if isinstance(v, str | Fraction) else v) for v in cells.flat]
    return drawable(np.array(flat).reshape(cells.shape))


def drawable(numbers: Floats) -> Floats:
    if (np.abs(numbers) > LARGEST).any():
        raise Refusal(f"a number beyond {power(150)} cannot be drawn; scale the job's numbers down")
    return numbers


def short(value: Json, digits: int = 3) -> str:
    """An exact number as it is, if that is short. Anything else is rounded."""
    number = decimal(value)
    written = exact_text(value) if isinstance(value, Fraction) else value
    if isinstance(written, str) and len(written) <= _LONGEST_FRACTION and "/" in written:
        if 1000 % Fraction(written).denominator:
            return written.replace("-", "−")
        digits = _LONGEST_FRACTION + 1
    if not number or -4 <= number.adjusted() < 7:
        text = f"{float(number):,.{max(digits, number.adjusted() + 1)}g}" if number else "0"
    else:
        mantissa, _, exponent = f"{number:.{digits - 1}e}".partition("e")
        text = f"{float(mantissa):g}×{power(int(exponent))}".removeprefix("1×")
    return text.replace("-", "−")


def power(exponent: int, base: int = 10) -> str:
    return f"{base}{str(exponent).translate(_RAISED)}"


def log10(values: Iterable[Json]) -> Floats:
    return np.array([float(decimal(value).log10()) for value in values])


def counted(count: Json, noun: str, plural: str = "") -> str:
    return f"{short(count)} {noun if decimal(count) == 1 else plural or noun + 's'}"


def linear(weights: Sequence[Json], names: Sequence[str]) -> str:
    """Such as `2 x1 − x2`."""
    text = ""
    for weight, name in zip(weights, names, strict=True):
        if (size := short(weight)) != "0":
            sign, size = (" − ", size[1:]) if size[0] == "−" else (" + ", size)
            text += sign + ("" if size == "1" else f"{size} ") + label(name, 12)
    return ("−" if text.startswith(" −") else "") + text[3:] or "0"
