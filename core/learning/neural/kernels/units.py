"""Activation functions and losses, each beside its derivative."""

import math
from typing import Any

import numpy as np

from core.compiled.decorators import inlined
from core.compiled.vectors import (
    fill,
    larger,
    load,
    multiply_add,
    nearest_whole,
    power_of_two,
    smaller,
    store,
    where_greater,
)
from core.learning.neural.kernels.layout import (
    LANES,
    LOGISTIC,
    RELU,
    SIGMOID,
    SOFTMAX,
    Floats,
    Memory,
    Record,
)

REACH = 30.0
"""Exponents stop here, far past float32's precision, so that no product becomes a slow denormal."""
_LOG_TWO = math.log(2)
_TAYLOR = tuple(_LOG_TWO**n / math.factorial(n) for n in range(7, -1, -1))


@inlined
def _sigmoid(sums: Any) -> Any:
    """With e^−x as 2^whole · 2^rest, where |rest| ≤ ½ lets a short series reach full precision."""
    exponent = smaller(larger(sums, -REACH), REACH) * (-1 / _LOG_TWO)
    whole = nearest_whole(exponent)
    series = fill(sums, 0)
    for coefficient in _TAYLOR:
        series = multiply_add(series, exponent - whole, coefficient)
    return fill(sums, 1) / multiply_add(series, power_of_two(whole), 1)


@inlined
def activate(memory: Memory, layer: Record, start: int) -> None:
    for place in range(start + layer.target, start + layer.target + layer.units, LANES):
        sums = load(memory.values, place, LANES)
        if memory.activation == RELU:
            store(memory.values, place, larger(sums, 0))
        elif memory.activation == SIGMOID:
            store(memory.values, place, _sigmoid(sums))
        else:
            store(memory.values, place, multiply_add(_sigmoid(sums + sums), 2, -1))


@inlined
def apply_slope(memory: Memory, layer: Record, start: int) -> None:
    """From the derivatives by the layer's activations, those by its sums."""
    for place in range(start + layer.target, start + layer.target + layer.units, LANES):
        value, delta = load(memory.values, place, LANES), load(memory.deltas, place, LANES)
        if memory.activation == RELU:
            store(memory.deltas, place, where_greater(value, 0, delta, 0))
        elif memory.activation == SIGMOID:
            store(memory.deltas, place, delta * (value - value * value))
        else:
            store(memory.deltas, place, delta - delta * value * value)


@inlined
def _exp(exponent: np.float32) -> np.float32:
    power: np.float32 = np.exp(np.float32(-REACH) if exponent < -REACH else exponent)
    return power


@inlined
def answer(loss: int, sums: Floats, outputs: Floats) -> float:
    """Turn the last sums into outputs. For softmax, gives the logarithm of Σ e^sum."""
    if loss == SOFTMAX:
        top, total = sums[0], np.float32(0)
        for value in sums:
            top = max(top, value)
        for unit in range(len(sums)):
            outputs[unit] = _exp(sums[unit] - top)
            total += outputs[unit]
        for unit in range(len(sums)):
            outputs[unit] /= total
        return float(top) + math.log(total)
    for unit in range(len(sums)):
        if loss == LOGISTIC:
            small = _exp(-abs(sums[unit]))
            outputs[unit] = (np.float32(1) if sums[unit] > 0 else small) / (np.float32(1) + small)
        else:
            outputs[unit] = sums[unit]
    return 0.0


@inlined
def judge(
    loss: int, sums: Floats, outputs: Floats, wanted: Floats, smoothing: float, log_total: float
) -> tuple[float, bool]:
    """An example's loss, and whether it is right. Leaves the loss's derivatives in `outputs`.

    Each loss is paired with its output function so that the derivative is output − target.
    """
    total, right, label = log_total, True, np.int64(wanted[0])
    for unit in range(len(sums)):
        value = float(sums[unit])
        if loss == SOFTMAX:
            target = (1 - smoothing) * (unit == label) + smoothing / len(sums)
            total -= target * value
            right &= (value < sums[label]) | ((value == sums[label]) & (unit >= label))
        elif loss == LOGISTIC:
            target = (1 - smoothing) * wanted[unit] + smoothing / 2
            total += max(value, 0.0) + math.log1p(math.exp(-abs(value))) - target * value
            right &= (value > 0) == (wanted[unit] > 0)
        else:
            target = float(wanted[unit])
            total += (value - target) * (value - target) / 2
        outputs[unit] -= target
    return total, right
