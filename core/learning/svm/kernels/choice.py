"""Which rows are optimised next, and where their kernel rows are kept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.learning.svm.kernels.smo import Dual, Indices, Vector

NEWCOMERS = 64
"""At least so many of the steepest rising rows join a working set, and as many falling ones."""
FEW_ROWS = 320
"""So many are solved whole, in one round."""


@helper()
def _mark_greatest(scores: Vector, floor: float, count: int, marks: NDArray[np.uint8]) -> None:
    """Mark the `count` rows with the greatest scores above the floor; of equals, the first."""
    values, rows = np.full(count, floor), np.full(count, -1)
    for row in range(len(scores)):
        if scores[row] > floor:
            place = count - 1
            while place > 0 and values[place - 1] < scores[row]:
                values[place], rows[place] = values[place - 1], rows[place - 1]
                place -= 1
            values[place], rows[place] = scores[row], row
            floor = values[count - 1]
    for row in rows:
        if row >= 0:
            marks[row] = 1


@helper(fastmath={"nnan", "nsz", "reassoc"})
def _split(dual: Dual, free: bool, rising: Vector, falling: Vector) -> tuple[float, float, int]:
    """For the free rows, or else those at a bound: the slope where it may rise, and minus the
    slope where it may fall; -∞ elsewhere. Returns the greatest of each, and the rows' number."""
    beta, slope, low, high = dual
    top = bottom = -np.inf
    count = 0
    for row in range(len(beta)):
        may_rise, may_fall = beta[row] < high[row], beta[row] > low[row]
        wanted = (may_rise & may_fall) == free
        up = slope[row] if wanted & may_rise else -np.inf
        down = -slope[row] if wanted & may_fall else -np.inf
        rising[row], falling[row] = up, down
        top, bottom = up if up > top else top, down if down > bottom else bottom
        count += wanted
    return top, bottom, count


@kernel()
def working_set(dual: Dual, size: int, scratch: Vector) -> tuple[Indices, float, float]:
    """At most `size` rows, in order: the steepest at a bound, and all the free ones if they fit.

    Also the greatest slope of any row that may rise, and the least of any that may fall.
    `size` is the number of rows or else at least `4 * NEWCOMERS`, and `scratch` is (4, rows).
    """
    count = len(dual.beta)
    free_top, free_bottom, free = _split(dual, True, scratch[0], scratch[1])
    top, bottom, _ = _split(dual, False, scratch[2], scratch[3])
    top, bottom = max(top, free_top), max(bottom, free_bottom)
    marks = np.zeros(count, np.uint8)
    newcomers = max(NEWCOMERS, min(free // 4, size // 8))
    crowded = min(count, free + 2 * newcomers) > size
    if crowded:  # A large part of the free rows then gains no more in a round than a small one.
        newcomers = NEWCOMERS
    _mark_greatest(scratch[2], -bottom, newcomers, marks)
    _mark_greatest(scratch[3], -top, newcomers, marks)
    if count <= min(size, FEW_ROWS):
        marks[:] = 1
    elif crowded:
        _mark_greatest(scratch[0], -np.inf, NEWCOMERS, marks)
        _mark_greatest(scratch[1], -np.inf, NEWCOMERS, marks)
    else:
        for row in range(count):
            marks[row] |= scratch[0, row] > -np.inf
    chosen, taken = np.empty(size, np.int64), 0
    for row in range(count):
        if marks[row] and taken < size:
            chosen[taken] = row
            taken += 1
    return chosen[:taken], top, -bottom


class Cache(NamedTuple):
    slot_of: Indices
    """For each row; -1 if it has none."""
    owner: Indices
    """For each slot; -1 if it has none."""
    last_used: Indices
    """For each slot, the round. The first round is 1."""


@kernel()
def claim(cache: Cache, chosen: Indices, usable: int, now: int) -> tuple[Indices, Indices, Indices]:
    """Give each chosen row one of the first `usable` slots, taking those unused for longest.

    Returns the chosen rows' slots, and the rows that had none with the slots that they now have.
    `usable` is at least `len(chosen)`, and never falls.
    """
    slot_of, owner, last_used = cache
    missing, count = np.empty(len(chosen), np.int64), 0
    for row in chosen:
        if slot_of[row] >= 0:
            last_used[slot_of[row]] = now
        else:
            missing[count] = row
            count += 1
    idleness, marks = np.empty(usable), np.zeros(usable, np.uint8)
    for slot in range(usable):
        idleness[slot] = -last_used[slot]
    if count:
        _mark_greatest(idleness, -np.inf, count, marks)
    taken, given = np.empty(count, np.int64), 0
    for slot in range(usable):
        if marks[slot]:
            if owner[slot] >= 0:
                slot_of[owner[slot]] = -1
            row = missing[given]
            slot_of[row], owner[slot], last_used[slot], taken[given] = slot, row, now, slot
            given += 1
    slots = np.empty(len(chosen), np.int64)
    for place, row in enumerate(chosen):
        slots[place] = slot_of[row]
    return slots, missing[:count], taken
