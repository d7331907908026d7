"""Answers as students type them. Whatever cannot be read raises `Refusal` with the mend."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from core.base.documents import read_document
from core.base.errors import Refusal
from core.exact.rationals import Number
from core.exact.reader import ANSWER, to_fraction
from linsep.codec import Json, exact_text

_SPACED_SIGN = re.compile(r"(?<=[-+−–—‐‑])\s+(?=[0-9.])")
_TRUTHS = dict.fromkeys(("yes", "y", "true", "t", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0"), False
)
_LONGEST_SHOWN = 40


def number(answer: Json, field: str = "") -> Fraction:
    """`1/2`, `0.5`, `0,5`, `½`, `50%`, `−1`, `1,882`, `2^16` or `1.5 × 10^3`, exactly."""
    try:
        return to_fraction(answer, ANSWER)
    except ValueError as error:
        raise Refusal(str(error), field) from None


def whole_number(answer: Json, field: str = "") -> int:
    if (value := number(answer, field)).denominator != 1:
        raise Refusal("should be a whole number", field)
    return value.numerator


def yes_or_no(answer: Json, field: str = "") -> bool:
    if (truth := _TRUTHS.get(str(answer).strip().rstrip(".!").casefold())) is None:
        raise Refusal("should be yes or no", field)
    return truth


def structure(answer: Json) -> Json:
    """Text from a form's box that holds a list or an object, read as that."""
    if isinstance(answer, str) and (answer.lstrip().startswith(("[", "{")) or ": " in answer):
        return read_document(answer.encode(errors="replace"))
    return answer


def items(answer: Json, field: str = "", count: int | None = None) -> list[Json]:
    if not isinstance(answer := structure(answer), list):
        raise Refusal("should be a list, such as [1, 2]", field)
    if count is not None and len(answer) != count:
        raise Refusal(f"has {len(answer)} entries and needs {count}", field)
    return answer


def vector(answer: Json, field: str = "", count: int | None = None) -> list[Fraction]:
    """A list, or text such as `(1, −1, 1/2)`. One number needs no list."""
    if isinstance(answer, str):
        text = _SPACED_SIGN.sub("", answer).strip().strip("()[]<>⟨⟩")
        parts = text.split(";") if ";" in text else re.split(r"[,\s]+", text)
        answer = [part for part in parts if part.strip()]
    listed = items(answer if isinstance(answer, list | dict) else [answer], field, count)
    return [number(item, f"{field}[{index}]") for index, item in enumerate(listed)]


def matrix(answer: Json, field: str, rows: int | None, columns: int) -> list[list[Fraction]]:
    """A row for each unit. A single unit's row needs no outer list."""
    answer = structure(answer)
    is_flat = not isinstance(answer, list) or not any(isinstance(row, list) for row in answer)
    if is_flat and (rows == 1 or (rows is None and columns > 1)):
        return [vector(answer, field, columns)]
    listed = items(answer, field, rows)
    return [vector(row, f"{field}[{index}]", columns) for index, row in enumerate(listed)]


def fields(
    answer: Json, field: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Json]:
    """An object's fields, whatever their case. Those left empty count as left out."""
    known = [*required, *optional]
    if not isinstance(answer := structure(answer), dict):
        raise Refusal(f"should be an object with {', '.join(required or known)}", field)
    found = {name.strip().casefold(): value for name, value in answer.items() if value is not None}
    for name in found:
        if name not in known:
            raise Refusal(f"{name[:40]!r} is not known here; use {', '.join(known)}", field)
    for name in required:
        if name not in found:
            raise Refusal("is missing", within(field, name))
    return found


def within(field: str, name: str) -> str:
    return f"{field}.{name}" if field and name else field or name


def shown(value: Number) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else exact_text(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def listed(values: Iterable[Number]) -> str:
    return f"({', '.join(map(shown, values))})"
