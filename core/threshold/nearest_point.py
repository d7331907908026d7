"""Either a direction v with a·v > 0 for every row a, or positive multiples of rows that add to 0.

Both come from the point of the rows' convex hull that is nearest to the origin. With each row
given a last entry of 1, it is a non-negative least-squares problem whose target is (0, …, 0, 1).
Floating point proposes which rows hold that point up. Lawson and Hanson's method then goes on
from there in rationals, so a poor proposal costs time and never changes the answer.

Rows are Python integers: a rational row times its last entry, which is positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray
from scipy.optimize import nnls

from core.base.context import Report
from core.base.errors import Refusal
from core.exact.integers import Integers, dot_products
from core.threshold.point_costs import MAX_SOLVE_SECONDS, most_proposal_steps, solve_seconds

_SMALLEST_DISTANCE = 1e-10
_SMALLEST_BATCH = 200

Mixture = dict[int, fmpq]
"""Positive coefficients on linearly independent rows."""


@dataclass(frozen=True)
class Nearest:
    direction: list[int] | None
    """None if the hull holds the origin."""
    support: list[int]
    """The rows nearest to the boundary."""
    coefficients: list[int]
    """Without a direction, the multiples of those rows that add to 0."""


def direction_or_zero_sum(rows: Integers, report: Report) -> Nearest:
    support, proposed = propose((rows / rows[:, -1:]).astype(np.float64), report)
    if any(proposed) and _worst_row(rows, proposed, report) is None:
        return Nearest(proposed, support, [])
    mixture = _first_mixture(rows, support or [0], report)
    while True:
        support, coefficients = list(mixture), _whole(list(mixture.values()))
        point = fmpz_mat([coefficients]) * _chosen(rows, support)
        *direction, _ = map(int, point.entries())
        if not any(direction):
            return Nearest(None, support, coefficients)
        if (worst := _worst_row(rows, direction, report)) is None:
            return Nearest(direction, support, [])
        mixture = descend(rows, {**mixture, worst: fmpq(0)}, report)


def propose(rows: NDArray[np.float64], report: Report) -> tuple[list[int], list[int]]:
    """A likely support and direction. Each round adds a batch of the rows that fall shortest."""
    target = np.zeros(rows.shape[1])
    target[-1] = 1
    support, residual, distance = np.empty(0, np.intp), -target, np.inf
    batch = np.linspace(0, len(rows) - 1, min(len(rows), _SMALLEST_BATCH), dtype=np.intp)
    while len(batch) and distance > _SMALLEST_DISTANCE:
        report()
        working = np.union1d(support, batch)
        steps = most_proposal_steps(len(working), len(target))
        try:
            coefficients, nearer = nnls(rows[working].T, target, maxiter=steps)
        except RuntimeError:
            break
        if not nearer < distance:
            break
        support, distance = working[coefficients > 0], nearer
        residual = coefficients @ rows[working] - target
        # At the optimum every margin is at least distance². Most of that gives small weights.
        margins = rows[:, :-1] @ residual[:-1]
        batch = np.flatnonzero(margins < 0.9 * distance**2)
        batch = batch[np.argsort(margins[batch])[: max(_SMALLEST_BATCH, len(support))]]
    return support.tolist(), [int(value * 2.0**90) for value in residual[:-1]]


def _worst_row(rows: Integers, direction: Sequence[int], report: Report) -> int | None:
    """The row with the lowest a·v, unless that is above 0."""
    margins = dot_products(rows, direction, report)
    failing: list[int] = np.flatnonzero(margins <= 0).tolist()
    return min(failing, key=lambda row: margins[row] // rows[row, -1], default=None)


def _first_mixture(rows: Integers, support: list[int], report: Report) -> Mixture:
    """The best mixture of some of the proposed rows."""
    while True:
        report()
        try:
            mixture = _least_squares(rows, support)
        except ZeroDivisionError:
            support = _independent(rows, support)
            continue
        if min(mixture.values()) > 0:
            return mixture
        support = [row for row in support if mixture[row] > 0]


def descend(rows: Integers, mixture: Mixture, report: Report) -> Mixture:
    """Move towards the least-squares mixture, dropping each row whose coefficient reaches 0."""
    while True:
        report()
        goal = _least_squares(rows, list(mixture))
        if min(goal.values()) > 0:
            return goal
        step = min(now / (now - goal[row]) for row, now in mixture.items() if goal[row] <= 0)
        moved = {row: now + step * (goal[row] - now) for row, now in mixture.items()}
        mixture = {row: coefficient for row, coefficient in moved.items() if coefficient > 0}


def _least_squares(rows: Integers, support: list[int]) -> dict[int, fmpq]:
    """Raises ZeroDivisionError if the rows are dependent."""
    bits = sum(max(map(int.bit_length, rows[row])) for row in support) // len(support)
    if solve_seconds(len(support), bits) > MAX_SOLVE_SECONDS:
        raise Refusal(
            f"a proof needs {len(support)} rows with about {bits * 3 // 10} digits in each "
            "number, which is too much to solve exactly; use fewer features or fewer digits",
            "dataset",
        )
    chosen = _chosen(rows, support)
    towards_target = fmpz_mat(rows[support, -1:].tolist())
    solution = (chosen * chosen.transpose()).solve(towards_target)
    return dict(zip(support, solution.entries(), strict=True))


def _independent(rows: Integers, support: list[int]) -> list[int]:
    echelon, _, rank = _chosen(rows, support).transpose().rref()
    return [
        next(row for row, entry in zip(support, line, strict=True) if entry)
        for line in echelon.tolist()[:rank]
    ]


def _chosen(rows: Integers, support: list[int]) -> fmpz_mat:
    return fmpz_mat(rows[support].tolist())


def _whole(numbers: list[fmpq]) -> list[int]:
    numerators, _ = fmpq_mat([numbers]).numer_denom()
    return list(map(int, numerators.entries()))
