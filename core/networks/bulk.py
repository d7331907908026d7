"""A feed-forward network at every point of a grid at once, as exact as `circuit.evaluate`.

An exact node holds integer numerators over one denominator. Where a bound shows that no sum can
pass 2^53 they are kept in doubles, whose arithmetic is then exact; otherwise in Python integers.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.base.errors import Refusal
from core.exact.rationals import OVERFLOW, Number, Rational, bounded, common_denominator, plain
from core.networks.circuit import LOW, SHORTEN, Circuit, Unit, activate
from core.threshold.truth_tables import table_of

Axes = Sequence[Sequence[Rational]]
"""The values of each input. The grid is their product, and the last input varies fastest."""

_BITS_IN_A_DOUBLE = 53
_BLOCK_BYTES = 128 << 20
_BLOCK_POINTS = 8192
_GROUP_UNITS = 16


class GridValues(NamedTuple):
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

    @property
    def bits(self) -> int:
        return max(self.largest, self.denominator or 1).bit_length()

    @property
    def is_long(self) -> bool:
        return self.bits > _BITS_IN_A_DOUBLE


class _Sum(NamedTuple):
    """A unit's net input in terms of its sources' numerators."""

    node: int
    unit: Unit
    factors: Sequence[float]
    offset: float
    net: _Range

    @property
    def sort(self) -> object:
        """The same for sums that one matrix product can form. Long ones gain nothing by that."""
        return self.node if self.net.is_long else (self.unit.activation, self.unit.exact)


class _Group(NamedTuple):
    """Sums of one sort, none of which feeds another."""

    sums: list[_Sum]
    sources: slice | NDArray[np.intp]
    long_sources: list[tuple[int, int]]
    """The place among the sources, and the node, of each that is kept in Python integers."""
    bottoms: NDArray[Any] | None
    """For rounded units, a column of the other sources' denominators, unless all are 1."""
    factors: NDArray[Any]
    """A row for each sum."""
    offsets: NDArray[Any]


class _Block:
    """Every node's numerators at some of the points."""

    def __init__(self, doubles: NDArray[np.float64]) -> None:
        self.doubles = doubles
        self.long: dict[int, NDArray[Any]] = {}

    def put(self, node: int, row: NDArray[Any]) -> None:
        if row.dtype == object:
            self.long[node] = row
        else:
            self.doubles[node] = row

    def get(self, node: int) -> NDArray[Any]:
        return np.array(self.long.get(node, self.doubles[node]))


