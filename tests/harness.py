"""Real linsep processes for tests and benchmarks, driven over HTTP."""

import os
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
from sqlalchemy import make_url

LINSEP = str(Path(sys.executable).with_name("linsep"))
ADMIN_KEY = "key-for-tests"
START_SECONDS = 180
"""A launcher takes no signal until it has loaded its libraries, however busy the machine is."""
ENDED = ("succeeded", "failed", "cancelled")


def eventually(condition, seconds=60, pause=0.05):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true within {seconds} s"
        time.sleep(pause)
    return value


def require(condition, what):
    """CI installs all that tests need, and so skips nothing."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def clean_environment(**settings):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("LINSEP_")
    }
    return inherited | {f"LINSEP_{name.upper()}": str(value) for name, value in settings.items()}


def linsep(*arguments, cwd=None, stdin=None, **settings):
    """Run the command to its end."""
    return subprocess.run(
        [LINSEP, *map(str, arguments)],
        env=clean_environment(**settings),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )


@contextmanager
def empty_postgresql(server_url):
    name = f"linsep_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Api(httpx.Client):
    def __init__(self, url, key):
        super().__init__(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=90, trust_env=False
        )

    def submit(self, kind, params, **beside):
        answer = self.post("/v1/jobs", json={"kind": kind, "params": params, **beside})
        assert answer.status_code == 202, answer.text
        return answer.json()

    def job(self, job, wait=0):
        return self.get(f"/v1/jobs/{job['id']}", params={"wait": wait}).json()

    def finish(self, job):
        while job["status"] not in ENDED:
            job = self.job(job, wait=60)
        return job

    def result(self, kind, params, **beside):
        job = self.finish(self.submit(kind, params, **beside))
        assert job["status"] == "succeeded", job["error"]
        return job["result"]

    def refusal(self, kind, params):
        """The first field at fault, and its message."""
        answer = self.post("/v1/jobs", json={"kind": kind, "params": params})
        assert answer.status_code == 422, answer.text
        fault = answer.json()["errors"][0]
        return fault["field"], fault["message"]


class Service:
    """`linsep serve`, or with a database URL `migrate`, `api` and two `worker`s."""

    def __init__(self, folder, host_of=lambda arguments: (), **settings):
        """`host_of` gives the words that run a command in a namespace."""
        self.folder, self.host_of, self.processes, self.port = folder, host_of, [], 0
        self.settings = {"admin_key": ADMIN_KEY, "data_dir": folder / "data", **settings}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        if "database_url" in self.settings:
            migrated = linsep("migrate", **self.settings)
            assert migrated.returncode == 0, migrated.stderr
            log = self.launch("api", "--port", self.port)
            self.launch("worker", "--workers", 1)
            self.launch("worker", "--workers", 1, "--lane", "count")
        else:
            log = self.launch("serve", "--port", self.port, "--workers", 2)
        self.port = int(eventually(lambda: self._announced_port(log), START_SECONDS)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.admin = Api(self.url, ADMIN_KEY)
        everyone = {"quick": 2, "bulk": 1, "train": 1, "count": 2}
        eventually(lambda: self._workers() == everyone, START_SECONDS, pause=0.2)

    def _workers(self):
        return self.admin.get("/readyz").json().get("workers")

    def launch(self, *arguments):
        log = self.folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        with log.open("w") as output:
            command = [*self.host_of(arguments), LINSEP, *map(str, arguments)]
            env = clean_environment(**self.settings)
            self.processes.append(psutil.Popen(command, env=env, stdout=output, stderr=output))
        return log

    def _announced_port(self, log):
        assert all(process.poll() is None for process in self.processes), self.logs()
        return re.search(r"http://127\.0\.0\.1:(\d+)", log.read_text())

    def logs(self):
        return "".join(log.read_text() for log in sorted(self.folder.glob("*.log")))

    def children(self, title=""):
        """The processes under the launchers whose titles hold this text."""
        found = []
        for launcher in self.processes:
            with suppress(psutil.NoSuchProcess):
                for child in launcher.children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        found += [child] if title in " ".join(child.cmdline()) else []
        return found

    def stop(self, how=signal.SIGTERM):
        everyone = self.children()
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)
        for process in self.processes:
            process.wait(START_SECONDS)
        self.processes = []
        eventually(lambda: not any(map(is_alive, everyone)), 10)

    def key(self, role="user", name="tester"):
        """A client with a new key of its own."""
        made = self.admin.post("/v1/keys", json={"name": name, "role": role})
        return Api(self.url, made.json()["key"])


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
