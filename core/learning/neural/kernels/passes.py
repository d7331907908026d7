"""The loop over batches, which every thread runs.

A batch has two phases. First slices of its examples go forward and backward through the layers.
Then each block of weights gets its gradient over the whole batch, and is changed. No sum depends on
which thread does what, so the result is the same to the last bit on any number of threads.
"""

import numpy as np

from core.compiled.decorators import at, called, inlined, kernel
from core.compiled.vectors import element
from core.learning.neural.kernels import convolution, dense, optimizer, units
from core.learning.neural.kernels.layout import (
    LANES,
    SOFTMAX,
    Floats,
    Integers,
    Memory,
    Rule,
    Scratch,
    Work,
)
from core.learning.neural.kernels.prefetch import fetch_part
from core.learning.neural.kernels.team import claim, finish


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
        fetch_part((inputs, soon * size, LANES, size // LANES + 1, False), 0, 1)
        for line in range(memory.input_lines):
            source = order[row] * size + line * width
            target = start + row * memory.stride + memory.input_start + line * memory.input_line
            for place in range(width):
                memory.values[at(target + place)] = element(inputs, source + place)
    for index in range(len(memory.layers)):
        layer = memory.layers[index]
        if layer.channels:
            for example in range(start, stop, memory.stride):
                convolution.convolve(memory, layer, example)
            continue
        dense.weigh(memory, layer, start, len(order))
        if index < len(memory.layers) - 1:
            for example in range(start, stop, memory.stride):
                units.activate(memory, layer, example)


@called
def _score(memory: Memory, work: Work, rule: Rule, first: int, part: int, rows: int) -> None:
    """Write a slice's answers and marks, and the deltas of its last layer."""
    last, share = memory.layers[-1], np.float32(1 / rows)
    for row in range(part * memory.slice_rows, min(rows, (part + 1) * memory.slice_rows)):
        place, position = row * memory.stride + last.target, first + row
        sums = memory.values[place : place + last.units]
        outputs = memory.deltas[place : place + last.units]
        log_total = units.answer(memory.loss, sums, outputs)
        if len(work.answers):
            for unit in range(last.units):
                work.answers[position, unit] = outputs[unit]
        if len(work.targets):
            wanted = work.targets[work.order[position]]
            loss, right = units.judge(memory.loss, sums, outputs, wanted, rule.smoothing, log_total)
            work.marks[position, 0], work.marks[position, 1] = loss, right
            for unit in range(last.units):
                outputs[unit] *= share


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
                convolution.add_gradient(memory, layer, example, partial, scratch, index > 0)
            continue
        if index < len(memory.layers) - 1:
            for example in range(start, stop, memory.stride):
                units.apply_slope(memory, layer, example)
        if index:
            dense.pass_back(memory, layer, start, rows)


@called
def _update(
    memory: Memory,
    task: int,
    rows: int,
    gradient: Floats,
    rule: Rule,
    rate: float,
    corrections: tuple[float, float],
) -> None:
    block = memory.blocks[task]
    layer = memory.layers[block.layer]
    if layer.channels:
        convolution.block_gradient(memory, layer, block, rows, gradient)
    else:
        dense.block_gradient(memory, layer, block, rows, gradient)
    optimizer.descend(memory, block, gradient, rule, rate, corrections)
    if block.layer:
        optimizer.reflect(memory, layer, block)


@inlined
def _guard(memory: Memory, work: Work) -> None:
    """The indices that come with the work. Every thread sees a fault before any takes a task."""
    labelled, classes = memory.loss == SOFTMAX and len(work.targets) > 0, memory.layers[-1].units
    for row in work.order:
        if not 0 <= row < len(work.inputs):
            raise ValueError("the order names a row that the network was not given")
        if labelled and not 0 <= work.targets[row, 0] < classes:
            raise ValueError("a label names a class that the network does not have")


@kernel(_nrt=False)
def run_batches(
    memory: Memory, work: Work, rule: Rule, board: Integers, scratch: Scratch, seat: float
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
        corrections, done = optimizer.adam_corrections(rule, work.steps_before + step + 1), 0
        for turn in range(blocks):
            task = (turn + int(seat * blocks)) % blocks
            if claim(board, task, 2 * step + 2):
                _update(memory, task, rows, scratch.gradient, rule, work.rates[step], corrections)
                done += 1
        due += blocks
        finish(board, done, due)


@kernel(_nrt=False)
def reflect_all(memory: Memory) -> None:
    for block in memory.blocks:
        if block.layer:
            optimizer.reflect(memory, memory.layers[block.layer], block)


@kernel(_nrt=False)
def mean_marks(marks: Floats) -> tuple[float, float]:
    loss = right = 0.0
    for row in range(len(marks)):
        loss += marks[row, 0]
        right += marks[row, 1]
    return loss / len(marks), right / len(marks)
