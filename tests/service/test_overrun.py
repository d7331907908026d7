"""The quick lane's stopwatch, in a process of its own, since its alarm ends the process."""

import subprocess
import sys

from worker import overrun

PROGRAM = """
import time
from worker import overrun

def spin():
    began = time.process_time()
    while time.process_time() < began + 0.1: pass
    return stopwatch.has_overrun()

overrun.OVERRUN_SECONDS, overrun.ALARM_SECONDS = 0.05, 0.3
stopwatch = overrun.Stopwatch()
print(eval("spin()", {"__name__": "numba.core.dispatcher", "spin": spin}), spin(), flush=True)
7 ** 10**8
"""


def test_compiling_is_not_counted_and_a_call_that_keeps_the_gil_ends_the_worker():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, timeout=60)
    assert (run.stdout, run.returncode) == (b"False True\n", -overrun.SIGNAL)
