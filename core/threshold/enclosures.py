"""Proven bounds on w·x from doubles alone, so that only close calls need exact arithmetic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

MODERATE = 2.0**400
_UNDERFLOW = 2.0**-500


def net_bounds(points: Doubles, weights: Sequence[int], offset: int = 0) -> tuple[Doubles, Doubles]:
    """Below and above (w·x + offset) / c for each exact point x, with one c > 0 for all.

    Each point's doubles are the nearest to it. With n terms, rounding the factors and summing in
    any order errs by at most (n + 2) · 2^-53 of Σ|term|, to first order; four times that is
    allowed. A moderate factor times one that underflows is far below `_UNDERFLOW`.
    """
    scale = max(1, abs(offset), *map(abs, weights))
    factors, constant = np.array([weight / scale for weight in weights]), offset / scale
    with np.errstate(all="ignore"):
        magnitudes = np.abs(points)
        nets, sizes = points @ factors + constant, magnitudes @ np.abs(factors) + abs(constant)
        errors = (len(weights) + 3) * 2.0**-51 * sizes + _UNDERFLOW
        known = magnitudes.max(axis=1, initial=0) <= MODERATE
        return np.where(known, nets - errors, -np.inf), np.where(known, nets + errors, np.inf)
