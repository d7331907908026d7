"""From a valid request to a job in the store."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from flask import request

from api.auth import caller
from api.bodies import SMALL_BYTES, size_of, spooled_body
from api.budget import OverBudget, time_budget
from api.problems import Problem
from api.schemas import MAX_WAIT_SECONDS
from api.service import database, service
from core.base.artifacts import ArtifactType
from core.base.errors import Refusal
from core.base.values import Fault, Strict
from core.jobs import steps
from core.jobs.catalogue import KINDS
from core.jobs.kind import AnyKind
from core.jobs.kinds.review import CheckedJob, ReviewParams, Verdict
from core.jobs.requests import review
from linsep import codec
from linsep.codec import Json
from linsep.limits import Limits
from store import admission, artifacts, jobs, queue
from store.admission import IdempotencyKey, NewJob
from store.scheduling import REQUESTS

REVIEW_SECONDS, SECONDS_PER_BYTE = 0.02, 2e-6
"""What the API spends on reviewing a request before it leaves that to a worker."""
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


def new_job(kind: AnyKind, params: Strict) -> NewJob:
    """A job of an offered kind. Raises `Refusal` if it may not run."""
    body = codec.dumps({"kind": kind.name, "params": params.model_dump()}).encode()
    verdict = _reviewed(BytesIO(body), is_batch=False, route=None)
    for fault in verdict.faults:
        raise Refusal(fault.message, fault.field.partition(".")[2])
    return _from_checked(verdict.jobs[0])


def requested_jobs(*, is_batch: bool) -> tuple[list[NewJob], IdempotencyKey | None]:
    """The jobs in the request's body."""
    body, token = spooled_body(service().limits.max_json_mb), _idempotency_token()
    verdict = _reviewed(body, is_batch=is_batch, route=token and request.path)
    if verdict.faults:
        raise Problem.invalid(*verdict.faults)
    key = IdempotencyKey(token, verdict.fingerprint) if token and verdict.fingerprint else None
    return list(map(_from_checked, verdict.jobs)), key


def _reviewed(body: IO[bytes], *, is_batch: bool, route: str | None) -> Verdict:
    """By a worker, under its caps, unless it takes only a moment."""
    asked = ReviewParams(size=size_of(body), is_batch=is_batch, route=route)
    if (verdict := _reviewed_in_a_moment(body, asked)) is None:
        verdict = Verdict(**compute(KINDS["review"], asked, files={"body": body}))
    if verdict.unreadable:
        raise Problem(400, verdict.unreadable)
    return verdict


def _reviewed_in_a_moment(body: IO[bytes], asked: ReviewParams) -> Verdict | None:
    if asked.size <= SMALL_BYTES:
        with suppress(OverBudget), time_budget(REVIEW_SECONDS + SECONDS_PER_BYTE * asked.size):
            return review(body.read(), asked, CallersInputs(service().limits))
    return None


def _from_checked(job: CheckedJob) -> NewJob:
    return NewJob(
        job.kind,
        KINDS[job.kind].version,
        codec.Verbatim(job.params_text),
        job.lane,
        job.seconds,
        name=job.name,
        tags=job.tags,
        fresh=job.fresh,
        reusable=job.fingerprint is not None,
        digest=job.fingerprint,
    )


def idempotency_key(content: Callable[[], Json]) -> IdempotencyKey | None:
    """The request's `Idempotency-Key`, if it has one, bound to this route and content."""
    token = _idempotency_token()
    return IdempotencyKey(token, codec.fingerprint([request.path, content()])) if token else None


def _idempotency_token() -> str | None:
    token = request.headers.get("Idempotency-Key", "")
    if len(token) > MAX_TOKEN_LENGTH or not token.isprintable():
        message = f"should be at most {MAX_TOKEN_LENGTH} printable characters"
        raise Problem.invalid(Fault(field="Idempotency-Key", message=message))
    return token or None


def submit(job: NewJob, key: IdempotencyKey | None = None) -> str:
    job_id = admission.submit(database(), caller().id, job, key, service().limits.max_queued_jobs)
    service().wake(job.lane)
    return job_id


def compute(
    kind: AnyKind,
    params: Strict,
    *,
    files: Mapping[str, IO[bytes]] | None = None,
    patience: float = MAX_WAIT_SECONDS,
) -> Json:
    """Have a worker compute a route's answer, as a hidden job that leaves nothing behind."""
    _, seconds = steps.admit(kind, params, CallersInputs(service().limits))
    job = NewJob(
        kind.name,
        kind.version,
        params.model_dump(),
        "quick" if seconds < steps.QUICK_SECONDS else "bulk",
        seconds,
        lifetime=patience + MAX_WAIT_SECONDS,
        party=REQUESTS,
        files=files or {},
    )
    job_id = submit(job)
    service().waiters.wait_regardless(job_id, patience)
    outcome = jobs.take_hidden(database(), job_id)
    if outcome.status == "succeeded":
        return outcome.result
    if outcome.status != "failed":
        state = "finished" if outcome.status == "running" else "been free to start"
        detail = f"no worker of the {outcome.lane} lane has {state} this in {patience:g} s"
        raise Problem(503, f"{detail}; try again")
    if outcome.error["detail"].startswith(queue.INTERNAL_ERROR):
        raise Problem(500, outcome.error["detail"])
    raise Refusal(outcome.error["detail"], (outcome.error["field"] or "").partition(".")[2])
