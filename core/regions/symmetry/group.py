"""Finds an arrangement's linear symmetries, in NumPy alone so that estimates can use them.

The normals are scaled and turned so that every symmetry keeps their inner products. Rounded inner
products then steer a backtracking search, and each permutation that it finds is proved exactly.
"""

import functools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.context import Report, unreported
from core.exact.integers import Integers, integers, largest, primitive
from core.exact.rational_rows import Doubles
from core.regions import modular

MAX_HYPERPLANES = 4096
"""The search holds tables with an entry for each pair."""
MAX_SEARCH_SECONDS = 1.0
_SHORT = 256
_STEPS = 10_000 * math.sqrt(2.1)
"""To which inner products are rounded. It is irrational, so that no simple one is a close call."""
_RANDOM = np.random.default_rng(0).integers(1 << 62, size=1 << 14) * (np.arange(1 << 14) > 0)
_MIXER = 0x2545F4914F6CDD1D

Permutation = NDArray[np.int16]
Keys = NDArray[np.int64]


class Level(NamedTuple):
    """One link of a stabiliser chain: the symmetries that fix the earlier levels' base points."""

    base: int
    generators: list[Permutation]
    orbit: dict[int, tuple[int, int]]
    """Where they map `base`: each hyperplane with a generator that leads there, and whence."""
    cells: Keys
    """Equal for any two hyperplanes that a symmetry of the next level exchanges."""


@dataclass(frozen=True)
class Group:
    vectors: Integers
    """The same arrangement, in coordinates that may be shorter."""
    normals: Doubles
    """The same again, in coordinates in which the symmetries are orthogonal."""
    angles: NDArray[np.uint16]
    """A hash of the angle of each pair of hyperplanes. Every symmetry here keeps it exactly."""
    levels: list[Level]

    @property
    def order(self) -> int:
        return math.prod(len(level.orbit) for level in self.levels)


def find_group(vectors: Integers, seconds: float, report: Report = unreported) -> Group | None:
    """All the symmetries that about `seconds` of search find. No clock is read, so that every
    worker finds the same. `vectors` have full rank, and are no product of smaller arrangements."""
    size, width = vectors.shape
    turn_seconds = 2e-5 + 1e-8 * size * width + 1e-9 * width**3
    if size > MAX_HYPERPLANES or 20 * turn_seconds + 1e-8 * size**2 > seconds:
        return None
    vectors = _in_own_basis(vectors)
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        normals = _isotropic(vectors, min(int(seconds / 2 / turn_seconds), 1000))
        if np.isfinite(normals).all():
            search = _Search(vectors, normals, seconds / (2e-5 + 2e-8 * size), report)
            if levels := search.levels():
                return Group(vectors, normals, search.angles, levels)
    return None


def _in_own_basis(vectors: Integers) -> Integers:
    """Long coordinates may hide short ones. Those need fewer primes, and doubles hold them."""
    if modular.roots_in(vectors) or largest(vectors) < _SHORT:
        return vectors
    from flint import fmpz_mat

    basis = modular.echelon(vectors, modular.prime(modular.SMALL_BITS, 0)).basis
    if len(basis) < vectors.shape[1]:
        return vectors
    solved: Any = fmpz_mat(vectors[basis].T.tolist()).solve(fmpz_mat(vectors.T.tolist()))
    columns = integers([list(map(int, row)) for row in solved.numer_denom()[0].tolist()])
    shorter = primitive(primitive(primitive(columns.T).T).T)
    return shorter if largest(shorter) < largest(vectors) else vectors


def _isotropic(vectors: Integers, turns: int) -> Doubles:
    """Unit normals whose Σ v vᵀ is a multiple of the identity (Forster's transform).

    That form is unique up to rotation, whatever the scales and coordinates that were given. If some
    subspace holds too many normals there is none, and they keep the scales that they have.
    """
    sizes = abs(modular.heights(vectors)).max(axis=1)
    rounded = functools.cache(lambda number, size: float(number / size))
    if vectors.dtype == object:
        given = np.frompyfunc(rounded, 2, 1)(vectors, sizes[:, None]).astype(float)
    else:
        given = vectors / sizes[:, None]
    normals, (size, width), error = given, given.shape, math.inf
    for turn in range(turns):
        normals = normals / np.sqrt(np.einsum("ij,ij->i", normals, normals))[:, None]
        moments = normals.T @ normals * (width / size)
        if turn % 8 == 0:
            before, error = error, np.abs(moments - np.eye(width)).max()
            if error < 1e-11:
                return np.asarray(normals)
            if turn > 100 and error > 0.9 * before:
                break
        normals = normals @ np.linalg.inv(np.linalg.cholesky(moments)).T
    whitened = np.linalg.qr(given * (sizes / sizes.max()).astype(float)[:, None])[0]
    return np.asarray(whitened / np.linalg.norm(whitened, axis=1).max())


