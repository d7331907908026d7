"""The loop over batches, which every thread runs.

A batch has two phases. First slices of its examples go forward and backward through the layers.
Then each block of weights gets its gradient over the whole batch, and is changed. No sum depends on
which thread does what, so the result is the same to the last bit on any number of threads.

A thread starts with its own share of a phase's tasks, whose data is in its cache, and then takes
any that are left. It waits for tasks and never for threads, so one that the system has paused
between tasks holds up nobody.
"""

import math
from typing import Any

import numpy as np

from core.compiled.decorators import at, called, inlined, kernel
from core.compiled.intrinsics import atomic_add, atomic_max, atomic_read, yield_core
from core.compiled.vectors import element, load, multiply_add, square_root, store
from core.learning.neural import layers
from core.learning.neural.layout import (
    ADAM,
    ADAM_FLOOR,
    NESTEROV,
    SIMD_WIDTH,
    SOFTMAX,
    SPACING,
    SQUARES_MOMENTUM,
    Floats,
    Integers,
    Memory,
    Record,
    Scratch,
    UpdateRule,
    Work,
)
from core.learning.neural.products import fetch_part

PATIENCE = 20_000
"""Looks at the board, some ten microseconds in all, before a thread offers its core to others."""


@inlined
def claim(board: Integers, task: int, phase: int) -> bool:
    """True for exactly one thread. Phases count from 1.

    `board[0]` counts finished tasks; each later counter is the last phase in which it was taken.
    """
    place = (task + 1) * SPACING
    mine: bool = atomic_read(board, place) < phase and atomic_max(board, place, phase) < phase
    return mine


@inlined
def finish(board: Integers, done: int, due: int) -> None:
    """Hand in `done` tasks, and wait until `due` are finished since the first phase."""
    atomic_add(board, 0, done)
    looks = 0
    while atomic_read(board, 0) < due:
        looks += 1
        if looks > PATIENCE:
            yield_core()


TINY = 1e-20


@inlined
def _flushed(vector: Any) -> Any:
    """Rounds what is far below TINY to 0. A dead unit's state would decay into slow denormals."""
    return (vector + TINY) - TINY


@inlined
def adam_corrections(rule: UpdateRule, step: int) -> tuple[float, float]:
    """Adam's running means start at 0. These, on its step and its ε, make up for that."""
    root = math.sqrt(1 - SQUARES_MOMENTUM ** float(step))
    return root / (1 - rule.momentum ** float(step)), ADAM_FLOOR * root


@inlined
def descend(
    memory: Memory,
    block: Record,
    panel: int,
    gradients: Floats,
    rule: UpdateRule,
    rate: float,
    corrections: tuple[float, float],
) -> None:
    """Weight decay shrinks weights directly, as in AdamW, and spares the biases."""
    gain, floor = corrections
    start, shrink = block.start + panel * block.step, 1 - rate * rule.weight_decay
    for row in range(block.rows):
        place = start + row * SIMD_WIDTH
        gradient = load(gradients, (panel * block.rows + row) * SIMD_WIDTH, SIMD_WIDTH)
        velocity = load(memory.velocities, place, SIMD_WIDTH)
        if rule.optimizer == ADAM:
            velocity = multiply_add(velocity - gradient, rule.momentum, gradient)
            fresh = multiply_add(gradient * gradient, 1 - SQUARES_MOMENTUM, TINY * TINY**0.5)
            square = multiply_add(load(memory.squares, place, SIMD_WIDTH), SQUARES_MOMENTUM, fresh)
            store(memory.squares, place, square)
            direction = velocity * gain / (square_root(square) + floor)
        else:
            direction = velocity = multiply_add(velocity, rule.momentum, gradient)
            if rule.optimizer == NESTEROV:
                direction = multiply_add(velocity, rule.momentum, gradient)
        store(memory.velocities, place, _flushed(velocity))
        weights = load(memory.weights, place, SIMD_WIDTH)
        if rule.weight_decay > 0 and block.first + row > 0:
            weights = _flushed(weights * shrink)
        store(memory.weights, place, multiply_add(direction, -rate, weights))


@inlined
def reflect(memory: Memory, layer: Record, block: Record, panel: int) -> None:
    """Copy the weights of one of a block's panels to the mirror."""
    start, first = block.start + panel * block.step, (block.panel + panel) * SIMD_WIDTH
    for row in range(0 if block.first else 1, block.rows):
        if layer.channels:
            place, step = layers.filter_mirror_place(layer, block.first + row - 1)
        else:
            place, step = layers.dense_mirror_place(layer, block.first + row - 1)
        for column in range(min(SIMD_WIDTH, layer.units - first)):
            weight = element(memory.weights, start + row * SIMD_WIDTH + column)
            memory.mirrors[at(place + (first + column) * step)] = weight


@inlined
def _clear(array: Floats, start: int, stop: int) -> None:
    for place in range(start, stop):
        array[at(place)] = 0


