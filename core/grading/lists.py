"""Vectors, matrices and sets as students type them: `(1, −1)`, `[1 2; 3 4]`, `{(0, 1), (1, 0)}`."""

import re
from collections.abc import Container, Sequence
from fractions import Fraction
from itertools import accumulate

from core.base.errors import Refusal
from core.exact.rationals import Rational
from core.grading import reading
from linsep.codec import Json

MAX_MEMBERS = 1000
_OPENING, _CLOSING = "([{<⟨", ")]}>⟩"
_SPACED_SIGN = re.compile(r"(?<=[-+−–—‐‑])\s+(?=[0-9.])")
_TRANSPOSED = re.compile(r"(?<=[)\]])(?:\^T|ᵀ)$")
_TIGHT_COMMA = re.compile(r"(?<=\d),(?=\d)")
_NOTHING = ("none", "∅", "empty")


def entries(answer: Json, field: str = "", count: int | None = None) -> list[Json]:
    """Of a list, or of text such as `(1, −1, 1/√2)`. One entry needs no list."""
    if isinstance(answer, str):
        text = _unbracketed(answer)
        answer = [text] if count == 1 and text == answer.strip() else _split(text, count)
    return reading.items(answer if isinstance(answer, list | dict) else [answer], field, count)


def vector(answer: Json, field: str = "", count: int | None = None) -> list[Fraction]:
    listed = entries(answer, field, count)
    return [reading.number(item, f"{field}[{index}]") for index, item in enumerate(listed)]


def grid(answer: Json, field: str, rows: int | None, columns: int) -> list[list[Json]]:
    """A matrix's cells, by row. A single row needs no outer list."""
    if isinstance(answer, list) and len(answer) == 1 and isinstance(answer[0], str):
        answer = answer[0]  # as YAML reads [1 2; 3 4]
    if isinstance(answer := _rejoined(answer), str):
        text = _unbracketed(answer)
        lines = _groups(text) or (_cut(text, ";\n") if rows != 1 else [])
        answer = [entries(line) for line in lines] if len(lines) > 1 else entries(answer)
    is_flat = not isinstance(answer, list) or not any(map(_is_group, answer))
    if is_flat and (rows == 1 or (rows is None and columns > 1)):
        return [entries(answer, field, columns)]
    listed = reading.items(answer, field, rows)
    return [entries(row, f"{field}[{index}]", columns) for index, row in enumerate(listed)]


def matrix(answer: Json, field: str, rows: int | None, columns: int) -> list[list[Fraction]]:
    cells = grid(answer, field, rows, columns)
    if len(cells) == 1 and not (isinstance(answer, list) and isinstance(answer[0], list)):
        return [vector(cells[0], field)]
    return [vector(row, f"{field}[{index}]") for index, row in enumerate(cells)]


def members(
    answer: Json, field: str = "", *, points: bool = False, words: bool = False
) -> list[tuple[str, Json]]:
    """Of a set, each with its field. With `points`, `(1, 2)` is one member."""
    if isinstance(answer := _rejoined(answer), str):
        text, inner = answer.strip(), _unbracketed(answer)
        if text.casefold() in _NOTHING:
            answer = []
        elif points and (groups := _groups(inner) or _groups(text.strip("[]{}"))):
            answer = groups
        elif words:
            answer = _cut(inner, ",;\n")
        else:
            tight, commas = len(_TIGHT_COMMA.findall(inner)), inner.count(",")
            if ";" not in inner and (0 < tight < commas or (tight == 1 and inner == text)):
                raise Refusal("reads two ways; put a space after each comma between members", field)
            answer = _split(inner, None)
    found = reading.table_rows([] if answer == {} else entries(answer, field), field)
    if len(found) > MAX_MEMBERS:
        raise Refusal(f"may have {MAX_MEMBERS:,} members", field)
    return found


