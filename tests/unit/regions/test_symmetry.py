"""Counts by symmetry against the walk that uses none, and against published polynomials."""

import math
import random
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

from core.base.errors import Refusal
from core.base.shards import Entry
from core.jobs import ledger, steps
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from core.regions import coxeter, families, modular
from core.regions.symmetry import count, forecast
from core.regions.symmetry.group import SymmetryProver, find_group
from linsep import codec
from linsep.limits import Limits

KIND = KINDS["regions.count"]
THRESHOLD_7 = [1, 128, 8128, 310464, 7493808, 112965776, 987779688, 4075759064, 3193753807]
RESONANCE_8 = [
    1, 255, 29360, 1957200, 81029004, 2076831708, 30623870732, 207507589302, 178881449368,
]  # fmt: skip


def counted(**params):
    return run_job("regions.count", params)


def whitney(result):
    return list(map(int, result["whitney_numbers"]))


def disguised(rows, draw, size=3):
    """The same arrangement in other coordinates, order and scales."""
    width = len(rows[0]) - 1
    while True:
        change = np.array(
            [[draw.randint(-size, size) for _ in range(width + 1)] for _ in range(width)], object
        )
        if len(modular.echelon(change[:, :-1], 1_000_003).basis) == width:
            break
    rows = np.array(rows, object)
    moved = rows[:, :-1] @ change
    moved[:, -1] += rows[:, -1]
    scales = [Fraction(draw.choice([-7, -1, 2, 5]), draw.randint(1, 9)) for _ in rows]
    return draw.sample((moved * np.array(scales)[:, None]).tolist(), len(rows))


def orbits(draw):
    """A few short rows and their images under some signed permutations: very degenerate."""
    width = draw.randint(3, 6)
    moves = [
        (draw.sample(range(width), width), draw.choices([1, 1, -1], k=width)) for _ in range(2)
    ]
    rows = [(*draw.choices([-1, 0, 0, 1, 1, 2], k=width), draw.choice([0, 0, 1])) for _ in range(3)]
    rows = [row for row in rows if any(row[:-1])] + [(1,) * width + (0,)]
    moves = moves[: draw.randint(1, 2)]
    for row in rows:
        for order, signs in moves:
            image = (*(row[at] * sign for at, sign in zip(order, signs, strict=True)), row[-1])
            rows += [image] * (image not in rows)
    return list(map(list, rows)) if len(rows) <= 400 // width else orbits(draw)


def test_with_and_without_symmetry_agree_on_degenerate_arrangements():
    used = 0
    for seed in range(120):
        draw = random.Random(seed)
        rows = orbits(draw)
        rows = disguised(rows, draw, 10**12 if seed % 4 == 0 else 3) if seed % 2 == 0 else rows
        one, other = (counted(hyperplanes=rows, symmetry=choice) for choice in (True, False))
        assert one | {"symmetries": "1"} == other, seed
        used += one["symmetries"] != "1"
    assert used > 90


def test_minors_that_need_several_primes_are_proved():
    """The first primes see coincidences that are not there."""
    for fooled in (1, 2):
        large = math.prod(modular.prime(modular.LARGE_BITS, k) for k in range(fooled))
        points = [*set(permutations([0, 0, 1, 1 + large])), *set(permutations([0, 0, 1, 1]))]
        one, other = (counted(points=list(map(list, points)), symmetry=s) for s in (True, False))
        modulo = counted(points=[[x % large for x in point] for point in points])
        assert whitney(one) == whitney(other) != whitney(modulo)


@pytest.mark.parametrize("size", [3, 10**30])
def test_a_cube_is_recognised_in_any_coordinates(size):
    rows = disguised(families.arrangement("threshold", 7).rows.tolist(), random.Random(1), size)
    result = counted(hyperplanes=rows)
    assert whitney(result) == THRESHOLD_7
    assert result["symmetries"] == str(2**7 * math.factorial(8))


def test_published_polynomials():
    assert whitney(counted(family="resonance", n=8)) == RESONANCE_8
    assert counted(family="threshold", n=8)["regions"] == "17561539552946"
    assert counted(hyperplanes=families.arrangement("braid", 16).rows.tolist())["regions"] == str(
        math.factorial(16)
    )


def test_each_factor_takes_its_own_way():
    cube, draw = families.arrangement("threshold", 6).rows.tolist(), random.Random(0)
    lines = [[draw.randint(-2, 2), draw.randint(1, 3), draw.randint(-2, 2)] for _ in range(9)]
    rows = [[*[0] * 7, *line] for line in lines] + [[*row[:-1], 0, 0, 0] for row in cube]
    result = counted(hyperplanes=rows)
    assert int(result["regions"]) == 15028134 * int(counted(hyperplanes=lines)["regions"])
    assert result["symmetries"] == str(2**6 * math.factorial(7))


