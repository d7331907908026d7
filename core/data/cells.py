"""What one cell means."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from core.exact.reader import to_fraction

Cell = bool | int | float | Decimal | str | None

GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>"})
"""Missing in any column. "None" is not among them: it is a common category."""
GAPS_AMONG_NUMBERS = frozenset(
    {gap.lower() for gap in GAPS} | {"none", "n.a.", "missing", "-", "--", "–", "—", ".", "\\n"}
)
"""In lower case, what is missing in a column of numbers."""
_SHOWN = 8


def number_in(cell: Cell) -> float | None:
    """The nearest double, which is infinite beyond their range. None if it is no number."""
    if cell is None:
        return None
    if isinstance(cell, bool | float | Decimal):
        return float(cell)
    try:
        exact = to_fraction(cell)
    except ValueError:
        return None
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def is_gap_among_numbers(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in GAPS_AMONG_NUMBERS)


def text_of(cell: Cell) -> str:
    """The cell as a file would hold it."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def loosely(text: str) -> str:
    """The same for spellings that differ in case, in the width of letters, or by a final stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Maps YES and yes to a commoner Yes. In symbols and genotypes (a, AaBb) case has a meaning."""
    groups: dict[str, list[str]] = {}
    for cell, _ in counts.most_common():
        groups.setdefault(loosely(cell), []).append(cell)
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
