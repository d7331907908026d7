"""A classifier's answers: its decision boundary, its confusion matrix, and misread images."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.figures import palette
from core.figures.canvas import SMALL, Canvas
from core.figures.space import Space
from core.figures.text import Floats, labels, width_of

MOST_CLASSES = 12
FINEST = 320
MOST_IMAGES = 40
_SHORT_CAPTION = 7
_MOST_WRITTEN, _MOST_NAMED = 12, 26
_ACROSS, _TILE, _PICTURE, _CAPTION = 8, 52, 44, 18


def grid(space: Space, side: int) -> tuple[Floats, Floats, Floats]:
    """The places along each axis, and every point, with the first coordinate varying fastest."""
    x = np.linspace(space.low[0], space.high[0], side)
    y = np.linspace(space.low[1], space.high[1], side if space.dimension == 2 else 2)
    return x, y, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)[:, : space.dimension]


def shade(space: Space, classify: Callable[[Floats], NDArray[Any]], side: int = FINEST) -> None:
    """`classify` gives a class number for each point."""
    x, y, points = grid(space, side)
    answers = classify(points).reshape(len(y), len(x))
    classes = np.unique(answers).tolist()
    for code in classes:
        inside = (answers == code).astype(float)
        space.axes.contourf(x, y, inside, [0.5, 1.5], colors=[palette.tint(palette.colour(code))])
        if code != classes[-1]:
            space.axes.contour(x, y, inside, [0.5], colors=palette.INK, linewidths=1.2, zorder=6)


def examples(space: Space, points: Floats, codes: NDArray[Any], classes: Sequence[object]) -> None:
    for code, name in enumerate(labels(classes)):
        look = palette.dot(code) | {"mec": "white", "mew": 0.5}
        space.dots(points[codes == code], name, look, 1.1)


def mistakes(space: Space, points: Floats) -> None:
    ring = {"marker": "o", "mfc": "none", "mec": palette.INK, "mew": 1, "zorder": 5}
    space.dots(points, "wrong", ring, scale=1.75)


def confusion(canvas: Canvas, matrix: Sequence[Sequence[int]], classes: Sequence[object]) -> None:
    """A shade is the root of a share of its row, so that rare mistakes show."""
    from matplotlib.colors import PowerNorm

    counts, size = np.array(matrix), len(classes)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes = canvas.axes("predicted class", "actual class", grid=False)
    image = axes.imshow(shares, "Blues", PowerNorm(0.5, 0, 100), aspect="auto")
    image.set_interpolation("nearest" if size <= 300 else "auto")
    named = range(0, size, -(-size // _MOST_NAMED))
    names = labels(classes, 20)[:: named.step]
    widest = max(width_of(name, SMALL) for name in names)
    is_crowded = len(names) * (widest + 5) > max(380 - widest, 320)
    # Long names add to the canvas, so that the cells keep their size.
    canvas.resize(370 + widest, (300 if size <= 5 else 390) + widest * is_crowded)
    turn: palette.Style = {"rotation": 90} if is_crowded else {}
    axes.set_xticks(named, names, **turn)
    axes.set_yticks(named, names)
    axes.spines[:].set_visible(True)
    if size > _MOST_WRITTEN:
        canvas.figure.colorbar(image, label="share of the actual class (%)")
        return
    letters = min(14, 480 / size / len(str(counts.max())), 130 / size)
    for (row, column), count in np.ndenumerate(counts):
        if count or size <= 5:
            ink = "white" if shares[row, column] > 40 else palette.INK
            axes.text(column, row, str(count), ha="center", va="center", color=ink, size=letters)


def gallery(canvas: Canvas, images: NDArray[Any], captions: Sequence[str]) -> int:
    """Colour images, or grey ones that are dark where values are high. Returns how many fit."""
    is_long = max(map(len, captions)) > _SHORT_CAPTION
    across = _ACROSS // 2 if is_long else _ACROSS
    images = np.nan_to_num(images[: MOST_IMAGES * across // _ACROSS].astype(np.float64))
    images = (images - images.min()) / (np.ptp(images) or 1)
    if images.ndim == 4:
        images = images[..., :3] if images.shape[3] >= 3 else images[..., 0]
    step, line = _TILE * _ACROSS / across, _PICTURE + _CAPTION * (1 + is_long) + 4
    height = line * -(-len(images) // across)
    axes = canvas.blank(step * min(across, len(images)), height)
    half_height, half_width = np.array(images.shape[1:3]) * _PICTURE / 2 / max(images.shape[1:3])
    for index, (image, caption) in enumerate(zip(images, captions, strict=False)):
        x, y = step * (index % across + 0.5), height - line * (index // across) - _PICTURE / 2
        box = x - half_width, x + half_width, y - half_height, y + half_height
        axes.imshow(image, "gray_r", vmin=-0.06, vmax=1, extent=box, interpolation="none")
        lines = caption.replace(" → ", "\n→ ", is_long)
        axes.text(x, y - _PICTURE / 2 - 3, lines, ha="center", va="top", fontsize=SMALL)
    return len(images)
