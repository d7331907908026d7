"""Turns a picture file into a row for a model that was trained on images.

It tells the ink from the paper, and redraws the figure at the size, place and weight of the data
set's own.
"""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy import ndimage

from core.base.errors import Refusal
from core.learning.images.framing import (
    FAINT,
    Framing,
    Glyph,
    border,
    centre,
    extent,
    leeway,
    stroke_width,
)
from core.learning.images.preprocess import ImageShape

Plane = NDArray[np.float32]
MIN_CONTRAST, FULL_CONTRAST = 0.06, 0.9
SPECK = 0.05
"""A blot with less than this share of the largest one's ink is dirt."""
PAPER_SAMPLES = 48
"""Along each side."""
MIN_CARD_SIDE = 24


def find_ink(colours: Plane, cards: int = 2) -> Plane | None:
    """How far each pixel's colour lies from the paper's, from 0 to 1; None if it is all paper.

    If the figure is a card or a frame with something on it, as a plot is, this gives that.
    """
    distance = np.abs(colours - _paper(colours)).max(axis=2)
    noise, peak = 3 * float(np.median(border(distance))), float(distance.max())
    if peak < max(MIN_CONTRAST, 2 * noise):
        return None
    ink = (distance - noise).clip(0) / ((1 if peak > FULL_CONTRAST else peak) - noise)
    blots, _ = ndimage.label(ink > FAINT, np.ones((3, 3)))
    masses = np.bincount(blots.ravel(), ink.ravel())
    masses[0] = 0
    kept = masses >= SPECK * masses.max()
    box = extent(kept[blots])
    if cards and _is_card(kept[blots[box]]):
        margin = min(blots[box].shape) // 16
        inside = find_ink(colours[box][margin:-margin, margin:-margin], cards - 1)
        if inside is not None:
            return inside
    return np.where(kept[blots] | (blots == 0), ink.clip(max=1), 0).astype(np.float32)


def _is_card(blot: NDArray[np.bool_]) -> bool:
    """Whether its outline is a rectangle, nearer to a square than a digit's would be."""
    short, long = sorted(blot.shape)
    return bool(
        short >= MIN_CARD_SIDE
        and long < 1.6 * short
        and ndimage.binary_fill_holes(blot).mean() > 0.9
    )


def _paper(colours: Plane) -> Plane:
    """The paper's colour at each pixel: a quadratic surface, since light falls unevenly.

    It starts from the border's median, and is refitted with less weight on what lies far off.
    """
    height, width, channels = colours.shape
    paper: Plane = np.median(border(colours), axis=0)
    if np.median(np.abs(border(colours) - paper).max(axis=1)) == 0:
        return paper
    y, x = np.meshgrid(
        *(np.linspace(-1, 1, side, dtype=np.float32) for side in (height, width)), indexing="ij"
    )
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=2)
    grid = np.s_[:: height // PAPER_SAMPLES + 1, :: width // PAPER_SAMPLES + 1]
    design, seen = terms[grid].reshape(-1, 6), colours[grid]
    for _ in range(6):
        off = np.abs(seen - paper).max(axis=2)
        weights = 1 / (1 + (off.reshape(-1, 1) / (2 * np.median(border(off)) + 1e-3)) ** 2)
        surface = np.linalg.lstsq(design * weights, seen.reshape(-1, channels) * weights)[0]
        paper = terms[grid] @ surface
    everywhere: Plane = terms @ surface
    return everywhere


FINE_SIDE = 120
"""The figure's longer side while its strokes are thickened."""
THIN = 0.6
"""Strokes below this share of the typical width are thickened to it."""


def resized(plane: Plane, shape: ImageShape) -> Plane:
    image = Image.fromarray(plane.astype(np.float32))
    return np.asarray(image.resize(shape[::-1], Image.Resampling.HAMMING)).clip(0, 1)


def redraw(ink: Plane, shape: ImageShape, glyph: Glyph) -> Plane:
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


def _scaled(figure: Plane, side: int, room: ImageShape) -> Plane:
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


FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")
MAX_PIXELS = 64_000_000
WORKING_SIDE = 768
LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


def picture_row(file: bytes, framing: Framing, field: str = "file") -> NDArray[np.float32]:
    """The picture as one raw flat row, drawn as the model's training images were.

    Raises `Refusal`, naming `field`, if it cannot be read or shows nothing.
    """
    colours, glyph = _decode(file, field), framing.glyph
    if glyph is None:
        levels, zero, one = _grey(colours, framing), framing.black, framing.white
    elif (ink := find_ink(colours)) is not None:
        levels = redraw(ink, (framing.height, framing.width), glyph)
        zero, one = glyph.background, glyph.ink
    else:
        raise Refusal("the picture is blank; draw on it in a colour that stands out", field)
    return (zero + levels.ravel() * (one - zero)).astype(np.float32)


def _decode(file: bytes, field: str) -> NDArray[np.float32]:
    """Red, green and blue, each times the opacity, and the opacity, from 0 to 1."""
    too_large = Refusal(f"a picture may have {MAX_PIXELS:,} pixels; scale this one down", field)
    try:
        with Image.open(io.BytesIO(file), formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            picture = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        message = f"this is not a whole picture file; send one of {', '.join(FORMATS)}"
        raise Refusal(message, field) from None
    if picture.mode == "I;16":  # Pillow would clip these at 255 instead of scaling them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA").convert("RGBa").reduce(-(-max(picture.size) // WORKING_SIDE))
    return np.asarray(picture, np.float32) / np.float32(255)


def _grey(colours: NDArray[np.float32], framing: Framing) -> NDArray[np.float32]:
    """The whole picture on white, inverted if its background is the opposite of the model's."""
    light = colours[..., :3] @ LUMINANCE + 1 - colours[..., 3]
    if framing.paper == ("dark" if np.median(border(light)) > 0.5 else "light"):
        light = 1 - light
    return resized(light, (framing.height, framing.width))
