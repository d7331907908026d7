"""Timing and tables for all the benchmarks."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.harness import Service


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
