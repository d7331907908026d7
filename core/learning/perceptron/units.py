"""One layer of units on one row. `weights` has a padded row for each unit, as in `lanes`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.compiled.vectors import load, multiply_add, store
from core.learning.perceptron.lanes import LANES, rest, total, whole

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]


@helper(_nrt=False, forceinline=True)
def net_input_pair(
    weights: Floats, at: int, other: int, inputs: Floats, row: int
) -> tuple[float, float]:
    """w·x + b for the weights that start at each of two flat positions, reading the row once.

    Training and prediction share it, so that they round alike.
    """
    width = inputs.shape[1]
    start, full = row * width, width & -LANES
    values = rest(inputs, start + full, width - full)
    first = load(weights, at + full, LANES) * values
    second = load(weights, other + full, LANES) * values
    for column in range(0, full, LANES):
        values = whole(inputs, start + column)
        first = multiply_add(load(weights, at + column, LANES), values, first)
        second = multiply_add(load(weights, other + column, LANES), values, second)
    return total(first), total(second)


@helper(_nrt=False, forceinline=True)
def net_input(weights: Floats, at: int, inputs: Floats, row: int) -> float:
    """The compiler drops the unused half of the pair."""
    return net_input_pair(weights, at, at, inputs, row)[0]


@helper(_nrt=False, forceinline=True)
def add_row(weights: Floats, at: int, inputs: Floats, row: int, step: float) -> None:
    """w ← w + step·x, where the bias has the input 1."""
    width = inputs.shape[1]
    start, full = row * width, width & -LANES
    for column in range(0, full, LANES):
        moved = whole(inputs, start + column) * step + load(weights, at + column, LANES)
        store(weights, at + column, moved)
    moved = rest(inputs, start + full, width - full) * step + load(weights, at + full, LANES)
    store(weights, at + full, moved)


@helper(_nrt=False, forceinline=True)
def net_inputs(weights: Floats, at: int, inputs: Floats, row: int, nets: Floats) -> None:
    for unit in range(len(nets)):
        nets[unit] = net_input(weights, at + unit * weights.shape[-1], inputs, row)


@helper(_nrt=False, forceinline=True)
def strongest(nets: Floats) -> int:
    """The unit with the largest net input; of equals, the first."""
    best = 0
    for unit in range(1, len(nets)):
        if nets[unit] > nets[best]:
            best = unit
    return best


@helper(_nrt=False, forceinline=True)
def wanted(targets: Integers, row: int, unit: int, units: int) -> int:
    """The unit's desired output. `targets` has a column for each unit, or one of classes."""
    return int(targets[row, unit] if targets.shape[1] == units else targets[row, 0] == unit)


@helper(_nrt=False, forceinline=True)
def is_wrong(nets: Floats, targets: Integers, row: int) -> bool:
    if targets.shape[1] != len(nets):
        return bool(strongest(nets) != targets[row, 0])
    wrong = False
    for unit in range(len(nets)):
        wrong |= (nets[unit] >= 0) != targets[row, unit]
    return wrong


@helper(_nrt=False)
def sigmoid_loss(net: float, target: int, squared: bool) -> float:
    """½(y − h)², or the cross-entropy in a form that cannot overflow."""
    if squared:
        return 0.5 * (target - 1 / (1 + math.exp(-net))) ** 2
    return max(net, 0.0) - net * target + math.log1p(math.exp(-abs(net)))


@helper(_nrt=False)
def sigmoid_descent(net: float, target: int, squared: bool) -> float:
    """Minus the derivative of `sigmoid_loss` by the net input."""
    output = 1 / (1 + math.exp(-net))
    return (target - output) * (output * (1 - output) if squared else 1.0)


@kernel(_nrt=False)
def all_net_inputs(weights: Floats, inputs: Floats, nets: Floats) -> None:
    for row in range(len(inputs)):
        net_inputs(weights, 0, inputs, row, nets[row])
