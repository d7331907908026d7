"""`threshold.count` for n = 9 beside a single-core cone-splitting counter.

python -m benchmarks.threshold_count PATH/TO/cone_count.py
"""

import json
import os
import subprocess
import sys
import time

from benchmarks.measure import print_table, running_service, seconds
from core.jobs.local import run_job
from tests.harness import empty_postgresql

JOB = ("threshold.count", {"n": 9})


def through_service(expected: str, **settings: str) -> float:
    def count() -> None:
        assert service.admin.result(*JOB, fresh=True)["functions"] == expected

    with running_service(**settings) as service:
        return seconds(count, repeats=5)


def main(yardstick: str) -> None:
    peer = json.loads(subprocess.check_output([sys.executable, yardstick, "threshold", "9"]))
    assert run_job(*JOB)["functions"] == peer["regions"]
    times = {
        "cone_count.py, one core": peer["cpu_seconds"],
        "linsep, one core, planning included": seconds(
            lambda: run_job(*JOB), warm_up=False, clock=time.process_time
        ),
        "POST to result, 2 workers, `linsep serve`": through_service(peer["regions"]),
    }
    if server := os.environ.get("TEST_POSTGRESQL_URL"):
        with empty_postgresql(server) as database:
            times["POST to result, 2 workers, PostgreSQL and Redis"] = through_service(
                peer["regions"], database_url=database, broker_url=os.environ["TEST_REDIS_URL"]
            )
    base = peer["cpu_seconds"]
    rows = [(name, taken, taken / base, base / taken) for name, taken in times.items()]
    print_table(["n = 9", "Seconds", "Share of the yardstick's time", "Times faster"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
