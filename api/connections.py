"""gunicorn's threaded worker, changed so that a slow or silent client holds up no other.

As it comes, it gives a connection a thread before the request has arrived, and its main loop
waits for each client to close. Here a connection waits in the poller for both.
"""

import re
import selectors
import socket
import struct
import time
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn import util
from gunicorn.workers.gthread import ThreadWorker

from api.problems import Problem

SHORT_BYTES = 1 << 16
"""The most for a request's head, and for a body that is read before the request gets a thread."""
SILENCE_SECONDS = 60
"""How long a longer body, or a response, may make no progress."""
LINGER_SECONDS = 2
_LENGTH = re.compile(rb"\ncontent-length:\s*0*(\d{1,9})", re.IGNORECASE)
_STREAMED = re.compile(rb"\n(?:expect|transfer-encoding):", re.IGNORECASE)


def _refuse(client: socket.socket, status: int, _: str, detail: str) -> None:
    """For a request that never reaches Flask."""
    answer = Problem(status, detail or "the request could not be answered").response()
    head = f"HTTP/1.1 {answer.status}\r\nConnection: close\r\n{answer.headers}"
    client.send(head.encode() + answer.data, socket.MSG_DONTWAIT)


class Worker(ThreadWorker):
    def init_process(self) -> None:
        util.write_error = _refuse  # gunicorn's own writes HTML, and it has no hook for another
        super().init_process()

    def enqueue_req(self, conn: Any) -> None:
        """Called for a new connection, and whenever a waiting one has something to read."""
        try:
            self._receive(conn)
        except OSError:
            self._drop(conn)

    def _receive(self, conn: Any) -> None:
        if not conn.initialized:
            conn.init()
            conn.due, conn.is_closing = None, False
            for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
                conn.sock.setsockopt(
                    socket.SOL_SOCKET, option, struct.pack("ll", SILENCE_SECONDS, 0)
                )
        received, has_ended = conn.parser.unreader.take_buffered(), False
        with suppress(BlockingIOError):
            if len(received) < 2 * SHORT_BYTES:
                received += (more := conn.sock.recv(SHORT_BYTES, socket.MSG_DONTWAIT))
                has_ended = not more
        if not conn.is_closing:
            conn.parser.unreader.unread(received)
            head_end = received.find(b"\r\n\r\n", 0, SHORT_BYTES)
            if head_end < 0 and len(received) >= SHORT_BYTES:
                _refuse(conn.sock, 431, "", f"a request's head may have {SHORT_BYTES >> 10} kB")
                return self._close(conn)
            if head_end >= 0:
                length = max(map(int, _LENGTH.findall(received, 0, head_end)), default=0)
                conn.is_long = length >= SHORT_BYTES or _STREAMED.search(received, 0, head_end)
                if conn.is_long or len(received) >= head_end + 4 + length:
                    conn.due = None
                    return super().enqueue_req(conn)  # type: ignore[no-any-return]
        conn.due = conn.due or time.monotonic() + self.cfg.keepalive
        if has_ended or time.monotonic() > conn.due:
            return self._drop(conn)
        conn.timeout = conn.due
        self.pending_conns.append(conn)
        readable = partial(self.on_pending_socket_readable, conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, readable)
        return None

    def handle_request(self, req: Any, conn: Any) -> bool:
        if conn.is_long:  # it may be refused unread, and its rest must not be waited for
            req.force_close()
        try:
            return bool(super().handle_request(req, conn))
        except (BlockingIOError, ConnectionAbortedError):
            # A reset, since to an HTTP/1.0 client an orderly close means that nothing is missing.
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            conn.sock.close()
            return False

    def finish_request(self, conn: Any, fs: Any) -> None:
        if fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
            return
        try:
            self._close(conn)
        except OSError:
            self._drop(conn)

    def murder_pending(self) -> None:
        """When connections run out, the one that has been idle longest makes room."""
        if self.nr_conns >= self.worker_connections and (
            idle := self.pending_conns or self.keepalived_conns
        ):
            idle[0].timeout = 0
            self.murder_keepalived()
        super().murder_pending()

    def _close(self, conn: Any) -> None:
        """Closing with input unread would reset the connection, and could lose the response."""
        conn.sock.shutdown(socket.SHUT_WR)
        conn.due, conn.is_closing = time.monotonic() + LINGER_SECONDS, True
        self._receive(conn)

    def _drop(self, conn: Any) -> None:
        self.nr_conns -= 1
        conn.close()