@called
def _forward(memory: Memory, inputs: Floats, order: Integers, start: int) -> None:
    stop, width = start + len(order) * memory.stride, inputs.shape[1] // memory.input_lines
    size = inputs.shape[1]
    for row in range(len(order)):
        soon = order[min(row + 2, len(order) - 1)]
        fetch_part((inputs, soon * size, SIMD_WIDTH, size // SIMD_WIDTH + 1, False), 0, 1)
        for line in range(memory.input_lines):
            source = order[row] * size + line * width
            target = start + row * memory.stride + memory.input_start + line * memory.input_line
            for place in range(width):
                memory.values[at(target + place)] = element(inputs, source + place)
    for index in range(len(memory.layers)):
        layer = memory.layers[index]
        if layer.channels:
            for example in range(start, stop, memory.stride):
                layers.convolve(memory, layer, example)
            continue
        layers.weigh(memory, layer, start, len(order))
        if index < len(memory.layers) - 1:
            for example in range(start, stop, memory.stride):
                layers.activate(memory, layer, example)


@called
def _score(memory: Memory, work: Work, rule: UpdateRule, first: int, part: int, rows: int) -> None:
    """Write a slice's answers and marks, and the deltas of its last layer."""
    last, share = memory.layers[-1], np.float32(1 / rows)
    for row in range(part * memory.slice_rows, min(rows, (part + 1) * memory.slice_rows)):
        place, position = row * memory.stride + last.target, first + row
        sums = memory.values[place : place + last.units]
        outputs = memory.deltas[place : place + last.units]
        log_total = layers.answer(memory.loss, sums, outputs)
        if len(work.answers):
            for unit in range(last.units):
                work.answers[position, unit] = outputs[unit]
        if len(work.targets):
            wanted = work.targets[work.order[position]]
            loss, right = layers.judge(
                memory.loss, sums, outputs, wanted, rule.smoothing, log_total
            )
            weight = wanted[1] if memory.loss == SOFTMAX and len(wanted) > 1 else np.float32(1)
            work.marks[position, 0], work.marks[position, 1] = loss * weight, right
            for unit in range(last.units):
                outputs[unit] *= share * weight


@called
def _backward(memory: Memory, part: int, rows: int, scratch: Scratch) -> None:
    start, partial = part * memory.slice_rows * memory.stride, part * memory.partial_size
    stop = start + rows * memory.stride
    _clear(memory.partials, partial, partial + memory.partial_size)
    for index in range(len(memory.layers) - 1, -1, -1):
        layer = memory.layers[index]
        if layer.channels:
            for example in range(start, stop, memory.stride):
                if index:
                    _clear(memory.deltas, example + layer.source, example + layer.source_end)
                layers.add_gradient(memory, layer, example, partial, scratch, index > 0)
            continue
        if index < len(memory.layers) - 1:
            for example in range(start, stop, memory.stride):
                layers.apply_slope(memory, layer, example)
        if index:
            layers.pass_back(memory, layer, start, rows)


@called
def _update(
    memory: Memory,
    task: int,
    rows: int,
    gradient: Floats,
    rule: UpdateRule,
    rate: float,
    corrections: tuple[float, float],
) -> None:
    block = memory.blocks[task]
    layer = memory.layers[block.layer]
    if layer.channels:
        layers.filter_gradient(memory, layer, block, rows, gradient)
    else:
        layers.dense_gradient(memory, layer, block, rows, gradient)
    for panel in range(block.panels):
        descend(memory, block, panel, gradient, rule, rate, corrections)
        if block.layer:
            reflect(memory, layer, block, panel)


@inlined
def _guard(memory: Memory, work: Work) -> None:
    """The indices that come with the work. Every thread sees a fault before any takes a task."""
    labelled, classes = memory.loss == SOFTMAX and len(work.targets) > 0, memory.layers[-1].units
    for row in work.order:
        if not 0 <= row < len(work.inputs):
            raise ValueError("the order names a row that the network was not given")
        if labelled and not 0 <= work.targets[row, 0] < classes:
            raise ValueError("a label names a class that the network does not have")


@kernel(allocates=False)
def run_batches(
    memory: Memory, work: Work, rule: UpdateRule, board: Integers, scratch: Scratch, seat: float
) -> None:
    """`board` starts as zeros. `seat`, from 0 up to 1, is where this thread's share begins."""
    _guard(memory, work)
    learning, blocks = len(work.rates) > 0, len(memory.blocks)
    slices, due = -(-memory.batch // memory.slice_rows), 0
    for step, first in enumerate(range(0, len(work.order), memory.batch)):
        rows, done = min(memory.batch, len(work.order) - first), 0
        for turn in range(slices):
            part = (turn + int(seat * slices)) % slices
            if not claim(board, part, 2 * step + 1):
                continue
            done += 1
            low, high = part * memory.slice_rows, min(rows, (part + 1) * memory.slice_rows)
            if low < high:
                order = work.order[first + low : first + high]
                _forward(memory, work.inputs, order, low * memory.stride)
                _score(memory, work, rule, first, part, rows)
                if learning:
                    _backward(memory, part, high - low, scratch)
        due += slices
        finish(board, done, due)
        if not learning:
            continue
        corrections, done = adam_corrections(rule, work.steps_before + step + 1), 0
        for turn in range(blocks):
            task = (turn + int(seat * blocks)) % blocks
            if claim(board, task, 2 * step + 2):
                _update(memory, task, rows, scratch.gradient, rule, work.rates[step], corrections)
                done += 1
        due += blocks
        finish(board, done, due)


@kernel(allocates=False)
def reflect_all(memory: Memory) -> None:
    for block in memory.blocks:
        for panel in range(block.panels if block.layer else 0):
            reflect(memory, memory.layers[block.layer], block, panel)


@kernel(allocates=False)
def mean_marks(marks: Floats) -> tuple[float, float]:
    loss = right = 0.0
    for row in range(len(marks)):
        loss += marks[row, 0]
        right += marks[row, 1]
    return loss / len(marks), right / len(marks)
