"""What n = 11 would cost: an estimate, its plan, and a sample of its shards.

python -m benchmarks.eleven [SHARDS]
"""

import sys
import time

from benchmarks.measure import print_table
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from linsep.limits import Limits


def main(sampled: int) -> None:
    kind, context = KINDS["threshold.count"], MemoryContext(Limits(max_work_hours=1e5))
    print(run_job(kind.name, {"n": 11, "estimate": True}, context))
    params = kind.params(n=11)
    plan = kind.plan(params, context)
    print(f"{len(plan)} shards, {sum(shard.seconds for shard in plan) / 3600:.0f} core-hours")
    rows = []
    for top in plan[:sampled]:  # the plan is shuffled, and so are a shard's parts
        parts = kind.count(params, top, context).rest
        began = time.process_time()
        counted = kind.count(params, parts[0], context)
        regions = sum(map(int, counted.entry.share.values())) if counted.entry else "split again"
        largest = max(part.seconds for part in parts)
        taken = time.process_time() - began
        rows.append((round(top.seconds), len(parts), largest, parts[0].seconds, taken, regions))
    print_table(["Planned s", "Parts", "Largest, s", "First: planned s", "Took s", "Regions"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
