"""Jobs on the wire. The request's shape derives from the catalogue."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Union

from pydantic import Field, GetPydanticSchema, RootModel, create_model
from pydantic_core import core_schema

from api.wire import Time, View
from core.base.values import Name, Strict
from core.jobs.catalogue import offered
from core.jobs.kind import AnyKind, Lane
from store.tables import Status

MAX_BATCH = 1000
OFFERED = offered()


class JobRequest(Strict):
    kind: str
    params: Strict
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
    AnyResult = Any
else:
    _requests = Union[*map(_request_for, OFFERED)]
    _results = Union[*(result for kind in OFFERED for result in kind.results), None]
    AnyRequest = Annotated[_requests, Field(discriminator="kind")]
    # Stored results are passed on as they are; the union only describes them.
    AnyResult = Annotated[
        Any,
        GetPydanticSchema(
            lambda _, schema_of: core_schema.json_or_python_schema(
                schema_of(_results),
                core_schema.any_schema(),
                serialization=core_schema.simple_ser_schema("any"),
            )
        ),
    ]


class OneJob(RootModel[AnyRequest]):
    """A job to run."""


class ManyJobs(Strict):
    jobs: list[AnyRequest] = Field(min_length=1, max_length=MAX_BATCH)


class JobError(View):
    detail: str
    field: str | None


class JobBrief(View):
    id: str
    kind: str
    params: dict[str, Any] | None
    """With defaults filled in. Lists leave out parameters that are very long."""
    status: Status
    progress: float
    seconds_left: float | None
    """An estimate, while the job runs."""
    queued_because: str | None
    error: JobError | None
    reused: bool
    """The result is that of an earlier job with the same parameters."""
    tags: list[str]
    batch_id: str | None
    lane: Lane
    core_seconds: float
    """Processor time spent on its finished steps."""
    created_at: Time
    started_at: Time | None
    finished_at: Time | None


class Job(JobBrief):
    result: AnyResult


class JobList(View):
    items: list[JobBrief]
    next_cursor: str | None


class Batch(View):
    id: str
    finished: bool
    counts: dict[Status, int]
    jobs: list[Job]
    """In the order submitted."""
