"""Decides whether two classes of rational points are linearly separable."""

from collections.abc import Iterator, Sequence
from math import gcd

from flint import fmpq, fmpz, fmpz_mat

from core.threshold.nearest_point import Rows, direction_or_zero_sum
from core.threshold.proofs import LabelledPoints
from core.threshold.truth_tables import whole_multiple
from core.threshold.verdicts import Contradiction, Pulse, Separation, Verdict


def decide_points(examples: LabelledPoints, pulse: Pulse = lambda: None) -> Verdict:
    positive = examples.positive
    if all(positive) or not any(positive):
        return Separation([0] * len(examples.names), 0 if positive[0] else 1, least=True)
    # Each point as integers, with its denominator last.
    points = [tuple(whole_multiple([*point, 1])) for point in examples.points]
    if clash := _repeated_in_both_classes(points, positive):
        return clash
    pulse()
    centred, shifts = _centred(points)
    pulse()
    rows = [
        [*(row if fires else (-x for x in row)), row[-1]]
        for row, fires in zip(centred, positive, strict=True)
    ]
    nearest = direction_or_zero_sum(rows, pulse)
    if nearest.direction is None:
        terms = zip(nearest.support, nearest.coefficients, strict=True)
        return Contradiction.in_lowest_terms({row: times * rows[row][-1] for row, times in terms})
    weights = [value << shift for value, shift in zip(nearest.direction[:-1], shifts, strict=True)]
    return _small_unit(points, positive, weights, nearest.support, pulse)


def _repeated_in_both_classes(
    points: Sequence[tuple[int, ...]], positive: Sequence[bool]
) -> Contradiction | None:
    first_rows: dict[tuple[int, ...], int] = {}
    for row, point in enumerate(points):
        if positive[first := first_rows.setdefault(point, row)] != positive[row]:
            return Contradiction({first: 1, row: 1})
    return None


def _centred(points: Rows) -> tuple[list[list[int]], list[int]]:
    """The points with each column scaled by a power of two to a spread near 1, and moved near 0.

    Doubles can hold these, whatever the offset and the units. It also returns each column's
    power of two, up to one that all share.
    """
    *columns, scales = zip(*points, strict=True)
    spreads = [_spread_bits(column, scales) for column in columns]
    widest = max(0, *spreads)
    shifts = [widest - spread for spread in spreads]
    wide_scales = [scale << widest for scale in scales]
    centred = []
    for column, shift in zip(columns, shifts, strict=True):
        offset = (column[0] << shift) // wide_scales[0]
        pairs = zip(column, wide_scales, strict=True)
        centred.append([(x << shift) - offset * scale for x, scale in pairs])
    return list(map(list, zip(*centred, wide_scales, strict=True))), shifts


def _spread_bits(column: Sequence[int], scales: Sequence[int]) -> int:
    """log2 of the largest distance from the first value, to within 2."""
    first, first_scale = fmpz(column[0]), fmpz(scales[0])
    distances = (
        difference.bit_length() - scale.bit_length() - first_scale.bit_length() + 1
        for x, scale in zip(column, scales, strict=True)
        if (difference := x * first_scale - first * scale)
    )
    return int(max(distances, default=0))


class _Classes:
    """Some points of both classes, ready to be weighed many times."""

    def __init__(self, points: Rows, positive: Sequence[bool], rows: Sequence[int]) -> None:
        self._matrix = fmpz_mat([points[row][:-1] for row in rows])
        self._scales = [points[row][-1] for row in rows]
        self._positive = [positive[row] for row in rows]

    def gap(self, weights: list[int]) -> tuple[fmpq, fmpq] | None:
        """The highest silent w·x and the lowest firing one, if they are in that order."""
        sums = (self._matrix * fmpz_mat(len(weights), 1, weights)).entries()
        silent: list[fmpq] = []
        firing: list[fmpq] = []
        for total, scale, fires in zip(sums, self._scales, self._positive, strict=True):
            (firing if fires else silent).append(fmpq(total, scale))
        below, above = max(silent), min(firing)
        return (below, above) if below < above else None


def _small_unit(
    points: Rows, positive: Sequence[bool], weights: list[int], support: list[int], pulse: Pulse
) -> Separation:
    """The coarsest rounding of separating weights that separates too."""
    # The rows nearest to the boundary rule most roundings out cheaply.
    nearest = _Classes(points, positive, [*support, positive.index(True), positive.index(False)])
    everything = _Classes(points, positive, range(len(points)))
    for rounded in _roundings(weights):
        pulse()
        if nearest.gap(rounded) and (gap := everything.gap(rounded)):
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
