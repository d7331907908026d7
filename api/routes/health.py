"""Probes for orchestrators. They need no key."""

from typing import Literal

from flask_openapi import APIBlueprint

from api.problems import Problem
from api.service import database, service
from api.wire import Answer, View
from core.jobs.kind import LANES, Lane
from linsep import __version__
from store import broker, workers

blueprint = APIBlueprint("health", __name__, abp_tags=[{"name": "health"}])


class Health(View):
    status: Literal["ok"] = "ok"
    version: str = __version__


class Readiness(Health):
    workers: dict[Lane, int]


@blueprint.get("/healthz", responses={200: Health})
def health() -> Answer:
    """Whether the process answers"""
    return Health().model_dump()


@blueprint.get("/readyz", responses={200: Readiness})
def readiness() -> Answer:
    """Whether the database and the broker answer, and how many workers each lane has"""
    with database().read() as connection:
        alive = workers.alive(connection)
    if not broker.is_reachable(service().celery):
        raise Problem(503, "the broker is unavailable; jobs are accepted, and wait for it")
    return Readiness(workers={lane: alive[lane] for lane in LANES}).model_dump()
