import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from cli.errors import explain
from cli.main import app
from tests.harness import LINSEP, clean_environment, eventually, linsep

FLOWERS = "width,colour,kind\n" + "".join(
    f"{width},{'red' if width % 3 else 'blue'},{'broad' if width > 20 else 'slim'}\n"
    for width in [*range(1, 16), *range(30, 45)]
)


def call(*arguments, stdin=None, env=None):
    """In this process, which is much faster than starting the command."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, env=env)
    if result.exception and not isinstance(result.exception, SystemExit):
        raise explain(result.exception) or result.exception
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def remote(service, api):
    return {"LINSEP_URL": service.url, "LINSEP_KEY": api.headers["Authorization"].split()[1]}


@pytest.fixture
def flowers(tmp_path):
    (tmp_path / "flowers.csv").write_text(FLOWERS)
    return tmp_path / "flowers.csv"


def test_the_short_commands_need_no_service(flowers, tmp_path):
    assert "1882" in call("count", 4)
    assert json.loads(call("check", "a xor b", "--json"))["separable"] is False
    assert json.loads(call("check", "-001", "--json"))["weights"] == ["1", "1"]
    saved = tmp_path / "weights.npz"
    trained = call("train", flowers, "--target", "kind", "--set", "epochs=50", "--save", saved)
    assert ["test_accuracy", "1"] in [line.split() for line in trained.splitlines()]
    assert np.load(saved)["classes"].tolist() == ["broad", "slim"]
    job = "kind: threshold.list\nparams: {n: 1}"
    call("run", "-", "--rows", tmp_path / "rows.csv", stdin=job)
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 1 + 4


def test_with_a_url_they_go_through_the_queue_and_give_the_same(remote, api, flowers):
    for command in (["count", 5], ["check", "a & !b"]):
        assert call(*command, "--json", env=remote) == call(*command, "--json")
    model = json.loads(call("train", flowers, "--json", env=remote))["model_id"]
    assert len(api.get("/v1/jobs").json()["items"]) == 3
    assert (
        call("models", "predict", model, flowers, env=remote).split()
        == ["slim"] * 15 + ["broad"] * 15
    )
    assert "flowers.csv" in call("datasets", "list", env=remote)
    call("models", "delete", model, env=remote)
    assert json.loads(call("models", "list", "--json", env=remote)) == []


def test_ctrl_c_says_how_to_pick_the_job_up(remote, api):
    command = subprocess.Popen(
        [LINSEP, "count", "10"], env=clean_environment() | remote, stderr=subprocess.PIPE, text=True
    )
    job = eventually(lambda: api.get("/v1/jobs").json()["items"])[0]
    api.job(job, wait=2)
    command.send_signal(signal.SIGINT)
    assert f"linsep jobs wait {job['id']}" in command.communicate(timeout=30)[1]
    assert command.returncode == 130
    assert call("jobs", "cancel", job["id"], env=remote) == "cancelled\n"


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["check", "a and"], 2, "expression"),
        (["train", "no-such-file.csv"], 2, "No such file"),
        (["jobs", "list", "--url", "https://linsep.invalid"], 3, "no key"),
    ],
)
def test_a_users_error_is_one_line_and_an_exit_code(arguments, code, cause):
    refused = linsep(*arguments)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (code, 1)
    assert cause in refused.stderr


def test_help_loads_nothing_heavy():
    code = "import cli.main, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "pydantic", "httpx", "sqlalchemy"}.isdisjoint(loaded)
