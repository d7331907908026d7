"""A stored MLP as a piecewise linear network, in its data's own units.

Every stored number is taken as exactly the binary fraction that it is.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from core.base.artifacts import Artifact
from core.base.errors import Refusal
from core.data.dataset import Values
from core.data.inline import RawRows
from core.data.matching import values_for
from core.learning.model import Model
from core.networks.description import Activation
from core.networks.regions.domain import Subject, plane_subject, scaled_subject
from core.networks.regions.piecewise import INPUTS, Layer, RationalMatrix, smooth
from linsep.codec import Json


def hidden_widths(summary: Mapping[str, Json]) -> list[int]:
    """Raises `Refusal` unless the model has regions."""
    if summary["type"] != "mlp":
        raise Refusal(f"this is a {summary['type']} model; regions are counted for an mlp", "model")
    if (activation := summary["details"]["activation"]) != "relu":
        raise smooth("its activation", activation, "model")
    return [shape[-1] for shape in summary["details"]["layers"][:-1]]


def model_subject(artifact: Artifact, plane: RawRows | None) -> Subject:
    depth = len(hidden_widths(artifact.summary))
    model = Model.from_artifact(artifact)
    layers, encoder = (
        [_layer(model, number, number == depth) for number in range(depth + 1)],
        model.encoder,
    )
    if plane is not None:
        values = values_for(encoder.layout.features, plane, "plane", "refuse")
        return plane_subject(layers, "fires", _inputs(model, values))
    scalings = zip(map(Fraction, encoder.centre), map(Fraction, encoder.scale), strict=True)
    usual = [(centre - scale, centre + scale) for centre, scale in scalings]
    return scaled_subject(layers, "fires", encoder.layout.names(), usual)


def _layer(model: Model, number: int, is_last: bool) -> Layer:
    arrays, targets = model.fitted.arrays, model.target_encoder
    rows = np.c_[arrays[f"weights_{number + 1}"].T, arrays[f"bias_{number + 1}"]].tolist()
    names = [f"h{number + 1}_{unit + 1}" for unit in range(len(rows))]
    if is_last:
        names = _output_names(model, len(rows))
    if is_last and targets.task == "regression":
        for row, centre, scale in zip(rows, targets.centre, targets.scale, strict=True):
            row[:] = [Fraction(weight) * Fraction(scale) for weight in row]
            row[-1] += Fraction(centre)
    whole, common = RationalMatrix.of(rows)
    weights = {INPUTS: RationalMatrix(whole, common)}
    if number:
        biases = np.c_[np.zeros((len(rows), model.encoder.layout.width), whole.dtype), whole[:, -1]]
        weights = {
            INPUTS: RationalMatrix(biases, common),
            number - 1: RationalMatrix(whole[:, :-1], common),
        }
    activation: Activation = "linear" if is_last else "relu"
    return Layer(0 if is_last else number + 1, names, [activation] * len(rows), weights)


def _output_names(model: Model, count: int) -> list[str]:
    """One output for two classes is the second one's."""
    targets = model.target_encoder
    names = targets.classes[0] if targets.task == "classification" else targets.names
    return list(map(str, names[-count:]))


def _inputs(model: Model, values: Values) -> Sequence[Sequence[Fraction]]:
    """Preparing an image is not affine, so the plane goes through the prepared ones."""
    encoder = model.encoder
    if encoder.layout.preprocess:
        return [list(map(Fraction, row)) for row in encoder.encode(values, "plane").tolist()]
    rows = encoder.layout.expand(values)
    rows = np.where(np.isnan(rows), encoder.fill, rows).tolist()
    scalings = list(zip(map(Fraction, encoder.centre), map(Fraction, encoder.scale), strict=True))
    return [
        [
            (Fraction(repr(x)) - centre) / scale
            for x, (centre, scale) in zip(row, scalings, strict=True)
        ]
        for row in rows
    ]
