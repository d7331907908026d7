"""Probes for orchestrators, which need no key, and metrics for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, Literal

import numpy as np
from flask import Response
from flask_openapi import APIBlueprint
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from api.auth import allow
from api.openapi import file_response
from api.problems import Problem
from api.schemas import Body, Reply
from api.service import database, service
from core.jobs.kind import LANES, Lane
from linsep import __version__
from store import broker, disk, statistics, workers
from store.scheduling import REQUESTS
from store.tables import UNFINISHED

blueprint = APIBlueprint("health", __name__, abp_tags=[{"name": "health"}])
QUANTILES = (0.5, 0.9, 0.99)


class Health(Body):
    status: Literal["ok"] = "ok"
    version: str = __version__


class Readiness(Health):
    workers: dict[Lane, int]


class Line(Body):
    lane: Lane
    key_id: str
    key_name: str
    student: str | None
    """Whose grading it is."""
    kind: str
    """Also those that no one submits by name, such as `grade`, `plot` and `upload`."""
    jobs: int
    oldest_seconds: float


class Queue(Body):
    items: list[Line]


@blueprint.get("/healthz", responses={200: Health})
def health() -> Reply:
    """Whether the process answers"""
    return Health().model_dump()


@blueprint.get("/readyz", responses={200: Readiness})
def readiness() -> Reply:
    """Whether the database has room and the broker answers, and how many workers each lane has"""
    with database().read() as connection:
        disk.require_room(connection)
        alive = workers.alive(connection)
    if not broker.is_reachable(service().celery):
        raise Problem(503, "the broker is unavailable; jobs are accepted, and wait for it")
    return Readiness(workers={lane: alive[lane] for lane in LANES}).model_dump()


@blueprint.get("/v1/metrics", responses={200: file_response("text/plain")})
@allow("monitor")
def metrics() -> Reply:
    """Queue depth and age, leases, workers and durations"""
    return Response(generate_latest(_Collector()), content_type=CONTENT_TYPE_LATEST)


@blueprint.get("/v1/queue", responses={200: Queue})
def queue() -> Reply:
    """See whose work is queued or running, the hundred longest lines first"""
    items = [
        Line(
            **line,
            student=None if line["party"] in ("", REQUESTS) else line["party"],
            oldest_seconds=round(line["age"], 3),
        )
        for line in statistics.longest_lines(database())
    ]
    return Queue(items=items).model_dump()


class _Collector:
    """The figures come from SQL, so any API process gives the same."""

    def collect(self) -> Iterator[Metric]:
        now = statistics.gather(database())
        jobs = dict.fromkeys(product(LANES, UNFINISHED), 0)
        jobs |= {(row.lane, row.status): row.jobs for row in now.unfinished}
        yield _gauge("jobs", "Jobs that have not ended.", ["lane", "status"], jobs)
        ages = {row.lane: row.age for row in now.unfinished if row.status == "queued"}
        yield _by_lane("queue_age_seconds", "How long the oldest queued job has waited.", ages)
        grades = {(s,): sum(row.jobs for row in now.grades if row.status == s) for s in UNFINISHED}
        yield _gauge("grades", "Submissions that have no grade yet.", ["status"], grades)
        oldest = {(): max((row.age for row in now.grades), default=0)}
        yield _gauge(
            "grade_queue_age_seconds", "How long the oldest of them has waited.", [], oldest
        )
        yield _by_lane("leases", "Steps that workers hold.", {r.lane: r.held for r in now.leases})
        ages = {row.lane: row.age for row in now.leases}
        yield _by_lane("lease_age_seconds", "How long the oldest step has been held.", ages)
        yield _by_lane("workers", "Living worker processes.", now.workers)
        among = f"Of the last {statistics.RECENT_JOBS} jobs that ran"
        ends = Counter((job.lane, job.status) for job in now.recent)
        yield _gauge("recent_jobs", f"{among}, how they ended.", ["lane", "status"], ends)
        for name, column in (("wait", "waited"), ("run", "ran")):
            # It has no sum or count, which over the recent jobs alone would not be counters.
            summary = Metric(
                f"linsep_job_{name}_seconds", f"{among}, how long they {column}.", "summary"
            )
            for lane, quantile in product(LANES, QUANTILES):
                if seconds := [getattr(job, column) for job in now.recent if job.lane == lane]:
                    labels = {"lane": lane, "quantile": str(quantile)}
                    summary.add_sample(summary.name, labels, float(np.quantile(seconds, quantile)))
            yield summary


def _by_lane(name: str, described: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    return _gauge(name, described, ["lane"], {(lane,): values.get(lane, 0) for lane in LANES})


def _gauge(
    name: str, described: str, labels: list[str], values: Mapping[Any, Any]
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"linsep_{name}", described, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge
