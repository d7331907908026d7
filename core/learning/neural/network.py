"""A network in the kernels' memory, and the threads that run it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Arrays
from core.base.context import Report
from core.learning.learner import Examples, Matrix
from core.learning.neural.architecture import Architecture, MemoryLayout, Weights, padded
from core.learning.neural.layout import SIMD_WIDTH, SPACING, Floats, Integers, UpdateRule, Work
from core.learning.neural.passes import mean_marks, reflect_all, run_batches
from core.learning.neural.products import PANELS

THREAD_PRODUCTS = 200_000
"""A batch's forward multiplications for each thread. With fewer, threads mostly wait."""
CALL_PRODUCTS = 3_000_000_000
"""Forward multiplications between two returns to Python: a quarter of a second's training."""

_NOTHING: Floats = np.zeros((0, 0), np.float32)
_NO_RATES = np.zeros(0)


def _floats(array: NDArray[np.generic]) -> Floats:
    """In the one form that the kernel is compiled for."""
    floats = np.asarray(array, np.float32)
    return floats if floats.flags.carray else floats.copy()


class Network:
    """Use it in a `with` block, which ends its threads. Without a `rule` it only predicts."""

    def __init__(
        self,
        architecture: Architecture,
        weights: Arrays,
        batch: int,
        threads: int = 1,
        rule: UpdateRule | None = None,
        class_weights: NDArray[np.float64] | None = None,
    ) -> None:
        threads = max(1, min(threads, architecture.products * batch // THREAD_PRODUCTS))
        layout = MemoryLayout(architecture, batch, threads)
        self.architecture, self.steps, self._class_weights = architecture, 0, class_weights
        self._memory = layout.allocate(learning=rule is not None, panels=PANELS)
        self._rule = rule or UpdateRule()
        self._scratches = [layout.scratch(PANELS) for _ in range(threads)]
        self._board_size = (max(layout.slices, len(self._memory.blocks)) + 1) * SPACING
        # A step costs about as much as eight more examples would.
        step_products = (architecture.products + 1000) * (batch + 8)
        self._steps_in_a_call = max(1, CALL_PRODUCTS // step_products)
        self._pool = ThreadPoolExecutor(threads)
        for number, panels in self._panels():
            layer = architecture.layers[number - 1]
            matrix = np.zeros((layer.fan_in + 1, padded(layer.units)), np.float32)
            matrix[0, : layer.units] = weights[f"bias_{number}"]
            matrix[1:, : layer.units] = weights[f"weights_{number}"].reshape(-1, layer.units)
            panels[...] = matrix.reshape(panels.shape)
        if rule is not None:
            reflect_all(self._memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def _panels(self) -> Iterator[tuple[int, Floats]]:
        """Each layer's number, and a view of its weights by row, panel and column."""
        for index, layer in enumerate(self.architecture.layers):
            start, rows = self._memory.layers["weights"][index], layer.fan_in + 1
            panels = self._memory.weights[start : start + rows * padded(layer.units)]
            yield index + 1, panels.reshape(-1, rows, SIMD_WIDTH).transpose(1, 0, 2)

    def weights(self) -> Weights:
        """A copy."""
        weights = {}
        for number, panels in self._panels():
            layer = self.architecture.layers[number - 1]
            matrix = panels.reshape(layer.fan_in + 1, -1)[:, : layer.units]
            weights[f"weights_{number}"] = matrix[1:].copy().reshape(layer.weight_shape)
            weights[f"bias_{number}"] = matrix[0].copy()
        return weights

    def is_finite(self) -> bool:
        return bool(np.isfinite(self._memory.weights).all())

    def learn(
        self, examples: Examples, order: Integers, rates: NDArray[np.float64], report: Report
    ) -> tuple[float, float]:
        """One step for each batch of `order`, at its rate.

        Gives the mean loss and the accuracy, each example judged just before its batch's step.
        """
        if not len(self._memory.blocks) or len(rates) != -(-len(order) // self._memory.batch):
            raise ValueError("learning takes a rule, and a rate for each batch")
        return self._mark(examples, order, rates, report)

    def evaluate(self, examples: Examples, report: Report) -> tuple[float, float]:
        """The mean loss and the accuracy."""
        return self._mark(examples, np.arange(len(examples.inputs)), _NO_RATES, report)

    def outputs(self, inputs: Matrix, report: Report) -> Floats:
        """Probabilities, or the numbers of a regression."""
        answers = np.empty((len(inputs), self.architecture.outputs), np.float32)
        order = np.arange(len(inputs))
        self._run(Work(_floats(inputs), _NOTHING, order, _NO_RATES, 0, _NOTHING, answers), report)
        return answers

    def _mark(
        self, examples: Examples, order: Integers, rates: NDArray[np.float64], report: Report
    ) -> tuple[float, float]:
        inputs, outputs = _floats(examples.inputs), self.architecture.outputs
        targets = _floats(examples.targets).reshape(len(inputs), -1)
        if targets.shape[1] != (1 if self.architecture.task == "classification" else outputs):
            raise ValueError(f"the targets do not fit a network with {outputs} outputs")
        if self._class_weights is not None:
            targets = _floats(np.column_stack([targets, self._class_weights[examples.targets]]))
        marks = np.empty((len(order), 2), np.float32)
        self._run(Work(inputs, targets, order, rates, self.steps, marks, _NOTHING), report)
        self.steps += len(rates)
        return mean_marks(marks)

    def _run(self, work: Work, report: Report) -> None:
        if work.inputs.shape[1] != self.architecture.inputs:
            raise ValueError(f"the network takes {self.architecture.inputs} inputs")
        batch, steps = self._memory.batch, self._steps_in_a_call
        for step in range(0, -(-len(work.order) // batch), steps):
            rows = slice(step * batch, (step + steps) * batch)
            order, rates = work.order[rows], work.rates[step : step + steps]
            results = work.marks[rows], work.answers[rows]
            self._share(Work(*work[:2], order, rates, work.steps_before + step, *results))
            report(min(1, rows.stop / len(work.order)))

    def _share(self, work: Work) -> None:
        shared = self._memory, work, self._rule, np.zeros(self._board_size, np.int64)
        others = [
            self._pool.submit(run_batches, *shared, scratch, seat / len(self._scratches))
            for seat, scratch in enumerate(self._scratches[1:], 1)
        ]
        run_batches(*shared, self._scratches[0], 0.0)
        for other in others:
            other.result()
