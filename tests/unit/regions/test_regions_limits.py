"""Input, refusals, estimates and shards of the arrangement jobs."""

import random
import subprocess
import sys
from itertools import pairwise

import pytest
from pydantic import ValidationError

from core.base.errors import Refusal
from core.base.shards import Shard
from core.base.values import faults_of
from core.jobs import steps
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from core.regions import families, modular, stretches
from core.regions.params import from_equations
from core.regions.restriction import walk
from core.regions.restriction.count import RestrictionCount
from linsep.limits import Limits

KIND = KINDS["regions.count"]


def rows_of(family, n):
    return families.arrangement(family, n).rows.tolist()


def fault(kind, params):
    with pytest.raises((Refusal, ValidationError)) as caught:
        steps.admit(KINDS[kind], KINDS[kind].params.model_validate(params), MemoryContext())
    if isinstance(caught.value, Refusal):
        return f"{caught.value.field}: {caught.value.message}"
    return str(faults_of(caught.value, params)[0])


def ledger(params, shards):
    entries = []
    while shards:
        counted = KIND.count(params, shards.pop(), MemoryContext())
        entries += [counted.entry] if counted.entry else []
        shards += counted.rest
    return entries


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("x + 2y = 1/2", [2, 4, 1]),
        ("y = -x", [1, 1, 0]),
        ("3(x − y)/4 == 0.1", [15, -15, 2]),
        ("1/2x - -y*3 = 2e3", [1, 6, 4000]),
        ("x/3 + 1 = 2·y - x", [4, -6, -3]),
        ("(" * 3000 + "x" + ")" * 3000 + " = y", [1, -1, 0]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_equations_are_read_as_typed(text, row):
    assert from_equations([text]).rows.tolist() == [row]


def test_variables_are_in_natural_order_unless_named():
    assert from_equations(["x10 + x2 = θ", "w = 0"]).variables == ["w", "x2", "x10", "θ"]
    assert from_equations(["x = 2y"], ["y", "z", "x"]).rows.tolist() == [[-2, 0, 1, 0]]


@pytest.mark.parametrize("kind", ["regions.count", "regions.list"])
@pytest.mark.parametrize(
    ("params", "start", "words"),
    [
        ({"hyperplanes": [[1, 0, 0], [0, 0, 1]]}, "hyperplanes[1]:", "coefficient is zero"),
        ({"hyperplanes": [[1, 0, 0], [1, 0]]}, "hyperplanes[1]:", "should have 3"),
        ({"hyperplanes": [[1, 0], [1, "1/0"]]}, "hyperplanes[1][1]:", "divides by zero"),
        ({"hyperplanes": [[1]]}, "hyperplanes[0]:", "too short"),
        ({"hyperplanes": [[1, 0]], "dimension": 2}, "hyperplanes[0]:", "`dimension` is 2"),
        ({"hyperplanes": [[1] * 1001] * 1000}, "hyperplanes:", "1,000,000"),
        ({"points": [[1, 2], [3]]}, "points[1]:", "should have 2"),
        ({"equations": ["x = 1", "x - x = 1"]}, "equations[1]:", "coefficient is zero"),
        ({"equations": ["x = 1/0"]}, "equations[0]:", "divides by zero"),
        ({"equations": ["x y = 1"]}, "equations[0]:", "not linear"),
        ({"equations": ["1/x = 1"]}, "equations[0]:", "not linear"),
        ({"equations": ["x^2 = 1"]}, "equations[0]:", "not linear"),
        ({"equations": ["x² = 1"]}, "equations[0]:", "'² = 1'"),
        ({"equations": ["x + y"]}, "equations[0]:", "ends too early"),
        ({"equations": ["x = 1e4000" + "*1e4000" * 20]}, "equations[0]:", "digits"),
        ({"equations": ["x = y"], "variables": ["x"]}, "equations[0]:", "'y'"),
        ({"equations": ["x = 1"], "variables": ["x", "x"]}, "variables:", "twice"),
        ({"family": "braid"}, "n:", "required"),
        ({"family": "shi", "n": 0}, "n:", "at least 1"),
        ({"points": [[1]], "n": 2}, "n:", "only with"),
        ({"points": [[1]], "family": "shi", "n": 2}, "give one of", "points and family"),
        ({}, "give one of", "family"),
    ],
)
def test_bad_input_is_refused_by_name(kind, params, start, words):
    message = fault(kind, params)
    assert message.startswith(start)
    assert words in message


@pytest.mark.parametrize(
    "params",
    [
        {"family": "threshold", "n": 9, "symmetry": False},
        {"family": "threshold", "n": 11},
        {"family": "threshold", "n": 12, "polynomial": False},
        {"family": "threshold", "n": 1000},
        {"family": "resonance", "n": 11, "polynomial": False},
        {"hyperplanes": rows_of("braid", 20), "symmetry": False},
        {"points": [random.Random(seed).choices(range(99), k=30) for seed in range(150)]},
    ],
)
def test_hopeless_counts_are_refused_with_the_estimate(params):
    assert "core-hours" in fault("regions.count", params)


def test_a_list_too_long_to_store_is_refused_but_a_million_rows_are_not():
    assert "GB" in fault("regions.list", {"family": "threshold", "n": 7})
    lines = [[1, t, t * t] for t in range(1414)]
    for params in ({"family": "resonance", "n": 6}, {"hyperplanes": lines}):
        kind = KINDS["regions.list"]
        assert steps.admit(kind, kind.params.model_validate(params), MemoryContext())[0] == "count"


def test_the_memory_limit_holds():
    points = [random.Random(seed).choices(range(99), k=70) for seed in range(73)]
    with pytest.raises(Refusal, match="LINSEP_MAX_MEMORY_MB"):
        run_job("regions.count", {"points": points}, MemoryContext(Limits(max_memory_mb=1)))


def test_degenerate_input_is_costed_by_its_own_structure():
    # In general position these 400 hyperplanes in 8 dimensions would make 10^16 regions.
    pencil = [[1, t, 0, 0, 0, 0, 0, 0, 0] for t in range(392)]
    rows = [*([t**power for power in range(8)] + [0] for t in range(1, 9)), *pencil]
    assert KIND.cost(KIND.params.model_validate({"hyperplanes": rows}), MemoryContext()) < 10


def test_costs_load_no_numba():
    script = (
        "import sys; from core.jobs.local import KINDS, MemoryContext\n"
        "for kind in KINDS['regions.count'], KINDS['regions.list']:\n"
        "    params = kind.params.model_validate({'family': 'threshold', 'n': 6})\n"
        "    kind.cost(params, MemoryContext())\n"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("params", "regions"),
    [
        ({"family": "threshold", "n": 8}, 17561539552946),
        ({"family": "resonance", "n": 8, "polynomial": False}, 419172756930),
        ({"hyperplanes": rows_of("shi", 10)}, 11**9),
        ({"family": "shi", "n": 100}, 101**99),
        ({"hyperplanes": [[1, 0], [1, 1]]}, 3),
    ],
)
def test_estimates_are_near_the_truth(params, regions, monkeypatch):
    monkeypatch.setattr("core.regions.restriction.count.SAMPLING_SECONDS", 0.4)
    result = run_job("regions.count", {**params, "estimate": True})
    value, error = (float(number) for number in result["expected_count"].values())
    assert result["estimate"] is True
    assert abs(value - regions) <= 4 * error + 1e-12 * regions
    assert error < 0.25 * regions


def two_factors():
    """Shi 5 beside the threshold arrangement of 4 inputs."""
    shi = [[*row[:-1], 0, 0, 0, 0, 0, row[-1]] for row in rows_of("shi", 5)]
    return [*shi, *([0] * 5 + row for row in rows_of("threshold", 4))]


@pytest.mark.parametrize("rows", [two_factors(), rows_of("linial", 7)], ids=["product", "linial"])
def test_stretches_between_any_positions_add_up(rows):
    raw, rng = {"hyperplanes": rows, "increments": True}, random.Random(0)
    params = KIND.params.model_validate(raw)
    [whole] = KIND.plan(params, MemoryContext())
    end = whole.definition["stop"]
    inner = {(rng.randrange(*end), *rng.choices(range(23), k=rng.randrange(7))) for _ in range(60)}
    positions = [*map(list, sorted({(0,), *inner})), end]
    shards = [Shard({"start": start, "stop": stop}, 0) for start, stop in pairwise(positions)]
    entries = ledger(params, shards)
    assert KIND.merge(params, entries).model_dump() == run_job("regions.count", raw)
    for broken in (entries[1:], [*entries, entries[3]]):
        with pytest.raises(Refusal, match="gap or overlap"):
            KIND.merge(params, broken)


def test_a_long_count_is_planned_in_even_shards():
    params = KIND.params.model_validate({"family": "resonance", "n": 7, "symmetry": False})
    seconds = [shard.seconds for shard in KIND.plan(params, MemoryContext())]
    assert len(seconds) > 10
    assert max(seconds) < sum(seconds) / 4


def test_shards_that_are_too_large_or_overrun_hand_back_the_rest(monkeypatch):
    monkeypatch.setattr(RestrictionCount, "deadline_seconds", 0)
    monkeypatch.setattr(walk, "SLICE_PRODUCTS", 1)
    monkeypatch.setattr(stretches, "MOST_SHARDS", 4)
    params = KIND.params.model_validate({"hyperplanes": two_factors()})
    entries = ledger(params, [Shard({"start": [0], "stop": [2]}, seconds=100)])
    assert len(entries) > 4
    assert KIND.merge(params, entries).regions == 6**4 * 1882


def test_the_small_primes_are_prime_and_pseudoprimes_are_not():
    primes = [modular.prime(modular.SMALL_BITS, index) for index in range(3)]
    assert primes == sorted(set(primes))
    assert all(prime % divisor for prime in primes for divisor in range(2, 50_000))
    assert not any(map(modular._is_prime, [3215031751, 3825123056546413051]))
