"""Grows a tree level by level, in calls that can be broken off and resumed, and walks it.

Each attribute keeps its cells in the order of their values, and a node owns the same range of every
such order. A split deals each range out to the children without disturbing it, so nothing is
sorted twice.

A cell is one integer: its value's rank, its row's class, and its row.
Weighing a split then reads nothing but a run of cells, where looking values and classes up by row
would miss the cache at every step.

Information gain is in integers, so that equal gains are equal and a zero gain is zero.
With f(c) = c·log₂ c, a split of n rows gains (f(n) − Σ f(class) − Σ (f(branch) − Σ f(class in
branch))) / n bits. Logarithms are fixed-point, and that of a product is the sum of those of its
primes: gains that are equal as real numbers are then the same integer, in any order of adding.

Rows with a gap in the attribute stay out of the sums but not out of n, as in C4.5.

Each class has a whole `weight`, by default 1, and every count above is of rows times weights.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import called, inlined, kernel

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

_ROW_BITS, _LABEL_BITS = 26, 11
_RANK_SHIFT = _ROW_BITS + _LABEL_BITS
MAX_CLASSES = 1 << _LABEL_BITS
GAP = (1 << _ROW_BITS) - 1
"""The rank of a gap. There must be fewer rows, and fewer categories."""


@inlined
def rank_of(cell: Any) -> int:
    """A category's number; or for a number, how many different ones are below it."""
    return int(cell >> _RANK_SHIFT)


@inlined
def label_of(cell: Any) -> int:
    return int(cell >> _ROW_BITS & MAX_CLASSES - 1)


@inlined
def row_of(cell: Any) -> int:
    return int(cell & GAP)


@kernel(allocates=False)
def pack(
    inputs: Floats,
    categorical: NDArray[np.bool_],
    targets: Integers,
    first: int,
    orders: Integers,
    cells: Integers,
) -> None:
    """Fill `cells` for the attributes from `first` on, whose rows `orders` sorts with gaps last."""
    for index in range(first, first + len(orders)):
        rank, before = -1, np.nan
        for place in range(len(inputs)):
            row = orders[index - first, place]
            value = inputs[row, index]
            rank, before = rank + (value != before), value
            shown = GAP if np.isnan(value) else int(value) if categorical[index] else rank
            cells[index, place] = shown << _RANK_SHIFT | int(targets[row]) << _ROW_BITS | row


NO_SPLIT = -(2**62)


def bit_for(rows: int) -> int:
    """The integer that stands for one bit: as fine as keeps f(rows) below 2^62."""
    return 1 << min(48, 56 - rows.bit_length())


@kernel(allocates=False)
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


@inlined
def best_threshold(
    cells: Integers,
    f: Integers,
    weight: Integers,
    right: Integers,
    left: Integers,
    purity: int,
    total: int,
) -> tuple[int, int]:
    """The least Σ (f(branch) − Σ f(class in branch)), and how many rows go left; of equals, fewest.

    `right` counts the sorted cells' classes, `total` is its sum, `purity` is Σ f(right), and `left`
    is zero.
    """
    least, cut, rank, passed = -NO_SPLIT, 0, rank_of(cells[0]), np.uint64(0)
    for place in range(len(cells)):
        cell = cells[place]
        disorder = f[passed] + f[np.uint64(total) - passed] - purity
        if (rank_of(cell) != rank) & (disorder < least):
            least, cut = disorder, place
        rank, label = rank_of(cell), label_of(cell)
        here, there, one = np.uint64(left[label]), np.uint64(right[label]), np.uint64(weight[label])
        purity += f[here + one] - f[here] + f[there - one] - f[there]
        left[label], right[label], passed = here + one, there - one, passed + one
    return least, cut


@inlined
def by_category(cells: Integers, f: Integers, weight: Integers, counts: Integers) -> int:
    """Σ (f(branch) − Σ f(class in branch)), with a branch for each value. `counts` stays zero."""
    disorder, start = 0, 0
    while start < len(cells):
        stop, rank, total = start, rank_of(cells[start]), 0
        while stop < len(cells) and rank_of(cells[stop]) == rank:
            label = label_of(cells[stop])
            counts[label] += weight[label]
            stop, total = stop + 1, total + weight[label]
        disorder += f[total]
        few_classes = len(counts) <= stop - start
        for index in range(len(counts) if few_classes else stop - start):
            label = index if few_classes else label_of(cells[start + index])
            disorder -= f[counts[label]]
            counts[label] = 0
        start = stop
    return disorder


