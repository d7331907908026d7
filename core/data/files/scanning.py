"""One pass over a table, which fills the columns that it is given."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.data.dataset import MAX_EXACT_CELLS
from core.data.files.gatherers import Allowance, Plain, Worded
from core.data.files.table import Row, Stretch, Table
from core.data.files.unpacking import budget, check_shape
from linsep.limits import Limits

Scanned = dict[int, Plain | Worded]

_CHUNK_CELLS = 30_000
_FEWEST_CHUNK_ROWS = 128
_BYTES_PER_WORD = 128


def scan(
    table: Table, columns: Mapping[int, Plain | Worded], allowance: Allowance, limits: Limits
) -> tuple[Scanned, NDArray[np.int64]]:
    """The columns, filled, and each row's number in the file.

    One that starts out as `Plain` and only later turns out not to be is missing from the answer.
    """
    scanner = _Scanner(table, dict(columns), allowance, limits)
    for rows, stretch in table.sections() if table.sections else [(table.rows(), None)]:
        if not (stretch and scanner.add_stretch(stretch)):
            scanner.add_rows(rows)
    if not scanner.lines:
        raise Refusal("has no rows of data", "file")
    return scanner.columns, np.concatenate(scanner.lines)


class _Scanner:
    def __init__(
        self, table: Table, columns: Scanned, allowance: Allowance, limits: Limits
    ) -> None:
        self.columns, self.lines = columns, list[NDArray[np.int64]]()
        self._names, self._allowance, self._limits = table.names, allowance, limits
        self._rows, self._width = 0, len(columns)

    def add_rows(self, rows: Iterator[Row]) -> None:
        size = max(_CHUNK_CELLS // len(self._names), _FEWEST_CHUNK_ROWS)
        while chunk := list(islice(rows, size)):
            self._make_room(len(chunk))
            numbers, cells = zip(*chunk, strict=True)
            for at, column in enumerate(zip(*cells, strict=True)):
                if at in self.columns and not self.columns[at].add(column):
                    del self.columns[at]
                    if not self.lines:
                        self.columns[at] = Worded()
                        self.columns[at].add(column)
            self._count(np.array(numbers, np.int64))

    def add_stretch(self, stretch: Stretch) -> bool:
        from core.data.files.bulk import add_stretch

        # Blank lines are no rows, so a stretch that may not fit is left to be counted exactly.
        fits = (self._rows + stretch.lines) * self._width * 8 <= budget(self._limits)
        exact = self._allowance.exact and self._is_small(stretch.lines_left)
        if not (fits and self.lines):
            return False
        if not add_stretch(stretch, len(self._names), self.columns, exact=exact):
            return False
        if not exact:
            self._allowance.long_cells = -1
        self._count(np.arange(stretch.first_line, stretch.first_line + stretch.lines))
        return True

    def _is_small(self, more_rows: int) -> bool:
        return (self._rows + more_rows) * (self._width - 1) <= MAX_EXACT_CELLS

    def _make_room(self, rows: int) -> None:
        check_shape(self._rows + rows, self._width, self._limits)
        if not self._is_small(rows):
            self._allowance.long_cells = -1

    def _count(self, lines: NDArray[np.int64]) -> None:
        self.lines.append(lines)
        self._rows += len(lines)
        sizes = {at: len(c.words) for at, c in self.columns.items() if isinstance(c, Worded)}
        if sum(sizes.values()) * _BYTES_PER_WORD > budget(self._limits):
            name = self._names[max(sizes, key=sizes.__getitem__)]
            raise Refusal(
                f"has too many different cells that are not bare numbers, most of all in {name!r}; "
                "leave such columns out with `ignore`",
                "file",
            )
