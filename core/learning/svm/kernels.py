"""The compiled loops of the solver: its steps, its choice of rows, and the kernel's values.

The solver is sequential minimal optimisation of  y·β - βᵀKβ / 2  with  Σβ = 0  and  low ≤ β ≤ high.
β is y·α, and the slope along it is y - Kβ. The optimum is reached when no row that may rise has
a greater slope than one that may fall; the largest such difference is the gap.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.compiled.vectors import fill, larger, load, lowest_bit, store
from core.learning.svm.sizes import FEW_ROWS

Vector = NDArray[np.float64]
Indices = NDArray[np.int64]
SIMD_WIDTH = 8
FLAT = 1e-12
"""Stands in for the curvature between two equal rows."""


class Dual(NamedTuple):
    beta: Vector
    slope: Vector
    low: Vector
    high: Vector


@helper(forceinline=True)
def _greatest(values: Vector, maxima: Any, spill: Vector) -> int:
    """The first place of the greatest value, given a vector of running maxima."""
    store(spill, 0, maxima)
    best = spill[0]
    for at in range(1, SIMD_WIDTH):
        best = max(best, spill[at])
    for start in range(0, len(values), SIMD_WIDTH):
        found = load(values, start, SIMD_WIDTH) == best
        if found:
            return int(start + lowest_bit(found))
    return 0


@helper(forceinline=True)
def _steepest(slope: Vector, may_rise: Vector, scores: Vector, spill: Vector) -> int:
    maxima = fill(load(spill, 0, SIMD_WIDTH), -np.inf)
    for start in range(0, len(slope), SIMD_WIDTH):
        score = load(slope, start, SIMD_WIDTH) + load(may_rise, start, SIMD_WIDTH)
        store(scores, start, score)
        maxima = larger(maxima, score)
    return _greatest(scores, maxima, spill)


@helper(forceinline=True)
def _best_partner(
    first: int,
    gram: Vector,
    diagonal: Vector,
    slope: Vector,
    may_fall: Vector,
    scores: Vector,
    spill: Vector,
) -> tuple[int, float]:
    """The row whose fall against `first` gains the most, gap² / curvature; and the widest gap."""
    maxima = widest = fill(load(spill, 0, SIMD_WIDTH), 0.0)
    for start in range(0, len(slope), SIMD_WIDTH):
        gap = larger(
            load(may_fall, start, SIMD_WIDTH) - load(slope, start, SIMD_WIDTH) + slope[first], 0.0
        )
        cross = load(gram, first * len(slope) + start, SIMD_WIDTH)
        curvature = larger(
            load(diagonal, start, SIMD_WIDTH) + diagonal[first] - cross - cross, FLAT
        )
        gain = gap * gap / curvature
        store(scores, start, gain)
        maxima, widest = larger(maxima, gain), larger(widest, gap)
    partner = _greatest(scores, maxima, spill)
    store(spill, 0, widest)
    for at in range(1, SIMD_WIDTH):
        spill[0] = max(spill[0], spill[at])
    return partner, spill[0]


@kernel()
def improve(dual: Dual, chosen: Indices, gram: Vector, tolerance: float, max_steps: int) -> int:
    """Move the chosen rows' β until their gap is within the tolerance. Returns the steps taken.

    `gram` is their kernel matrix, padded with zeros to a width that is a multiple of `SIMD_WIDTH`.
    `dual.slope` is left as it was.
    """
    count, width = gram.shape
    if count != len(chosen) or width < count or width % SIMD_WIDTH:
        raise ValueError("the kernel matrix does not fit the rows")
    spill = np.zeros(SIMD_WIDTH)
    slope, diagonal, scores = np.zeros(width), np.zeros(width), np.zeros(width)
    may_rise, may_fall = np.zeros(width), np.zeros(width)  # 0 if it may, and -∞ if not.
    beta, low, high = dual.beta, dual.low, dual.high

    def note_freedom(place: int) -> None:
        row = chosen[place]
        may_rise[place] = 0.0 if beta[row] < high[row] else -np.inf
        may_fall[place] = 0.0 if beta[row] > low[row] else -np.inf

    for place in range(count):
        slope[place] = dual.slope[chosen[place]]
        diagonal[place] = gram[place, place]
        note_freedom(place)
    for place in range(count, width):
        may_rise[place] = may_fall[place] = -np.inf

    for steps in range(max_steps):
        i = _steepest(slope, may_rise, scores, spill)
        if may_rise[i] < 0:
            return steps
        j, gap = _best_partner(i, gram, diagonal, slope, may_fall, scores, spill)
        if gap <= tolerance or may_fall[j] < 0:
            return steps
        up, down = chosen[i], chosen[j]
        headroom, legroom = high[up] - beta[up], beta[down] - low[down]
        curvature = max(diagonal[i] + diagonal[j] - 2 * gram[i, j], FLAT)
        move = min((slope[i] - slope[j]) / curvature, headroom, legroom)
        beta[up] = high[up] if move == headroom else beta[up] + move
        beta[down] = low[down] if move == legroom else beta[down] - move
        note_freedom(i)
        note_freedom(j)
        for start in range(0, width, SIMD_WIDTH):
            pull = load(gram, i * width + start, SIMD_WIDTH) - load(
                gram, j * width + start, SIMD_WIDTH
            )
            store(slope, start, load(slope, start, SIMD_WIDTH) - pull * move)
    return max_steps


@kernel(fastmath={"contract"})
def subtract_rows(slope: Vector, table: NDArray[Any], slots: Indices, moves: Vector) -> None:
    """`slope -= moves @ table[slots]`, in float64."""
    for place in range(len(slots)):
        line, move = table[slots[place]], moves[place]
        for row in range(min(len(slope), len(line))):
            slope[row] -= move * line[row]


NEWCOMERS = 64
"""At least so many of the steepest rising rows join a working set, and as many falling ones."""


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


Block = NDArray[Any]
LEAST_EXPONENT = -60.0
"""Beyond it lie denormal numbers, which are slow and change nothing."""
LN2_HIGH = 0.693359375
LN2_LOW = -2.121944400546905827679e-4
"""They add up to ln 2. The first has so few bits that its multiples are exact."""
SINGLE_TERMS = tuple(np.float32(1 / math.factorial(power)) for power in range(7, -1, -1))
DOUBLE_TERMS = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@helper(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
def _single_exp(value: float) -> np.float32:
    """exp(x) = 2^n exp(x - n ln 2), by Taylor's series. Unlike `math.exp`, it is vectorised."""
    x = min(max(np.float32(value), np.float32(LEAST_EXPONENT)), np.float32(0))
    n = np.rint(x * np.float32(1 / math.log(2)))
    rest = x - n * np.float32(LN2_HIGH) - n * np.float32(LN2_LOW)
    total = np.float32(0)
    for term in SINGLE_TERMS:
        total = total * rest + term
    return total * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@helper(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
def _double_exp(value: float) -> np.float64:
    x = min(max(np.float64(value), np.float64(LEAST_EXPONENT)), np.float64(0))
    n = np.rint(x * (1 / math.log(2)))
    rest = x - n * LN2_HIGH - n * LN2_LOW
    total = np.float64(0)
    for term in DOUBLE_TERMS:
        total = total * rest + term
    return total * np.int64((np.int32(n) + 1023) << 52).view(np.float64)


@kernel()
def exponentials(products: Block, table: Block, slots: NDArray[np.int64], column: int) -> None:
    """`table[slots, column:] = exp(products)`, with the exponents held to [-60, 0]."""
    for row in range(len(slots)):
        source, target = products[row], table[slots[row], column:]
        if products.itemsize == 4:
            for place in range(min(len(source), len(target))):
                target[place] = _single_exp(source[place])
        else:
            for place in range(min(len(source), len(target))):
                target[place] = _double_exp(source[place])


@kernel()
def powers(
    products: Block, degree: int, table: Block, slots: NDArray[np.int64], column: int
) -> None:
    """`table[slots, column:] = products ** degree`."""
    for row in range(len(slots)):
        source, target = products[row], table[slots[row], column:]
        count = min(len(source), len(target))
        for place in range(count):
            target[place] = source[place]
        for _ in range(degree - 1):
            for place in range(count):
                target[place] *= source[place]


@kernel()
def take(first: Block, second: Block, rows: NDArray[np.int64], mirror: bool) -> Block:
    """These rows of the two tables, one above the other, mirrored if asked."""
    taken = np.empty((len(rows), first.shape[1]), first.dtype)
    for place, row in enumerate(rows):
        source = first[row] if row < len(first) else second[row - len(first)]
        for column in range(len(source)):
            taken[place, column] = source[column]
        if mirror:
            taken[place, -2], taken[place, -1] = source[-1], source[-2]
    return taken


@kernel()
def gather(table: Block, slots: NDArray[np.int64], columns: NDArray[np.int64], out: Block) -> None:
    """`out[i, j] = table[slots[i], columns[j]]`, for each i whose slot is not -1."""
    for place, slot in enumerate(slots):
        if slot >= 0:
            source, target = table[slot], out[place]
            for other in range(len(columns)):
                target[other] = source[np.uint64(columns[other])]
