"""Starting, stopping and killing. Each test has a service of its own."""

import json
import re
import signal
import stat
import subprocess
import time

from tests.harness import Service, eventually, is_alive, linsep

NINE = "144130531453121108"


def busy_counters(service):
    """The count workers that use the processor over the next moment."""
    workers = service.children("worker count")
    before = [worker.cpu_times().user for worker in workers]
    time.sleep(0.2)
    return [w for w, used in zip(workers, before, strict=True) if w.cpu_times().user > used + 0.02]


def test_a_count_survives_a_killed_worker_and_a_restart_and_its_ledger_checks(deployment, tmp_path):
    with Service(tmp_path, lease_seconds=3, **deployment) as service:
        job = service.admin.submit("threshold.count", {"n": 9})
        eventually(lambda: service.admin.job(job)["progress"] > 0, pause=0.01)
        victim = service.children("worker count")[0]
        victim.kill()
        assert service.admin.job(job)["status"] == "running"
        service.stop(signal.SIGKILL)
        service.start()
        assert service.admin.finish(job)["result"]["functions"] == NINE
        ledger = service.admin.get(f"/v1/jobs/{job['id']}/ledger").text
        assert "Traceback" not in service.logs()

    checked = linsep("ledger", "-", "--shard", 0, stdin=ledger)
    assert json.loads(checked.stdout)["functions"] == NINE
    assert "Shard 0 gives the same share" in checked.stderr


def test_dead_processes_are_replaced_and_cancelling_frees_the_workers(deployment, tmp_path):
    with Service(tmp_path, **deployment) as service:
        everyone = service.children()
        for process in everyone:
            process.kill()
        eventually(lambda: len(list(filter(is_alive, service.children()))) == len(everyone))
        job = service.admin.submit("threshold.count", {"n": 10})
        eventually(lambda: busy_counters(service))
        service.admin.post(f"/v1/jobs/{job['id']}/cancel")
        eventually(lambda: not busy_counters(service), seconds=30)
        assert service.admin.job(job)["status"] == "cancelled"


def test_serve_makes_a_private_key_prints_a_working_line_and_refuses_a_second(tmp_path):
    service = Service(tmp_path, admin_key="", data_dir=tmp_path / "it's here")
    log = service.launch("serve", "--port", 0)
    try:
        line = eventually(lambda: re.search(r"^curl .*127.0.0.1:(\d+).*$", log.read_text(), re.M))
        answer = subprocess.check_output(f"{line[0]} -s --noproxy '*'", shell=True, timeout=90)
        assert json.loads(answer)["result"]["functions"] == "1882"
        key_file = tmp_path / "it's here" / "admin.key"
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        assert key_file.read_text().strip() not in log.read_text()

        same_folder = linsep("serve", "--port", 0, "--data-dir", key_file.parent)
        same_port = linsep("serve", "--port", line[1], "--data-dir", tmp_path / "other")
        for refused, cause in [(same_folder, "already using"), (same_port, "already in use")]:
            assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
            assert cause in refused.stderr
    finally:
        service.stop(signal.SIGINT)


def test_a_bad_set_up_gets_one_line(tmp_path):
    for settings, cause in [
        ({}, "run `linsep migrate` first"),
        ({"lease_seconds": "soon"}, "LINSEP_LEASE_SECONDS should be a valid number"),
        ({"database_url": "nonsense"}, "LINSEP_DATABASE_URL should be"),
    ]:
        refused = linsep("worker", data_dir=tmp_path, **settings)
        assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
        assert cause in refused.stderr
