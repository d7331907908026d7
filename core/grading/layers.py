"""A student's layers of weights."""

from collections.abc import Sequence
from fractions import Fraction

from core.base.errors import Refusal
from core.grading import forms, lists, reading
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
        raise Refusal("give `biases` or `thresholds`, one for each unit", f"{field}.biases")
    values = lists.vector(layer[given[0]], f"{field}.{given[0]}", units)
    is_opposite = given[0].startswith("threshold") and sign == "added"
    return [-value for value in values] if is_opposite else values


def read_circuit(
    answer: Json,
    shape: Sequence[int],
    conventions: NetworkConventions,
    activations: Sequence[Activation] | None = None,
    *,
    recurrent: bool = False,
    at_most: bool = False,
) -> Circuit:
    """With `recurrent`, the first layer also sees itself as it was a step ago.

    With `at_most`, hidden layers may be narrower, and a lone feed-forward one may be left out.
    """
    listed = read_layers(answer)
    if at_most and not recurrent and (len(shape), len(listed)) == (3, 1):
        shape, activations = [shape[0], shape[-1]], activations and activations[-1:]
    layers, before = [], shape[0]
    for depth, given in enumerate(reading.items(listed, "layers", len(shape) - 1)):
        field, most, loops = f"layers[{depth}]", shape[depth + 1], recurrent and not depth
        layer = reading.fields(given, field, ["weights", *["recurrent"] * loops], BIAS_NAMES)
        rows = None if at_most and depth + 1 < len(listed) else most
        weights = lists.matrix(layer["weights"], f"{field}.weights", rows, before)
        if not 1 <= (width := len(weights)) <= most:
            raise Refusal(f"has {width} units, and may have 1 to {most}", f"{field}.weights")
        back = loops and lists.matrix(layer["recurrent"], f"{field}.recurrent", width, width)
        layers.append(
            NetworkLayer(
                weights=weights,
                recurrent=back or None,
                biases=read_biases(layer, field, width, conventions.bias),
                activation=activations[depth] if activations else None,
            )
        )
        before = width
    circuit = wire(Network(layers=layers), conventions, "")
    for unit in circuit.units:
        _ = unit.whole  # refuses too many denominators now, while that costs no attempt
    return circuit


def layers_field(
    names: Sequence[list[str]], *, recurrent: bool = False, at_most: bool = False
) -> forms.Layers:
    """What `read_circuit` reads. `names` has the inputs, and then each layer's units."""
    hidden = [forms.Layer(units=n, at_most=at_most, recurrent=recurrent) for n in names[1:-1]]
    layers = [*hidden, forms.Layer(units=names[-1])]
    return forms.Layers(label="Layers", path=["layers"], inputs=names[0], layers=layers)


def shape_in_words(shape: Sequence[int], *, at_most: bool) -> str:
    hidden = " and ".join(f"{'at most ' * at_most}{width}" for width in shape[1:-1]) or "none"
    return f"Inputs: {shape[0]}. Hidden units, by layer: {hidden}. Outputs: {shape[-1]}."
