"""`model`: trained weights, scored by their accuracy on a hidden test set."""

from fractions import Fraction
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Strict
from core.data import source
from core.data.dataset import Dataset
from core.data.source import DatasetSource
from core.exact.firing import CONSTANT_INPUT, comparison_of
from core.exact.rational_rows import RationalRows
from core.exact.rationals import to_float
from core.grading import reading
from core.grading.examples import written_out
from core.grading.layers import BIAS_NAMES, read_biases, read_layers
from core.grading.question import (
    BIAS,
    ZERO,
    FiringConventions,
    Question,
    Share,
    Undecided,
    Verdict,
)
from core.networks.circuit import activate
from core.networks.description import Activation
from core.threshold.proofs import LabelledPoints, wrong_rows
from linsep.codec import Json

Doubles = NDArray[np.float64]
_CELLS_AT_ONCE = 2_000_000


class AccuracyBand(Strict):
    accuracy: Share
    credit: Share
    """For at least this accuracy."""


class _Layer(NamedTuple):
    exact: list[list[Fraction]]
    """Each unit's weights, and last what is added to their sum."""
    rounded: Doubles
    activation: Activation


class ModelQuestion(Question):
    """A perceptron or a layered network that the student has trained."""

    answer_format = (
        '{"weights": […], "bias": b}, or {"layers": [{"weights": [a row for each unit], '
        '"biases": […], "activation": "relu"}, …]}. One output fires for the second class; of '
        "several, the greatest names the class"
    )
    public = ("dataset", "bands", "max_hidden_layers", "max_weights", "conventions")
    alternatives = {"on_zero": ZERO, "bias": BIAS}
    takes_long_answers = True

    type: Literal["model"]
    test: DatasetSource
    """Secret."""
    dataset: DatasetSource | None = None
    """A small training set to show."""
    bands: list[AccuracyBand] = Field(min_length=1, max_length=100)
    max_hidden_layers: int = Field(8, ge=0, le=32)
    max_weights: int = Field(400_000, ge=1)
    conventions: FiringConventions = FiringConventions()

    def settle(self, context: Context) -> Self:
        test = source.load(self.test, context, "test")
        has_categories = any(len(f.categories or ()) > 2 for f in test.features)
        if len(test.target.classes) < 2 or has_categories or np.isnan(test.values).any():
            raise Refusal("needs two classes or more, and a number in every cell", "test")
        if max(band.credit for band in self.bands) != 1:
            raise Refusal("one band should have the credit 1", "bands")
        if self.dataset is None:
            return self
        return self.changed(dataset=written_out(self.dataset, context, exact=True))

    def statement(self, context: Context) -> dict[str, Json]:
        test = source.describe(self.test, context, "test")
        about = {"features": [f.name for f in test.features], "classes": list(test.classes)}
        return super().statement(context) | about

    def solve(self, context: Context) -> Json:
        return None

    def judge(self, answer: Json, context: Context) -> Verdict:
        try:
            test = source.load(self.test, context, "test")
        except Refusal:
            raise Undecided("the test set is no longer stored") from None
        layers = self._read(answer, test)
        if (size := sum(layer.rounded.size for layer in layers)) > self.max_weights:
            return Verdict(Fraction(0), f"It has {size} weights; {self.max_weights} are allowed.")
        right, block = 0, 1 + _CELLS_AT_ONCE // max(max(layer.rounded.shape) for layer in layers)
        for start in range(0, len(test), block):
            context.report()
            some = test.take(slice(start, start + block))
            right += len(some) - self._mistakes(layers, some)
        accuracy = Fraction(right, len(test))
        credits = [band.credit for band in self.bands if accuracy >= band.accuracy]
        reason = f"The accuracy on the hidden test set is {int(1000 * accuracy) / 10}%."
        return Verdict(max(credits, default=Fraction(0)), reason)

    def _read(self, answer: Json, test: Dataset) -> list[_Layer]:
        layers, width, given = [], len(test.features), read_layers(answer)
        if not 1 <= len(given) <= self.max_hidden_layers + 1:
            raise Refusal(f"give 1 to {self.max_hidden_layers + 1} layers", "layers")
        for depth, each in enumerate(given):
            field = f"layers[{depth}]"
            layer = reading.fields(each, field, ["weights"], [*BIAS_NAMES, "activation"])
            activation: Json = layer.get("activation", depth + 1 == len(given) and "linear")
            if activation not in get_args(Activation):
                names = ", ".join(get_args(Activation))
                raise Refusal(f"should be one of {names}", f"{field}.activation")
            if not (rows := reading.matrix(layer["weights"], f"{field}.weights", None, width)):
                raise Refusal("needs a row for each unit", f"{field}.weights")
            sign, width = CONSTANT_INPUT[self.conventions.bias], len(rows)
            biases = read_biases(layer, field, width, self.conventions.bias)
            exact = [[*row, sign * bias] for row, bias in zip(rows, biases, strict=True)]
            rounded = np.array([[to_float(w, field) for w in row] for row in exact])
            layers.append(_Layer(exact, rounded, activation))
        classes = len(test.target.classes)
        if width != classes and (width, classes) != (1, 2):
            raise Refusal(f"the last layer needs a unit for each of the {classes} classes", field)
        return layers

    def _mistakes(self, layers: list[_Layer], test: Dataset) -> int:
        values, on_zero = test.values, self.conventions.on_zero
        with np.errstate(all="ignore"):
            for layer in layers:
                nets = values @ layer.rounded[:, :-1].T + layer.rounded[:, -1]
                values = activate(layer.activation, nets, on_zero)
        if not np.isfinite(nets).all():
            raise Refusal("the weights are so large that sums overflow; scale them down")
        if nets.shape[1] == len(layers) == 1:
            *weights, offset = layers[0].exact[0]
            points = LabelledPoints(
                RationalRows.shortest(test.values), list(test.target.codes == 1)
            )
            return len(wrong_rows(points, weights, -offset, comparison_of(on_zero)))
        predicted = nets.argmax(1) if nets.shape[1] > 1 else activate("step", nets[:, 0], on_zero)
        return int((predicted != test.target.codes).sum())
