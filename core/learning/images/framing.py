"""How a data set's images are drawn, so that a picture from elsewhere can be drawn alike."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from core.base.values import Output
from core.learning.images.preprocess import ImageShape

SAMPLE = 200
PLAIN_BORDER = 0.6
"""The share of the images' edges that a plain background covers at least."""
FAINT = 0.1
"""Ink below this share of the strongest does not count towards a glyph's extent."""


class Glyph(Output):
    """The typical figure of a data set whose images each hold one, centred and of one size."""

    background: float
    ink: float
    side: int
    """The longer side of the box around it, in pixels."""
    centre_y: float
    centre_x: float
    stroke: float
    """The width of its strokes, in pixels."""


class Framing(Output):
    """It is stored with a model as JSON."""

    height: int
    width: int
    black: float
    white: float
    paper: Literal["dark", "light"] | None
    """Set if the images show something on a plain background."""
    glyph: Glyph | None


def border(image: NDArray[Any]) -> NDArray[Any]:
    """The pixels along the edges of the first two axes."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def extent(ink: NDArray[Any]) -> tuple[slice, slice]:
    """The box around the ink of an image that is not blank."""
    marked = ink > FAINT * ink.max()
    rows, columns = np.flatnonzero(marked.any(axis=1)), np.flatnonzero(marked.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def centre(ink: NDArray[Any]) -> tuple[float, float]:
    """The centre of mass, as (y, x)."""
    height, width = ink.shape
    y, x = ink.sum(axis=1) @ np.arange(height), ink.sum(axis=0) @ np.arange(width)
    return float(y / ink.sum()), float(x / ink.sum())


def stroke_width(ink: NDArray[Any]) -> float:
    """Twice the ink's area over its outline's length, which is a long stroke's width."""
    padded = np.zeros((ink.shape[0] + 2, ink.shape[1] + 2))
    padded[1:-1, 1:-1] = ink
    corner = padded[:-1, :-1]
    return float(2 * ink.sum() / np.hypot(padded[1:, :-1] - corner, padded[:-1, 1:] - corner).sum())


def leeway(side: float) -> float:
    """How far a figure's side or centre may lie from the typical one's, in pixels."""
    return max(1.5, side / 8)


def framing_of(rows: NDArray[Any], shape: ImageShape) -> Framing:
    """Measure raw flat images, before any preprocessing."""
    images = rows[:: -(-len(rows) // SAMPLE)].reshape(-1, *shape).astype(np.float64)
    low, high = float(images.min()), float(images.max())
    edges = border(np.moveaxis(images, 0, -1))
    background = float(np.median(edges))
    ink = max(high, low, key=lambda end: abs(end - background))
    plain = np.mean(np.abs(edges - background) < FAINT * (high - low)) > PLAIN_BORDER
    plain &= abs(ink - background) > (1 - 2 * FAINT) * (high - low)
    if low >= 0 and 64 <= high <= 255:  # Bytes, which need not use their whole range.
        low, high = 0, 255
    return Framing(
        height=shape[0],
        width=shape[1],
        black=low,
        white=high,
        paper=("dark" if ink > background else "light") if plain else None,
        glyph=_typical_glyph(images, background, ink) if plain else None,
    )


def _typical_glyph(images: NDArray[np.float64], background: float, ink: float) -> Glyph | None:
    drawn = [each.clip(0) for each in (images - background) / (ink - background) if each.max() > 0]
    measures = [
        (max(each[extent(each)].shape), *centre(each), stroke_width(each)) for each in drawn
    ]
    low, (side, y, x, stroke), high = np.quantile(measures, [0.1, 0.5, 0.9], axis=0)
    if (high - low)[:3].max() > leeway(side):
        return None
    return Glyph(
        background=background, ink=ink, side=round(side), centre_y=y, centre_x=x, stroke=stroke
    )
