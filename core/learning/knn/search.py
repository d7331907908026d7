"""Picks the index that suits the rows and the queries, by trying a few queries, and searches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report
from core.learning.knn.kernels import Boxes, Nearest, Points, centre, descend, grow, scan, sift
from core.learning.knn.sizes import block_bytes, block_rows, tile_rows
from core.learning.learner import Session
from core.learning.threads import run_tasks, stage

EPSILON = float(np.finfo(np.float32).eps)
UNDERFLOW, OVERFLOW = 1e-30, 1e30


@dataclass(frozen=True)
class Projection:
    """Gives a lower bound on distances, which rules rows out, as one matrix product.

    With x and q centred, P a projection and r the length that it leaves out,

        |x - q|² ≥ |x|² + |q|² - 2 (Px·Pq + r(x) r(q)).

    Each length is moved by the worst case of float32 rounding, to the side that keeps this true.
    """

    mean: Points
    basis: Points | None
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

    def sketch(self, rows: Points, chosen: NDArray[np.int64], out: Points) -> None:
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

    def probes(self, queries: Points) -> tuple[Points, NDArray[np.float64]]:
        """Such that the bound is `offset - probe · sketch`."""
        probes = np.empty((len(queries), self.width), np.float32)
        self.sketch(queries, np.arange(len(queries)), probes)
        offsets = -probes[:, -1].astype(np.float64)
        probes *= 2
        probes[:, -1] = 1
        return probes, offsets


class SketchIndex:
    def __init__(
        self, rows: Points, projection: Projection, memory_bytes: int, report: Report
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

    def search(self, queries: Points, nearest: Nearest, report: Report) -> None:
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


def principal_axes(centred: Points, count: int) -> Points:
    """Roughly the directions of most variance, the first being the widest. They are orthonormal
    to float32's precision, which is all that the bound needs."""
    sample = centred / max(np.abs(centred).max(), np.float32(UNDERFLOW))
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], count), np.float32)
    for _ in range(3):
        axes = np.linalg.qr((sample.T @ (sample @ axes)).astype(np.float64)).Q.astype(np.float32)
    return axes


FEW_QUERIES = 8
LITTLE_WORK = 2_000_000
"""Differences to square. Below this, an index takes longer to build than it saves."""
STEP_WORK = 100_000_000
"""Differences to square between two reports."""
TREE_COLUMNS, TREE_QUERIES, LEAF = 20, 200, 16
PROJECTED_COLUMNS, PROJECTED_QUERIES, PROJECTED_ROWS = 48, 256, 4096
RANKS = (16, 32, 64, 96, 128)
TRIAL_QUERIES, TRIAL_ROWS = 32, 2048
MEASURING_COST = 16
"""The time of an exact distance, over that of the same row within a matrix product."""


class Index(Protocol):
    def search(self, queries: Points, nearest: Nearest, report: Report) -> None: ...


class FullScan:
    def __init__(self, rows: Points) -> None:
        self.rows = rows

    def search(self, queries: Points, nearest: Nearest, report: Report) -> None:
        step = STEP_WORK // max(queries.size, 1) + 1
        for start in range(0, len(self.rows), step):
            report(start / len(self.rows))
            scan(self.rows, start, start + step, queries, nearest)


