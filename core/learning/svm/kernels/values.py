"""Turns inner products of lifted rows into kernel values, and files them in a table."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.compiled.decorators import helper, kernel

Table = NDArray[Any]
LEAST_EXPONENT = -60.0
"""Beyond it lie denormal numbers, which are slow and change nothing."""
LN2_HIGH = 0.693359375
LN2_LOW = -2.121944400546905827679e-4
"""They add up to ln 2. The first has so few bits that its multiples are exact."""
SINGLE_TERMS = tuple(np.float32(1 / math.factorial(power)) for power in range(7, -1, -1))
DOUBLE_TERMS = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@helper(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
def _single_exp(value: float) -> np.float32:
    """exp(x) = 2^n exp(x - n ln 2), by Taylor's series. Unlike `math.exp`, it is vectorised."""
    x = min(max(np.float32(value), np.float32(LEAST_EXPONENT)), np.float32(0))
    n = np.rint(x * np.float32(1 / math.log(2)))
    rest = x - n * np.float32(LN2_HIGH) - n * np.float32(LN2_LOW)
    total = np.float32(0)
    for term in SINGLE_TERMS:
        total = total * rest + term
    return total * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@helper(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
def _double_exp(value: float) -> np.float64:
    x = min(max(np.float64(value), np.float64(LEAST_EXPONENT)), np.float64(0))
    n = np.rint(x * (1 / math.log(2)))
    rest = x - n * LN2_HIGH - n * LN2_LOW
    total = np.float64(0)
    for term in DOUBLE_TERMS:
        total = total * rest + term
    return total * np.int64((np.int32(n) + 1023) << 52).view(np.float64)


@kernel()
def exponentials(products: Table, table: Table, slots: NDArray[np.int64], column: int) -> None:
    """`table[slots, column:] = exp(products)`, with the exponents held to [-60, 0]."""
    for row in range(len(slots)):
        source, target = products[row], table[slots[row], column:]
        if products.itemsize == 4:
            for place in range(min(len(source), len(target))):
                target[place] = _single_exp(source[place])
        else:
            for place in range(min(len(source), len(target))):
                target[place] = _double_exp(source[place])


@kernel()
def powers(
    products: Table, degree: int, table: Table, slots: NDArray[np.int64], column: int
) -> None:
    """`table[slots, column:] = products ** degree`."""
    for row in range(len(slots)):
        source, target = products[row], table[slots[row], column:]
        count = min(len(source), len(target))
        for place in range(count):
            target[place] = source[place]
        for _ in range(degree - 1):
            for place in range(count):
                target[place] *= source[place]


@kernel()
def take(first: Table, second: Table, rows: NDArray[np.int64], mirror: bool) -> Table:
    """These rows of the two tables, one above the other, mirrored if asked."""
    taken = np.empty((len(rows), first.shape[1]), first.dtype)
    for place, row in enumerate(rows):
        source = first[row] if row < len(first) else second[row - len(first)]
        for column in range(len(source)):
            taken[place, column] = source[column]
        if mirror:
            taken[place, -2], taken[place, -1] = source[-1], source[-2]
    return taken


@kernel()
def gather(table: Table, slots: NDArray[np.int64], columns: NDArray[np.int64], out: Table) -> None:
    """`out[i, j] = table[slots[i], columns[j]]`, for each i whose slot is not -1."""
    for place, slot in enumerate(slots):
        if slot >= 0:
            source, target = table[slot], out[place]
            for other in range(len(columns)):
                target[other] = source[np.uint64(columns[other])]
