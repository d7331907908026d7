"""The Flask application, set up to read and write JSON through linsep's codec."""

from typing import Any
from urllib.parse import quote

from flask import Response, g, request
from flask.json.provider import JSONProvider
from flask_openapi import OpenAPI
from werkzeug.middleware.proxy_fix import ProxyFix

from api import auth, bodies, openapi, problems, routes
from api.service import Service
from core.base.discovery import modules_in
from linsep import __version__, codec
from linsep.settings import Settings

_INTRODUCTION = (
    "Send a key as `Authorization: Bearer KEY`, or here under **Authorize**. Start with "
    "`POST /v1/jobs?wait=60`, which has an example of every kind of job. Counts and rationals come "
    "back as strings, so that no digit is lost."
)
_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors {framers}; base-uri 'none'; form-action {targets}"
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
    app.json, app.request_class = Codec(app), bodies.BoundedRequest
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_mb << 20
    app.extensions["linsep"] = Service(settings)
    app.before_request(auth.check_key)
    app.before_request(bodies.hold_thread)
    app.after_request(_prefix_location)
    app.after_request(_confine_browsers)
    problems.register(app)
    for resource in modules_in(routes):
        app.register_api(resource.blueprint)
    openapi.register(app)
    # A false X-Forwarded-Prefix or -Proto misleads only the client that sends it, so any may.
    proxied = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_prefix=1)
    app.wsgi_app = bodies.releasing(proxied)  # type: ignore[method-assign,assignment]
    return app


class Codec(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return codec.dumps(obj) + "\n"

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return codec.loads(s)


def _prefix_location(response: Response) -> Response:
    """Views give their own paths, which a proxy may have put under a prefix."""
    if (response.location or "").startswith("/v1/"):
        response.location = quote(request.script_root) + response.location
    return response


def _confine_browsers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    platform = g.get("platform_origins", [])  # only the pages of a launch have any
    sources = {
        "framers": " ".join(platform or ["'none'"]),
        "targets": " ".join(["'self'", *platform]),
    }
    response.headers.setdefault("Content-Security-Policy", _POLICY.format(**sources))
    response.headers.setdefault("Cache-Control", "no-store")
    return response
