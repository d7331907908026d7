import json
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest

from cli import output
from cli.errors import CommandError
from tests.commands import call, environment_of, invoke, words
from tests.harness import LINSEP, clean_environment, eventually, linsep

FLOWERS = "width,colour,kind\n" + "".join(
    f"{width},{'red' if width % 3 else 'blue'},{'broad' if width > 20 else 'slim'}\n"
    for width in [*range(1, 16), *range(30, 45)]
)


@pytest.fixture
def remote(api):
    return environment_of(api)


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
    assert ["test_accuracy", "1"] in words(trained)
    assert np.load(saved)["classes"].tolist() == ["broad", "slim"]
    job = "kind: threshold.list\nparams: {n: 1}"
    call("run", "-", "--rows", tmp_path / "rows.csv", stdin=job)
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 1 + 4


@pytest.mark.parametrize("typed", ["0 1 1 0", "0,1,1,0", "[0, 1, 1, 0]", "xor", "XOR"])
def test_check_takes_a_table_with_gaps_and_a_gates_name(typed):
    assert json.loads(call("check", typed, "--json"))["truth_table"] == "0110"


@pytest.mark.parametrize(("typed", "widths"), [("3", [3]), ("3,2", [3, 2]), ("[3]", [3])])
def test_hidden_layers_need_no_brackets(remote, api, typed, widths):
    call(
        "train",
        "xor-2",
        "--model",
        "mlp",
        "--set",
        f"hidden={typed}",
        "--set",
        "epochs=1",
        env=remote,
    )
    assert api.get("/v1/jobs").json()["items"][0]["params"]["model"]["hidden"] == widths


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (17_791_712_345_678, 264_165_000_000, "17,790,000,000,000 ± 260,000,000,000"),
        (0.0318712, 0.000346693, "0.03187 ± 0.00035"),
        (1.44130531e17, 9.87e14, "1.4413e+17 ± 9.9e+14"),
        (104, 0, "104"),
    ],
)
def test_an_estimate_is_rounded_to_its_error(value, error, shown, capsys):
    output.show({"count": {"value": value, "standard_error": error}}, as_json=False)
    assert capsys.readouterr().out == f"count  {shown}\n"


def test_a_command_that_uses_a_service_loads_no_slow_library(remote):
    job = "kind: threshold.count\nparams: {n: 2}"
    env = clean_environment() | remote | {"PYTHONPROFILEIMPORTTIME": "1"}
    ran = subprocess.run(
        [LINSEP, "run", "-"], input=job, env=env, capture_output=True, text=True, check=True
    )
    loaded = {line[-1] for line in words(ran.stderr)}
    assert "httpx" in loaded and loaded.isdisjoint({"numpy", "rich.console"})


def test_a_platform_is_added_and_changed(service):
    def platforms(*arguments):
        return call("platforms", *arguments, env=environment_of(service.admin))

    site = "https://lms.example.edu"
    given = {"issuer": site, "client_id": uuid.uuid4().hex}
    given |= {f"{part}_url": f"{site}/{part}" for part in ("login", "token", "keys")}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    made = platforms("add", "LMS", *options, "--deployment-id=1", "--deployment-id=2").strip()
    added = json.loads(platforms("show", made, "--json"))
    assert added == added | given | {"deployment_ids": ["1", "2"], "match_by": ["email"]}
    platforms("change", made, "--name=New", "--deployment-id=3", "--match-by=none")
    changed = added | {"name": "New", "deployment_ids": ["3"], "match_by": []}
    assert json.loads(platforms("show", made, "--json")) == changed
    with pytest.raises(CommandError, match="should start with https://"):
        platforms("change", made, "--keys-url=http://lms.example.edu/keys")
    platforms("delete", made)


def test_steps_and_curves_are_printed_as_tables():
    trace = words(call("run", Path(__file__).parents[2] / "examples/jobs/trace-and.yaml"))
    assert trace[1][:3] == ["step", "pass", "row"]
    assert " ".join(trace[2]) == "1 1 0 [0, 0] 0 0 1 yes 1/10 [0, 0] 1/10"
    assert trace[25][0] == "24" and ["updates", "11"] in trace
    job = {"dataset": "majority-5", "models": [{"type": "tree"}], "trials": 3}
    sent = json.dumps({"kind": "learning_curve", "params": job})
    [curve] = json.loads(call("run", "-", "--json", stdin=sent))["curves"]
    heading, *points = words(call("run", "-", stdin=sent).split("\n\n")[0])[1:]
    assert [int(point[heading.index("sizes")]) for point in points] == curve["sizes"]


def test_a_plot_has_the_view_that_is_asked_for_here_and_through_a_service(remote, api, tmp_path):
    def drawn(name, *options, env=None):
        call("check", "a xor b", "--plot", tmp_path / name, *options, env=env)
        return (tmp_path / name).read_bytes()

    default = drawn("a.svg", env=remote)
    job = api.get("/v1/jobs").json()["items"][0]["id"]
    first, second, *_ = api.get(f"/v1/jobs/{job}/plots").json()["items"]
    assert drawn("b.SVG") == default and f">{first['title']}<" in default.decode()
    other = drawn("c.svg", "--view", second["view"])
    assert other != default and other == drawn("d.svg", "--view", second["view"], env=remote)
    fetched = call("jobs", "download", job, "plot.svg", "--view", second["view"], env=remote)
    assert fetched == other.decode()
    assert drawn("e.png").startswith(b"\x89PNG")
    for env in (None, remote):
        with pytest.raises(CommandError, match=f"no view 'nope'; it has {first['view']}"):
            drawn("f.svg", "--view", "nope", env=env)