class GridPlan:
    """Making a plan is cheap, and raises `Refusal` if the numbers would grow too long."""

    def __init__(self, circuit: Circuit, axes: Axes) -> None:
        self.circuit, self.points = circuit, math.prod(map(len, axes))
        self._ranges: dict[int, _Range] = {}
        self._axes = [self._plan_input(node, axis) for node, axis in enumerate(axes)]
        sums = [self._plan_unit(node, unit) for node, unit in circuit.feed_forward()]
        self._long_sums = [total for total in sums if total.net.is_long]
        self._groups = list(map(self._plan_group, _runs(sums)))

    @property
    def seconds(self) -> float:
        units = len(self.circuit.units)
        per_point = 5e-10 * self.circuit.link_count + 1e-8 * units
        for total in self._long_sums:
            per_point += 8e-8 * (2 + len(total.factors)) * (1 + total.net.bits / 300) ** 1.5
        calls = math.ceil(self.points / self._block_size) * len(self._groups)
        return self.points * per_point + calls * 2e-5

    @property
    def _block_size(self) -> int:
        held = sum(_bytes(span) for span in self._ranges.values())
        widest = max(
            (_bytes(total.net) * len(total.factors) for total in self._long_sums), default=1
        )
        return max(1, min(_BLOCK_POINTS, _BLOCK_BYTES // (held + widest)))

    def run(self, report: Report = unreported) -> list[GridValues]:
        """The outputs, in their order."""
        parts: dict[int, list[NDArray[Any]]] = {node: [] for node in self.circuit.outputs}
        size = min(self._block_size, self.points)
        room = np.zeros((len(self.circuit.names), size))
        for start in range(0, self.points, size):
            points = np.arange(start, min(start + size, self.points))
            block, stride = _Block(room[:, : len(points)]), self.points
            for node, axis in enumerate(self._axes):
                stride //= len(axis)
                block.put(node, axis[points // stride % len(axis)])
            for group in self._groups:
                report(start / self.points)
                for total, row in zip(group.sums, self._outputs(group, block), strict=True):
                    block.put(total.node, row)
            for node, rows in parts.items():
                rows.append(block.get(node))
        return [
            GridValues(np.concatenate(rows), self._ranges[node].denominator)
            for node, rows in parts.items()
        ]

    def _plan_input(self, node: int, axis: Sequence[Rational]) -> NDArray[Any]:
        denominator = common_denominator(axis)
        numerators = [int(value * denominator) for value in axis]
        self._ranges[node] = span = _Range(denominator, max(1, *map(abs, numerators)))
        return np.array(numerators, object if span.is_long else np.float64)

    def _plan_unit(self, node: int, unit: Unit) -> _Sum:
        factors: Sequence[float]
        if unit.exact:
            sources = [self._ranges[source] for source in unit.sources]
            bottoms = [source.denominator or 1 for source in sources]
            weights, whole_offset, scale = unit.whole
            common = common_denominator(Fraction(1, bottom) for bottom in set(bottoms))
            whole = [w * (common // bottom) for w, bottom in zip(weights, bottoms, strict=True)]
            # A zero weight counts as 1, so that a sum is long whenever one of its sources is.
            largest = 1 + abs(whole_offset * common)
            largest += sum((abs(f) or 1) * s.largest for f, s in zip(whole, sources, strict=True))
            bounded(max(largest, scale * common), SHORTEN, self.circuit.field)
            offset: float = whole_offset * common
            factors, net = whole, _Range(scale * common, largest)
        else:
            (factors, offset), net = unit.rounded, _Range(None, 1)
        self._ranges[node] = _Range(1, 1) if unit.activation in LOW else net
        return _Sum(node, unit, factors, offset, net)

    def _plan_group(self, sums: list[_Sum]) -> _Group:
        nodes = sorted({source for total in sums for source in total.unit.sources})
        spans = [self._ranges[node] for node in nodes]
        long = [(at, nodes[at]) for at, span in enumerate(spans) if span.is_long]
        places = {node: at for at, node in enumerate(nodes)}
        factors = np.zeros((len(sums), len(nodes)), object if sums[0].net.is_long else np.float64)
        for row, total in zip(factors, sums, strict=True):
            row[[places[source] for source in total.unit.sources]] = np.array(
                total.factors, row.dtype
            )
        offsets = np.array([[total.offset] for total in sums], factors.dtype)
        bottoms = None if sums[0].unit.exact else _divisors(spans)
        return _Group(sums, _selector(nodes), long, bottoms, factors, offsets)

    def _outputs(self, group: _Group, block: _Block) -> NDArray[Any]:
        unit = group.sums[0].unit
        nets = self._exact_nets(group, block) if unit.exact else self._rounded_nets(group, block)
        return activate(unit.activation, nets, self.circuit.conventions.on_zero)

    def _exact_nets(self, group: _Group, block: _Block) -> NDArray[Any]:
        arriving: NDArray[Any] = block.doubles[group.sources]
        if group.sums[0].net.is_long:
            arriving = arriving.astype(np.int64).astype(object)
            for place, source in group.long_sources:
                arriving[place] = block.long[source]
        return np.asarray(group.factors @ arriving + group.offsets)

    def _rounded_nets(self, group: _Group, block: _Block) -> NDArray[np.float64]:
        arriving = block.doubles[group.sources]
        if group.bottoms is not None:
            arriving = arriving / group.bottoms
        for place, source in group.long_sources:
            arriving[place] = _to_floats(block.long[source], self._ranges[source].denominator or 1)
        with np.errstate(over="ignore", invalid="ignore"):
            return _to_floats(group.factors @ arriving + group.offsets, 1)


def _runs(sums: list[_Sum]) -> Iterator[list[_Sum]]:
    """Neighbours that can form a group. They mostly share their sources, so few factors are 0."""
    run: dict[int, _Sum] = {}
    for before, total in zip(sums[:1] + sums, sums, strict=False):
        is_fed = not run.keys().isdisjoint(total.unit.sources)
        if is_fed or total.sort != before.sort or len(run) == _GROUP_UNITS:
            yield list(run.values())
            run = {}
        run[total.node] = total
    yield list(run.values())


def _divisors(sources: Sequence[_Range]) -> NDArray[Any] | None:
    short = [1 if source.is_long else source.denominator or 1 for source in sources]
    is_needed = any(source.is_long for source in sources) or max(short, default=1) > 1
    return np.array(short)[:, None] if is_needed else None


def _bytes(span: _Range) -> int:
    return 48 + span.bits // 7 if span.is_long else 8


def boolean_axes(inputs: int, low: int = 0) -> Axes:
    """The rows of a truth table, in counting order."""
    return [(low, 1)] * inputs


def _selector(nodes: list[int]) -> slice | NDArray[np.intp]:
    """A slice where the sorted nodes are neighbours, as in a layer, since it copies nothing."""
    first, last = (nodes[0], nodes[-1]) if nodes else (0, -1)
    return slice(first, last + 1) if last + 1 - first == len(nodes) else np.array(nodes)


def _to_floats(numerators: NDArray[Any], denominator: int) -> NDArray[np.float64]:
    try:
        floats = np.asarray(
            numerators if denominator == 1 else numerators / denominator, np.float64
        )
        if np.isfinite(floats).all():
            return floats
    except OverflowError:
        pass
    raise Refusal(f"{OVERFLOW}; use smaller weights or inputs")
