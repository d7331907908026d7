"""A PostgreSQL and a Redis of a test's own, which it may kill, freeze and restart."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import redis

from tests.harness import eventually

POSTGRESQL = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
ARE_INSTALLED = POSTGRESQL is not None and shutil.which("redis-server") is not None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgresql:
    def __init__(self, folder, password):
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://linsep:{password}@127.0.0.1:{self.port}/linsep"
        (folder / "password").write_text(password)
        options = "-U linsep -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        self._run("initdb", "-D", "data", *options.split())
        self._run("postgres", "--single", "-D", "data", "postgres", input="CREATE DATABASE linsep")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def _run(self, program, *arguments, **options):
        # PostgreSQL refuses to run as root.
        owner = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        command = [POSTGRESQL.with_name(program), *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "text": True, "check": True, "timeout": 120}
        subprocess.run(command, cwd=self.folder, **owner, **quiet, **options)


class Redis:
    def __init__(self, folder, password):
        self.folder, self.password, self.port = folder, password, free_port()
        self.url = f"redis://:{password}@127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--save", "", "--requirepass", self.password]
        command += ["--bind", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def crash(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


@contextmanager
def private_servers(password="password-for-tests"):
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        database = Postgresql(Path(folder), password)
        try:
            broker = Redis(Path(folder), password)
            try:
                yield database, broker
            finally:
                broker.crash()
        finally:
            database.crash()
