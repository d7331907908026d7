"""Servers and namespaces of a test's own, which it may kill, freeze and restart."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests.harness import eventually

POSTGRESQL = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
ARE_INSTALLED = POSTGRESQL is not None and shutil.which("redis-server") is not None
# PostgreSQL and PgBouncer refuse to run as root.
NOT_ROOT = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
MANUAL = Path(__file__).parents[1] / "docs" / "deployment.md"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgresql:
    def __init__(self, folder, password):
        self.folder, self.password, self.port = folder, password, free_port()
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
        command = [POSTGRESQL.with_name(program), *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "text": True, "check": True, "timeout": 120}
        subprocess.run(command, cwd=self.folder, **NOT_ROOT, **quiet, **options)


class Redis:
    def __init__(self, folder, password, host):
        self.folder, self.password, self.host, self.port = folder, password, host, free_port()
        self.url = f"redis://:{password}@{host}:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--save", "", "--requirepass", self.password]
        command += ["--bind", self.host, "--port", str(self.port)]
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
def private_servers(password="password-for-tests", redis_host="127.0.0.1"):
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        database = Postgresql(Path(folder), password)
        try:
            broker = Redis(Path(folder), password, redis_host)
            try:
                yield database, broker
            finally:
                broker.crash()
        finally:
            database.crash()


def documented(language, replacements):
    """The manual's configuration in this language, with a test's addresses and paths."""
    text = re.search(rf"^```{language}\n(.*?)^```", MANUAL.read_text(), re.M | re.S)[1]
    assert all(old in text for old in replacements)
    return re.sub("|".join(map(re.escape, replacements)), lambda old: replacements[old[0]], text)


@contextmanager
def listening(command, host, port, **options):
    """Runs a server until the block ends."""

    def answers():
        assert process.poll() is None, f"{command[0]} ended"
        with socket.socket() as probe:
            return probe.connect_ex((host, port)) == 0

    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            eventually(answers)
            yield process
        finally:
            process.terminate()


@contextmanager
def pgbouncer(database, host="127.0.0.1"):
    """As the manual sets it up. Gives its URL."""
    port, users, settings = free_port(), database.folder / "users", database.folder / "bouncer.ini"
    with psycopg.connect(database.url) as direct:
        (secret,) = direct.execute("SELECT passwd FROM pg_shadow").fetchone()
    users.write_text(f'"linsep" "{secret}"\n')
    here = {"5432": str(database.port), "6432": str(port), "10.0.0.1": host}
    text = documented("ini", here | {"/etc/pgbouncer/userlist.txt": str(users)})
    settings.write_text(f"{text}unix_socket_dir =\n")
    with listening([shutil.which("pgbouncer"), "--quiet", settings], host, port, **NOT_ROOT):
        yield f"postgresql://linsep:{database.password}@{host}:{port}/linsep"


@contextmanager
def namespace(kind):
    """A new `net` or `mount` namespace: the id of a process in it, and the words that enter it."""
    command = ["unshare", f"--{kind}", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), f"cannot make a {kind} namespace"
        yield holder.pid, ["nsenter", f"--{kind}", f"--target={holder.pid}"]
