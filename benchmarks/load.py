"""The service under load, beside plain Flask and Celery on the same PostgreSQL and Redis.

.ci/with-servers python -m benchmarks.load [throughput] [waiters] [rows] [memory] [idle]
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from sqlalchemy import text

from benchmarks.measure import DEPLOYMENTS, deployed, print_table, run_parts, seconds
from linsep.settings import Settings
from store.database import Database
from tests.harness import Api, Service, empty_postgresql, eventually
from tests.servers import free_port

PARAMS = {"hyperplanes": 4, "dimension": 3, "central": True}
JOB = {"kind": "regions.bound", "params": PARAMS, "fresh": True}


@contextmanager
def plain_celery() -> Iterator[Api]:
    """Two worker processes and one threaded API process, as linsep's quick lane has."""
    tools, port = Path(sys.executable).parent, free_port()
    commands = (
        "celery -A benchmarks.plain_celery.celery -q worker -c 2 --without-mingle --without-gossip",
        f"gunicorn -b 127.0.0.1:{port} --threads 8 --no-control-socket benchmarks.plain_celery:app",
    )
    with empty_postgresql(os.environ["TEST_POSTGRESQL_URL"]) as database, ExitStack() as stack:
        env = {"PEER_BROKER": os.environ["TEST_REDIS_URL"], "PEER_BACKEND": f"db+{database}"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for program, *arguments in map(str.split, commands):
            process = subprocess.Popen([tools / program, *arguments], env=os.environ | env, **quiet)
            stack.callback(process.wait)
            stack.callback(process.terminate)
        api = Api(f"http://127.0.0.1:{port}", "none")

        def answers() -> bool:
            with suppress(httpx.TransportError):
                return api.post("/v1/jobs?wait=60", json=JOB).is_success
            return False

        eventually(answers)
        yield api
        api.close()


def one(api: Api) -> None:
    assert api.post("/v1/jobs?wait=60", json=JOB).json()["result"]["regions"] == "14"


def singly(api: Api, jobs: int) -> None:
    """Both queues are first in, first out, so the last two jobs end last."""
    ids = [api.post("/v1/jobs", json=JOB).json()["id"] for _ in range(jobs)]
    for job_id in ids[-2:]:
        assert api.get(f"/v1/jobs/{job_id}?wait=60").json()["result"]["regions"] == "14"


def batch(api: Api, jobs: int) -> None:
    done = api.post("/v1/batches?wait=60", json={"jobs": [JOB] * jobs}).json()["jobs"]
    assert [job["result"]["regions"] for job in done] == ["14"] * jobs


def rates(api: Api) -> tuple[float, float, float]:
    return (
        500 / seconds(partial(batch, api, 500), warm_up=False, repeats=1),
        300 / seconds(partial(singly, api, 300), warm_up=False, repeats=1),
        1000 * seconds(partial(one, api), repeats=31),
    )


def throughput() -> None:
    """Medians of three rounds. Each takes the services in turn, since a machine's speed drifts."""
    starters = {"Flask and Celery": plain_celery} | {
        f"linsep, {deployment}": partial(admin_of, deployment) for deployment in DEPLOYMENTS[::-1]
    }
    rounds: dict[str, list[tuple[float, ...]]] = {name: [] for name in starters}
    for name, start in [*starters.items()] * 3:
        with start() as api:
            batch(api, 50)
            rounds[name].append(rates(api))
    rows = [(name, *np.median(each, axis=0)) for name, each in rounds.items()]
    print_table(["", "Jobs/s in batches of 500", "Jobs/s singly", "Median round trip, ms"], rows)


@contextmanager
def admin_of(deployment: str) -> Iterator[Api]:
    with deployed(deployment) as service:
        yield service.admin


def waiters() -> None:
    def latencies() -> list[float]:
        asks = (
            lambda: api.get("/healthz"),
            lambda: api.post("/v1/jobs", json=JOB),
            lambda: one(api),
        )
        return [1000 * seconds(ask, repeats=31) for ask in asks]

    rows = []
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service, ThreadPoolExecutor(200) as pool:
            api = service.admin
            rows.append((deployment, 0, *latencies()))
            for counter in service.children("worker count"):
                counter.suspend()
            job = api.submit("threshold.count", {"n": 9})
            url = f"{service.url}/v1/jobs/{job['id']}?wait=60"
            with httpx.Client(headers=api.headers, timeout=90, limits=httpx.Limits()) as many:
                answers = [pool.submit(many.get, url) for _ in range(200)]
                time.sleep(2)
                measured = latencies()
                rows.append((deployment, sum(not answer.done() for answer in answers), *measured))
                api.post(f"/v1/jobs/{job['id']}/cancel")
                assert {answer.result().json()["status"] for answer in answers} == {"cancelled"}
            for counter in service.children("worker count"):
                counter.resume()
    print_table(["", "Clients waiting", "/healthz, ms", "Submit, ms", "Round trip, ms"], rows)


def grow(service: Service, first: int, last: int) -> None:
    numbers = "WITH RECURSIVE n(i) AS (SELECT :first UNION ALL SELECT i + 1 FROM n WHERE i < :last)"
    jobs = f"""
        INSERT INTO jobs (seq, id, key_id, kind, version, status, lane, reused, created_at,
            planned_seconds, done_seconds, shard_wall_seconds, core_seconds)
        {numbers} SELECT i, 'job' || i, 'admin', 'regions.bound', 1, 'succeeded', 'quick', false, i,
            0, 0, 0, 0 FROM n"""
    rest = "FROM jobs WHERE seq >= :first AND seq <= :last"
    bodies = f"INSERT INTO job_bodies (job_seq, params, result) SELECT seq, '{{}}', '{{}}' {rest}"
    tags = f"INSERT INTO tags (job_seq, tag) SELECT seq, 'tag' || (seq / 100) {rest}"
    database = Database(Settings(**service.settings))
    with database.write() as connection:
        for statement in (jobs, bodies, tags):
            sql = statement.replace(":first", str(first)).replace(":last", str(last))
            connection.execute(text(sql))
        if connection.dialect.name == "postgresql":
            connection.execute(text("ANALYZE"))  # as autovacuum would have by then
    database.engine.dispose()


def rows() -> None:
    paths = ["/job500", "", "?cursor=500", "?tag=tag3", "?status=failed", "?kind=train"]
    table = []
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service:
            for first, last in ((1, 1000), (1001, 1_000_000)):
                grow(service, first, last)
                asks = (partial(service.admin.get, f"/v1/jobs{path}") for path in paths)
                times = [
                    1000 * seconds(lambda a=a: a().raise_for_status(), repeats=9) for a in asks
                ]
                table.append((deployment, f"{last:,}", *times))
    print_table(["ms", "Jobs", "Get", "List", "Deep page", "By tag", "By status", "By kind"], table)


def memory() -> None:
    table = []
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service:
            sizes = []
            for _ in range(20):
                batch(service.admin, 1000)
                everyone = [*service.processes, *service.children()]
                sizes.append(sum(process.memory_full_info().pss for process in everyone) >> 20)
            table.append((deployment, sizes[1], sizes[9], sizes[19]))
    print_table(["MB after jobs", "2,000", "10,000", "20,000"], table)


def idle() -> None:
    table = []
    for deployment in DEPLOYMENTS:
        with deployed(deployment) as service:
            everyone = [*service.processes, *service.children()]
            time.sleep(2)
            before = sum(sum(process.cpu_times()[:2]) for process in everyone)
            time.sleep(10)
            used = sum(sum(process.cpu_times()[:2]) for process in everyone) - before
            table.append((deployment, 100 * used / 10))
    print_table(["Idle", "% of a core"], table)


if __name__ == "__main__":
    run_parts(throughput, waiters, rows, memory, idle)