def test_a_plot_that_fails_loses_no_result(tmp_path):
    ran = linsep("check", "0110", "--plot", tmp_path / "a.svg", "--view", "nope")
    assert ran.returncode == 2 and ["separable", "no"] in words(ran.stdout)


def test_jobs_are_submitted_listed_downloaded_and_deleted(remote):
    def jobs(*arguments, **options):
        return call("jobs", *arguments, env=remote, **options)

    job = jobs("submit", "-", stdin="kind: threshold.list\nparams: {n: 2}\ntags: [week3]").strip()
    assert ["functions", "14"] in words(jobs("wait", job))
    assert ["status", "succeeded"] in words(jobs("show", job))
    assert [row[0] for row in words(jobs("list", "--tag", "week3"))] == ["id", job]
    assert jobs("list", "--status", "failed", "--json") == "[]\n"
    assert len(jobs("download", job, "rows.jsonl").splitlines()) == 14
    jobs("delete", job)
    assert jobs("list", "--json", "--url", remote["LINSEP_URL"].rstrip("/") + "/v1/") == "[]\n"


def test_a_cancelled_job_is_resumed_and_its_ledger_checked(remote):
    sent = "kind: threshold.count\nparams: {n: 9}\nfresh: true"
    job = call("jobs", "submit", "-", stdin=sent, env=remote).strip()
    assert call("jobs", "cancel", job, env=remote) == "cancelled\n"
    with pytest.raises(CommandError, match=f"linsep jobs retry {job}"):
        call("jobs", "wait", job, env=remote)
    with pytest.raises(CommandError, match="had not finished"):
        call("ledger", "-", stdin=call("jobs", "download", job, "ledger", env=remote))
    call("jobs", "retry", job, env=remote)
    assert ["functions", "144130531453121108"] in words(call("jobs", "wait", job, env=remote))
    ledger = call("jobs", "download", job, "ledger", env=remote)
    # PowerShell's > writes UTF-16.
    for saved in (
        ledger,
        ledger.replace("\n", "\r\n").encode("utf-16"),
        ledger.replace("\n", "\r"),
    ):
        checked = invoke("ledger", "-", stdin=saved)
        assert json.loads(checked.stdout)["functions"] == "144130531453121108"
        assert "add up to the job's result" in checked.stderr
    assert "no rows" in invoke("jobs", "download", job, "rows.csv", env=remote).stderr


def test_a_fresh_count_is_not_reused(remote, api):
    for options in ([], [], ["--fresh"]):
        call("count", 3, *options, env=remote)
    assert [job["reused"] for job in api.get("/v1/jobs").json()["items"][:2]] == [False, True]


def test_a_key_is_made_listed_and_revoked(service):
    admin = environment_of(service.admin)
    made = json.loads(call("keys", "create", "short-lived", "--json", env=admin))
    own = admin | {"LINSEP_KEY": made["key"]}
    assert call("jobs", "list", "--json", env=own) == "[]\n"
    listed = call("keys", "list", env=admin)
    assert words(listed)[1][:3] == [made["id"], "short-lived", "user"] and made["key"] not in listed
    call("keys", "revoke", made["id"], env=admin)
    with pytest.raises(CommandError, match="revoked"):
        call("jobs", "list", env=own)


@pytest.mark.parametrize("service", ["local"], indirect=True)
def test_a_backup_is_restored_and_pruned(service, api, tmp_path):
    def prune(*options):
        return int(call("prune", "--data-dir", tmp_path / "new", *options).split()[-1])

    for tags in (["thesis"], []):
        api.result("regions.bound", {"hyperplanes": 2, "dimension": 2}, tags=tags)
    backup = tmp_path / "backup.db"
    call("backup", backup, "--data-dir", service.settings["data_dir"])
    call("restore", backup, "--data-dir", tmp_path / "new")
    with pytest.raises(CommandError, match="already holds data"):
        call("restore", backup, "--data-dir", tmp_path / "new")
    assert prune("--days", 1) == 0
    assert (stored := prune("--days", 0, "--dry-run")) >= 2
    assert prune("--days", 0, "--keep-tag", "thesis") == stored - 1
    assert prune("--days", 0) == 1


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["count", 2, "--view", "growth"], None, "--view needs --plot"),
        (["count", 2, "--plot", "a.pdf"], None, "ends in .svg or .png"),
        (["run", "-"], "kind: threshold.count\nn: 3", "params: is required; n: is not a known"),
        (["jobs", "download", "x", "ledger", "--view", "a"], None, "--view is for plot"),
    ],
)
def test_a_slip_is_named(arguments, stdin, cause):
    with pytest.raises(CommandError, match=cause):
        call(*arguments, stdin=stdin)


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
        [LINSEP, "count", "10"],
        env=clean_environment() | remote,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # `make test &` ignores it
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
