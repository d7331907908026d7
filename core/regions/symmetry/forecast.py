"""Estimates how many flats a count by symmetry keeps, and so its time and memory, in NumPy alone.

A sample is a chain of flats, made by adding random hyperplanes. If they lie in a0 < a1 < … < ak of
the m hyperplanes, then the product of (m - aj) / (ak - aj) over j < k is an unbiased estimate of
the number of flats of rank k. The constants are fits to measured runs, and hold within about 3×.
"""

import math
from typing import NamedTuple

import numpy as np

from core.regions import modular
from core.regions.restriction.forecast import HUGE
from core.regions.symmetry.group import Group

SETUP_SECONDS = 0.004
SHARD_SECONDS, SHORTEST_SHARD_SECONDS = 90.0, 0.4
"""Every part of a rank looks at all the flats before it, so parts are few and long."""
_MASS_BITS = 48
_SHARE_FOR_MORE_PARTS = 0.15
_SAMPLED_PRODUCTS = 6e7


class Rank(NamedTuple):
    """The work of making one rank from the last. For the final one, it includes all that follow."""

    flats: float
    scan_seconds: float
    """Spent by each part."""
    seconds: float
    """Shared among the parts."""
    megabytes: float
    """To store its flats. Making them takes several times that."""

    def scaled(self, factor: float) -> "Rank":
        return Rank(*(figure * factor for figure in self))

    def parts(self, spare_megabytes: float) -> int:
        for_memory = 5 * self.megabytes / spare_megabytes
        for_workers = _SHARE_FOR_MORE_PARTS * self.seconds / self.scan_seconds
        for_workers = min(for_workers, self.seconds / SHORTEST_SHARD_SECONDS)
        return math.ceil(max(for_memory, self.seconds / SHARD_SECONDS, for_workers, 1))

    def total_seconds(self, spare_megabytes: float) -> float:
        return min(self.seconds + self.parts(spare_megabytes) * self.scan_seconds, HUGE)


def mass_primes(size: int, width: int) -> list[int]:
    """Their product exceeds every Whitney number, with bits to spare that would expose an error."""
    bits = math.comb(size, min(width, size // 2)).bit_length() + 16
    return [modular.prime(_MASS_BITS, k) for k in range(bits // _MASS_BITS + 1)]


def forecast(group: Group, seed: int = 0) -> list[Rank]:
    """For the ranks from 0 to the last that is kept, whose flats have dimension 3."""
    size, width = group.normals.shape
    inside = _chains(group, seed)
    primes = modular.Primes(group.vectors, modular.LARGE_BITS).needed
    flat_bytes = 2 * width + 8 * len(mass_primes(size, width))
    # Symmetric flats have short orbits. With a very large group, the orbits are like partitions.
    fewest = math.exp(min(2.56 * math.sqrt(width), 500)) / (7 * width**1.5)
    ranks, points, held = [Rank(1, 0, 0, 0)], float(size), 0.0
    for rank in range(1, width - 2):
        before, parents = inside[:, :rank], ranks[-1].flats
        logs = np.log((size - before) / (inside[:, rank, None] - before)).sum(axis=1)
        weights = np.exp(logs - logs.max())
        log_flats = logs.max() + math.log(weights.mean())
        orbits = math.exp(min(log_flats - math.log(group.order), 600))
        flats = min(
            orbits + math.log(group.order) ** 2 / 8 * orbits**0.75 + fewest, parents * points
        )
        scan = parents * (size * (4e-9 + 1e-10 * held) + points * 1e-8 * (width - rank) * primes)
        held = float(np.average(inside[:, rank], weights=weights))
        seconds = parents * points * (1.2e-7 + 2.5e-9 * held * len(group.levels))
        covers = (size - inside[:, rank]) / (inside[:, rank + 1] - inside[:, rank])
        points = float(np.average(covers, weights=weights))
        if rank == width - 3:
            seconds += flats * (size * 1e-8 + 3e-9 * points**2 * primes)
        ranks.append(
            Rank(*(min(x, HUGE) for x in (flats, scan, seconds, flats * flat_bytes / 1e6)))
        )
    return ranks


def _chains(group: Group, seed: int) -> np.ndarray:
    """A row for each chain: how many hyperplanes hold each of its flats. Doubles decide that."""
    normals = group.normals / np.linalg.norm(group.normals, axis=1, keepdims=True)
    (size, width), random = normals.shape, np.random.default_rng(seed)
    chains = int(np.clip(_SAMPLED_PRODUCTS / (size * width**2), 4, min(size, 512)))
    axes, spanned = np.zeros((chains, width, width)), np.zeros((chains, size))
    lots, inside = random.random((chains, size)), np.zeros((chains, width - 1))
    for rank in range(1, width - 1):
        chosen = normals[np.where(spanned < 1 - 1e-10, lots, -1).argmax(axis=1)]
        chosen -= np.einsum("ck,ckd->cd", np.einsum("ckd,cd->ck", axes, chosen), axes)
        axes[:, rank] = chosen / (np.linalg.norm(chosen, axis=1, keepdims=True) + 1e-300)
        spanned += (axes[:, rank] @ normals.T) ** 2
        found = (spanned >= 1 - 1e-10).sum(axis=1)
        inside[:, rank] = np.clip(found, inside[:, rank - 1] + 1, size - width + rank)
    return inside
