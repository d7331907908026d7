"""Decides whether a truth table is a threshold function. Every step is in integers."""

import heapq
from collections import Counter
from itertools import combinations, count
from math import inf

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.threshold import kernels
from core.threshold.kernels import Tableau, first_changes
from core.threshold.proofs import Contradiction, Separation, Verdict
from core.threshold.truth_tables import input_count, input_matrix, row_signs, subset_sums

ALWAYS_LEAST_INPUTS = 9
_PIVOTS_PER_PULSE = 100
_ALL_PAIRS_INPUTS = 9

Signs = NDArray[np.int8]


def decide_table(table: str, report: Report = unreported) -> Verdict:
    signs, inputs = row_signs(table), input_count(table)
    for place, (rise, fall) in enumerate(first_changes(signs, inputs).tolist()):
        if rise >= 0 and fall >= 0:
            # This input's weight would have to be both positive and negative, as in XOR.
            bit = len(table) >> place + 1
            return Contradiction(dict.fromkeys(sorted([rise, rise + bit, fall, fall + bit]), 1))
    root = kernels.first_tableau(inputs)
    status = _optimise(signs, root, report)
    if status == kernels.INFEASIBLE:
        # Two firing rows that add up to two silent ones are the easiest proof to read.
        search = _equal_pairs if inputs <= _ALL_PAIRS_INPUTS else _equal_pairs_in_two_inputs
        return search(signs, inputs) or _contradiction(root)
    if status != kernels.OPTIMAL:
        raise ArithmeticError("the simplex method passed Hadamard's bound")
    return _least_weights(signs, root, report) or _rounded_weights(signs, root)


def _optimise(signs: Signs, tableau: Tableau, report: Report) -> int:
    while (status := kernels.optimise(signs, tableau, _PIVOTS_PER_PULSE)) == kernels.UNFINISHED:
        report()
    return status


def _contradiction(tableau: Tableau) -> Contradiction:
    """No column can raise the entering row: it and the tight rows add up to a negative constant."""
    multipliers = [int(tableau.point[-1]), *(-tableau.entering[1:]).tolist()]
    return Contradiction.in_lowest_terms(dict(zip(tableau.rows.tolist(), multipliers, strict=True)))


def _equal_pairs(signs: Signs, inputs: int) -> Contradiction | None:
    sides = np.flatnonzero(signs > 0), np.flatnonzero(signs < 0)
    # In base 3, two rows add without carries.
    codes = [input_matrix(inputs, side) @ 3 ** np.arange(inputs) for side in sides]
    firing_sums, silent_sums = (np.add.outer(code, code) for code in codes)
    shared, *places = np.intersect1d(firing_sums, silent_sums, return_indices=True)
    if not len(shared):
        return None
    pairs = (side[list(divmod(at[0], len(side)))] for side, at in zip(sides, places, strict=True))
    return Contradiction.in_lowest_terms(Counter(np.concatenate(list(pairs)).tolist()))


def _equal_pairs_in_two_inputs(signs: Signs, inputs: int) -> Contradiction | None:
    """Finds a change to two inputs that raises the output in one place and lowers it in another."""
    for low, high in combinations([1 << shift for shift in range(inputs)], 2):
        blocks = signs.reshape(-1, 2, high // low // 2, 2, low)
        for start in (0, 1):
            change = blocks[:, 1, :, 1 - start] - blocks[:, 0, :, start]
            if change.max() == 2 and change.min() == -2:
                rows = np.arange(len(signs)).reshape(blocks.shape)
                ends = rows[:, 0, :, start].flat, rows[:, 1, :, 1 - start].flat
                places = change.argmax(), change.argmin()
                return Contradiction.in_lowest_terms(
                    {int(end[place]): 1 for end in ends for place in places}
                )
    return None


def _least_weights(signs: Signs, root: Tableau, report: Report) -> Separation | None:
    """Branch and bound, lowest bound first, so that the first integer point is a least one.

    Beyond `ALWAYS_LEAST_INPUTS` it gives up, with None, after a fraction of a second.
    """
    inputs = len(root.point) - 2
    branchings_left = inf if inputs <= ALWAYS_LEAST_INPUTS else min(300, 2**22 >> inputs)
    order = count(0, -1)
    waiting = [(0, next(order), root)]
    while True:
        *_, tableau = heapq.heappop(waiting)
        *weights, threshold, denominator = tableau.point.tolist()
        if not any(weight % denominator for weight in weights):
            return Separation([w // denominator for w in weights], threshold // denominator, True)
        if (branchings_left := branchings_left - 1) < 0:
            return None
        report()
        for branch in _branches(tableau, weights, denominator):
            status = _optimise(signs, branch, report)
            if status == kernels.TOO_LARGE:
                return None
            if status == kernels.OPTIMAL:
                bound = -(-int(branch.entries[0, 0]) // int(branch.point[-1]))
                heapq.heappush(waiting, (bound, next(order), branch))


def _branches(tableau: Tableau, weights: list[int], denominator: int) -> tuple[Tableau, Tableau]:
    """Split at the smallest fractional weight, since the larger ones follow from the smaller."""
    _, place = min((abs(w), place) for place, w in enumerate(weights) if w % denominator)
    below, above = tableau.copy(), tableau.copy()
    below.bounds[1, place] = weights[place] // denominator
    above.bounds[0, place] = weights[place] // denominator + 1
    return below, above


def _rounded_weights(signs: Signs, root: Tableau) -> Separation:
    """The first multiple of the best real weights that still separates when rounded.

    Their margin is 1, and rounding n weights loses at most n / 2, so the search is short.
    """
    *real, _, denominator = root.point.tolist()
    multiple = 1
    while True:
        weights = [(2 * multiple * w + denominator) // (2 * denominator) for w in real]
        halves = weights[: len(weights) // 2], weights[len(weights) // 2 :]
        nets = np.add.outer(*(np.array(subset_sums(half)) for half in halves)).ravel()
        threshold = int(nets[signs < 0].max()) + 1
        if threshold <= nets[signs > 0].min():
            # No integers can do better than the real optimum, rounded up.
            least = (sum(map(abs, weights)) - 1) * denominator < int(root.entries[0, 0])
            return Separation(weights, threshold, least)
        multiple += 1
