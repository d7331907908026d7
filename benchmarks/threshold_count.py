"""`threshold.count` for n = 9 beside a single-core cone-splitting counter.

python -m benchmarks.threshold_count PATH/TO/cone_count.py
"""

import json
import subprocess
import sys
import time

from benchmarks.measure import DEPLOYMENTS, deployed, print_table, seconds
from core.jobs.local import run_job

JOB = ("threshold.count", {"n": 9})


def through_service(expected: str, deployment: str) -> float:
    def count() -> None:
        assert service.admin.result(*JOB, fresh=True)["functions"] == expected

    with deployed(deployment) as service:
        return seconds(count, repeats=5)


def main(yardstick: str) -> None:
    peer = json.loads(subprocess.check_output([sys.executable, yardstick, "threshold", "9"]))
    assert run_job(*JOB)["functions"] == peer["regions"]
    times = {
        "cone_count.py, one core": peer["cpu_seconds"],
        "linsep, one core, planning included": seconds(
            lambda: run_job(*JOB), warm_up=False, clock=time.process_time
        ),
    }
    for deployment in DEPLOYMENTS:
        times[f"POST to result, 2 workers, {deployment}"] = through_service(
            peer["regions"], deployment
        )
    base = peer["cpu_seconds"]
    rows = [(name, taken, taken / base, base / taken) for name, taken in times.items()]
    print_table(["n = 9", "Seconds", "Share of the yardstick's time", "Times faster"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
