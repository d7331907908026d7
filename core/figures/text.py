"""Users' names and exact numbers, as short text and as coordinates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from linsep.codec import Json, dumps, exact_integer, exact_text

Floats = NDArray[np.float64]

LARGEST = 1e150
"""The product of two coordinates still fits a double."""
_MOST_DIGITS = 7
_LONGEST_SUM = 36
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


def labels(values: Iterable[Json], most: int = 24) -> list[str]:
    """Those that would read alike get their number in front."""
    texts = [label(value, most) for value in values]
    uses = Counter(texts)
    return [text if uses[text] == 1 else f"{at}: {text}" for at, text in enumerate(texts, 1)]


def decimal(value: Json) -> Decimal:
    """A number of any size, however JSON or Python holds it, to 28 digits."""
    if isinstance(value, Fraction):
        return Decimal(value.numerator) / value.denominator
    top, _, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
    return Decimal(top) / Decimal(bottom or 1)


def fraction(value: str | int | Fraction) -> Fraction:
    """Exactly, even beyond the digits that `int` reads."""
    if not isinstance(value, str):
        return Fraction(value)
    return Fraction(*map(exact_integer, value.split("/")))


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
    """An exact number as it is, if that is short. Anything else is rounded to `digits`."""
    number = decimal(value)
    if is_short(value):
        if len(number.normalize().as_tuple().digits) > _MOST_DIGITS:
            return str(value).replace("-", "−")
        digits = _MOST_DIGITS
    if not number or -4 <= number.adjusted() < _MOST_DIGITS:
        rounded = Decimal(f"{number:.{max(digits - 1, number.adjusted())}e}")
        text = f"{rounded.normalize():,f}" if number else "0"
    else:
        mantissa, _, exponent = f"{number:.{digits - 1}e}".partition("e")
        text = f"{float(mantissa):.{digits}g}×{power(int(exponent))}".removeprefix("1×")
    return text.replace("-", "−")


def is_short(value: Json) -> bool:
    """Whether the number is exact, and `short` loses nothing of it."""
    if not isinstance(value, str | int | Fraction):
        return False
    text = value if isinstance(value, str) else exact_text(value)
    digits = len(decimal(value).normalize().as_tuple().digits)
    return len(text) <= _MOST_DIGITS + 1 or (len(text) < 20 and digits <= _MOST_DIGITS)


def whole(count: int | str) -> str:
    """A count in full, or if that is too long, rounded and said to be."""
    number = decimal(count)
    return f"{number:,f}" if number < 10**18 else f"about {short(number)}"


def power(exponent: int, base: int = 10) -> str:
    return f"{base}{str(exponent).translate(_RAISED)}"


def log10(values: Iterable[Json]) -> Floats:
    return np.array([float(decimal(value).log10()) for value in values])


def counted(count: int | str, noun: str, plural: str = "") -> str:
    return f"{whole(count)} {noun if decimal(count) == 1 else plural or noun + 's'}"


def linear(weights: Sequence[Json], names: Sequence[str]) -> str:
    """Such as `2 x1 − x2`."""
    text = ""
    for weight, name in zip(weights, names, strict=True):
        if (size := short(weight)) != "0":
            sign, size = (" − ", size[1:]) if size[0] == "−" else (" + ", size)
            text += sign + ("" if size == "1" else f"{size} ") + label(name, 12)
    return ("−" if text.startswith(" −") else "") + text[3:] or "0"


def equation(weights: Sequence[Json], level: Json, names: Sequence[str]) -> str:
    """For a legend. A sum that is too long for it is not cut, which would change its terms."""
    net, sign = linear(weights, names), "=" if all(map(is_short, [*weights, level])) else "≈"
    if len(net) > _LONGEST_SUM:
        net = f"({', '.join(map(short, weights))})·x"
    return f"{net} {sign} {short(level)}"