class _Search:
    """A hyperplane's *key* hashes its inner products with those chosen so far, and changes sign
    with its normal. Hyperplanes of one colour whose keys have one size form a *cell*."""

    def __init__(self, vectors: Integers, normals: Doubles, nodes: float, report: Report) -> None:
        self._vectors, self._normals, self._nodes, self._report = vectors, normals, nodes, report
        self._products = np.rint(normals @ normals.T * _STEPS).astype(np.int16)
        self.angles = _RANDOM.astype(np.uint16)[np.abs(self._products)]
        self._colours = self.angles.sum(axis=1, dtype=np.int64) * _MIXER
        self._base: list[int] = []
        self._keys = [np.zeros(len(normals), np.int64)]
        self._choose_base()
        self._sorted = [np.sort(self._cells(keys)) for keys in self._keys]

    def levels(self) -> list[Level]:
        """From the last base point to the first, so that known symmetries spare most searches."""
        generators: list[Permutation] = []
        levels = []
        for depth, base in reversed(list(enumerate(self._base))):
            orbit, failed = _orbit(base, generators), set[int]()
            for candidate, keys in self._candidates(depth, self._keys[depth]):
                if candidate in orbit or candidate in failed:
                    continue
                if (found := self._extend(depth + 1, keys())) is None:
                    failed.update(_orbit(candidate, generators))
                else:
                    generators = [*generators, found]
                    orbit = _orbit(base, generators)
            if len(orbit) > 1:
                levels.append(Level(base, generators, orbit, self._cells(self._keys[depth + 1])))
        return levels[::-1]

    def _choose_base(self) -> None:
        """Independent normals from small cells, until each cell holds one hyperplane. Each is
        oblique to an earlier one, which fixes its sign."""
        rest = self._normals.copy()
        while True:
            keys, lengths = self._keys[-1], np.einsum("ij,ij->i", rest, rest)
            _, cells, sizes = np.unique(self._cells(keys), return_inverse=True, return_counts=True)
            is_usable = (lengths > 1e-9) & ((keys != 0) | (not self._base))
            if sizes.max() == 1 or not is_usable.any():
                return
            chosen = int(np.where(is_usable, sizes[cells], len(cells) + 1).argmin())
            rest -= np.outer(rest @ rest[chosen], rest[chosen] / lengths[chosen])
            self._base.append(chosen)
            self._keys.append(self._refined(keys, chosen, 1))

    def _cells(self, keys: Keys) -> Keys:
        return np.asarray(np.abs(keys) + self._colours)

    def _refined(self, keys: Keys, chosen: int, sign: int) -> Keys:
        products = self._products[chosen]
        return np.asarray(keys * _MIXER + _RANDOM[np.abs(products)] * np.sign(products * sign))

    def _candidates(
        self, depth: int, keys: Keys
    ) -> Iterator[tuple[int, "functools.partial[Keys]"]]:
        """The possible images of a base point, each with the keys that follow from it."""
        base, own = self._base[depth], self._keys[depth]
        cell = self._cells(own)[base]
        for candidate in np.flatnonzero(self._cells(keys) == cell).tolist():
            sign = 1 if keys[candidate] == own[base] else -1
            yield candidate, functools.partial(self._refined, keys, candidate, sign)

    def _extend(self, depth: int, keys: Keys) -> Permutation | None:
        """A symmetry that agrees with the images chosen for the first `depth` base points."""
        self._report()
        self._nodes -= 1
        cells = self._cells(keys)
        if self._nodes < 0 or (np.sort(cells) != self._sorted[depth]).any():
            return None
        if depth == len(self._base):
            images = np.empty(len(cells), np.int16)
            images[self._cells(self._keys[-1]).argsort()] = cells.argsort()
            self._nodes -= 20
            keeps_angles = (self.angles[images].take(images, axis=1) == self.angles).all()
            return images if keeps_angles and self._prover.is_symmetry(images) else None
        for _, refined in self._candidates(depth, keys):
            if (found := self._extend(depth + 1, refined())) is not None or self._nodes < 0:
                return found
        return None

    @functools.cached_property
    def _prover(self) -> "SymmetryProver":
        return SymmetryProver(self._vectors)


def _orbit(point: int, generators: list[Permutation]) -> dict[int, tuple[int, int]]:
    orbit, unvisited = {point: (-1, point)}, [point]
    images = [generator.tolist() for generator in generators]
    for source in unvisited:
        for number, image in enumerate(images):
            if image[source] not in orbit:
                orbit[image[source]] = number, source
                unvisited.append(image[source])
    return orbit


class SymmetryProver:
    """Shows that, modulo each of enough primes, a linear map permutes the hyperplanes as claimed.

    A set of normals is dependent just when it is so at all those primes. So the permutation keeps
    every dependence, and that is all that a count relies on.
    """

    def __init__(self, vectors: Integers) -> None:
        primes = modular.Primes(vectors, modular.SMALL_BITS)
        self._residues = {p: modular.residues(vectors, p) for p in islice(primes, primes.needed)}
        self._own = {p: _coordinates(rows, p) for p, rows in self._residues.items()}

    def is_symmetry(self, images: Permutation) -> bool:
        for prime, own in self._own.items():
            other = _coordinates(self._residues[prime][images], prime)
            if other.shape != own.shape or ((other == 0) != (own == 0)).any():
                return False
            leading = (own != 0).argmax(axis=0), np.arange(own.shape[1])
            if ((own * other[leading] - other * own[leading]) % prime).any():
                return False
        return True


def _coordinates(rows: Integers, prime: int) -> NDArray[np.int64]:
    """Each row as a column, in terms of the first basis. The basis is scaled by a rule that looks
    only at zeros and ratios, so that only the columns' own scales are left free."""
    table = modular.echelon(rows, prime).coordinates
    is_used, scaled, unscaled = table != 0, [0], set(range(1, len(table)))
    for known in scaled:
        shared = is_used & is_used[known]
        columns = shared.argmax(axis=1).tolist()
        for axis in sorted(unscaled):
            if shared[axis, column := columns[axis]]:
                ratio = int(table[known, column]) * pow(int(table[axis, column]), -1, prime)
                table[axis] = table[axis] * (ratio % prime) % prime
                scaled.append(axis)
                unscaled.remove(axis)
        if not unscaled:
            break
    return table
