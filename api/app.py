"""The application factory."""

from flask import Response
from flask_openapi import OpenAPI

from api import auth, openapi, problems, routes, wire
from api.service import Service
from core.base.discovery import modules_in
from linsep import __version__
from linsep.settings import Settings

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
    app.json, app.request_class = wire.Codec(app), wire.JsonRequest
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_mb << 20
    app.extensions["linsep"] = Service(settings)
    app.before_request(auth.check_key)
    app.after_request(_confine_browsers)
    problems.register(app)
    for resource in modules_in(routes):
        app.register_api(resource.blueprint)
    openapi.register(app)
    return app


def _confine_browsers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers.setdefault("Cache-Control", "no-store")
    return response
