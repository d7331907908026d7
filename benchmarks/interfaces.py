"""Every job kind and route as users call them: over HTTP, from Python and from the command line.

[.ci/with-servers] python -m benchmarks.interfaces [lectures] [growth] [routes] [commands]
"""

import functools
import threading
from collections.abc import Callable
from typing import Any

from benchmarks import workloads
from benchmarks.measure import DEPLOYMENTS, deployed, print_table, run_parts, seconds
from core.jobs.catalogue import KINDS
from linsep import Client, codec
from tests.harness import ADMIN_KEY, Service, linsep

TRIVIAL = "regions.bound", {"hyperplanes": 1, "dimension": 1}


def over_http(service: Service, kind: str, params: Any) -> Callable[[], Any]:
    body = codec.dumps({"kind": kind, "params": params, "fresh": True})

    def call() -> Any:
        job = service.admin.post("/v1/jobs?wait=60", content=body).json()
        assert job["status"] == "succeeded", job.get("error") or job
        return job

    return call


def lectures() -> None:
    """Of each kind, the slowest of its examples."""
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service, Client(service.url, ADMIN_KEY) as client:
            over_http(service, *TRIVIAL)()
            trivial = seconds(over_http(service, *TRIVIAL), repeats=31)
            rows: list[tuple[Any, ...]] = [("the most trivial job", "", 1000 * trivial, "", 1.0)]
            for kind in KINDS.values():
                timed = []
                for title, params in kind.examples.items():
                    call = over_http(service, kind.name, params)
                    first = seconds(call, repeats=1, warm_up=False)
                    timed.append((seconds(call, repeats=7), first, title, params))
                if timed:
                    warm, _, title, params = max(timed, key=lambda each: each[0])
                    python = seconds(functools.partial(client.run, kind.name, params, fresh=True))
                    first = max(each[1] for each in timed)
                    times = (1000 * first, 1000 * warm, 1000 * python, warm / trivial)
                    rows.append((f"`{kind.name}`: {title}", *times))
        print_table([deployment, "First call, ms", "HTTP, ms", "Python, ms", "× trivial"], rows)


def time_and_memory(service: Service, work: Callable[[], object]) -> tuple[float, int]:
    """Seconds, and the peak size in MB of the service's largest process."""
    processes, peak, done = service.children(), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, *(process.memory_info().rss for process in processes))
            if done.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return seconds(work, repeats=1, warm_up=False), peak >> 20
    finally:
        done.set()
        watcher.join()


def scaled(service: Service, title: str, work: Callable[[int], Callable[[], object]]) -> list[Any]:
    small, large = work(1), work(10)
    small()
    small()  # once for each quick worker
    (time_1, memory_1), (time_10, memory_10) = (time_and_memory(service, w) for w in (small, large))
    return [title, time_1, time_10, time_10 / time_1, memory_1, memory_10]


SCALED = ["Seconds", "At 10×", "Growth", "Peak MB", "At 10×"]
table_file = functools.cache(workloads.table_file)


def growth() -> None:
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service, Client(service.url, ADMIN_KEY) as client:
            upload = functools.cache(lambda *shape: client.upload(table_file(*shape))["id"])
            rows = [
                scaled(service, title, lambda k, job=job: over_http(service, *job(k)))
                for title, job in workloads.jobs(upload).items()
            ]
        print_table([deployment, *SCALED], rows)


def routes() -> None:
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service, Client(service.url, ADMIN_KEY) as client:
            rows = [scaled(service, title, work) for title, work in route_work(client).items()]
        print_table([deployment, *SCALED], rows)


def route_work(client: Client) -> dict[str, Callable[[int], Callable[[], object]]]:
    call, data = functools.partial, functools.cache(lambda k: table_file(10_000 * k, 20, 30))

    @functools.cache
    def finished(title: str, scale: int) -> Any:
        kind, params = workloads.jobs(lambda *_: client.upload(data(scale))["id"])[title](scale)
        return client.wait(client.submit(kind, params))

    def download(title: str, what: str) -> Callable[[int], Callable[[], object]]:
        return lambda k: call(client.download, f"/v1/jobs/{finished(title, k).id}/{what}")

    listing, network = "list: 10,000 regions", "mlp: 10,000 × 20, 30 classes"
    model = finished(network, 1).result["model_id"]
    batch = [{"kind": TRIVIAL[0], "params": TRIVIAL[1], "fresh": True}] * 100
    return {
        "upload: 10,000 × 20": lambda k: call(client.upload, data(k)),
        "upload: 300 × 500 wide": lambda k: call(client.upload, table_file(300, 500 * k, 2)),
        "predict: 1,000 rows": lambda k: call(client.predict, model, [[0.25] * 20] * 1000 * k),
        "predict: a file of 10,000": lambda k: call(client.predict, model, data(k)),
        "weights as JSON": lambda _: call(client.download, f"/v1/models/{model}/weights"),
        "10,000 rows as CSV": download(listing, "rows.csv"),
        "10,000 rows as JSON Lines": download(listing, "rows.jsonl"),
        "10,000 rows, paged and decoded": lambda k: lambda: list(client.rows(finished(listing, k))),
        "plot of a training run, SVG": download(network, "plot.svg"),
        "plot of 900 samples, PNG": download("construct: 900 samples", "plot.png"),
        "a batch of 100": lambda k: call(client.batch, batch * k),
        "list 100 jobs": lambda k: call(client.request, "GET", f"/v1/jobs?limit={100 * k}"),
    }


def commands() -> None:
    def run(*arguments: str) -> float:
        def call() -> None:
            assert linsep(*arguments, key=ADMIN_KEY).returncode == 0

        return seconds(call)

    short = [["count", "8"], ["check", "a xor b"], ["train", "majority-11"]]
    with deployed("serve") as service:
        rows: list[tuple[Any, ...]] = [("--help", run("--help"), "")]
        rows += [(" ".join(each), run(*each), run(*each, "--url", service.url)) for each in short]
    print_table(["linsep …", "With no service, s", "With --url, s"], rows)


if __name__ == "__main__":
    run_parts(lectures, growth, routes, commands)
