"""Fills a released linsep with a little of everything, and archives what it stored and answered.

With the Python of an environment in which that release is installed, from this checkout's root:

    RELEASE/.venv/bin/python -m tests.upgrade.record tests/upgrade/COMMIT.tar.xz

The archive holds `data/`, `backup.db` and `answers.json`. Never record a release a second time.
"""

import json
import sys
import tarfile
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.drawings import digit_set, idx_file
from tests.harness import ADMIN_KEY, Api, Service, eventually, linsep
from tests.upgrade.answers import Callers

SHEETS = Path(__file__).parents[2] / "examples" / "assignments"
COLOURS = ("red", "grün", "blue", "")
TABLE = "length,colour,width,kind\n" + "".join(
    f"{n / 4 if n % 7 else ''},{COLOURS[n % 4]},{n * 7 % 11},{('no', 'yes')[n + n % 4 * 5 > 27]}\n"
    for n in range(40)
)
NEW_ROWS = [[0.5, "red", 3], [9.25, "blue", 1], [None, "grün", 10], [6, None, 4], [1, "red", None]]
STUDENTS = ["a@example.edu", "b@example.edu", "c@example.edu", "d@example.edu"]
ROSTER = "Name,Email\n" + "".join(f"Student {name[0].upper()},{name}\n" for name in STUDENTS)
COURSEWORK = {
    "title": "Units",
    "due": "2020-03-01T12:00:00+01:00",
    "late": {"until": "2099-01-01T00:00:00Z", "penalty": "1/4"},
    "max_attempts": 2,
    "extensions": {STUDENTS[1]: {"due": "2020-03-08T12:00:00+01:00", "extra_attempts": 1}},
    "questions": [
        {"id": "and", "type": "unit", "points": 2, "truth_table": "0001"},
        {
            "id": "drawn",
            "type": "unit",
            "pool": 8,
            "truth_table": {"draw": "function", "inputs": 3},
        },
        {
            "id": "listed",
            "type": "number",
            "variants": [{"prompt": f"Halve {n}.", "value": f"{n}/2"} for n in (1, 3, 5)],
        },
    ],
}
RIGHT, WRONG = ({"weights": [1, 1], "threshold": threshold} for threshold in (2, 1))
ON_TIME, LATE = "2020-02-28T09:00:00Z", "2020-03-05T09:00:00Z"
SUBMISSIONS = [
    (STUDENTS[0], ON_TIME, {"and": WRONG, "listed": "1/2"}),
    (STUDENTS[0], LATE, {"and": RIGHT, "drawn": {"weights": [1, 1, 1], "threshold": 2}}),
    (STUDENTS[0], LATE, {"and": WRONG, "listed": "1.5"}),
    *((STUDENTS[1], LATE, {"and": answer, "listed": 2.5}) for answer in (WRONG, WRONG, RIGHT)),
    (STUDENTS[2], ON_TIME, {"and": "no idea"}),
    ("not on the roster", ON_TIME, {"and": RIGHT}),
]


class Recording:
    """Makes things through the API, and notes the requests that will show them again."""

    def __init__(self, service):
        self.url, self.keys = service.url, {"admin": ADMIN_KEY}
        self.reads = []
        """Requests that change nothing."""
        self.writes = []
        """Requests that build on what is stored, each with the fields of its answer to compare."""

    def post(self, who, path, **options):
        with Api(self.url, self.keys[who]) as api:
            answer = api.post(path, **options)
        assert answer.is_success, answer.text
        return answer.json()

    def read(self, who, *paths, **options):
        self.reads += [{"who": who, "path": path, **options} for path in paths]

    def write(self, who, path, body, *fields, **options):
        self.writes.append(({"who": who, "path": path, "body": body, **options}, fields))

    def job(self, kind, params, **beside):
        with Api(self.url, self.keys["user"]) as api:
            job = api.finish(api.submit(kind, params, **beside))
            assert job["status"] == "succeeded", job["error"]
            path = f"/v1/jobs/{job['id']}"
            views = api.get(f"{path}/plots").json()["items"]
        self.read("user", path, f"{path}/rows")
        if views and not job["reused"]:
            self.read("user", f"{path}/plot.svg")
        return job


