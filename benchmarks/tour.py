"""Calls every operation of the OpenAPI document, on stored data that grows with a scale.

Those of courses and platforms are in `class_tour.py`.
"""

import re
from collections.abc import Callable
from typing import Any

from benchmarks import workloads
from benchmarks.measure import seconds
from linsep import codec
from tests.harness import Api, Service, eventually


class Tour:
    def __init__(self, service: Service, scale: int) -> None:
        self.service, self.scale = service, scale
        self.api: Api = service.admin
        self.timings: dict[str, float] = {}

    def time(self, title: str, work: Callable[[], Any], repeats: int = 1) -> Any:
        """The last timing under a title is the one that is kept."""
        answers = []
        self.timings[title] = seconds(
            lambda: answers.append(work()), repeats=repeats, warm_up=False
        )
        return answers[-1]

    def call(self, route: str, *ids: str, query: str = "", json: Any = None, **sent: Any) -> Any:
        """`ids` fill the route's braces. A GET is timed as the median of three."""
        method, path = re.sub(r"{\w+}", "{}", route).format(*ids).split()
        sent = sent if json is None else {"content": codec.dumps(json)}
        answer = self.time(
            route,
            lambda: self.api.request(method, f"{path}?{query}", **sent),
            repeats=3 if method == "GET" else 1,
        )
        assert answer.is_success, (route, answer.text)
        is_json = answer.headers.get("Content-Type") == "application/json" and answer.content
        return answer.json() if is_json else None

    def get(self, prefix: str, id: str, *ends: str, query: str = "") -> None:
        for end in ends:
            self.call(f"GET {prefix}{end}", id, query=query)

    def job(self, kind: str, params: Any, wait: float = 60) -> Any:
        body = {"kind": kind, "params": params, "fresh": True}
        return self.call("POST /v1/jobs", query=f"wait={wait}", json=body)

    def upload(self, *shape: int) -> str:
        return self.call("POST /v1/datasets", files={"file": workloads.table_file(*shape)})["id"]

    def check_complete(self) -> None:
        paths = self.service.admin.get("/openapi.json").json()["paths"]
        routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
        assert routes <= self.timings.keys(), sorted(routes - self.timings.keys())


def jobs(tour: Tour) -> None:
    """10,000 rows, and a batch and a list of 100 jobs."""
    listing = tour.job(*workloads.JOBS[workloads.LISTING](tour.scale, tour.upload))["id"]
    tour.get("/v1/jobs/{id}", listing, "", "/rows.jsonl", "/rows.csv")
    tour.call("GET /v1/jobs/{id}/rows", listing, query=f"limit={1000 * tour.scale}")
    tour.call("PATCH /v1/jobs/{id}", listing, json={"name": "Regions"})
    tour.call("DELETE /v1/jobs/{id}", listing)
    count = tour.job("threshold.count", {"n": 9}, wait=0)["id"]
    tour.call("POST /v1/jobs/{id}/cancel", count)
    tour.call("POST /v1/jobs/{id}/retry", count)
    tour.call("GET /v1/queue")
    tour.api.post(f"/v1/jobs/{count}/cancel")
    tour.call("GET /v1/jobs/{id}/ledger", tour.job("threshold.count", {"n": 8})["id"])
    kind, params = workloads.TRIVIAL
    many = {"jobs": [{"kind": kind, "params": params, "fresh": True}] * 100 * tour.scale}
    batch = tour.call("POST /v1/batches", query="wait=60", json=many)["id"]
    tour.call("GET /v1/batches/{id}", batch)
    tour.call("GET /v1/jobs", query=f"limit={100 * tour.scale}")


def models(tour: Tour) -> None:
    """A table of 10,000 × 20, and a network with 100 hidden units."""
    kind, params = workloads.JOBS[workloads.NETWORK](tour.scale, tour.upload)
    model = params["model"] | {"hidden": [100 * tour.scale], "epochs": 2}
    job = tour.job(kind, params | {"model": model})
    model, rows = job["result"]["model_id"], {"rows": [[0.25] * 20] * 1000 * tour.scale}
    tour.get("/v1/jobs/{id}", job["id"], "/plots", "/plot.svg", "/plot.png")
    tour.call("GET /v1/models")
    tour.get("/v1/models/{id}", model, "", "/weights", "/weights.npz", "/model.onnx", "/history")
    for _ in range(2):
        tour.call("POST /v1/models/{id}/predict", model, json=rows)
    tour.call("DELETE /v1/models/{id}", model)
    tour.get("/v1/datasets", params["dataset"], "", "/{id}")
    tour.call("DELETE /v1/datasets/{id}", params["dataset"])


def webhooks(tour: Tour) -> None:
    """10 messages, which the one allowed host refuses."""
    url = f"http://{tour.service.settings['webhook_hosts']}/"
    hook = tour.call("POST /v1/webhooks", json={"url": url})["id"]
    for _ in range(10 * tour.scale):
        tour.job(*workloads.TRIVIAL)
    tour.call("GET /v1/webhooks")
    sent = eventually(lambda: tour.call("GET /v1/webhooks/{id}/deliveries", hook)["items"])
    tour.call("POST /v1/deliveries/{id}/retry", sent[0]["id"])
    tour.call("DELETE /v1/webhooks/{id}", hook)


def upkeep(tour: Tour) -> None:
    key = tour.call("POST /v1/keys", json={"name": "k", "role": "user"})["id"]
    tour.call("DELETE /v1/keys/{id}", key)
    tour.get("/", "train", "healthz", "readyz")
    tour.get("/v1/", "train", "me", "metrics", "grading/queue", "kinds", "kinds/{id}")
