"""Changes a block of weights, straight after its gradient is found."""

import math
from typing import Any

from core.compiled.decorators import at, inlined
from core.compiled.vectors import element, load, multiply_add, square_root, store
from core.learning.neural.kernels import convolution, dense
from core.learning.neural.kernels.layout import (
    ADAM,
    ADAM_FLOOR,
    LANES,
    NESTEROV,
    SQUARES_MOMENTUM,
    Floats,
    Memory,
    Record,
    Rule,
)

TINY = 1e-20


@inlined
def _flushed(vector: Any) -> Any:
    """Rounds what is far below TINY to 0. A dead unit's state would decay into slow denormals."""
    return (vector + TINY) - TINY


@inlined
def adam_corrections(rule: Rule, step: int) -> tuple[float, float]:
    """Adam's running means start at 0. These, on its step and its ε, make up for that."""
    root = math.sqrt(1 - SQUARES_MOMENTUM ** float(step))
    return root / (1 - rule.momentum ** float(step)), ADAM_FLOOR * root


@inlined
def descend(
    memory: Memory,
    block: Record,
    gradients: Floats,
    rule: Rule,
    rate: float,
    corrections: tuple[float, float],
) -> None:
    """Weight decay shrinks weights directly, as in AdamW, and spares the biases."""
    gain, floor = corrections
    start, shrink = block.start, 1 - rate * rule.weight_decay
    for row in range(block.rows):
        place, gradient = start + row * LANES, load(gradients, row * LANES, LANES)
        velocity = load(memory.velocities, place, LANES)
        if rule.optimizer == ADAM:
            velocity = multiply_add(velocity - gradient, rule.momentum, gradient)
            fresh = multiply_add(gradient * gradient, 1 - SQUARES_MOMENTUM, TINY * TINY**0.5)
            square = multiply_add(load(memory.squares, place, LANES), SQUARES_MOMENTUM, fresh)
            store(memory.squares, place, square)
            direction = velocity * gain / (square_root(square) + floor)
        else:
            direction = velocity = multiply_add(velocity, rule.momentum, gradient)
            if rule.optimizer == NESTEROV:
                direction = multiply_add(velocity, rule.momentum, gradient)
        store(memory.velocities, place, _flushed(velocity))
        weights = load(memory.weights, place, LANES)
        if rule.weight_decay > 0 and block.first + row > 0:
            weights = _flushed(weights * shrink)
        store(memory.weights, place, multiply_add(direction, -rate, weights))


@inlined
def reflect(memory: Memory, layer: Record, block: Record) -> None:
    """Copy a block's weights to the mirror."""
    start, first = block.start, block.panel * LANES
    for row in range(0 if block.first else 1, block.rows):
        if layer.channels:
            place, step = convolution.mirror_place(layer, block.first + row - 1)
        else:
            place, step = dense.mirror_place(layer, block.first + row - 1)
        for lane in range(min(LANES, layer.units - first)):
            weight = element(memory.weights, start + row * LANES + lane)
            memory.mirrors[at(place + (first + lane) * step)] = weight
