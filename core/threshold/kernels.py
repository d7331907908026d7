"""The dual simplex method in integers, for the least Σ|w| that realises a truth table.

A firing row asks w·x - θ >= 0, and a silent row θ - w·x - 1 >= 0. Each weight, and then θ, is a
positive part less a negative part. The tableau has a row for the cost and one for each part, a
column of values and one for each constraint that is tight, and one denominator for all of it.
Ties in the ratio test are broken lexicographically, so the method cannot cycle.

Nothing overflows. Up to signs, every entry is a minor of a 0/1 matrix, of order at most 21 in the
tableau and 22 in an entering row. By Hadamard's bound those are below 2^28.1 and 2^30.1, the cost
row adds 20 of the first, and so every product fits in 63 bits. Only bounds on the weights can
make the values larger, and the values are checked.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel

Integers = NDArray[np.int64]

OPTIMAL, INFEASIBLE, UNFINISHED, TOO_LARGE = range(4)
LARGEST_VALUE = 1 << 31
NO_ROW = -1
_LOW_INPUTS = 8


class Tableau(NamedTuple):
    entries: Integers
    """Row 0 is the cost; rows 2i + 1 and 2i + 2 are the parts of unknown i."""
    entering: Integers
    """The violated constraint that enters next, in terms of the columns."""
    rows: Integers
    """The truth table's row that is tight in each column. Column 0 has the entering row."""
    point: Integers
    """The numerators of the weights and of θ, and then the denominator."""
    bounds: Integers
    """The least (row 0) and greatest (row 1) value of each weight; ±LARGEST_VALUE for none."""

    def copy(self) -> "Tableau":
        return Tableau(*(part.copy() for part in self))


def first_tableau(inputs: int) -> Tableau:
    """All parts at zero, which is optimal until a constraint enters."""
    size = 2 * inputs + 3
    entries = np.eye(size, dtype=np.int64)
    entries[0] = [0, *[1] * (2 * inputs), 0, 0]
    return Tableau(
        entries,
        np.zeros(size, np.int64),
        np.full(size, NO_ROW, np.int64),
        np.array([0] * (inputs + 1) + [1], np.int64),
        np.array([[-LARGEST_VALUE] * inputs, [LARGEST_VALUE] * inputs], np.int64),
    )


@kernel()
def optimise(signs: NDArray[np.int8], tableau: Tableau, max_pivots: int) -> int:
    """Pivot until no part is negative and no row or bound is violated, and say how that ended."""
    inputs = len(tableau.point) - 2
    if inputs > 20 or len(signs) != 1 << inputs:
        raise ValueError("the table does not fit the tableau")
    low_inputs = min(inputs, _LOW_INPUTS)
    low, high = np.empty(1 << low_inputs, np.int64), np.empty(1 << inputs - low_inputs, np.int64)
    for _ in range(max_pivots):
        if not (_enter_negative_part(tableau) or _enter_violated_bound(tableau)):
            _fill_subset_sums(high, tableau.point, inputs - low_inputs)
            _fill_subset_sums(low, tableau.point, inputs)
            row = _most_violated_row(signs, high, low, tableau.point[inputs], tableau.point[-1])
            if row == NO_ROW:
                return OPTIMAL
            _enter_row(tableau, row, signs[row])
        column = _leaving_column(tableau)
        if column == 0:
            return INFEASIBLE
        if not _values_are_small(tableau):
            return TOO_LARGE
        _pivot(tableau, column)
    return UNFINISHED


@helper()
def _fill_subset_sums(sums: Integers, weights: Integers, end: int) -> None:
    """The sums of the weights just before `end`, in the order of a truth table's rows."""
    sums[0], filled = 0, 1
    while filled < len(sums):
        end -= 1
        for place in range(filled):
            sums[filled + place] = sums[place] + weights[end]
        filled *= 2


@helper()
def _most_violated_row(
    signs: NDArray[np.int8], high: Integers, low: Integers, threshold: int, denominator: int
) -> int:
    worst, worst_block = 0, NO_ROW
    for block in range(len(high)):
        block_signs, offset, least = signs[block * len(low) :], high[block] - threshold, 0
        for place in range(len(low)):
            least = min(least, _slack(block_signs[place], offset + low[place], denominator))
        if least < worst:
            worst, worst_block = least, block
    if worst_block != NO_ROW:
        first, offset = worst_block * len(low), high[worst_block] - threshold
        for place in range(len(low)):
            if _slack(signs[first + place], offset + low[place], denominator) == worst:
                return first + place
    return NO_ROW


