"""Cuts simple cones by hyperplanes in doubles, and gives up on a cone where a sign is in doubt.

In a simple cone of dimension d + 1, each ray lies on d facets, and two rays that share d - 1 are
adjacent. A ray is the cross product of its facets, so errors never pile up from cut to cut. A
hyperplane's value on it is then a determinant of unit rows. If these err by ε1, ε2, … in length,
Hadamard's inequality bounds its error by Π (1 + ε) - 1.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import at, called, inlined, kernel
from core.compiled.vectors import bit_count, lowest_bit

Doubles = NDArray[np.float64]
Words = NDArray[np.int64]

MAX_DIMENSION = 8
ROUNDING = 2.0**-52
DONE, IN_DOUBT, NO_ROOM = range(3)
_WORST_FACET = 1e-4
_STACK_RAYS = 1 << 14


class Cones(NamedTuple):
    """Cone c has the rays `starts[c]` up to `starts[c + 1]`, each given by its facets.

    A facet is twice a row of `Facets`, plus 1 if the cone lies below it. For a cone that is not
    simple, the same rows just list all its facets.
    """

    starts: Words
    rays: Words
    is_simple: NDArray[np.bool_]
    parents: Words
    sides: NDArray[np.int8]


class Facets(NamedTuple):
    rows: Doubles
    """A normal of length 1, and then a bound on its error."""
    numbers: Words
    """Of the wall or the unit."""


class Scratch(NamedTuple):
    points: Doubles
    """A stack of rays, each followed by the error of any value on it."""
    rays: Words
    values: Doubles
    minors: Doubles
    frames: Words
    by_unit: Doubles
    cutters: Words
    sides: NDArray[np.int8]


def scratch(dimension: int, units: int) -> Scratch:
    return Scratch(
        points=np.empty((_STACK_RAYS, dimension + 2)),
        rays=np.empty((_STACK_RAYS, dimension), np.int64),
        values=np.empty(_STACK_RAYS),
        minors=np.empty(2 << min(dimension, MAX_DIMENSION)),
        frames=np.empty((units + 1, 2), np.int64),
        by_unit=np.empty((5, units)),
        cutters=np.empty(units, np.int64),
        sides=np.empty(units, np.int8),
    )


@inlined
def _value(work: Scratch, ray: int, facets: Facets, row: int) -> float:
    """Zero if its sign is in doubt."""
    width, total = work.rays.shape[1] + 1, 0.0
    for axis in range(width):
        total += work.points[at(ray), at(axis)] * facets.rows[at(row), at(axis)]
    error = work.points[at(ray), at(width)] + 1.01 * facets.rows[at(row), at(width)]
    return total if abs(total) > error else 0.0


@called
def _locate(work: Scratch, ray: int, facets: Facets, other: int) -> bool:
    """Compute a ray from its facets, on the inner side of an `other` one, if that can be told."""
    width = work.rays.shape[1] + 1
    every, minors = (1 << width) - 1, work.minors
    minors[0] = 1.0
    for columns in range(1, every):
        row, total, rest = work.rays[at(ray), at(bit_count(columns) - 1)] >> 1, 0.0, columns
        while rest:
            column = lowest_bit(rest)
            total = facets.rows[at(row), at(column)] * minors[at(columns ^ 1 << column)] - total
            rest &= rest - 1
        minors[at(columns)] = total
    # Rounding errs by a share of the permanent, which is at most the product of the rows' sums.
    error = (width * width + 4) * ROUNDING
    for axis in range(width):
        work.points[at(ray), at(axis)] = minors[at(every ^ 1 << axis)] * (1 - 2 * (axis & 1))
        error *= np.sqrt(width)
    for place in range(width - 1):
        error += 1.01 * facets.rows[at(work.rays[at(ray), at(place)] >> 1), at(width)]
    work.points[at(ray), at(width)] = error
    inward = _value(work, ray, facets, other >> 1) * (1 - 2 * (other & 1))
    for axis in range(width * (inward < 0)):
        work.points[at(ray), at(axis)] *= -1.0
    return bool(inward != 0)


@inlined
def _unshared(work: Scratch, one: int, other: int) -> tuple[int, int]:
    """How many of one ray's facets the other lacks, and the place of one of them."""
    count = found = 0
    for place in range(work.rays.shape[1]):
        is_shared = False
        for there in range(work.rays.shape[1]):
            is_shared |= work.rays[at(one), at(place)] == work.rays[at(other), at(there)]
        count, found = count + (not is_shared), found if is_shared else place
    return count, found


