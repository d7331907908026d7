"""The compiled loops that measure and scale a table.

Each loop runs along a row, so that it vectorises. NaN is a gap, and does not count.
"""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import kernel

Doubles = NDArray[np.float64]


@kernel(allocates=False)
def widen(values: Doubles, low: Doubles, high: Doubles) -> None:
    """Make each column's range take in these rows."""
    for row in range(len(values)):
        for at in range(len(low)):
            value = values[row, at]
            low[at] = value if value < low[at] else low[at]
            high[at] = value if value > high[at] else high[at]


@kernel(allocates=False)
def add_up(values: Doubles, low: Doubles, half_range: Doubles, sums: Doubles) -> None:
    """With each value as its share s of the range, add 1, s, s² and s(1 − s) to the rows of `sums`.

    Shares cannot overflow, and those of a constant column are exactly zero.
    """
    for row in range(len(values)):
        for at in range(len(low)):
            share = (values[row, at] / 2 - low[at] / 2) / half_range[at]
            known = share == share
            share = share if known else 0.0
            sums[0, at] += 1.0 if known else 0.0
            sums[1, at] += share
            sums[2, at] += share * share
            sums[3, at] += share * (1 - share)


@kernel(allocates=False)
def standardise(
    values: Doubles, fill: Doubles, centre: Doubles, scale: Doubles, inputs: NDArray[np.float32]
) -> None:
    for row in range(len(values)):
        for at in range(len(fill)):
            value = values[row, at]
            inputs[row, at] = ((value if value == value else fill[at]) - centre[at]) / scale[at]
