"""Turns a picture file into a row for a model that was trained on images."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from core.base.errors import Refusal
from core.learning.images.framing import Framing, border
from core.learning.images.glyphs import redraw, resized
from core.learning.images.ink import find_ink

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
