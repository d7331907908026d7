"""Deskews, shifts and crops images in one bilinear pass."""

import math

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel

Pixels = NDArray[np.float32]
MAX_SLANT = 2.0
"""Columns per row. A flat stroke has next to no height, which leaves its slant arbitrary."""


@helper(fastmath=True)
def _background(image: Pixels) -> np.float32:
    """The median of the corners and the middles of the edges."""
    bottom, right = image.shape[0] - 1, image.shape[1] - 1
    y, x = bottom // 2, right // 2
    corners = (image[0, 0], image[0, right], image[bottom, 0], image[bottom, right])
    rim = (*corners, image[0, x], image[bottom, x], image[y, 0], image[y, right])
    median = image[0, 0]
    for candidate in rim:
        below = at_most = 0
        for value in rim:
            below += value < candidate
            at_most += value <= candidate
        if below <= 3 < at_most:
            median = candidate
    return np.float32(median)


@helper(fastmath=True)
def _moments(image: Pixels, background: np.float32) -> tuple[float, float, float]:
    """The ink's centre (y, x) from the image's middle, and its slant cov(x, y) / var(y)."""
    height, width = image.shape
    mass = sum_y = sum_x = sum_yy = sum_xy = 0.0
    for row in range(height):
        line_ink = line_moment = np.float32(0)
        for column in range(width):
            weight = abs(image[row, column] - background)
            line_ink += weight
            line_moment += weight * np.float32(np.int32(column))
        ink, moment = float(line_ink), float(line_moment)
        mass += ink
        sum_x += moment
        sum_y += row * ink
        sum_yy += row * row * ink
        sum_xy += row * moment
    if mass == 0:
        return 0.0, 0.0, 0.0
    y, x = sum_y / mass, sum_x / mass
    variance = sum_yy / mass - y * y
    slant = (sum_xy / mass - x * y) / variance if variance > 1e-6 else 0.0
    return y - (height - 1) / 2, x - (width - 1) / 2, min(max(slant, -MAX_SLANT), MAX_SLANT)


@helper(fastmath=True)
def _sample_line(padded: Pixels, y: float, x: float, line: Pixels) -> None:
    """`line[i]` is the image at (y, x + i). `padded` has one row of background above and below
    the image, and `len(line) + 1` columns on either side."""
    margin = len(line) + 1
    height, width = padded.shape[0] - 2, padded.shape[1] - 2 * margin
    if not (-1 < y < height and -margin < x < width):
        line[:] = padded[0, 0]
        return
    row = min(max(math.floor(y), -1), height - 1)
    column = min(max(math.floor(x), -margin), width - 1)
    down, right = np.float32(y - row), np.float32(x - column)
    upper, lower = padded[row + 1, column + margin :], padded[row + 2, column + margin :]
    for i in range(len(line)):
        above = upper[i] + right * (upper[i + 1] - upper[i])
        below = lower[i] + right * (lower[i + 1] - lower[i])
        line[i] = above + down * (below - above)


@kernel()
def render(images: Pixels, deskew: bool, top: int, left: int, out: Pixels) -> None:
    """Fill `out` with the window at (top, left) of each image, deskewed first if asked."""
    _, height, width = images.shape
    margin = out.shape[2] + 1
    padded = np.zeros((height + 2, width + 2 * margin), np.float32)
    for index in range(min(len(images), len(out))):
        image = images[index]
        background = _background(image)
        if background != padded[0, 0]:
            padded[:] = background
        for row in range(height):
            inside = padded[row + 1, margin:]
            for column in range(width):
                inside[column] = image[row, column]
        down, right, slant = _moments(image, background) if deskew else (0.0, 0.0, 0.0)
        for row in range(out.shape[1]):
            y = top + row
            x = left + right + slant * (y - (height - 1) / 2)
            _sample_line(padded, y + down, x, out[index, row])