def add_keys(recording, receiver):
    for role in ("user", "instructor", "monitor", "grader"):
        maker = "instructor" if role == "grader" else "admin"
        made = recording.post(maker, "/v1/keys", json={"name": f"a {role}", "role": role})
        recording.keys[role] = made["key"]
    made = recording.post("admin", "/v1/keys", json={"name": "revoked"})
    Api(recording.url, ADMIN_KEY).delete(f"/v1/keys/{made['id']}").raise_for_status()
    recording.keys["revoked"] = made["key"]
    for student in recording.post("instructor", "/v1/roster", content=ROSTER)["items"]:
        recording.keys[student["student"]] = student["key"]
    webhook = recording.post("instructor", "/v1/webhooks", json={"url": f"http://{receiver}/"})
    deliveries = f"/v1/webhooks/{webhook['id']}/deliveries"
    recording.read("instructor", "/v1/webhooks", deliveries)
    for who in recording.keys:
        lists = ("keys", "jobs", "datasets", "models", "assignments", "metrics")
        recording.read(who, *(f"/v1/{name}" for name in lists))
    return deliveries


def add_jobs(recording):
    for kind in Api(recording.url, ADMIN_KEY).get("/v1/kinds").json()["items"]:
        if kind["name"] != "train":
            recording.job(kind["name"], next(iter(kind["examples"].values())), tags=["example"])
    for _ in range(2):  # the second reuses the first, and so holds no ledger of its own
        count = recording.job("threshold.count", {"n": 9})
        recording.read("user", f"/v1/jobs/{count['id']}/ledger")
    listing = recording.job("threshold.list", {"n": 3})
    recording.read("user", *(f"/v1/jobs/{listing['id']}/rows.{end}" for end in ("csv", "jsonl")))
    recording.read("user", "/v1/jobs?tag=example")

    bounds = [
        {"kind": "regions.bound", "params": {"hyperplanes": m, "dimension": 40}} for m in (4, 900)
    ]
    path, body, headers = "/v1/batches?wait=60", {"jobs": bounds}, {"Idempotency-Key": "once"}
    batch = recording.post("user", path, json=body, headers=headers)
    recording.read("user", f"/v1/batches/{batch['id']}")
    recording.write("user", path, body, "id", headers=headers)

    long = recording.post("user", "/v1/jobs", json={"kind": "threshold.count", "params": {"n": 10}})
    recording.post("user", f"/v1/jobs/{long['id']}/cancel")
    recording.read("user", f"/v1/jobs/{long['id']}")


def add_models(recording):
    images, labels = digit_set(36)
    files = {"file": ("digits", idx_file(images[:30])), "labels": ("l", idx_file(labels[:30]))}
    digits = recording.post("user", "/v1/datasets", files=files)["id"]
    table = recording.post("user", "/v1/datasets", files={"file": ("things.csv", TABLE)})["id"]
    recording.read("user", f"/v1/datasets/{digits}", f"/v1/datasets/{table}")
    for model in ("perceptron", "tree", "knn", "svm", "mlp", "lenet"):
        params, rows = {"dataset": table, "model": {"type": model}}, NEW_ROWS
        if model == "lenet":
            params |= {"dataset": digits, "preprocess": {"deskew": True}}
            rows = images[30:].reshape(6, -1).tolist()
        path = f"/v1/models/{recording.job('train', params)['result']['model_id']}"
        recording.read("user", path, f"{path}/history", f"{path}/weights.npz")
        asked = {"rows": rows, "probabilities": model in ("mlp", "lenet")}
        recording.read("user", f"{path}/predict", body=asked)
        if model != "lenet":
            recording.read("user", f"{path}/weights")
    # A tree that learns every row again shows that the data set's cells are all there.
    again = {"dataset": table, "model": {"type": "tree"}, "test_fraction": 0}
    body = {"kind": "train", "params": again}
    recording.write("user", "/v1/jobs?wait=60", body, "status", "train_accuracy", "details")