@inlined
def best_split(
    cells: Integers, categorical: bool, f: Integers, weight: Integers, counts: Integers
) -> tuple[int, int]:
    """One attribute's gain times the rows, or NO_SPLIT if it is of no use; and where to cut.

    The cells are sorted. `counts[0]` holds their classes' counts, and two more rows are room.
    """
    known = len(cells)
    while known and rank_of(cells[known - 1]) == GAP:
        known -= 1
    if known == 0 or rank_of(cells[0]) == rank_of(cells[known - 1]):
        return NO_SPLIT, 0
    right, left, purity, total, cut = counts[1], counts[2], 0, 0, 0
    for label in range(len(right)):
        right[label], left[label] = counts[0, label], 0
    for place in range(known, len(cells)):
        right[label_of(cells[place])] -= weight[label_of(cells[place])]
    for label in range(len(right)):
        purity, total = purity + f[right[label]], total + right[label]
    if purity == f[total]:  # Only gaps are of another class, and no split sets those apart.
        return NO_SPLIT, 0
    if categorical:
        disorder = by_category(cells[:known], f, weight, left)
    else:
        disorder, cut = best_threshold(cells[:known], f, weight, right, left, purity, total)
    return max(f[total] - purity - disorder, 0), cut


FIELDS = 10
START, STOP, DEPTH, PARENT, BRANCH, LABEL, ATTRIBUTE, FIRST_CHILD, CHILDREN, GAPS = range(FIELDS)
"""A node's integers. BRANCH leads to it from its parent: a category, or 0 for `<=` and 1 for `>`.
A leaf has no CHILDREN. GAPS is the child that takes rows with a gap."""
THRESHOLD, GAIN = range(2)
"""A node's doubles. THRESHOLD means nothing for a categorical attribute."""


@called
def _label(nodes: Integers, node: int, cells: Integers, weight: Integers, counts: Integers) -> int:
    """Count the classes, and give the commonest: of equals the parent's, or else the first."""
    for label in range(len(counts)):
        counts[label] = 0
    for place in range(len(cells)):
        counts[label_of(cells[place])] += weight[label_of(cells[place])]
    best = nodes[nodes[node, PARENT], LABEL] if node else 0
    for label in range(len(counts)):
        if counts[label] > counts[best]:
            best = label
    return int(best)


@called
def _add_children(
    nodes: Integers, node: int, first: int, cells: Integers, cut: int, to: Integers
) -> int:
    """Make a child for each side of the cut, or for each value if it is 0, and note in `to` where
    each row goes. Gaps join the largest child, or the first of equals. Gives how many it made."""
    child, largest, known = first - 1, first, 0
    while known < len(cells) and rank_of(cells[known]) != GAP:
        rank = rank_of(cells[known])
        if known == 0 or (known == cut if cut else rank != rank_of(cells[known - 1])):
            child += 1
            nodes[child, DEPTH], nodes[child, PARENT] = nodes[node, DEPTH] + 1, node
            nodes[child, BRANCH], nodes[child, STOP] = child - first if cut else rank, 0
        to[row_of(cells[known])] = child
        nodes[child, STOP] += 1
        if nodes[child, STOP] > nodes[largest, STOP]:
            largest = child
        known += 1
    for place in range(known, len(cells)):
        to[row_of(cells[place])] = largest
    nodes[largest, STOP] += len(cells) - known
    start = nodes[node, START]
    for made in range(first, child + 1):
        nodes[made, START] = start
        start += nodes[made, STOP]
        nodes[made, STOP] = start
    nodes[node, FIRST_CHILD], nodes[node, GAPS] = first, largest
    return child + 1 - first


