"""Turns a picture file into a row for a model that was trained on images."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from core.errors import Refusal
from core.learning.images.framing import Framing, border
from core.learning.images.glyphs import ink_of, redraw, resized

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")
MAX_PIXELS = 64_000_000
WORKING_SIDE = 1024


def picture_row(file: bytes, framing: Framing, field: str = "file") -> NDArray[np.float32]:
    """The picture as one raw flat row, drawn as the model's training images were.

    Raises `Refusal`, naming `field`, if it cannot be read or shows nothing.
    """
    colours = _decode(file, field)
    if framing.glyph is None:
        levels = _grey(colours, framing)
    elif (ink := ink_of(colours)).any():
        levels = redraw(ink, (framing.height, framing.width), framing.glyph)
    else:
        raise Refusal("the picture is blank; draw on it in a colour that stands out", field)
    row = framing.background + levels.ravel() * (framing.ink - framing.background)
    return row.astype(np.float32)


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
    """The whole picture on white, from 0 for the model's background to 1 for its ink."""
    light = colours[..., :3] @ np.array([0.299, 0.587, 0.114], np.float32) + 1 - colours[..., 3]
    levels = 1 - light if np.median(border(light)) > 0.5 else light
    return resized(levels, (framing.height, framing.width))
