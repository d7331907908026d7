"""Circles joined by arrows, on blank axes whose coordinates are points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from core.figures import palette
from core.figures.canvas import SMALL
from core.figures.text import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ALONG = np.linspace(0, 1, 81)[:, None]
_LABEL_PLACES = (0.5, 0.38, 0.62, 0.26, 0.74, 0.16, 0.84)
_LETTER = 6.6
_LOOP = 58


@dataclass(frozen=True)
class Arrow:
    start: Floats
    end: Floats
    """The centres of two circles, or of one for a loop."""
    text: str = ""
    bend: float = 0
    """How far its middle swerves to the left. For a loop, the angle at which it stands."""
    colour: str = palette.INK
    dashes: str = "-"
    width: float = 1.3


def circle(
    axes: "Axes", centre: Floats, radius: float, text: str, shade: Any, ring: float = 1.2
) -> None:
    from matplotlib.patches import Circle

    x, y = centre
    axes.add_artist(Circle((x, y), radius, fc=shade, ec=palette.INK, linewidth=ring, zorder=3))
    axes.text(x, y, text, ha="center", va="center_baseline", fontsize=SMALL, zorder=4)


def ring(count: int, radius: float) -> tuple[Floats, Floats]:
    """Places around the origin, clockwise from the top, and their angles."""
    angles = np.pi / 2 - 2 * np.pi * (np.arange(count) - (count % 2 == 0) / 2) / count
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]), angles


def arrows(axes: "Axes", links: Sequence[Arrow], radius: float, *, heads: bool = True) -> None:
    """Each text goes to the spot along its arrow that is clearest of other texts and arrows."""
    from matplotlib.collections import LineCollection, PolyCollection

    if not links:
        return
    paths, colours = [_path(link, radius) for link in links], [link.colour for link in links]
    shafts = [
        path[: -2 if heads else None] if link.bend else path[[0, -3 if heads else -1]]
        for link, path in zip(links, paths, strict=True)
    ]
    widths, dashes = [link.width for link in links], [link.dashes for link in links]
    axes.add_collection(LineCollection(shafts, colors=colours, lw=widths, linestyles=dashes))
    if heads:
        axes.add_collection(PolyCollection(list(map(_head, paths)), color=colours, lw=0, zorder=2))
    taken = np.full((1, 3), -1e9)
    for index, (link, path) in enumerate(zip(links, paths, strict=True)):
        if link.text:
            others = np.concatenate([taken[:1, :2], *paths[:index], *paths[index + 1 :]])
            half = _LETTER * len(link.text) / 2
            x, y = _clearest(path, half, taken, others)
            taken = np.vstack([taken, [x, y, half]])
            box = {"fc": "white", "ec": "none", "pad": 1}
            axes.text(x, y, link.text, ha="center", va="center", size=SMALL, bbox=box, zorder=2.5)


def _path(link: Arrow, radius: float) -> Floats:
    """A Bézier curve, less the parts inside the two circles."""
    start, end = link.start, link.end
    if (start == end).all():
        turns = link.bend + np.array([0.55, -0.55])
        first, second = start + (radius + _LOOP) * np.column_stack([np.cos(turns), np.sin(turns)])
    else:
        step = end - start
        swerve = 4 / 3 * link.bend * np.array([-step[1], step[0]]) / np.hypot(*step)
        first, second = start + step / 3 + swerve, end - step / 3 + swerve
    t, s = _ALONG, 1 - _ALONG
    path = s**3 * start + 3 * s * s * t * first + 3 * s * t * t * second + t**3 * end
    path = path[(np.hypot(*(path - start).T) > radius) & (np.hypot(*(path - end).T) > radius)]
    for at, centre in (0, start), (-1, end):
        path[at] = centre + (path[at] - centre) * radius / np.hypot(*(path[at] - centre))
    return np.asarray(path)


def _head(path: Floats) -> Floats:
    back = path[-4] - path[-1]
    back, tip = back / np.hypot(*back), path[-1]
    side = 3.6 * np.array([-back[1], back[0]])
    return np.array([tip, tip + 10 * back + side, tip + 10 * back - side])


def _clearest(path: Floats, half: float, taken: Floats, others: Floats) -> Floats:
    def room(spot: Floats) -> tuple[float, float]:
        gaps = np.abs(taken[:, :2] - spot)
        to_texts = np.maximum(gaps[:, 0] - taken[:, 2] - half, gaps[:, 1] - SMALL).min()
        to_arrows = (np.abs(others - spot) - [half, SMALL / 2]).max(axis=1).min()
        return min(to_texts, 4), min(to_arrows, 3)

    spots: list[Floats] = [path[int(share * len(path))] for share in _LABEL_PLACES]
    return max(spots, key=room)
