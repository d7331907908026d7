"""A feed-forward network at every point of a grid at once, as exact as `circuit.evaluate`.

An exact node holds integer numerators over one denominator. Where a bound shows that no sum can
pass 2^53 they are kept in doubles, whose arithmetic is then exact; otherwise in Python integers.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from core.networks.activations import CURVES, LOW
from core.networks.circuit import SHORTEN, Circuit, Unit
from core.networks.numbers import OVERFLOW, Number, Rational, bounded, common_denominator, plain
from core.threshold.truth_tables import table_of

Axes = Sequence[Sequence[Rational]]
"""The values of each input. The grid is their product, and the last input varies fastest."""
Report = Callable[[float], None]

_EXACT_IN_DOUBLES = 2**53
_BLOCK_BYTES = 128 << 20
_BLOCK_POINTS = 8192
_LONG_PRODUCTS_PER_REPORT = 2_000_000


class Column(NamedTuple):
    """One output at every point."""

    numerators: NDArray[Any]
    denominator: int | None
    """None if the values are rounded."""

    def values(self, part: slice = slice(None)) -> list[Number]:
        tops = self.numerators[part].tolist()
        if self.denominator is None:
            return list(map(float, tops))
        if self.denominator == 1:
            return list(map(int, tops))
        return [plain(Fraction(int(top), self.denominator)) for top in tops]

    def floats(self) -> NDArray[np.float64]:
        return _to_floats(self.numerators, self.denominator or 1)

    def table(self, middle: float = 0) -> str:
        """1 where the value is positive or, if it is rounded, above `middle`."""
        return table_of(self.numerators > (0 if self.denominator else middle))


class _Range(NamedTuple):
    denominator: int | None
    largest: int
    """A bound on the numerators' size, and at least 1."""


class _Sum(NamedTuple):
    """A unit's net input in terms of its sources' numerators."""

    node: int
    unit: Unit
    factors: Sequence[float]
    offset: float


class GridPlan:
    """Making a plan is cheap, and raises `Refusal` if the numbers would grow too long."""

    def __init__(self, circuit: Circuit, axes: Axes) -> None:
        self.circuit, self.points = circuit, math.prod(map(len, axes))
        self._ranges: dict[int, _Range] = {}
        self._largest = 1
        self._axes = [self._plan_input(node, axis) for node, axis in enumerate(axes)]
        self._sums = [self._plan_unit(node, unit) for node, unit in circuit.feed_forward()]
        self._long = self._largest >= _EXACT_IN_DOUBLES

    @property
    def seconds(self) -> float:
        links, units = self.circuit.link_count, len(self.circuit.units)
        words = 1 + self._largest.bit_length() / 300
        per_link, per_unit = (6e-8 * words**1.5, 2e-7) if self._long else (5e-10, 6e-9)
        blocks = math.ceil(self.points / self._block)
        return self.points * (links * per_link + units * per_unit) + blocks * units * 1e-5

    @property
    def _block(self) -> int:
        """How many points to evaluate together."""
        cell = 40 + self._largest.bit_length() // 7 if self._long else 8
        points = min(_BLOCK_POINTS, _BLOCK_BYTES // (cell * len(self.circuit.names)))
        if self._long:
            widest = max(len(unit.sources) for unit in self.circuit.units)
            points = min(points, _LONG_PRODUCTS_PER_REPORT // (1 + widest * cell // 40))
        return max(1, points)

    def run(self, report: Report = lambda _: None) -> list[Column]:
        """The outputs, in their order."""
        dtype: Any = object if self._long else np.float64
        axes = [np.array(axis, dtype) for axis in self._axes]
        sums = [
            (total, _selector(total.unit), np.array(total.factors, dtype)) for total in self._sums
        ]
        outputs = np.empty((len(self.circuit.outputs), self.points), dtype)
        block = self._block
        for start in range(0, self.points, block):
            points = np.arange(start, min(start + block, self.points))
            values = np.empty((len(self.circuit.names), len(points)), dtype)
            stride = self.points
            for node, axis in enumerate(axes):
                stride //= len(axis)
                values[node] = axis[points // stride % len(axis)]
            for total, sources, factors in sums:
                report(start / self.points)
                values[total.node] = self._outputs(total, factors, values[sources])
            outputs[:, start : start + block] = values[list(self.circuit.outputs)]
        return [
            Column(row, self._ranges[node].denominator)
            for row, node in zip(outputs, self.circuit.outputs, strict=True)
        ]

    def _plan_input(self, node: int, axis: Sequence[Rational]) -> list[int]:
        denominator = common_denominator(axis)
        numerators = [int(value * denominator) for value in axis]
        self._ranges[node] = _Range(denominator, max(1, *map(abs, numerators)))
        self._largest = max(self._largest, denominator, self._ranges[node].largest)
        return numerators

    def _plan_unit(self, node: int, unit: Unit) -> _Sum:
        sources = [self._ranges[source] for source in unit.sources]
        bottoms = [source.denominator or 1 for source in sources]
        if unit.exact:
            weights, offset, scale = unit.whole
            common = common_denominator(Fraction(1, bottom) for bottom in set(bottoms))
            factors = [w * (common // bottom) for w, bottom in zip(weights, bottoms, strict=True)]
            largest = 1 + abs(offset * common)
            largest += sum(abs(f) * s.largest for f, s in zip(factors, sources, strict=True))
            bounded(max(largest, scale * common), SHORTEN, self.circuit.field)
            self._largest = max(self._largest, largest, scale * common)
            net, total = _Range(scale * common, largest), _Sum(node, unit, factors, offset * common)
        else:
            net, total = _Range(None, 1), _Sum(node, unit, *unit.rounded)
        self._ranges[node] = _Range(1, 1) if unit.activation in LOW else net
        return total

    def _outputs(self, total: _Sum, factors: NDArray[Any], arriving: NDArray[Any]) -> NDArray[Any]:
        unit = total.unit
        if not unit.exact:
            bottoms = [self._ranges[source].denominator or 1 for source in unit.sources]
            if self._long or max(bottoms, default=1) > 1:
                arriving = _to_floats(arriving, np.array(bottoms, arriving.dtype)[:, None])
            with np.errstate(over="ignore", invalid="ignore"):
                nets = _to_floats(factors.astype(np.float64) @ arriving + total.offset, 1)
        else:
            nets = factors @ arriving + total.offset
        if unit.activation in LOW:
            fires = nets >= 0 if self.circuit.conventions.on_zero == "fires" else nets > 0
            return np.where(fires, 1, LOW[unit.activation])
        return CURVES[unit.activation].of_array(nets)


def boolean_axes(inputs: int, low: int = 0) -> Axes:
    """The rows of a truth table, in counting order."""
    return [(low, 1)] * inputs


def _selector(unit: Unit) -> slice | NDArray[np.intp]:
    """A slice where the sources are neighbours, as in a layer, since it copies nothing."""
    first = min(unit.sources, default=0)
    span = range(first, first + len(unit.sources))
    return slice(span.start, span.stop) if unit.sources == tuple(span) else np.array(unit.sources)


def _to_floats(numerators: NDArray[Any], denominators: int | NDArray[Any]) -> NDArray[np.float64]:
    try:
        if np.isfinite(floats := np.asarray(numerators / denominators, np.float64)).all():
            return floats
    except OverflowError:
        pass
    raise Refusal(f"{OVERFLOW}; use smaller weights or inputs")