class TreeIndex:
    def __init__(self, rows: Points, report: Report) -> None:
        levels = ((len(rows) - 1) // LEAF).bit_length() + 1
        # Shuffled rows keep the selection of medians linear.
        origins = np.random.default_rng(0).permutation(len(rows))
        spans = np.zeros((1 << levels, 2), np.int64)
        spans[1] = 0, len(rows)
        low, high = np.empty((2, len(spans), rows.shape[1]), np.float32)
        self.tree = Boxes(rows.take(origins, axis=0), origins, spans, low, high)
        for level in range(levels):
            report(level / levels)
            grow(self.tree, level)

    def search(self, queries: Points, nearest: Nearest, report: Report) -> None:
        step = 10 * STEP_WORK // self.tree.rows.size + 1
        for start in range(0, len(queries), step):
            report(start / len(queries))
            part = slice(start, start + step)
            descend(self.tree, queries[part], Nearest(nearest.squares[part], nearest.rows[part]))

    def share_measured(self, queries: Points, k: int) -> float:
        measured = descend(self.tree, queries, _empty(len(queries), k))
        return measured / len(queries) / len(self.tree.rows)


def find(index: Index, queries: Points, k: int, report: Report) -> Nearest:
    """Each query's k nearest rows, the nearest first."""
    nearest = _empty(len(queries), k)
    index.search(queries, nearest, report)
    order = np.arange(len(queries))[:, None], np.lexsort((nearest.rows, nearest.squares))
    return Nearest(nearest.squares[order], nearest.rows[order])


def answer_each(
    rows: Points,
    queries: Points,
    k: int,
    answer: Callable[[Nearest], NDArray[Any]],
    session: Session,
) -> NDArray[Any]:
    """`answer` of the queries' neighbours, which are held for one block of queries at a time."""
    if queries.shape[1] != rows.shape[1] or not 1 <= k <= len(rows):
        raise ValueError("the queries do not fit the rows")
    rows, queries = (np.require(matrix, np.float32, ["C", "W"]) for matrix in (rows, queries))
    size = block_rows(k, rows.shape[1])
    memory = (session.memory_bytes - 9 * len(rows)) // 2  # For the index, and as much for blocks.
    spare = memory // block_bytes(k, rows.shape[1])
    index = choose_index(rows, queries, k, memory, stage(session.report, 0, 0.1))
    blocks = [queries[start : start + size] for start in range(0, len(queries), size)]
    answers = run_tasks(
        lambda block, report: answer(find(index, block, k, report)),
        blocks,
        min(session.threads, spare) if len(rows) * queries.size > LITTLE_WORK else 1,
        stage(session.report, 0.1, 1),
    )
    return np.concatenate(answers)


def choose_index(rows: Points, queries: Points, k: int, memory_bytes: int, report: Report) -> Index:
    count, columns = rows.shape
    if len(queries) <= FEW_QUERIES or count * queries.size <= LITTLE_WORK:
        return FullScan(rows)
    trial = np.ascontiguousarray(_spread(queries, min(TRIAL_QUERIES, block_rows(k, columns))))
    if (
        columns <= TREE_COLUMNS
        and len(queries) >= TREE_QUERIES
        and 3 * rows.nbytes + 12 * count <= memory_bytes
    ):
        tree = TreeIndex(rows, stage(report, 0, 0.5))
        if tree.share_measured(trial, k) * 4 * MEASURING_COST < 1:
            return tree
        del tree
    sample = _spread(rows, TRIAL_ROWS)
    projection = Projection(sample.mean(axis=0, dtype=np.float64).astype(np.float32), None)
    if (
        columns >= PROJECTED_COLUMNS
        and len(queries) >= PROJECTED_QUERIES
        and count >= PROJECTED_ROWS
        and 16 * TRIAL_ROWS * columns <= memory_bytes
    ):
        projection = _cheapest_projection(rows, trial, k, projection)
    return SketchIndex(rows, projection, memory_bytes, stage(report, 0.5, 1))


def _cheapest_projection(rows: Points, trial: Points, k: int, whole: Projection) -> Projection:
    """Weigh each rank's matrix product against the rows that its bound lets through."""
    columns = rows.shape[1]
    ranks = [rank for rank in RANKS if 3 * rank <= columns]
    picked = np.random.default_rng(0).choice(len(rows), 2 * TRIAL_ROWS, replace=False)
    held_out, teaching = picked[:TRIAL_ROWS], picked[TRIAL_ROWS:]
    axes = principal_axes(rows[teaching] - whole.mean, ranks[-1])

    def bounds(projection: Projection) -> NDArray[np.float64]:
        sketches = np.empty((TRIAL_ROWS, projection.width), np.float32)
        projection.sketch(rows, held_out, sketches)
        probes, offsets = projection.probes(trial)
        return offsets[:, None] - probes @ sketches.T

    place = min(k * TRIAL_ROWS // len(rows) + 1, TRIAL_ROWS - 1)
    reach = np.partition(bounds(whole), place, axis=1)[:, place, None]

    def cost(projection: Projection) -> float:
        passed = 1 - np.mean(bounds(projection) > reach)
        return float(projection.width + passed * columns * MEASURING_COST)

    reduced = [Projection(whole.mean, np.ascontiguousarray(axes[:, :rank])) for rank in ranks]
    return min([whole, *reduced], key=cost)


def _spread(rows: Points, count: int) -> Points:
    return rows[:: -(-len(rows) // count)]


def _empty(queries: int, k: int) -> Nearest:
    return Nearest(np.full((queries, k), np.inf), np.zeros((queries, k), np.int64))
