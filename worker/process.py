"""One worker process: a Celery consumer of one lane that runs its task inline."""

import importlib
import os

from threadpoolctl import threadpool_limits

from core.jobs.kind import Lane
from linsep.settings import Settings, usable_cores
from store import broker
from worker.runner import Runner

COUNT_NICENESS = 10


def preload() -> None:
    """Load Numba before forking, so that no worker's first job waits for it. Nothing is run."""
    importlib.import_module("core.jit")
    importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()


def work(settings: Settings, lane: Lane, worker_id: str) -> None:
    if lane == "count":
        os.nice(COUNT_NICENESS)
    threads = usable_cores() if lane == "train" else 1
    threadpool_limits(threads)
    app = broker.celery_app(settings)
    app.set_current()
    runner = Runner(settings, lane, worker_id, threads, wake=lambda: broker.wake(app, lane))

    @app.task(name=broker.TASK, shared=False)  # type: ignore[untyped-decorator]
    def drain() -> None:
        runner.drain()

    # The solo pool takes no message while it works, and a crash is its supervisor's to mend.
    consumer = app.WorkController(
        hostname=f"{lane}@{worker_id}",
        queues=[broker.queue_name(lane)],
        pool_cls="solo",
        concurrency=1,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    consumer.start()
