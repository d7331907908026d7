"""Every request to a platform. Each has a time limit, and goes only where it is allowed to."""

import asyncio
import functools
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
from pydantic import Field, ValidationError

from core.grading import lti
from core.grading.roster import MAX_STUDENTS
from linsep import __version__, codec
from linsep.codec import Json
from store.database import Database
from store.lti import signing
from store.lti.platforms import PlatformRow, origin_of

TIMEOUT_SECONDS = 10
"""For a whole request, however slowly the answer trickles in."""
MAX_ANSWER_BYTES = 16 << 20
MAX_MEMBERS = 4 * MAX_STUDENTS
"""A class list also has staff, and those who have left."""
Objection = Callable[[str], str | None]
M = TypeVar("M", bound=lti.Message)


class PlatformError(Exception):
    """A platform could not be reached, or it refused. The message is for staff."""

    def __init__(self, message: str, status: int | None = None, retry_after: str = "") -> None:
        super().__init__("".join(filter(str.isprintable, " ".join(message.split())))[:500])
        self.status, self.retry_after = status, retry_after


@dataclass(frozen=True)
class Answer:
    response: httpx.Response
    body: bytes

    def read(self, shape: type[M]) -> M:
        try:
            return shape.model_validate_json(self.body)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "its answer"
            origin = origin_of(str(self.response.url))
            message = f"{origin} gave an answer that cannot be read: {where}: {fault['msg']}"
            raise PlatformError(message, self.response.status_code) from None


@functools.cache
def _authorities() -> ssl.SSLContext:
    return ssl.create_default_context()


async def request(objection: Objection, method: str, url: str, **parts: Any) -> Answer:
    """Only 2xx is success, and redirects are not followed."""
    if reason := objection(url):
        raise PlatformError(reason)
    origin, body = origin_of(url), bytearray()
    # A client of its own carries no cookies from another request.
    client = httpx.AsyncClient(verify=_authorities(), trust_env=False, timeout=None)
    client.headers.update({"User-Agent": f"linsep/{__version__}", "Accept-Encoding": "identity"})
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            client,
            client.stream(method, url, **parts) as response,
        ):
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise PlatformError(f"{origin} sent over {MAX_ANSWER_BYTES >> 20} MB")
    except TimeoutError:
        raise PlatformError(f"{origin} gave no answer within {TIMEOUT_SECONDS} s") from None
    except (httpx.HTTPError, OSError) as error:
        raise PlatformError(
            f"{origin} cannot be reached: {error or type(error).__name__}"
        ) from None
    if response.is_success:
        return Answer(response, bytes(body))
    is_page = "html" in response.headers.get("Content-Type", "")
    said = "" if is_page else body[:300].decode(errors="replace")
    message = f"{origin} answered {response.status_code} {response.reason_phrase} {said}"
    raise PlatformError(message, response.status_code, response.headers.get("Retry-After", ""))


class _Grant(lti.Message):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: float = 3600


class Services:
    """Calls platforms' services, and keeps the tokens that they grant."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tokens: dict[tuple[str, ...], tuple[str, float]] = {}

    async def _call(
        self, platform: PlatformRow, scope: str, method: str, url: str, **parts: Any
    ) -> Answer:
        if reason := platform.objection(url):
            raise PlatformError(reason)
        name = (platform.id, platform.client_id, platform.token_url, scope)
        token, expires_at = self._tokens.get(name, ("", 0.0))
        if time.monotonic() >= expires_at:
            grant = await self._grant(platform, scope)
            token = grant.access_token
            self._tokens[name] = token, time.monotonic() + grant.expires_in - 60
        parts["headers"] |= {"Authorization": f"Bearer {token}"}
        try:
            return await request(platform.objection, method, url, **parts)
        except PlatformError:
            self._tokens.pop(name, None)  # platforms differ in how they refuse a stale token
            raise

    async def _grant(self, platform: PlatformRow, scope: str) -> _Grant:
        client, audience = platform.client_id, platform.audience or platform.token_url
        claims = {"iss": client, "sub": client, "aud": audience}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": signing.sign(self._database, claims),
            "scope": scope,
        }
        try:
            answer = await request(platform.objection, "POST", platform.token_url, data=form)
        except PlatformError as error:
            raise PlatformError(f"no token: {error}", error.status, error.retry_after) from None
        return answer.read(_Grant)

    async def send_score(self, platform: PlatformRow, line_item: str, message: Json) -> int:
        """The answer's status."""
        path, mark, query = line_item.partition("?")  # Moodle's addresses have a query
        answer = await self._call(
            platform,
            lti.SCORE_SCOPE,
            "POST",
            f"{path.rstrip('/')}/scores{mark}{query}",
            content=codec.dumps(message),
            headers={"Content-Type": "application/vnd.ims.lis.v1.score+json"},
        )
        return answer.response.status_code

    async def members(self, platform: PlatformRow, url: str) -> list[lti.Member]:
        """From every page, or else an error: a part of the list would drop the rest."""
        accept = {"Accept": "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"}
        members, seen = list[lti.Member](), set[str]()
        while url not in seen:
            seen.add(url)
            answer = await self._call(platform, lti.MEMBERS_SCOPE, "GET", url, headers=dict(accept))
            members += answer.read(lti.MemberPage).members
            if len(members) > MAX_MEMBERS:
                raise PlatformError(f"the class list has over {MAX_MEMBERS} people")
            links = answer.response.links.values()
            following = [each for each in links if "next" in each.get("rel", "").lower().split()]
            if not following:
                return members
            try:
                url = str(answer.response.url.join(following[0]["url"]))
            except (httpx.InvalidURL, ValueError):
                raise PlatformError("the class list's next page has no valid address") from None
        raise PlatformError("the pages of the class list run in a circle")
