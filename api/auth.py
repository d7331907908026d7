"""Who is calling, what their role allows, and which student they may act for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from flask import current_app, g, request

from api import examples
from api.problems import Problem
from api.service import database, service
from store import keys, sessions
from store.admission import fingerprint
from store.errors import Missing
from store.grading import students
from store.grading.assignments import AssignmentRow
from store.keys import KeyRole
from store.lti import launches

ViewFunction = TypeVar("ViewFunction", bound=Callable[..., Any])
RUNS_JOBS: tuple[KeyRole, ...] = ("instructor", "user")
STAFF: tuple[KeyRole, ...] = ("instructor", "assistant")
IN_COURSE: tuple[KeyRole, ...] = (*STAFF, "grader", "student")
CSRF_HEADER = "X-CSRF-Token"
LAUNCH_HEADER = "X-Launch-Token"
"""Holds the session of a page that a learning platform has opened, in place of the cookie."""


def allow(*roles: KeyRole) -> Callable[[ViewFunction], ViewFunction]:
    """Open a `/v1` view to these roles. Without this, it is for admins alone."""

    def mark(view: ViewFunction) -> ViewFunction:
        vars(view)["roles"] = roles
        return view

    return mark


def allow_examples(view: ViewFunction) -> ViewFunction:
    """Open a view to those who run jobs, and to a student who may run the lectures' examples."""
    vars(view)["serves_examples"] = True
    return allow(*RUNS_JOBS)(view)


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
        view = current_app.view_functions[request.endpoint]
        if caller().role == "student" and getattr(view, "serves_examples", False):
            examples.require_allowed(caller())
        elif caller().role not in ("admin", *getattr(view, "roles", ())):
            raise Problem(403, f"a key with the role {caller().role} may not do this")
    if "\0" in request.path:
        raise Missing("thing")


def cookie_name() -> str:
    """Browsers share cookies between ports, where other services may run."""
    return f"linsep-{fingerprint(request.host)[:8]}"


def session_caller(*, check_csrf: bool) -> keys.Caller | None:
    if (token := request.headers.get(LAUNCH_HEADER)) is not None:
        return launches.authenticate(database(), token)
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


def is_staff() -> bool:
    return caller().role in ("admin", *STAFF)


def acting_for(found: AssignmentRow, named: str | None) -> str | None:
    """A name of the student whom the request is about. A student's key has only its own."""
    if (own := caller().student_id) is None:
        return named
    if named:
        with database().read() as connection:
            student = students.matching(connection, found.course, [named]).get(named)
        if student is None or student.id != own:
            raise Problem(403, f"this key reaches only the work of {caller().name!r}")
    return own


@contextmanager
def as_course(course_id: str) -> Iterator[None]:
    """Jobs that are started inside belong to the course, and may read its hidden test sets."""
    person = caller()
    with database().read() as connection:
        g.caller = keys.caller_of(connection, course_id)
    try:
        yield
    finally:
        g.caller = person
