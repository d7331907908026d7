"""One machine for each pair of classes: fitting them, and classifying by their vote."""

import functools
import itertools
import queue
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.base.context import Report
from core.learning.learner import Examples, Matrix, Session
from core.learning.svm.kernel_function import KernelFunction, placed
from core.learning.svm.kernels import take
from core.learning.svm.sizes import (
    FEW_ROWS,
    KEPT_BLOCKS,
    LEAST_CACHED_ROWS,
    LITTLE_WORK,
    SHIFTED_COPIES,
    TILE_VALUES,
    query_bytes,
    query_rows,
    solver_bytes,
    standing_bytes,
    with_shifted,
)
from core.learning.svm.solver import (
    CachedGram,
    Gram,
    LinearGram,
    Machine,
    WholeGram,
    own_block,
    solve,
)
from core.learning.threads import run_tasks, stage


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

    def arrays(self, kernel_function: KernelFunction) -> Arrays:
        """What a model keeps. Linear machines fold their support vectors into weights."""
        if kernel_function.name != "linear":
            names = ("class_numbers", "support_vectors", "support_counts", "coefficients", "biases")
            return {name: getattr(self, name) for name in names} | {
                "origin": kernel_function.origin
            }
        ends = np.cumsum(self.support_counts)[:-1]
        shares = [
            kernel_function.lift(vectors, np.float64)[:, :-2].T @ coefficients
            for vectors, coefficients in zip(
                np.split(self.support_vectors, ends), np.split(self.coefficients, ends), strict=True
            )
        ]
        weights = np.ascontiguousarray(by_pair(np.array(shares)).T)
        biases = self.biases - weights @ kernel_function.origin
        return {"class_numbers": self.class_numbers, "weights": weights, "biases": biases}


@dataclass(frozen=True)
class SolverSettings:
    penalty: float
    class_weights: NDArray[np.float64] | None
    tolerance: float
    max_steps: int | None


def fit_pairs(
    examples: Examples, kernel_function: KernelFunction, settings: SolverSettings, session: Session
) -> Machines:
    order = np.argsort(examples.targets, kind="stable")
    classes, starts, counts = np.unique(
        examples.targets[order], return_index=True, return_counts=True
    )
    weights = settings.class_weights
    penalties = settings.penalty * (np.ones(len(classes)) if weights is None else weights[classes])
    dtype = kernel_function.precision(penalties.max(), settings.tolerance, examples.inputs)
    lifted = kernel_function.lift(examples.inputs, dtype, order)
    members = np.split(lifted, starts[1:])
    pairs = list(itertools.combinations(range(len(classes)), 2))
    spare = session.memory_bytes - standing_bytes(len(lifted), lifted.shape[1], len(classes))
    threads = session.threads if len(order) * lifted.size > LITTLE_WORK else 1
    largest = int(np.sort(counts)[-2:].sum())
    rooms = _caches(
        lifted, largest, spare, min(threads, len(pairs)), kernel_function.name != "linear"
    )

    own = functools.lru_cache(KEPT_BLOCKS)(lambda at: own_block(members[at], kernel_function))

    def gram_of(pair: tuple[int, int], room: Matrix) -> Gram:
        first, second = members[pair[0]], members[pair[1]]
        if kernel_function.name == "linear":
            return LinearGram(first, second)
        if len(first) + len(second) <= FEW_ROWS:
            return WholeGram(first, second, kernel_function, list(map(own, pair)))
        return CachedGram(first, second, kernel_function, room)

    def fit_pair(pair: tuple[int, int], report: Report) -> Machine:
        limits = np.repeat([-penalties[pair[0]], penalties[pair[1]]], counts[list(pair)])
        max_steps = settings.max_steps or max(10_000_000, 100 * len(limits))
        room = rooms.get()
        try:
            return solve(gram_of(pair, room), limits, settings.tolerance, max_steps, report)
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
    kernel_function: KernelFunction,
    settings: SolverSettings,
    session: Session,
) -> Machines:
    """Fit again on the support vectors and shifted copies of them: other rows' seldom matter."""
    first = replace(session, report=stage(session.report, 0, 0.3))
    support = fit_pairs(examples, kernel_function, settings, first).support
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
    return fit_pairs(Examples(copies, examples.targets[sources]), kernel_function, settings, second)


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
    arrays: Arrays, kernel_function: KernelFunction, inputs: Matrix, tolerance: float
) -> Decide:
    weight = np.abs(arrays["coefficients"]).max(initial=0)
    dtype = kernel_function.precision(weight, tolerance, inputs, arrays["support_vectors"])
    ends = np.cumsum(arrays["support_counts"])
    lifted = kernel_function.lift(arrays["support_vectors"], dtype)
    coefficients = arrays["coefficients"].astype(dtype)

    def decide(rows: Matrix, report: Report) -> Decisions:
        slots, left = np.arange(len(rows)), kernel_function.lift(rows, dtype)
        mirrored = take(left, left, slots, True)
        shares, step = np.zeros((len(ends), len(rows), len(ends))), TILE_VALUES // len(rows)
        values = np.empty((len(rows), min(step, len(lifted))), dtype)
        for share, first, end in zip(shares, [0, *ends[:-1]], ends, strict=True):
            for start in range(first, end, step):
                report(start / len(lifted))
                tile = slice(start, min(start + step, end))
                kernel_function.fill(mirrored, lifted[tile], values, slots, 0)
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
