"""Every job kind and route as users call them: over HTTP, from Python, as commands and in the page.

[.ci/with-servers] python -m benchmarks.interfaces [PART …]

The parts are lectures, commands, growth, transfers, teaching, browser and routes, in that order.
"""

import functools
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from benchmarks import cases, class_tour, page, tour
from benchmarks.cases import Bench, Case, command
from benchmarks.measure import (
    DEPLOYMENTS,
    deployed,
    print_table,
    run_parts,
    seconds,
    time_and_memory,
)
from benchmarks.workloads import TRIVIAL
from core.jobs.catalogue import offered
from linsep import Client
from tests.harness import ADMIN_KEY

SCALES = (1, 10)
once = functools.partial(seconds, repeats=1, warm_up=False)
running = ExitStack()


@functools.cache
def started(deployment: str) -> Bench:
    """The parts share it. Its webhooks may go to a port that refuses them."""
    deaf = running.enter_context(socket.socket())
    deaf.bind(("127.0.0.1", 0))
    host = f"127.0.0.1:{deaf.getsockname()[1]}"
    service = running.enter_context(deployed(deployment, webhook_hosts=host))
    return Bench(service, running.enter_context(Client(service.url, ADMIN_KEY)))


def lectures() -> None:
    """Of each kind, the slowest of its examples."""
    benches = list(map(started, DEPLOYMENTS))
    trivial = [1000 * seconds(cases.job(each, *TRIVIAL).http, repeats=31) for each in benches]
    rows = [[f"`{k.name}`", *lecture(benches, k.name, k.examples.values())] for k in offered()]
    header = ["ms", "First call", "HTTP", "Python", "Command", "Production, HTTP"]
    first = ["The most trivial job", "", trivial[0], "", "", *trivial[1:]]
    print_table(header[: len(first)], [first, *rows])


def lecture(benches: list[Bench], kind: str, examples: Any) -> list[float]:
    calls = [(cases.job(benches[0], kind, params), params) for params in examples]
    first = max(once(ways.http) for ways, _ in calls)
    ways, params = max(calls, key=lambda each: min(once(each[0].http) for _ in range(2)))
    assert ways.command
    times = [first, seconds(ways.http, repeats=5), seconds(ways.python, repeats=5)]
    others = [seconds(cases.job(each, kind, params).http, repeats=5) for each in benches[1:]]
    return [1000 * each for each in (*times, once(ways.command), *others)]


def commands() -> None:
    bench, rows = started("serve"), [["`--help`", seconds(command("--help")), ""]]
    for words in ("count 8", "check 0110", "train majority-11"):
        ways = (command(*words.split()), bench.command(*words.split()))
        rows.append([f"`{words}`", *map(seconds, ways)])
    print_table(["`linsep …`", "With no service, s", "With `--url`, s"], rows)


def scaled(chosen: Mapping[str, Case]) -> None:
    bench, rows, peak = started("serve"), [], 0
    for title, case in chosen.items():
        small, large = (case(bench, scale) for scale in SCALES)
        time_1 = seconds(small.http)
        time_10, memory = time_and_memory(bench.service, large.http)
        others = (once(way) if way else "" for way in (large.python, large.command))
        rows.append([title, time_1, time_10, time_10 / time_1, *others])
        peak = max(peak, memory)
    print_table(["s", "HTTP", "At 10×", "Growth", "Python at 10×", "Command at 10×"], rows)
    print(f"\nThe largest process reached {peak} MB.")


def growth() -> None:
    scaled(cases.JOBS)


def transfers() -> None:
    scaled(cases.TRANSFERS)


def teaching() -> None:
    scaled(cases.TEACHING)


def browser() -> None:
    small, large = (page.timings(started("serve"), scale) for scale in SCALES)
    print_table(["s", "Chromium", "At 10×"], [[name, small[name], large[name]] for name in small])


def routes() -> None:
    """Each operation of the OpenAPI document, the slowest first. It uses up the classes."""
    tours = [toured(started("serve"), 1), *(toured(started(each), 10) for each in DEPLOYMENTS)]
    titles = sorted(tours[1], key=tours[1].__getitem__, reverse=True)
    rows = [[title, *(1000 * each[title] for each in tours)] for title in titles]
    print_table(["ms", "`serve`", "At 10×", "Production at 10×"][: 1 + len(tours)], rows)


def toured(bench: Bench, scale: int) -> dict[str, float]:
    trip = tour.Tour(bench.service, scale)
    for part in (tour.jobs, tour.models, tour.webhooks, tour.upkeep):
        part(trip)
    class_tour.teach(trip, bench.taught(scale))
    trip.check_complete()
    return trip.timings


if __name__ == "__main__":
    with running:
        run_parts(lectures, commands, growth, transfers, teaching, browser, routes)
