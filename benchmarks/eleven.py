"""What n = 11 would cost: an estimate, its plan, and a sample of its shards.

python -m benchmarks.eleven [SHARDS]
"""

import sys
import time
from collections.abc import Sequence

from benchmarks.measure import print_table
from core.base.shards import Shard
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from linsep.limits import Limits


def _typical(shards: Sequence[Shard]) -> list[Shard]:
    """Those within a factor of two of the mean, in their shuffled order."""
    mean = sum(shard.seconds for shard in shards) / len(shards)
    return [shard for shard in shards if mean / 2 <= shard.seconds <= 2 * mean]


def main(sampled: int) -> None:
    kind, context = KINDS["threshold.count"], MemoryContext(Limits(max_work_hours=1e5))
    print(run_job(kind.name, {"n": 11, "estimate": True}, context))
    params = kind.params(n=11)
    plan = kind.plan(params, context)
    print(f"{len(plan)} shards, {sum(shard.seconds for shard in plan) / 3600:.0f} core-hours")
    rows = []
    for top in _typical(plan)[:sampled]:
        parts = kind.count(params, top, context).rest
        part = _typical(parts)[0]
        began = time.process_time()
        counted = kind.count(params, part, context)
        regions = sum(map(int, counted.entry.share.values())) if counted.entry else "split again"
        largest = max(each.seconds for each in parts)
        taken = time.process_time() - began
        rows.append((round(top.seconds), len(parts), largest, part.seconds, taken, regions))
    print_table(["Planned s", "Parts", "Largest, s", "First: planned s", "Took s", "Regions"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
