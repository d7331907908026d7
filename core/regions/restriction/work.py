"""What the kernel's steps cost, in modular products. Estimates use the same measure."""

from typing import Any

SECONDS_PER_PRODUCT = 2.1e-9
PREFIX_FROM = 6
"""From this dimension on, a node looks for independent first points, whose branches have a closed
form. That decides which paths exist, so ledgers depend on it."""


def projection_work(points: Any, dimension: int) -> Any:
    """Of projecting this many points, or each of an array of numbers, out of `dimension`."""
    return 12 + points * (dimension + 2)


def prefix_work(prefix: int, dimension: int) -> int:
    return prefix * prefix * (3 * dimension - prefix) // 3


def node_words(normals: int, width: int) -> list[int]:
    """The room for a node at each depth. Each has at least one point fewer than its parent."""
    return [(normals - depth + 1) * (width - depth - 1) for depth in range(width - 1)]


def memory_bytes(normals: int, width: int) -> int:
    return 8 * (sum(node_words(normals, width)) + normals * (4 * width + 20))
