"""Finds the figure in a drawing or photograph, and redraws it at a data set's size and weight."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from core.learning.images.framing import FAINT, Glyph, border, centre, extent
from core.learning.images.preprocess import Shape

Plane = NDArray[np.float32]
MIN_CONTRAST = 0.06
SPECK = 0.05
"""A blot with less than this share of the largest one's ink is dirt."""
FINE = 8
"""Strokes are thickened at this many times the final resolution."""


def resized(plane: Plane, shape: Shape) -> Plane:
    image = Image.fromarray(plane.astype(np.float32))
    return np.asarray(image.resize(shape[::-1], Image.Resampling.HAMMING))


def ink_of(colours: Plane) -> Plane:
    """How far each pixel's colour lies from the paper's, from 0 to 1. All 0 if it is blank."""
    ink: Plane = np.abs(colours - np.median(border(colours), axis=0)).max(axis=2)
    return ink / ink.max() if ink.max() >= MIN_CONTRAST else np.zeros_like(ink)


def redraw(ink: Plane, shape: Shape, glyph: Glyph) -> Plane:
    """Scale the figure to the glyph's box and put its centre of mass on the glyph's."""
    ink = _without_specks(ink)
    figure = ink[extent(ink)]
    scale = glyph.side / max(figure.shape)
    size = [
        min(max(round(side * scale), 1), room)
        for side, room in zip(figure.shape, shape, strict=True)
    ]
    figure = resized(figure, (size[0], size[1]))
    y, x = centre(figure)
    top = int(np.clip(round(glyph.centre_y - y), 0, shape[0] - size[0]))
    left = int(np.clip(round(glyph.centre_x - x), 0, shape[1] - size[1]))
    canvas = np.zeros(shape, np.float32)
    canvas[top : top + size[0], left : left + size[1]] = figure / figure.max()
    return canvas


def _without_specks(ink: Plane) -> Plane:
    blots, _ = ndimage.label(ink > FAINT, np.ones((3, 3)))
    masses = np.bincount(blots.ravel(), ink.ravel())
    return np.where((masses < SPECK * masses[1:].max())[blots] & (blots > 0), 0, ink)
