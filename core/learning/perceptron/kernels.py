"""The perceptron's passes over the training rows, in calls that can be broken off and resumed.

Large data is limited by the speed of memory, so the weights that a pass ends with are judged
during the next one, while each row is in the cache anyway. A last pass only judges.

`weights` has a `padded` row of doubles for each unit. The inputs are float32, widened as they are
read, and followed by the bias's input of 1.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import called, inlined, kernel
from core.compiled.intrinsics import prefetch
from core.compiled.vectors import load, load_doubles, load_tail, multiply_add, store, total

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
SIMD_WIDTH = 16


def padded(width: int) -> int:
    """The room for a unit's weights, whose bias follows them."""
    return (width // SIMD_WIDTH + 1) * SIMD_WIDTH


@inlined
def net_input_pair(
    weights: Floats, at: int, other: int, inputs: Floats, row: int
) -> tuple[float, float]:
    """w·x + b for the weights that start at each of two flat positions, reading the row once.

    Training and prediction share it, so that they round alike.
    """
    width = inputs.shape[1]
    start, full = row * width, width & -SIMD_WIDTH
    values = load_tail(inputs, start + full, width - full, SIMD_WIDTH)
    first = load(weights, at + full, SIMD_WIDTH) * values
    second = load(weights, other + full, SIMD_WIDTH) * values
    for column in range(0, full, SIMD_WIDTH):
        values = load_doubles(inputs, start + column, SIMD_WIDTH)
        first = multiply_add(load(weights, at + column, SIMD_WIDTH), values, first)
        second = multiply_add(load(weights, other + column, SIMD_WIDTH), values, second)
    return total(first), total(second)


@inlined
def net_input(weights: Floats, at: int, inputs: Floats, row: int) -> float:
    """The compiler drops the unused half of the pair."""
    return net_input_pair(weights, at, at, inputs, row)[0]


@inlined
def add_row(weights: Floats, at: int, inputs: Floats, row: int, step: float) -> None:
    """w ← w + step·x, where the bias has the input 1."""
    width = inputs.shape[1]
    start, full = row * width, width & -SIMD_WIDTH
    for column in range(0, full, SIMD_WIDTH):
        moved = load_doubles(inputs, start + column, SIMD_WIDTH) * step + load(
            weights, at + column, SIMD_WIDTH
        )
        store(weights, at + column, moved)
    moved = load_tail(inputs, start + full, width - full, SIMD_WIDTH) * step + load(
        weights, at + full, SIMD_WIDTH
    )
    store(weights, at + full, moved)


@inlined
def net_inputs(weights: Floats, at: int, inputs: Floats, row: int, nets: Floats) -> None:
    for unit in range(len(nets)):
        nets[unit] = net_input(weights, at + unit * weights.shape[-1], inputs, row)


@inlined
def strongest(nets: Floats) -> int:
    """The unit with the largest net input; of equals, the first."""
    best = 0
    for unit in range(1, len(nets)):
        if nets[unit] > nets[best]:
            best = unit
    return best


@inlined
def wanted(targets: Integers, row: int, unit: int, units: int) -> int:
    """The unit's desired output. `targets` has a column for each unit, or one of classes."""
    return int(targets[row, unit] if targets.shape[1] == units else targets[row, 0] == unit)


@inlined
def is_wrong(nets: Floats, targets: Integers, row: int) -> bool:
    if targets.shape[1] != len(nets):
        return bool(strongest(nets) != targets[row, 0])
    wrong = False
    for unit in range(len(nets)):
        wrong |= (nets[unit] >= 0) != targets[row, unit]
    return wrong


@called
def sigmoid_loss(net: float, target: int, squared: bool) -> float:
    """½(y − h)², or the cross-entropy in a form that cannot overflow."""
    if squared:
        return 0.5 * (target - 1 / (1 + math.exp(-net))) ** 2
    return max(net, 0.0) - net * target + math.log1p(math.exp(-abs(net)))


@called
def sigmoid_descent(net: float, target: int, squared: bool) -> float:
    """Minus the derivative of `sigmoid_loss` by the net input."""
    output = 1 / (1 + math.exp(-net))
    return (target - output) * (output * (1 - output) if squared else 1.0)


@kernel(allocates=False)
def all_net_inputs(weights: Floats, inputs: Floats, nets: Floats) -> None:
    for row in range(len(inputs)):
        net_inputs(weights, 0, inputs, row, nets[row])


STATE = np.dtype(
    [
        # The rule, which does not change.
        ("sigmoid", bool),
        ("squared", bool),
        ("joint", bool),
        ("shuffle", bool),
        ("judge", bool),
        ("epochs", np.int64),
        ("patience", np.int64),
        ("rate", np.float64),
        ("decay", np.float64),
        ("min_rate", np.float64),
        ("random", np.uint64),
        # Progress, from zero.
        ("learned", np.int64),
        ("judged", np.int64),
        ("position", np.int64),
        ("unchanged", np.int64),
        ("best", np.int64),
        ("updates", np.int64),
        ("stop", np.int64),
        ("done", bool),
    ],
    align=True,
)
RUNNING, CONVERGED, OUT_OF_EPOCHS, ERROR_UNCHANGED, RATE_DECAYED = range(5)

PLANES = 5
CURRENT, LAG, LAST, AVERAGED, POCKET = range(PLANES)
"""Sets of weights. LAG sums each change times the rows seen before it, so that the mean of the
weights after each of t rows is CURRENT − LAG/t. The other three stand as of a pass's end."""

LOG_COLUMNS = 5
RATE, UPDATES, ERRORS, LOSS, COST = range(LOG_COLUMNS)
"""COST is the errors, each counted by the weight of its row's class."""

_ROWS_AHEAD = 12
_CACHED_FLOATS = 65_536
_MOST_FLOATS_AHEAD = 256
_SAME_LOSS = 1e-6
State = np.void


@called
def _shuffle(order: Integers, state: State) -> None:
    """Fisher and Yates's shuffle, on SplitMix64."""
    counter = state["random"]
    for last in range(len(order) - 1, 0, -1):
        counter += np.uint64(0x9E3779B97F4A7C15)
        bits = (counter ^ counter >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        other = (bits >> np.uint64(32)) * np.uint64(last + 1) >> np.uint64(32)
        order[np.uint64(last)], order[other] = order[other], order[np.uint64(last)]
    state["random"] = counter


@inlined
def _nudge(weights: Floats, unit: int, inputs: Floats, row: int, step: float, seen: int) -> None:
    _, units, stride = weights.shape
    add_row(weights, (CURRENT * units + unit) * stride, inputs, row, step)
    add_row(weights, (LAG * units + unit) * stride, inputs, row, step * seen)


@inlined
def _fetch_ahead(inputs: Floats, targets: Integers, order: Integers, position: int) -> None:
    """Without this, each row of a large shuffled table waits for main memory."""
    rows, width = inputs.shape
    if rows * width > _CACHED_FLOATS and position + _ROWS_AHEAD < rows:
        row = int(order[position + _ROWS_AHEAD])
        prefetch(targets, row * targets.shape[1])
        for offset in range(0, min(width, _MOST_FLOATS_AHEAD) + SIMD_WIDTH, SIMD_WIDTH):
            prefetch(inputs, row * width + offset)


@called
def _sweep_one_step_unit(
    inputs: Floats,
    targets: Integers,
    costs: Floats,
    order: Integers,
    end: int,
    weights: Floats,
    state: State,
    rate: float,
) -> tuple[int, int, float, float]:
    """`_sweep_layer` for the commonest case, without its loops over units."""
    learns, judges = state["stop"] == RUNNING, state["judge"] and state["learned"] > 0
    seen, last, updates, errors = state["learned"] * len(order), LAST * weights.shape[2], 0, 0
    missed = 0
    for position in range(state["position"], end):
        _fetch_ahead(inputs, targets, order, position)
        row = int(np.uint32(order[np.uint64(position)]))
        target = targets[row, 0]
        if judges:
            net, judged = net_input_pair(weights, 0, last, inputs, row)
            errors += (judged >= 0) != target
            missed += (judged < 0) & (target == 1)
        else:
            net = net_input(weights, 0, inputs, row)
        if learns and (net >= 0) != target:
            _nudge(
                weights, 0, inputs, row, rate * costs[target] * (2 * target - 1), seen + position
            )
            updates += 1
    return updates, errors, 0.0, costs[0] * (errors - missed) + costs[1] * missed


@called
def _sweep_layer(
    inputs: Floats,
    targets: Integers,
    costs: Floats,
    order: Integers,
    end: int,
    weights: Floats,
    nets: Floats,
    state: State,
    rate: float,
) -> tuple[int, int, float, float]:
    """Go on with the pass up to `end`. Gives its updates, and LAST's errors, loss and cost."""
    learns, judges = state["stop"] == RUNNING, state["judge"] and state["learned"] > 0
    units, updates, errors, loss, cost = len(nets), 0, 0, 0.0, 0.0
    for position in range(state["position"], end):
        _fetch_ahead(inputs, targets, order, position)
        row = int(order[position])
        weight = costs[targets[row, 0]]
        if judges:
            net_inputs(weights, LAST * units * weights.shape[2], inputs, row, nets)
            wrong = is_wrong(nets, targets, row)
            errors, cost = errors + wrong, cost + wrong * weight
            for unit in range(units if state["sigmoid"] else 0):
                target = wanted(targets, row, unit, units)
                loss += weight * sigmoid_loss(nets[unit], target, state["squared"])
        if learns:
            net_inputs(weights, 0, inputs, row, nets)
            chosen, moved = strongest(nets), False
            for unit in range(units):
                target = wanted(targets, row, unit, units)
                if state["sigmoid"]:
                    error = sigmoid_descent(nets[unit], target, state["squared"])
                else:
                    error = float(target - (unit == chosen if state["joint"] else nets[unit] >= 0))
                if error != 0:
                    seen = state["learned"] * len(order) + position
                    _nudge(weights, unit, inputs, row, rate * weight * error, seen)
                    moved = True
            updates += moved
    return updates, errors, loss, cost


@called
def _close_epoch(weights: Floats, state: State, log: Floats) -> None:
    """The weights in LAST have been judged: pocket them if they are the best, and maybe stop."""
    epoch = state["judged"]
    state["judged"] += 1
    state["updates"] += int(log[epoch, UPDATES])
    if epoch == 0 or log[epoch, COST] < log[state["best"], COST]:
        state["best"] = epoch
        for unit in range(weights.shape[1]):
            for column in range(weights.shape[2]):
                weights[POCKET, unit, column] = weights[LAST, unit, column]
    if epoch > 0 and state["patience"] > 0:
        measure = LOSS if state["sigmoid"] else ERRORS
        same = abs(log[epoch, measure] - log[epoch - 1, measure]) < _SAME_LOSS
        state["unchanged"] = state["unchanged"] + 1 if same else 0
        # With no error left, the next pass is the clean one that shows convergence.
        solved = not state["sigmoid"] and log[epoch, ERRORS] == 0
        if state["unchanged"] >= state["patience"] and not solved:
            state["stop"] = ERROR_UNCHANGED
    state["done"] = state["stop"] != RUNNING


@called
def _end_pass(rows: int, weights: Floats, state: State, log: Floats) -> None:
    state["position"] = 0
    if state["learned"] > 0:
        _close_epoch(weights, state, log)
    if state["done"]:
        return
    state["learned"] += 1
    epochs = state["learned"]
    for unit in range(weights.shape[1]):
        for column in range(weights.shape[2]):
            current, lag = weights[CURRENT, unit, column], weights[LAG, unit, column]
            weights[LAST, unit, column] = current
            weights[AVERAGED, unit, column] = current - lag / (epochs * rows)
    if not state["sigmoid"] and log[epochs - 1, UPDATES] == 0:
        state["stop"] = CONVERGED
        _close_epoch(weights, state, log)
    elif epochs == state["epochs"]:
        state["stop"] = OUT_OF_EPOCHS
    elif state["rate"] / (1 + state["decay"] * epochs) < state["min_rate"]:
        state["stop"] = RATE_DECAYED


@kernel(allocates=False)
def advance(
    inputs: Floats,
    targets: Integers,
    costs: Floats,
    order: Integers,
    weights: Floats,
    nets: Floats,
    states: NDArray[State],
    log: Floats,
    budget: int,
) -> tuple[bool, int, int, int, int]:
    """Visit up to `budget` rows. Gives whether it is over, the epochs judged, why it stops, the
    updates in those epochs, and the epoch, from 0, whose weights are in the pocket.

    `weights` is (PLANES, units, padded), `log` is (epochs + 1, LOG_COLUMNS), and both start
    at zero, but for any CURRENT to go on from. `costs` has each class's weight, `order` is a
    permutation of the rows, and `nets` has room for each unit.
    """
    state, rows = states[0], len(inputs)
    while budget > 0 and not state["done"]:
        epoch = state["learned"]
        rate = state["rate"] / (1 + state["decay"] * epoch)
        if state["shuffle"] and state["position"] == 0 and state["stop"] == RUNNING:
            _shuffle(order, state)
        end = min(rows, state["position"] + budget)
        if len(nets) == 1 and not state["sigmoid"]:
            counted = _sweep_one_step_unit(inputs, targets, costs, order, end, weights, state, rate)
        else:
            counted = _sweep_layer(inputs, targets, costs, order, end, weights, nets, state, rate)
        budget, state["position"] = budget - (end - state["position"]), end
        log[epoch, RATE] = rate
        log[epoch, UPDATES] += counted[0]
        if epoch > 0:
            log[epoch - 1, ERRORS] += counted[1]
            log[epoch - 1, LOSS] += counted[2] / rows
            log[epoch - 1, COST] += counted[3]
        if end == rows:
            _end_pass(rows, weights, state, log)
    return state["done"], state["judged"], state["stop"], state["updates"], state["best"]
