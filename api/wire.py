"""JSON in and out through linsep's codec, and the shapes that many routes share."""

import functools
from datetime import UTC, datetime
from itertools import chain
from typing import Annotated, Any

from flask import Request, Response
from flask.json.provider import JSONProvider
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, WithJsonSchema
from werkzeug.exceptions import RequestEntityTooLarge

from api.problems import Problem
from api.service import service
from linsep import codec

MAX_WAIT_SECONDS = 60
MAX_NESTING = 200

# Flask's own alias holds forward references, which flask-openapi cannot resolve.
Answer = Response | dict[str, Any] | tuple[Any, int] | tuple[Any, int, dict[str, str]]


class Codec(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return codec.dumps(obj) + "\n"

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return codec.loads(s)


class JsonRequest(Request):
    parsed_json: dict[str, Any] | None = None

    def _whole_body(self, most_mb: int) -> bytes:
        self.max_content_length = (most_mb << 20) + 1  # a chunked body is cut there, with no error
        if len(sent := super().get_data(cache=False)) > most_mb << 20:
            raise RequestEntityTooLarge
        return sent

    def get_data(self, *_: Any, **__: Any) -> Any:
        return self._whole_body(service().limits.max_body_mb)

    def get_json(self, *_: Any, **__: Any) -> Any:
        """Whatever the Content-Type, since `curl -d` calls everything a form."""
        if self.parsed_json is None:
            sent = self._whole_body(service().limits.max_json_mb)
            try:
                body = codec.loads(sent.decode("utf-8-sig"))
            except ValueError as error:
                raise Problem(400, f"the body is not valid JSON: {error}") from None
            if not isinstance(body, dict):
                raise Problem(400, "the body should be a JSON object")
            if _nests_too_deeply(body):
                raise Problem(400, f"JSON may nest {MAX_NESTING} deep")
            self.parsed_json = body
        return self.parsed_json


def _nests_too_deeply(body: dict[str, Any]) -> bool:
    level: list[Any] = [body]
    for _ in range(MAX_NESTING):
        inner = chain.from_iterable(item.values() if type(item) is dict else item for item in level)
        if not (level := [item for item in inner if type(item) in (dict, list)]):
            return False
    return True


class Flat(BaseModel):
    """A query, a path or a form. Unknown fields are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    @functools.cache  # flask-openapi asks on every request
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:  # type: ignore[override]
        return super().model_json_schema(*args, **kwargs)


class View(BaseModel):
    """An answer. It takes the fields that it names from a row, and leaves the rest."""

    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


Time = Annotated[
    float, PlainSerializer(_iso), WithJsonSchema({"type": "string", "format": "date-time"})
]


class ById(Flat):
    id: str


class Waiting(Flat):
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS)
    """Answer as soon as the work has ended, or after this many seconds."""


class Paging(Flat):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$")
    """The `next_cursor` of the page before."""
    limit: int = Field(100, ge=1, le=1000)
