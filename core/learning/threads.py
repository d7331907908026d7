"""Runs independent tasks on threads, while the calling thread reports and can be cancelled."""

import functools
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from core.base.context import Report

Item = TypeVar("Item")
Result = TypeVar("Result")

REPORT_SECONDS = 0.1


def stage(report: Report, start: float, end: float) -> Report:
    """The report of a part of the work."""
    reached = start

    def part(progress: float | None = None, /) -> None:
        nonlocal reached
        if progress is not None:
            reached = start + progress * (end - start)
        report(reached)

    return part


@functools.lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import of `modules` brings more."""
    return ThreadpoolController()


def run_tasks(
    task: Callable[[Item, Report], Result], items: Sequence[Item], threads: int, report: Report
) -> list[Result]:
    """`task(item, its_report)` for each item, in order. The tasks share the threads with BLAS."""
    count, workers = len(items), min(threads, len(items))
    if workers <= 1:
        return [
            task(item, stage(report, i / count, (i + 1) / count)) for i, item in enumerate(items)
        ]
    shares, stopped = [0.0] * count, threading.Event()

    def run(index: int) -> Result:
        def note(progress: float | None = None, /) -> None:
            if stopped.is_set():
                raise CancelledError
            if progress is not None:
                shares[index] = progress

        result = task(items[index], note)
        shares[index] = 1.0
        return result

    libraries = _libraries(len(sys.modules))
    with libraries.limit(limits=threads // workers), ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(run, index) for index in range(count)]
            pending = set(futures)
            while pending:
                report(sum(shares) / count)
                done, pending = wait(pending, REPORT_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
