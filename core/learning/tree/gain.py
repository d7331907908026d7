"""Information gain in integers, so that equal gains are equal and a zero gain is zero.

With f(c) = c·log₂ c, a split of n rows gains (f(n) − Σ f(class) − Σ (f(branch) − Σ f(class in
branch))) / n bits. Logarithms are fixed-point, and that of a product is the sum of those of its
primes: gains that are equal as real numbers are then the same integer, in any order of adding.

Rows with a gap in the attribute stay out of the sums but not out of n, as in C4.5.
"""

import numpy as np

from core.compiled.decorators import helper, kernel
from core.learning.tree.cells import GAP, Integers, label_of, rank_of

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


@helper(_nrt=False, forceinline=True)
def best_threshold(
    cells: Integers, f: Integers, right: Integers, left: Integers, purity: int
) -> tuple[int, int]:
    """The least Σ (f(branch) − Σ f(class in branch)), and how many rows go left; of equals, fewest.

    `right` counts the classes of the sorted cells, `purity` is Σ f(right), and `left` is zero.
    """
    least, cut, total, rank, one = -NO_SPLIT, 0, len(cells), rank_of(cells[0]), np.uint64(1)
    for passed in range(total):
        cell = cells[passed]
        disorder = f[passed] + f[np.uint64(total - passed)] - purity
        if (rank_of(cell) != rank) & (disorder < least):
            least, cut = disorder, passed
        rank, label = rank_of(cell), label_of(cell)
        here, there = np.uint64(left[label]), np.uint64(right[label])
        purity += f[here + one] - f[here] + f[there - one] - f[there]
        left[label], right[label] = here + one, there - one
    return least, cut


@helper(_nrt=False, forceinline=True)
def by_category(cells: Integers, f: Integers, counts: Integers) -> int:
    """Σ (f(branch) − Σ f(class in branch)), with a branch for each value. `counts` stays zero."""
    disorder, start = 0, 0
    while start < len(cells):
        stop, rank = start, rank_of(cells[start])
        while stop < len(cells) and rank_of(cells[stop]) == rank:
            counts[label_of(cells[stop])] += 1
            stop += 1
        disorder += f[stop - start]
        few_classes = len(counts) <= stop - start
        for index in range(len(counts) if few_classes else stop - start):
            label = index if few_classes else label_of(cells[start + index])
            disorder -= f[counts[label]]
            counts[label] = 0
        start = stop
    return disorder


@helper(_nrt=False, forceinline=True)
def best_split(
    cells: Integers, categorical: bool, f: Integers, counts: Integers
) -> tuple[int, int]:
    """One attribute's gain times the rows, or NO_SPLIT if it is of no use; and where to cut.

    The cells are sorted. `counts[0]` holds their classes' counts, and two more rows are room.
    """
    known = len(cells)
    while known and rank_of(cells[known - 1]) == GAP:
        known -= 1
    if known == 0 or rank_of(cells[0]) == rank_of(cells[known - 1]):
        return NO_SPLIT, 0
    right, left, purity, cut = counts[1], counts[2], 0, 0
    for label in range(len(right)):
        right[label], left[label] = counts[0, label], 0
    for place in range(known, len(cells)):
        right[label_of(cells[place])] -= 1
    for label in range(len(right)):
        purity += f[right[label]]
    if purity == f[known]:  # Only gaps are of another class, and no split sets those apart.
        return NO_SPLIT, 0
    if categorical:
        disorder = by_category(cells[:known], f, left)
    else:
        disorder, cut = best_threshold(cells[:known], f, right, left, purity)
    return max(f[known] - purity - disorder, 0), cut
