"""gunicorn, on a socket that the launcher has already bound."""

from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from api.app import create_app
from linsep.settings import Settings

SPARE_THREADS = 32
"""Beyond those that waiting clients may hold."""
DRAINED_BYTES = 1 << 16


def _close_after_long_body(_: Any, request: Any) -> None:
    """Say so beforehand: if it is refused unread, gunicorn drops the connection without a word."""
    headers = dict(request.headers)
    if "TRANSFER-ENCODING" in headers or int(headers.get("CONTENT-LENGTH", 0)) >= DRAINED_BYTES:
        request.force_close()


class Server(BaseApplication):
    def __init__(self, settings: Settings, descriptor: int, processes: int) -> None:
        self._settings = settings
        self._options = {
            "bind": f"fd://{descriptor}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": settings.max_waiting_clients + SPARE_THREADS,
            "timeout": 120,
            "graceful_timeout": 2,
            "keepalive": 30,
            "loglevel": "warning",
            "proc_name": "linsep api",
            "pre_request": _close_after_long_body,
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return create_app(self._settings)
