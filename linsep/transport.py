"""HTTP for the client: retries that are safe, and problem documents as exceptions."""

import ssl
import time
import uuid
from collections.abc import Mapping
from typing import Any

import httpx

from linsep import codec
from linsep.codec import Json

TIMEOUT = httpx.Timeout(300, connect=5)
_TRY_AGAIN = (429, 502, 503, 504)


class LinsepError(Exception):
    """The base of everything that the client raises."""


class Unreachable(LinsepError):
    """No answer came from the service."""


class ApiError(LinsepError):
    """The service refused. `errors` lists each field at fault, as `{"field", "message"}`."""

    def __init__(self, response: httpx.Response) -> None:
        is_problem = "problem+json" in response.headers.get("Content-Type", "")
        problem = response.json() if is_problem else {}
        self.status = response.status_code
        wait = response.headers.get("Retry-After", "")
        self.retry_after = int(wait) if wait.isdecimal() else 0
        self.detail: str = problem.get("detail", f"{self.status} {response.reason_phrase}")
        self.errors: list[dict[str, str]] = problem.get("errors", [])
        super().__init__(self.detail)


class Transport:
    def __init__(self, url: str, key: str, retries: int) -> None:
        self.url, self._retries = url.rstrip("/"), retries
        headers = {"Authorization": f"Bearer {key.strip()}"}
        # Plain HTTP has no use for the authorities' certificates, which are slow to load.
        is_plain = self.url.startswith("http://")
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True
        self._http = httpx.Client(
            base_url=self.url, headers=headers, timeout=TIMEOUT, verify=verify
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        *,
        json: Json = None,
        query: Mapping[str, Any] | None = None,
        files: Mapping[str, tuple[str, bytes]] | None = None,
        once: str | bool = False,
    ) -> httpx.Response:
        """`once` sends an `Idempotency-Key`, a new one if True, so that a POST may be repeated."""
        headers = {} if json is None else {"Content-Type": "application/json"}
        if once:
            headers["Idempotency-Key"] = uuid.uuid4().hex if once is True else once
        given = {name: value for name, value in (query or {}).items() if value is not None}
        request = self._http.build_request(
            method,
            httpx.URL(path).copy_merge_params(given),
            content=None if json is None else codec.dumps(json),
            files=files,
            headers=headers,
        )
        may_repeat = method == "GET" or bool(once)
        for attempt in range(self._retries):
            pause = 0.25 * 2**attempt
            try:
                return self._attempt(request)
            except Unreachable as error:
                if not may_repeat and not isinstance(error.__cause__, httpx.ConnectError):
                    raise
            except ApiError as error:
                if error.status not in _TRY_AGAIN or not (may_repeat or error.status == 429):
                    raise
                pause = max(pause, error.retry_after)
            time.sleep(min(pause, 60))
        return self._attempt(request)

    def _attempt(self, request: httpx.Request) -> httpx.Response:
        try:
            response = self._http.send(request)
        except httpx.TransportError as error:
            raise Unreachable(f"no answer from {self.url}: {error}") from error
        if not response.is_success:
            raise ApiError(response)
        return response
