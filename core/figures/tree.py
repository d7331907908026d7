"""A decision tree, growing from the left, so that its names have room."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.figures import palette
from core.figures.canvas import SMALL, Canvas
from core.figures.text import counted, label, labels, short, width_of
from core.learning.tree.learner import TreeNode, TreeSplit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TIPS, _MOST_LEVELS = 12, 5
_ROW, _FORK = 52, 12
_LONGEST_NAME = 20


@dataclass
class _Box:
    text: str
    answer: str
    """What leads to it from its parent."""
    depth: int
    look: palette.Style
    children: Sequence["_Box"] = ()


def draw(canvas: Canvas, nodes: Sequence[TreeNode], classes: Sequence[object]) -> bool:
    """Returns whether some subtrees had to be folded."""
    opened, boxes, class_names = _opened(nodes), [], labels(classes, _LONGEST_NAME)
    tested = list(dict.fromkeys(opened[at].attribute for at in sorted(opened)))
    questions = dict(zip(tested, labels(tested, _LONGEST_NAME), strict=True))

    def box(at: int, answer: str) -> _Box:
        node = nodes[at]
        if at in opened:
            node = opened[at]
            text = f"{questions[node.attribute]}?\ngain {node.gain:.2f}"
            made = _Box(text, answer, node.depth, {"boxstyle": "square,pad=0.25", "fc": "white"})
            branches = list(node.branches.items())[:_MOST_TIPS]
            made.children = [box(to, _answer(node, name)) for name, to in branches]
        else:
            code, rows = classes.index(node.label), counted(node.rows, "row")
            if (right := node.counts[code]) < node.rows:
                rows = f"{right:,} of {node.rows:,}"
            look = {"boxstyle": "round,pad=0.25", "fc": palette.tint(palette.colour(code), 0.3)}
            if isinstance(node, TreeSplit):
                rows, look = f"{rows} …", look | {"ls": ":"}
            made = _Box(f"{class_names[code]}\n{rows}", answer, node.depth, look)
        boxes.append(made)
        return made

    root = box(0, "")
    lefts = [4.0]
    for depth in range(1 + max(each.depth for each in boxes)):
        lines = [f"{each.answer}\n{each.text}" for each in boxes if each.depth == depth]
        lefts.append(lefts[-1] + max(width_of(text, SMALL) for text in lines) + 2 * _FORK)
    height = _ROW * sum(not each.children for each in boxes)
    _place(canvas.blank(lefts[-1] - _FORK, height), root, lefts, height - 7)
    splits = (node for node in nodes if isinstance(node, TreeSplit))
    return len(boxes) < len(nodes) or any(max(s.branches.values()) >= len(nodes) for s in splits)


def _opened(nodes: Sequence[TreeNode]) -> dict[int, TreeSplit]:
    """The tests whose branches are drawn: those with the most rows first, while there is room."""
    opened: dict[int, TreeSplit] = {}
    tips, waiting = 1, [0]
    while waiting:
        waiting.remove(at := max(waiting, key=lambda index: nodes[index].rows))
        if not isinstance(node := nodes[at], TreeSplit):
            continue
        children = list(node.branches.values())[:_MOST_TIPS]
        has_room = tips + len(children) - 1 <= _MOST_TIPS and node.depth < _MOST_LEVELS
        if has_room and max(children) < len(nodes):
            opened[at] = node
            tips += len(children) - 1
            waiting += children
    return opened


def _answer(node: TreeSplit, branch: str) -> str:
    if node.threshold is None:
        return label(branch, _LONGEST_NAME)
    return f"{'≤' if branch == '<=' else '>'} {short(node.threshold, 7)}"


def _place(axes: "Axes", box: _Box, lefts: Sequence[float], top: float) -> tuple[float, float]:
    """Draw a subtree from `top` down. Returns the height of its root, and of its lower edge."""
    left, heights, bottom = lefts[box.depth], [], top
    for child in box.children:
        height, bottom = _place(axes, child, lefts, bottom)
        heights.append(height)
    y = (heights[0] + heights[-1]) / 2 if heights else top - _ROW / 2
    line: palette.Style = {"color": palette.GREY, "linewidth": 1.2}
    if heights:
        end = lefts[box.depth + 1] - _FORK
        axes.plot([left, end, end, end], [y, y, heights[0], heights[-1]], **line)
    if box.depth:
        axes.plot([left - _FORK, left], [y, y], **line)
        axes.text(left - 2, y + 18, box.answer, va="bottom", fontsize=SMALL, style="italic")
    frame = {"ec": palette.INK, "lw": 1, **box.look}
    axes.text(left, y, box.text, va="center", fontsize=SMALL, bbox=frame, linespacing=1.15)
    return y, bottom if heights else top - _ROW