@inlined
def _copy(work: Scratch, source: int, target: int) -> None:
    for place in range(work.rays.shape[1]):
        work.rays[at(target), at(place)] = work.rays[at(source), at(place)]
    for axis in range(work.points.shape[1]):
        work.points[at(target), at(axis)] = work.points[at(source), at(axis)]


@called
def _load(work: Scratch, cones: Cones, cone: int, facets: Facets) -> int:
    """Put a cone's rays on the stack. Returns how many, or 0 if in doubt."""
    first, count = cones.starts[cone], cones.starts[cone + 1] - cones.starts[cone]
    if not cones.is_simple[cone] or count > len(work.rays):
        return 0
    for ray in range(count):
        for place in range(work.rays.shape[1]):
            work.rays[at(ray), at(place)] = cones.rays[at(first + ray), at(place)]
    for ray in range(count):
        neighbour = ray - 1 if ray else count - 1
        other = work.rays[at(neighbour), at(_unshared(work, neighbour, ray)[1])]
        if not _locate(work, ray, facets, other):
            return 0
    return int(count)


@called
def _find_cutters(
    work: Scratch, count: int, nets: Doubles, errors: Doubles, splits: NDArray[np.bool_]
) -> int:
    """Set the sides of the units that miss the cone. Returns how many cut it; -1 if in doubt."""
    width, units = nets.shape
    lengths, values, least, most = (
        work.by_unit[0],
        work.by_unit[1],
        work.by_unit[2],
        work.by_unit[3],
    )
    margins = work.by_unit[4]
    for unit in range(units):
        lengths[unit], least[unit], most[unit], margins[unit] = 0.0, np.inf, -np.inf, np.inf
    for axis in range(width):
        for unit in range(units):
            lengths[unit] += nets[axis, unit] * nets[axis, unit]
    for unit in range(units):
        lengths[unit] = np.sqrt(lengths[unit])
    for ray in range(count):
        for unit in range(units):
            values[unit] = 0.0
        for axis in range(width):
            coordinate = work.points[ray, axis]
            for unit in range(units):
                values[unit] += coordinate * nets[axis, unit]
        error = work.points[ray, width]
        for unit in range(units):
            value, margin = values[unit], abs(values[unit]) - error * lengths[unit]
            least[unit] = value if value < least[unit] else least[unit]
            most[unit] = value if value > most[unit] else most[unit]
            margins[unit] = margins[unit] if margins[unit] <= margin else margin
    cutters, is_sure = 0, True
    for unit in range(units):
        is_sure &= (margins[unit] > 1.01 * errors[unit]) | (not splits[unit])
        work.sides[unit] = 1 if most[unit] > 0 or not splits[unit] else -1
        work.cutters[at(cutters)] = unit
        cutters += splits[unit] & (least[unit] < 0) & (most[unit] > 0)
    return cutters if is_sure else -1


@called
def _halve(work: Scratch, first: int, last: int, facets: Facets, row: int) -> tuple[int, int]:
    """Replace the cone on top of the stack by its upper half and then its lower, by `values`.

    Returns where the lower one begins and ends, which is 0 if in doubt.
    """
    top, dimension = last, work.rays.shape[1]
    for above in range(first, last):
        for below in range(first, last * (work.values[at(above)] > 0)):
            if work.values[at(below)] > 0:
                continue
            count, place = _unshared(work, above, below)
            if count != 1:
                continue
            if 3 * top - last - first + 3 > len(work.rays):
                return 0, 0
            _copy(work, above, top)
            work.rays[at(top), at(place)] = work.rays[at(above), at(dimension - 1)]
            work.rays[at(top), at(dimension - 1)] = 2 * row
            if not _locate(work, top, facets, work.rays[at(above), at(place)]):
                return 0, 0
            top += 1
    crossings, middle = top - last, first
    lower = top + crossings
    for ray in range(crossings):
        _copy(work, last + ray, top + ray)
        work.rays[at(top + ray), at(dimension - 1)] += 1
    for ray in range(first, last):
        is_above = work.values[at(ray)] > 0
        _copy(work, ray, middle if is_above else lower)
        middle, lower = middle + is_above, lower + (not is_above)
    for ray in range(last, lower):
        _copy(work, ray, middle + ray - last)
    return middle + crossings, middle + lower - last