@helper()
def _slack(sign: int, excess: int, denominator: int) -> int:
    return (excess if sign > 0 else 0) - (excess + denominator if sign < 0 else 0)


@helper()
def _enter_row(tableau: Tableau, row: int, sign: int) -> None:
    inputs = len(tableau.point) - 2
    _start_constraint(tableau, row, -1 if sign < 0 else 0)
    _add_unknown(tableau, inputs, -sign)
    for place in range(inputs):
        if row >> inputs - 1 - place & 1:
            _add_unknown(tableau, place, sign)


@helper()
def _enter_negative_part(tableau: Tableau) -> bool:
    entries, worst = tableau.entries, 1
    for row in range(2, len(entries)):
        worst = row if entries[row, 0] < entries[worst, 0] else worst
    for column in range(len(entries)):
        tableau.entering[column] = entries[worst, column]
    tableau.rows[0] = NO_ROW
    return bool(entries[worst, 0] < 0)


@helper()
def _enter_violated_bound(tableau: Tableau) -> bool:
    for place in range(len(tableau.point) - 2):
        for side in range(2):
            sign, bound = 1 - 2 * side, tableau.bounds[side, place]
            excess = tableau.point[place] - bound * tableau.point[-1]
            if abs(bound) < LARGEST_VALUE and sign * excess < 0:
                _start_constraint(tableau, np.int64(NO_ROW), -sign * bound)
                _add_unknown(tableau, place, sign)
                return True
    return False


@helper()
def _start_constraint(tableau: Tableau, row: int | np.int64, constant: int) -> None:
    for column in range(len(tableau.entering)):
        tableau.entering[column] = 0
    tableau.entering[0], tableau.rows[0] = constant * tableau.point[-1], row


@helper()
def _add_unknown(tableau: Tableau, unknown: int, sign: int) -> None:
    entries, positive = tableau.entries, 2 * unknown + 1
    for column in range(len(entries)):
        tableau.entering[column] += sign * (
            entries[positive, column] - entries[positive + 1, column]
        )


@helper()
def _leaving_column(tableau: Tableau) -> int:
    """The column that mends the entering constraint most cheaply, or 0 if none can."""
    entries, entering, best = tableau.entries, tableau.entering, 0
    for column in range(1, len(entries)):
        if entering[column] <= 0:
            continue
        if best == 0:
            best = column
            continue
        for row in range(len(entries)):
            this = entries[row, column] * entering[best]
            that = entries[row, best] * entering[column]
            if this != that:
                best = column if this < that else best
                break
    return best


@helper()
def _values_are_small(tableau: Tableau) -> bool:
    largest = abs(tableau.entering[0])
    for row in range(1, len(tableau.entries)):
        largest = max(largest, abs(tableau.entries[row, 0]))
    return bool(largest < LARGEST_VALUE)


@helper()
def _pivot(tableau: Tableau, leaving: int) -> None:
    """Bareiss's step: the old denominator divides every new entry."""
    entries, entering, point = tableau.entries, tableau.entering, tableau.point
    size, pivot, denominator = len(entries), entering[leaving], point[-1]
    for column in range(size):
        if column == leaving or (entering[column] == 0 and pivot == denominator):
            continue
        cost = 0
        for row in range(1, size):
            entry = entries[row, column] * pivot - entries[row, leaving] * entering[column]
            entries[row, column] = entry // denominator if entry and denominator != 1 else entry
            cost += entries[row, column] if row < size - 2 else 0
        entries[0, column] = cost
    tableau.rows[leaving], point[-1] = tableau.rows[0], pivot
    for unknown in range(len(point) - 1):
        point[unknown] = entries[2 * unknown + 1, 0] - entries[2 * unknown + 2, 0]


@kernel()
def first_changes(signs: NDArray[np.int8], inputs: int) -> NDArray[np.int64]:
    """For each input, the first row from which it raises the output, and the first from which it
    lowers it; -1 if there is none."""
    if len(signs) != 1 << inputs:
        raise ValueError("the table does not have 2^inputs rows")
    found = np.empty((inputs, 2), np.int64)
    for place in range(inputs):
        bit, rise, fall = len(signs) >> place + 1, -1, -1
        # From last to first, so that the loop has no early exit to predict.
        for pair in range(len(signs) // 2 - 1, -1, -1):
            row = pair + (pair & -bit)
            change = signs[row + bit] - signs[row]
            rise, fall = row if change == 2 else rise, row if change == -2 else fall
        found[place, 0], found[place, 1] = rise, fall
    return found
