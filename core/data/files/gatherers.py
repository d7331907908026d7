"""Columns that take their cells a few thousand at a time, and keep them as compact arrays."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from core.data.cells import GAPS
from core.data.dataset import Values
from core.data.files.options import Mark
from core.exact.rational_rows import SAFE_DIGITS

MOST_LONG_CELLS = 200_000
_UNLIKE_THOUSANDS = re.compile(r"\.(?!\d{3}\s*$)|(?<![\d])0?\.|\d{4}\.", re.MULTILINE)
_TINY = re.compile(r"[eE]-\d{3}")


@dataclass
class Allowance:
    """Long cells are kept only while a table is small enough for exact arithmetic."""

    long_cells: int = MOST_LONG_CELLS

    @property
    def exact(self) -> bool:
        return self.long_cells >= 0


class Plain:
    """A column of bare numbers and gaps, converted as it is read."""

    def __init__(self, missing: Collection[str] | None, allowance: Allowance) -> None:
        self.blocks: list[Values] = []
        self.long_cells: dict[int, str] = {}
        self.mark: Mark | None = None
        self.proven = False
        """Whether some cell's mark cannot be one that parts thousands."""
        self._rows, self._allowance = 0, allowance
        self.gaps = dict.fromkeys(GAPS if missing is None else ("", *missing), "nan")

    def add(self, cells: Sequence[str]) -> bool:
        """False if a cell needs a closer look. The column is then of no more use."""
        text = "\n".join(cells)
        if "_" in text:
            return False
        mark: Mark | None = "comma" if "," in text else "point" if "." in text else None
        if mark == "comma":
            if "." in text:
                return False
            text = text.replace(",", ".")
            cells, rows = text.split("\n"), len(cells)
            if len(cells) != rows:
                return False
        if (block := self._numbers(cells)) is None or (mark and (self.mark or mark) != mark):
            return False
        if mark and not self.proven:
            self.proven = bool(_UNLIKE_THOUSANDS.search(text))
        if self._allowance.exact and (max(map(len, cells)) > SAFE_DIGITS or _TINY.search(text)):
            self._keep_long_cells(cells, block)
        self.add_numbers(block, mark)
        return True

    def add_numbers(self, block: Values, mark: Mark | None) -> None:
        self.mark = self.mark or mark
        were_bytes = not self.blocks or self.blocks[-1].dtype == np.uint8
        narrow = as_bytes(block) if were_bytes else None
        self.blocks.append(block.copy() if narrow is None else narrow)
        self._rows += len(block)

    def _numbers(self, cells: Sequence[str]) -> Values | None:
        if (block := _floats(map(float, cells))) is None:
            cells = list(map(str.strip, cells))
            block = _floats(map(float, map(self.gaps.get, cells, cells)))
        return None if block is None or np.isinf(block).any() else block

    def _keep_long_cells(self, cells: Sequence[str], block: Values) -> None:
        for row, cell, value in zip(count(self._rows), map(str.strip, cells), block.tolist()):
            if is_long(cell, value):
                self.long_cells[row] = cell
                self._allowance.long_cells -= 1


def as_bytes(values: Values) -> Values | None:
    """As uint8, in an eighth of the memory, if that loses nothing."""
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.uint8, copy=False)
    return narrow if narrow is values or np.array_equal(narrow, values) else None


def is_long(cell: str, value: float) -> bool:
    """Whether the double may have lost some of the cell's digits."""
    suspect = len(cell) > SAFE_DIGITS or "/" in cell or bool(_TINY.search(cell))
    return suspect and not math.isnan(value) and cell != repr(value)


def _floats(numbers: Iterator[float]) -> Values | None:
    try:
        return np.fromiter(numbers, np.float64)
    except ValueError:
        return None


class Worded:
    """Any column, as its different cells and each row's position among them."""

    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.blocks: list[NDArray[np.int32]] = []

    def add(self, cells: Sequence[str]) -> bool:
        for cell in dict.fromkeys(cells):
            self.words.setdefault(cell, len(self.words))
        self.blocks.append(np.fromiter(map(self.words.__getitem__, cells), np.int32))
        return True

    def add_coded(self, cells: Sequence[str], positions: NDArray[np.int32]) -> None:
        """The rows are `cells[position]` for each position."""
        self.add(cells)
        self.blocks[-1] = self.blocks[-1][positions]
