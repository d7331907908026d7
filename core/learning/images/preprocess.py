"""What is done to images before a model sees them. Importing this loads no Numba."""

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field

from core.base.errors import Refusal
from core.base.values import Strict

ImageShape = tuple[int, int]
"""An image's height and width."""
Images = NDArray[np.float32]
BATCH = 256


def square_shape(features: int) -> ImageShape | None:
    """The shape of a flat row that came with none, if it can be a square image."""
    side = isqrt(features)
    return (side, side) if side > 1 and side * side == features else None


class Preprocess(Strict):
    """Steps for images. They are stored with the model, which takes raw images ever after."""

    deskew: bool = False
    """Shear each image upright and move its centre of mass to the middle."""
    crop: int | None = Field(None, ge=1)
    """Keep only the central square with this side, in pixels."""
    shift: int = Field(0, ge=0, le=4)
    """In training, move images at random by up to this many pixels along each axis."""

    @property
    def active(self) -> bool:
        return self.deskew or self.crop is not None or self.shift > 0

    def shape_after(self, shape: ImageShape) -> ImageShape:
        """The shape that a model sees. Raises `Refusal` if the steps do not fit the images."""
        size = f"the images are {shape[0]} × {shape[1]} pixels"
        if self.crop is not None and self.crop > min(shape):
            raise Refusal(f"{size}; crop to at most {min(shape)}", "preprocess.crop")
        if self.shift >= min(shape):
            raise Refusal(f"{size}; shift by at most {min(shape) - 1}", "preprocess.shift")
        return shape if self.crop is None else (self.crop, self.crop)

    def apply(self, rows: NDArray[Any], shape: ImageShape) -> Images:
        """Flat images as a model tests and predicts on them, on the scale that they came in."""
        images = self._render(rows, shape, margin=0)
        return images.reshape(len(rows), images.shape[1] * images.shape[2])

    def shifter(
        self, rows: NDArray[Any], shape: ImageShape
    ) -> Callable[[np.random.Generator], Images]:
        """Each call of it gives a new array: the rows of `apply`, each moved at random."""
        images = self._render(rows, shape, margin=self.shift)
        windows = sliding_window_view(images, self.shape_after(shape), axis=(1, 2))

        def shifted(rng: np.random.Generator) -> Images:
            top, left = rng.integers(0, 2 * self.shift + 1, (2, len(images)))
            moved: Images = windows[np.arange(len(images)), top, left]
            return moved.reshape(len(images), -1)

        return shifted

    def _render(self, rows: NDArray[Any], shape: ImageShape, margin: int) -> Images:
        from core.learning.images.kernels import render

        height, width = (side + 2 * margin for side in self.shape_after(shape))
        top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
        images = rows.reshape(len(rows), *shape)
        out = np.empty((len(rows), height, width), np.float32)
        for start in range(0, len(rows), BATCH):
            batch = np.array(images[start : start + BATCH], np.float32, order="C")
            render(batch, self.deskew, top, left, out[start : start + BATCH])
        return out
