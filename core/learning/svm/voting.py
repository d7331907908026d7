"""Classifies rows by the vote of the pairs' machines."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.learning.learner import Matrix, Session
from core.learning.svm.kernels.values import take
from core.learning.svm.similarity import Similarity, placed
from core.learning.svm.sizes import LITTLE_WORK, TILE_VALUES, query_bytes, query_rows
from core.learning.threads import Report, run_tasks

Decisions = NDArray[np.float64]
"""(rows, pairs). At 0 and above, a pair's machine votes for its later class."""
Decide = Callable[[Matrix, Report], Decisions]


def by_pair(shares: NDArray[np.float64]) -> Decisions:
    """Add class i's share of its machine against j, `shares[i, :, j]`, to j's against i."""
    earlier, later = np.triu_indices(len(shares), 1)
    sums: Decisions = (shares[earlier, :, later] + shares[later, :, earlier]).T
    return sums


def linear_decider(arrays: Arrays, normalize: bool) -> Decide:
    return lambda rows, _: placed(rows, normalize) @ arrays["weights"].T + arrays["biases"]


def kernel_decider(
    arrays: Arrays, similarity: Similarity, inputs: Matrix, tolerance: float
) -> Decide:
    weight = np.abs(arrays["coefficients"]).max(initial=0)
    dtype = similarity.precision(weight, tolerance, inputs, arrays["support_vectors"])
    ends = np.cumsum(arrays["support_counts"])
    lifted = similarity.lift(arrays["support_vectors"], dtype)
    coefficients = arrays["coefficients"].astype(dtype)

    def decide(rows: Matrix, report: Report) -> Decisions:
        slots, left = np.arange(len(rows)), similarity.lift(rows, dtype)
        mirrored = take(left, left, slots, True)
        shares, step = np.zeros((len(ends), len(rows), len(ends))), TILE_VALUES // len(rows)
        values = np.empty((len(rows), min(step, len(lifted))), dtype)
        for share, first, end in zip(shares, [0, *ends[:-1]], ends, strict=True):
            for start in range(first, end, step):
                report(start / len(lifted))
                tile = slice(start, min(start + step, end))
                similarity.fill(mirrored, lifted[tile], values, slots, 0)
                share += values[:, : tile.stop - start] @ coefficients[tile]
        decisions: Decisions = by_pair(shares) + arrays["biases"]
        return decisions

    return decide


def classify(decide: Decide, arrays: Arrays, rows: Matrix, session: Session) -> NDArray[np.int32]:
    classes: NDArray[np.int32] = arrays["class_numbers"]
    size = query_rows(rows.shape[1], len(classes))
    spare = session.memory_bytes // 4 // query_bytes(rows.shape[1], len(classes))
    work = len(rows) * arrays.get("support_vectors", arrays["biases"]).size
    winners = run_tasks(
        lambda block, report: _winners(decide(block, report), len(classes)),
        [rows[start : start + size] for start in range(0, len(rows), size)],
        min(session.threads, spare) if work > LITTLE_WORK else 1,
        session.report,
    )
    return classes[np.concatenate(winners)]


def _winners(decisions: Decisions, classes: int) -> NDArray[np.intp]:
    """The class with the most votes; of several, the one with the greatest sum of decisions."""
    earlier, later = np.triu_indices(classes, 1)
    offsets = classes * np.arange(len(decisions))[:, None]

    def tally(for_later: NDArray[np.generic], for_earlier: NDArray[np.generic]) -> Decisions:
        sums = np.zeros(classes * len(decisions))
        for side, amounts in ((later, for_later), (earlier, for_earlier)):
            sums += np.bincount((offsets + side).ravel(), amounts.ravel(), len(sums))
        return sums.reshape(-1, classes)

    votes, margins = tally(decisions >= 0, decisions < 0), tally(decisions, -decisions)
    leading = votes == votes.max(axis=1, keepdims=True)
    winners: NDArray[np.intp] = np.where(leading, margins, -np.inf).argmax(axis=1)
    return winners