@inlined
def _deal(nodes: Integers, node: int, cells: Integers, room: Integers) -> None:
    """Reorder the node's cells by child, and within a child as they were."""
    to, dealt, places = room[0], room[1], room[2]
    first, children = nodes[node, FIRST_CHILD], nodes[node, CHILDREN]
    for child in range(children):
        places[child] = nodes[first + child, START] - nodes[node, START]
    if children == 2:
        low, high = 0, places[1]
        for place in range(len(cells)):
            goes_high = to[row_of(cells[place])] - first
            dealt[np.uint64(low + (-goes_high & high - low))] = cells[place]
            low, high = low + 1 - goes_high, high + goes_high
    else:
        for place in range(len(cells)):
            branch = np.uint64(to[row_of(cells[place])] - first)
            dealt[np.uint64(places[branch])] = cells[place]
            places[branch] += 1
    for place in range(len(cells)):
        cells[place] = dealt[place]


@called
def _between(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@kernel(allocates=False)
def grow(
    inputs: Floats,
    categorical: NDArray[np.bool_],
    cells: Integers,
    f: Integers,
    weight: Integers,
    nodes: Integers,
    doubles: Floats,
    scores: Integers,
    counts: Integers,
    room: Integers,
    rule: tuple[int, int, float, bool, int],
    node: int,
    made: int,
    budget: int,
) -> tuple[int, int]:
    """Settle nodes from `node` on, until none is left or `budget` cells have been read.

    Gives the next node and the number made. `nodes` and `doubles` start at zero with room for
    2·rows, and `room` is 3 × rows. Each node within the length of `scores` notes there every
    attribute's gain times its rows, and then its classes' counts.
    """
    max_depth, min_rows, min_gain, last_of_equals, bit = rule
    while node < made and budget > 0:
        start, stop = nodes[node, START], nodes[node, STOP]
        size, noted = stop - start, node < len(scores)
        nodes[node, LABEL] = _label(nodes, node, cells[0, start:stop], weight, counts[0])
        total = 0
        for label in range(len(weight)):
            total += counts[0, label]
        for at in range(scores.shape[1] if noted else 0):
            scores[node, at] = NO_SPLIT if at < len(cells) else counts[0, at - len(cells)]
        mixed = counts[0, nodes[node, LABEL]] < total
        splits = mixed and size >= min_rows and nodes[node, DEPTH] < max_depth
        best, chosen, best_cut = NO_SPLIT, 0, 0
        for index in range(len(cells) if splits else 0):
            score, cut = best_split(cells[index, start:stop], categorical[index], f, weight, counts)
            if noted:
                scores[node, index] = score
            if score > best or (last_of_equals and score == best):
                best, chosen, best_cut = score, index, cut
        gain = best / bit / total
        if best != NO_SPLIT and gain >= min_gain:
            own = cells[chosen, start:stop]
            nodes[node, ATTRIBUTE], doubles[node, GAIN] = chosen, gain
            if best_cut:
                below, above = row_of(own[best_cut - 1]), row_of(own[best_cut])
                doubles[node, THRESHOLD] = _between(inputs[below, chosen], inputs[above, chosen])
            nodes[node, CHILDREN] = _add_children(nodes, node, made, own, best_cut, room[0])
            made += nodes[node, CHILDREN]
            for index in range(len(cells)):
                _deal(nodes, node, cells[index, start:stop], room)
        budget -= (size + counts.shape[1]) * (len(cells) if splits else 1)
        node += 1
    return node, made


@kernel(allocates=False)
def walk(
    inputs: Floats,
    categorical: NDArray[np.bool_],
    attribute: Integers,
    threshold: Floats,
    first_child: Integers,
    children: Integers,
    branch: Integers,
    gaps: Integers,
    label: Integers,
    answers: Integers,
) -> None:
    """The label of each row's leaf, or of the node that has no branch for its category."""
    for row in range(len(inputs)):
        node = np.uint32(0)
        while children[node]:
            tested = np.uint32(attribute[node])
            value, child = inputs[row, tested], first_child[node]
            if np.isnan(value):
                node = np.uint32(gaps[node])
            elif categorical[tested]:
                left = children[node]
                while left > 1:
                    half = left // 2
                    child += half * (branch[child + half] <= value)
                    left -= half
                if branch[child] != value:
                    break
                node = np.uint32(child)
            else:
                node = np.uint32(child + (value > threshold[node]))
        answers[row] = label[node]
