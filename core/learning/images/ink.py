"""Tells the ink from the paper in a drawing, a scan or a photograph."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from core.learning.images.framing import FAINT, border, extent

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
