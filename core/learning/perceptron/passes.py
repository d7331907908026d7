"""The perceptron's passes over the training rows, in calls that can be broken off and resumed.

Large data is limited by the speed of memory, so the weights that a pass ends with are judged
during the next one, while each row is in the cache anyway. A last pass only judges.
"""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel
from core.learning.perceptron.lanes import LANES, prefetch
from core.learning.perceptron.units import (
    Floats,
    Integers,
    add_row,
    is_wrong,
    net_input,
    net_input_pair,
    net_inputs,
    sigmoid_descent,
    sigmoid_loss,
    strongest,
    wanted,
)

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

LOG_COLUMNS = 4
RATE, UPDATES, ERRORS, LOSS = range(LOG_COLUMNS)

_ROWS_AHEAD = 12
_CACHED_FLOATS = 65_536
_MOST_FLOATS_AHEAD = 256
_SAME_LOSS = 1e-6
State = np.void


@helper(_nrt=False)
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


@helper(_nrt=False, forceinline=True)
def _nudge(weights: Floats, unit: int, inputs: Floats, row: int, step: float, seen: int) -> None:
    _, units, stride = weights.shape
    add_row(weights, (CURRENT * units + unit) * stride, inputs, row, step)
    add_row(weights, (LAG * units + unit) * stride, inputs, row, step * seen)


@helper(_nrt=False, forceinline=True)
def _fetch_ahead(inputs: Floats, targets: Integers, order: Integers, position: int) -> None:
    """Without this, each row of a large shuffled table waits for main memory."""
    rows, width = inputs.shape
    if rows * width > _CACHED_FLOATS and position + _ROWS_AHEAD < rows:
        row = int(order[position + _ROWS_AHEAD])
        prefetch(targets, row * targets.shape[1])
        for offset in range(0, min(width, _MOST_FLOATS_AHEAD) + LANES, LANES):
            prefetch(inputs, row * width + offset)


@helper(_nrt=False)
def _sweep_one_step_unit(
    inputs: Floats,
    targets: Integers,
    order: Integers,
    end: int,
    weights: Floats,
    state: State,
    rate: float,
) -> tuple[int, int, float]:
    """`_sweep_layer` for the commonest case, without its loops over units."""
    learns, judges = state["stop"] == RUNNING, state["judge"] and state["learned"] > 0
    seen, last, updates, errors = state["learned"] * len(order), LAST * weights.shape[2], 0, 0
    for position in range(state["position"], end):
        _fetch_ahead(inputs, targets, order, position)
        row = int(np.uint32(order[np.uint64(position)]))
        target = targets[row, 0]
        if judges:
            net, judged = net_input_pair(weights, 0, last, inputs, row)
            errors += (judged >= 0) != target
        else:
            net = net_input(weights, 0, inputs, row)
        if learns and (net >= 0) != target:
            _nudge(weights, 0, inputs, row, rate * (2 * target - 1), seen + position)
            updates += 1
    return updates, errors, 0.0


@helper(_nrt=False)
def _sweep_layer(
    inputs: Floats,
    targets: Integers,
    order: Integers,
    end: int,
    weights: Floats,
    nets: Floats,
    state: State,
    rate: float,
) -> tuple[int, int, float]:
    """Go on with the pass up to `end`. Gives its updates, and the errors and loss of LAST."""
    learns, judges = state["stop"] == RUNNING, state["judge"] and state["learned"] > 0
    units, updates, errors, loss = len(nets), 0, 0, 0.0
    for position in range(state["position"], end):
        _fetch_ahead(inputs, targets, order, position)
        row = int(order[position])
        if judges:
            net_inputs(weights, LAST * units * weights.shape[2], inputs, row, nets)
            errors += is_wrong(nets, targets, row)
            for unit in range(units if state["sigmoid"] else 0):
                target = wanted(targets, row, unit, units)
                loss += sigmoid_loss(nets[unit], target, state["squared"])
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
                    _nudge(weights, unit, inputs, row, rate * error, seen)
                    moved = True
            updates += moved
    return updates, errors, loss


@helper(_nrt=False)
def _close_epoch(weights: Floats, state: State, log: Floats) -> None:
    """The weights in LAST have been judged: pocket them if they are the best, and maybe stop."""
    epoch = state["judged"]
    state["judged"] += 1
    state["updates"] += int(log[epoch, UPDATES])
    if epoch == 0 or log[epoch, ERRORS] < log[state["best"], ERRORS]:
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


@helper(_nrt=False)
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


@kernel(_nrt=False)
def advance(
    inputs: Floats,
    targets: Integers,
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
    at zero. `order` is a permutation of the rows, and `nets` has room for each unit.
    """
    state, rows = states[0], len(inputs)
    while budget > 0 and not state["done"]:
        epoch = state["learned"]
        rate = state["rate"] / (1 + state["decay"] * epoch)
        if state["shuffle"] and state["position"] == 0 and state["stop"] == RUNNING:
            _shuffle(order, state)
        end = min(rows, state["position"] + budget)
        if len(nets) == 1 and not state["sigmoid"]:
            counted = _sweep_one_step_unit(inputs, targets, order, end, weights, state, rate)
        else:
            counted = _sweep_layer(inputs, targets, order, end, weights, nets, state, rate)
        budget, state["position"] = budget - (end - state["position"]), end
        log[epoch, RATE] = rate
        log[epoch, UPDATES] += counted[0]
        if epoch > 0:
            log[epoch - 1, ERRORS] += counted[1]
            log[epoch - 1, LOSS] += counted[2] / rows
        if end == rows:
            _end_pass(rows, weights, state, log)
    return state["done"], state["judged"], state["stop"], state["updates"], state["best"]
