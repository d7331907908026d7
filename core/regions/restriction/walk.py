"""The kernel's walk in short slices, each proved over the rationals before it is given out."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from core.base.context import Report, unreported
from core.exact.integers import Integers
from core.regions.bounds import binomials
from core.regions.field import Field
from core.regions.projection import Prover, Words
from core.regions.restriction import kernel
from core.regions.restriction.work import PREFIX_FROM
from core.regions.stretches import Position

SLICE_PRODUCTS = 30_000_000
"""About a twentieth of a second, shared among the primes."""


class Slice(NamedTuple):
    whitney: list[int]
    """Its nodes at each depth."""
    reached: Position
    products: int
    """The work for one prime."""


class Walk:
    def __init__(self, vectors: Integers, report: Report = unreported) -> None:
        self._size, self._width = size, width = vectors.shape
        self._prover = Prover(vectors, report)
        self._primes = self._prover.primes.needed
        # Each slice first descends to its start, which must stay a small part of it.
        self._descent = size * width**2 + (width**4 // 6 if width > PREFIX_FROM else 0)
        budget = max(SLICE_PRODUCTS // self._primes, 4 * self._descent)
        self._budget = min(budget, kernel.MAX_BUDGET)

    def slices(self, start: Position, stop: Position) -> Iterator[Slice]:
        """Walk the paths from `start` up to `stop`. Neither is empty; neither has to exist."""
        while start < stop:
            found = self.slice(start, stop, self._budget)
            start = found.reached
            yield found

    def seconds_per_product(self, start: Position) -> float | None:
        """Time a short slice, with all the primes that it needs, if a short one can tell."""
        stop, budget = (self._size,), SLICE_PRODUCTS // 5 // self._primes
        if self._descent > budget // 10:
            return None
        self.slice(start, stop, 0)  # compiles, and mixes
        began = time.thread_time()
        products = self.slice(start, stop, budget).products
        return (time.thread_time() - began) / products if products > budget // 10 else None

    def slice(self, start: Position, stop: Position, budget: int) -> Slice:
        def attempt(normals: Words, field: Field) -> Slice:
            memory, tally = self._prover.memory, np.zeros((self._width, self._width), np.int64)
            products, depth = kernel.walk(
                memory, normals, field, np.array(start), np.array(stop), budget, tally
            )
            reached = min(tuple(memory.path[: depth + 1].tolist()) or stop, stop)
            return Slice(_nodes_by_depth(tally), reached, products)

        return self._prover.run(attempt)


def _nodes_by_depth(tally: Words) -> list[int]:
    nodes = [0] * len(tally)
    for depth, things in np.argwhere(tally).tolist():
        for chosen, subsets in enumerate(binomials(things, things + 1)):
            nodes[depth + chosen] += int(tally[depth, things]) * subsets
    return nodes
