"""Lists threshold functions, and their classes under permuting and negating inputs (NP classes).

Each region of the fundamental cone in `counts.py` is a class of self-dual functions of n + 1
inputs. Fixing one of those inputs at 0 or at 1 gives the NP classes of n inputs, each as its
member with weights w1 >= … >= wn >= 0.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations, product
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from core.base.context import Report
from core.regions.families import threshold_cone
from core.regions.splitting import points_in_cone
from core.threshold.proofs import Separation
from core.threshold.table_solver import decide_table
from core.threshold.truth_tables import input_matrix, table_of


class Listed(NamedTuple):
    """A function, with the least weights for which it fires when w·x >= threshold."""

    truth_table: str
    weights: list[int]
    threshold: int
    class_size: int
    representative: str
    """The truth table of its class's member with weights w1 >= … >= wn >= 0."""


def class_tables(inputs: int, report: Report) -> list[str]:
    """The truth tables of the classes' representatives, in order."""
    spins = 2 * input_matrix(inputs).astype(np.int64) - 1
    tables: set[str] = set()
    # In the basis of the cone's rays, a point's coordinates are the steps between its weights.
    for steps in points_in_cone(
        threshold_cone(inputs).table.T, np.eye(inputs + 1, dtype=np.int64), report
    ):
        weights = steps[:, ::-1].cumsum(axis=1)[:, ::-1]
        for fixed, sign in product(range(inputs + 1), (1, -1)):
            nets = np.delete(weights, fixed, axis=1) @ spins.T + sign * weights[:, [fixed]]
            tables.update(map(table_of, nets > 0))
    return sorted(tables)


def representative(table: str) -> Listed:
    unit = decide_table(table)
    if not isinstance(unit, Separation) or not unit.least:
        raise ArithmeticError(f"a region's function {table} has no least weights")
    # Up to 7 inputs, least weights are unique, so interchangeable inputs have equal weights.
    orders = factorial(len(unit.weights)) // prod(map(factorial, Counter(unit.weights).values()))
    size = orders << sum(weight != 0 for weight in unit.weights)
    return Listed(table, unit.weights, unit.threshold, size, table)


def members(listed: Listed) -> Iterator[Listed]:
    """Every function of a representative's class, once."""
    inputs = len(listed.weights)
    orders = set(permutations(listed.weights))
    choices = [signed for order in orders for signed in product(*({w, -w} for w in order))]
    weights = np.array(choices, np.int64).reshape(len(choices), inputs)
    # Replacing x by 1 - x negates its weight, and takes that weight off the threshold.
    thresholds = listed.threshold + weights.clip(max=0).sum(axis=1)
    outputs = weights @ input_matrix(inputs).T >= thresholds[:, None]
    for fires, signed, threshold in zip(outputs, choices, thresholds.tolist(), strict=True):
        yield Listed(
            table_of(fires), list(signed), threshold, listed.class_size, listed.truth_table
        )
