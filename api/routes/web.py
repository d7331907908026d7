"""The web page, which is static and calls `/v1`, and its sign-in."""

from flask import Response, current_app, request
from flask_openapi import APIBlueprint

from api import auth
from api.problems import Problem
from api.service import database
from api.wire import Answer
from core.base.values import Name, Strict
from store import keys, sessions

blueprint = APIBlueprint("web", __name__, doc_ui=False)


class SignIn(Strict):
    key: Name | None = None
    link: Name | None = None


@blueprint.get("/")
def page() -> Answer:
    return current_app.send_static_file("index.html")


@blueprint.post("/session")
def sign_in(body: SignIn) -> Answer:
    """Another site cannot send the guard's header, and so cannot sign a visitor in either."""
    if len(guard := request.headers.get(auth.GUARD_HEADER, "")) < 16:
        raise Problem(403, f"send a random {auth.GUARD_HEADER} of at least 16 characters")
    if body.link:
        token = sessions.begin_with_link(database(), body.link, guard)
        if token is None:
            raise Problem(401, "this link has been used or has expired; sign in with a key")
    elif body.key and (owner := keys.authenticate(database(), body.key.strip())):
        token = sessions.begin_with_key(database(), owner.id, guard)
    else:
        raise Problem(401, "this key is unknown or has been revoked")
    response = Response(status=204)
    # Behind a proxy, only the browser knows that the page came over TLS.
    secure = request.is_secure or (request.origin or "").startswith("https:")
    response.set_cookie(auth.cookie_name(), token, httponly=True, samesite="Strict", secure=secure)
    return response


@blueprint.get("/session")
def who_is_signed_in() -> Answer:
    caller = auth.session_caller(guarded=True)
    return {"name": caller and caller.name, "role": caller and caller.role}


@blueprint.delete("/session")
def sign_out() -> Answer:
    response = Response(status=204)
    if auth.session_caller(guarded=True):
        sessions.end(database(), request.cookies[auth.cookie_name()])
        response.delete_cookie(auth.cookie_name())
    return response
