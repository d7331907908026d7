"""Whether a cell is written as a number."""

import re

from core.exact.reader import CELL, Numeral, numeral

_BARE = re.compile(r"-?\d{1,99}(?:\.\d{1,99})?(?:[eE][+-]?\d{1,4})?", re.ASCII)
"""Most numbers, which need not be taken apart to be known as such."""


def written(cell: str) -> Numeral | None:
    return numeral(cell, CELL)


def is_number(cell: str) -> bool:
    return _BARE.fullmatch(cell) is not None or written(cell) is not None
