"""One worker process: a Celery consumer of one lane that runs its task inline."""

import gc
import importlib
import os
import resource
import sys
from collections.abc import Collection

import psutil
from threadpoolctl import threadpool_limits

from core.base.discovery import modules_in
from core.jobs import kinds
from core.jobs.kind import Lane
from linsep.settings import Settings, usable_cores
from store import broker
from worker.runner import Runner

COUNT_NICENESS = 10
POLL_SECONDS = {"quick": 0.02, "bulk": 0.1, "train": 0.1, "count": 0.1}
"""Polling is most of what an idle service does, and a long job hardly notices the wait."""
LIBRARIES_MB, THREAD_MB = 512, 128
"""What libraries loaded later, and each thread's stack and BLAS buffers, reserve."""
QUICK_LIBRARIES = (
    "core.jobs.requests",
    "matplotlib.figure",
    "matplotlib.backends.backend_svg",
    "scipy.optimize",
)


def preload(lanes: Collection[Lane]) -> None:
    """Load libraries before forking, so that no worker's first job waits. No kernel is run."""
    modules_in(kinds)
    for library in QUICK_LIBRARIES if "quick" in lanes else ():
        importlib.import_module(library)
    from core.compiled.decorators import preload_compiler  # `linsep api` loads no Numba

    preload_compiler()
    gc.freeze()  # a collection in a child would copy every page that it shares with us


def work(settings: Settings, lane: Lane, worker_id: str) -> None:
    if lane == "count":
        os.nice(COUNT_NICENESS)
    threads = usable_cores() if lane == "train" else 1
    threadpool_limits(threads)
    _cap_memory(settings.max_memory_mb, threads)
    app = broker.celery_app(settings, POLL_SECONDS[lane])
    app.set_current()
    runner = Runner(settings, lane, worker_id, threads, wake=lambda: broker.wake(app, lane))

    @app.task(name=broker.TASK, shared=False)  # type: ignore[untyped-decorator]
    def drain() -> None:
        runner.drain()

    # The solo pool takes no message while it works, and a crash is its supervisor's to mend.
    consumer = app.WorkController(
        hostname=worker_id,
        queues=[broker.queue_name(lane)],
        pool_cls="solo",
        concurrency=1,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    consumer.start()


def _cap_memory(job_mb: int, threads: int) -> None:
    """So that a runaway job gets a MemoryError, rather than the machine running out."""
    if sys.platform == "linux":
        room = 2 * job_mb + LIBRARIES_MB + THREAD_MB * threads
        cap = psutil.Process().memory_info().data + (room << 20)
        current, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if current == resource.RLIM_INFINITY or cap < current:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
