"""Runs the commands and settings of docker-compose.yml as plain processes."""

import json
import re
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from linsep.settings import Settings
from tests.harness import ADMIN_KEY, Api, Service, eventually, linsep
from tests.servers import free_port

TEXT = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_every_setting_is_passed_on_no_secret_has_a_default_and_only_the_api_is_published():
    fixed = {"data_dir", "database_url", "broker_url", "admin_key"}
    passed_on = {f"LINSEP_{name.upper()}" for name in Settings.model_fields.keys() - fixed}
    assert set(re.findall(r"\$\{(\w+):-", TEXT)) == {"LINSEP_PUBLISH", *passed_on}
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    assert [name for name, each in SERVICES.items() if "healthcheck" not in each] == ["migrate"]
    assert not any("container_name" in service for service in SERVICES.values())


@pytest.fixture
def composed(own_servers):
    """A service's settings and commands, with loopback ports for the containers' addresses."""
    database, broker = own_servers
    port = free_port()
    secrets = {"LINSEP_ADMIN_KEY": ADMIN_KEY}
    addresses = {
        "@postgres:5432": f"@127.0.0.1:{database.port}",
        "@redis:6379": f"@127.0.0.1:{broker.port}",
        "0.0.0.0": "127.0.0.1",
        "8000": str(port),
    }

    def here(text):
        text = re.sub(r"\$\{\w+:-(.*?)}", r"\1", text)
        text = re.sub(r"\$\{(\w+):\?.*?}", lambda name: secrets.get(name[1], broker.password), text)
        return re.sub("|".join(map(re.escape, addresses)), lambda found: addresses[found[0]], text)

    def of(name):
        service = SERVICES[name]
        settings = {k.removeprefix("LINSEP_"): here(v) for k, v in service["environment"].items()}
        check = service.get("healthcheck", {"test": []})["test"]
        assert service["command"][0] == "linsep"
        return settings, [here(word) for word in service["command"][1:]], [*map(here, check[2:])]

    return of, f"http://127.0.0.1:{port}"


def test_its_commands_make_a_working_service(composed, tmp_path):
    of, url = composed
    settings, command, _ = of("migrate")
    assert linsep(*command, **settings).returncode == 0
    settings, _, check = of("count")
    assert linsep(*check, **settings).returncode == 1
    service = Service(tmp_path)
    try:
        for name in ("api", "quick", "train", "count"):
            service.settings, command, _ = of(name)
            service.launch(*command)
        eventually(lambda: "The API is at" in service.logs())
        api = Api(url, ADMIN_KEY)
        eventually(lambda: all(api.get("/readyz").json()["workers"].values()))
        job = api.finish(api.submit("threshold.count", {"n": 5}, fresh=True))
        assert job["result"]["functions"] == "94572"
        for name in ("api", "count"):
            settings, _, check = of(name)
            assert linsep(*check, **settings).returncode == 0

        families = text_string_to_metric_families(api.get("/v1/metrics").text)
        metrics = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        assert metrics["linsep_workers", "quick"] == 2
        assert metrics["linsep_jobs", "count", "queued"] == 0
        assert metrics["linsep_job_run_seconds", "quick", "0.5"] > 0
        events = [json.loads(line) for line in service.logs().splitlines() if line.startswith("{")]
        assert (job["id"], "job succeeded") in [(e.get("job_id"), e["message"]) for e in events]
    finally:
        service.stop()
