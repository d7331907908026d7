"""linsep among the real programs that operators put around it. `make environment` runs these."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path
from urllib.parse import urljoin

import httpx
import psycopg
import pytest

from core.base.shards import Entry, Shard
from core.jobs.steps import Advance
from linsep import Client
from linsep.settings import Settings
from store import admission, broker, keys, outputs, queue, schema
from store.database import Database
from tests.browser.pages import chromium, new_page
from tests.browser.test_staff_pages import teach_a_class
from tests.faults import ASSIGNMENT
from tests.harness import ADMIN_KEY, START_SECONDS, Service, eventually, require
from tests.servers import documented, free_port, listening, namespace, pgbouncer, private_servers
from worker.runner import retried

SMALL = {"kind": "regions.bound", "params": {"hyperplanes": 3, "dimension": 2}, "fresh": True}
ANSWER = {"student": "ada", "answers": {"and": {"weights": [1, 1], "threshold": 2}}}
local_only = pytest.mark.parametrize("service", ["local"], indirect=True)


def require_programs(*names):
    for name in names:
        require(shutil.which(name), f"{name} installed")


def require_namespaces():
    require_programs("unshare", "nsenter")
    made = subprocess.run(["unshare", "--net", "--mount", "true"], check=False)
    require(made.returncode == 0, "the right to make namespaces")


@pytest.fixture
def certificate(tmp_path):
    """Self-signed, for 127.0.0.1, with its key."""
    require_programs("openssl")
    files = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext"
    command = [
        *request.split(),
        "subjectAltName=IP:127.0.0.1",
        "-out",
        files[0],
        "-keyout",
        files[1],
    ]
    subprocess.run(command, check=True, capture_output=True)
    return files


@pytest.fixture
def nginx(service, certificate, tmp_path):
    """The service's address behind the manual's nginx, which adds TLS and a prefix."""
    require_programs("nginx")
    port = free_port()
    here = {"443": f"127.0.0.1:{port}", "8000": str(service.port)}
    here |= {
        f"/etc/ssl/example.edu.{e}": str(f)
        for e, f in zip(("pem", "key"), certificate, strict=True)
    }
    folders = [
        f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    ]
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {}\n"
        f"http {{ access_log off; {' '.join(folders)}\n{documented('nginx', here)}}}"
    )
    with listening(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "log"], "127.0.0.1", port):
        yield f"https://127.0.0.1:{port}/linsep"


@pytest.mark.parametrize("service", ["production"], indirect=True)
def test_a_class_works_in_the_browser_on_postgresql_behind_tls(service, nginx):
    with chromium() as browser, new_page(browser, nginx, ignore_https_errors=True) as page:
        teach_a_class(browser, page, service.key("instructor"), nginx, ignore_https_errors=True)
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]


@local_only
def test_the_manuals_nginx_passes_uploads_and_keeps_links_under_its_prefix(
    service, nginx, certificate, tmp_path, monkeypatch
):
    url = f"{nginx}/"
    trust = ssl.create_default_context(cafile=certificate[0])
    headers = service.admin.headers
    with httpx.Client(headers=headers, verify=trust, timeout=90, trust_env=False) as web:
        table = b"a,b\n" + b"1.5,x\n2.5,y\n" * 250_000
        for made in (
            web.post(f"{url}v1/datasets", files={"file": table}),
            web.post(f"{url}v1/jobs?wait=60", json=SMALL),
            web.post(f"{url}v1/assignments", json=ASSIGNMENT),
        ):
            assert web.get(urljoin(url, made.headers["Location"])).json()["id"] == made.json()["id"]
        assert web.get(f"{url}openapi.json").json()["servers"] == [{"url": "/linsep"}]
        for page in ("", "docs"):
            links = re.findall(r'(?:href|src)="([^"#]+)"', web.get(url + page).text)
            assert links and all(web.get(urljoin(url + page, link)).is_success for link in links)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
        with Client(url, key=ADMIN_KEY) as client:
            assert client.run(SMALL["kind"], SMALL["params"])["regions"] == 7


@local_only
def test_promtool_accepts_the_metrics(service):
    require_programs("promtool")
    service.admin.result(**SMALL)
    metrics = service.admin.get("/v1/metrics").text
    assert 'linsep_job_run_seconds{lane="quick",quantile="0.5"}' in metrics
    command = ["promtool", "check", "metrics"]
    checked = subprocess.run(command, input=metrics, text=True, capture_output=True, check=False)
    assert checked.returncode == 0, checked.stderr


def test_a_broker_over_tls_must_prove_its_name(certificate, tmp_path, monkeypatch):
    def is_reachable(url):
        return broker.is_reachable(broker.celery_app(Settings(broker_url=url)))

    require_programs("redis-server")
    port, (public, private) = free_port(), certificate
    command = ["redis-server", "--bind", "127.0.0.1", "--port", 0, "--tls-port", port, "--save", ""]
    command += ["--tls-cert-file", public, "--tls-key-file", private, "--tls-auth-clients", "no"]
    url, authority = f"rediss://127.0.0.1:{port}/0", f"?ssl_ca_certs={public}"
    misnamed = url.replace("127.0.0.1", "localhost")
    with listening(command, "127.0.0.1", port, cwd=tmp_path):
        assert not any(
            map(is_reachable, (url, misnamed + authority, f"{url}?ssl_check_hostname=1"))
        )
        assert is_reachable(url + authority)
        monkeypatch.setenv("SSL_CERT_FILE", str(public))
        assert is_reachable(url) and not is_reachable(misnamed)
        with Service(tmp_path, broker_url=url) as service:
            assert service.admin.result(**SMALL)["regions"] == "7"


@pytest.fixture
def pooled():
    require_programs("pgbouncer", "redis-server")
    with private_servers() as (database, redis), pgbouncer(database) as url:
        yield {"database_url": url, "broker_url": redis.url}, database.url


def test_every_request_is_answered_behind_pgbouncer(pooled, tmp_path):
    with Service(tmp_path, **pooled[0]) as service, ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda _: service.admin.result(**SMALL)["regions"], range(200))
        assert list(results) == ["7"] * 200
        assert "Traceback" not in service.logs()


@pytest.mark.timeout(600)
def test_the_queries_of_256_workers_fit_in_postgresqls_usual_connections(pooled):
    def work(number):
        def ask(transition, *arguments):
            """As a worker does, since a busy pooler may turn a query away."""
            return retried(lambda: transition(own, *arguments))

        own = Database(settings)
        try:
            with logins:  # each hashes its password, on a core of its own in a real cluster
                ask(queue.has_work, "count")
            held = eventually(lambda: ask(queue.claim, "count", f"w{number}", 600), 200, pause=0.5)
            all_hold_a_shard.wait(200)
            assert all(ask(queue.renew, held, 0.5, 600) for _ in range(3))
            assert ask(queue.finish, held, Advance(entry=Entry(held.definition, 1)), {}, spent)
        finally:
            own.engine.dispose()

    settings, spent = Settings(**pooled[0]), queue.Usage(1, 1)
    database, all_hold_a_shard = Database(settings), threading.Barrier(256)
    logins = threading.Semaphore(2)
    schema.migrate(database)
    keys.set_root(database, "secret")
    admission.submit(database, keys.ROOT_ID, admission.NewJob("k", 1, {}, "count", 9), None, 9)
    start = queue.claim(database, "count", "planner", 600)
    queue.finish(database, start, Advance(shards=[Shard(n, 1.0) for n in range(256)]), {}, spent)
    with ThreadPoolExecutor(256) as pool:
        list(pool.map(work, range(256)))
    counted = outputs.ledger_entries(database, start.job_seq)
    assert sorted(entry.shard for entry in counted) == list(range(256))
    with psycopg.connect(pooled[1]) as direct:
        clients = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
        assert direct.execute(clients).fetchone()[0] <= 21


@pytest.mark.timeout(1500)
def test_a_cluster_loses_nothing_when_a_host_is_cut_off():
    require_namespaces()
    require_programs("ip", "nft", "pgbouncer", "redis-server")
    command = [sys.executable, "-m", "tests.faults", "cluster", "--faults", "16", "--jobs", "32"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "34 jobs and 16 grades were exact" in run.stdout, run.stdout + run.stderr
    assert "'cut_off_host': 2" in run.stdout


@pytest.mark.timeout(600)
def test_a_cpu_quota_limits_the_workers(tmp_path):
    """The control groups are files of the test's own, which only its namespace can see."""
    require_namespaces()
    quota = "mount -t tmpfs test /sys/fs/cgroup && echo 100000 100000 > /sys/fs/cgroup/cpu.max"
    with namespace("mount") as (_, inside):
        subprocess.run([*inside, "sh", "-c", quota], check=True)
        service = Service(tmp_path, host_of=lambda _: inside)
        try:
            log = service.launch("serve", "--port", 0)
            url = eventually(lambda: re.search(r"http://[\d.:]+", log.read_text()), START_SECONDS)
            ready = eventually(lambda: httpx.get(f"{url[0]}/readyz").json()["workers"]["count"])
        finally:
            service.stop()
    assert ready == 1


