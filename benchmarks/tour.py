"""Calls every operation of the OpenAPI document, on stored data that grows with a scale."""

import socket
from typing import Any

from benchmarks import grading, workloads
from benchmarks.measure import deployed, time_and_memory
from linsep import codec
from tests.harness import Service, eventually

Timings = dict[str, tuple[float, int]]
"""By route, seconds and peak MB."""


class Tour:
    def __init__(self, service: Service, scale: int) -> None:
        self.service, self.scale = service, scale
        self.timings: Timings = {}

    def call(self, route: str, id: str = "", query: str = "", json: Any = None, **sent: Any) -> Any:
        """A GET is timed as the median of three. The last call of a route is the one recorded."""
        method, path = route.replace("{id}", id).split()
        sent, answers = sent if json is None else {"content": codec.dumps(json)}, []

        def request() -> None:
            answers.append(self.service.admin.request(method, f"{path}?{query}", **sent))

        runs = [time_and_memory(self.service, request) for _ in range(3 if method == "GET" else 1)]
        self.timings[route], answer = sorted(runs)[len(runs) // 2], answers[-1]
        assert answer.is_success, (route, answer.text)
        is_json = answer.headers.get("Content-Type") == "application/json" and answer.content
        return answer.json() if is_json else None

    def get(self, prefix: str, id: str, *ends: str, query: str = "") -> None:
        for end in ends:
            self.call(f"GET {prefix}{end}", id, query)

    def job(self, kind: str, params: Any, wait: float = 60) -> Any:
        body = {"kind": kind, "params": params, "fresh": True}
        return self.call("POST /v1/jobs", query=f"wait={wait}", json=body)

    def upload(self, *shape: int) -> str:
        return self.call("POST /v1/datasets", files={"file": workloads.table_file(*shape)})["id"]


def jobs(tour: Tour) -> None:
    """10,000 rows, and a batch and a list of 100 jobs."""
    listing = tour.job(*workloads.JOBS[workloads.LISTING](tour.scale, tour.upload))["id"]
    tour.get("/v1/jobs/{id}", listing, "", "/rows.jsonl", "/rows.csv")
    tour.call("GET /v1/jobs/{id}/rows", listing, f"limit={1000 * tour.scale}")
    tour.call("DELETE /v1/jobs/{id}", listing)
    count = tour.job("threshold.count", {"n": 9}, wait=0)["id"]
    for action in ("cancel", "retry"):
        tour.call(f"POST /v1/jobs/{{id}}/{action}", count)
    tour.service.admin.finish({"id": count, "status": "queued"})
    tour.call("GET /v1/jobs/{id}/ledger", count)
    kind, params = workloads.TRIVIAL
    many = {"jobs": [{"kind": kind, "params": params, "fresh": True}] * 100 * tour.scale}
    batch = tour.call("POST /v1/batches", query="wait=60", json=many)["id"]
    tour.call("GET /v1/batches/{id}", batch)
    tour.call("GET /v1/jobs", query=f"limit={100 * tour.scale}")


def models(tour: Tour) -> None:
    """A table of 10,000 × 20, and a network with 100 hidden units."""
    kind, params = workloads.JOBS[workloads.NETWORK](tour.scale, tour.upload)
    job = tour.job(kind, params | {"model": params["model"] | {"hidden": [100 * tour.scale]}})
    model, rows = job["result"]["model_id"], {"rows": [[0.25] * 20] * 1000 * tour.scale}
    tour.get("/v1/jobs/{id}", job["id"], "/plots", "/plot.svg", "/plot.png")
    tour.get(
        "/v1/models", model, "", "/{id}", "/{id}/weights", "/{id}/weights.npz", "/{id}/history"
    )
    for _ in range(2):
        tour.call("POST /v1/models/{id}/predict", model, json=rows)
    tour.call("DELETE /v1/models/{id}", model)
    tour.get("/v1/datasets", params["dataset"], "", "/{id}")
    tour.call("DELETE /v1/datasets/{id}", params["dataset"])


def courses(tour: Tour) -> None:
    """40 students and 10 questions."""
    questions, answers = grading.sheet()
    students, document = range(40 * tour.scale), {"title": "t", "questions": questions}
    roster = "email\n" + "".join(f"s{number}@school.example\n" for number in students)
    tour.call("POST /v1/roster", files={"file": roster.encode()})
    for _ in range(3):  # each worker loads its solvers
        made = tour.call("POST /v1/assignments", json=document)["id"]
    for number in students:
        sheet = {"student": f"s{number}@school.example", "answers": answers}
        last = tour.call("POST /v1/assignments/{id}/submissions", made, "wait=60", json=sheet)["id"]
    tour.call("PUT /v1/assignments/{id}", made, json=document | {"questions": questions[::-1]})
    tour.call("POST /v1/assignments/{id}/regrade", made, "wait=60")
    tour.get("/v1/submissions/{id}", last, "", "/grades", "/answers")
    tour.get("/v1/assignments", made, "", "/{id}", "/{id}/source")
    tour.get("/v1/assignments/{id}", made, "/gradebook", "/gradebook.csv", "/summary")
    tour.call("GET /v1/assignments/{id}/submissions", made, "limit=1000")
    tour.call("DELETE /v1/assignments/{id}", made, "with_grades=true")
    key = tour.call("POST /v1/keys", json={"name": "k", "role": "user"})["id"]
    tour.call("GET /v1/keys", query="limit=1000")
    tour.call("DELETE /v1/keys/{id}", key)


def webhooks(tour: Tour, host: str) -> None:
    """10 messages, which the host refuses."""
    hook = tour.call("POST /v1/webhooks", json={"url": f"http://{host}/"})["id"]
    for _ in range(10 * tour.scale):
        tour.job(*workloads.TRIVIAL)
    tour.call("GET /v1/webhooks")
    sent = eventually(lambda: tour.call("GET /v1/webhooks/{id}/deliveries", hook)["items"])
    tour.call("POST /v1/deliveries/{id}/retry", sent[0]["id"])
    tour.call("DELETE /v1/webhooks/{id}", hook)


def timed(deployment: str, scale: int) -> Timings:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        with deployed(deployment, webhook_hosts=host) as service:
            tour = Tour(service, scale)
            for part in (jobs, models, courses):
                part(tour)
            webhooks(tour, host)
            tour.get("/", "train", "healthz", "readyz", "v1/metrics", "v1/kinds", "v1/kinds/{id}")
            paths = service.admin.get("/openapi.json").json()["paths"]
    routes = (f"{method.upper()} {path}" for path in sorted(paths) for method in paths[path])
    return {route: tour.timings[route] for route in routes}
