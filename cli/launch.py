"""Sets up a service's log, database and processes for an operator's commands."""

import logging
import os
import shlex
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pythonjsonlogger.json import JsonFormatter
from sqlalchemy.exc import ArgumentError

from cli.errors import CommandError
from cli.settings import read_settings
from core.jobs.kind import LANES, Lane
from linsep.settings import Settings, usable_cores
from store import keys, schema, sessions
from store.database import UNAVAILABLE, Database
from store.errors import Conflict
from store.locks import lock_within
from store.lti import signing
from worker.supervisor import Supervisor

_LOG_SOURCES = ("api", "cli", "store", "worker")
_LOG_FIELDS = ("job_id", "kind", "step", "seconds")


def prepare(data_dir: Path | None) -> Settings:
    settings = read_settings(data_dir)
    _configure_log(settings)
    return settings


def migrate(settings: Settings) -> None:
    with open_database(settings) as database:
        schema.migrate(database)


def serve(settings: Settings, port: int, workers: int | None) -> None:
    with _lock_data_dir(settings), _listen("127.0.0.1", port) as listener:
        migrate(settings)
        _install_admin_key(settings, keep_copy=True)
        with open_database(settings) as database:
            link = sessions.new_link(database, keys.ROOT_ID)
        supervisor = Supervisor(settings)
        _add_api(supervisor, settings, listener, processes=1)
        supervisor.add_workers(_lane_sizes([], workers))
        print(_welcome(settings, listener.getsockname()[1], link), flush=True)
        supervisor.run()


def api(settings: Settings, host: str, port: int, processes: int) -> None:
    with _listen(host, port) as listener:
        _install_admin_key(settings, keep_copy=False)
        supervisor = Supervisor(settings)
        _add_api(supervisor, settings, listener, processes)
        print(f"The API is at http://{host}:{listener.getsockname()[1]}", flush=True)
        if settings.admin_key is None:
            print(f"Its admin key is in {settings.admin_key_file}", flush=True)
        supervisor.run()


def worker(settings: Settings, lanes: Sequence[str], workers: int | None) -> None:
    sizes = _lane_sizes(lanes, workers)
    with open_database(settings) as database:
        schema.require_current(database)
    supervisor = Supervisor(settings)
    supervisor.add_workers(sizes)
    print("Workers:", ", ".join(f"{size} {lane}" for lane, size in sizes.items()), flush=True)
    supervisor.run()


def _lane_sizes(named: Sequence[str], workers: int | None) -> dict[Lane, int]:
    if unknown := set(named) - set(LANES):
        raise CommandError(f"there is no lane {min(unknown)!r}; choose from {', '.join(LANES)}")
    usual: dict[Lane, int] = {"quick": 2, "bulk": 1, "train": 1, "count": workers or usable_cores()}
    sizes = {lane: workers or usual[lane] for lane in LANES if lane in named} or usual
    if "quick" in sizes:  # a request's work may go to either
        sizes.setdefault("bulk", (sizes["quick"] + 1) // 2)
    return sizes


def _add_api(
    supervisor: Supervisor, settings: Settings, listener: socket.socket, processes: int
) -> None:
    from api.server import Server

    supervisor.add("api", lambda: Server(settings, os.dup(listener.fileno()), processes).run())


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    try:
        database = Database(settings)
        yield database
        database.engine.dispose()
    except ArgumentError:
        raise CommandError(
            "LINSEP_DATABASE_URL should be postgresql://USER:PASSWORD@HOST/NAME"
        ) from None
    except Conflict as conflict:
        raise CommandError(conflict) from None
    except (*UNAVAILABLE, OSError) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise CommandError(f"cannot use the database: {cause}") from None


@contextmanager
def current_database(settings: Settings) -> Iterator[Database]:
    with open_database(settings) as database:
        schema.require_current(database)
        yield database


@contextmanager
def _lock_data_dir(settings: Settings) -> Iterator[None]:
    """Hold the data directory. Children inherit the lock, so it lasts until all have gone."""
    try:
        lock = (settings.private_data_dir() / "serve.lock").open("w")
    except OSError as error:
        raise CommandError(f"cannot use {settings.data_dir}: {error.strerror}") from None
    with lock:
        if not lock_within(lock, 3):  # the children of a killed launcher take a moment to notice
            raise CommandError(
                f"another `linsep serve` is already using {settings.data_dir}; "
                "stop it, or choose another --data-dir"
            )
        yield


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CommandError(
            f"cannot listen on {host} port {port}: {cause}; choose another with --port"
        ) from None


def _install_admin_key(settings: Settings, *, keep_copy: bool) -> None:
    """`serve` keeps even a given key in its file, so that other terminals can use it."""
    given, file = settings.admin_key, settings.admin_key_file
    with current_database(settings) as database:
        stored = file.read_text().strip() if file.exists() else ""
        secret = given.get_secret_value().strip() if given else stored
        secret = secret or keys.new_secret()
        if secret != stored and (keep_copy or not given):
            settings.private_data_dir()
            file.touch(0o600)
            file.write_text(f"{secret}\n")
        keys.set_root(database, secret)
        signing.current(database)


def _welcome(settings: Settings, port: int, link: str) -> str:
    url, key_file = f"http://127.0.0.1:{port}", shlex.quote(str(settings.admin_key_file))
    return (
        f"linsep is at {url}, with its API described at {url}/docs\n"
        f"Its data and admin key are in {settings.data_dir}. Ctrl-C stops it.\n\n"
        f"This link signs you in, once and within an hour:\n{url}/#/link/{link}\n\nOr try:\n"
        f"curl '{url}/v1/jobs?wait=60' -H \"Authorization: Bearer $(cat {key_file})\" "
        "-H 'Content-Type: application/json' "
        """-d '{"kind": "threshold.count", "params": {"n": 4}}'\n"""
    )


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        details = (f"{name}={vars(record)[name]}" for name in _LOG_FIELDS if name in vars(record))
        return " ".join((super().formatMessage(record), *details))


def _configure_log(settings: Settings) -> None:
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        names = {"levelname": "level", "name": "logger"}
        fields = "%(levelname)s %(name)s %(process)d %(message)s"
        handler.setFormatter(JsonFormatter(fields, rename_fields=names, timestamp="time"))
    else:
        handler.setFormatter(_TextFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in _LOG_SOURCES:
        logging.getLogger(package).setLevel(settings.log_level.upper())
