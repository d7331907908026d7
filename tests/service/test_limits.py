"""A service with low limits."""

import sys

import psutil
import pytest

from tests.harness import Service, eventually

LIMITS = {
    "max_json_mb": 1,
    "max_body_mb": 2,
    "max_queued_jobs": 5,
}
LARGE = {"kind": "threshold.count", "params": {"n": 10}}


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("strict"), **LIMITS) as service:
        yield service


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b" " * (2 << 20), 413, "LINSEP_MAX_JSON_MB"),
        (iter([b"{}", b" " * (1 << 20)]), 413, "LINSEP_MAX_JSON_MB"),
        (b'{"a":' + b"[" * 300 + b"]" * 300 + b"}", 400, "nest 200 deep"),
        (b"[" * 500_000, 400, "nested too deeply"),
        (b'{"a":' + b"9" * 500_000 + b"}", 400, "digits"),
        (b'{"kind":"regions.count","params":{"hyperplanes":[[1e999999999,1]]}}', 422, "exponent"),
    ],
    ids=["size", "chunked", "nesting", "deep nesting", "digits", "exponent"],
)
def test_a_body_past_a_limit_is_refused(strict, body, status, cause):
    answer = strict.admin.post("/v1/jobs", content=body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)


def test_an_upload_past_the_limit_is_refused_however_it_is_sent(strict):
    rows = b"1,2,0\n3,4,1\n" * 200_000
    assert strict.admin.post("/v1/datasets", files={"file": rows}).status_code == 413
    assert strict.admin.post("/v1/datasets", content=iter([rows])).status_code == 413


def test_a_key_may_queue_only_so_many_jobs(strict):
    flooder, other = strict.key(), strict.key()
    accepted = flooder.post("/v1/batches", json={"jobs": [LARGE] * 5}).json()["jobs"]
    refused = flooder.post("/v1/batches", json={"jobs": [LARGE] * 3})
    assert (refused.status_code, "Retry-After" in refused.headers) == (429, True)
    for job in [*accepted, other.submit(**LARGE)]:
        strict.admin.post(f"/v1/jobs/{job['id']}/cancel")


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's memory")
def test_a_job_that_exhausts_memory_fails_with_the_reason_and_the_next_one_runs(strict):
    api = strict.key()
    small = {"dataset": "majority-7", "model": {"type": "mlp", "epochs": 1}}
    api.result("train", small)
    (worker,) = strict.children("worker train")
    cap = worker.rlimit(psutil.RLIMIT_DATA)
    assert 0 < cap[0] < 8 << 30
    worker.rlimit(psutil.RLIMIT_DATA, (worker.memory_info().data + (300 << 20), cap[1]))
    wide = {"type": "mlp", "hidden": [6000, 6000], "epochs": 50}
    job = api.finish(api.submit("train", {"dataset": "majority-11", "model": wide}))
    assert (job["lane"], job["status"]) == ("train", "failed")
    assert "memory" in job["error"]["detail"]
    eventually(lambda: api.result("train", small))


def test_a_job_that_overruns_fails_and_a_key_that_floods_is_slowed(tmp_path):
    with Service(tmp_path, max_quick_seconds=0.1, max_requests_per_minute=40) as service:
        api = service.key()
        job = api.finish(api.submit("threshold.count", {"n": 11, "estimate": True}))
        assert "LINSEP_MAX_QUICK_SECONDS" in job["error"]["detail"]
        answers = [api.get("/v1/kinds") for _ in range(85)]
        assert {answer.status_code for answer in answers} == {200, 429}
        assert service.key().get("/v1/kinds").status_code == 200
