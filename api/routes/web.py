"""The web page, which is static and calls `/v1`, and its sign-in."""

from flask import Response, request
from flask_openapi import APIBlueprint

from api import auth, page
from api.problems import Problem
from api.schemas import Reply
from api.service import database
from core.base.values import Name, Strict
from store import keys, sessions
from store.grading import examples

blueprint = APIBlueprint("web", __name__, doc_ui=False)
_TOLD = ("id", "name", "role", "student_id")


class SignIn(Strict):
    key: Name | None = None
    link: Name | None = None


@blueprint.get("/")
def index() -> Reply:
    return page.index()


blueprint.add_url_rule("/static-<asked_version>/<path:name>", view_func=page.file)


@blueprint.post("/session")
def sign_in(body: SignIn) -> Reply:
    """Another site cannot send the CSRF header, and so cannot sign a visitor in either."""
    if len(csrf_token := request.headers.get(auth.CSRF_HEADER, "")) < 16:
        raise Problem(403, f"send a random {auth.CSRF_HEADER} of at least 16 characters")
    if body.link:
        token = sessions.begin_with_link(database(), body.link, csrf_token)
        if token is None:
            raise Problem(401, "this link has been used or has expired; sign in with a key")
    elif body.key and (owner := keys.authenticate(database(), body.key.strip())):
        token = sessions.begin_with_key(database(), owner.id, csrf_token)
    else:
        raise Problem(401, "this key is unknown or has been revoked")
    response = Response(status=204)
    # Behind a proxy, only the browser knows that the page came over TLS.
    secure = request.is_secure or (request.origin or "").startswith("https:")
    response.set_cookie(auth.cookie_name(), token, httponly=True, samesite="Strict", secure=secure)
    return response


@blueprint.get("/session")
def who_is_signed_in() -> Reply:
    caller = auth.session_caller(check_csrf=True)
    is_student = caller and caller.role == "student"
    runs_examples = bool(caller and is_student and not examples.why_not(database(), caller))
    told = {field: caller and getattr(caller, field) for field in _TOLD}
    return told | {"runs_examples": runs_examples}


@blueprint.delete("/session")
def sign_out() -> Reply:
    response = Response(status=204)
    if auth.session_caller(check_csrf=True):
        sessions.end(database(), request.cookies[auth.cookie_name()])
        response.delete_cookie(auth.cookie_name())
    elif auth.session_caller(check_csrf=False):
        raise Problem(403, f"send the {auth.CSRF_HEADER} with which this session began")
    return response
