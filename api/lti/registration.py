"""What a platform must know of linsep, and dynamic registration, which exchanges that unaided."""

import asyncio

from flask import request
from pydantic import Field, ValidationError

from api.lti.pages import Refused
from api.service import database
from core.base.values import faults_of
from core.grading import lti
from linsep.codec import Json
from store.errors import Conflict
from store.lti import invitations, platforms, services
from store.lti.platforms import PlatformRow, Registration, Trust, origin_of
from store.lti.services import PlatformError

TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
PLATFORM = "https://purl.imsglobal.org/spec/lti-platform-configuration"
NEW_LINK = "Ask whoever runs linsep for a new link, from `linsep platforms invite`."
_SCOPES = [lti.SCORE_SCOPE, lti.MEMBERS_SCOPE]
_ABOUT = "Assignments on perceptrons and neural networks, graded exactly."
_CANVAS_PLACEMENTS = ["assignment_selection", "link_selection"]


class _Configuration(lti.Message):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None
    platform: lti.Parameters = Field({}, validation_alias=PLATFORM)


class _Deployed(lti.Message):
    deployment_id: str | None = None


class _Registered(lti.Message):
    client_id: str
    tool: _Deployed = Field(_Deployed(), validation_alias=TOOL)


def address(name: str) -> str:
    """As the asker reaches linsep. A platform sends launches only to addresses that it knows."""
    return f"{request.url_root}lti/{name}"


def canvas_configuration() -> Json:
    """For a developer key that is made by hand."""
    placements = [
        {"placement": name, "message_type": "LtiDeepLinkingRequest", "text": "linsep"}
        for name in _CANVAS_PLACEMENTS
    ]
    extension = {"platform": "canvas.instructure.com", "domain": request.host}
    settings = {"placements": placements, "selection_width": 900, "selection_height": 700}
    return {
        "title": "linsep",
        "description": _ABOUT,
        "oidc_initiation_url": address("login"),
        "target_link_uri": address("launch"),
        "public_jwk_url": address("jwks"),
        "scopes": _SCOPES,
        "extensions": [extension | {"privacy_level": "public", "settings": settings}],
    }


def _tool(offered: _Configuration) -> Json:
    choosing: dict[str, Json] = {"type": "LtiDeepLinkingRequest", "label": "linsep"}
    choosing["target_link_uri"] = address("launch")
    tool = {
        "domain": request.host,
        "description": _ABOUT,
        "target_link_uri": address("launch"),
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [choosing],
    }
    if offered.platform.get("product_family_code") == "canvas":
        choosing["placements"] = _CANVAS_PLACEMENTS
        tool["https://canvas.instructure.com/lti/privacy_level"] = "public"
    return {
        "application_type": "web",
        "client_name": "linsep",
        "response_types": ["id_token"],
        "grant_types": ["client_credentials", "implicit"],
        "initiate_login_uri": address("login"),
        "redirect_uris": [address("launch")],
        "jwks_uri": address("jwks"),
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(_SCOPES),
        TOOL: tool,
    }


def register(secret: str, trust: Trust, configuration_url: str, token: str) -> PlatformRow:
    """The invitation is used up only if this succeeds."""
    try:
        registration = asyncio.run(_exchange(trust, configuration_url, token))
        with database().write() as connection:
            if invitations.use(connection, "platform", secret) is None:
                raise Refused("This registration link has just been used.", NEW_LINK, 409)
            return platforms.add(connection, registration)
    except PlatformError as error:
        advice = "Start the registration again. If this comes back, tell whoever runs linsep."
        raise Refused(f"The registration failed: {error}", advice, 502) from None
    except ValidationError as error:
        reason = f"linsep cannot use the platform's details: {faults_of(error, None)[0]}"
        raise Refused(reason, "Register it by its details instead.") from None
    except Conflict as error:
        raise Refused(f"The registration failed: {error}.", "Use that one.", 409) from None


async def _exchange(trust: Trust, configuration_url: str, token: str) -> Registration:
    def objection(url: str) -> None:
        if (origin := origin_of(url)) not in trust.origins:
            reason = f"This registration link does not allow {origin or ascii(url[:80])}."
            raise Refused(reason, f"{NEW_LINK} It must list each address of the platform.", 403)

    headers = {"Accept": "application/json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    answer = await services.request(objection, "GET", configuration_url, headers=headers)
    offered = answer.read(_Configuration)
    endpoints: dict[str, Json] = {
        "login_url": offered.authorization_endpoint,
        "token_url": offered.token_endpoint,
        "keys_url": offered.jwks_uri,
    }
    for url in endpoints.values():
        objection(url)
    answer = await services.request(
        objection, "POST", offered.registration_endpoint, headers=headers, json=_tool(offered)
    )
    made = answer.read(_Registered)
    return Registration(
        **trust.model_dump(),
        **endpoints,
        issuer=offered.issuer,
        client_id=made.client_id,
        deployment_ids=[made.tool.deployment_id] if made.tool.deployment_id else [],
        audience=offered.authorization_server or None,
    )
