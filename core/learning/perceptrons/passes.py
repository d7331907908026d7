"""The perceptron's passes over the training rows, in calls that can be broken off and resumed.

Large data is limited by the speed of memory, so the weights that a pass ends with are judged
during the next one, while each row is in the cache anyway. A last pass only judges.
"""

import numpy as np
from numpy.typing import NDArray

from core.jit import helper, kernel
from core.learning.perceptrons.memory import prefetch
from core.learning.perceptrons.units import (
    Floats,
    Integers,
    is_wrong,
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

_ROWS_AHEAD = 6
_FLOATS_IN_A_LINE = 16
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
        order[last], order[other] = order[other], order[last]
    state["random"] = counter


@helper(_nrt=False, fastmath={"contract"})
def _nudge(weights: Floats, unit: int, inputs: Floats, row: int, step: float, seen: int) -> None:
    """w ← w + step·x, where the bias has the input 1."""
    width, late = inputs.shape[1], step * seen
    current, lag = weights[CURRENT, unit], weights[LAG, unit]
    for column in range(width):
        current[column] += step * inputs[row, column]
        lag[column] += late * inputs[row, column]
    current[width] += step
    lag[width] += late


@helper(_nrt=False, forceinline=True)
def _learn(
    inputs: Floats,
    targets: Integers,
    row: int,
    weights: Floats,
    nets: Floats,
    state: State,
    rate: float,
    seen: int,
) -> bool:
    """Apply the rule to one row, and say whether it moved any weight."""
    net_inputs(weights[CURRENT], inputs, row, nets)
    if state["joint"]:
        chosen, right = strongest(nets), targets[row, 0]
        if chosen != right:
            _nudge(weights, right, inputs, row, rate, seen)
            _nudge(weights, chosen, inputs, row, -rate, seen)
        return bool(chosen != right)
    moved = False
    for unit in range(len(nets)):
        target = wanted(targets, row, unit, len(nets))
        if state["sigmoid"]:
            error = sigmoid_descent(nets[unit], target, state["squared"])
        else:
            error = float(target - (nets[unit] >= 0))
        if error != 0:
            _nudge(weights, unit, inputs, row, rate * error, seen)
            moved = True
    return moved


@helper(_nrt=False)
def _sweep(
    inputs: Floats,
    targets: Integers,
    order: Integers,
    end: int,
    weights: Floats,
    nets: Floats,
    state: State,
    log: Floats,
) -> None:
    """Go on with the pass, up to this position."""
    epoch, (rows, width) = state["learned"], inputs.shape
    learns, judges = state["stop"] == RUNNING, state["judge"] and epoch > 0
    rate, updates, errors, loss = log[epoch, RATE], 0, 0, 0.0
    for position in range(state["position"], end):
        row, coming = (order[position] if learns else position), position + _ROWS_AHEAD
        if coming < rows:
            coming = order[coming] if learns else coming
            prefetch(targets, coming * targets.shape[1])
            for offset in range(0, min(width, _MOST_FLOATS_AHEAD), _FLOATS_IN_A_LINE):
                prefetch(inputs, coming * width + offset)
        if judges:
            net_inputs(weights[LAST], inputs, row, nets)
            errors += is_wrong(nets, targets, row)
            for unit in range(len(nets) if state["sigmoid"] else 0):
                target = wanted(targets, row, unit, len(nets))
                loss += sigmoid_loss(nets[unit], target, state["squared"])
        if learns:
            seen = epoch * rows + position
            updates += _learn(inputs, targets, row, weights, nets, state, rate, seen)
    state["position"] = end
    log[epoch, UPDATES] += updates
    if judges:
        log[epoch - 1, ERRORS] += errors
        log[epoch - 1, LOSS] += loss / rows


@helper(_nrt=False)
def _close_epoch(weights: Floats, state: State, log: Floats) -> None:
    """The weights in LAST have been judged: pocket them if they are the best, and maybe stop."""
    epoch = state["judged"]
    state["judged"] += 1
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
) -> tuple[bool, int, int]:
    """Visit up to `budget` rows. Gives whether it is over, the epochs judged, and why it stops.

    `weights` is (PLANES, units, inputs + 1), `log` is (epochs + 1, LOG_COLUMNS), and both start
    at zero. `order` is a permutation of the rows, and `nets` has room for each unit.
    """
    state, rows = states[0], len(inputs)
    while budget > 0 and not state["done"]:
        if state["position"] == 0 and state["stop"] == RUNNING:
            log[state["learned"], RATE] = state["rate"] / (1 + state["decay"] * state["learned"])
            if state["shuffle"]:
                _shuffle(order, state)
        end = min(rows, state["position"] + budget)
        budget -= end - state["position"]
        _sweep(inputs, targets, order, end, weights, nets, state, log)
        if end == rows:
            _end_pass(rows, weights, state, log)
    return state["done"], state["judged"], state["stop"]
