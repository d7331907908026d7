"""Makes the flats of one rank from those of the last, in short calls of the kernels."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from core.base.context import Report
from core.regions.field import Field
from core.regions.projection import Memory, Prover, Words
from core.regions.symmetry import kernels
from core.regions.symmetry.group import Group, Level
from core.regions.symmetry.kernels import SIMD_WIDTH, Chain, Moduli, Scratch, Shorts, Table

_POINTS_PER_CALL = 1 << 17
_PAIRS_PER_CALL = 1 << 27


class Flats(NamedTuple):
    """Of one rank. Neighbours share most of their bases, which the kernels make use of."""

    bases: Shorts
    masses: Words
    """A row for each flat, and a column for each prime."""

    @classmethod
    def joined(cls, parts: Sequence["Flats"]) -> "Flats":
        bases, masses = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        order = np.lexsort(bases.T[::-1]) if len(parts) > 1 else slice(None)
        return cls(bases[order], masses[order])


class Lattice:
    """An arrangement's flats up to a group, with masses modulo the product of `primes`."""

    def __init__(self, group: Group, primes: Sequence[int], report: Report) -> None:
        self._group, self._primes, self._report = group, primes, report
        self._size, width = group.vectors.shape
        self._prover = Prover(group.vectors, lambda _=None: report(), self._size**2 // 2)
        self._work = kernels.scratch(self._size, width, len(primes))
        self._moduli = Moduli(
            np.array(primes),
            np.array([Field.of(prime).inverse for prime in primes]),
            np.array([_reciprocals(prime, self._size) for prime in primes]),
        )
        self.space = Flats(np.zeros((1, 0), np.int16), np.ones((1, len(primes)), np.int64))

    def covers(self, flats: Flats, part: int = 0, parts: int = 1, share: float = 0) -> Flats:
        """One part of the next rank. It is reported as this `share` of the step."""
        table, kept = _table(0, flats), 0
        for first, points in self._restrictions(flats.bases):
            if kept + points.size > len(table.masses):
                table = _grown(table, kept, _table(2 * kept + points.size, flats))
            some = slice(first, first + len(points))
            given = points, flats.bases[some], flats.masses[some]
            kept = kernels.merge_covers(
                self._chain, self._moduli, self._work, table, kept, *given, part, parts
            )
            self._report(share * first / len(flats.bases) if share else None)
        return Flats(table.bases[:kept].copy(), table.masses[:kept].copy())

    def mass(self, flats: Flats) -> int:
        high, low = (half.sum(axis=0).tolist() for half in np.divmod(flats.masses, 1 << 31))
        return self._combined([(top << 31) + rest for top, rest in zip(high, low, strict=True)])

    def last_masses(self, flats: Flats, share: float) -> list[int]:
        """Of the next two ranks, for flats of dimension 3. It is the last `share` of the step."""
        sums, done = np.zeros((2, len(self._primes)), object), 0
        while done < len(flats.bases):
            some = slice(done, done + max(_PAIRS_PER_CALL // self._size**2, 1))
            taken, totals = self._prover.run(functools.partial(self._last_ranks, flats, some))
            sums, done = sums + totals.astype(object), done + taken
            self._report(1 - share * (1 - done / len(flats.bases)))
        return [self._combined(residues) for residues in sums.tolist()]

    def _last_ranks(
        self, flats: Flats, some: slice, normals: Words, field: Field
    ) -> tuple[int, Words]:
        totals = np.zeros((2, len(self._primes)), np.int64)
        given = self._moduli, flats.bases[some], flats.masses[some]
        return kernels.last_ranks(*self._setting(normals, field), *given, totals), totals

    def _restrictions(self, bases: Shorts) -> Iterator[tuple[int, Shorts]]:
        done, most = 0, max(_POINTS_PER_CALL // self._size, 1)
        while done < len(bases):
            points = self._prover.run(functools.partial(self._points, bases[done : done + most]))
            yield done, points
            done += len(points)

    def _points(self, bases: Shorts, normals: Words, field: Field) -> Shorts:
        out = np.empty((len(bases), self._size), np.int16)
        return out[: kernels.restrictions(*self._setting(normals, field), bases, out)]

    def _setting(self, normals: Words, field: Field) -> tuple[Memory, Scratch, Words, Field, bool]:
        return self._prover.memory, self._work, normals, field, self._prover.primes.needed > 1

    def _combined(self, residues: Sequence[int]) -> int:
        """By the Chinese remainder theorem."""
        modulus = math.prod(self._primes)
        others = [modulus // prime for prime in self._primes]
        terms = zip(residues, others, self._primes, strict=True)
        return (
            sum(residue * rest * pow(rest, -1, prime) for residue, rest, prime in terms) % modulus
        )

    @functools.cached_property
    def _chain(self) -> Chain:
        levels, size = self._group.levels, self._size
        sizes = np.array([len(level.orbit) for level in levels])
        starts = np.cumsum(sizes) - sizes
        places = np.full((len(levels), size), -1, np.int16)
        to_base = np.concatenate([_to_base(level) for level in levels])
        scores = np.zeros((size, len(to_base) + SIMD_WIDTH), np.float32)
        for number, (level, start) in enumerate(zip(levels, starts.tolist(), strict=True)):
            places[number, list(level.orbit)] = range(len(level.orbit))
            some = slice(start, start + len(level.orbit))
            scores[:, some] = (level.cells >> 40 & 0x3FF).astype(np.float32)[to_base[some]].T
        hashes = np.frombuffer(np.random.default_rng(0).bytes(8 * size), np.uint64).copy()
        return Chain(starts, sizes, places, to_base, scores, self._group.angles, hashes)


def _to_base(level: Level) -> Shorts:
    """For each hyperplane of the orbit, a symmetry that takes it to the base point."""
    inverses = [generator.argsort() for generator in level.generators]
    found = {level.base: np.arange(len(level.cells), dtype=np.int16)}
    for point, (generator, source) in list(level.orbit.items())[1:]:
        found[point] = found[source][inverses[generator]]
    return np.array(list(found.values()))


def _reciprocals(prime: int, most: int) -> list[int]:
    found = [0, (1 << 128) % prime]
    for number in range(2, most + 1):
        found.append(-(prime // number) * found[prime % number] % prime)
    return found


def _table(capacity: int, parents: Flats) -> Table:
    shape = capacity, parents.bases.shape[1] + 1
    return Table(
        bases=np.empty(shape, np.int16),
        images=np.empty(shape, np.int16),
        masses=np.zeros((capacity, parents.masses.shape[1]), np.int64),
        slots=np.zeros(1 << (capacity * 5 // 4).bit_length(), np.int64),
    )


def _grown(old: Table, kept: int, new: Table) -> Table:
    new.bases[:kept], new.images[:kept] = old.bases[:kept], old.images[:kept]
    new.masses[:kept] = old.masses[:kept]
    kernels.copy_slots(old.slots, new.slots)
    return new
