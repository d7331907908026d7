"""Every error as an RFC 9457 problem document."""

import errno
import logging
from collections.abc import Sequence
from http import HTTPStatus
from typing import NoReturn

from flask import Flask, Response, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from api.service import service
from core.base.errors import Refusal
from core.base.values import Fault, Output, faults_of
from linsep import codec
from store.database import UNAVAILABLE
from store.disk import DiskFull
from store.errors import Conflict, Missing, QueueFull

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 2
log = logging.getLogger(__name__)


class ProblemDocument(Output):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault] = []
    """The fields at fault, and how to mend each."""


class Problem(Exception):
    def __init__(
        self,
        status: int,
        detail: str,
        faults: Sequence[Fault] = (),
        retry_after: int = RETRY_SECONDS,
    ) -> None:
        super().__init__(detail)
        self.status, self.detail, self.faults = status, detail, faults
        self.retry_after = retry_after

    @classmethod
    def invalid(cls, *faults: Fault) -> "Problem":
        return cls(422, "; ".join(map(str, faults)), faults)

    def response(self) -> Response:
        title = HTTPStatus(self.status).phrase
        document = ProblemDocument(
            title=title, status=self.status, detail=self.detail, errors=list(self.faults)
        )
        response = Response(codec.dumps(document.model_dump()), self.status, mimetype=MEDIA_TYPE)
        if self.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if self.status in (429, 503):
            response.headers["Retry-After"] = str(self.retry_after)
        return response


def refuse_invalid(error: ValidationError) -> NoReturn:
    """For flask-openapi, which validates queries, forms and bodies."""
    raise Problem.invalid(*faults_of(error, request.parsed_json))  # type: ignore[attr-defined]


def register(app: Flask) -> None:
    app.register_error_handler(Exception, _respond)


def _respond(error: Exception) -> Response:
    response = _as_problem(error).response()
    if methods := getattr(error, "valid_methods", None):
        response.headers["Allow"] = ", ".join(methods)
    return response


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, Refusal):
        return Problem.invalid(Fault(field=error.field, message=error.message))
    if isinstance(error, Missing | Conflict):
        return Problem(404 if isinstance(error, Missing) else 409, str(error))
    if isinstance(error, QueueFull):
        return Problem(429, str(error))
    if isinstance(error, RequestEntityTooLarge):
        limits = service().limits
        return Problem(
            413,
            f"JSON may have {limits.max_json_mb} MB (LINSEP_MAX_JSON_MB), and an upload "
            f"{limits.max_body_mb} MB (LINSEP_MAX_BODY_MB)",
        )
    if isinstance(error, HTTPException):
        return Problem(error.code or 500, error.description or error.name)
    if isinstance(error, DiskFull):
        log.warning("%s", error)
        return Problem(503, str(error))
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        log.warning("the folder for temporary files is full")
        return Problem(503, "the API's disk has no room for this request; try again later")
    if isinstance(error, UNAVAILABLE):
        log.warning("the database is unavailable: %s", error)
        return Problem(503, "the database is unavailable; try again shortly")
    log.error("%s %r failed", request.method, request.path, exc_info=error)
    return Problem(500, "linsep met an internal error; its log has more")
