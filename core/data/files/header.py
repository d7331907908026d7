"""Which of a table's first rows name its columns. All cells here are tidy."""

import re
from collections.abc import Collection, Sequence
from itertools import filterfalse, pairwise, zip_longest

from core.base.errors import Refusal
from core.data.cells import is_gap_among_numbers, number_in, quoted
from core.data.files.notation import is_number

Cells = Sequence[str]

_MOST_HEADINGS = 3
_ROWS_FOR_TYPES = 12
_UNIT = re.compile(r"[(\[].*[)\]]|-?|[a-zµ°%/²³$€]{1,3}")


def is_word(cell: str) -> bool:
    return not is_gap_among_numbers(cell) and not is_number(cell)


class Top:
    """The first rows of a table, below any title."""

    def __init__(self, rows: Sequence[Cells]) -> None:
        self.rows = rows
        self.columns = list(zip_longest(*rows, fillvalue=""))
        self.numeric = [at for at, column in enumerate(self.columns) if _is_numeric(column[1:])]

    def holds_only_data(self) -> bool:
        return bool(self.numeric) and not self.headings()

    def headings(self) -> int:
        """How many rows have words where numbers follow: names, and perhaps groups or units."""
        count = 0
        while count < min(_MOST_HEADINGS, len(self.rows) - 1) and self._is_wordy(count):
            count += 1
        return count

    def _is_wordy(self, row: int) -> bool:
        cells = [self.columns[at][row] for at in self.numeric]
        words, numbers = sum(map(is_word, cells)), sum(map(is_number, cells))
        if row == 0:
            return words > numbers
        # Below the names, one word alone is more likely a bad cell.
        return not numbers and (words > 1 or (words == 1 and not self._recurs(row)))

    def _recurs(self, row: int) -> bool:
        """Whether a word of this row is also a value further down its column."""
        return any(is_word(cells[row]) and cells[row] in cells[row + 1 :] for cells in self.columns)

    def names_row(self, headings: int) -> int:
        """Of several headings, the one with the most different names. The last if they tie."""

        def merit(row: int) -> tuple[bool, int, int]:
            cells = self.rows[row]
            return not all(map(_UNIT.fullmatch, cells)) or row == 0, len(set(cells) - {""}), row

        return max(range(headings), key=merit)

    def has_header(self, line: int, known: Collection[str]) -> bool:
        """`known` are names that the user expects. Raises `Refusal` if it cannot be told."""
        first = self.rows[0]
        if self.headings() or any(is_word(cell) and cell.casefold() in known for cell in first):
            return True
        if len(self.rows) == 1:
            return all(map(is_word, filter(None, first))) and not known
        verdict = self._by_numbers() if self.numeric else self._by_words()
        if verdict is None:
            raise Refusal(
                f"row {line} ({quoted(first)}) may name the columns or be data; "
                "set header=true or header=false",
                "header",
            )
        return verdict

    def _by_numbers(self) -> bool | None:
        """Columns may be named by numbers that rise: 0, 1, 2, or years, or wavelengths."""
        tops = [self.columns[at][0] for at in self.numeric]
        numbers = [number for cell in tops if (number := number_in(cell)) is not None]
        rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
        whole = all(cell.isdigit() for cell in tops if is_number(cell))
        if any(map(is_word, tops)):
            return (rising and whole) or (False if self._recurs(0) else None)
        if not rising or self._recurs(0):
            return False
        counting = whole and numbers == [numbers[0] + step for step in range(len(numbers))]
        if counting and numbers[0] == 0 and len(numbers) > 2:
            return self._stands_out(numbers)
        if self._has_new_word() and len(self.rows) > _ROWS_FOR_TYPES:
            return True if whole else None if len(numbers) > 2 else False
        return counting and len(numbers) > 2 and self._stands_out(numbers) is True

    def _stands_out(self, numbers: Sequence[float]) -> bool | None:
        """Whether a row 0, 1, 2, … is unlike those below it."""
        strange = 0
        for at, top in zip(self.numeric[-len(numbers) :], numbers, strict=True):
            below = [n for cell in self.columns[at][1:] if (n := number_in(cell)) is not None]
            fractional = all(not cell.isdigit() for cell in self.columns[at][1:])
            strange += fractional or not min(below, default=0) <= top <= max(below, default=0)
        if 2 * strange > len(numbers) and len(self.rows) > _ROWS_FOR_TYPES:
            return True
        return None if strange and (numbers[0] == 0 or len(numbers) > 3) else False

    def _has_new_word(self) -> bool:
        """Whether a column of repeated values is topped by a word that is not one of them."""
        return any(
            is_word(top) and top not in below and 2 * len(set(below)) <= len(below)
            for top, *below in self.columns
        )

    def _by_words(self) -> bool | None:
        """Names differ from each other, and do not come again in their columns."""
        recurring = sum(top in below for top, *below in self.columns if top)
        if recurring:
            return False if 2 * recurring >= len(self.columns) or self._repeats() else None
        is_plausible = not self._repeats() and not any(map(is_number, self.rows[0]))
        has_evidence = any(len(set(below)) < len(below) for _, *below in self.columns)
        return True if is_plausible and has_evidence else None

    def _repeats(self) -> bool:
        filled = [cell for cell in self.rows[0] if cell]
        return len(set(filled)) < len(filled)


def _is_numeric(column: Cells) -> bool:
    filled = list(filter(None, column))
    spread = list(filterfalse(is_gap_among_numbers, filled[:: len(filled) // _ROWS_FOR_TYPES + 1]))
    spread = spread or list(filterfalse(is_gap_among_numbers, filled))
    return 2 * sum(map(is_number, spread)) >= max(len(spread), 1)