def add_coursework(recording):
    path = (
        "/v1/assignments/" + recording.post("instructor", "/v1/assignments", json=COURSEWORK)["id"]
    )
    for student, moment, answers in SUBMISSIONS:
        submit(recording, "grader", path, student=student, submitted_at=moment, answers=answers)
    first, *others = COURSEWORK["questions"]
    edited = COURSEWORK | {"questions": [first | {"points": 3}, *others]}
    Api(recording.url, recording.keys["instructor"]).put(path, json=edited).raise_for_status()
    assert recording.post("instructor", f"{path}/regrade?wait=60")["finished"]
    submit(recording, STUDENTS[2], path, answers={"and": RIGHT})
    read_assignment(recording, path)
    recording.read("instructor", f"{path}/source?version=1")
    for student in STUDENTS:
        recording.read(student, path, f"{path}/submissions")
        body = {"answers": {"and": RIGHT, "drawn": {"weights": [1, 0, 1], "threshold": 1}}}
        recording.write(student, f"{path}/submissions?wait=60", body, "status", "score")
    recording.write("instructor", f"{path}/gradebook", None, "items")


def add_example_sheets(recording):
    """They have every type of question."""
    for file in sorted(SHEETS.glob("*.answers.yaml")):
        sheet, key = SHEETS / file.name.replace(".answers", ""), recording.keys["instructor"]
        made = linsep("assignments", "create", sheet, url=recording.url, key=key)
        assert made.returncode == 0, made.stderr
        path = f"/v1/assignments/{made.stdout.strip()}"
        body = {"answers": file.read_text()}
        submit(recording, STUDENTS[0], path, **body)
        read_assignment(recording, path)
        recording.read(STUDENTS[0], path)
        recording.write(STUDENTS[1], f"{path}/submissions?wait=60", body, "status", "score")


def submit(recording, who, assignment, **body):
    made = recording.post(who, f"{assignment}/submissions?wait=60", json=body)
    assert made["status"] in ("graded", "malformed"), made
    path = f"/v1/submissions/{made['id']}"
    recording.read(who, path, f"{path}/grades", f"{path}/answers")


def read_assignment(recording, path):
    parts = ("", "/source", "/submissions", "/gradebook", "/gradebook.csv", "/summary")
    recording.read("instructor", *(path + part for part in parts))


def only(fields, answer):
    """Leaves out what differs from one run to the next, such as new ids and times."""
    content = answer["content"]
    kept = {name: content[name] for name in fields if name in content}
    if result := content.get("result"):
        kept["result"] = {name: result[name] for name in fields if name in result}
    assert len(kept) + len(kept.get("result", ())) >= len(fields), answer
    return answer | {"content": kept}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def record(folder, archive):
    receiver = HTTPServer(("127.0.0.1", 0), Receiver)
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    address = f"127.0.0.1:{receiver.server_port}"
    with Service(folder, webhook_hosts=address) as service:
        recording = Recording(service)
        deliveries = add_keys(recording, address)
        for add in (add_jobs, add_models, add_coursework, add_example_sheets):
            add(recording)
        eventually(lambda: not service.admin.get(f"{deliveries}?status=pending").json()["items"])
        callers = Callers(service.url, recording.keys)
        reads = [(request, callers.ask(**request)) for request in recording.reads]
        linsep("backup", folder / "backup.db", **service.settings).check_returncode()
    archive.add(folder / "data", "data", filter=anonymous)
    archive.add(folder / "backup.db", "backup.db", filter=anonymous)

    with Service(folder) as service:
        callers = Callers(service.url, recording.keys)
        writes = [(asked, only(fields, callers.ask(**asked))) for asked, fields in recording.writes]
    answers = {"keys": recording.keys, "reads": reads, "writes": writes}
    (folder / "answers.json").write_text(json.dumps(answers))
    archive.add(folder / "answers.json", "answers.json", filter=anonymous)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "x:xz") as archive:
        record(Path(folder), archive)
