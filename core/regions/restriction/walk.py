"""The kernel's walk in short slices, each proved over the rationals before it is given out."""

import time
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from core.base.context import Report, unreported
from core.exact.integers import Integers
from core.regions import modular
from core.regions.bounds import binomials
from core.regions.field import Field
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
    claim: Hashable | None


class Walk:
    def __init__(self, vectors: Integers, report: Report = unreported) -> None:
        """`vectors` are at least three wide and of full rank, and no two are parallel."""
        size, width = vectors.shape
        if not 3 <= width <= size < 1 << 24:
            raise ValueError(f"the kernel cannot walk {size} vectors of width {width}")
        self._vectors, self._report = vectors, report
        self._memory = kernel.allocate(size, width)
        self._mixed: dict[int, kernel.Words] = {}
        self._primes = modular.Primes(vectors, modular.LARGE_BITS)
        # Each slice first descends to its start, which must stay a small part of it.
        self._descent = size * width**2 + (width**4 // 6 if width > PREFIX_FROM else 0)
        budget = max(SLICE_PRODUCTS // self._primes.needed, 4 * self._descent)
        self._budget = min(budget, kernel.MAX_BUDGET)

    def slices(self, start: Position, stop: Position) -> Iterator[Slice]:
        """Walk the paths from `start` up to `stop`. Neither is empty; neither has to exist."""
        while start < stop:
            found = self.slice(start, stop, self._budget)
            start = found.reached
            yield found

    def seconds_per_product(self, start: Position) -> float | None:
        """Time a short slice, with all the primes that it needs, if a short one can tell."""
        stop, budget = (len(self._vectors),), SLICE_PRODUCTS // 5 // self._primes.needed
        if self._descent > budget // 10:
            return None
        self.slice(start, stop, 0)  # compiles, and mixes
        began = time.thread_time()
        products = self.slice(start, stop, budget).products
        return (time.thread_time() - began) / products if products > budget // 10 else None

    def slice(self, start: Position, stop: Position, budget: int) -> Slice:
        return self._primes.proved(lambda prime: self._attempt(prime, start, stop, budget))

    def _attempt(self, prime: int, start: Position, stop: Position, budget: int) -> Slice | None:
        self._report()
        memory, field, width = self._memory, Field.of(prime), self._vectors.shape[1]
        tally = np.zeros((width, width), np.int64)
        try:
            products, depth = kernel.walk(
                memory, self._normals(field), field, np.array(start), np.array(stop), budget, tally
            )
        except ZeroDivisionError:
            return None
        reached = min(tuple(memory.path[: depth + 1].tolist()) or stop, stop)
        # The walk is a function of the dependences that it meets, so equal traces are equal walks.
        trace = memory.trace[: memory.counters[kernel.TRACED]]
        claim = trace.tobytes() if self._primes.needed > 1 and len(trace) else None
        return Slice(_nodes_by_depth(tally), reached, products, claim)

    def _normals(self, field: Field) -> kernel.Words:
        if field.prime not in self._mixed:
            normals, width = modular.residues(self._vectors, field.prime), self._vectors.shape[1]
            weights = np.random.default_rng(field.prime).integers(field.prime, size=(width, width))
            kernel.mix(normals, weights, field)
            self._mixed[field.prime] = normals
        return self._mixed[field.prime]


def _nodes_by_depth(tally: kernel.Words) -> list[int]:
    nodes = [0] * len(tally)
    for depth, things in np.argwhere(tally).tolist():
        for chosen, subsets in enumerate(binomials(things, things + 1)):
            nodes[depth + chosen] += int(tally[depth, things]) * subsets
    return nodes
