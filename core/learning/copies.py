"""Finds rows that are copies of each other. A test on copies of training rows would flatter."""

import math

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import kernel
from core.data.dataset import Values
from core.learning.learner import Targets
from core.learning.splits import Indices

Fingerprints = NDArray[np.uint64]

_BEYOND_CHANCE = 4
"""Equal rows are copies if there are this many times as many pairs of them as chance gives."""
_AGREEING = 0.9
"""Copies have the same label too. Rows that are merely alike often do not."""
_COMMON_SHARE, _FEW_COPIES = 0.05, 5
"""A row that makes up over this share of a table is a common case, unless it comes this seldom."""


def fingerprints(values: Values) -> Fingerprints:
    """Equal for equal rows, be they bytes or doubles. Models store them, so they never change."""
    prints = np.empty(len(values), np.uint64)
    salts = np.arange(1, values.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    _add_up(np.ascontiguousarray(values), salts, prints)
    return prints


@kernel(allocates=False)
def _add_up(values: Values, salts: Fingerprints, prints: Fingerprints) -> None:
    for row in range(len(values)):
        total = np.uint64(0)
        for at in range(len(salts)):
            value = np.float64(values[row, at]) + 0.0
            bits = np.float64(value if value == value else np.inf).view(np.uint64) + salts[at]
            bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
            total += (bits ^ bits >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
        prints[row] = total


def copy_groups(values: Values, targets: Targets, prints: Fingerprints) -> Indices | None:
    """For each row, the first row that it is a copy of, or itself. None if there are no copies."""
    rows, ordered = len(values), np.sort(prints)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    _, firsts, kinds, sizes = np.unique(
        prints, return_index=True, return_inverse=True, return_counts=True
    )
    is_rare = sizes <= max(_COMMON_SHARE * rows, _FEW_COPIES)
    groups = np.where(is_rare[kinds], firsts[kinds], np.arange(rows))
    later = np.flatnonzero(groups != np.arange(rows))
    if not len(later) or np.mean(targets[later] == targets[groups[later]]) < _AGREEING:
        return None
    pairs, by_chance = int(sizes[is_rare] @ (sizes[is_rare] - 1)) // 2, float(math.comb(rows, 2))
    for column in values.T:
        shares = np.unique(column, return_counts=True)[1] / rows
        by_chance *= float(shares @ shares)
        if pairs > _BEYOND_CHANCE * by_chance:
            return groups
    return None
