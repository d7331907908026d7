"""Reading a request's body, within the limits and the key's share of the process."""

import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Request, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wsgi import ClosingIterator

from api.connections import SHORT_BYTES
from api.problems import Problem
from api.service import service
from api.shares import Shares, current_key
from core.base.documents import read_body
from core.base.errors import Refusal

SMALL_BYTES = 1 << 18
"""A body up to this size stays in memory, and takes only milliseconds to parse."""
MAX_VALUES = 1_000_000
"""In JSON that the API parses itself. Workers parse large jobs and rows to predict."""
PATIENCE_SECONDS = 30
_HELD = "linsep.held"
_PROBES = ("/healthz", "/readyz")


class BoundedRequest(Request):
    parsed_json: dict[str, Any] | None = None

    def spool(self, most_mb: int) -> IO[bytes]:
        """The body in a temporary file, which lasts as long as the request."""
        self.max_content_length = (most_mb << 20) + 1  # a chunked body is cut there, with no error
        file: IO[bytes] = self.environ[_HELD].enter_context(SpooledTemporaryFile(SMALL_BYTES))  # noqa: SIM115
        shutil.copyfileobj(self.stream, file)
        if file.tell() > most_mb << 20:
            raise RequestEntityTooLarge
        file.seek(0)
        return file

    def get_data(self, *_: Any, **__: Any) -> Any:
        return self._in_memory(service().limits.max_body_mb)

    def get_json(self, *_: Any, **__: Any) -> Any:
        """Whatever the Content-Type, since `curl -d` calls everything a form."""
        if self.parsed_json is None:
            body = self._in_memory(service().limits.max_json_mb)
            if sum(map(body.count, b",[{")) > MAX_VALUES:
                raise Problem(
                    413, f"this request may have {MAX_VALUES:,} commas, lists and objects"
                )
            try:
                self.parsed_json = read_body(body)
            except Refusal as refusal:
                raise Problem(400, refusal.message) from None
        return self.parsed_json

    def _in_memory(self, most_mb: int) -> bytes:
        """Parsed, a body takes many times its size, so large ones take turns."""
        file = self.spool(most_mb)
        if (size := size_of(file)) > SMALL_BYTES:
            amount = min(size, service().limits.max_json_mb << 20)
            _hold(service().json_bytes, "large requests", amount, PATIENCE_SECONDS)
        return file.read()


def spooled_body(most_mb: int) -> IO[bytes]:
    return cast(BoundedRequest, request).spool(most_mb)


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, 2)
    file.seek(0)
    return size


def hold_thread() -> None:
    """A request keeps its thread while it waits, and while its client sends or reads slowly."""
    is_streamed = "Transfer-Encoding" in request.headers or "Expect" in request.headers
    if not current_key() and (is_streamed or (request.content_length or 0) >= SHORT_BYTES):
        most = SHORT_BYTES >> 10
        raise Problem(413, f"without a key, send under {most} kB, at once and with its length")
    if request.path not in _PROBES:
        _hold(service().threads, "requests")


def _hold(shares: Shares, what: str, amount: int = 1, patience: float = 0) -> None:
    """Until the response has been sent."""
    if not shares.take(key_id := current_key(), amount, patience):
        raise Problem(429, f"this key has too many {what} under way; let some finish first")
    request.environ[_HELD].callback(shares.give_back, key_id, amount)


def releasing(app: WSGIApplication) -> WSGIApplication:
    """Frees what a request holds once its response has been sent, however that ends."""

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with ExitStack() as held:
            environ[_HELD] = held
            return ClosingIterator(app(environ, start_response), held.pop_all().close)

    return respond
