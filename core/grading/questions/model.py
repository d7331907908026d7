"""`model`: trained weights, scored by their accuracy on a hidden test set."""

import time
from contextlib import suppress
from fractions import Fraction
from typing import Literal, Self, get_args

import numpy as np
from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Strict
from core.data import source
from core.data.cells import text_of
from core.data.dataset import Dataset
from core.data.source import DatasetSource, Description
from core.exact.firing import CONSTANT_INPUT
from core.exact.rational_rows import RationalRows
from core.grading import display, forms, lists, reading, sentences
from core.grading.classifier import Layer, classify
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
    wrong,
)
from core.networks.description import Activation
from linsep.codec import Json

MAX_SECONDS = 30


class AccuracyBand(Strict):
    accuracy: Share
    credit: Share
    """For at least this accuracy."""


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

    def solve(self, context: Context) -> Json:
        return None

    def _test(self, context: Context) -> Description:
        """What is public of the test set."""
        try:
            return source.describe(self.test, context, "test")
        except Refusal:
            raise Undecided("the test set is no longer stored") from None

    def derived(self, context: Context) -> dict[str, Json]:
        test = self._test(context)
        return {"features": [f.name for f in test.features], "classes": list(test.classes)}

    def subject(self, shown: Json) -> list[display.Block]:
        rows = [[band["accuracy"], band["credit"]] for band in shown["bands"]]
        columns = ["Accuracy on hidden rows, at least", "Credit"]
        bands = display.Table(caption="Marks", columns=columns, rows=rows)
        return [display.data_table(shown["dataset"]), bands] if self.dataset else [bands]

    def rules(self, shown: Json) -> list[str]:
        classes = list(map(text_of, shown["classes"]))
        return [
            *sentences.units(self.conventions.bias, self.conventions.on_zero),
            sentences.ROW_PER_UNIT,
            "The model is given the features as they are, with no scaling.",
            *[f"A single output fires for the class {classes[1]}."] * (len(classes) == 2),
            f"With an output for each of the classes {', '.join(classes)}, the first with the "
            "greatest net input wins.",
            f"Use at most {self.max_hidden_layers} hidden layers and {self.max_weights:,} weights, "
            "biases included.",
            "A model that gives every row the same class earns nothing.",
        ]

    def form(self, context: Context) -> list[forms.FormField]:
        test = self._test(context)
        outputs = list(map(text_of, test.classes[len(test.classes) == 2 :]))
        layers = forms.Layers(
            label="Layers",
            path=["layers"],
            inputs=[feature.name for feature in test.features],
            layers=[forms.Layer(units=outputs)],
            extra_layers=self.max_hidden_layers,
            activations=list(get_args(Activation)),
        )
        return [layers]

    def read(self, answer: Json, context: Context) -> list[Layer]:
        test = self._test(context)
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
            if not (rows := lists.matrix(layer["weights"], f"{field}.weights", None, width)):
                raise Refusal("needs a row for each unit", f"{field}.weights")
            sign, width = CONSTANT_INPUT[self.conventions.bias], len(rows)
            biases = read_biases(layer, field, width, self.conventions.bias)
            exact = [[*row, sign * bias] for row, bias in zip(rows, biases, strict=True)]
            layers.append(Layer.of(exact, activation, field))
        classes = len(test.classes)
        if width != classes and (width, classes) != (1, 2):
            raise Refusal(f"the last layer needs a unit for each of the {classes} classes", field)
        return layers

    def judge(self, given: list[Layer], context: Context) -> Verdict:
        if (size := sum(layer.rounded.size for layer in given)) > self.max_weights:
            return wrong(f"It has {size} weights; {self.max_weights} are allowed.")
        try:
            test = source.load(self.test, context, "test")
        except Refusal:
            raise Undecided("the test set is no longer stored") from None
        deadline = time.monotonic() + MAX_SECONDS

        def report() -> None:
            context.report()
            if time.monotonic() > deadline:
                raise Undecided(f"the model's close calls were not settled within {MAX_SECONDS} s")

        on_zero = self.conventions.on_zero
        classes = classify(given, on_zero, test.values, lambda: self._exact(test, context), report)
        accuracy = Fraction(int((classes == test.target.codes).sum()), len(test))
        reason = f"The accuracy on the hidden test set is {int(1000 * accuracy) / 10}%."
        if (classes == classes[0]).all():
            return wrong(f"{reason} The model gives every row the same class.")
        credits = [band.credit for band in self.bands if accuracy >= band.accuracy]
        return Verdict(max(credits, default=Fraction(0)), reason)

    def _exact(self, test: Dataset, context: Context) -> RationalRows:
        """Every digit of the test set. One that is too large for that is held as doubles."""
        with suppress(Refusal):
            return source.load_exact(self.test, context, "test", any_classes=True).points
        return RationalRows.shortest(test.values.astype(np.float64))
