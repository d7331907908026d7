"""Who is calling, what their role allows, and which student they may act for."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from flask import current_app, g, request

from api.problems import Problem
from api.service import database, service
from core.grading.assignment import student_name
from store import keys, sessions
from store.admission import fingerprint
from store.errors import Missing
from store.tables import Role

ViewFunction = TypeVar("ViewFunction", bound=Callable[..., Any])
RUNS_JOBS: tuple[Role, ...] = ("instructor", "user")
IN_COURSE: tuple[Role, ...] = ("instructor", "grader", "student")
CSRF_HEADER = "X-CSRF-Token"


def allow(*roles: Role) -> Callable[[ViewFunction], ViewFunction]:
    """Open a `/v1` view to these roles. Without this, it is for admins alone."""

    def mark(view: ViewFunction) -> ViewFunction:
        vars(view)["roles"] = roles
        return view

    return mark


def caller() -> keys.Caller:
    return cast(keys.Caller, g.caller)


def check_key() -> None:
    """Runs before a request's body is read."""
    if not request.path.startswith("/v1"):
        return
    g.caller = _identify()
    if wait := service().rate_limiter.charge(caller().id):
        most = service().limits.max_requests_per_minute
        detail = f"a key may make {most} requests a minute (LINSEP_MAX_REQUESTS_PER_MINUTE)"
        raise Problem(429, detail, retry_after=wait)
    if request.endpoint is not None:
        roles = getattr(current_app.view_functions[request.endpoint], "roles", ())
        if caller().role not in ("admin", *roles):
            raise Problem(403, f"a key with the role {caller().role} may not do this")
    if "\0" in request.path:
        raise Missing("thing")


def cookie_name() -> str:
    """Browsers share cookies between ports, where other services may run."""
    return f"linsep-{fingerprint(request.host)[:8]}"


def session_caller(*, check_csrf: bool) -> keys.Caller | None:
    if not (token := request.cookies.get(cookie_name())):
        return None
    csrf_token = request.headers.get(CSRF_HEADER, "") if check_csrf else None
    return sessions.authenticate(database(), token, csrf_token)


def _identify() -> keys.Caller:
    if (header := request.headers.get("Authorization")) is None and (
        signed_in := session_caller(check_csrf=request.method not in ("GET", "HEAD"))
    ):
        return signed_in
    scheme, _, secret = (header or "").partition(" ")
    if scheme.lower() != "bearer":
        raise Problem(401, "send your key in the header `Authorization: Bearer KEY`, or sign in")
    if found := keys.authenticate(database(), secret.strip()):
        return found
    raise Problem(401, "this key is unknown or has been revoked")


def acting_for(named: str | None) -> str | None:
    if caller().role != "student":
        return named and student_name(named)
    own = student_name(caller().name)
    if named and student_name(named) != own:
        raise Problem(403, f"this key reaches only the work of {own!r}")
    return own
