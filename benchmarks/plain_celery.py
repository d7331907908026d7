"""The peer for `benchmarks.load`: Flask and Celery as their manuals have them, results in SQL."""

import os

from celery import Celery, group
from flask import Flask, request

from core.regions.bounds import central_regions

POLL_SECONDS = 0.002

celery = Celery("plain", broker=os.environ["PEER_BROKER"], backend=os.environ["PEER_BACKEND"])
app = Flask(__name__)


@celery.task(name="bound")
def bound(hyperplanes: int, dimension: int, central: bool) -> dict:
    return {"regions": str(central_regions(hyperplanes, dimension))}


@app.before_request
def pool_connections() -> None:
    """Outside its workers Celery would connect afresh for each poll."""
    celery.backend.session_manager.forked = True


def describe(task) -> dict:
    result = task.get(timeout=60, interval=POLL_SECONDS) if "wait" in request.args else None
    return {"id": task.id, "result": result}


@app.post("/v1/jobs")
def submit() -> dict:
    return describe(bound.delay(**request.json["params"]))


@app.get("/v1/jobs/<task_id>")
def get(task_id: str) -> dict:
    return describe(bound.AsyncResult(task_id))


@app.post("/v1/batches")
def submit_batch() -> dict:
    tasks = group(bound.s(**job["params"]) for job in request.json["jobs"]).delay().results
    tasks[-1].get(timeout=60, interval=10 * POLL_SECONDS)
    return {"jobs": [describe(task) for task in tasks]}
