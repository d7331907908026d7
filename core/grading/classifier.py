"""The classes that layers of exact weights give to rows.

Doubles settle most rows, with a proven bound on their error. A row on which a step unit or the
choice of output is too close to call is worked out again in integers. Only what follows a hidden
sigmoid or tanh stays rounded, since it has no exact value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.errors import Refusal
from core.exact.integers import Integers, dot, integers
from core.exact.rational_rows import Doubles, RationalRows, whole_rows
from core.exact.rationals import OVERFLOW, common_denominator, to_float
from core.networks.circuit import LOW, ROUNDED, activate
from core.networks.description import Activation

Classes = NDArray[np.intp]
_CELLS_AT_ONCE = 2_000_000
_EXACT_PRODUCTS_AT_ONCE = 200_000
_UNDERFLOW = 2.0**-1000


@dataclass(frozen=True, eq=False)
class Layer:
    exact: list[list[Fraction]]
    """Each unit's weights, and last what is added to their sum."""
    rounded: Doubles
    activation: Activation

    @classmethod
    def of(cls, exact: list[list[Fraction]], activation: Activation, field: str) -> "Layer":
        return cls(
            exact, np.array([[to_float(w, field) for w in row] for row in exact]), activation
        )

    @cached_property
    def whole(self) -> Integers:
        """Takes a row of integers, its denominator last, to the net inputs in the same form."""
        scale = common_denominator(chain(*self.exact))
        rows = [[w.numerator * (scale // w.denominator) for w in row] for row in self.exact]
        return integers([*rows, [0] * (len(rows[0]) - 1) + [scale]]).T


def classify(
    layers: Sequence[Layer],
    on_zero: str,
    rows: Doubles,
    exact_rows: Callable[[], RationalRows],
    report: Callable[[], None],
) -> Classes:
    """One output fires for class 1. Of several, the first with the greatest net input wins."""
    classes, unsure = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.bool_)
    block = 1 + _CELLS_AT_ONCE // max(max(layer.rounded.shape) for layer in layers)
    for start in range(0, len(rows), block):
        report()
        some = slice(start, start + block)
        classes[some], unsure[some] = _in_doubles(layers, on_zero, rows[some])
    if len(close := np.flatnonzero(unsure)):
        points = exact_rows()
        block = 1 + _EXACT_PRODUCTS_AT_ONCE // sum(layer.rounded.size for layer in layers)
        for start in range(0, len(close), block):
            report()
            chosen = close[start : start + block]
            classes[chosen] = _exactly(layers, on_zero, whole_rows(points, chosen))
    return classes


def _in_doubles(
    layers: Sequence[Layer], on_zero: str, values: Doubles, *, bounded: bool = True
) -> tuple[Classes, NDArray[np.bool_]]:
    """The classes, and the rows that exact arithmetic might decide otherwise.

    As in `net_bounds`, rounding n terms and summing them errs by under (n + 3) · 2^-51 of their
    sizes. The errors of a layer's inputs add to that, times the sizes of the weights.
    """
    values = values.astype(np.float64, copy=False)
    errors: Any = 0.0
    unsure = np.zeros(len(values), np.bool_)
    with np.errstate(all="ignore"):
        for layer in layers:
            weights, offsets = layer.rounded[:, :-1], layer.rounded[:, -1]
            nets = values @ weights.T + offsets
            overflows = ~np.isfinite(nets).all(axis=1)
            if bounded:
                share = (weights.shape[1] + 3) * 2.0**-51
                slack = share * np.abs(values) + (1 + share) * errors + _UNDERFLOW
                errors = slack @ (np.abs(weights) + _UNDERFLOW / share).T
                errors += share * np.abs(offsets) + _UNDERFLOW
                unsure |= overflows | ~np.isfinite(errors).all(axis=1)
            elif (overflows & ~unsure).any():
                raise Refusal(f"{OVERFLOW}; scale the weights down")
            if layer is layers[-1]:
                break
            if bounded and layer.activation in LOW:
                unsure |= (np.abs(nets) <= errors).any(axis=1)
                errors = 0.0
            bounded &= layer.activation not in ROUNDED
            values = activate(layer.activation, nets, on_zero)
        if bounded and nets.shape[1] == 1:
            unsure |= np.abs(nets[:, 0]) <= errors[:, 0]
        elif bounded:
            unsure |= (nets + errors >= (nets - errors).max(axis=1, keepdims=True)).sum(axis=1) > 1
        return _winners(nets, on_zero), unsure


def _exactly(layers: Sequence[Layer], on_zero: str, rows: Integers) -> Classes:
    """Of rows of integers, each with its denominator last."""
    for depth, layer in enumerate(layers[:-1]):
        rows = dot(rows, layer.whole)
        if layer.activation in ROUNDED:
            nets = [[to_float(Fraction(n, row[-1])) for n in row[:-1]] for row in rows.tolist()]
            values = activate(layer.activation, np.array(nets), on_zero)
            return _in_doubles(layers[depth + 1 :], on_zero, values, bounded=False)[0]
        rows[:, :-1] = activate(layer.activation, rows[:, :-1], on_zero)
        if layer.activation in LOW:
            rows[:, -1] = 1
    return _winners(dot(rows, layers[-1].whole)[:, :-1], on_zero)


def _winners(nets: NDArray[Any], on_zero: str) -> Classes:
    return nets.argmax(axis=1) if nets.shape[1] > 1 else activate("step", nets[:, 0], on_zero)
