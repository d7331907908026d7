"""Picks the index that suits the rows and the queries, by trying a few queries, and searches."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from core.learning.knn.kernels.boxes import Boxes, descend, grow
from core.learning.knn.kernels.heaps import Nearest, Rows
from core.learning.knn.kernels.scans import scan
from core.learning.knn.sizes import block_bytes, block_rows
from core.learning.knn.sketch import Projection, SketchIndex, principal_axes
from core.learning.learner import Session
from core.learning.threads import Report, run_tasks, stage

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
    def search(self, queries: Rows, nearest: Nearest, report: Report) -> None: ...


class FullScan:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def search(self, queries: Rows, nearest: Nearest, report: Report) -> None:
        step = STEP_WORK // max(queries.size, 1) + 1
        for start in range(0, len(self.rows), step):
            report(start / len(self.rows))
            scan(self.rows, start, start + step, queries, nearest)


class TreeIndex:
    def __init__(self, rows: Rows, report: Report) -> None:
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

    def search(self, queries: Rows, nearest: Nearest, report: Report) -> None:
        step = 10 * STEP_WORK // self.tree.rows.size + 1
        for start in range(0, len(queries), step):
            report(start / len(queries))
            part = slice(start, start + step)
            descend(self.tree, queries[part], Nearest(nearest.squares[part], nearest.rows[part]))

    def share_measured(self, queries: Rows, k: int) -> float:
        measured = descend(self.tree, queries, _empty(len(queries), k))
        return measured / len(queries) / len(self.tree.rows)


def find(index: Index, queries: Rows, k: int, report: Report) -> Nearest:
    """Each query's k nearest rows, the nearest first."""
    nearest = _empty(len(queries), k)
    index.search(queries, nearest, report)
    order = np.arange(len(queries))[:, None], np.lexsort((nearest.rows, nearest.squares))
    return Nearest(nearest.squares[order], nearest.rows[order])


def answer_each(
    rows: Rows, queries: Rows, k: int, answer: Callable[[Nearest], NDArray[Any]], session: Session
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


def choose_index(rows: Rows, queries: Rows, k: int, memory_bytes: int, report: Report) -> Index:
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


def _cheapest_projection(rows: Rows, trial: Rows, k: int, whole: Projection) -> Projection:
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


def _spread(rows: Rows, count: int) -> Rows:
    return rows[:: -(-len(rows) // count)]


def _empty(queries: int, k: int) -> Nearest:
    return Nearest(np.full((queries, k), np.inf), np.zeros((queries, k), np.int64))
