"""What one cell means."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal

from core.exact.reader import CELL, Numeral, numeral, plain_fraction

Cell = bool | int | float | Decimal | str | None

GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>"})
"""Missing in any column. "None" is not among them: it is a common category."""
GAPS_AMONG_NUMBERS = frozenset(
    {gap.lower() for gap in GAPS} | {"none", "n.a.", "missing", "-", "--", "–", "—", ".", "\\n"}
)
"""In lower case, what is missing in a column of numbers."""
TRUTHS = {"false": "0", "true": "1"}
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_SHOWN = 8
_BARE = re.compile(r"-?\d{1,99}(?:\.\d{1,99})?(?:[eE][+-]?\d{1,4})?", re.ASCII)
"""Most numbers, which need not be taken apart to be known as such."""


def number_in(cell: Cell) -> float | None:
    """The nearest double, which is infinite beyond their range. None if it is no plain number.

    What `1,234` or `12%` means is for their whole column to tell: see `columns.py`.
    """
    if isinstance(cell, bool | float | Decimal):
        return float(cell)
    try:
        exact = plain_fraction(cell.strip().replace("−", "-")) if isinstance(cell, str) else cell
        return None if exact is None else float(exact)
    except ValueError:
        return None
    except OverflowError:
        return math.inf if exact and exact > 0 else -math.inf


def is_gap_among_numbers(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in GAPS_AMONG_NUMBERS)


def text_of(cell: Cell) -> str:
    """The cell as a file would hold it."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def _loosely(text: str) -> str:
    """The same for spellings that differ in case, in the width of letters, or by a final stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def spelling_matcher(known: Collection[str]) -> Callable[[str], str]:
    """Gives the known spelling that a text stands for, if just one fits, and else the text."""
    alike = Counter(map(_loosely, known))
    by_key = {key: name for name in known if alike[key := _loosely(name)] == 1}
    return lambda text: by_key.get(_loosely(text), text)


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Maps YES and yes to a commoner Yes. In symbols and genotypes (a, AaBb) case has a meaning."""
    groups: dict[str, list[str]] = {}
    for cell, _ in counts.most_common():
        groups.setdefault(_loosely(cell), []).append(cell)
    return {
        odd: group[0]
        for key, group in groups.items()
        if len(group) > 1 and (len(key) > 2 or key == "no") and all(map(_is_plainly_cased, group))
        for odd in group[1:]
    }


def _is_plainly_cased(word: str) -> bool:
    return word in (word.lower(), word.upper(), word.capitalize(), word.title())


def quoted(items: Sequence[object]) -> str:
    """The first few, for a message."""
    shown = [repr(item[:40] if isinstance(item, str) else item) for item in items[:_SHOWN]]
    return ", ".join(shown + ["…"] * (len(items) > _SHOWN))


def tidy(cell: str) -> str:
    """Without padding and invisible marks, and with each accent spelt in one way."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ")
    return cell.strip()


def stored_text(value: Cell) -> str:
    """A cell of a file that has types. Its number 1.234 becomes 1.2340, which has one reading."""
    text = text_of(value)
    is_doubtful = text[-4:-3] == "." and not isinstance(value, str)
    return text + "0" if is_doubtful and _LIKE_THOUSANDS.fullmatch(text) else text


def written(cell: str) -> Numeral | None:
    return numeral(cell, CELL)


def is_number(cell: str) -> bool:
    return _BARE.fullmatch(cell) is not None or written(cell) is not None
