"""Runs the examples in the README and the docs.

Each `json` block with a `kind` is submitted, and each `python` block is executed. A page's `sh`
blocks run as one script, beside its blocks that are marked `file=NAME`. Commands that a test cannot
run, such as servers and downloads, are `console` blocks.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from linsep import Client
from linsep.settings import Settings
from tests.drawings import digit_set, idx_file, picture_file
from tests.harness import ADMIN_KEY, clean_environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The commands under performance/ are benchmarks.
WITH_SHELL = [p for p in PAGES if "```sh\n" in p.read_text() and p.parent.name != "performance"]
pytestmark = pytest.mark.parametrize("service", ["local"], indirect=True)


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [(page.name, block) for page in pages for block in pattern.findall(page.read_text())]


def test_every_job_runs_and_gives_what_is_claimed(api):
    claims = 0
    for page in PAGES:
        for block, claim in re.findall(
            r"^```json\n([^`]*)^```(?:\n→ `(.*)`)?", page.read_text(), re.M
        ):
            if not re.match(r'\{\s*"kind"', block):
                continue
            answer = api.post("/v1/jobs?wait=60", content=block).json()
            assert "id" in answer, (page.name, answer)
            job, claimed = api.finish(answer), json.loads(claim or "{}")
            assert job["status"] == "succeeded", (page.name, job)
            assert {field: job["result"][field] for field in claimed} == claimed, (page.name, block)
            claims += len(claimed)
    assert claims > 20


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """What the examples take to be the reader's own."""
    folder, (images, labels) = tmp_path_factory.mktemp("own"), digit_set(30)
    rows = [f"{n / 2},{n % 3},{n % 4},{n % 5},{'ab'[n > 5]}\n" for n in range(12)]
    for name in ("flowers.csv", "new.csv"):
        (folder / name).write_text("".join(["a,b,c,d,kind\n", *rows]))
    (folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx_file(images)))
    (folder / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx_file(labels)))
    (folder / "seven.png").write_bytes(picture_file(images[7]))
    (folder / ".curlrc").write_text("fail\nsilent\nshow-error\n")
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.fixture(scope="module")
def run_example(service, users_files):
    def model(file, labels=None):
        data = client.upload(users_files / file, labels=labels and users_files / labels)
        params = {"dataset": data["id"], "model": {"type": "mlp", "hidden": [4], "epochs": 1}}
        return client.run("train", params)["model_id"]

    with Client(service.url, ADMIN_KEY) as client:
        env = clean_environment(url=service.url, key=ADMIN_KEY, **service.settings) | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "CURL_HOME": str(users_files),
            "URL": service.url,
            "KEY": ADMIN_KEY,
            "MODEL": model("flowers.csv"),
            "DIGITS": model("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"),
        }

    def run(interpreter, script):
        command = [*interpreter, "-c", script.replace("http://127.0.0.1:8000", service.url)]
        return subprocess.run(command, env=env, cwd=users_files, capture_output=True, text=True)

    return run


def test_python_examples_run(run_example):
    examples = blocks("python")
    assert examples
    for page, script in examples:
        ran = run_example([sys.executable], script)
        assert ran.returncode == 0, (page, ran.stderr)


@pytest.mark.parametrize("page", WITH_SHELL, ids=lambda page: page.name)
def test_shell_examples_run(run_example, users_files, page):
    for name, text in re.findall(r"^```\w+ file=(\S+)\n(.*?)^```", page.read_text(), re.M | re.S):
        (users_files / name).write_text(text)
    script = "".join(block for _, block in blocks("sh", [page]))
    ran = run_example(["bash", "-euxo", "pipefail"], script)
    assert ran.returncode == 0, ran.stderr


def test_links_lead_somewhere_and_every_setting_is_described(service):
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    described = (ROOT / "docs/deployment.md").read_text()
    assert [
        name for name in Settings.model_fields if f"LINSEP_{name.upper()}" not in described
    ] == []
