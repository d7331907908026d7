from dataclasses import replace
from itertools import pairwise

import pytest

from core.base.errors import Refusal
from core.base.shards import Entry, Shard
from core.jobs import ledger
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job

KIND = KINDS["threshold.count"]
CUTS = [[0], [200], [255], [255, 3], [256]]


@pytest.fixture(scope="module")
def seven():
    params, context = KIND.params(n=7), MemoryContext()
    shards = [Shard({"start": a, "stop": b}, 0) for a, b in pairwise(CUTS)]
    entries = [KIND.count(params, shard, context).entry for shard in shards]
    result = run_job(KIND.name, {"n": 7})
    heading = ledger.Heading(kind=KIND.name, version=KIND.version, params={"n": 7}, result=result)
    return ledger.read(line.encode() for line in ledger.write(heading, entries))


def test_a_whole_ledger_adds_up_and_recomputes(seven):
    assert seven.total()["functions"] == "8378070864"
    assert all(seven.recomputes(index, MemoryContext()) for index in range(4))


@pytest.mark.parametrize("kept", [[0, 1, 3], [0, 1, 2, 2, 3], [1, 2, 3], []])
def test_a_missing_or_doubled_shard_is_found(seven, kept):
    with pytest.raises(Refusal, match="gap or overlap"):
        replace(seven, entries=[seven.entries[index] for index in kept]).total()


def test_a_share_that_is_off_by_one_is_found(seven):
    *others, last = seven.entries
    wrong = Entry(last.shard, {"255": str(int(last.share["255"]) + 1)})
    tampered = replace(seven, entries=[*others, wrong])
    assert not tampered.recomputes(3, MemoryContext())
    with pytest.raises(Refusal, match="do not add up"):
        tampered.total()


@pytest.mark.parametrize("text", [b"", b"{}", b"[1]", b"\xff", b'{"kind": "x"}'])
def test_other_files_are_refused(text):
    with pytest.raises(Refusal):
        ledger.read([text])
