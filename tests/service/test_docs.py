"""Runs the examples in the README and the docs.

Each `json` block with a `kind` is submitted, each `python` block is executed, and so is each `sh`
block of the README and of the pages on the clients.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from linsep.settings import Settings
from tests.harness import ADMIN_KEY, clean_environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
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


def test_python_and_shell_examples_run(service, tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = clean_environment(url=service.url, key=ADMIN_KEY) | {"PATH": path, "KEY": ADMIN_KEY}
    shell = blocks("sh", [PAGES[0], ROOT / "docs/clients.md", ROOT / "docs/api.md"])
    scripts = [([sys.executable, "-c"], *example) for example in blocks("python")]
    scripts += [(["bash", "-eo", "pipefail", "-c"], *example) for example in shell]
    assert len(scripts) >= 4
    for interpreter, page, script in scripts:
        command = [*interpreter, script.replace("http://127.0.0.1:8000", service.url)]
        ran = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, (page, ran.stderr)


def test_links_lead_somewhere_and_every_setting_is_described(service):
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    described = (ROOT / "docs/deployment.md").read_text()
    assert [
        name for name in Settings.model_fields if f"LINSEP_{name.upper()}" not in described
    ] == []
