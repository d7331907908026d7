"""Every job kind and route as users call them: over HTTP, from Python and from the command line.

[.ci/with-servers] python -m benchmarks.interfaces [PART …]

The parts are lectures, growth, routes, transfers and commands.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks import tour, workloads
from benchmarks.measure import (
    DEPLOYMENTS,
    deployed,
    print_table,
    run_parts,
    seconds,
    time_and_memory,
)
from benchmarks.workloads import TRIVIAL
from core.jobs.catalogue import KINDS
from linsep import Client, codec
from tests.harness import ADMIN_KEY, Service, linsep

Work = Callable[[], object]
SCALED = ["First call", "Warm", "At 10×", "Growth", "Peak MB", "At 10×"]
table_file = functools.cache(workloads.table_file)
once = functools.partial(seconds, repeats=1, warm_up=False)


@contextmanager
def started(deployment: str) -> Iterator[tuple[Service, Client]]:
    with deployed(deployment) as service, Client(service.url, ADMIN_KEY) as client:
        yield service, client


def over_http(service: Service, kind: str, params: Any) -> Work:
    body = codec.dumps({"kind": kind, "params": params, "fresh": True})

    def call() -> None:
        job = service.admin.post("/v1/jobs?wait=60", content=body).json()
        assert job["status"] == "succeeded", job.get("error") or job

    return call


def command(*arguments: object, stdin: str | None = None) -> Work:
    def call() -> None:
        ended = linsep(*arguments, stdin=stdin, key=ADMIN_KEY)
        assert ended.returncode == 0, ended.stderr

    return call


def as_command(service: Service | None, kind: str, params: Any) -> Work:
    job = codec.dumps({"kind": kind, "params": params, "fresh": True})
    return command("run", "-", "--json", *(["--url", service.url] if service else []), stdin=job)


def lectures() -> None:
    """Of each kind, the slowest of its examples, in ms."""
    for deployment in DEPLOYMENTS:
        with started(deployment) as (service, client):
            trivial = seconds(over_http(service, *TRIVIAL), repeats=31)
            kinds = {f"`{k.name}`": (k.name, k.examples.values()) for k in KINDS.values()}
            rows = [
                [title, *lecture(service, client, kind, examples, trivial)]
                for title, (kind, examples) in kinds.items()
                if examples
            ]
        header = ["First call", "HTTP", "× trivial", "Python", "Command", "With no service"]
        first = ["The most trivial job", "", 1000 * trivial, 1, "", "", ""]
        print_table([f"{deployment}, ms", *header], [first, *rows])
        print()


def lecture(service: Service, client: Client, kind: str, examples: Any, trivial: float) -> Any:
    calls = [(over_http(service, kind, params), params) for params in examples]
    timed = [(once(call), seconds(call, repeats=9), params) for call, params in calls]
    _, warm, params = max(timed, key=lambda each: each[1])
    python = seconds(lambda: client.run(kind, params, fresh=True), repeats=9)
    commands = (1000 * seconds(as_command(where, kind, params)) for where in (service, None))
    first = max(each[0] for each in timed)
    return 1000 * first, 1000 * warm, warm / trivial, 1000 * python, *commands


def scaled(service: Service, small: Work, large: Work) -> list[Any]:
    """The columns of SCALED, on a service that has just started."""
    first = once(small)
    time_1, memory_1 = sorted(time_and_memory(service, small) for _ in range(3))[1]
    time_10, memory_10 = time_and_memory(service, large)
    return [first, time_1, time_10, time_10 / time_1, memory_1, memory_10]


def growth() -> None:
    for deployment in DEPLOYMENTS:
        rows = [[title, *grown(deployment, job)] for title, job in workloads.JOBS.items()]
        print_table([f"{deployment}, s", *SCALED, "Python at 10×", "Command at 10×"], rows)
        print()


def grown(deployment: str, job: workloads.Workload) -> list[Any]:
    with started(deployment) as (service, client):
        small, large = (job(scale, uploader(client)) for scale in (1, 10))
        row = scaled(service, over_http(service, *small), over_http(service, *large))
        python = once(lambda: client.run(*large, fresh=True))
        return [*row, python, once(as_command(service, *large))]


def uploader(client: Client) -> workloads.Upload:
    return lambda *shape: client.upload(table_file(*shape))["id"]


def routes() -> None:
    """Each operation of the OpenAPI document, in ms."""
    tours = [tour.timed(deployment, scale) for deployment in DEPLOYMENTS for scale in (1, 10)]
    rows = [[f"`{route}`", *(1000 * each[route][0] for each in tours)] for route in tours[0]]
    peaks = ["Peak MB", *(max(memory for _, memory in each.values()) for each in tours)]
    header = [title for deployment in DEPLOYMENTS for title in (deployment, "At 10×")]
    print_table(["ms", *header], [*rows, peaks])


def transfers() -> None:
    for deployment in DEPLOYMENTS:
        rows = [[make.__doc__, *transferred(deployment, make)] for make in TRANSFERS]
        print_table([f"{deployment}, s", *SCALED, "Command at 10×"], rows)
        print()


def transferred(deployment: str, make: Any) -> list[Any]:
    with started(deployment) as (service, client):
        (small, _), (large, words) = (make(client, service.folder, scale) for scale in (1, 10))
        row = scaled(service, small, large)
        return [*row, once(command(*words, "--url", service.url)) if words else ""]


def finished(client: Client, title: str, scale: int) -> Any:
    return client.wait(client.submit(*workloads.JOBS[title](scale, uploader(client))))


def saved(folder: Any, *shape: int) -> Any:
    file = folder / f"{shape[0]}x{shape[1]}.csv"
    file.write_bytes(table_file(*shape))
    return file


def upload_tall(client: Client, folder: Any, scale: int) -> Any:
    """upload 50,000 × 20 (7.6 MB)"""
    file = saved(folder, 50_000 * scale, 20, 30)
    return lambda: client.upload(file), ["datasets", "upload", file]


def upload_wide(client: Client, folder: Any, scale: int) -> Any:
    """upload 300 × 500"""
    file = saved(folder, 300, 500 * scale, 2)
    return lambda: client.upload(file), ["datasets", "upload", file]


def predict_rows(client: Client, _: Any, scale: int) -> Any:
    """predict 1,000 inline rows"""
    model = finished(client, workloads.NETWORK, 1).result["model_id"]
    return lambda: client.predict(model, [[0.25] * 20] * 1000 * scale), None


def predict_file(client: Client, folder: Any, scale: int) -> Any:
    """predict a file of 10,000 rows"""
    model = finished(client, workloads.NETWORK, 1).result["model_id"]
    file = saved(folder, 10_000 * scale, 20, 30)
    return lambda: client.predict(model, file), ["models", "predict", model, file]


def read_rows(client: Client, _: Any, scale: int) -> Any:
    """10,000 regions, as `Fraction`s or CSV"""
    job = finished(client, workloads.LISTING, scale)
    return lambda: list(client.rows(job)), ["jobs", "download", job.id, "rows.csv"]


def draw(client: Client, folder: Any, scale: int) -> Any:
    """plot a surface of 900 samples"""
    job = finished(client, workloads.SURFACE, scale)
    return lambda: client.plot(job, "png"), [
        "jobs",
        "download",
        job.id,
        "plot.png",
        "-o",
        folder / "p",
    ]


TRANSFERS = (upload_tall, upload_wide, predict_rows, predict_file, read_rows, draw)


def commands() -> None:
    short = [["count", "8"], ["check", "a xor b"], ["train", "majority-11"]]
    with deployed("serve") as service:
        rows: list[list[Any]] = [["--help", seconds(command("--help")), ""]]
        rows += [
            [
                " ".join(each),
                *(seconds(command(*each, *url)) for url in ([], ["--url", service.url])),
            ]
            for each in short
        ]
    print_table(["linsep …", "With no service, s", "With --url, s"], rows)


if __name__ == "__main__":
    run_parts(lectures, growth, routes, transfers, commands)
