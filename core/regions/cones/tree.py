"""The kernel's work as one ordered tree, any stretch of which can be counted alone.

A *position* is a face, as a bit mask of the cone's rays, followed by the branches taken from it.
Positions compare as tuples do, which is the order of the walk. Each region belongs to exactly one,
so stretches that abut cover everything once.
"""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from core.regions.cones.kernel import walk
from core.regions.cones.layout import (
    MAX_CUTTERS,
    MAX_DIMENSION,
    NO_RAY,
    SIMD_WIDTH,
    allocate,
    exact_limit,
)
from core.regions.stretches import CutterOrder, Position

SLICE_REGIONS = 4_000_000
"""About a tenth of a second between returns to Python."""
NEVER = (MAX_CUTTERS,)


class Cursor:
    """A place in the tree, held in the kernel's memory at one precision."""

    def __init__(self, tree: "Tree", real: type[np.floating]) -> None:
        self._tree, self._real, self._memory = tree, real, allocate(real)
        self._memory.scratch["by_crossings"] = tree.order == "crossings"
        self._path, self._stop = self._memory.scratch["path"][0], self._memory.scratch["stop"][0]
        self._stack = {name: self._memory.stack[name] for name in ("branches", "branch", "met")}

    def open(self, position: Position) -> int:
        """Open the cone at `position`, whose parent must be open, and count its own regions."""
        if len(position) == 1:
            self._load(position[0])
        return self.advance(position, NEVER, budget=0)[0]

    def seek(self, position: Position) -> None:
        """Open the cones that lead to `position`."""
        if len(position) == 1:
            self._load(position[0])
        for length in range(1, len(position)):
            if length > 1 and position[length - 1] >= len(self.branch_sizes(length - 2)):
                raise ValueError(f"{list(position)} is not a position of this count")
            self.open(position[:length])

    def advance(self, position: Position, stop: Position, budget: int) -> tuple[int, Position]:
        """Count on from `position` towards the branch path `stop`, inside one face.

        Returns the regions and where to go on, which is the next face once this one is done.
        """
        face, *path = position
        self._path[: len(path)] = path
        self._stop[: len(stop) + 1] = (*stop, -1)
        regions, depth = walk(*self._memory, len(path) - 1, budget)
        return regions, (face, *self._path[: depth + 1].tolist()) if depth >= 0 else (face + 1,)

    def branch_sizes(self, depth: int) -> NDArray[np.int16]:
        """The number of cutters in each branch of the open cone at this depth."""
        branches = self._stack["branch"][depth, : self._stack["branches"][depth]]
        sizes: NDArray[np.int16] = self._stack["met"][depth, branches]
        return sizes

    def _load(self, face: int) -> None:
        table = self._tree.face_table(face)
        if self._tree.largest_entry > exact_limit(self._real):
            raise OverflowError("an entry is too large for exact arithmetic at this precision")
        (rays, cutters), root = table.shape, self._memory.stack[0]
        width = -(-cutters // SIMD_WIDTH) * SIMD_WIDTH
        root["rays"], root["cutters"] = rays, cutters
        root["rows"][: rays * width].reshape(rays, width)[:, :cutters] = table
        root["support"][:] = NO_RAY
        root["support"][:rays] = 1 << np.arange(rays)


class Tree:
    """The faces of a simplicial cone, given each hyperplane's value (column) on each ray (row)."""

    def __init__(self, table: NDArray[np.int64], order: CutterOrder = "balance") -> None:
        if len(table) > MAX_DIMENSION or table.shape[1] > MAX_CUTTERS:
            raise ValueError(f"at most {MAX_DIMENSION} rays and {MAX_CUTTERS} hyperplanes fit")
        # The second order also breaks ties the other way, to share as little work as possible.
        self._table = table[:, ::-1] if order == "crossings" else table
        self.order, self.largest_entry = order, int(np.abs(table).max(initial=0))
        self._ray_bits = 1 << np.arange(len(table))
        self._above = self._ray_bits @ (self._table > 0)
        self._below = self._ray_bits @ (self._table < 0)
        faces, signed = np.arange(1, 1 << len(table)), np.unique(self._above | self._below)
        self.faces = faces[(faces[:, None] & signed).all(axis=1)]
        """The faces that lie in no hyperplane. No region meets the others."""

    @functools.cached_property
    def cursor(self) -> Cursor:
        return Cursor(self, np.float32)

    def widen(self) -> None:
        """Go over to float64, after an overflow has left the cursor's memory in mid-count."""
        self.cursor = Cursor(self, np.float64)

    def face_table(self, face: int) -> NDArray[np.int64]:
        cutters = (self._above & face != 0) & (self._below & face != 0)
        table: NDArray[np.int64] = self._table[self._ray_bits & face != 0][:, cutters]
        return table

    def faces_between(self, start: Position, stop: Position) -> list[int]:
        last = stop[0] if len(stop) > 1 else stop[0] - 1
        faces: list[int] = self.faces[(start[0] <= self.faces) & (self.faces <= last)].tolist()
        return faces

    def count(self, start: Position, stop: Position) -> Iterator[tuple[int, int, Position]]:
        """Count from `start` up to `stop` in short slices: (face, regions, position reached)."""
        try:
            for face, regions, start in self._slices(start, stop):  # noqa: B020
                yield face, regions, start
        except OverflowError:
            self.widen()
            yield from self._slices(start, stop)

    def _slices(self, start: Position, stop: Position) -> Iterator[tuple[int, int, Position]]:
        for face in self.faces_between(start, stop):
            position, end = max(start, (face,)), min(stop, (face + 1,))
            self.cursor.seek(position)
            while position < end:
                regions, position = self.cursor.advance(position, end[1:] or NEVER, SLICE_REGIONS)
                yield face, regions, min(position, end)
