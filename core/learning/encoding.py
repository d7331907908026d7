"""From a table's values to a learner's inputs. Whatever is fitted sees training rows only."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.base.errors import Refusal
from core.base.values import Strict
from core.data.dataset import Feature, Values
from core.learning.images.preprocess import Preprocess
from core.learning.learner import EncodedFeature, Form, Matrix

_BLOCK_CELLS = 1 << 18
_LARGEST_INPUT = 1e18
"""Its square still fits a float32."""
_LEAST_SCALE = 1e-150

Doubles = NDArray[np.float64]


class Encoding(Strict):
    """How a table becomes numbers. A tree takes categories, numbers and gaps as they are."""

    categories: Literal["auto", "one_hot", "integer"] = "auto"
    """One input for each category, or its number from 0. `auto` is `one_hot`, except for the
    built-in restaurant, which is `integer` as on the slide."""
    scale: Literal["auto", "standard", "common", "none"] = "auto"
    """`standard` gives each column of numbers mean 0 and deviation 1; `common` divides them all by
    the largest magnitude. `auto` is `standard`, but leaves columns of 0 and 1, or of ±1, alone.
    Images take `common` or `none`."""


@dataclass(frozen=True)
class InputLayout:
    """Which inputs a learner gets: all of an encoding that is known before any row is seen."""

    features: tuple[Feature, ...]
    form: Form
    encoding: Encoding
    pixels: bool = False
    image: tuple[int, int] | None = None
    """The height and width of raw grey images."""
    preprocess: Preprocess | None = None
    """None if it would do nothing."""

    @property
    def image_after(self) -> tuple[int, int] | None:
        if self.image and self.preprocess:
            return self.preprocess.shape_after(self.image)
        return self.image

    @functools.cached_property
    def spans(self) -> NDArray[np.intp]:
        """How many inputs each feature becomes."""
        spread = self.form == "vectors" and self.encoding.categories != "integer"
        return np.array(
            [len(f.categories) if spread and f.categories else 1 for f in self.features]
        )

    @functools.cached_property
    def width(self) -> int:
        return int(np.prod(self.image_after or self.spans.sum()))

    @functools.cached_property
    def numeric(self) -> NDArray[np.bool_]:
        """Which inputs are numbers, and not categories."""
        return np.repeat([feature.categories is None for feature in self.features], self.spans)

    def names(self) -> list[str]:
        if self.preprocess and (shape := self.image_after):
            return [f"pixel[{y},{x}]" for y in range(shape[0]) for x in range(shape[1])]
        return [
            f"{feature.name}={category}" if span > 1 else feature.name
            for feature, span in zip(self.features, self.spans.tolist(), strict=True)
            for category in (feature.categories or ("",))[:span]
        ]

    def expand(self, values: Values) -> Doubles:
        """The rows with their categories one-hot, where a gap is NaN in each of its inputs."""
        if len(self.numeric) == len(self.features):
            return np.ascontiguousarray(values, np.float64)
        expanded = np.repeat(values.astype(np.float64, copy=False), self.spans, axis=1)
        codes = np.arange(self.width) - np.repeat(np.cumsum(self.spans) - self.spans, self.spans)
        one_hot = np.repeat(self.spans > 1, self.spans)
        return np.where(one_hot & ~np.isnan(expanded), expanded == codes, expanded)

    def leaves_unscaled(self, values: Values) -> bool:
        """Whether the rows of a table keep their numbers, whichever of them are trained on."""
        if self.form == "attributes" or self.encoding.scale == "none" or not self.numeric.any():
            return True
        return self.encoding.scale == "auto" and bool(
            _statistics(self, values)[3][self.numeric].all()
        )

    def blocks(self, rows: int) -> list[slice]:
        step = 1 + _BLOCK_CELLS // self.width
        return [slice(start, start + step) for start in range(0, rows, step)]


@dataclass(frozen=True)
class Encoder:
    """input = (value, or `fill` for a gap, − `centre`) / `scale`, with one of each per input."""

    layout: InputLayout
    fill: Doubles
    centre: Doubles
    scale: Doubles

    @classmethod
    def fit(cls, layout: InputLayout, values: Values) -> "Encoder":
        zeros, ones, how = np.zeros(layout.width), np.ones(layout.width), layout.encoding.scale
        if layout.pixels:
            ends = (np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None))
            return cls(
                layout, zeros, zeros, ones * (1 if how == "none" else _common(np.array(ends)))
            )
        if layout.form == "attributes":
            return cls(layout, zeros, zeros, ones)
        mean, deviation, largest, is_binary = _statistics(layout, values)
        if how in ("none", "common"):
            common = _common(largest[layout.numeric]) if how == "common" else 1
            return cls(layout, mean, zeros, np.where(layout.numeric, common, ones))
        scaled = layout.numeric & ~is_binary if how == "auto" else layout.numeric
        varies = scaled & (deviation > _LEAST_SCALE)
        return cls(layout, mean, np.where(scaled, mean, 0), np.where(varies, deviation, 1))

    def arrays(self) -> Arrays:
        return {"fill": self.fill, "centre": self.centre, "scale": self.scale}

    def columns(self) -> tuple[EncodedFeature, ...]:
        layout, names = self.layout, self.layout.names()
        if layout.form == "attributes" and not layout.pixels:
            return tuple(
                EncodedFeature(feature.name, feature.categories) for feature in layout.features
            )
        scalings = zip(names, self.centre.tolist(), self.scale.tolist(), strict=True)
        return tuple(EncodedFeature(name, None, centre, scale) for name, centre, scale in scalings)

    def encode(self, values: Values, field: str) -> Matrix:
        layout = self.layout
        if layout.pixels:
            return self._images(values, field)
        if layout.form == "attributes":
            return np.ascontiguousarray(values, np.float64)

        from core.learning.scaling import standardise

        inputs = np.empty((len(values), layout.width), np.float32)
        for rows in layout.blocks(len(values)):
            standardise(
                layout.expand(values[rows]), self.fill, self.centre, self.scale, inputs[rows]
            )
            _check_size(inputs[rows], layout.names, field)
        return inputs

    def shifter(self, values: Values, field: str) -> Callable[[np.random.Generator], Matrix] | None:
        preprocess, image = self.layout.preprocess, self.layout.image
        if preprocess and preprocess.shift and image:
            return preprocess.shifter(self._scaled_pixels(values, field), image)
        return None

    def _images(self, values: Values, field: str) -> Matrix:
        layout = self.layout
        if not (layout.preprocess and layout.image):
            return self._scaled_pixels(values, field)
        inputs = np.empty((len(values), layout.width), np.float32)
        for rows in layout.blocks(len(values)):
            scaled = self._scaled_pixels(values[rows], field)
            inputs[rows] = layout.preprocess.apply(scaled, layout.image)
        return inputs

    def _scaled_pixels(self, values: Values, field: str) -> Matrix:
        if values.dtype == np.uint8:
            return np.asarray(np.divide(values, self.scale[0], dtype=np.float32))
        with np.errstate(over="ignore"):
            scaled = np.nan_to_num(values / self.scale[0], copy=False)
        _check_size(scaled, lambda: [feature.name for feature in self.layout.features], field)
        return np.asarray(scaled, np.float32)


def _common(extremes: Values) -> float:
    largest = float(np.fmax.reduce(np.abs(extremes.astype(np.float64)), initial=0))
    return largest if largest > _LEAST_SCALE else 1.0


def _statistics(
    layout: InputLayout, values: Values
) -> tuple[Doubles, Doubles, Doubles, NDArray[np.bool_]]:
    """Each input's mean, deviation and largest magnitude, and whether it is 0/1 or ±1."""
    from core.learning.scaling import add_up, widen

    blocks, width = layout.blocks(len(values)), layout.width
    low, high, sums = np.full(width, np.inf), np.full(width, -np.inf), np.zeros((4, width))
    for rows in blocks:
        widen(layout.expand(values[rows]), low, high)
    empty = low > high
    low[empty] = high[empty] = 0
    half_range = high / 2 - low / 2
    for rows in blocks:
        add_up(layout.expand(values[rows]), low, np.where(half_range, half_range, 1), sums)
    share, square, between = sums[1:] / np.maximum(sums[0], 1)
    deviation = 2 * np.sqrt(np.maximum(square - share**2, 0)) * half_range
    is_binary = (between == 0) & _is_bit(low) & _is_bit(high)
    mean = low + share * half_range + share * half_range
    return mean, deviation, np.maximum(-low, high), is_binary


def _is_bit(values: Doubles) -> NDArray[np.bool_]:
    return np.asarray((values == 0) | (np.abs(values) == 1))


def _check_size(inputs: Matrix, names: Callable[[], list[str]], field: str) -> None:
    if inputs.size and max(inputs.max(), -inputs.min()) > _LARGEST_INPUT:
        name = names()[int(np.abs(inputs).max(axis=0).argmax())]
        raise Refusal(
            f"{name!r} has a value beyond ±{_LARGEST_INPUT:g} once it is scaled; mend the value, "
            "or train with `encoding.scale` set to `standard`",
            field,
        )
