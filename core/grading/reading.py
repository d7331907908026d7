"""Answers as students type them. Whatever cannot be read raises `Refusal` with the mend.

No reader is told the right answer, so a refusal says nothing about it.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from core.base.documents import read_document, read_text
from core.base.errors import Refusal
from core.data.cells import number_in, quoted, text_of
from core.exact.algebraic import Algebraic, Real
from core.exact.linear import read_real
from core.exact.reader import ANSWER, PARAMETER, Notation, to_fraction
from linsep.codec import Json, exact_text

BLANK = "_"
"""What a template has where an answer goes."""
Quantity = Real | float
"""A float is ±∞."""

_TRUTHS = dict.fromkeys(("yes", "y", "true", "t", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0"), False
)
_SIDES = dict.fromkeys(("+", "yes", "true", "positive", "1", "+1"), True) | dict.fromkeys(
    ("-", "no", "false", "negative", "0", "-1"), False
)
_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑", "-") | {"≤": "<="})
_SHORT_NAMES = {
    "w": ("weights",),
    "b": ("bias", "biases"),
    "t": ("threshold",),
    "θ": ("threshold",),
    "theta": ("threshold",),
    "input": ("row",),
    **dict.fromkeys(("prediction", "predicted_label", "predicted_class", "ŷ"), ("predicted",)),
    "neighbors": ("neighbours",),
}
POWER_OR_ROOT = re.compile(r"√|sqrt|\^|\*\*", re.IGNORECASE)
_LOOSE_DIVISOR = re.compile(r"/\s*[\d.]+\s*(?:√|sqrt|\()", re.IGNORECASE)
_INFINITY = re.compile(r"([+-]?)\s*(?:∞|\.?inf|infinity|infinite|\\infty)", re.IGNORECASE)
_LAST_WORD = re.compile(r"(?<=[\d)\s])[^\W\d]+\.?$")
_COUNTED = re.compile(
    r"(bit|region|function|update|epoch|step|unit|neuron|layer|weight|parameter|mistake|error"
    r"|point|row)s?|pass(es)?|class(es)?"
)
"""Words that leave a number as it is. `million` and `nats` would not."""
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")
_NEEDS_QUOTES = re.compile(
    r"""(?:(?<=: )|(?<=- ))(?:-|\{[^:{}'"#\r\n]++\})(?=[ \t]*+(?:#|\r?$))|(?<=[ {,])>(?=:)""",
    re.MULTILINE,
)
"""A class `-`, a set `{1, 2}` and a branch `>`, in all of which YAML sees syntax."""
_LONGEST_FORMULA, _MOST_ROOTS = 100, 4
_LONGEST_SHOWN = 40


def number(answer: Json, field: str = "", notation: Notation = PARAMETER) -> Fraction:
    """`1/2`, `0.5`, `0,5`, `½`, `50%`, `−1` or `1.5 × 10^3`, exactly. `1,414` reads two ways."""
    try:
        return to_fraction(answer, notation)
    except ValueError as error:
        raise Refusal("is missing" if is_blank(answer) else str(error), field) from None


def whole_number(answer: Json, field: str = "") -> int:
    """Here `1,882` has one meaning."""
    if _DOTTED_THOUSANDS.fullmatch(text := str(answer).strip()):
        raise Refusal(f"{text} may be {text[:-4]} or {text[:-4]}000; write one of these", field)
    if (value := number(_bare(answer, None), field, ANSWER)).denominator != 1:
        raise Refusal("should be a whole number", field)
    return value.numerator


def real(answer: Json, field: str = "", notation: Notation = PARAMETER) -> Real:
    """A `number`, or one with roots, such as `√2`, `2^0.5` or `(1 + sqrt(5))/2`."""
    try:
        return number(answer, field, notation)
    except Refusal:
        if not isinstance(answer, str) or not (roots := POWER_OR_ROOT.findall(answer)):
            raise
    if len(answer) > _LONGEST_FORMULA or len(roots) > _MOST_ROOTS:
        limits = f"{_LONGEST_FORMULA} characters and {_MOST_ROOTS} roots or powers"
        raise Refusal(f"a formula may have {limits}; simplify it", field)
    if _LOOSE_DIVISOR.search(answer):
        raise Refusal("reads two ways; write 1/(2√2) or (1/2)√2, with brackets", field)
    try:
        return read_real(answer)
    except ValueError as error:
        raise Refusal(str(error), field) from None


def quantity(
    answer: Json, field: str = "", unit: str | None = None, notation: Notation = PARAMETER
) -> Quantity:
    """A `real` or `∞`, perhaps with its unit: `≈ 0.971 bits`."""
    answer = _bare(answer, unit)
    if isinstance(answer, str) and (infinite := _INFINITY.fullmatch(answer.translate(_SIGNS))):
        return -math.inf if infinite[1] == "-" else math.inf
    return real(answer, field, notation)


def _bare(answer: Json, unit: str | None) -> Json:
    if not isinstance(answer, str):
        return answer
    text = answer.strip().lstrip("≈~").strip()
    if unit:
        return re.sub(rf"{re.escape(unit.removesuffix('s'))}s?\.?$", "", text, flags=re.I).strip()
    word = _LAST_WORD.search(text)
    is_counted = word and _COUNTED.fullmatch(word[0].rstrip(".").casefold())
    return text[: word.start()].strip() if word and is_counted else text


def yes_or_no(answer: Json, field: str = "") -> bool:
    if (truth := _TRUTHS.get(str(answer).strip().rstrip(".!").casefold())) is None:
        raise Refusal("should be yes or no", field)
    return truth


def one_of(given: Json, names: Sequence[str], field: str = "") -> int:
    """The index of the name: as it is written, or else in any case, or as the same number.

    Of two names such as 0 and 1 or no and yes, `-` is the first and `+` the second.
    """
    if isinstance(given, list | dict):
        raise Refusal(f"should be one of {quoted(names)}", field)
    if (text := text_of(given)) in names:
        return names.index(text)
    found = [index for index, name in enumerate(names) if meaning(name) == meaning(text)]
    sides = [_SIDES.get(folded(name)) for name in names]
    are_numbers = all(number_in(each) is not None for each in (text, *names))
    if not found and len(names) <= 2 and not are_numbers and folded(text) in _SIDES:
        found = [index for index, side in enumerate(sides) if side == _SIDES[folded(text)]]
    if len(found) != 1:
        raise Refusal(f"{text[:40]!r} should be one of {quoted(names)}", field)
    return found[0]


def meaning(text: str) -> object:
    """Equal for two spellings of one name."""
    if (value := number_in(text)) is not None and math.isfinite(value):
        return value
    return {"yes": 1, "true": 1, "no": 0, "false": 0}.get(word := folded(text), word)


def folded(text: str) -> str:
    return " ".join(text.translate(_SIGNS).casefold().split())


def is_blank(answer: Json) -> bool:
    """Whether nothing was filled in. An empty list is an answer."""
    if answer is not None and not isinstance(answer, str | list | dict):
        return False
    waiting = [answer]
    while waiting:
        part = waiting.pop()
        if part and isinstance(part, list | dict):
            waiting += part.values() if isinstance(part, dict) else part
        elif part is not None and not (isinstance(part, str) and part.strip() in ("", BLANK)):
            return False
    return True


def document(data: bytes) -> Json:
    """JSON or YAML, in which mathematics that could mean nothing else needs no quotes."""
    try:
        return read_document(data)
    except Refusal:
        quoted_text, changes = _NEEDS_QUOTES.subn(r"'\g<0>'", read_text(data))
        if not changes:
            raise
    return read_document(quoted_text.encode(errors="replace"))


def structure(answer: Json) -> Json:
    """Text from a form's box that holds a list or an object, read as that."""
    if isinstance(answer, str) and (answer.lstrip().startswith(("[", "{")) or ": " in answer):
        return document(answer.encode(errors="replace"))
    return answer


def items(answer: Json, field: str = "", count: int | None = None) -> list[Json]:
    if not isinstance(answer := structure(answer), list):
        raise Refusal("should be a list, such as [1, 2]", field)
    if count is not None and len(answer) != count:
        raise Refusal(f"has {len(answer)} entries and needs {count}", field)
    return answer


def table_rows(answer: Json, field: str) -> list[tuple[str, Json]]:
    """Each with its field. Rows that were left blank are no rows."""
    numbered = enumerate(items(answer, field))
    return [(f"{field}[{index}]", row) for index, row in numbered if not is_blank(row)]


def fields(
    answer: Json, field: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Json]:
    """An object's fields, whatever their case. Those left blank count as left out."""
    known = [*required, *optional]
    if not isinstance(answer := structure(answer), dict):
        raise Refusal(f"should be an object with {', '.join(required or known)}", field)
    found: dict[str, Json] = {}
    for typed, value in answer.items():
        if is_blank(value):
            continue
        if (name := typed.strip().casefold().replace(" ", "_")) not in known:
            name = next((full for full in _SHORT_NAMES.get(name, ()) if full in known), name)
        if name not in known:
            raise Refusal(f"{name[:40]!r} is not known here; use {', '.join(known)}", field)
        add_once(found, name, value, field)
    for name in required:
        if name not in found:
            raise Refusal("is missing", within(field, name))
    return found


def add_once(found: dict[str, Json], name: str, value: Json, field: str) -> None:
    """Two spellings of one name would be two answers."""
    if name in found:
        raise Refusal("is given twice; keep one", within(field, name))
    found[name] = value


def parts(answer: Json, asked: Sequence[str]) -> Mapping[str, Json]:
    """The `fields` that are asked for. If there is just one, it needs no name."""
    if len(asked) > 1:
        return fields(answer, "", asked)
    if isinstance(answer, str) and ": " in answer:
        answer = structure(answer)
    is_named = isinstance(answer, dict) and asked[0] in map(folded, answer)
    return fields(answer, "", asked) if is_named else {asked[0]: answer}


def within(field: str, name: str) -> str:
    return f"{field}.{name}" if field and name else field or name


def shown(value: Quantity) -> str:
    text = f"{float(value):.10g}" if isinstance(value, float | Algebraic) else exact_text(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def formula(value: Quantity) -> str:
    """Text that `quantity` reads back, for any number that it gives."""
    if isinstance(value, float):
        return "∞" if value > 0 else "-∞"
    if not isinstance(value, Algebraic):
        return exact_text(value)
    terms = sorted((math.prod(-root.polynomial[0] for root, _ in m), x) for m, x in value.terms)
    return " + ".join(exact_text(x) + f"*sqrt({under})" * (under > 1) for under, x in terms)


def listed(values: Iterable[Quantity]) -> str:
    return f"({', '.join(map(shown, values))})"
