"""gunicorn, on a socket that the launcher has already bound."""

from flask import Flask
from gunicorn.app.base import BaseApplication

from api.app import create_app
from linsep.settings import Settings

SPARE_THREADS = 32
"""Beyond those that waiting clients may hold."""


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
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return create_app(self._settings)
