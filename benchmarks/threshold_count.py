"""`threshold.count` for n = 9, on one core and through each deployment.

python -m benchmarks.threshold_count
"""

import time

from benchmarks.measure import DEPLOYMENTS, deployed, print_table, seconds
from core.jobs.local import run_job

JOB = ("threshold.count", {"n": 9})
FUNCTIONS = "144130531453121108"  # OEIS A000609


def through_service(deployment: str) -> float:
    def count() -> None:
        assert service.admin.result(*JOB, fresh=True)["functions"] == FUNCTIONS

    with deployed(deployment) as service:
        return seconds(count, repeats=5)


def main() -> None:
    assert run_job(*JOB)["functions"] == FUNCTIONS
    alone = seconds(lambda: run_job(*JOB), warm_up=False, clock=time.process_time)
    rows = [("One core, planning included", alone)]
    for deployment in DEPLOYMENTS:
        rows.append((f"POST to result, 2 workers, {deployment}", through_service(deployment)))
    print_table(["n = 9", "Seconds"], rows)


if __name__ == "__main__":
    main()