def test_a_near_symmetry_is_not_taken_for_one():
    rows = families.arrangement("threshold", 4).rows[:, :-1].astype(object) * 10**40
    swap = np.arange(16, dtype=np.int16) ^ 1
    assert SymmetryProver(rows).is_symmetry(swap)
    rows[5, 0] += 1
    assert not SymmetryProver(rows).is_symmetry(swap)
    asked = {"hyperplanes": [[*row, 0] for row in rows.tolist()]}
    assert whitney(counted(**asked, symmetry=True)) == whitney(counted(**asked, symmetry=False))


def test_an_arrangement_with_no_symmetry_has_no_group():
    assert find_group(np.random.default_rng(0).integers(-9, 10, (30, 5)), 1.0) is None


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("A1", 2), ("A5", 720), ("B2", 8), ("C4", 384), ("D3", 24), ("D6", 23040), ("E6", 51840),
        ("E7", 2903040), ("E8", 696729600), ("F4", 1152), ("G2", 12), ("H3", 120), ("H4", 14400),
        ("I2(2)", 4), ("I2(7)", 14), ("B12", 2**12 * math.factorial(12)),
    ],
)  # fmt: skip
def test_a_coxeter_arrangement_has_a_region_for_each_element_of_its_group(name, order):
    by_formula = counted(family="coxeter", type=name.lower())
    assert by_formula["regions"] == str(order)
    rows = coxeter.arrangement(name)
    params = KIND.params(hyperplanes=[], symmetry=True)
    params.__dict__["arrangement"] = rows
    assert run_job("regions.count", params) | {"symmetries": "1"} == by_formula


@pytest.fixture
def rounds(monkeypatch):
    """A ledger of the 7-cube in which every rank is a round of three parts."""
    monkeypatch.setattr(count, "FIRST_ROUND_SECONDS", 0)
    monkeypatch.setattr(forecast.Rank, "parts", lambda *_: 3)
    params, context, entries = KIND.params(family="threshold", n=7), MemoryContext(), []
    shards = KIND.plan(params, context)
    while shards:
        entries += [KIND.count(params, shard, context).entry for shard in shards]
        shards = KIND.next_round(params, entries, context).rest
    return params, entries


def test_rounds_add_up_and_each_shard_recomputes_without_checkpoints(rounds):
    params, entries = rounds
    result = codec.loads(codec.dumps(KIND.merge(params, entries).model_dump()))
    assert whitney(result) == THRESHOLD_7 and len(entries) == 13
    assert sum(entry.share["mass.5"] != "0" for entry in entries[-3:]) == 3
    heading = ledger.Heading(kind=KIND.name, version=1, params=params.model_dump(), result=result)
    read = ledger.read(line.encode() for line in ledger.write(heading, entries))
    assert read.total() == result
    assert all(read.recomputes(index, MemoryContext()) for index in range(len(entries)))


def test_a_ledger_with_a_shard_missing_repeated_or_changed_is_refused(rounds):
    params, entries = rounds
    for broken in (
        entries[1:],
        entries[:-1],
        entries[:-3],
        entries + entries[5:6],
        entries[:4] + entries[7:],
    ):
        with pytest.raises(Refusal, match="gap or overlap"):
            KIND.merge(params, broken)
    changed = Entry(entries[-1].shard, entries[-1].share | {"mass.6": "12345"})
    with pytest.raises(ArithmeticError):
        KIND.merge(params, [*entries[:-1], changed])


def test_progress_rises_through_the_rounds(rounds):
    seen = []
    result = run_job(KIND.name, rounds[0], MemoryContext(on_progress=seen.append))
    assert whitney(result) == THRESHOLD_7 and 0 <= min(seen) < max(seen) <= 1


def test_the_forecast_is_near_the_number_of_flats_kept():
    from core.regions.symmetry.flats import Lattice

    for family, n in [("threshold", 8), ("resonance", 8)]:
        group = find_group(families.arrangement(family, n).rows[:, :-1], 1.0)
        lattice = Lattice(group, forecast.mass_primes(*group.vectors.shape), lambda _=None: None)
        flats, ranks = lattice.space, forecast.forecast(group)
        for _ in ranks[1:]:
            flats = lattice.covers(flats)
        assert 1 / 3 < ranks[-1].flats / len(flats.bases) < 3


@pytest.mark.parametrize(
    ("params", "limits", "cheaper"),
    [
        ({"n": 9, "symmetry": False}, {}, '"symmetry": null'),
        ({"n": 9, "faces": True}, {}, '"faces": false'),
        ({"n": 9, "increments": True}, {}, '"increments": false'),
        ({"n": 10}, {"max_memory_mb": 20}, '"polynomial": false'),
        ({"n": 11}, {}, None),
    ],
)
def test_a_refusal_for_size_names_a_request_that_fits(params, limits, cheaper):
    asked = KIND.params(family="threshold", **params)
    with pytest.raises(Refusal, match=f"ask with {cheaper}, or" if cheaper else "ask for less"):
        steps.admit(KIND, asked, MemoryContext(Limits(**limits)))
