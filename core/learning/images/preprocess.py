"""What is done to images before a model sees them. Importing this loads no Numba."""

from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.errors import Refusal
from core.values import Strict

Shape = tuple[int, int]
"""An image's height and width."""


def square_shape(features: int) -> Shape | None:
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
    """Also train on copies moved up, down, left and right by 1 to this many pixels."""

    @property
    def active(self) -> bool:
        return self.deskew or self.crop is not None or self.shift > 0

    @property
    def copies(self) -> int:
        """How many training rows `augment` makes of each image."""
        return 1 + 4 * self.shift

    def shape_after(self, shape: Shape) -> Shape:
        """The shape that a model sees. Raises `Refusal` if the steps do not fit the images."""
        size = f"the images are {shape[0]} × {shape[1]} pixels"
        if self.crop is not None and self.crop > min(shape):
            raise Refusal(f"{size}; crop to at most {min(shape)}", "preprocess.crop")
        if self.shift >= min(shape):
            raise Refusal(f"{size}; shift by at most {min(shape) - 1}", "preprocess.shift")
        return shape if self.crop is None else (self.crop, self.crop)

    def apply(self, rows: NDArray[Any], shape: Shape) -> NDArray[np.float32]:
        """Flat images as a model tests and predicts on them, on the scale that they came in."""
        return self._render(rows, shape, [(0, 0)])

    def augment(self, rows: NDArray[Any], shape: Shape) -> NDArray[np.float32]:
        """The rows of `apply`, then each shifted set of them: label with `np.tile(y, copies)`."""
        steps = range(1, self.shift + 1)
        moves = [move for s in steps for move in ((-s, 0), (s, 0), (0, -s), (0, s))]
        return self._render(rows, shape, [(0, 0), *moves])

    def _render(
        self, rows: NDArray[Any], shape: Shape, moves: list[tuple[int, int]]
    ) -> NDArray[np.float32]:
        from core.learning.images.kernels.warp import render

        height, width = self.shape_after(shape)
        top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
        images = rows.reshape(len(rows), *shape)
        out = np.empty((len(moves), len(rows), height, width), np.float32)
        for start in range(0, len(rows), _BATCH):
            batch = np.array(images[start : start + _BATCH], np.float32, order="C")
            for copy, (down, right) in zip(out, moves, strict=True):
                render(batch, self.deskew, top - down, left - right, copy[start : start + _BATCH])
        return out.reshape(len(moves) * len(rows), height * width)


_BATCH = 256