def row_named(
    given: Json, field: str, points: Sequence[Sequence[Rational]], likely: Container[int]
) -> int:
    """A row by its number from 0, as a point such as `(0, 1)`, or as bits such as `01`.

    Of rows that are the same point, one that is `likely` is taken.
    """
    if (point := _point(given, field, len(points[0]))) is None:
        return _row_number(given, field)
    text, is_bits = str(given).strip(), not _is_group(given)
    rows = [row for row, each in enumerate(points) if list(each) == point]
    if is_bits and text[0] == "1" and int(text) < len(points):
        if rows and int(text) not in rows:
            message = (
                f"may be `row {text}` or the point {reading.listed(point)}; write one of these"
            )
            raise Refusal(message, field)
        return int(text)
    if not rows:
        raise Refusal(f"no row is the point {reading.listed(point)}", field)
    return next((row for row in rows if row in likely), rows[0])


def table_row_named(given: Json, field: str, inputs: int) -> int:
    """The same for a truth table, where no string of bits is the number of another row."""
    if (point := _point(given, field, inputs)) is None:
        return _row_number(given, field)
    if set(point) - {0, 1}:
        raise Refusal(f"no row is the point {reading.listed(point)}", field)
    return int("".join(map(str, point)), 2)


def _row_number(given: Json, field: str) -> int:
    bare = given.strip().casefold().removeprefix("row") if isinstance(given, str) else given
    return reading.whole_number(bare, field)


def _point(given: Json, field: str, width: int) -> list[Fraction] | None:
    if _is_group(given):
        return vector(given, field, width)
    is_bits = width > 1 and len(text := str(given).strip()) == width and not text.strip("01")
    return list(map(Fraction, text)) if is_bits else None


def row_set(answer: Json, field: str, points: Sequence[Sequence[Rational]]) -> frozenset[int]:
    rows: set[int] = set()
    for place, member in members(answer, field, points=True):
        row = row_named(member, place, points, set(range(len(points))) - rows)
        if not 0 <= row < len(points):
            raise Refusal(f"the rows run from 0 to {len(points) - 1}", place)
        rows.add(row)
    return frozenset(rows)


def _split(text: str, count: int | None) -> list[str]:
    if len(pieces := _cut(text, ";")) > 1:
        return pieces
    pieces = _cut(text, ",")
    if len(pieces) == count or (count is None and len(pieces) > 1):
        return pieces
    return _cut(" ".join(_SPACED_SIGN.sub("", text).split()), ",; ")


def _cut(text: str, marks: str) -> list[str]:
    """At each of the marks that is outside all brackets."""
    pieces, start, depth = [], 0, 0
    for at, sign in enumerate(text):
        depth += _nesting(sign)
        if sign in marks and depth <= 0:
            pieces.append(text[start:at])
            start = at + 1
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def _is_bracketed(text: str) -> bool:
    """`(1, 2)` is, and `(1 + √5)/(2)` is not."""
    if len(text) < 2 or text[0] not in _OPENING or text[-1] not in _CLOSING:
        return False
    return min(accumulate(map(_nesting, text[1:-1])), default=0) >= 0


def _nesting(sign: str) -> int:
    return (sign in "([{⟨") - (sign in ")]}⟩")


def _unbracketed(text: str) -> str:
    text = _TRANSPOSED.sub("", text.strip())
    for _ in range(2):  # a matrix of one row has two pairs
        text = text[1:-1].strip() if _is_bracketed(text) else text
    return text


def _is_group(value: Json) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and _is_bracketed(value.strip()))


def _groups(text: str) -> list[str]:
    """Of `(1, 2), (3, 4)`, the two. Empty for any other text."""
    pieces = _cut(text, ",; \n")
    return pieces if all(map(_is_bracketed, pieces)) else []


def _rejoined(answer: Json) -> Json:
    """YAML cuts `[(1, 2), (3, 4)]` at every comma."""
    first = answer[0] if isinstance(answer, list) and answer else None
    is_cut = isinstance(first, str) and first.startswith("(") and ")" not in first
    return ", ".join(map(str, answer)) if is_cut else answer
