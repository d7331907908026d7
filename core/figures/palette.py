"""Okabe and Ito's colours, which colour-blind readers tell apart. Each comes with a shape."""

from typing import Any

BLUE, RED, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY = "#E69F00", "#56B4E9"
INK, GREY, FAINT = "#222222", "#767676", "#E4E4E4"
HEIGHTS = "viridis"
"""A colour map whose lightness rises steadily."""

_COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK)
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
_DASHES = ("-", "--", "-.", ":", (0, (7, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 2)))

Style = dict[str, Any]

FIRES: Style = {"marker": "o", "mfc": BLUE, "mec": BLUE}
SILENT: Style = {"marker": "s", "mfc": "white", "mec": RED}
EITHER: Style = {"marker": "D", "mfc": FAINT, "mec": GREY}


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def tint(shade: str, strength: float = 0.2) -> tuple[float, float, float]:
    """The colour thinned with white."""
    red, green, blue = (1 - strength * (1 - part / 255) for part in bytes.fromhex(shade[1:]))
    return red, green, blue


def line(index: int) -> Style:
    return {"color": colour(index), "linestyle": _DASHES[index % len(_DASHES)]}


def dot(index: int) -> Style:
    return {"marker": _MARKERS[index % len(_MARKERS)], "mfc": colour(index), "mec": colour(index)}
