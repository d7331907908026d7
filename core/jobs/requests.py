"""A request for one job or for a batch, and its review: the same in the API and in a worker."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Union

from pydantic import Field, RootModel, ValidationError, create_model

from core.base.context import Inputs
from core.base.documents import read_body
from core.base.errors import Refusal
from core.base.values import Fault, Name, Strict, faults_of
from core.exact.reader import digits_limited
from core.jobs import steps
from core.jobs.catalogue import KINDS, offered
from core.jobs.kind import AnyKind
from core.jobs.kinds.review import CheckedJob, ReviewParams, Verdict
from linsep import codec

MAX_BATCH = 1000
SPARE_DIGITS, DIGITS_PER_BYTE = 1_000_000, 4
"""What a request's long numbers may come to, when they are written out in full."""


class JobRequest(Strict):
    kind: str
    params: Strict
    # Left out of a dump while unset, so that a request repeated across an upgrade is recognised.
    name: Name | None = Field(None, exclude_if=lambda name: name is None)
    """What to call the job in lists."""
    tags: list[Name] = Field([], max_length=20)
    """Labels to find the job by."""
    fresh: bool = False
    """Compute it even if the same enumeration has been finished before."""


def _request_for(kind: AnyKind) -> type[JobRequest]:
    fields: dict[str, Any] = {"kind": Literal[kind.name], "params": kind.params}
    name = f"{type(kind).__name__}Job"
    return create_model(name, __base__=JobRequest, __doc__=kind.__doc__, **fields)


if TYPE_CHECKING:
    AnyRequest = JobRequest
else:
    AnyRequest = Annotated[Union[*map(_request_for, offered())], Field(discriminator="kind")]


class OneJob(RootModel[AnyRequest]):
    """A job to run."""


class ManyJobs(Strict):
    jobs: list[AnyRequest] = Field(min_length=1, max_length=MAX_BATCH)


def review(body: bytes, params: ReviewParams, inputs: Inputs) -> Verdict:
    try:
        sent = read_body(body)
    except Refusal as refusal:
        return Verdict(unreadable=refusal.message)
    jobs, field = [], "jobs" if params.is_batch else "params"
    try:
        with digits_limited(SPARE_DIGITS + DIGITS_PER_BYTE * len(body)):
            asked = (
                ManyJobs.model_validate(sent) if params.is_batch else OneJob.model_validate(sent)
            )
    except ValidationError as error:
        return Verdict(faults=faults_of(error, sent))
    except Refusal as refusal:
        return Verdict(faults=[Fault(field=field, message=refusal.message)])
    for index, job in enumerate(asked.jobs if isinstance(asked, ManyJobs) else [asked.root]):
        try:
            jobs.append(_checked(job, inputs))
        except Refusal as refusal:
            field = f"jobs[{index}].{refusal.path}" if params.is_batch else refusal.path
            return Verdict(faults=[Fault(field=field, message=refusal.message)])
    fingerprint = params.route and codec.fingerprint([params.route, asked.model_dump()])
    return Verdict(jobs=jobs, fingerprint=fingerprint)


def _checked(job: JobRequest, inputs: Inputs) -> CheckedJob:
    kind = KINDS[job.kind]
    lane, seconds = steps.admit(kind, job.params, inputs)
    params = job.params.model_dump()
    is_reusable = kind.reusable(job.params)
    return CheckedJob(
        kind=kind.name,
        params_text=codec.dumps(params),
        lane=lane,
        seconds=seconds,
        name=job.name,
        tags=job.tags,
        fresh=job.fresh,
        fingerprint=codec.fingerprint([kind.name, kind.version, params]) if is_reusable else None,
    )
