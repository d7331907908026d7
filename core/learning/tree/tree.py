"""Decision trees as arrays: growing one, and classifying with it."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.base.context import Report, unreported
from core.base.errors import Refusal
from core.learning.learner import Matrix
from core.learning.tree import kernels
from core.learning.tree.kernels import GAP, MAX_CLASSES, NO_SPLIT, Integers, bit_for, pack, tabulate

_CELLS_IN_A_CALL = 4_000_000
_WEIGHT_STEPS = 64
_SMALL_TOTAL = 2**17
_MOST_NODES_NOTED = 2000
_MOST_SCORES_NOTED = 50_000
_NAMED_FIELDS = {
    "depth": kernels.DEPTH,
    "parent": kernels.PARENT,
    "branch": kernels.BRANCH,
    "label": kernels.LABEL,
    "attribute": kernels.ATTRIBUTE,
    "first_child": kernels.FIRST_CHILD,
    "children": kernels.CHILDREN,
    "gaps": kernels.GAPS,
}


@dataclass(frozen=True)
class SplitRule:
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
    rule: SplitRule,
    report: Report = unreported,
    class_weights: NDArray[np.float64] | None = None,
) -> Arrays:
    """A tree as arrays with an entry for each node, the root first and then level by level.

    `scores` has a row for each of the first nodes only; `gains_at` and `counts_at` read it.
    """
    rows, width = inputs.shape
    if rows >= GAP or classes > MAX_CLASSES:
        raise Refusal(f"a tree takes under {GAP:,} rows, and at most {MAX_CLASSES} classes")
    cells, step = np.empty((width, rows), np.int64), 1 + _CELLS_IN_A_CALL // rows
    for first in range(0, width, step):
        if first:
            report(0)
        orders = np.ascontiguousarray(inputs[:, first : first + step].T).argsort()
        pack(inputs, categorical, targets, first, orders, cells)
    nodes, doubles = np.zeros((2 * rows, kernels.FIELDS), np.int32), np.zeros((2 * rows, 2))
    nodes[0, kernels.STOP] = rows
    noted = min(2 * rows, _MOST_NODES_NOTED, 1 + _MOST_SCORES_NOTED // (width + classes))
    scores = np.empty((noted, width + classes), np.int64)
    counts, room = np.empty((3, classes), np.int64), np.empty((3, rows), np.int64)
    max_depth = rows if rule.max_depth is None else rule.max_depth
    weight: Integers
    weight, total = np.ones(classes, np.int64), rows
    if class_weights is not None:
        weight = _whole_weights(class_weights, targets)
        total = int(weight[targets].sum())
    limits = (max_depth, rule.min_rows, float(rule.min_gain), rule.last_of_equals, bit_for(total))
    arrays = (inputs, categorical, cells, _table(total), weight, nodes, doubles, scores)
    node, made = 0, 1
    while node < made:
        if node:
            depth = int(nodes[node, kernels.DEPTH])
            report(depth / (depth + 10))
        node, made = kernels.grow(*arrays, counts, room, limits, node, made, _CELLS_IN_A_CALL)
    fields = nodes[:made].T.copy()
    measures = doubles[:made].T.copy()
    return {
        **{name: fields[field] for name, field in _NAMED_FIELDS.items()},
        "rows": fields[kernels.STOP] - fields[kernels.START],
        "threshold": measures[kernels.THRESHOLD],
        "gain": measures[kernels.GAIN],
        "categorical": categorical,
        "scores": scores[:made],
        **({} if class_weights is None else {"class_weights": weight}),
    }


def _whole_weights(weights: NDArray[np.float64], targets: NDArray[np.int32]) -> Integers:
    """In nearly the same proportions, and with a total that a table of logarithms can reach."""
    rows = len(targets)
    scale = min(_WEIGHT_STEPS / weights[targets].min(), _WEIGHT_STEPS + _SMALL_TOTAL / rows)
    return np.maximum(np.round(scale * weights), 1).astype(np.int64)


def gains_at(tree: Arrays, node: int) -> dict[int, float]:
    """In bits, by attribute, for those that were weighed there. Equal gains are equal doubles."""
    unit = bit_for(sum(weights_at(tree, 0))) * sum(weights_at(tree, node))
    scores = tree["scores"][node, : len(tree["categorical"])].tolist()
    return {index: score / unit for index, score in enumerate(scores) if score != NO_SPLIT}


def counts_at(tree: Arrays, node: int) -> list[int]:
    """The training rows of each class."""
    weights = tree["scores"][node, len(tree["categorical"]) :]
    return list((weights // tree.get("class_weights", 1)).tolist())


def weights_at(tree: Arrays, node: int) -> list[int]:
    """The training rows of each class, times its weight."""
    return list(tree["scores"][node, len(tree["categorical"]) :].tolist())


def information_gains(
    inputs: Matrix, categorical: NDArray[np.bool_], targets: NDArray[np.int32]
) -> dict[int, float]:
    """The gain of each attribute that divides these rows. Empty if they are of one class."""
    stump = grow(inputs, categorical, targets, int(targets.max()) + 1, SplitRule(max_depth=1))
    return gains_at(stump, 0)


def classify(tree: Arrays, inputs: Matrix) -> NDArray[np.int32]:
    if inputs.shape[1] != len(tree["categorical"]):
        raise Refusal(f"the tree is for {len(tree['categorical'])} inputs, not {inputs.shape[1]}")
    tests = (tree["categorical"], tree["attribute"], tree["threshold"])
    links = (tree["first_child"], tree["children"], tree["branch"], tree["gaps"])
    answers = np.empty(len(inputs), np.int32)
    kernels.walk(inputs, *tests, *links, tree["label"], answers)
    return answers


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
