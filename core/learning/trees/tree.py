"""Decision trees as arrays: growing one, and classifying with it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.artifacts import Arrays
from core.learning.learner import Matrix
from core.learning.trees import growth
from core.learning.trees.gain import NO_SPLIT, Integers, bit_for, tabulate

_CELLS_IN_A_CALL = 4_000_000
_MOST_NODES_NOTED = 2000
_MOST_SCORES_NOTED = 50_000
_NAMED_FIELDS = {
    "depth": growth.DEPTH,
    "parent": growth.PARENT,
    "branch": growth.BRANCH,
    "label": growth.LABEL,
    "attribute": growth.ATTRIBUTE,
    "first_child": growth.FIRST_CHILD,
    "children": growth.CHILDREN,
    "gaps": growth.GAPS,
}


@dataclass(frozen=True)
class Rule:
    max_depth: int | None = None
    min_rows: int = 2
    """A node with fewer rows is a leaf."""
    min_gain: float = 0.0
    """In bits. At 0 a node splits even if that gains nothing."""
    last_of_equals: bool = False
    """Of attributes with equal gains take the last, instead of the first."""


def grow(
    inputs: Matrix,
    categorical: NDArray[np.bool_],
    targets: NDArray[np.int32],
    classes: int,
    rule: Rule,
    report: Callable[[float], None] = lambda _: None,
) -> Arrays:
    """A tree as arrays with an entry for each node, the root first and then level by level.

    `scores` has a row for each of the first nodes only; `gains_at` and `counts_at` read it.
    """
    rows, width = inputs.shape
    columns, orders = np.empty((width, rows)), np.empty((width, rows), np.int32)
    step = 1 + _CELLS_IN_A_CALL // rows
    for start in range(0, width, step):
        block = slice(start, start + step)
        columns[block] = inputs[:, block].T
        orders[block] = columns[block].argsort()
        report(0)
    nodes, doubles = np.zeros((2 * rows, growth.FIELDS), np.int32), np.zeros((2 * rows, 2))
    nodes[0, growth.STOP] = rows
    noted = min(2 * rows, _MOST_NODES_NOTED, 1 + _MOST_SCORES_NOTED // (width + classes))
    scores = np.full((noted, width + classes), NO_SPLIT)
    counts, room = np.empty((3, classes), np.int64), np.empty((3, rows), np.int32)
    max_depth = rows if rule.max_depth is None else rule.max_depth
    limits = (max_depth, rule.min_rows, float(rule.min_gain), rule.last_of_equals, bit_for(rows))
    arrays = (columns, categorical, targets, orders, _table(rows), nodes, doubles, scores)
    node, made = 0, 1
    while node < made:
        node, made = growth.grow(*arrays, counts, room, limits, node, made, _CELLS_IN_A_CALL)
        depth = int(nodes[node - 1, growth.DEPTH])
        report(depth / (depth + 10))
    fields = nodes[:made].T.copy()
    threshold, gain = doubles[:made].T.copy()
    return {
        **{name: fields[field] for name, field in _NAMED_FIELDS.items()},
        "rows": fields[growth.STOP] - fields[growth.START],
        "threshold": threshold,
        "gain": gain,
        "categorical": categorical,
        "scores": scores[:made],
    }


def gains_at(tree: Arrays, node: int) -> dict[int, float]:
    """In bits, by attribute, for those that were weighed there. Equal gains are equal doubles."""
    unit = bit_for(int(tree["rows"][0])) * int(tree["rows"][node])
    scores = tree["scores"][node, : len(tree["categorical"])].tolist()
    return {index: score / unit for index, score in enumerate(scores) if score != NO_SPLIT}


def counts_at(tree: Arrays, node: int) -> list[int]:
    """The training rows of each class."""
    return list(tree["scores"][node, len(tree["categorical"]) :].tolist())


def information_gains(
    inputs: Matrix, categorical: NDArray[np.bool_], targets: NDArray[np.int32]
) -> dict[int, float]:
    """The gain of each attribute that divides these rows. Empty if they are of one class."""
    stump = grow(inputs, categorical, targets, int(targets.max()) + 1, Rule(max_depth=1))
    return gains_at(stump, 0)


def classify(tree: Arrays, inputs: Matrix) -> NDArray[np.int32]:
    names = ("categorical", "attribute", "threshold", "first_child", "children", "branch", "gaps")
    reached, step = np.empty(len(inputs), np.int32), 1 + _CELLS_IN_A_CALL // inputs.shape[1]
    for start in range(0, len(inputs), step):
        block = np.ascontiguousarray(inputs[start : start + step], np.float64)
        growth.walk(block, *(tree[name] for name in names), reached[start:])  # type: ignore[call-arg]
    return np.asarray(tree["label"].take(reached))


def _table(rows: int) -> Integers:
    return _small_table() if rows.bit_length() <= 8 else _new_table(rows)


def _new_table(rows: int) -> Integers:
    f = np.zeros(rows + 1, np.int64)
    tabulate(f, bit_for(rows))
    return f


@functools.cache
def _small_table() -> Integers:
    """Up to 255 rows share one unit, and a learning curve grows hundreds of such trees."""
    return _new_table(255)
