"""The `tree` model: the textbook's decision-tree learner."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from core.base.artifacts import Arrays
from core.base.values import Output
from core.data.dataset import Label
from core.learning.learner import (
    Estimate,
    Fitted,
    Learner,
    Matrix,
    Problem,
    Session,
    Shape,
    Targets,
)
from linsep.codec import Json

_ABOVE_ZERO = 1e-300


class TreeNode(Output):
    """A leaf, or what a split has in common with one."""

    id: int
    depth: int
    rows: int
    counts: list[int]
    """The training rows of each class."""
    entropy: float
    label: Label
    gains: dict[str, float]
    """In bits, for each attribute that was weighed here."""


class TreeSplit(TreeNode):
    attribute: str
    gain: float
    threshold: float | None
    branches: dict[str, int]
    """From a category, `<=` or `>` to a node's `id`."""
    gaps: int
    """The node that rows with a gap go to."""


class TreeDetails(Output):
    size: int
    leaves: int
    depth: int
    nodes: list[TreeSplit | TreeNode]
    """Level by level. Of a large tree, only the first."""


class DecisionTree(Learner):
    """Splits on the attribute with the largest information gain, until each leaf has one class."""

    type: Literal["tree"]
    max_depth: int | None = Field(None, ge=0, le=2**31)
    """The most tests on a path from the root."""
    min_rows: int = Field(2, ge=2, le=2**31)
    """A node with fewer training rows is a leaf."""
    min_gain: float = Field(0, ge=0)
    """A node whose best gain is fewer bits than this is a leaf."""
    zero_gain: Literal["split", "leaf"] = "split"
    """Whether to go on where no attribute gains anything, as the textbook does and XOR needs."""
    ties: Literal["first", "last"] = "first"
    """Which of the attributes with equal gains to take, in the order of the columns."""

    form = "attributes"

    def estimate(self, shape: Shape) -> Estimate:
        cells, levels = shape.rows * shape.inputs, 1.5 * math.log2(shape.rows + 1)
        if self.max_depth is not None:
            levels = min(levels, self.max_depth)
        memory = 8 * cells + 250 * shape.rows + 16 * min(cells + shape.rows, 4_000_000) + 2**20
        memory += (512 * shape.rows + 2**20) * (self.class_weight != "uniform")
        return Estimate(5e-5 + cells * (4e-8 + 4e-9 * levels), 1e-8 * (levels + 1), memory)

    def fit(self, problem: Problem, session: Session) -> Fitted:
        from core.learning.tree.tree import SplitRule, grow

        categorical = np.array([column.categories is not None for column in problem.columns])
        min_gain = max(self.min_gain, _ABOVE_ZERO if self.zero_gain == "leaf" else 0)
        rule = SplitRule(self.max_depth, self.min_rows, min_gain, self.ties == "last")
        train, classes = problem.train, problem.shape.outputs
        weights = self.class_weights(problem)
        tree = grow(
            train.inputs, categorical, train.targets, classes, rule, session.report, weights
        )
        size = len(tree["label"])
        leaves = size - int(np.count_nonzero(tree["children"]))
        return Fitted(tree, {"size": size, "leaves": leaves, "depth": int(tree["depth"][-1])})

    def predict(self, fitted: Fitted, inputs: Matrix, session: Session) -> Targets:
        from core.learning.tree.tree import classify

        return classify(fitted.arrays, inputs)

    def explain(self, fitted: Fitted, problem: Problem) -> TreeDetails:
        shown = range(len(fitted.arrays["scores"]))
        nodes = [_node(fitted.arrays, node, problem) for node in shown]
        return TreeDetails(**fitted.details, nodes=nodes)


def _node(tree: Arrays, node: int, problem: Problem) -> TreeNode:
    from core.learning.tree.tree import counts_at, gains_at, weights_at

    counts, rows = counts_at(tree, node), int(tree["rows"][node])
    total = sum(weights := weights_at(tree, node))
    shown: dict[str, Json] = {
        "id": node,
        "depth": int(tree["depth"][node]),
        "rows": rows,
        "counts": counts,
        "entropy": sum(each / total * math.log2(total / each) for each in weights if each),
        "label": problem.classes[tree["label"][node]],
        "gains": {problem.columns[at].name: gain for at, gain in gains_at(tree, node).items()},
    }
    if not (children := int(tree["children"][node])):
        return TreeNode(**shown)
    attribute, first = int(tree["attribute"][node]), int(tree["first_child"][node])
    column = problem.columns[attribute]
    names, threshold = column.categories or ("<=", ">"), float(tree["threshold"][node])
    return TreeSplit(
        **shown,
        attribute=column.name,
        gain=shown["gains"][column.name],
        threshold=None if column.categories else threshold * column.scale,
        branches={names[tree["branch"][at]]: at for at in range(first, first + children)},
        gaps=int(tree["gaps"][node]),
    )
