"""The Flask application, set up to read and write JSON through linsep's codec."""

from itertools import chain
from typing import Any

from flask import Request, Response
from flask.json.provider import JSONProvider
from flask_openapi import OpenAPI
from werkzeug.exceptions import RequestEntityTooLarge

from api import auth, openapi, problems, routes
from api.problems import Problem
from api.service import Service, service
from core.base.discovery import modules_in
from linsep import __version__, codec
from linsep.settings import Settings

MAX_NESTING = 200
_INTRODUCTION = (
    "Send a key as `Authorization: Bearer KEY`, or here under **Authorize**. Start with "
    "`POST /v1/jobs?wait=60`, which has an example of every kind of job. Counts and rationals come "
    "back as strings, so that no digit is lost."
)
_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)


def create_app(settings: Settings) -> OpenAPI:
    app = OpenAPI(
        __name__,
        info={"title": "linsep", "version": __version__, "description": _INTRODUCTION},
        security_schemes={"key": {"type": "http", "scheme": "bearer"}},
        validation_error_model=problems.ProblemDocument,
        validation_error_callback=problems.refuse_invalid,
        doc_ui=False,
    )
    app.json, app.request_class = Codec(app), JsonRequest
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_mb << 20
    app.extensions["linsep"] = Service(settings)
    app.before_request(auth.check_key)
    app.after_request(_confine_browsers)
    problems.register(app)
    for resource in modules_in(routes):
        app.register_api(resource.blueprint)
    openapi.register(app)
    return app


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


def _confine_browsers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers.setdefault("Cache-Control", "no-store")
    return response
