"""Rules rows out by a lower bound on their distance, computed as one matrix product.

With x and q centred, P a projection and r the length that it leaves out,

    |x - q|² ≥ |x|² + |q|² - 2 (Px·Pq + r(x) r(q)).

Each length is moved by a worst-case bound on float32 rounding, to the side that keeps this true.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.learning.knn.kernels.heaps import Nearest, Rows
from core.learning.knn.kernels.scans import centre, sift
from core.learning.knn.sizes import tile_rows
from core.learning.threads import Report

EPSILON = float(np.finfo(np.float32).eps)
UNDERFLOW, OVERFLOW = 1e-30, 1e30


@dataclass(frozen=True)
class Projection:
    mean: Rows
    basis: Rows | None
    """Orthonormal columns. None keeps every coordinate."""

    @property
    def width(self) -> int:
        """The length of a sketch."""
        return len(self.mean) + 1 if self.basis is None else self.basis.shape[1] + 2

    @property
    def slack(self) -> float:
        """Bounds the rounding of the whole right-hand side, as a share of |x|² + |q|².

        A sum of d products errs by at most d·ε/2 times the product of the two lengths.
        """
        kept = 0 if self.basis is None else self.basis.shape[1]
        return 2 * (len(self.mean) + 8) * EPSILON * (1 + float(np.sqrt(kept)))

    def sketch(self, rows: Rows, chosen: NDArray[np.int64], out: Rows) -> None:
        """Fill `out` with (Px, r(x), -|x|²) for each chosen row."""
        squares = np.empty(len(chosen))
        with np.errstate(over="ignore", invalid="ignore"):
            if self.basis is None:
                centre(rows, chosen, self.mean, out, squares)
            else:
                centred = np.empty((len(chosen), rows.shape[1]), np.float32)
                centre(rows, chosen, self.mean, centred, squares)
                out[:, :-2] = projected = centred @ self.basis
                kept = np.einsum("ij,ij->i", projected, projected)
                out[:, -2] = np.sqrt(squares * (1 + self.slack) + UNDERFLOW - kept)
            out[:, -1] = UNDERFLOW - squares * (1 - self.slack)
        out[squares > OVERFLOW] = np.nan

    def probes(self, queries: Rows) -> tuple[Rows, NDArray[np.float64]]:
        """Such that the bound is `offset - probe · sketch`."""
        probes = np.empty((len(queries), self.width), np.float32)
        self.sketch(queries, np.arange(len(queries)), probes)
        offsets = -probes[:, -1].astype(np.float64)
        probes *= 2
        probes[:, -1] = 1
        return probes, offsets


class SketchIndex:
    def __init__(
        self, rows: Rows, projection: Projection, memory_bytes: int, report: Report
    ) -> None:
        """It keeps the sketches that fit the memory, and makes the others for each search."""
        self.rows, self.projection = rows, projection
        # In a random order, few rows are ever among the nearest so far, even if the file is sorted.
        order = np.random.default_rng(0).permutation(len(rows))
        size = tile_rows(rows.shape[1])
        self.tiles = [order[start : start + size] for start in range(0, len(rows), size)]
        count = min(len(self.tiles), max(memory_bytes, 0) // (4 * size * projection.width))
        self.kept = np.zeros((count, size, projection.width), np.float32)
        for number, (chosen, sketches) in enumerate(zip(self.tiles, self.kept, strict=False)):
            report(number / count)
            projection.sketch(rows, chosen, sketches[: len(chosen)])

    def search(self, queries: Rows, nearest: Nearest, report: Report) -> None:
        probes, offsets = self.projection.probes(queries)
        scores = np.empty((len(queries), self.kept.shape[1]), np.float32)
        sketches = np.zeros(self.kept.shape[1:], np.float32)
        for number, chosen in enumerate(self.tiles):
            report(number / len(self.tiles))
            if number < len(self.kept):
                np.matmul(probes, self.kept[number].T, out=scores)
            else:
                self.projection.sketch(self.rows, chosen, sketches[: len(chosen)])
                np.matmul(probes, sketches.T, out=scores)
            sift(scores, offsets, chosen, self.rows, queries, nearest)


def principal_axes(centred: Rows, count: int) -> Rows:
    """Roughly the directions of most variance, the first being the widest. They are orthonormal
    to float32's precision, which is all that the bound needs."""
    sample = centred / max(np.abs(centred).max(), np.float32(UNDERFLOW))
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], count), np.float32)
    for _ in range(3):
        axes = np.linalg.qr((sample.T @ (sample @ axes)).astype(np.float64)).Q.astype(np.float32)
    return axes
