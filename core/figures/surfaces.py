"""Heights over two inputs: in perspective, or as maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core.figures import palette
from core.figures.canvas import NORMAL, Canvas
from core.figures.space import extent
from core.figures.text import Floats, fitted, floats, label
from core.networks.answers import SurfaceAxis

MOST_FACETS, _MOST_CELLS = 45, 400
"""Along each input. A finer grid is thinned evenly."""
_SHORT_AXIS = 130

Heights = Sequence[float] | Sequence[Sequence[float]]


def perspective(canvas: Canvas, grid: Sequence[SurfaceAxis], heights: Heights, name: str) -> str:
    """Returns a note if the grid was thinned."""
    x, y, z, note = _thinned(grid, heights, MOST_FACETS)
    canvas.resize(height=340)
    across, deep = (fitted(axis.input, _SHORT_AXIS, NORMAL) for axis in grid)
    axes: Any = canvas.axes(across, deep, projection="3d")
    mesh = np.meshgrid(x, y, indexing="ij")
    look = {"cmap": palette.HEIGHTS, "edgecolor": "#00000040", "linewidth": 0.25}
    axes.plot_surface(*mesh, z, rstride=1, cstride=1, **look)
    axes.set_zlabel(label(name), labelpad=8)
    axes.xaxis.labelpad = axes.yaxis.labelpad = 10
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.view_init(elev=28, azim=-125)
    axes.set_box_aspect((1, 1, 0.62), zoom=1)
    return note


def maps(
    canvas: Canvas, grid: Sequence[SurfaceAxis], heights: Mapping[str, Heights], name: str
) -> str:
    """Side by side on one scale. Returns a note if the grid was thinned."""
    thinned = [_thinned(grid, values, _MOST_CELLS) for values in heights.values()]
    [low], [high] = extent(np.array([z for _, _, z, _ in thinned]).reshape(-1, 1), 0)
    canvas.resize(*((480, 230) if len(heights) > 1 else (432, 330)))
    for place, (title, (x, y, z, _)) in enumerate(zip(heights, thinned, strict=True), 1):
        up = grid[1].input if place == 1 else ""
        axes = canvas.axes(grid[0].input, up, 1, len(heights), place, grid=False)
        if len(heights) > 1:
            canvas.name_axes(axes, grid[0].input, up, (_SHORT_AXIS, _SHORT_AXIS))
            axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        axes.set_title(title)
        look: palette.Style = {"cmap": palette.HEIGHTS, "vmin": low, "vmax": high}
        mesh = axes.pcolormesh(x, y, z.T, shading="nearest", rasterized=True, **look)
    canvas.figure.colorbar(mesh, ax=canvas.figure.axes, label=label(name))
    return thinned[0][3]


def _thinned(
    grid: Sequence[SurfaceAxis], heights: Heights, most: int
) -> tuple[Floats, Floats, Floats, str]:
    sizes = [len(axis.values) for axis in grid]
    rows, columns = (
        np.linspace(0, size - 1, min(size, most)).round().astype(int) for size in sizes
    )
    z = floats([np.array(heights[row])[columns] for row in rows])
    note = f"drawn from {len(rows)} × {len(columns)} of its {sizes[0]} × {sizes[1]} points"
    x, y = floats(grid[0].values)[rows], floats(grid[1].values)[columns]
    return x, y, z, note if max(sizes) > most else ""
