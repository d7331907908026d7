"""Redraws a figure at the size, place and weight of a data set's own."""

import numpy as np
from PIL import Image
from scipy import ndimage

from core.learning.images.framing import FAINT, Glyph, centre, extent, leeway, stroke_width
from core.learning.images.ink import Plane
from core.learning.images.preprocess import Shape

FINE_SIDE = 120
"""The figure's longer side while its strokes are thickened."""
THIN = 0.6
"""Strokes below this share of the typical width are thickened to it."""


def resized(plane: Plane, shape: Shape) -> Plane:
    image = Image.fromarray(plane.astype(np.float32))
    return np.asarray(image.resize(shape[::-1], Image.Resampling.HAMMING)).clip(0, 1)


def redraw(ink: Plane, shape: Shape, glyph: Glyph) -> Plane:
    """Scale the figure to the glyph's box and put its centre of mass on the glyph's.

    A picture of the right shape that is so framed already stays as it is.
    """
    figure = ink[extent(ink)]
    offsets = np.subtract(
        (max(figure.shape), *centre(ink)), (glyph.side, glyph.centre_y, glyph.centre_x)
    )
    if ink.shape == shape and np.abs(offsets).max() <= leeway(glyph.side):
        return ink
    wanted = glyph.stroke / glyph.side
    width = stroke_width(figure) / max(figure.shape)
    if width < THIN * wanted:
        figure = _thickened(figure, (wanted - width) / (1 - min(wanted, 0.5)))
    figure = _scaled(figure, glyph.side, shape)
    (rows, columns), (y, x) = figure.shape, centre(figure)
    top = min(max(round(glyph.centre_y - y), 0), shape[0] - rows)
    left = min(max(round(glyph.centre_x - x), 0), shape[1] - columns)
    canvas = np.zeros(shape, np.float32)
    canvas[top : top + rows, left : left + columns] = figure / figure.max()
    return canvas


def _scaled(figure: Plane, side: int, room: Shape) -> Plane:
    height, width = (max(round(length * side / max(figure.shape)), 1) for length in figure.shape)
    return resized(figure, (min(height, room[0]), min(width, room[1])))


def _thickened(figure: Plane, growth: float) -> Plane:
    """Widen the strokes by this share of the figure's side, and even out their darkness."""
    fine = _scaled(figure, FINE_SIDE, (FINE_SIDE, FINE_SIDE))
    radius = round(growth * FINE_SIDE / 2)
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = y * y + x * x <= radius * radius
    bold: Plane = ndimage.grey_dilation(np.pad(fine, radius), footprint=disc)
    bold /= np.median(bold[bold > FAINT * bold.max()])
    return bold.clip(max=1)
