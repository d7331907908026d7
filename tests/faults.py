"""Seeded faults against a service on loopback, while mixed jobs with known answers run.

python -m tests.faults [--faults 100] [--jobs 500] [--seed 0] local|production|cluster
"""

import argparse
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from math import comb
from pathlib import Path

import httpx
import psutil

from tests.harness import ENDED, START_SECONDS, Service, eventually, is_alive
from tests.servers import namespace, pgbouncer, private_servers

LEASE = 1.5
SERVERS_HOST, WORKER_HOST = "192.0.2.1", "192.0.2.2"
"""They exist only in the cluster's own network namespaces."""
LONG_PARTITION = 35
"""Long enough for connections to time out."""
COUNTS = [2, 4, 14, 104, 1882, 94572, 15028134, 8378070864, 17561539552946, 144130531453121108]
ASSIGNMENT = {
    "title": "Gates",
    "questions": [{"id": "and", "type": "unit", "points": 3, "truth_table": "0001"}],
}


def mixed_job(rng, long):
    """A job, and the field of its result with the value that it must have."""
    lines, n = rng.randint(1, 200), rng.randint(2, 6)
    regions = str(1 + lines + comb(lines, 2))
    majority = {"dataset": "majority-7", "model": {"type": "perceptron"}, "test_fraction": 0}
    choices = [
        ("threshold.count", {"n": n + 1}, "functions", str(COUNTS[n + 1])),
        ("regions.bound", {"hyperplanes": lines, "dimension": 2}, "regions", regions),
        ("regions.count", {"family": "shi", "n": n}, "regions", str((n + 1) ** (n - 1))),
        ("threshold.check", {"expression": "a xor b"}, "separable", False),
        ("train", majority, "train_accuracy", 1),
    ]
    nine = ("threshold.count", {"n": 9}, "functions", str(COUNTS[9]))
    kind, params, field, value = nine if long else rng.choice(choices)
    return {"kind": kind, "params": params, "fresh": True}, field, value