@called
def _cells(
    work: Scratch, count: int, cutters: int, facets: Facets, rows: int, out: Cones, made: int
) -> tuple[int, int]:
    """The parts of the cone on the stack, in the order of their sides. The cutters are the facets
    from `rows` on. Returns the status, and how many cones `out` then has."""
    first, last, cutter, depth = 0, count, 0, 0
    while True:
        while cutter < cutters:
            is_above = is_below = False
            for ray in range(first, last):
                value = work.values[at(ray)] = _value(work, ray, facets, rows + cutter)
                if value == 0:
                    return IN_DOUBT, made
                is_above, is_below = is_above | (value > 0), is_below | (value < 0)
            if is_above and is_below:
                work.frames[depth, 0], work.frames[depth, 1] = first, cutter
                first, last = _halve(work, first, last, facets, rows + cutter)
                depth += 1
                if last == 0:
                    return IN_DOUBT, made
            work.sides[at(work.cutters[at(cutter)])] = -1 if is_below else 1
            cutter += 1
        start = out.starts[made]
        if made == len(out.parents) or start + last - first > len(out.rays):
            return NO_ROOM, made
        for ray in range(last - first):
            for place in range(work.rays.shape[1]):
                out.rays[at(start + ray), at(place)] = work.rays[at(first + ray), at(place)]
        for unit in range(out.sides.shape[1]):
            out.sides[at(made), at(unit)] = work.sides[at(unit)]
        made += 1
        out.starts[made] = start + last - first
        if depth == 0:
            return DONE, made
        depth -= 1
        first, last, cutter = work.frames[depth, 0], first, work.frames[depth, 1] + 1
        work.sides[at(work.cutters[at(cutter - 1)])] = 1


@kernel(allocates=False)
def split(
    work: Scratch,
    cones: Cones,
    chosen: Words,
    nets: Doubles,
    errors: Doubles,
    splits: NDArray[np.bool_],
    first_unit: int,
    facets: Facets,
    rows: int,
    out: Cones,
    made: int,
    done: int,
) -> tuple[int, int, int, int]:
    """Split the `chosen` cones from `done` on, each by its own `nets`, until one cannot be.

    `out` holds `made` cones, and `facets` has `rows` rows. Returns the status and those three.
    """
    width = nets.shape[1]
    for parent in range(done, len(chosen)):
        count = _load(work, cones, chosen[parent], facets) if width <= MAX_DIMENSION + 1 else 0
        cutters = _find_cutters(work, count, nets[parent], errors[parent], splits) if count else -1
        if cutters < 0:
            return IN_DOUBT, rows, made, parent
        for cutter in range(cutters):
            unit, row = work.cutters[cutter], rows + cutter
            for axis in range(width):
                facets.rows[row, axis] = nets[parent, axis, unit] / work.by_unit[0, unit]
            facets.rows[row, width] = errors[parent, unit] / work.by_unit[0, unit] + 2 * ROUNDING
            facets.numbers[row] = first_unit + unit
            if not facets.rows[row, width] < _WORST_FACET:
                return IN_DOUBT, rows, made, parent
        status, total = _cells(work, count, cutters, facets, rows, out, made)
        if status != DONE:
            return status, rows, made, parent
        for child in range(made, total):
            out.parents[child], out.is_simple[child] = parent, True
        rows, made = rows + cutters, total
    return DONE, rows, made, len(chosen)


@kernel(allocates=False)
def outputs(
    nets: Doubles,
    errors: Doubles,
    cones: Cones,
    chosen: Words,
    units: Words,
    slopes: Words,
    levels: Words,
    rounding: float,
    values: Doubles,
    slack: Doubles,
) -> None:
    """Some units' outputs in some cones, and the length of what they add to the error of a sum."""
    width = nets.shape[1]
    for number, cone in enumerate(chosen):
        parent, squares = at(cones.parents[cone]), 0.0
        for place in range(len(units)):
            unit = at(units[place])
            side = at(cones.sides[at(cone), unit] + 1)
            error = errors[parent, unit] if slopes[side, unit] else 0.0
            for axis in range(width):
                value = nets[parent, at(axis), unit] if slopes[side, unit] else 0.0
                value += levels[side, unit] * (axis == width - 1)
                values[at(number * width + axis), at(place)] = value
                error += rounding * abs(value)
            squares += error * error
        slack[number] = np.sqrt(squares)
