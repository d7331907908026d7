"""From a valid request to a job in the store."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from flask import request

from api.auth import caller
from api.problems import Problem
from api.schemas import MAX_WAIT_SECONDS, JobRequest
from api.service import database, service
from core.base.artifacts import ArtifactType
from core.base.errors import Refusal
from core.base.values import Fault, Strict
from core.jobs import steps
from core.jobs.catalogue import KINDS
from core.jobs.kind import AnyKind
from linsep.codec import Json
from linsep.limits import Limits
from store import admission, artifacts, jobs

MAX_TOKEN_LENGTH = 255
IDEMPOTENCY_HEADER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeating a request with the same value gives what it made the first time.",
    "schema": {"type": "string", "maxLength": MAX_TOKEN_LENGTH},
}


@dataclass(frozen=True)
class CallersInputs:
    limits: Limits

    def summary(self, artifact_type: ArtifactType, artifact_id: str) -> dict[str, Json] | None:
        return artifacts.summary(database(), caller(), artifact_type, artifact_id)


def new_job(kind: AnyKind, params: Strict) -> admission.NewJob:
    """Raises `Refusal` if the job may not run."""
    lane, seconds = steps.admit(kind, params, CallersInputs(service().limits))
    return admission.NewJob(kind.name, kind.version, params.model_dump(), lane, seconds)


def requested_job(asked: JobRequest, prefix: str = "") -> admission.NewJob:
    kind = KINDS[asked.kind]
    try:
        job = new_job(kind, asked.params)
    except Refusal as refusal:
        raise Problem.invalid(Fault(field=prefix + refusal.path, message=refusal.message)) from None
    return replace(job, tags=asked.tags, fresh=asked.fresh, reusable=kind.reusable(asked.params))


def idempotency_key(content: Callable[[], Json]) -> admission.IdempotencyKey | None:
    """The request's `Idempotency-Key`, if it has one, bound to this route and content."""
    if not (token := request.headers.get("Idempotency-Key")):
        return None
    if len(token) > MAX_TOKEN_LENGTH or not token.isprintable():
        message = f"should be at most {MAX_TOKEN_LENGTH} printable characters"
        raise Problem.invalid(Fault(field="Idempotency-Key", message=message))
    return admission.IdempotencyKey(token, admission.fingerprint([request.path, content()]))


def submit(job: admission.NewJob, key: admission.IdempotencyKey | None = None) -> str:
    job_id = admission.submit(database(), caller().id, job, key, service().limits.max_queued_jobs)
    service().wake(job.lane)
    return job_id


def compute(kind: AnyKind, params: Strict) -> Json:
    """Have a worker compute a route's answer, as a hidden job that leaves nothing behind."""
    job = replace(new_job(kind, params), lifetime=2 * MAX_WAIT_SECONDS)
    job_id = submit(job)
    service().waiters.wait(job_id, MAX_WAIT_SECONDS)
    outcome = jobs.take_hidden(database(), job_id)
    if outcome.status == "succeeded":
        return outcome.result
    if outcome.status != "failed":
        raise Problem(503, f"no worker of the {job.lane} lane answered in time; try again")
    if outcome.error["field"] is None:
        raise Problem(500, outcome.error["detail"])
    raise Refusal(outcome.error["detail"], outcome.error["field"].partition(".")[2])
