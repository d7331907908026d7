"""Users' names and exact numbers, as short text and as coordinates."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from linsep.codec import dumps, exact_text

Floats = NDArray[np.float64]
Numeric = int | Fraction | float | Decimal

LARGEST = 1e150
"""The product of two coordinates still fits a double."""
_MOST_DIGITS = 7
_LONGEST_SUM = 36
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(value: object, most: int = 24) -> str:
    """One line of at most `most` characters, with none that XML forbids.

    The middle goes, since names in a series differ at their ends.
    """
    text = value if isinstance(value, str) else dumps(value)
    if len(text) > most:
        tail = (most - 1) // 3
        text = f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"
    return "".join(letter if letter.isprintable() else " " for letter in text)


def labels(values: Iterable[object], most: int = 24) -> list[str]:
    """Those that would read alike get their number in front."""
    texts = [label(value, most) for value in values]
    uses = Counter(texts)
    return [text if uses[text] == 1 else f"{at}: {text}" for at, text in enumerate(texts, 1)]


def decimal(value: Numeric) -> Decimal:
    """A number of any size, to 28 digits. A float counts as it is written."""
    if isinstance(value, int | Fraction):
        return Decimal(value.numerator) / value.denominator
    return +Decimal(str(value))


def floats(values: object) -> Floats:
    """A number, or nested sequences of them, as an array."""
    cells = np.array(values, object)
    flat = [v if isinstance(v, float) else float(decimal(v)) for v in cells.flat]
    return drawable(np.array(flat).reshape(cells.shape))


def drawable(numbers: Floats) -> Floats:
    if (np.abs(numbers) > LARGEST).any():
        raise Refusal(f"a number beyond {power(150)} cannot be drawn; scale the job's numbers down")
    return numbers


def short(value: Numeric, digits: int = 3) -> str:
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


def is_short(value: Numeric) -> bool:
    """Whether the number is exact, and `short` loses nothing of it."""
    if not isinstance(value, int | Fraction):
        return False
    text = exact_text(value)
    digits = len(decimal(value).normalize().as_tuple().digits)
    return len(text) <= _MOST_DIGITS + 1 or (len(text) < 20 and digits <= _MOST_DIGITS)


def whole(count: int) -> str:
    """A count in full, or if that is too long, rounded and said to be."""
    number = decimal(count)
    return f"{number:,f}" if number < 10**18 else f"about {short(number)}"


def power(exponent: int, base: int = 10) -> str:
    return f"{base}{str(exponent).translate(_RAISED)}"


def log10(values: Iterable[Numeric]) -> Floats:
    return np.array([float(decimal(value).log10()) for value in values])


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{whole(count)} {noun if count == 1 else plural or noun + 's'}"


def linear(weights: Sequence[Numeric], names: Sequence[str]) -> str:
    """Such as `2 x1 − x2`."""
    text = ""
    for weight, name in zip(weights, names, strict=True):
        if (size := short(weight)) != "0":
            sign, size = (" − ", size[1:]) if size[0] == "−" else (" + ", size)
            text += sign + ("" if size == "1" else f"{size} ") + label(name, 12)
    return ("−" if text.startswith(" −") else "") + text[3:] or "0"


def equation(weights: Sequence[Numeric], level: Numeric, names: Sequence[str]) -> str:
    """For a legend. A sum that is too long for it is not cut, which would change its terms."""
    net, sign = linear(weights, names), "=" if all(map(is_short, [*weights, level])) else "≈"
    if len(net) > _LONGEST_SUM:
        net = f"({', '.join(map(short, weights))})·x"
    return f"{net} {sign} {short(level)}"


def width_of(text: str, size: float) -> float:
    """Of its widest line, in points. Letters differ too much in width to be counted."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    lines = text.splitlines() or [""]
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)


def fitted(name: str, room: float, size: float, lines: int = 1) -> str:
    """The name within this width and these lines. If it is still too long, it loses its middle."""
    letters = int(2.5 * room / size)
    while letters > 4:
        parts = textwrap.wrap(label(name, letters * lines), letters)
        if len(parts) > lines:
            parts[lines - 1 :] = [label(" ".join(parts[lines - 1 :]), letters)]
        if (excess := width_of(text := "\n".join(parts), size) / room) <= 1:
            return text
        letters = int(max(map(len, parts)) / excess)
    return label(name, 4)
