"""A course on a running service, as its staff and Gradescope drive it."""

import json
import subprocess
import sys
import zipfile
from io import BytesIO

from cli.gradescope import autograder_zip
from tests.harness import Api

AND = {"id": "and", "type": "unit", "points": 2, "truth_table": "0001"}
NUMBER = {"id": "n", "type": "number", "value": 7919}
RIGHT = {"and": {"weights": [1, 1], "threshold": 2}, "n": "7,919"}
PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


class Course:
    def __init__(self, service):
        self.url, self.teacher = service.url, service.key("instructor")
        self.secret = self.teacher.headers["Authorization"].split()[1]

    def key(self, role, name):
        return Api(
            self.url, self.teacher.post("/v1/keys", json={"name": name, "role": role}).json()["key"]
        )

    def set(self, questions=(AND, NUMBER), **rules):
        self.document = {"title": "Sheet 1", "questions": list(questions), **rules}
        made = self.teacher.post("/v1/assignments", json=self.document)
        assert made.status_code == 201, made.text
        self.id = made.json()["id"]
        self.path = f"/v1/assignments/{self.id}"
        self.home = f"/v1/courses/{made.json()['course_id']}"

    def put(self, query=None, **changes):
        return self.teacher.put(self.path, json=self.document | changes, params=query)

    def edit(self, query=None, **changes):
        assert (answer := self.put(query, **changes)).status_code == 200, answer.text

    def enrol(self, roster, **query):
        made = self.teacher.post("/v1/roster", content=roster, params=query)
        assert made.status_code == 201, made.text
        return made.json()

    def sheet(self, student):
        return self.teacher.get(self.path, params={"student": student}).json()

    def standing(self, student="ada", by=None):
        return (by or self.teacher).get(f"{self.path}/standing", params={"student": student}).json()

    def submit(self, answers, student="ada", by=None, headers=None, **more):
        body = {"student": student, "answers": answers, **more}
        return (by or self.teacher).post(
            f"{self.path}/submissions?wait=60", json=body, headers=headers
        )

    def scores(self):
        lines = self.teacher.get(f"{self.path}/gradebook").json()["items"]
        return {line["student"]: line["score"] for line in lines}


class Gradescope:
    """Runs the autograder as Gradescope does."""

    def __init__(self, course, folder):
        key = course.teacher.post("/v1/keys", json={"name": "gs", "role": "grader"}).json()["key"]
        packed = autograder_zip({"url": course.url, "key": key, "assignment": course.id})
        zipfile.ZipFile(BytesIO(packed)).extractall(folder / "source")
        (folder / "submission").mkdir()
        self.folder, self.runs = folder, 0

    def run(self, answers, at="2000-01-01T00:00:00-07:00", *, due=None, again=False):
        """Its `results.json` for ada@example.edu, or else the message with which it failed."""
        self.runs += not again
        usual = {"due_date": "2001-01-01T00:00:00.000000-07:00"}
        user = {"email": "Ada@example.edu", "assignment": {"due_date": due} if due else usual}
        about = {"id": self.runs, "created_at": at, "assignment": usual, "users": [user]}
        (self.folder / "submission_metadata.json").write_text(json.dumps(about))
        text = answers if isinstance(answers, str) else json.dumps(answers)
        (self.folder / "submission" / "answers.yaml").write_text(text)
        command = [sys.executable, "-I", "-S", "source/run_autograder"]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        return run.stderr or json.loads((self.folder / "results" / "results.json").read_text())
