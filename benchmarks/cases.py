"""Pieces of work that can each be asked for in three ways: over HTTP, from Python, as a command."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import workloads
from benchmarks.classes import Class, roster
from linsep import Client, codec
from tests.browser.pages import key_of
from tests.harness import ADMIN_KEY, Service, linsep

Work = Callable[[], object]


class Ways(NamedTuple):
    http: Work
    python: Work
    command: Work | None


def command(*arguments: object, stdin: str | None = None, **settings: Any) -> Work:
    def call() -> None:
        ended = linsep(*arguments, stdin=stdin, **settings)
        assert ended.returncode == 0, ended.stderr

    return call


@dataclass(frozen=True)
class Bench:
    """A running service, and what is stored on it for several cases."""

    service: Service
    client: Client

    @functools.cache  # noqa: B019
    def upload(self, *shape: int) -> str:
        return self.client.upload(workloads.table_file(*shape))["id"]

    @functools.cache  # noqa: B019
    def finished(self, title: str, scale: int) -> Any:
        return self.client.wait(self.client.submit(*workloads.JOBS[title](scale, self.upload)))

    @functools.cache  # noqa: B019
    def taught(self, scale: int) -> Class:
        return Class(self.service, 40 * scale)

    def course(self) -> str:
        return self.client.request("POST", "/v1/courses", json={"title": "t"})["id"]

    def saved(self, name: str, content: bytes | str) -> Path:
        file = self.service.folder / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def http(self, method: str, path: str, **sent: Any) -> Work:
        return lambda: self.service.admin.request(method, path, **sent).raise_for_status()

    def command(self, *words: object, stdin: str | None = None, key: str = ADMIN_KEY) -> Work:
        return command(*words, stdin=stdin, url=self.service.url, key=key)


Case = Callable[[Bench, int], Ways]
"""It takes the scale, 1 or 10."""


def job_text(kind: str, params: Any) -> str:
    return codec.dumps({"kind": kind, "params": params, "fresh": True})


def job(bench: Bench, kind: str, params: Any) -> Ways:
    text = job_text(kind, params)

    def over_http() -> None:
        ended = bench.service.admin.post("/v1/jobs?wait=60", content=text).json()
        assert ended["status"] == "succeeded", ended.get("error") or ended

    run = functools.partial(bench.client.run, kind, params, fresh=True)
    return Ways(over_http, run, bench.command("run", "-", "--json", stdin=text))


def workload(made: workloads.Workload, bench: Bench, scale: int) -> Ways:
    return job(bench, *made(scale, bench.upload))


JOBS: dict[str, Case] = {
    title: functools.partial(workload, made) for title, made in workloads.JOBS.items()
}


def upload(content: Callable[[int], bytes]) -> Case:
    def ways(bench: Bench, scale: int) -> Ways:
        file = bench.saved(f"table-{scale}", data := content(scale))
        http = bench.http("POST", "/v1/datasets", files={"file": data})
        words = ("datasets", "upload", file)
        return Ways(http, lambda: bench.client.upload(file), bench.command(*words))

    return ways


def predict_rows(bench: Bench, scale: int) -> Ways:
    model = bench.finished(workloads.NETWORK, 1).result["model_id"]
    rows = [[0.25] * 20] * 1000 * scale
    http = bench.http("POST", f"/v1/models/{model}/predict", content=codec.dumps({"rows": rows}))
    return Ways(http, lambda: bench.client.predict(model, rows), None)


def predict_file(bench: Bench, scale: int) -> Ways:
    model = bench.finished(workloads.NETWORK, 1).result["model_id"]
    file = bench.saved(f"rows-{scale}", data := workloads.table_file(*workloads.tall(scale)))
    http = bench.http("POST", f"/v1/models/{model}/predict", files={"file": data})
    words = ("models", "predict", model, file)
    return Ways(http, lambda: bench.client.predict(model, file), bench.command(*words))


def read_rows(bench: Bench, scale: int) -> Ways:
    listing = bench.finished(workloads.LISTING, scale)
    http = bench.http("GET", f"/v1/jobs/{listing.id}/rows.csv")
    words = ("jobs", "download", listing.id, "rows.csv")
    return Ways(http, lambda: list(bench.client.rows(listing)), bench.command(*words))


TRANSFERS: dict[str, Case] = {
    "upload a CSV of 10,000 × 20": upload(lambda k: workloads.table_file(*workloads.tall(k))),
    "upload the same as Parquet": upload(lambda k: workloads.parquet_file(*workloads.tall(k))),
    "upload a workbook of 1,000 × 20": upload(lambda k: workloads.workbook_file(1000 * k, 20, 30)),
    "upload a CSV of 300 × 500 wide": upload(lambda k: workloads.table_file(300, 500 * k, 2)),
    "predict 1,000 inline rows": predict_rows,
    "predict a file of 10,000 rows": predict_file,
    "fetch 10,000 regions, as CSV or `Fraction`s": read_rows,
}


def question(posed: Callable[[int], Any], bench: Bench, scale: int) -> Ways:
    """Handing in the right answer to it."""
    fields, answer = posed(scale)
    document = {"title": "t", "questions": [{"id": "q", **fields}]}
    query = {"course": bench.course()}
    made = bench.client.request("POST", "/v1/assignments", json=document, query=query)["id"]
    path = f"/v1/assignments/{made}/submissions?wait=60"
    body = {"student": "ada", "answers": {"q": answer}}

    def from_python() -> None:
        graded = bench.client.request("POST", path, json=body)
        assert graded["score"] == graded["max_score"], graded

    file = bench.saved(f"answers-{scale}", codec.dumps(body["answers"]))
    submit = bench.command("assignments", "submit", made, file, "--student", "ada")
    return Ways(bench.http("POST", path, content=codec.dumps(body)), from_python, submit)


def reading(path: str, *words: str) -> Case:
    """`{id}` is the class's assignment, and `{course}` its course."""

    def ways(bench: Bench, scale: int) -> Ways:
        taught = bench.taught(scale)
        address, *typed = (text.format_map(vars(taught)) for text in (path, *words))
        fetch = functools.partial(taught.client.request, "GET")
        python = functools.partial(taught.client.download if ".csv" in path else fetch, address)
        as_command = bench.command(*typed, key=key_of(taught.teacher))
        return Ways(bench.http("GET", address), python, as_command)

    return ways


def enrol(bench: Bench, scale: int) -> Ways:
    """Each time into a new course."""
    file = bench.saved(f"roster-{scale}", data := roster(40 * scale))
    courses, sent = [bench.course() for _ in range(4)], {"files": {"file": data}}
    return Ways(
        lambda: bench.http("POST", f"/v1/roster?course={courses.pop()}", **sent)(),
        lambda: bench.client.request("POST", f"/v1/roster?course={courses.pop()}", **sent),
        lambda: bench.command("courses", "roster", file, "--course", courses.pop())(),
    )


_SHEET = "/v1/assignments/{id}"
TEACHING: dict[str, Case] = {
    "enrol 40 students from a roster": enrol,
    "list them": reading("/v1/courses/{course}/students", "courses", "students"),
    "show one's sheet": reading(
        f"{_SHEET}?student=s0", "assignments", "show", "{id}", "--student", "s0"
    ),
    "list their submissions": reading(
        f"{_SHEET}/submissions?limit=1000", "assignments", "submissions", "{id}"
    ),
    "export their gradebook": reading(
        f"{_SHEET}/gradebook.csv", "assignments", "gradebook", "{id}"
    ),
    **{
        f"grade {title}": functools.partial(question, posed)
        for title, posed in workloads.QUESTIONS.items()
    },
}
