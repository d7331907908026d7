"""A network on a domain: everywhere, in a box, or on a plane through three inputs."""

import functools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from core.base.context import Report, unreported
from core.base.errors import Refusal
from core.exact.integers import dot, integers
from core.exact.rationals import Rational
from core.exact.reader import to_fraction
from core.networks.circuit import Circuit
from core.networks.regions.count import NetworkCount
from core.networks.regions.piecewise import Layer, Piecewise, RationalMatrix, layers_of
from core.regions.factors import spanning_columns

MAX_COORDINATES = 1024
Box = Sequence[Sequence[Rational]]


class Subject(NamedTuple):
    """A network as a function of the coordinates that the user sees."""

    layers: Sequence[Layer]
    on_zero: str
    coordinates: list[str]
    to_inputs: RationalMatrix
    """From the coordinates and a constant 1, to the network's inputs and that 1."""
    usual: Box
    """Where inputs usually lie. It only helps doubles, and pictures."""


def scaled_subject(
    layers: Sequence[Layer], on_zero: str, names: Sequence[str], usual: Box
) -> Subject:
    """The network's inputs run from -1 to 1 as the coordinates cross `usual`."""
    if len(names) > MAX_COORDINATES:
        raise Refusal(f"is required for a network of over {MAX_COORDINATES:,} inputs", "plane")
    inverse = [(Fraction(-2 - a - b) / (b - a), Fraction(2 - a - b) / (b - a)) for a, b in usual]
    return Subject(layers, on_zero, list(names), _from_cube(inverse, range(len(names))), usual)


def plane_subject(layers: Sequence[Layer], on_zero: str, inputs: Box) -> Subject:
    rows = [[b - a, c - a, a] for a, b, c in zip(*inputs, strict=True)]
    to_inputs = RationalMatrix.of([*rows, [0, 0, 1]])
    if len(spanning_columns(to_inputs.numerators[:, :2], unreported)) < 2:
        raise Refusal("the three inputs lie on one line; give three that span a plane", "plane")
    return Subject(layers, on_zero, ["s", "t"], to_inputs, [(Fraction(-1, 2), Fraction(3, 2))] * 2)


def wired_subject(
    circuit: Circuit, plane: Sequence[Sequence[object]] | None, *, split_outputs: bool
) -> Subject:
    layers, on_zero = layers_of(circuit, split_outputs=split_outputs), circuit.conventions.on_zero
    if plane is None:
        return scaled_subject(layers, on_zero, circuit.inputs, [(-1, 1)] * len(circuit.inputs))
    inputs = []
    for number, row in enumerate(plane):
        try:
            inputs.append(list(map(to_fraction, row)))
        except ValueError as error:
            raise Refusal(str(error), f"plane[{number}]") from None
        circuit.read_inputs(inputs[-1], f"plane[{number}]")
    return plane_subject(layers, on_zero, inputs)


def free_coordinates(box: Box | None, names: Sequence[str]) -> list[int]:
    """Raises `Refusal` unless the box fits these coordinates, and leaves one to vary."""
    if box is not None and len(box) != len(names):
        listed = ", ".join(names[:8]) + ", …" * (len(names) > 8)
        raise Refusal(f"give one [low, high] for each of {listed}: {len(names)} in all", "box")
    for number, (low, high) in enumerate(box or ()):
        if low > high:
            raise Refusal("its low end lies above its high end; swap them", f"box[{number}]")
    if not (free := [at for at in range(len(names)) if box is None or box[at][0] < box[at][1]]):
        raise Refusal(
            "no input can vary; the regions need at least one that does",
            "box" if box else "network",
        )
    return free


class Domain:
    """The walk sees it as the cube from -1 to 1, or as the whole space around that."""

    def __init__(self, subject: Subject, box: Box | None) -> None:
        self.subject, self._box = subject, box or subject.usual
        network = self._over(free := free_coordinates(box, subject.coordinates))
        if box is None and network.stages:
            # Directions that no unit sees would keep every cone from having corners.
            slopes = np.concatenate([stage.own[:, :-1] for stage in network.stages])
            if len(seen := spanning_columns(slopes, unreported) or [0]) < len(free):
                network = self._over(seen)
        self.count = NetworkCount(network, is_box=box is not None)

    @property
    def units(self) -> list[str]:
        stages = self.count.network.stages
        return [
            name for s in stages for name, splits in zip(s.names, s.splits, strict=True) if splits
        ]

    def listed(
        self, report: Report
    ) -> Iterator[tuple[list[int], list[Fraction], list[list[Fraction]]]]:
        """Each region's sides, a point inside, and the outputs' map from the coordinates and 1."""
        stages, from_cube = self.count.network.stages, self.from_cube.fractions()[:-1]
        for sides, inner in self.count.listed(report):
            point = [sum(map(Fraction.__mul__, row, inner), row[-1]) for row in from_cube]
            every = np.concatenate([np.zeros(0, np.int8), *sides])
            nets = self._whole.nets(np.split(every, self._whole_ends)[:-1])
            splitting = [side[stage.splits] for side, stage in zip(sides, stages, strict=True)]
            affine = RationalMatrix(nets, self._whole.outputs.scale).fractions()
            yield [x for some in splitting for x in some.tolist()], point, affine

    @functools.cached_property
    def _whole(self) -> Piecewise:
        return Piecewise(self.subject.layers, self.subject.to_inputs, self.subject.on_zero)

    @functools.cached_property
    def _whole_ends(self) -> list[int]:
        return list(accumulate(len(stage.names) for stage in self._whole.stages))

    def _over(self, free: Sequence[int]) -> Piecewise:
        self.from_cube, to_inputs = _from_cube(self._box, free), self.subject.to_inputs
        product = dot(to_inputs.numerators, self.from_cube.numerators)
        whole = RationalMatrix(product, to_inputs.denominator * self.from_cube.denominator)
        return Piecewise(self.subject.layers, whole, self.subject.on_zero)


def _from_cube(box: Box, free: Sequence[int]) -> RationalMatrix:
    """The map from the `free` coordinates, each from -1 to 1, to the box. Both end in a 1."""
    ends = RationalMatrix.of([*box, (1, 1)])
    low, high = ends.numerators.astype(object).T
    matrix = np.zeros((len(low), len(free) + 1), object)
    matrix[free, range(len(free))], matrix[:, -1] = (high - low)[free], high + low
    return RationalMatrix(integers(matrix), 2 * ends.denominator)
