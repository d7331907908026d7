"""gunicorn, on a socket that the launcher has already bound."""

import resource

from flask import Flask
from gunicorn.app.base import BaseApplication

from api.app import create_app
from api.connections import Worker
from api.service import thread_count
from linsep.settings import Settings

MAX_CONNECTIONS = 4096


def _most_connections() -> int:
    """Half of the descriptors, since a request may also have a temporary file."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed // 2


class Server(BaseApplication):
    def __init__(self, settings: Settings, descriptor: int, processes: int) -> None:
        self._settings = settings
        self._options = {
            "bind": f"fd://{descriptor}",
            "workers": processes,
            "worker_class": Worker,
            "threads": thread_count(settings),
            "worker_connections": _most_connections(),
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
