"""Faces and flats against sign vectors that a solver finds, and against closed forms."""

import math
import random
from collections import Counter
from itertools import pairwise

import pytest
import z3
from flint import fmpz_mat

from core.base.shards import Shard
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from core.regions import modular
from core.regions.faces import count


def faces(**params):
    result = run_job("regions.count", params | {"faces": True})
    return list(map(int, result["face_vector"])), list(map(int, result["flats"]))


def by_sign_vectors(rows):
    """A face is a way to be on, above or below each hyperplane; its flat is where it is on."""
    dimension, solver, found = len(rows[0]) - 1, z3.SimpleSolver(), []
    point = z3.RealVector("x", dimension)
    sides = [z3.Sum([a * x for a, x in zip(row, point, strict=False)]) - row[-1] for row in rows]
    choices = [(side == 0, side > 0, side < 0) for side in sides]

    def extend(depth, on):
        if depth == len(rows):
            return found.append(on)
        for sign, choice in enumerate(choices[depth]):
            solver.push()
            solver.add(choice)
            if solver.check() == z3.sat:
                extend(depth + 1, on if sign else (*on, depth))
            solver.pop()
        return None

    extend(0, ())
    ranks = {on: fmpz_mat([rows[i][:-1] for i in on]).rank() if on else 0 for on in set(found)}
    sizes, flats = Counter(dimension - ranks[on] for on in found), Counter(ranks.values())
    return [sizes[k] for k in range(dimension + 1)], [flats[k] for k in range(len(flats))]


@pytest.mark.parametrize("seed", range(30))
def test_faces_are_the_feasible_sign_vectors(seed):
    draw = random.Random(seed)
    dimension, offsets = draw.randint(1, 4), draw.choice([[0], [0, 0, 1], [-1, 0, 1, 2]])
    rows = [[*draw.choices([-1, 0, 0, 1], k=dimension), draw.choice(offsets)] for _ in range(7)]
    rows = [row for row in rows if any(row[:-1])] or [[1] * (dimension + 1)]
    assert faces(hyperplanes=rows) == by_sign_vectors(rows)


def test_a_coincidence_at_one_prime_alone_makes_no_flat():
    large = modular.prime(modular.LARGE_BITS, 0)
    rows = [[1, 0, 0], [0, 1, 0], [1, 1, large], [1, -1, 0], [1, 2, 3]]
    assert faces(hyperplanes=rows) == by_sign_vectors(rows)


def test_the_braid_arrangement_has_partitions_for_flats_and_ordered_ones_for_faces():
    partitions = [1, 63, 301, 350, 140, 21, 1]  # of 7 things, into 1 to 7 blocks
    ordered = [ways * math.factorial(blocks) for blocks, ways in enumerate(partitions, 1)]
    assert faces(family="braid", n=7) == ([0, *ordered], partitions[::-1])


def test_the_icosahedrons_mirrors():
    assert faces(family="coxeter", type="H3") == ([1, 62, 180, 120], [1, 15, 31, 1])


def test_no_hyperplanes_leave_one_face():
    assert faces(hyperplanes=[], dimension=2) == ([0, 0, 1], [1])


def test_any_cuts_and_interruptions_give_the_same_faces(monkeypatch):
    kind, draw, asked = KINDS["regions.count"], random.Random(0), {"family": "shi", "n": 5}
    whole, params = faces(**asked), kind.params(**asked, faces=True)
    monkeypatch.setattr(count, "SLICE_POINTS", 2000)
    monkeypatch.setattr(count.FaceCount, "deadline_seconds", 0)
    cuts = {(0, *draw.choices(range(44), k=draw.randint(1, 5))) for _ in range(60)}
    shards = [
        Shard({"method": "faces", "start": start, "stop": stop}, 0)
        for start, stop in pairwise([(0,), *sorted(cuts), (1,)])
    ]
    shards += [s for s in kind.plan(params, MemoryContext()) if "method" not in s.definition]
    entries = []
    while shards:
        counted = kind.count(params, shards.pop(), MemoryContext())
        entries.append(counted.entry)
        shards += counted.rest
    result = kind.merge(params, entries)
    assert len(entries) > len(cuts) + 2 and (result.face_vector, result.flats) == whole
