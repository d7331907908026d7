"""LTI 1.3, as a browser passes through it: login, launch, the framed page and deep linking.

Browsers block cookies in another site's frame, so none is used. The login gives the browser a
secret, whose hash is the nonce. The launch gives the browser that posts it a ticket. Only a browser
with both gets a session, so nobody can be lured into finishing another's launch, or starting it.
"""

import logging
import secrets
from urllib.parse import urlencode

import httpx
from flask import Response, request
from flask_openapi import APIBlueprint

from api import page
from api.auth import LAUNCH_HEADER
from api.lti import id_tokens, pages, registration
from api.lti.pages import AGAIN, TELL_ADMIN, Refused
from api.problems import Problem
from api.schemas import Query, Reply
from api.service import database
from core.base.values import Name, Strict
from core.grading import lti
from core.grading.marking import as_number
from store.admission import fingerprint
from store.errors import Missing
from store.grading import assignments
from store.lti import invitations, launches, platforms, signing
from store.lti.platforms import PlatformRow, Trust

blueprint = APIBlueprint("lti", __name__, doc_ui=False)
log = logging.getLogger(__name__)
_HINTS = ("login_hint", "lti_message_hint")


class Proof(Strict):
    secret: Name
    ticket: Name


class Entering(Strict):
    connect: bool = False
    """An instructor connects the platform's course: to a new one, unless there is a `code`."""
    code: Name | None = None


class Choice(Strict):
    assignment: Name


class Invited(Query):
    secret: str


@blueprint.errorhandler(Refused)
def _show_refusal(error: Refused) -> Response:
    log.info("refused at %s: %r", request.endpoint, error.reason)
    return pages.refusal(error)


@blueprint.get("/lti/jwks")
def public_keys() -> Reply:
    return {"keys": [signing.public_key(database())]}


def _state(platform: PlatformRow, nonce: str) -> str:
    return fingerprint(f"{platform.id} {nonce}")


@blueprint.route("/lti/login", methods=["GET", "POST"])
def login() -> Reply:
    given = request.values
    if not (given.get("iss") and given.get("login_hint")):
        raise Refused("This address is for a learning platform to open.", AGAIN)
    platform = id_tokens.find_platform(given["iss"], given.get("client_id") or None)
    secret = secrets.token_urlsafe(32)
    nonce = fingerprint(secret)
    asked = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": registration.address("launch"),
        "state": _state(platform, nonce),
        "nonce": nonce,
    } | {name: given[name] for name in _HINTS if name in given}
    onward = str(httpx.URL(platform.login_url).copy_merge_params(asked))
    data = {"secret": secret, "nonce": nonce, "onward": onward}
    data["again"] = f"?{urlencode(given.to_dict())}"
    return pages.step("login", "Opening linsep", data)


@blueprint.route("/lti/launch", methods=["GET", "POST"])
def launch() -> Reply:
    if cause := request.form.get("error_description") or request.form.get("error"):
        reason = f"The platform did not sign you in: {cause[:200]}"
        raise Refused(reason, "Sign in to the platform, and open the link again.", 403)
    platform, nonce, claims = id_tokens.verify(request.form.get("id_token", ""))
    if request.form.get("state") != _state(platform, nonce):
        raise Refused("This launch does not answer a login that linsep began.", AGAIN, 403)
    _check_purpose(platform, claims)
    if (ticket := launches.accept(database(), platform.id, nonce, claims)) is None:
        raise Refused("This launch has been used already.", AGAIN, 403)
    data = {"nonce": nonce, "ticket": ticket, "platform": platform.id, "course": claims.title}
    return pages.step("launch", "Opening linsep", data | {"picks": claims.is_deep_linking})


def _check_purpose(platform: PlatformRow, claims: lti.Launch) -> None:
    if (role := claims.person.role) is None:
        reason = "The platform lists you as neither a student nor staff of this course."
        raise Refused(reason, "Ask your instructor to enrol you there.", 403)
    if not (claims.is_deep_linking and (settings := claims.deep_linking)):
        return
    if role == "student":
        raise Refused("Only staff can choose an assignment.", "Go back to your course.", 403)
    if objection := platform.objection(settings.deep_link_return_url):
        raise Refused(f"{objection}.", TELL_ADMIN, 403)
    if "ltiResourceLink" not in settings.accept_types:
        reason = "This place in the platform takes no links to tools."
        raise Refused(reason, "Add linsep as an assignment or an activity instead.")


@blueprint.post("/lti/session")
def begin_session(body: Proof) -> Reply:
    if token := launches.begin(database(), fingerprint(body.secret), body.ticket):
        return {"token": token}
    raise Problem(403, f"This launch was begun in another browser, or has been used. {AGAIN}")


def _session() -> launches.Session:
    if found := launches.session(database(), request.headers.get(LAUNCH_HEADER, "")):
        return found
    raise Problem(401, f"Your session has ended. {AGAIN}")


@blueprint.delete("/lti/session")
def end_session() -> Reply:
    launches.end(database(), request.headers.get(LAUNCH_HEADER, ""))
    return "", 204


@blueprint.post("/lti/entry")
def enter_course(body: Entering) -> Reply:
    """`course_id` is null while the platform's course waits for an instructor to connect it."""
    entry = launches.enter(database(), _session(), connect=body.connect, code=body.code)
    return vars(entry) if entry else {"course_id": None}


@blueprint.post("/lti/choice")
def choose_assignment(body: Choice) -> Reply:
    """The signed answer to a deep-linking request, for the browser to carry to the platform."""
    begun = _session()
    caller = launches.authenticate(database(), request.headers[LAUNCH_HEADER])
    if not (caller and begun.launch.is_deep_linking and (settings := begun.launch.deep_linking)):
        raise Problem(403, "Choose an assignment from inside the platform.")
    found = assignments.get(database(), caller, body.assignment)
    if found.course_id != launches.course_of(database(), begun):
        raise Missing("assignment")
    points, url = as_number(found.outline.max_score), registration.address("launch")
    claims = lti.chosen_link(begun.launch, url, found.id, found.outline.title, points)
    parties = {"iss": begun.platform.client_id, "aud": begun.platform.issuer}
    signed = signing.sign(database(), claims | parties | {"nonce": secrets.token_hex(16)})
    return {"url": settings.deep_link_return_url, "jwt": signed}


@blueprint.get("/embedded")
def embedded_page() -> Reply:
    """The web page, which at this address takes its session from a launch and from nothing else."""
    try:
        pages.open_to(platforms.get(database(), request.args.get("platform", "")).own_origins)
    except Missing:
        raise Refused("This platform is not registered.", TELL_ADMIN, 404) from None
    return page.index()


@blueprint.get("/lti/register/<secret>")
def register_platform(path: Invited) -> Reply:
    if (details := invitations.read(database(), "platform", path.secret)) is None:
        reason = "This registration link is unknown, used or over a week old."
        raise Refused(reason, registration.NEW_LINK, 404)
    pages.open_to((trust := Trust(**details)).origins)
    token = request.args.get("registration_token", "")
    url = request.args.get("openid_configuration")
    if not (url and token.isascii() and token.isprintable()):
        advice = "Paste it into the platform's form for dynamic registration."
        raise Refused("This link is for a learning platform to open.", advice)
    platform = registration.register(path.secret, trust, url, token)
    return pages.step("registered", f"{platform.name} is registered with linsep", {})
