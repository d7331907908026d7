"""Grows a tree level by level, in calls that can be broken off and resumed, and walks it.

Each attribute keeps its cells in the order of their values, and a node owns the same range of every
such order. A split deals each range out to the children without disturbing it, so nothing is
sorted twice.
"""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.learning.tree.cells import GAP, Floats, Integers, label_of, rank_of, row_of
from core.learning.tree.gain import NO_SPLIT, best_split

FIELDS = 10
START, STOP, DEPTH, PARENT, BRANCH, LABEL, ATTRIBUTE, FIRST_CHILD, CHILDREN, GAPS = range(FIELDS)
"""A node's integers. BRANCH leads to it from its parent: a category, or 0 for `<=` and 1 for `>`.
A leaf has no CHILDREN. GAPS is the child that takes rows with a gap."""
THRESHOLD, GAIN = range(2)
"""A node's doubles. THRESHOLD means nothing for a categorical attribute."""


@helper(_nrt=False)
def _label(nodes: Integers, node: int, cells: Integers, counts: Integers) -> int:
    """Count the classes, and give the commonest: of equals the parent's, or else the first."""
    for label in range(len(counts)):
        counts[label] = 0
    for place in range(len(cells)):
        counts[label_of(cells[place])] += 1
    best = nodes[nodes[node, PARENT], LABEL] if node else 0
    for label in range(len(counts)):
        if counts[label] > counts[best]:
            best = label
    return int(best)


@helper(_nrt=False)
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


@helper(_nrt=False, forceinline=True)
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


@helper(_nrt=False)
def _between(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@kernel(_nrt=False)
def grow(
    inputs: Floats,
    categorical: NDArray[np.bool_],
    cells: Integers,
    f: Integers,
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
        nodes[node, LABEL] = _label(nodes, node, cells[0, start:stop], counts[0])
        for at in range(scores.shape[1] if noted else 0):
            scores[node, at] = NO_SPLIT if at < len(cells) else counts[0, at - len(cells)]
        mixed = counts[0, nodes[node, LABEL]] < size
        splits = mixed and size >= min_rows and nodes[node, DEPTH] < max_depth
        best, chosen, best_cut = NO_SPLIT, 0, 0
        for index in range(len(cells) if splits else 0):
            score, cut = best_split(cells[index, start:stop], categorical[index], f, counts)
            if noted:
                scores[node, index] = score
            if score > best or (last_of_equals and score == best):
                best, chosen, best_cut = score, index, cut
        gain = best / bit / size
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


@kernel(_nrt=False)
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