def test_a_full_disk_is_reported_and_recovered_from(tmp_path):
    def status(path):
        return api.get(path).status_code

    def grade():
        return api.post(f"/v1/assignments/{assignment}/submissions?wait=60", json=ANSWER)

    def upload(megabytes):
        digits = os.urandom(megabytes << 20)
        images = (0x803).to_bytes(4) + b"".join(n.to_bytes(4) for n in (megabytes << 10, 32, 32))
        labels = (0x801).to_bytes(4) + (megabytes << 10).to_bytes(4) + b"\0\1" * (megabytes << 9)
        return api.post("/v1/datasets", files={"file": images + digits, "labels": labels})

    require_namespaces()
    (disk := tmp_path / "disk").mkdir()
    with namespace("mount") as (pid, inside):
        subprocess.run(
            [*inside, "mount", "-t", "tmpfs", "-o", "size=24m", "test", disk], check=True
        )
        with Service(tmp_path, host_of=lambda _: inside, data_dir=disk) as service:
            api = service.admin
            assignment = api.post("/v1/assignments", json=ASSIGNMENT).json()["id"]

            for megabytes in (30, 15):  # the second would fit in the log, but not also in the file
                refused = upload(megabytes)
                assert (refused.status_code, "no room" in refused.text) == (503, True)
                assert (status("/readyz"), grade().json()["score"]) == (200, 3)

            filler = Path(f"/proc/{pid}/root{disk}/another program's file")
            with pytest.raises(OSError, match="No space"):
                filler.write_bytes(bytes(24 << 20))
            assert (status("/readyz"), grade().status_code, status("/v1/jobs")) == (503, 503, 200)
            filler.unlink()
            assert (status("/readyz"), grade().json()["score"]) == (200, 3)

            kept = list(takewhile(lambda made: made.is_success, (upload(2) for _ in range(12))))
            assert 5 < len(kept) < 12
            long_list = api.finish(api.submit("threshold.list", {"n": 5}))
            assert "no room" in long_list["error"]["detail"]
            assert (status("/readyz"), grade().json()["score"]) == (200, 3)
            for made in kept:
                assert api.delete(made.headers["Location"]).status_code == 204
            again = api.finish(api.post(f"/v1/jobs/{long_list['id']}/retry").json())
            assert api.get(f"/v1/jobs/{again['id']}/rows").json()["total"] == 94_572
            assert "Traceback" not in service.logs()
