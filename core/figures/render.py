"""From a drawing to the bytes of a file. The same drawing always gives the same bytes."""

import io
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.figure import Figure

from core.base.context import Context
from core.figures import palette
from core.figures.sheet import HEIGHT, NORMAL, POINTS_PER_INCH, SMALL, WIDTH, Sheet

_DOTS_PER_INCH = 160
_STYLE = {
    "text.parse_math": False,
    "font.size": NORMAL,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "axes.titlesize": SMALL,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A small "+1e6" in a corner is easily missed, so ticks carry their whole number if they can.
    "axes.formatter.limits": (-5, 9),
    "axes.formatter.offset_threshold": 9,
    "axes.axisbelow": True,
    "grid.color": palette.FAINT,
    "lines.linewidth": 2,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "svg.fonttype": "none",
    "svg.hashsalt": "linsep",
}


def render(draw: Callable[[Sheet], None], title: str, context: Context, file_type: str) -> bytes:
    file = io.BytesIO()
    stamps = {"Date": None, "Creator": None} if file_type == "svg" else {"Software": None}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # A PNG shows a box for such a character, and an SVG leaves it to the reader's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        size = WIDTH / POINTS_PER_INCH, HEIGHT / POINTS_PER_INCH
        sheet = Sheet(Figure(size, _DOTS_PER_INCH, layout="constrained"), context, title)
        draw(sheet)
        sheet.finish()
        sheet.figure.savefig(file, format=file_type, metadata={"Title": title, **stamps})
    return file.getvalue()
