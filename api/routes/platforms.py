"""`/v1/platforms`: the learning platforms that may launch linsep. For admins."""

from typing import Any

from flask_openapi import APIBlueprint
from pydantic import Field

from api.lti import registration
from api.openapi import json_body
from api.schemas import Body, ById, Paging, Reply, Time
from api.service import database
from core.grading.lti import Identifier
from store.lti import invitations, platforms, signing
from store.lti.platforms import Origin, Registration, Trust

blueprint = APIBlueprint("platforms", __name__, url_prefix="/v1", abp_tags=[{"name": "platforms"}])

_MOODLE = {
    "name": "Moodle",
    "issuer": "https://moodle.example.edu",
    "client_id": "Xk3p9TqLm2",
    "login_url": "https://moodle.example.edu/mod/lti/auth.php",
    "token_url": "https://moodle.example.edu/mod/lti/token.php",
    "keys_url": "https://moodle.example.edu/mod/lti/certs.php",
}
_INVITED = {"name": "Moodle", "origins": ["https://moodle.example.edu"]}


class PlatformInvitationRequest(Trust):
    origins: list[Origin] = Field(min_length=1, max_length=20)
    """Every address of the platform. The registration calls no other."""


class PlatformInvitation(Body):
    url: str
    """For the platform's admin to paste in. It works once."""
    expires_at: Time


class Platform(Body):
    id: str
    name: str
    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str
    deployment_ids: list[str]
    audience: str | None
    origins: list[str]
    match_by: list[Identifier]
    created_at: Time


class PlatformList(Body):
    items: list[Platform]
    next_cursor: str | None


class Tool(Body):
    login_url: str
    launch_url: str
    """Also the redirect address, and the one for deep linking."""
    keys_url: str
    key_id: str
    key_created_at: Time
    canvas: dict[str, Any]
    """The JSON of a developer key."""


@blueprint.post(
    "/platforms",
    responses={201: Platform},
    request_body=json_body(Registration, {"Moodle": _MOODLE}),
)
def register_platform(body: Registration) -> Reply:
    """Register a platform by its details"""
    with database().write() as connection:
        return Platform(**dict(platforms.add(connection, body))).model_dump(), 201


@blueprint.get("/platforms", responses={200: PlatformList})
def list_platforms(query: Paging) -> Reply:
    """List the registered platforms"""
    return PlatformList(**vars(platforms.page(database(), query.cursor, query.limit))).model_dump()


@blueprint.get("/platforms/<id>", responses={200: Platform})
def get_platform(path: ById) -> Reply:
    """Describe a platform"""
    return Platform(**dict(platforms.get(database(), path.id))).model_dump()


@blueprint.put(
    "/platforms/<id>",
    responses={200: Platform},
    request_body=json_body(Registration, {"Moodle": _MOODLE}),
)
def change_platform(path: ById, body: Registration) -> Reply:
    """Replace a platform's details, and keep its courses connected"""
    platforms.change(database(), path.id, body)
    return Platform(**dict(platforms.get(database(), path.id))).model_dump()


@blueprint.delete("/platforms/<id>", responses={204: None})
def delete_platform(path: ById) -> Reply:
    """Remove a platform, with its sessions and unsent scores. Courses and their work stay"""
    platforms.remove(database(), path.id)
    return "", 204


@blueprint.post(
    "/platform-invitations",
    responses={201: PlatformInvitation},
    request_body=json_body(PlatformInvitationRequest, {"Moodle": _INVITED}),
)
def invite_platform(body: PlatformInvitationRequest) -> Reply:
    """Make a link by which one platform registers itself"""
    secret, expires_at = invitations.create(database(), "platform", body.model_dump())
    url = registration.address(f"register/{secret}")
    return PlatformInvitation(url=url, expires_at=expires_at).model_dump(), 201


def _tool() -> Reply:
    key = signing.current(database())
    return Tool(
        login_url=registration.address("login"),
        launch_url=registration.address("launch"),
        keys_url=registration.address("jwks"),
        key_id=key.id,
        key_created_at=key.created_at,
        canvas=registration.canvas_configuration(),
    ).model_dump()


@blueprint.get("/lti-tool", responses={200: Tool})
def describe_tool() -> Reply:
    """What a platform must know of linsep, at the address by which you reach it"""
    return _tool()


@blueprint.post("/lti-tool/replace-key", responses={200: Tool})
def replace_signing_key() -> Reply:
    """Sign with a new key from now on, and withdraw the old one"""
    signing.replace(database())
    return _tool()
