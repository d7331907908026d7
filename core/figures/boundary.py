"""A classifier's answers over a line or a plane, under its examples."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.figures import palette
from core.figures.space import Space
from core.figures.text import Floats, labels
from linsep.codec import Json

MOST_CLASSES = 12
FINEST = 320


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


def examples(space: Space, points: Floats, codes: NDArray[Any], classes: Sequence[Json]) -> None:
    for code, name in enumerate(labels(classes)):
        look = palette.dot(code) | {"mec": "white", "mew": 0.5}
        space.dots(points[codes == code], name, look, 1.1)


def mistakes(space: Space, points: Floats) -> None:
    ring = {"marker": "o", "mfc": "none", "mec": palette.INK, "mew": 1, "zorder": 5}
    space.dots(points, "wrong", ring, scale=1.75)
