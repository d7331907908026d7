"""Decides whether two classes of rational points are linearly separable."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import gcd

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from core.threshold.nearest_point import Rows, direction_or_zero_sum, dot_products, in_blocks
from core.threshold.proofs import LabelledPoints
from core.threshold.verdicts import Contradiction, Pulse, Separation, Verdict


def decide_points(examples: LabelledPoints, pulse: Pulse = lambda: None) -> Verdict:
    positive = examples.positive
    if all(positive) or not any(positive):
        return Separation([0] * len(examples.names), 0 if positive[0] else 1, least=True)
    if clash := _repeated_in_both_classes(examples.whole_points, positive):
        return clash
    pulse()
    points, fires = np.array(examples.whole_points, object), np.array(positive, np.bool_)
    centred, shifts = _centred(points, pulse)
    rows = np.column_stack([centred, centred[:, -1]])
    rows[~fires, :-1] *= -1
    nearest = direction_or_zero_sum(rows, pulse)
    if nearest.direction is None:
        terms = zip(nearest.support, nearest.coefficients, strict=True)
        return Contradiction.in_lowest_terms({row: times * rows[row, -1] for row, times in terms})
    weights = [value << shift for value, shift in zip(nearest.direction[:-1], shifts, strict=True)]
    return _small_unit(points, fires, weights, nearest.support, pulse)


def _repeated_in_both_classes(
    points: Sequence[tuple[int, ...]], positive: Sequence[bool]
) -> Contradiction | None:
    first_rows: dict[tuple[int, ...], int] = {}
    for row, point in enumerate(points):
        if positive[first := first_rows.setdefault(point, row)] != positive[row]:
            return Contradiction({first: 1, row: 1})
    return None


def _centred(points: Rows, pulse: Pulse) -> tuple[Rows, list[int]]:
    """The points with each column scaled by a power of two to a spread near 1, and moved near 0.

    Doubles can hold these, whatever the offset and the units. It also returns each column's
    power of two, up to one that all share.
    """
    values, scales = points[:, :-1], points[:, -1:]
    # log2 of each column's largest distance from the first point, to within 2.
    distances = in_blocks(
        points, lambda block: block[:, :-1] * scales[0] - values[0] * block[:, -1:], pulse
    )
    sizes = _bit_lengths(distances) - _bit_lengths(scales) - _bit_lengths(scales[0]) + 1
    spreads = np.where(distances == 0, sizes.min(), sizes).max(axis=0)
    spreads[(distances == 0).all(axis=0)] = 0
    widest = max(0, int(spreads.max()))
    shifts = (widest - spreads).astype(object)
    values, scales = values << shifts, scales << widest
    return np.hstack([values - values[0] // scales[0] * scales, scales]), shifts.tolist()


def _bit_lengths(numbers: Rows) -> NDArray[np.int64]:
    return np.fromiter(map(int.bit_length, numbers.flat), np.int64).reshape(numbers.shape)


def _gap(
    points: Rows, fires: NDArray[np.bool_], weights: list[int], pulse: Pulse
) -> tuple[fmpq, fmpq] | None:
    """The highest silent w·x and the lowest firing one, if they are in that order."""
    totals = dot_products(points, weights, pulse)
    nets = [fmpq(total, scale) for total, scale in zip(totals, points[:, -1], strict=True)]
    below, above = max(compress(nets, ~fires)), min(compress(nets, fires))
    return (below, above) if below < above else None


def _small_unit(
    points: Rows, fires: NDArray[np.bool_], weights: list[int], support: list[int], pulse: Pulse
) -> Separation:
    """The coarsest rounding of separating weights that separates too."""
    # The rows nearest to the boundary rule most roundings out cheaply.
    near = [*support, int(fires.argmin()), int(fires.argmax())]
    for rounded in _roundings(weights):
        is_likely = _gap(points[near], fires[near], rounded, pulse)
        if is_likely and (gap := _gap(points, fires, rounded, pulse)):
            return _with_whole_threshold(rounded, *gap)
    raise ArithmeticError("weights that separated the classes no longer do")


def _roundings(weights: list[int]) -> Iterator[list[int]]:
    """Ever finer, and last the weights themselves."""
    largest, size = max(map(abs, weights)), 1
    while size < largest:
        yield [(2 * size * weight + largest) // (2 * largest) for weight in weights]
        size = size + 1 + size // 4 << size.bit_length() // 8
    yield weights


def _with_whole_threshold(weights: list[int], below: fmpq, above: fmpq) -> Separation:
    """A multiple of the weights that has an integer in (below, above]."""
    divisor = gcd(*weights)
    below, above = below / divisor, above / divisor
    small = (times for times in range(1, 100) if (times * above).floor() > times * below)
    times = next(small, int((1 / (above - below)).ceil()))
    return Separation([times * w // divisor for w in weights], int((times * below).floor()) + 1)
