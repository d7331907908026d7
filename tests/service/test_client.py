import subprocess
import sys
import threading
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from linsep import ApiError, Client, LinsepError


@pytest.fixture
def client(service, api):
    with Client(service.url, api.headers["Authorization"].split()[1]) as client:
        yield client


def test_counts_are_ints_and_rationals_are_fractions(client):
    result = client.run("threshold.count", {"n": 3})
    assert result["functions"] == 104
    assert result["share"] == Fraction(13, 32)
    assert result["share_decimal"] == "0.40625"
    assert result["functions_of_fewer_inputs"] == [2, 4, 14]
    assert result["bounds"] == {"two_to_n_squared": 512, "general_position": 128}


def test_a_batch_comes_back_in_order_and_pages_are_followed(client):
    jobs = client.batch([{"kind": "threshold.count", "params": {"n": n}} for n in range(5)])
    assert [job.result["functions"] for job in jobs] == [2, 4, 14, 104, 1882]
    assert [job.id for job in client.jobs(limit=2)] == [job.id for job in reversed(jobs)]
    assert (
        len(client.request("GET", "/v1/jobs?limit=3", query={"status": "succeeded"})["items"]) == 3
    )


def test_a_refusal_is_an_exception_that_names_the_field(client):
    with pytest.raises(ApiError) as refusal:
        client.submit("threshold.count", {"n": -1})
    assert (refusal.value.status, refusal.value.errors[0]["field"]) == (422, "params.n")


def test_a_timeout_leaves_the_job_running(client):
    job = client.submit("threshold.count", {"n": 10})
    with pytest.raises(TimeoutError):
        client.wait(job, timeout=0.1)
    assert client.cancel(job).status == "cancelled"
    client.delete(job)
    assert list(client.jobs()) == []


def test_a_lost_answer_does_not_make_a_second_job(api):
    class LosesTheFirstAnswer(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            token = {"Idempotency-Key": self.headers["Idempotency-Key"]}
            answers.append(api.post(self.path, content=body, headers=token))
            if len(answers) > 1:
                self.send_response(202)
                self.end_headers()
                self.wfile.write(answers[-1].content)

    answers: list[httpx.Response] = []
    with HTTPServer(("127.0.0.1", 0), LosesTheFirstAnswer) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            client = Client(f"http://127.0.0.1:{proxy.server_port}", "any")
            job = client.submit("threshold.count", {"n": 10})
        finally:
            proxy.shutdown()
    api.post(f"/v1/jobs/{job.id}/cancel")
    assert len(answers) == 2
    assert [listed["id"] for listed in api.get("/v1/jobs").json()["items"]] == [job.id]


def test_the_local_admin_key_is_not_offered_to_another_host(monkeypatch):
    monkeypatch.setenv("LINSEP_ADMIN_KEY", "secret")
    monkeypatch.delenv("LINSEP_KEY", raising=False)
    with pytest.raises(LinsepError, match="no key"):
        Client("https://linsep.invalid")


def test_importing_the_client_loads_nothing_heavy():
    code = "from linsep import Client; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "flask", "celery", "sqlalchemy", "pydantic"}.isdisjoint(loaded)
