"""Grows a tree level by level, in calls that can be broken off and resumed, and walks it.

Each attribute keeps the rows in the order of its values, and a node owns the same range of every
such order. A split deals each range out to the children without disturbing it, so nothing is
sorted twice.
"""

import numpy as np
from numpy.typing import NDArray

from core.jit import helper, kernel
from core.learning.trees.gain import NO_SPLIT, Doubles, Integers, best_split

FIELDS = 10
START, STOP, DEPTH, PARENT, BRANCH, LABEL, ATTRIBUTE, FIRST_CHILD, CHILDREN, GAPS = range(FIELDS)
"""A node's integers. BRANCH leads to it from its parent: a category, or 0 for `<=` and 1 for `>`.
A leaf has no CHILDREN. GAPS is the child that takes rows with a gap."""
THRESHOLD, GAIN = range(2)
"""A node's doubles. THRESHOLD means nothing for a categorical attribute."""


@helper(_nrt=False)
def _label(nodes: Integers, node: int, rows: Integers, targets: Integers, counts: Integers) -> int:
    """Count the classes, and give the commonest: of equals the parent's, or else the first."""
    for label in range(len(counts)):
        counts[label] = 0
    for row in rows:
        counts[targets[row]] += 1
    best = nodes[nodes[node, PARENT], LABEL] if node else 0
    for label in range(len(counts)):
        if counts[label] > counts[best]:
            best = label
    return int(best)


@helper(_nrt=False)
def _add_children(
    nodes: Integers, node: int, first: int, column: Doubles, rows: Integers, cut: int, to: Integers
) -> int:
    """Make a child for each side of the cut, or for each value if it is 0, and note in `to` where
    each row goes. Gaps join the largest child, or the first of equals. Gives how many it made."""
    child, largest, known = first - 1, first, 0
    while known < len(rows) and not np.isnan(column[rows[known]]):
        value = column[rows[known]]
        if known == 0 or (known == cut if cut else value != column[rows[known - 1]]):
            child += 1
            nodes[child, DEPTH], nodes[child, PARENT] = nodes[node, DEPTH] + 1, node
            nodes[child, BRANCH], nodes[child, STOP] = child - first if cut else int(value), 0
        to[rows[known]] = child
        nodes[child, STOP] += 1
        if nodes[child, STOP] > nodes[largest, STOP]:
            largest = child
        known += 1
    for row in rows[known:]:
        to[row] = largest
    nodes[largest, STOP] += len(rows) - known
    start = nodes[node, START]
    for made in range(first, child + 1):
        nodes[made, START] = start
        start += nodes[made, STOP]
        nodes[made, STOP] = start
    nodes[node, FIRST_CHILD], nodes[node, GAPS] = first, largest
    return child + 1 - first


@helper(_nrt=False)
def _deal(nodes: Integers, node: int, rows: Integers, room: Integers) -> None:
    """Reorder the node's rows by child, and within a child as they were."""
    to, dealt, places = room[0], room[1], room[2]
    first, children = nodes[node, FIRST_CHILD], nodes[node, CHILDREN]
    for child in range(children):
        places[child] = nodes[first + child, START] - nodes[node, START]
    if children == 2:
        low, high = 0, places[1]
        for row in rows:
            goes_high = to[np.uint32(row)] - first
            dealt[np.uint32(low + goes_high * (high - low))] = row
            low, high = low + 1 - goes_high, high + goes_high
    else:
        for row in rows:
            branch = np.uint32(to[np.uint32(row)] - first)
            dealt[np.uint32(places[branch])] = row
            places[branch] += 1
    for index in range(len(rows)):
        rows[index] = dealt[index]


@helper(_nrt=False)
def _between(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@kernel(_nrt=False)
def grow(
    columns: Doubles,
    categorical: NDArray[np.bool_],
    targets: Integers,
    orders: Integers,
    f: Integers,
    nodes: Integers,
    doubles: Doubles,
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
        nodes[node, LABEL] = _label(nodes, node, orders[0, start:stop], targets, counts[0])
        for label in range(counts.shape[1] if noted else 0):
            scores[node, len(columns) + label] = counts[0, label]
        mixed = counts[0, nodes[node, LABEL]] < size
        splits = mixed and size >= min_rows and nodes[node, DEPTH] < max_depth
        best, chosen, best_cut = NO_SPLIT, 0, 0
        for index in range(len(columns) if splits else 0):
            rows = orders[index, start:stop]
            score, cut = best_split(columns[index], categorical[index], rows, targets, f, counts)
            if noted:
                scores[node, index] = score
            if score > best or (last_of_equals and score == best):
                best, chosen, best_cut = score, index, cut
        gain = best / bit / size
        if best != NO_SPLIT and gain >= min_gain:
            column, rows = columns[chosen], orders[chosen, start:stop]
            nodes[node, ATTRIBUTE], doubles[node, GAIN] = chosen, gain
            if best_cut:
                low, high = column[rows[best_cut - 1]], column[rows[best_cut]]
                doubles[node, THRESHOLD] = _between(low, high)
            nodes[node, CHILDREN] = _add_children(
                nodes, node, made, column, rows, best_cut, room[0]
            )
            made += nodes[node, CHILDREN]
            for index in range(len(columns)):
                _deal(nodes, node, orders[index, start:stop], room)
        budget -= (size + counts.shape[1]) * (len(columns) if splits else 1)
        node += 1
    return node, made


@kernel(_nrt=False)
def walk(
    inputs: Doubles,
    categorical: NDArray[np.bool_],
    attribute: Integers,
    threshold: Doubles,
    first_child: Integers,
    children: Integers,
    branch: Integers,
    gaps: Integers,
    reached: Integers,
) -> None:
    """The leaf that each row reaches, or the node that has no branch for its category."""
    for row in range(len(inputs)):
        node = 0
        while children[node]:
            value, child = inputs[row, attribute[node]], first_child[node]
            if np.isnan(value):
                node = gaps[node]
            elif categorical[attribute[node]]:
                left = children[node]
                while left > 1:
                    half = left // 2
                    child += half * (branch[child + half] <= value)
                    left -= half
                if branch[child] != value:
                    break
                node = child
            else:
                node = child + (value > threshold[node])
        reached[row] = node
