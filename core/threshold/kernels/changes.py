"""Where turning one input on changes a function's output."""

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import kernel


@kernel()
def first_changes(signs: NDArray[np.int8], inputs: int) -> NDArray[np.int64]:
    """For each input, the first row from which it raises the output, and the first from which it
    lowers it; -1 if there is none."""
    if len(signs) != 1 << inputs:
        raise ValueError("the table does not have 2^inputs rows")
    found = np.empty((inputs, 2), np.int64)
    for place in range(inputs):
        bit, rise, fall = len(signs) >> place + 1, -1, -1
        # From last to first, so that the loop has no early exit to predict.
        for pair in range(len(signs) // 2 - 1, -1, -1):
            row = pair + (pair & -bit)
            change = signs[row + bit] - signs[row]
            rise, fall = row if change == 2 else rise, row if change == -2 else fall
        found[place, 0], found[place, 1] = rise, fall
    return found
