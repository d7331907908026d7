"""Decides whether two classes of rational points are linearly separable."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from math import gcd

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.exact.integers import Integers, dot_products, in_blocks
from core.exact.rational_rows import MODERATE, Doubles, RationalRows, net_bounds, whole_rows
from core.threshold import nearest_point
from core.threshold.proofs import Contradiction, LabelledPoints, Separation, Verdict


@dataclass(frozen=True)
class _Direction:
    weights: list[int]
    support: list[int]
    """The rows nearest to the boundary."""


def decide_points(examples: LabelledPoints, report: Report = unreported) -> Verdict:
    positive = examples.positive
    if all(positive) or not any(positive):
        return Separation([0] * len(examples.names), 0 if positive[0] else 1, least=True)
    points, fires = examples.exact, np.array(positive, np.bool_)
    guess = _guess(points.doubles, fires, report)
    if any(guess.weights) and (unit := _small_unit(points, fires, guess, report)):
        return unit
    if clash := _repeated_in_both_classes(points, fires):
        return clash
    # A contradiction among a few rows is one for all.
    if 0 < 2 * len(few := guess.support) < len(points):
        found = _solve(whole_rows(points, few), fires[few], report)
        if isinstance(found, Contradiction):
            return Contradiction({few[row]: times for row, times in found.multipliers.items()})
    found = _solve(whole_rows(points, range(len(points))), fires, report)
    if isinstance(found, Contradiction):
        return found
    if unit := _small_unit(points, fires, found, report):
        return unit
    raise ArithmeticError("weights that separated the classes no longer do")


def _guess(points: Doubles, fires: NDArray[np.bool_], report: Report) -> _Direction:
    """From doubles alone, so it proves nothing. It has no weights unless they seem to separate."""
    if np.abs(points).max(initial=0) > MODERATE:
        return _Direction([], [])
    values = points - points.mean(axis=0)
    _, spreads = np.frexp(np.abs(values).max(axis=0))
    rows = np.column_stack([np.ldexp(values, -spreads), np.ones((len(points), 2))])
    rows[:, :-1] *= np.where(fires, 1.0, -1.0)[:, None]
    support, direction = nearest_point.propose(rows, report)
    if not (rows[:, :-1] @ np.array(direction, np.float64) > 0).all():
        return _Direction([], support)
    return _Direction(_unscaled(direction, (spreads.max() - spreads).tolist()), support)


def _solve(
    points: Integers, fires: NDArray[np.bool_], report: Report
) -> _Direction | Contradiction:
    report()
    centred, shifts = _centred(points.astype(object), report)
    rows = np.column_stack([centred, centred[:, -1]])
    rows[~fires, :-1] *= -1
    nearest = nearest_point.direction_or_zero_sum(rows, report)
    if nearest.direction is None:
        terms = zip(nearest.support, nearest.coefficients, strict=True)
        return Contradiction.in_lowest_terms({row: times * rows[row, -1] for row, times in terms})
    return _Direction(_unscaled(nearest.direction, shifts), nearest.support)


def _unscaled(direction: list[int], shifts: list[int]) -> list[int]:
    """The weights for the points as given, from a direction among the scaled ones."""
    return [value << shift for value, shift in zip(direction[:-1], shifts, strict=True)]


def _repeated_in_both_classes(
    points: RationalRows, fires: NDArray[np.bool_]
) -> Contradiction | None:
    # Equal points have equal doubles, once -0.0 is 0.0.
    rounded = list(map(np.ndarray.tobytes, points.doubles + 0.0))
    shared = set(compress(rounded, fires)) & set(compress(rounded, ~fires))
    first_rows: dict[object, int] = {}
    for row in (row for row, point in enumerate(rounded) if point in shared):
        first = first_rows.setdefault(tuple(points.exact_row(row)), row)
        if fires[first] != fires[row]:
            return Contradiction({first: 1, row: 1})
    return None


def _centred(points: Integers, report: Report) -> tuple[Integers, list[int]]:
    """The points with each column scaled by a power of two to a spread near 1, and moved near 0.

    Doubles can hold these, whatever the offset and the units. It also returns each column's
    power of two, up to one that all share.
    """
    values, scales = points[:, :-1], points[:, -1:]
    # log2 of each column's largest distance from the first point, to within 2.
    distances = in_blocks(
        points, lambda block: block[:, :-1] * scales[0] - values[0] * block[:, -1:], report
    )
    sizes = _bit_lengths(distances) - _bit_lengths(scales) - _bit_lengths(scales[0]) + 1
    spreads = np.where(distances == 0, sizes.min(), sizes).max(axis=0)
    spreads[(distances == 0).all(axis=0)] = 0
    widest = max(0, int(spreads.max()))
    shifts = (widest - spreads).astype(object)
    values, scales = values << shifts, scales << widest
    return np.hstack([values - values[0] // scales[0] * scales, scales]), shifts.tolist()


def _bit_lengths(numbers: Integers) -> NDArray[np.int64]:
    return np.fromiter(map(int.bit_length, numbers.flat), np.int64).reshape(numbers.shape)


def _gap(
    points: Integers, fires: NDArray[np.bool_], weights: list[int], report: Report
) -> tuple[fmpq, fmpq] | None:
    """The highest silent w·x and the lowest firing one, if they are in that order."""
    totals, scales = dot_products(points, weights, report), points[:, -1]
    # Whole parts leave few rows to be compared as fractions.
    floors = totals // scales
    highest, lowest = floors[~fires].max(), floors[fires].min()
    if highest > lowest:
        return None

    def nets(rows: NDArray[np.bool_]) -> Iterator[fmpq]:
        return map(fmpq, totals[rows].tolist(), scales[rows].tolist())

    below, above = max(nets(~fires & (floors == highest))), min(nets(fires & (floors == lowest)))
    return (below, above) if below < above else None


def _small_unit(
    points: RationalRows, fires: NDArray[np.bool_], direction: _Direction, report: Report
) -> Separation | None:
    """The coarsest rounding of the weights that separates, if any does."""
    # The rows nearest to the boundary rule most roundings out cheaply.
    near = [*direction.support, int(fires.argmin()), int(fires.argmax())]
    near_points, near_fires = whole_rows(points, near), fires[near]
    for rounded in _roundings(direction.weights):
        if not _gap(near_points, near_fires, rounded, report):
            continue
        rows = _contenders(points.doubles, fires, rounded)
        if len(rows) and (gap := _gap(whole_rows(points, rows), fires[rows], rounded, report)):
            return _with_whole_threshold(rounded, *gap)
    return None


def _contenders(points: Doubles, fires: NDArray[np.bool_], weights: list[int]) -> NDArray[np.intp]:
    """The rows that may have the highest silent w·x or the lowest firing one.

    There are none if those two are surely in the wrong order.
    """
    low, high = net_bounds(points, weights)
    highest, lowest = low[~fires].max(), high[fires].min()
    return np.flatnonzero(np.where(fires, low <= lowest, high >= highest) & (highest < lowest))


def _roundings(weights: list[int]) -> Iterator[list[int]]:
    """Ever finer, and last the weights themselves."""
    most, size = max(map(abs, weights)), 1
    while size < most:
        yield [(2 * size * weight + most) // (2 * most) for weight in weights]
        size = size + 1 + size // 4 << size.bit_length() // 8
    yield weights


def _with_whole_threshold(weights: list[int], below: fmpq, above: fmpq) -> Separation:
    """A multiple of the weights that has an integer in (below, above]."""
    divisor = gcd(*weights)
    below, above = below / divisor, above / divisor
    small = (times for times in range(1, 100) if (times * above).floor() > times * below)
    times = next(small, int((1 / (above - below)).ceil()))
    return Separation([times * w // divisor for w in weights], int((times * below).floor()) + 1)
