"""The stopwatch of a step, in processes of its own, since its alarm ends the process."""

import subprocess
import sys

from tests.harness import Service, eventually
from worker import overrun

PROGRAM = """
import time
from worker import overrun

def spin():
    began = time.process_time()
    while time.process_time() < began + 0.1: pass
    stopwatch.advance()
    return stopwatch.has_overrun

overrun.OVERRUN_SECONDS, overrun.ALARM_SECONDS = 0.05, 0.3
stopwatch = overrun.Stopwatch(is_quick=True)
print(eval("spin()", {"__name__": "numba.core.dispatcher", "spin": spin}), spin(), flush=True)
7 ** 10**8
"""


def test_compiling_is_not_counted_and_a_call_that_keeps_the_gil_ends_the_worker():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, timeout=60)
    assert (run.stdout, run.returncode) == (b"False True\n", -overrun.SIGNAL)


def test_compiling_outlasts_a_cancellation_and_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(kernels := tmp_path / "kernels"))
    with Service(tmp_path, max_quick_seconds=3) as service:
        api = service.admin
        job = api.submit("threshold.check", {"expression": "a and (b or c) and (d or e or f)"})
        eventually(lambda: any(kernels.rglob("*.lock")))
        assert api.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
        job = api.finish(api.post(f"/v1/jobs/{job['id']}/retry").json())
        assert (job["status"], job["lane"]) == ("succeeded", "quick"), job["error"]
        assert "restarting" not in service.logs()
