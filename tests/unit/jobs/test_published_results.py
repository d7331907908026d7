"""The files in results/ agree with each other, and the kernel still reads their positions."""

from pathlib import Path

import pytest

from core.jobs import ledger
from core.jobs.local import MemoryContext
from linsep import codec

RESULTS = Path(__file__).parents[3] / "results"


@pytest.mark.parametrize("name", ["threshold-10", "threshold-10-crossings"])
def test_each_ledger_adds_up_to_the_result_and_a_shard_recomputes(name):
    with (RESULTS / f"{name}.ledger.jsonl").open("rb") as file:
        counted = ledger.read(file)
    total = counted.total()
    assert total == codec.loads((RESULTS / "threshold-10.json").read_text())
    assert total["functions_of_fewer_inputs"][9] == "144130531453121108"
    sizes = [sum(map(int, entry.share.values())) for entry in counted.entries]
    smallest = min((size, index) for index, size in enumerate(sizes) if size > 100_000)[1]
    assert counted.recomputes(smallest, MemoryContext())


def test_the_polynomials_ledger_adds_up_to_the_same_count():
    with (RESULTS / "threshold-10-polynomial.ledger.jsonl").open("rb") as file:
        counted = ledger.read(file)
    total = counted.total()
    assert total == codec.loads((RESULTS / "threshold-10-polynomial.json").read_text("utf-8"))
    assert total["regions"] == codec.loads((RESULTS / "threshold-10.json").read_text())["functions"]
    assert counted.recomputes(0, MemoryContext())
