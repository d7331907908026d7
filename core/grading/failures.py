"""Where a wrong answer fails, in a form that can be drawn.

It holds only what the reason says in words, and what follows from the student's own answer.
"""

from collections.abc import Sequence

from core.base.errors import Refusal
from core.base.values import Output
from core.exact.algebraic import Real
from core.exact.rationals import to_float
from core.grading.display import Table
from core.grading.forms import Path

MAX_COLUMNS = MAX_ROWS = 16
MAX_VALUES = 40


class Failure(Output):
    table: Table | None = None
    """The failing input, with what the answer gives and what it should."""
    at: list[float] | None = None
    """That input on the question's plot."""
    boundary: list[float] | None = None
    """The answer's weights and then its threshold, to draw on that plot."""
    values: dict[str, str] | None = None
    """What each node of the answer's network gives on that input."""
    path: Path | None = None
    """The first place in the answer that is wrong. Rows that were left blank are not counted."""


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Table | None:
    if len(columns) > MAX_COLUMNS or len(rows) > MAX_ROWS:
        return None
    return Table(caption="The failing input", columns=[*columns], rows=list(map(list, rows)))


def plotted(numbers: Sequence[Real], dimension: int) -> list[float] | None:
    """Rounded, if they belong to a line or a plane and a double can hold them."""
    try:
        return [to_float(number) for number in numbers] if dimension <= 2 else None  # type: ignore[arg-type]
    except Refusal:
        return None
