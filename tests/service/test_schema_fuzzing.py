"""Schemathesis against the service's own OpenAPI document. FUZZ_EXAMPLES asks for a longer run."""

import os
import subprocess
import sys
from pathlib import Path

from tests.harness import Service

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"


def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(tmp_path):
    with Service(tmp_path, max_work_hours=0.001) as service:
        command = [Path(sys.executable).with_name("schemathesis"), "run", "--seed", "0"]
        command += [f"{service.url}/openapi.json", "--phases", "examples,fuzzing", "--no-shrink"]
        command += ["--checks", f"{CHECKS},response_schema_conformance"]
        command += ["--header", f"Authorization: {service.admin.headers['Authorization']}"]
        command += ["--max-examples", os.environ.get("FUZZ_EXAMPLES", "3")]
        command += ["--suppress-health-check", "all", "--request-timeout", "90"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stdout[-20_000:] + run.stderr[-2000:]
        assert "internal error" not in service.logs(), service.logs()[-8000:]
