"""One machine for each pair of classes."""

import itertools
import queue
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.learning.learner import Examples, Matrix, Session
from core.learning.svm.grams import CachedGram, LinearGram
from core.learning.svm.similarity import Similarity
from core.learning.svm.sizes import (
    LEAST_CACHED_ROWS,
    LITTLE_WORK,
    SHIFTED_COPIES,
    solver_bytes,
    standing_bytes,
    with_shifted,
)
from core.learning.svm.solver import Machine, solve
from core.learning.svm.voting import by_pair
from core.learning.threads import Report, run_tasks, stage


@dataclass(frozen=True)
class Machines:
    """With classes numbered among those that have rows, the machine of i against j gives
    Σ coefficients[s, j] K(s, x) over i's support vectors, plus the same with i over j's,
    plus its bias. The pairs run (0, 1), (0, 2), … (1, 2), …"""

    class_numbers: NDArray[np.int32]
    support: NDArray[np.int64]
    """Rows of the examples, class by class."""
    support_vectors: Matrix
    support_counts: NDArray[np.int64]
    coefficients: NDArray[np.float64]
    biases: NDArray[np.float64]
    steps: int
    converged: bool

    def arrays(self, similarity: Similarity) -> Arrays:
        """What a model keeps. Linear machines fold their support vectors into weights."""
        if similarity.name != "linear":
            names = ("class_numbers", "support_vectors", "support_counts", "coefficients", "biases")
            return {name: getattr(self, name) for name in names} | {"origin": similarity.origin}
        ends = np.cumsum(self.support_counts)[:-1]
        shares = [
            similarity.lift(vectors, np.float64)[:, :-2].T @ coefficients
            for vectors, coefficients in zip(
                np.split(self.support_vectors, ends), np.split(self.coefficients, ends), strict=True
            )
        ]
        weights = np.ascontiguousarray(by_pair(np.array(shares)).T)
        biases = self.biases - weights @ similarity.origin
        return {"class_numbers": self.class_numbers, "weights": weights, "biases": biases}


@dataclass(frozen=True)
class Goal:
    penalty: float
    balanced: bool
    tolerance: float
    max_steps: int | None


def fit_pairs(examples: Examples, similarity: Similarity, goal: Goal, session: Session) -> Machines:
    order = np.argsort(examples.targets, kind="stable")
    classes, starts, counts = np.unique(
        examples.targets[order], return_index=True, return_counts=True
    )
    penalties = goal.penalty * (counts.mean() / counts if goal.balanced else np.ones(len(counts)))
    dtype = similarity.precision(penalties.max(), goal.tolerance, examples.inputs)
    lifted = similarity.lift(examples.inputs, dtype, order)
    members = np.split(lifted, starts[1:])
    pairs = list(itertools.combinations(range(len(classes)), 2))
    spare = session.memory_bytes - standing_bytes(len(lifted), lifted.shape[1], len(classes))
    threads = session.threads if len(order) * lifted.size > LITTLE_WORK else 1
    largest = int(np.sort(counts)[-2:].sum())
    rooms = _caches(lifted, largest, spare, min(threads, len(pairs)), similarity.name != "linear")

    def fit_pair(pair: tuple[int, int], report: Report) -> Machine:
        both = members[pair[0]], members[pair[1]]
        limits = np.repeat([-penalties[pair[0]], penalties[pair[1]]], counts[list(pair)])
        max_steps = goal.max_steps or max(10_000_000, 100 * len(limits))
        room = rooms.get()
        try:
            gram = CachedGram(*both, similarity, room) if len(room) else LinearGram(*both)
            return solve(gram, limits, goal.tolerance, max_steps, report)
        finally:
            rooms.put(room)

    machines = run_tasks(fit_pair, pairs, rooms.qsize(), session.report)
    coefficients = np.zeros((len(order), len(classes)))
    for (i, j), machine in zip(pairs, machines, strict=True):
        first = machine.rows < counts[i]
        coefficients[starts[i] + machine.rows[first], j] = machine.beta[first]
        coefficients[starts[j] + machine.rows[~first] - counts[i], i] = machine.beta[~first]
    used = coefficients.any(axis=1)
    return Machines(
        classes,
        order[used],
        examples.inputs[order[used]],
        np.add.reduceat(used, starts, dtype=np.int64),
        coefficients[used],
        np.array([machine.bias for machine in machines]),
        steps=sum(machine.steps for machine in machines),
        converged=all(machine.converged for machine in machines),
    )


def fit_shifted(
    examples: Examples,
    augment: Callable[[np.random.Generator], Matrix],
    similarity: Similarity,
    goal: Goal,
    session: Session,
) -> Machines:
    """Fit again on the support vectors and shifted copies of them: other rows' seldom matter."""
    first = replace(session, report=stage(session.report, 0, 0.3))
    support = fit_pairs(examples, similarity, goal, first).support
    if not len(support):
        support = np.arange(len(examples.targets))
    rng = np.random.default_rng(session.seed)
    total = min((1 + SHIFTED_COPIES) * len(support), with_shifted(len(examples.targets)))
    sources = np.resize(rng.permutation(support), total)
    copies = examples.inputs[sources]
    for start in range(len(support), total, len(support)):
        session.report(0.3)
        part = slice(start, start + len(support))
        copies[part] = augment(rng)[sources[part]]
    spare = session.memory_bytes - copies.nbytes
    second = replace(session, memory_bytes=spare, report=stage(session.report, 0.3, 1))
    return fit_pairs(Examples(copies, examples.targets[sources]), similarity, goal, second)


def _caches(
    lifted: Matrix, rows: int, spare: int, threads: int, needed: bool
) -> queue.SimpleQueue[Matrix]:
    """Room for kernel rows, for each solver that the memory lets run at once."""
    overhead = solver_bytes(rows, lifted.shape[1])
    least, most = (LEAST_CACHED_ROWS * rows, rows * rows) if needed else (0, 0)
    workers = max(1, min(threads, spare // (overhead + least * lifted.itemsize)))
    size = min(max((spare // workers - overhead) // lifted.itemsize, least), most)
    rooms: queue.SimpleQueue[Matrix] = queue.SimpleQueue()
    for _ in range(workers):
        rooms.put(np.empty(size, lifted.dtype))
    return rooms
