"""The kernel's memory: fixed records, so that it allocates nothing and counts no references.

A cone is a table with a row for each extreme ray and a column for each *cutter*, a hyperplane that
has rays strictly on both sides. An entry is that hyperplane's value on that ray.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SIMD_WIDTH = 8
"""Columns in one vector, or *block*. A cone of one block is *narrow*, any other *wide*."""
MAX_CUTTERS = 2048
MAX_DIMENSION = 12
MAX_RAYS = 192
"""A section has at most 112 rays (McMullen's bound for 12 facets); `cut` adds 64 between checks."""
NO_RAY = -1
"""Pads the supports: it has every bit set, so it lies inside no other."""
BATCH = 32
"""Narrow cones that are counted together."""
LEVEL_CONES = 20 * BATCH
LEVEL_SCANS = 35 * BATCH
"""A narrow cone builds at most C(6, 3) sections of one depth, and scans at most C(7, 3) columns."""
DRAWERS = 16

Record = Any
"""One element of a structured array, whose fields Numba reads as attributes."""


class Workspace(NamedTuple):
    stack: NDArray[np.void]
    """The wide cones from a face down to the current section."""
    levels: NDArray[np.void]
    """Narrow cones: those of the current depth, and their sections."""
    scratch: NDArray[np.void]


def exact_limit(real: type[np.floating]) -> int:
    """The largest entry, 2^11 in float32 and 2^25 in float64, for which arithmetic is exact.

    With p bits of precision and integers up to L = 2^((p - 2) // 2), a·b - c·d is at most
    2^(p - 1) and so is not rounded. Two unequal ratios a/b and c/d differ by at least one part in
    L² <= 2^(p - 2), more than a unit in the last place, so rounded division keeps their order and
    keeps them apart. Equal ratios round alike.
    """
    return 1 << (int(np.finfo(real).nmant) - 1) // 2


def _cone(real: type[np.floating], cutters: int) -> np.dtype[np.void]:
    # Every field is a whole number of vectors long, which keeps the rows aligned.
    return np.dtype(
        [
            ("rays", "i8"),
            ("cutters", "i8"),
            ("branches", "i8"),  # wide: how many of its sections are wide too
            ("pairs", "i8"),  # narrow: bit 8j + k says that cutters j and k < j meet
            ("distinct", "i8", max(4, cutters // 64)),  # a bit per cutter that repeats none
            ("meets", "u1", max(32, cutters * cutters // 8)),  # per cutter, a bit per earlier one
            ("support", "i2", MAX_RAYS + 16),  # per ray, a bit per ray of the face that it mixes
            ("rows", real, (MAX_RAYS + SIMD_WIDTH) * cutters),
            ("branch", "i2", max(16, cutters)),  # wide: the cutters that give those sections
            ("met", "i2", max(16, cutters)),  # wide: per cutter, the cutters of its section
        ]
    )


def _scratch(real: type[np.floating]) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("rows", real, MAX_RAYS * MAX_CUTTERS),
            ("keys", "i4", MAX_CUTTERS + SIMD_WIDTH),
            ("scans", "u4", (DRAWERS, LEVEL_SCANS + SIMD_WIDTH)),
            ("filed", "u4", DRAWERS),
            ("cuts", "u4", LEVEL_SCANS),
            ("path", "i8", MAX_DIMENSION + 1),  # per depth, the branch being or next to be taken
            ("stop", "i8", MAX_DIMENSION + 1),  # the path at which to stop, padded with -1
            ("waiting", "i8"),
            ("limit", "f8"),
            ("by_crossings", "?"),
        ]
    )


def _aligned(record: np.dtype[np.void], count: int) -> NDArray[np.void]:
    memory = np.zeros(record.itemsize * count + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + record.itemsize * count].view(record)


def allocate(real: type[np.floating]) -> Workspace:
    scratch = _aligned(_scratch(real), 1)
    scratch["limit"] = exact_limit(real)
    return Workspace(
        stack=_aligned(_cone(real, MAX_CUTTERS), MAX_DIMENSION),
        levels=_aligned(_cone(real, SIMD_WIDTH), 2 * LEVEL_CONES).reshape(2, LEVEL_CONES),
        scratch=scratch,
    )
