"""Timing and tables for all the benchmarks."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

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


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


@contextmanager
def running_service(**settings: Any) -> Iterator[Service]:
    """A service of its own on a free port; `.admin` is an HTTP client for it."""
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder), **settings) as service:
        yield service


@contextmanager
def deployed(deployment: str) -> Iterator[Service]:
    """Production needs the servers that `.ci/with-servers` starts."""
    with ExitStack() as stack:
        settings = {}
        if deployment == "production":
            database = stack.enter_context(empty_postgresql(os.environ["TEST_POSTGRESQL_URL"]))
            settings = {"database_url": database, "broker_url": os.environ["TEST_REDIS_URL"]}
        yield stack.enter_context(running_service(**settings))


def run_parts(*parts: Callable[[], None]) -> None:
    """Run those that the command line names, or else all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
        print()
