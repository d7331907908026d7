"""Timing and tables for all the benchmarks."""

import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tests.harness import Service, empty_postgresql

DEPLOYMENTS = ("serve", "production") if "TEST_POSTGRESQL_URL" in os.environ else ("serve",)


def seconds(
    work: Callable[[], object],
    *,
    repeats: int = 3,
    warm_up: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The median time, after one run that compiles and fills caches."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return statistics.median(times)


def in_turns(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The median time of each. They take turns, since a machine's speed drifts."""
    times = [[seconds(work, repeats=1, warm_up=False) for work in works] for _ in range(rounds)]
    return list(map(statistics.median, zip(*times, strict=True)))


def time_and_memory(service: Service, work: Callable[[], object]) -> tuple[float, int]:
    """One run's seconds, and the peak size in MB of the service's largest process."""
    processes, peak, done = service.children(), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while True:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, process.memory_info().rss)
            if done.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return seconds(work, repeats=1, warm_up=False), peak >> 20
    finally:
        done.set()
        watcher.join()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(_shown, row))} |", flush=True)


def _shown(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.3g}" if cell < 999.5 else f"{cell:,.0f}"


@contextmanager
def running_service(**settings: Any) -> Iterator[Service]:
    """A service of its own on a free port; `.admin` is an HTTP client for it."""
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder), **settings) as service:
        yield service


@contextmanager
def deployed(deployment: str, **settings: Any) -> Iterator[Service]:
    """Production needs the servers that `.ci/with-servers` starts."""
    with ExitStack() as stack:
        if deployment == "production":
            database = stack.enter_context(empty_postgresql(os.environ["TEST_POSTGRESQL_URL"]))
            settings |= {"database_url": database, "broker_url": os.environ["TEST_REDIS_URL"]}
        yield stack.enter_context(running_service(**settings))


def run_parts(*parts: Callable[[], None]) -> None:
    """Run those that the command line names, or else all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
        print()
