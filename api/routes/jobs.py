"""`/v1/jobs` and `/v1/batches`."""

import time
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from flask import request
from flask_openapi import APIBlueprint

from api import examples
from api.auth import RUNS_JOBS, allow, allow_examples, caller
from api.dispatch import IDEMPOTENCY_HEADER, requested_jobs, submit
from api.openapi import json_body
from api.schemas import OFFERED, Batch, ById, Job, JobList, Paging, Reply, Waiting
from api.service import database, service
from core.base.values import Name, Strict
from core.jobs.requests import ManyJobs, OneJob
from linsep.codec import Verbatim
from store import admission, jobs
from store.tables import UNFINISHED, Status

blueprint = APIBlueprint("jobs", __name__, url_prefix="/v1", abp_tags=[{"name": "jobs"}])

_EXAMPLES = {
    f"{kind.name}: {title}": {"kind": kind.name, "params": params}
    for kind in OFFERED
    for title, params in kind.examples.items()
}
_BATCH_EXAMPLE = {"jobs": list(_EXAMPLES.values())[:3]}


class JobFilters(Paging):
    status: list[Status] = []
    """Any of these."""
    kind: list[Name] = []
    """Any of these."""
    tag: list[Name] = []
    """All of these."""
    name: Name | None = None
    """A part of the name. The case of the letters A to Z is ignored."""
    batch: Name | None = None
    created_after: datetime | None = None
    """UTC unless it names an offset."""
    created_before: datetime | None = None


class JobChange(Strict):
    name: Name | None
    """Null takes the name away."""


@blueprint.post(
    "/jobs",
    responses={200: Job, 202: Job},
    request_body=json_body(OneJob, _EXAMPLES),
    openapi_extensions={"x-headers": [IDEMPOTENCY_HEADER]},
)
@allow_examples
def submit_job(query: Waiting) -> Reply:
    """Submit a job

    The answer is 200 if the job ended within `wait` seconds, and otherwise 202.
    """
    if is_student := caller().role == "student":
        examples.check_size(request.content_length)
    (new,), key = requested_jobs(is_batch=False)
    if is_student:
        examples.check_job(caller(), new)
    job_id = submit(new, key)
    service().waiters.wait(job_id, query.wait)
    job = _job(job_id)
    is_answer = query.wait > 0 and job["status"] not in UNFINISHED
    return job, 200 if is_answer else 202, {"Location": f"/v1/jobs/{job_id}"}


@blueprint.get("/jobs", responses={200: JobList})
@allow_examples
def list_jobs(query: JobFilters) -> Reply:
    """List jobs, newest first and without their results"""
    page = jobs.page(
        database(),
        caller(),
        query.cursor,
        query.limit,
        statuses=query.status,
        kinds=query.kind,
        tags=query.tag,
        name=query.name,
        batch_id=query.batch,
        created_after=_seconds(query.created_after),
        created_before=_seconds(query.created_before),
    )
    return JobList(**vars(page)).model_dump()


@blueprint.get("/jobs/<id>", responses={200: Job})
@allow_examples
def get_job(path: ById, query: Waiting) -> Reply:
    """Get a job"""
    job = _job(path.id)
    if query.wait and job["status"] in UNFINISHED:
        service().waiters.wait(path.id, query.wait)
        return _job(path.id)
    return job


@blueprint.post("/jobs/<id>/cancel", responses={200: Job})
@allow_examples
def cancel_job(path: ById) -> Reply:
    """Cancel a job, keeping its finished shards"""
    jobs.cancel(database(), caller(), path.id)
    return _job(path.id)


@blueprint.patch("/jobs/<id>", responses={200: Job})
@allow(*RUNS_JOBS)
def rename_job(path: ById, body: JobChange) -> Reply:
    """Rename a job"""
    jobs.rename(database(), caller(), path.id, body.name)
    return _job(path.id)


@blueprint.post("/jobs/<id>/retry", responses={200: Job})
@allow(*RUNS_JOBS)
def retry_job(path: ById) -> Reply:
    """Resume a failed or cancelled job"""
    jobs.retry(database(), caller(), path.id)
    job = _job(path.id)
    service().wake(job["lane"])
    return job


@blueprint.delete("/jobs/<id>", responses={204: None})
@allow(*RUNS_JOBS)
def delete_job(path: ById) -> Reply:
    """Delete a job that has ended

    A model that it trained stays.
    """
    jobs.remove(database(), caller(), path.id)
    return "", 204


@blueprint.post(
    "/batches",
    responses={200: Batch, 202: Batch},
    request_body=json_body(ManyJobs, {"Several jobs": _BATCH_EXAMPLE}),
    openapi_extensions={"x-headers": [IDEMPOTENCY_HEADER]},
)
@allow(*RUNS_JOBS)
def submit_batch(query: Waiting) -> Reply:
    """Submit several jobs, all or none"""
    (new, key), most = requested_jobs(is_batch=True), service().limits.max_queued_jobs
    batch_id = admission.submit_batch(database(), caller().id, new, key, most)
    for lane in {job.lane for job in new}:
        service().wake(lane)
    batch = _batch(batch_id, query.wait)
    is_answer = query.wait > 0 and batch["finished"]
    return batch, 200 if is_answer else 202, {"Location": f"/v1/batches/{batch_id}"}


@blueprint.get("/batches/<id>", responses={200: Batch})
@allow(*RUNS_JOBS)
def get_batch(path: ById, query: Waiting) -> Reply:
    """Get a batch with all its jobs"""
    return _batch(path.id, query.wait)


def _job(job_id: str) -> dict[str, Any]:
    return _shown(jobs.get_verbatim(database(), caller(), job_id))


def _shown(job: dict[str, Any]) -> dict[str, Any]:
    texts = {part: job[part] and Verbatim(job[part]) for part in ("params", "result")}
    return Job.model_validate(job | dict.fromkeys(texts)).model_dump() | texts


def _batch(batch_id: str, wait: float) -> dict[str, Any]:
    deadline = time.monotonic() + wait
    while wait and (job_id := jobs.last_unfinished(database(), caller(), batch_id)):
        if not service().waiters.wait(job_id, deadline - time.monotonic()):
            break
    members = [_shown(job) for job in jobs.of_batch(database(), caller(), batch_id)]
    counts = Counter(job["status"] for job in members)
    finished = counts.keys().isdisjoint(UNFINISHED)
    return {"id": batch_id, "finished": finished, "counts": counts, "jobs": members}


def _seconds(moment: datetime | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None
