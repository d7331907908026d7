"""Checks the `id_token` of a launch: who signed it, whom it is for, and how old it is."""

import asyncio
import logging
import math
import threading
import time
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from api.lti import pages
from api.lti.pages import AGAIN, TELL_ADMIN, Refused
from api.service import database
from core.grading import lti
from store.lti import platforms, services, signing
from store.lti.launches import MAX_AGE_SECONDS
from store.lti.platforms import PlatformRow
from store.lti.services import PlatformError

CLOCK_SLACK_SECONDS = 60
FRESH_SECONDS, USABLE_SECONDS = 300, 86_400
"""Keys are fetched again after the first, and serve until the second if that fails."""
FETCH_SPACING_SECONDS = 1
"""Anyone can post a token with an unknown key, and the platform must not suffer for it."""
log = logging.getLogger(__name__)


class _Keys(lti.Message):
    keys: list[dict[str, Any]]


class KeySet:
    """What this process knows of one platform's public keys."""

    def __init__(self) -> None:
        self.keys: list[dict[str, Any]] = []
        self.fetched_at = self._tried_at = -math.inf
        self._failure: PlatformError | None = None
        self._lock = threading.Lock()

    def fetch(self, platform: PlatformRow) -> None:
        """Requests that wait together share one fetch, and its failure too."""
        asked_at = time.monotonic()
        with self._lock:
            if self._tried_at < asked_at:
                time.sleep(max(self._tried_at + FETCH_SPACING_SECONDS - time.monotonic(), 0))
                self._tried_at, self._failure = time.monotonic(), None
                try:
                    asked = services.request(platform.objection, "GET", platform.keys_url)
                    self.keys = asyncio.run(asked).read(_Keys).keys
                    self.fetched_at = self._tried_at
                except PlatformError as error:
                    log.warning("cannot fetch the keys of %r: %s", platform.name, error)
                    # A platform that hangs holds up one request in a while, not each in turn.
                    self._tried_at, self._failure = time.monotonic(), error
            if self._failure:
                raise self._failure

    def has_signed(self, token: str) -> bool:
        import jwt

        for key in self.keys if time.monotonic() < self.fetched_at + USABLE_SECONDS else ():
            with suppress(jwt.PyJWTError, ValueError, TypeError):
                public = jwt.PyJWK(key, signing.ALGORITHM)
                jwt.PyJWS().decode(token, public, [signing.ALGORITHM])
                return True
        return False


_key_sets: dict[tuple[str, str], KeySet] = {}


def _check_signature(platform: PlatformRow, token: str) -> None:
    known = _key_sets.setdefault((platform.id, platform.keys_url), KeySet())
    if time.monotonic() < known.fetched_at + FRESH_SECONDS and known.has_signed(token):
        return
    try:
        known.fetch(platform)
    except PlatformError as error:
        if not known.has_signed(token):
            reason = f"linsep cannot fetch the keys of {platform.name} to check this launch"
            later = "Try the link again in a few minutes. If this goes on, tell your instructor."
            raise Refused(f"{reason}: {error}", later, 503) from None
    if not known.has_signed(token):
        reason = f"This launch was not signed with a key of {platform.name}."
        raise Refused(reason, f"{AGAIN} If this comes back: {TELL_ADMIN}", 403)


def find_platform(issuer: object, client_id: object) -> PlatformRow:
    """A login may leave out the client id, if its issuer has only one."""
    found = platforms.of_issuer(database(), issuer) if isinstance(issuer, str) else []
    fitting = [each for each in found if client_id in (each.client_id, None)]
    if len(fitting) != 1:
        named = f"the issuer {str(issuer)[:200]!a} and the client id {str(client_id)[:200]!a}"
        raise Refused(f"No platform is registered with {named}.", TELL_ADMIN, 403)
    pages.open_to(fitting[0].own_origins)
    return fitting[0]


def verify(token: str) -> tuple[PlatformRow, str, lti.Launch]:
    """The platform, the nonce and the claims."""
    import jwt

    try:
        header = jwt.get_unverified_header(token)
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.PyJWTError:
        raise Refused("The platform sent no launch that can be read.", AGAIN) from None
    audience = claims.get("aud")
    audiences = audience if isinstance(audience, list) else [audience]
    # With several audiences, `azp` says whom the token was made for.
    client_id = claims.get("azp", audiences[0] if len(audiences) == 1 else None)
    if not isinstance(client_id, str) or client_id not in audiences:
        raise Refused("This launch is not addressed to linsep.", TELL_ADMIN, 403)
    platform = find_platform(claims.get("iss"), client_id)
    if header.get("alg") != signing.ALGORITHM:
        reason = f"This launch was not signed with {signing.ALGORITHM}, as LTI 1.3 requires."
        raise Refused(reason, TELL_ADMIN, 403)
    _check_signature(platform, token)
    _check_times(claims)
    if not isinstance(nonce := claims.get("nonce"), str) or not nonce.isprintable():
        raise Refused("This launch has no nonce.", TELL_ADMIN)
    return platform, nonce, _read(platform, claims)


def _check_times(claims: dict[str, Any]) -> None:
    now, times = time.time(), (claims.get("iat"), claims.get("nbf", 0), claims.get("exp"))
    if not all(isinstance(each, int | float) and abs(each) < 1e15 for each in times):
        raise Refused("This launch does not say when it was made and ends.", TELL_ADMIN)
    clocks = "If this comes back, the clocks of the platform and of linsep disagree."
    if now > min(claims["exp"], claims["iat"] + MAX_AGE_SECONDS) + CLOCK_SLACK_SECONDS:
        raise Refused("This launch has expired.", f"{AGAIN} {clocks}", 403)
    if now < max(claims["iat"], claims.get("nbf", 0)) - CLOCK_SLACK_SECONDS:
        raise Refused("This launch is dated in the future.", f"{AGAIN} {clocks}", 403)


def _read(platform: PlatformRow, claims: dict[str, Any]) -> lti.Launch:
    try:
        launch = lti.Launch.model_validate(claims)
    except ValidationError as error:
        fault = error.errors()[0]
        claim = str(fault["loc"][0]).rpartition("/")[2]
        reason = f"linsep cannot use this launch's `{claim}`: {fault['msg']}."
        advice = f"Sign in to the platform, and open linsep from inside a course. {TELL_ADMIN}"
        raise Refused(reason, advice) from None
    if platform.deployment_ids and launch.deployment_id not in platform.deployment_ids:
        reason = f"The deployment {launch.deployment_id!r} of {platform.name} is not registered."
        raise Refused(reason, TELL_ADMIN, 403)
    if not (launch.deep_linking if launch.is_deep_linking else launch.resource_link):
        raise Refused("This launch does not say which link it is for.", TELL_ADMIN)
    return launch
