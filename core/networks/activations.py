"""The activation functions g, each beside its derivative."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.exact.firing import comparison_of, fires
from core.networks.description import Activation

LOW: dict[Activation, int] = {"step": 0, "sign": -1}
"""What the two-valued units give when they are silent. Both fire with 1."""
ROUNDED: tuple[Activation, ...] = ("sigmoid", "tanh")


class Curve(NamedTuple):
    of: Callable[[float], float]
    of_array: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    slope: Callable[[float], float]
    """g′ at a net input."""


def sigmoid(net: float) -> float:
    small = math.exp(-abs(net))
    return (1 if net >= 0 else small) / (1 + small)


def _sigmoids(nets: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(1 / (1 + np.exp(np.minimum(-nets, 709.0))))


CURVES: dict[Activation, Curve] = {
    "sigmoid": Curve(sigmoid, _sigmoids, lambda net: sigmoid(net) * sigmoid(-net)),
    "tanh": Curve(math.tanh, np.tanh, lambda net: 1 - math.tanh(net) ** 2),
    "relu": Curve(lambda net: max(0.0, net), lambda nets: nets.clip(0), lambda net: float(net > 0)),
    "linear": Curve(lambda net: net, lambda nets: nets, lambda _: 1.0),
}


def activate(activation: Activation, nets: NDArray[Any], on_zero: str) -> NDArray[Any]:
    """A unit's outputs at an array of net inputs."""
    if activation in LOW:
        return np.where(fires(nets, comparison_of(on_zero)), 1, LOW[activation])
    return CURVES[activation].of_array(nets)
