"""Known values are from OEIS A000609, A002078, A000615, A000617, A001529 and A001532."""

from functools import partial
from itertools import permutations, product

import numpy as np
import pytest

from core.base.errors import Refusal
from core.base.shards import Shard
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from core.regions.cones.count import ConeCount
from linsep.limits import Limits

KNOWN = {
    "functions": "2 4 14 104 1882 94572 15028134 8378070864 17561539552946 144130531453121108",
    "monotone": "2 3 6 20 150 3287 244158 66291591 68863243522 281814234754247",
    "depend_on_all_inputs": "2 2 8 72 1536 86080 14487040 8274797440 17494930604032 "
    "143972777957019648",
    "np_classes": "2 3 5 10 27 119 1113 29375 2730166 993061484",
    "npn_classes": "1 2 3 6 15 63 567 14755 1366318 496618456",
    "self_dual_classes": "1 1 2 3 7 21 135 2470 175428 52980624",
}
FUNCTIONS = KNOWN["functions"].split()


def count(**params):
    return run_job("threshold.count", params)


@pytest.mark.parametrize("n", range(10))
def test_agrees_with_the_known_sequences(n):
    result = count(n=n)
    assert {name: result[name] for name in KNOWN} == {k: v.split()[n] for k, v in KNOWN.items()}
    assert result["functions_of_fewer_inputs"] == FUNCTIONS[:n]


@pytest.mark.parametrize("n", range(1, 5))
def test_agrees_with_trying_every_small_weight(n):
    inputs = np.array(list(product((0, 1), repeat=n)))
    sums = np.array(list(product(range(-4, 5), repeat=n))) @ inputs.T
    tables = np.unique(np.concatenate([sums >= level for level in range(-16, 18)]), axis=0)
    cubes = tables.reshape(-1, *[2] * n).astype(int)
    steps = np.array(
        [np.diff(cubes, axis=axis).reshape(len(cubes), -1) for axis in range(1, n + 1)]
    )
    places = 1 << np.arange(n)[::-1]
    moves = [(inputs[:, p] ^ flip) @ places for p in permutations(range(n)) for flip in inputs]
    codes = tables[:, moves] @ (1 << np.arange(2**n))
    result = count(n=n)
    assert int(result["functions"]) == len(tables)
    assert int(result["monotone"]) == (steps >= 0).all(axis=(0, 2)).sum()
    assert int(result["depend_on_all_inputs"]) == steps.any(axis=2).all(axis=0).sum()
    assert int(result["np_classes"]) == len(set(codes.min(axis=1)))
    negated = 2**2**n - 1 - codes
    assert int(result["npn_classes"]) == len(set(np.minimum(codes, negated).min(axis=1)))


def test_gives_the_share_and_the_lectures_bounds():
    result = count(n=3)
    assert (result["boolean_functions"], result["share"]) == ("256", "13/32")
    assert result["bounds"] == {"two_to_n_squared": "512", "general_position": "128"}
    assert count(n=1)["bounds"] == {"two_to_n_squared": None, "general_position": "4"}


def test_the_other_cutter_order_agrees():
    assert count(n=8, cutter_order="crossings") == count(n=8)


def test_shards_that_overrun_hand_back_the_rest(monkeypatch):
    hasty = partial(ConeCount, deadline_seconds=0)
    monkeypatch.setattr("core.jobs.kinds.threshold_count.ConeCount", hasty)
    monkeypatch.setattr("core.regions.cones.tree.SLICE_REGIONS", 10)
    progress = []
    result = run_job("threshold.count", {"n": 6}, MemoryContext(on_progress=progress.append))
    assert result["functions"] == FUNCTIONS[6]
    assert len(progress) > 20


def test_an_estimate_brackets_the_count_and_says_that_it_is_one():
    result = count(n=8, estimate=True)
    value, error = result["expected_count"].values()
    assert result["estimate"] is True
    assert "functions" not in result
    assert 0 < error < value / 10
    assert abs(value - int(FUNCTIONS[8])) < 4 * error
    assert result["core_seconds"]["value"] > 0


def test_eleven_inputs_are_refused_with_the_estimate_until_the_limit_is_raised():
    with pytest.raises(Refusal, match=r"about \d.*core-hours.*LINSEP_MAX_WORK_HOURS"):
        count(n=11)


def test_a_shard_of_eleven_inputs_that_is_too_large_splits_without_a_gap():
    kind, context = KINDS["threshold.count"], MemoryContext(Limits(max_work_hours=1e5))
    stretch = {"start": [4095, 300, 60], "stop": [4095, 300, 90]}
    counted = kind.count(kind.params(n=11), Shard(stretch, seconds=40), context)
    parts = sorted((shard.definition["start"], shard.definition["stop"]) for shard in counted.rest)
    assert counted.entry is None
    assert len(parts) > 10
    assert [start for start, _ in parts] + [stretch["stop"]] == [stretch["start"]] + [
        stop for _, stop in parts
    ]
