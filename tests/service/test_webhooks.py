"""Messages go only to a loopback receiver that the test starts."""

import threading
import time
from datetime import datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from store.webhooks.endpoints import objection
from tests.harness import Service, eventually
from worker.webhooks import seconds_until


@pytest.fixture
def receiver():
    release = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.seen.append((self.path, dict(self.headers), body))
            if self.path == "/slow":
                release.wait(60)
            is_first = [path for path, _, _ in server.seen].count("/hook") == 1
            self.send_response(410 if self.path == "/gone" else 307 if is_first else 204)
            self.send_header("Location", "/moved")
            self.send_header("Retry-After", "2")
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield server
    release.set()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://LMS.example/a", True),
        ("http://lms.example:81/", True),
        ("https://b.example:8443", True),
        ("https://b.example/", False),
        ("https://lms.example.c.example/", False),
        ("https://lms.example@c.example/", False),
        ("ftp://lms.example/", False),
        ("http://[", False),
    ],
)
def test_only_listed_hosts_are_allowed(url, is_allowed):
    assert (objection(url, "lms.example, b.example:8443") is None) == is_allowed
    assert objection(url, "")


def test_retry_after_is_seconds_or_a_date():
    assert seconds_until(formatdate(time.time() + 90, usegmt=True)) == pytest.approx(90, abs=30)
    assert [*map(seconds_until, ("120", "", "soon", "-1", "nan", "²"))] == [120, 0, 0, 0, 0, 0]


def test_with_no_hosts_listed_no_webhook_is_accepted(api, receiver):
    refused = api.post("/v1/webhooks", json={"url": f"http://{receiver.host}/hook"})
    assert refused.status_code == 422 and "LINSEP_WEBHOOK_HOSTS" in refused.text
    assert receiver.seen == []


def test_jobs_and_grades_are_signed_retried_and_logged(tmp_path, deployment, receiver):
    with Service(tmp_path, webhook_hosts=receiver.host, **deployment) as service:
        teacher = service.key("instructor")
        teacher.post("/v1/webhooks", json={"url": f"http://{receiver.host}/slow"})
        hook = teacher.post("/v1/webhooks", json={"url": f"http://{receiver.host}/hook"}).json()
        for _ in range(2):  # the second is reused, and ends as it is stored
            teacher.result("threshold.count", {"n": 2})
        questions = [{"id": "n", "type": "number", "value": 1}]
        made = teacher.post("/v1/assignments", json={"title": "t", "questions": questions}).json()
        body = {"student": "ada", "answers": {"n": 1}}
        teacher.post(f"/v1/assignments/{made['id']}/submissions?wait=60", json=body)
        path = f"/v1/webhooks/{hook['id']}/deliveries"
        eventually(lambda: not teacher.get(f"{path}?status=pending").json()["items"], 14)
        log = teacher.get(path).json()["items"]
        assert service.key("instructor").get(path).status_code == 404
        assert teacher.post(f"/v1/deliveries/{log[0]['id']}/retry").status_code == 409
    assert [each["payload"]["type"] for each in log] == ["grade.finished", *["job.finished"] * 2]
    assert log[0]["payload"]["data"].items() >= {"student": "ada", "score": 1}.items()
    assert sorted([a["status"] for a in each["attempts"]] for each in log) == [
        [204],
        [204],
        [307, 204],
    ]
    (tries,) = (each["attempts"] for each in log if len(each["attempts"]) == 2)
    first, second = (datetime.fromisoformat(attempt["at"]) for attempt in tries)
    assert (second - first).total_seconds() >= 2
    assert {path for path, _, _ in receiver.seen} == {"/hook", "/slow"}
    payloads = {each["id"]: each["payload"] for each in log}
    for _, headers, body in (each for each in receiver.seen if each[0] == "/hook"):
        assert Webhook(hook["secret"]).verify(body, headers) == payloads[headers["webhook-id"]]


def test_a_receiver_that_is_gone_is_sent_nothing_more(tmp_path, receiver):
    with Service(tmp_path, webhook_hosts=receiver.host) as service:
        api = service.admin
        hook = api.post("/v1/webhooks", json={"url": f"http://{receiver.host}/gone"}).json()
        api.result("threshold.count", {"n": 2})
        eventually(lambda: api.get("/v1/webhooks").json()["items"][0]["disabled_at"])
        api.result("threshold.count", {"n": 3})
        log = api.get(f"/v1/webhooks/{hook['id']}/deliveries").json()["items"]
    assert {each["status"] for each in log} == {"failed"}
    assert len(receiver.seen) == 1
