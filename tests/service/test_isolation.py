"""What one key or client does holds up no other, and costs the API little."""

import gzip
import random
import re
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.faults import ASSIGNMENT
from tests.harness import Service, eventually

SMALL = {"kind": "regions.bound", "params": {"hyperplanes": 3, "dimension": 2}}
WAITING = 8
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes by their titles")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """It has 144 threads."""
    with Service(tmp_path_factory.mktemp("small"), max_waiting_clients=WAITING) as service:
        yield service
        assert "Traceback" not in service.logs(), service.logs()


def api_process(service):
    return max(service.children("gunicorn"), key=lambda process: process.num_threads())


def connections(stack, service, count, sent):
    opened = []
    for _ in range(count):
        opened.append(stack.enter_context(socket.create_connection(("127.0.0.1", service.port), 9)))
        opened[-1].sendall(sent)
    return opened


def one_unit(weights):
    network = {"layers": [{"weights": [weights]}]}
    return {"network": network, "inputs": [[1] * len(weights)]}


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /healthz HTTP/1.1\r\nHost: x\r\nAcc",
        b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\nGET /hea",
        b"GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n",
        b"POST /v1/jobs HTTP/1.1\r\nHost: x\r\nContent-Length: 90\r\n\r\n{",
        b"POST /session HTTP/1.1\r\nHost: x\r\nContent-Length: 900000\r\n\r\n{",
    ],
    ids=["nothing", "half a head", "half a second", "never closes", "half a body", "a long body"],
)
def test_clients_that_stall_hold_up_no_other(small, sent):
    with ExitStack() as stack:
        connections(stack, small, 160, sent)
        assert httpx.get(f"{small.url}/healthz", timeout=4).status_code == 200
        assert httpx.get(f"{small.url}/docs", timeout=4).status_code == 200
        assert small.admin.get("/v1/jobs", timeout=4).status_code == 200


def test_a_request_may_arrive_in_pieces_but_its_head_is_bounded(small):
    with ExitStack() as stack:
        (slow,) = connections(stack, small, 1, b"GET /healthz HTTP/1.1\r\nHo")
        for piece in (b"st: x\r\n\r", b"\n"):
            time.sleep(0.05)
            slow.sendall(piece)
        assert slow.recv(12) == b"HTTP/1.1 200"
        (long,) = connections(stack, small, 1, b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 20_000)
        assert long.recv(12) == b"HTTP/1.1 431"


@pytest.mark.parametrize(
    ("status", "path", "headers"),
    [
        (414, "/v1/jobs?" + "tag=a&" * 2000, {}),
        (431, "/v1/jobs", {"A": "b" * 20_000}),
        (431, "/v1/jobs", {f"A{number}": "b" * 8000 for number in range(9)}),
        (417, "/v1/jobs", {"Expect": "wonders"}),
    ],
    ids=["path", "header", "head", "expectation"],
)
def test_the_http_servers_own_refusals_are_problem_documents(small, status, path, headers):
    answer = httpx.get(small.url + path, headers=headers)
    assert (answer.status_code, answer.json()["status"]) == (status, status)
    assert answer.headers["Content-Type"] == "application/problem+json"


def test_a_client_without_a_key_cannot_have_a_large_body_parsed(small):
    for body in (b"[" + b"[]," * 30_000 + b"[]]", iter([b"{}"])):
        assert httpx.post(f"{small.url}/session", content=body).status_code == 413


def test_a_keys_stalled_uploads_leave_threads_for_others(small):
    hog = small.key()
    head = f"POST /v1/datasets HTTP/1.1\r\nHost: x\r\nAuthorization: {hog.headers['Authorization']}"
    with ExitStack() as stack:
        connections(stack, small, 160, f"{head}\r\nContent-Length: 900000\r\n\r\n".encode())
        eventually(lambda: hog.get("/v1/kinds").status_code == 429)
        assert small.key().result(**SMALL)["regions"] == "7"
    eventually(lambda: hog.get("/v1/kinds").status_code == 200)


def test_a_keys_long_polls_leave_plots_and_waiting_to_others_and_revoking_it_stops_its_job(small):
    made = small.admin.post("/v1/keys", json={"name": "hog", "role": "user"}).json()
    hog, other = small.key(), small.key()
    hog.headers["Authorization"] = f"Bearer {made['key']}"
    drawn, long = other.finish(other.submit(**SMALL)), hog.submit("threshold.count", {"n": 10})
    with ThreadPoolExecutor(2 * WAITING) as pool:
        polls = [pool.submit(hog.job, long, wait=60) for _ in range(2 * WAITING)]
        eventually(lambda: sum(poll.done() for poll in polls) >= WAITING)
        plot = other.get(f"/v1/jobs/{drawn['id']}/plot.svg")
        assert plot.status_code == 200
        assert plot.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert other.post("/v1/jobs?wait=60", json=SMALL | {"fresh": True}).status_code == 200
        assert not all(poll.done() for poll in polls)
        small.admin.delete(f"/v1/keys/{made['id']}")
    job = small.admin.job(long)
    assert (job["status"], job["error"]["detail"]) == ("cancelled", "its key was revoked")
    assert small.admin.post(f"/v1/jobs/{job['id']}/retry").status_code == 409


def test_jobs_that_only_look_quick_move_to_a_slow_lane(small):
    rng, api = random.Random(0), small.key("instructor")
    rows = [[rng.randint(-999, 999) for _ in range(4)] for _ in range(120)]
    endless = {
        "dataset": {"rows": rows, "labels": [rng.randint(0, 1) for _ in rows]},
        "models": [{"type": "svm", "kernel": "linear", "C": 1e9}],
    }
    job = api.submit("learning_curve", endless)
    assert job["lane"] == "quick"
    eventually(lambda: api.job(job)["lane"] == "train", 200)
    eventually(lambda: api.job(job)["status"] == "running")
    api.post(f"/v1/jobs/{job['id']}/cancel")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/datasets", gzip.compress(b"[" + b"[]," * 1_000_000 + b"[]]"), 422),
        ("/v1/datasets", b"a,b\n" + b"1.5,x\n2.5,y\n" * 2_000_000, 201),
        ("/v1/jobs", b'{"kind": "train", "params": [' + b"[]," * 1_500_000 + b"[]]}", 422),
        ("/v1/keys", b'{"name": [' + b"[]," * 1_500_000 + b"[]]}", 413),
        ("/v1/models/{}/predict", b'{"rows": [' + b"[]," * 600_000 + b"[]]}", 422),
    ],
    ids=["gzip", "a large table", "a large body", "a key", "rows to predict"],
)
def test_large_input_does_not_swell_the_api(small, path, body, status):
    if "{}" in path:
        training = {"dataset": "majority-7", "model": {"type": "perceptron"}}
        path = path.format(small.admin.result("train", training)["model_id"])
    process = api_process(small)
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # forgets the peak so far
    before = process.memory_info().rss
    assert small.admin.post(path, content=body).status_code == status
    peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
    assert (peak_kb << 10) - before < 40 << 20


def test_a_download_outlives_the_job_that_it_reuses_and_breaks_with_its_own(small):
    def begun(api, job):
        """Over HTTP/1.0, which has no other way to show a cut than to reset the connection."""
        path, key = f"/v1/jobs/{job['id']}/rows.jsonl", api.headers["Authorization"]
        head = f"GET {path} HTTP/1.0\r\nAuthorization: {key}\r\n\r\n"
        (connection,) = connections(stack, small, 1, head.encode())
        download = stack.enter_context(connection.makefile("rb"))
        assert b" 200 " in download.readline()
        return download

    first, second = small.key(), small.key()
    original = first.finish(first.submit("threshold.list", {"n": 5}))
    reused = second.submit("threshold.list", {"n": 5})
    assert reused["reused"]
    with ExitStack() as stack:
        cut, whole = begun(first, original), begun(second, reused)
        assert first.delete(f"/v1/jobs/{original['id']}").status_code == 204
        assert sum(line.startswith(b"{") for line in whole) == 94_572
        with pytest.raises(ConnectionResetError):
            cut.read()


def test_short_parameters_that_are_slow_to_size_go_to_a_worker(small):
    def spent():
        return sum(process.cpu_times()[:2])

    api, process = small.key(), api_process(small)
    axes = [{"input": "x1", "from": "1/3e3000", "to": "1e900", "points": 10_001}]
    params = {"network": {"layers": [{"weights": [[1]]}]}, "grid": {"axes": axes}}
    api.result(**SMALL)
    before = spent()
    job = api.submit("network.run", params)
    assert spent() - before < 0.2
    api.post(f"/v1/jobs/{job['id']}/cancel")


@pytest.mark.parametrize(
    "params",
    [
        {"family": "threshold", "n": 12, "polynomial": False},
        {"family": "coxeter", "type": "E8", "faces": True},
    ],
)
def test_a_large_arrangement_is_sized_by_a_worker_each_time(small, params):
    reviews = small.logs().count("kind=review")
    for _ in range(3):
        sent = small.admin.post("/v1/jobs", json={"kind": "regions.count", "params": params})
        if sent.status_code != 422:
            small.admin.post(f"/v1/jobs/{sent.json()['id']}/cancel")
    eventually(lambda: small.logs().count("kind=review") >= reviews + 3, 5)


def test_numbers_at_the_limit_run_and_exponents_cannot_swell_a_request(small):
    api = small.key()
    for weight, net in (("1e4000", "1" + "0" * 4000), ("1e-4000", "1/1" + "0" * 4000)):
        assert api.result("network.run", one_unit([weight]))["evaluations"][0]["nets"]["y"] == net
    field, message = api.refusal("network.run", one_unit(["2e4000"]))
    assert (field, "4000 digits" in message) == ("params.network.layers[0].weights[0][0]", True)
    assert "smaller exponents" in api.refusal("network.run", one_unit(["1e3999"] * 20_000))[1]


def test_an_operator_sees_whose_grading_waits(small):
    teacher = small.key("instructor", name="Dr Rosenblatt")
    path = f"/v1/assignments/{teacher.post('/v1/assignments', json=ASSIGNMENT).json()['id']}"
    with ExitStack() as stack:
        for worker in small.children("worker quick"):
            worker.suspend()
            stack.callback(worker.resume)
        for _ in range(2):
            teacher.post(f"{path}/submissions", json={"student": "ada", "answers": {}})
        assert 'linsep_grades{status="queued"} 2' in small.admin.get("/v1/metrics").text
        lines = small.admin.get("/v1/queue").json()["items"]
    grading = [(line["key_name"], line["jobs"]) for line in lines if line["kind"] == "grade"]
    assert grading == [("Dr Rosenblatt", 2)]
    assert teacher.get("/v1/queue").status_code == 403
