"""Information gain in integers, so that equal gains are equal and a zero gain is zero.

With f(c) = c·log₂ c, a split of n rows gains (f(n) − Σ f(class) − Σ (f(branch) − Σ f(class in
branch))) / n bits. Logarithms are fixed-point, and that of a product is the sum of those of its
primes: gains that are equal as real numbers are then the same integer, in any order of adding.

Rows with a gap in the attribute stay out of the sums but not out of n, as in C4.5.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.jit import helper, kernel

Doubles = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
NO_SPLIT = -(2**62)


def bit_for(rows: int) -> int:
    """The integer that stands for one bit: as fine as keeps f(rows) below 2^62."""
    return 1 << min(48, 56 - rows.bit_length())


@kernel(_nrt=False)
def tabulate(f: Integers, bit: int) -> None:
    """Fill an array of zeros with c·log₂ c."""
    for prime in range(2, len(f)):
        if f[prime] == 0:
            logarithm, power = round(np.log2(prime) * bit), prime
            while power < len(f):
                for multiple in range(power, len(f), power):
                    f[multiple] += logarithm
                power *= prime
    for count in range(len(f)):
        f[count] *= count


@helper(_nrt=False)
def best_threshold(
    column: Doubles,
    rows: Integers,
    targets: Integers,
    f: Integers,
    right: Integers,
    left: Integers,
    purity: int,
) -> tuple[int, int]:
    """The least Σ (f(branch) − Σ f(class in branch)), and how many rows go left; of equals, fewest.

    `rows` are sorted by `column`, `right` counts their classes, `purity` is Σ f(right), and `left`
    is zero. The counts end up in `left`, with `right` zero.
    """
    least, cut, total, value = -NO_SPLIT, 0, len(rows), column[rows[0]]
    for passed in range(total):
        row = np.uint32(rows[passed])
        disorder = f[np.uint64(passed)] + f[np.uint64(total - passed)] - purity
        if (column[row] != value) & (disorder < least):
            least, cut = disorder, passed
        value, label = column[row], np.uint32(targets[row])
        here, there = np.uint64(left[label]), np.uint64(right[label])
        purity += f[here + np.uint64(1)] - f[here] + f[there - np.uint64(1)] - f[there]
        left[label] += 1
        right[label] -= 1
    return least, cut


@helper(_nrt=False)
def by_category(
    column: Doubles, rows: Integers, targets: Integers, f: Integers, counts: Integers
) -> int:
    """Σ (f(branch) − Σ f(class in branch)), with a branch for each value. `counts` stays zero."""
    disorder, start = 0, 0
    while start < len(rows):
        stop, value = start, column[rows[start]]
        while stop < len(rows) and column[np.uint32(rows[stop])] == value:
            counts[np.uint32(targets[np.uint32(rows[stop])])] += 1
            stop += 1
        disorder += f[stop - start]
        few_classes = len(counts) <= stop - start
        for index in range(len(counts) if few_classes else stop - start):
            label = index if few_classes else targets[rows[start + index]]
            disorder -= f[counts[label]]
            counts[label] = 0
        start = stop
    return disorder


@helper(_nrt=False)
def best_split(
    column: Doubles,
    categorical: bool,
    rows: Integers,
    targets: Integers,
    f: Integers,
    counts: Integers,
) -> tuple[int, int]:
    """One attribute's gain times the rows, or NO_SPLIT if it has one value; and where to cut.

    `rows` are sorted by `column`, gaps last. `counts[0]` holds their classes' counts, and
    `counts[1:]` is two rows of room.
    """
    known = len(rows)
    while known and np.isnan(column[rows[known - 1]]):
        known -= 1
    if known == 0 or column[rows[0]] == column[rows[known - 1]]:
        return NO_SPLIT, 0
    right, left, purity, cut = counts[1], counts[2], 0, 0
    for label in range(len(right)):
        right[label], left[label] = counts[0, label], 0
    for row in rows[known:]:
        right[targets[row]] -= 1
    for count in right:
        purity += f[count]
    if categorical:
        disorder = by_category(column, rows[:known], targets, f, left)
    else:
        disorder, cut = best_threshold(column, rows[:known], targets, f, right, left, purity)
    return max(f[known] - purity - disorder, 0), cut
