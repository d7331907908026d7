"""The shapes of the requests and responses that several routes share, above all those of jobs."""

import functools
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Union

from flask import Response
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    WithJsonSchema,
)
from pydantic_core import core_schema

from core.jobs.catalogue import offered
from core.jobs.kind import Lane
from store.tables import Status

MAX_WAIT_SECONDS = 60
OFFERED = offered()

# Flask's own alias holds forward references, which flask-openapi cannot resolve.
Reply = Response | dict[str, Any] | tuple[Any, int] | tuple[Any, int, dict[str, str]]


class Query(BaseModel):
    """A query, a path or a form. Unknown fields are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    @functools.cache  # flask-openapi asks on every request
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:  # type: ignore[override]
        return super().model_json_schema(*args, **kwargs)


class Body(BaseModel):
    """A response's body. It takes the fields that it names from a row, and leaves the rest."""

    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


Time = Annotated[
    float, PlainSerializer(_iso), WithJsonSchema({"type": "string", "format": "date-time"})
]


class ById(Query):
    id: str


class Waiting(Query):
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS)
    """Answer as soon as the work has ended, or after this many seconds."""


class Paging(Query):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$")
    """The `next_cursor` of the page before."""
    limit: int = Field(100, ge=1, le=1000)


if TYPE_CHECKING:
    AnyResult = Any
else:
    _results = Union[*(result for kind in OFFERED for result in kind.results), None]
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


class JobError(Body):
    detail: str
    field: str | None


class JobBrief(Body):
    id: str
    name: str | None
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


class JobList(Body):
    items: list[JobBrief]
    next_cursor: str | None


class Batch(Body):
    id: str
    finished: bool
    counts: dict[Status, int]
    jobs: list[Job]
    """In the order submitted."""