class Storm:
    def __init__(self, service, servers, seed):
        self.service, self.servers, self.rng = service, servers, random.Random(seed)
        self.expected, self.students, self.faults = {}, {}, Counter()
        self.unsent = []
        self.assignment = self.ask("POST", "/v1/assignments", json=ASSIGNMENT)["id"]

    def kinds_of_fault(self):
        everywhere = [self.kill_child, self.kill_api, self.kill_launcher, self.pause_worker]
        if self.servers is None:
            return [*everywhere, self.fill_disk, self.lose_messages]
        partition = [self.cut_off_host] if self.service.host_of(["count"]) else []
        return [*everywhere, self.kill_redis, self.freeze_redis, self.crash_postgresql, *partition]

    def run(self, faults, jobs, long_every):
        kinds = self.kinds_of_fault()
        for number in range(faults):
            if number % len(kinds) == 0:
                self.rng.shuffle(kinds)
            for index in range(-(-jobs // faults)):
                job, *answer = mixed_job(self.rng, long=index == 0 and number % long_every == 0)
                self.unsent.append(("/v1/jobs", job, answer, f"{number}-{index}"))
            answers = {"and": {"weights": [1, 1], "threshold": self.rng.choice([1, 2])}}
            work = {"student": f"student {number}", "answers": answers}
            score = 3 * (answers["and"]["threshold"] == 2)
            path = f"/v1/assignments/{self.assignment}/submissions"
            self.unsent.append((path, work, score, f"grade-{number}"))
            self.rng.shuffle(self.unsent)
            self.send(len(self.unsent) // 2)
            time.sleep(self.rng.random() / 20)
            fault = kinds[number % len(kinds)]
            with fault():
                self.send(len(self.unsent), patience=1)
            self.faults[fault.__name__] += 1
            eventually(lambda: self.send(len(self.unsent)) or not self.unsent, 120)

    def send(self, most, patience=20):
        """A request with no clear answer is sent again later, under the same Idempotency-Key."""
        for _ in range(most):
            path, body, answer, token = self.unsent[0]
            try:
                sent = self.service.admin.post(
                    path, json=body, headers={"Idempotency-Key": token}, timeout=patience
                )
            except httpx.TransportError:
                return
            if sent.status_code == 503:
                assert "Retry-After" in sent.headers
                return
            assert sent.is_success, sent.text
            (self.expected if path == "/v1/jobs" else self.students)[sent.json()["id"]] = answer
            del self.unsent[0]

    def ask(self, method, path, **options):
        def attempt():
            with suppress(httpx.TransportError):
                answer = self.service.admin.request(method, path, **options)
                assert answer.is_success or answer.status_code == 503, answer.text
                return answer.is_success and answer.json()

        return eventually(attempt, 120)

    def listed(self, path):
        page = self.ask("GET", path, params={"limit": 1000})
        while True:
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            page = self.ask("GET", path, params={"limit": 1000, "cursor": page["next_cursor"]})

    def verify(self):
        """Every accepted job ended with its exact answer, and nothing was made twice."""
        trained = 0
        for job_id, (field, value) in self.expected.items():
            job = self.ask("GET", f"/v1/jobs/{job_id}?wait=60")
            assert job["status"] in ENDED, job
            assert job["result"] and job["result"][field] == value, job
            trained += job["kind"] == "train"
        for submission_id, score in self.students.items():
            assert self.ask("GET", f"/v1/submissions/{submission_id}?wait=60")["score"] == score
        submissions = self.listed(f"/v1/assignments/{self.assignment}/submissions")
        assert sorted(each["id"] for each in submissions) == sorted(self.students)
        assert sorted(job["id"] for job in self.listed("/v1/jobs")) == sorted(self.expected)
        assert len(list(self.listed("/v1/models"))) == trained

    def _some(self, title):
        return self.rng.choice(
            eventually(lambda: list(filter(is_alive, self.service.children(title))))
        )

    @contextmanager
    def kill_child(self):
        self._some("linsep worker").kill()
        yield

    @contextmanager
    def kill_api(self):
        self._some("gunicorn").kill()
        yield

    @contextmanager
    def kill_launcher(self):
        """`serve`, or in production the API's launcher or a whole worker."""
        launcher = self.rng.choice(self.service.processes)
        arguments, children = launcher.cmdline()[2:], launcher.children(recursive=True)
        launcher.kill()
        launcher.wait()
        eventually(lambda: not any(map(is_alive, children)), 10)
        yield
        self.service.processes.remove(launcher)
        if "--port" in arguments:
            arguments[arguments.index("--port") + 1] = self.service.port
        log = self.service.launch(*arguments)
        eventually(log.read_text, START_SECONDS)

    @contextmanager
    def pause_worker(self):
        with self._stopped(self._some("linsep worker")):
            yield
            time.sleep(LEASE + 1)

    @contextmanager
    def fill_disk(self):
        """No process of the service can write to any file, as on a full disk."""
        everyone = [*self.service.processes, *self.service.children()]
        self._limit_files(everyone, 0)
        yield
        time.sleep(0.5)
        self._limit_files([*everyone, *self.service.children()], resource.RLIM_INFINITY)

    @contextmanager
    def lose_messages(self):
        with ExitStack() as stack:
            for worker in self.service.children("linsep worker"):
                stack.enter_context(self._stopped(worker))
            yield
            for message in (self.service.settings["data_dir"] / "broker").glob("*.msg"):
                message.unlink(missing_ok=True)

    @contextmanager
    def kill_redis(self):
        self.servers[1].crash()
        yield
        self.servers[1].start()

    @contextmanager
    def freeze_redis(self):
        with self._stopped(psutil.Process(self.servers[1].process.pid)):
            yield
            time.sleep(LEASE + 1)

    @contextmanager
    def crash_postgresql(self):
        self.servers[0].crash()
        try:
            with suppress(httpx.TransportError):
                refused = self.service.admin.get("/v1/jobs")
                assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
            yield
        finally:
            self.servers[0].start()

    @contextmanager
    def cut_off_host(self):
        """While it holds a shard. The other host must finish the count, and it must come back."""

        def nft(rules):
            subprocess.run([*self.service.host_of(["count"]), "nft", rules], check=True)

        def counters():
            return self.ask("GET", "/readyz")["workers"]["count"]

        eventually(lambda: counters() == 2)
        job, *answer = mixed_job(self.rng, long=True)
        self.unsent.append(("/v1/jobs", job, answer, f"cut-{self.faults.total()}"))
        eventually(lambda: self.send(len(self.unsent)) or not self.unsent, 120)
        path = f"/v1/jobs/{list(self.expected)[-1]}?wait=60"
        both_busy = 'linsep_leases{lane="count"} 2'
        eventually(lambda: both_busy in self.service.admin.get("/v1/metrics").text, pause=0.01)
        drop = "chain {0} {{ type filter hook {0} priority 0; policy drop; }};".format
        nft(f"table inet cut {{ {drop('input')} {drop('output')} }}")
        heal_at = time.monotonic() + (0 if self.faults["cut_off_host"] else LONG_PARTITION)
        yield
        eventually(lambda: self.ask("GET", path)["status"] == "succeeded", 180)
        eventually(lambda: counters() == 1)
        time.sleep(max(heal_at - time.monotonic(), 0))
        nft("delete table inet cut")
        eventually(lambda: counters() == 2, 120)

    @staticmethod
    @contextmanager
    def _stopped(process):
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGCONT)

    @staticmethod
    def _limit_files(processes, size):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def weather(folder, servers, settings, *, faults, jobs, seed, long_every=20):
    """Returns how many faults of each kind there were, and how many jobs and grades came right."""
    with Service(folder, lease_seconds=LEASE, **settings) as service:
        storm = Storm(service, servers, seed)
        storm.run(faults, jobs, long_every)
        storm.verify()
    return storm.faults, len(storm.expected), len(storm.students)


@contextmanager
def cluster():
    """The servers, and settings that put the second count worker on a host of its own."""

    def ip(words, inside=()):
        subprocess.run([*inside, "ip", *words.split()], check=True)

    ip("link set lo up")
    with namespace("net") as (pid, inside):
        ip(f"link add servers type veth peer name worker netns {pid}")
        for link, address, where in (
            ("servers", SERVERS_HOST, ()),
            ("worker", WORKER_HOST, inside),
        ):
            ip(f"address add {address}/30 dev {link}", where)
            ip(f"link set {link} up", where)
        with (
            private_servers(redis_host=SERVERS_HOST) as servers,
            pgbouncer(servers[0], SERVERS_HOST) as url,
        ):
            settings = {"database_url": url, "broker_url": servers[1].url}
            yield servers, settings | {"host_of": lambda words: inside if "count" in words else ()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deployment", choices=["local", "production", "cluster"])
    for name, usual in (("faults", 100), ("jobs", 500), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    sizes = vars(parser.parse_args())
    deployment, is_unshared = sizes.pop("deployment"), sizes.pop("unshared")
    if deployment == "cluster" and not is_unshared:  # so the machine's own network stays as it is
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.orig_argv[1:], "--unshared"])
    with ExitStack() as stack:
        servers, settings = None, {}
        if deployment == "cluster":
            servers, settings = stack.enter_context(cluster())
        elif deployment == "production":
            servers = stack.enter_context(private_servers())
            settings = {"database_url": servers[0].url, "broker_url": servers[1].url}
        folder = Path(tempfile.mkdtemp(prefix="linsep-faults-"))
        print(f"Logs are in {folder}", flush=True)
        faults, jobs, grades = weather(folder, servers, settings, **sizes)
    print(f"{jobs} jobs and {grades} grades were exact through {faults.total()} faults")
    print(dict(faults))


if __name__ == "__main__":
    main()
