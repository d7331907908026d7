"""Truth tables, as strings of `0`, `1` and `-` (don't care).

Row i is i in binary with x1 as the high bit: `"0001"` is AND, and `"0010"` is x1 AND NOT x2.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, Field

from core.exact.firing import Comparison
from core.exact.integers import whole_multiple
from core.exact.rationals import Rational

MAX_INPUTS = 20
DONT_CARE = "-"


def read_truth_table(text: str) -> str:
    """The table without the white space that groups it. Raises ValueError with the cause."""
    if len(text) > 4 << MAX_INPUTS or len(table := "".join(text.split())) > 1 << MAX_INPUTS:
        raise ValueError(f"a truth table may have at most {MAX_INPUTS} inputs")
    if stray := re.search(r"[^01-]", table):
        raise ValueError(f"row {stray.start()} is {stray[0]!r}; write 0, 1, or - for don't care")
    if len(table).bit_count() != 1:
        raise ValueError(
            f"a truth table of n inputs has 2^n rows (2, 4, 8, …), and this has {len(table)}; "
            'give one output for each row, such as "0001" for AND'
        )
    return table


TruthTable = Annotated[str, AfterValidator(read_truth_table), Field(examples=["0001"])]


def input_count(table: str) -> int:
    return len(table).bit_length() - 1


def input_names(inputs: int) -> list[str]:
    return [f"x{place + 1}" for place in range(inputs)]


def row_inputs(row: int, inputs: int) -> list[int]:
    """The values of x1, …, xn in one row."""
    return [row >> shift & 1 for shift in reversed(range(inputs))]


def input_matrix(inputs: int, rows: ArrayLike | None = None) -> NDArray[np.uint8]:
    """`row_inputs` of the given rows, or of all."""
    numbers = np.asarray(np.arange(1 << inputs) if rows is None else rows, dtype=">u4")
    return np.unpackbits(numbers.view(np.uint8).reshape(-1, 4), axis=1)[:, 32 - inputs :]


def row_signs(table: str) -> NDArray[np.int8]:
    """For each row +1 if it fires, -1 if it is silent, and 0 if either will do."""
    codes = np.frombuffer(table.encode(), np.uint8)
    return np.asarray(np.subtract(codes == ord("1"), codes == ord("0"), dtype=np.int8))


def table_of(fires: ArrayLike) -> str:
    """The table with these outputs, in row order."""
    return (np.asarray(fires, dtype=np.uint8) + np.uint8(ord("0"))).tobytes().decode()


def differing_rows(table: str, other: str) -> NDArray[np.intp]:
    """The rows in which one table has 0 and the other has 1."""
    return np.flatnonzero(row_signs(table) * row_signs(other) < 0)


def computed_table(
    weights: Sequence[Rational], threshold: Rational, comparison: Comparison = ">="
) -> str:
    """The function that a unit computes, exactly.

    Only the sums over each half of the inputs are formed. Their ranks decide every row, so
    numbers of any size cost about as little as small ones.
    """
    *whole, bar = whole_multiple([*weights, threshold])
    high, low = subset_sums(whole[: len(whole) // 2]), subset_sums(whole[len(whole) // 2 :])
    ascending = sorted(low)
    first_firing = bisect_left if comparison == ">=" else bisect_right
    ranks = np.array([bisect_left(ascending, part) for part in low], np.int32)
    needed = np.array([first_firing(ascending, bar - part) for part in high], np.int32)
    return table_of(ranks >= needed[:, None])


def subset_sums(weights: Sequence[int]) -> list[int]:
    """w·x for each row of a truth table."""
    sums = [0]
    for weight in reversed(weights):
        sums += [total + weight for total in sums]
    return sums
