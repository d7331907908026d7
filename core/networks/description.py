"""A network as people write it, and the conventions under which it is read."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from core.base.values import Name, Strict
from core.exact.firing import BiasSign, OnZero
from core.exact.reader import Exact

MAX_UNITS = 100_000
MAX_LINKS = 1_500_000
MAX_DELAY = 1000

Activation = Literal["step", "sign", "sigmoid", "tanh", "relu", "linear"]


class NetworkConventions(Strict):
    activation: Activation = "step"
    """For units that name none. `step` gives 0 or 1, and `sign` gives −1 or 1."""
    bias: BiasSign = "subtracted"
    """`subtracted` weighs a constant input a0 = −1, so that a bias is a threshold."""
    on_zero: Literal[OnZero, "keeps"] = "fires"
    """What a step or sign unit does at a net input of zero. `keeps` its state needs a state."""


class NetworkUnit(Strict):
    name: Name
    bias: Exact | None = None
    """Left out, the unit has no bias, and backpropagation gives it none."""
    activation: Activation | None = None


class NetworkLink(Strict):
    model_config = ConfigDict(serialize_by_alias=True)

    source: Name = Field(alias="from")
    to: Name
    weight: Exact
    delay: int = Field(default=0, ge=0, le=MAX_DELAY)
    """The link carries its source's value of this many steps ago."""


class NetworkLayer(Strict):
    weights: list[list[Exact]] | None = None
    """A row for each unit, and a column for each unit of the layer before (or each input)."""
    recurrent: list[list[Exact]] | None = None
    """A row for each unit, and a column for each unit of this layer as it was a step ago."""
    biases: list[Exact] | None = None
    activation: Activation | None = None
    names: list[Name] | None = None
    """By default h1, h2, … (h1_1, h2_1, … with several hidden layers), and last y or y1, y2, …"""


class Network(Strict):
    """Named units and links, layers of weight matrices, or both."""

    inputs: (
        Annotated[list[Name], Field(max_length=MAX_UNITS)]
        | Annotated[int, Field(ge=0, le=MAX_UNITS)]
        | None
    ) = None
    """Their names, or their number for x1, x2, …; by default as many as the first layer takes."""
    layers: list[NetworkLayer] = Field(default=[], max_length=MAX_UNITS)
    units: list[NetworkUnit] = Field(default=[], max_length=MAX_UNITS)
    links: list[NetworkLink] = Field(default=[], max_length=MAX_LINKS)
    outputs: list[Name] | None = Field(default=None, min_length=1, max_length=MAX_UNITS)
    """By default the last layer; with `units`, those that feed no other, or else all."""


def link(source: str, to: str, weight: object, delay: int = 0) -> NetworkLink:
    return NetworkLink.model_validate({"from": source, "to": to, "weight": weight, "delay": delay})


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
