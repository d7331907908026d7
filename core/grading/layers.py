"""A student's layers of weights."""

from collections.abc import Sequence
from fractions import Fraction

from core.base.errors import Refusal
from core.grading import reading
from core.networks.circuit import Circuit
from core.networks.description import Activation, Network, NetworkConventions, NetworkLayer
from core.networks.wiring import wire
from linsep.codec import Json

BIAS_NAMES = ("biases", "bias", "thresholds", "threshold")


def read_layers(answer: Json, count: int | None = None) -> list[Json]:
    answer = reading.structure(answer)
    if isinstance(answer, dict) and "layers" not in map(str.casefold, answer):
        answer = [answer]
    if not isinstance(answer, list):
        answer = reading.fields(answer, "", ["layers"])["layers"]
    return reading.items(answer, "layers", count)


def read_biases(layer: dict[str, Json], field: str, units: int, sign: str) -> list[Fraction]:
    """As biases under the convention `sign`, even if they were given as thresholds."""
    if len(given := [name for name in BIAS_NAMES if name in layer]) != 1:
        raise Refusal("give `biases` or `thresholds`, one for each unit", field)
    values = reading.vector(layer[given[0]], f"{field}.{given[0]}", units)
    is_opposite = given[0].startswith("threshold") and sign == "added"
    return [-value for value in values] if is_opposite else values


def read_circuit(
    answer: Json,
    shape: Sequence[int],
    conventions: NetworkConventions,
    activations: Sequence[Activation] | None = None,
    *,
    recurrent: bool = False,
) -> Circuit:
    """With `recurrent`, the first layer also sees itself as it was a step ago."""
    layers = []
    for depth, given in enumerate(read_layers(answer, len(shape) - 1)):
        field, width, loops = f"layers[{depth}]", shape[depth + 1], recurrent and not depth
        layer = reading.fields(given, field, ["weights", *["recurrent"] * loops], BIAS_NAMES)
        weights = reading.matrix(layer["weights"], f"{field}.weights", width, shape[depth])
        back = loops and reading.matrix(layer["recurrent"], f"{field}.recurrent", width, width)
        layers.append(
            NetworkLayer(
                weights=weights,
                recurrent=back or None,
                biases=read_biases(layer, field, width, conventions.bias),
                activation=activations[depth] if activations else None,
            )
        )
    return wire(Network(layers=layers), conventions, "")
