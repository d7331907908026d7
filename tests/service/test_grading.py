import csv
import io
import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.courses import AND, FUTURE, NUMBER, PAST, RIGHT, Course
from tests.harness import Api, linsep

EXAMPLES = Path(__file__).parents[2] / "examples" / "assignments"


@pytest.fixture
def course(service):
    return Course(service)


def test_an_unreadable_answer_voids_nothing_and_uses_no_attempt(course):
    course.set(max_attempts=1)
    for nothing in ({"n": "many"}, {"typo": 1}, "n: [1"):
        unread = course.submit(nothing).json()
        assert (unread["status"], unread["score"]) == ("malformed", None)
    first = course.submit(RIGHT | {"n": "many"}).json()
    assert (first["status"], first["score"], first["max_score"]) == ("graded", 2, 3)
    assert course.teacher.get(f"{course.path}?student=ada").json()["attempts_left"] == {
        "and": 0,
        "n": 1,
    }
    assert (
        course.submit({"and": {"weights": [0, 0], "threshold": 0}, "n": 7919}).json()["score"] == 3
    )
    assert course.submit(RIGHT).status_code == 409
    assert course.scores() == {"ada": 3}
    assert course.teacher.get("/v1/jobs").json()["items"] == []


def test_limits_and_idempotency_hold_under_concurrent_submissions(course):
    course.set(max_attempts=3)
    with ThreadPoolExecutor(10) as pool:
        racing = list(pool.map(lambda n: course.submit({"n": n}).status_code, range(10)))
        once = {"Idempotency-Key": "1"}
        repeats = list(pool.map(lambda _: course.submit(RIGHT, "bo", headers=once), range(6)))
    assert sorted(racing) == [200] * 3 + [409] * 7
    assert len({each.json()["id"] for each in repeats}) == 1


def test_deadlines_late_work_and_extensions(course):
    course.set(due=PAST, extensions={"bo": {"due": FUTURE}})
    ada = course.key("student", "ada")
    assert "deadline passed" in course.submit(RIGHT, by=ada).json()["detail"]
    assert course.submit(RIGHT, by=ada, submitted_at="2000-01-01T00:00:00Z").status_code == 403
    assert course.submit(RIGHT, "cy", submitted_at="2000-01-01T00:00:00Z").json()["score"] == 3
    assert course.submit(RIGHT, "bo").json()["score"] == 3
    course.edit(late={"until": FUTURE, "penalty": 0.5})
    assert course.submit(RIGHT, by=ada).json()["score"] == 1.5
    assert course.scores() == {"ada": 1.5, "bo": 3, "cy": 3}


def test_a_regrade_keeps_the_earlier_grade(course):
    course.set()
    made = course.submit(RIGHT | {"n": 7}).json()
    course.edit(questions=[AND, NUMBER | {"value": 7}])
    regrade = course.teacher.post(f"{course.path}/regrade?wait=60").json()
    assert regrade == {"queued": 0, "finished": True}
    grades = course.teacher.get(f"/v1/submissions/{made['id']}/grades").json()["items"]
    assert [(grade["version"], grade["score"]) for grade in grades] == [(2, 3), (1, 2)]
    summary = course.teacher.get(f"{course.path}/summary").json()
    assert [(each["full"], each["mean_score"]) for each in summary["questions"]] == [(1, 2), (1, 1)]
    assert course.teacher.delete(course.path).status_code == 409
    assert course.teacher.delete(f"{course.path}?with_grades=true").status_code == 204


def test_the_instructor_chooses_how_much_shows(course):
    course.set(show_grades="withheld")
    ada = course.key("student", "ada")
    made = course.submit({"n": 1}, by=ada).json()
    path = f"/v1/submissions/{made['id']}"
    assert (made["score"], made["questions"][1]["feedback"]) == (None, "Received.")
    assert ada.get(f"{path}?format=gradescope").status_code == 403
    assert ada.get(f"{path}?feedback=answer").status_code == 403
    for level, tells in {"score": False, "reason": False, "answer": True}.items():
        course.edit(show_grades="immediately", feedback=level)
        assert ("7919" in ada.get(path).json()["questions"][1]["feedback"]) == tells


def test_a_service_error_is_no_zero_and_uses_no_attempt(course):
    def model():
        test = course.teacher.post("/v1/datasets", files={"file": b"x,y\n0,0\n1,1\n2,1\n"}).json()
        return {
            "id": "m",
            "type": "model",
            "test": test["id"],
            "bands": [{"accuracy": 1, "credit": 1}],
        }

    course.set([first := model()], max_attempts=1)
    course.teacher.delete(f"/v1/datasets/{first['test']}")
    answers, once = {"m": {"weights": [1], "threshold": 1}}, {"Idempotency-Key": "1"}
    made = course.submit(answers, headers=once).json()
    assert (made["status"], made["score"], course.scores()) == ("error", None, {"ada": None})
    assert course.teacher.get(f"/v1/submissions/{made['id']}?format=gradescope").status_code == 503
    assert course.teacher.get(f"{course.path}?student=ada").json()["attempts_left"] == {"m": 1}
    course.edit(questions=[model()])
    again = course.submit(answers, headers=once).json()
    assert (again["id"], again["score"]) == (made["id"], 1)


def test_each_student_has_a_variant_that_an_edit_leaves_alone(course):
    drawn = AND | {"truth_table": {"draw": "function", "inputs": 4}, "pool": 30}
    course.set([drawn], seed="fixed for this test")

    def tables():
        sheets = (course.teacher.get(course.path, params={"student": name}) for name in "abcde")
        return [sheet.json()["questions"][0]["truth_table"] for sheet in sheets]

    before = tables()
    course.edit(questions=[NUMBER, drawn | {"prompt": "Reworded"}][::-1])
    assert tables() == before and len(set(before)) > 2
    assert (
        course.key("student", "c").get(course.path).json()["questions"][0]["truth_table"]
        == before[2]
    )
    unit = course.teacher.post(
        "/v1/jobs?wait=60", json={"kind": "threshold.check", "params": {"truth_table": before[2]}}
    ).json()["result"]
    assert (
        course.submit({"and": {name: unit[name] for name in ("weights", "threshold")}}, "c").json()[
            "score"
        ]
        == 2
    )


def test_a_slow_count_is_computed_once_as_a_job(course):
    of = {"kind": "train", "params": {"dataset": "xor-2", "model": {"type": "tree"}}}
    refused = course.teacher.post(
        "/v1/assignments",
        json={"title": "t", "questions": [{"id": "c", "type": "count", "of": of | {"params": {}}}]},
    )
    assert refused.json()["errors"][0]["field"] == "questions[0].of.params.dataset"
    data = {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [0, 0, 0, 1]}
    slow = {
        "kind": "perceptron.trace",
        "params": {"dataset": data, "rate": "0.1", "max_passes": 10**5},
    }
    for _ in range(2):
        course.set([{"id": "c", "type": "count", "of": slow, "field": "updates"}])
    assert [job["lane"] for job in course.teacher.get("/v1/jobs").json()["items"]] == ["train"]
    assert course.submit({"c": 11}).json()["score"] == 1


def test_a_roster_gives_keys_and_the_gradebook_keeps_text_as_text(course):
    roster = (
        "Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,\n"
        '"Løv, Ada",11,007,ada,A\n=1+1,12,008,bo,A\n'
    ).encode("cp1252")
    keys = course.teacher.post("/v1/roster", files={"file": roster}).json()["items"]
    again = course.teacher.post("/v1/roster", content=roster).json()["items"]
    assert [(each["student"], each["key"]) for each in again] == [("ada", None), ("bo", None)]
    course.set(title="Final Score")
    assert course.submit(RIGHT, None, by=Api(course.url, keys[0]["key"])).json()["student"] == "ada"
    text = course.teacher.get(f"{course.path}/gradebook.csv?format=canvas").text
    assert text.startswith("\N{BYTE ORDER MARK}")
    assert list(csv.reader(io.StringIO(text[1:]))) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Final-Score"],
        ["Points Possible", "", "", "", "", "3"],
        ["Løv, Ada", "11", "007", "ada", "A", "3"],
        ["'=1+1", "12", "008", "bo", "A", ""],
    ]
    assert "ada," in course.teacher.get(f"{course.path}/gradebook.csv?format=moodle").text


def test_the_unpacked_gradescope_zip_writes_results(course, tmp_path):
    here = {"url": course.url, "key": course.secret}
    made = linsep("assignments", "create", EXAMPLES / "designing-networks.yaml", **here)
    built = linsep("assignments", "gradescope", made.stdout.strip(), cwd=tmp_path, **here)
    assert built.returncode == 0, made.stderr + built.stderr
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(tmp_path / "source")
    (tmp_path / "submission").mkdir()
    answers = tmp_path / "submission" / "answers.yaml"
    answers.write_text((EXAMPLES / "designing-networks.answers.yaml").read_text(), "utf-16")

    def run(submission):
        about = {
            "id": submission,
            "created_at": "2018-07-01T14:22:32.365935-07:00",
            "users": [{"email": "Ada@example.edu"}],
        }
        (tmp_path / "submission_metadata.json").write_text(json.dumps(about))
        subprocess.run(
            [sys.executable, "-I", "-S", "source/run_autograder"], cwd=tmp_path, check=True
        )
        return json.loads((tmp_path / "results" / "results.json").read_text())

    results = run(1)
    assert (results["score"], results["output_format"]) == (8, "text") and run(1) == results
    assert [(t["number"], t["status"]) for t in results["tests"]] == [(n, "passed") for n in "123"]
    listed = course.teacher.get(f"/v1/assignments/{made.stdout.strip()}/submissions").json()
    assert [each["student"] for each in listed["items"]] == ["ada@example.edu"]
    answers.unlink()
    assert run(2)["score"] == 8 and "Not accepted" in run(2)["output"]


def test_grading_needs_no_service(tmp_path):
    (tmp_path / "test.csv").write_text("x,y\n0,0\n1,1\n2,1\n")
    model = {
        "id": "m",
        "type": "model",
        "test": {"file": "test.csv"},
        "bands": [{"accuracy": 1, "credit": 1}],
    }
    (sheet := tmp_path / "sheet.json").write_text(
        json.dumps({"title": "t", "questions": [NUMBER, model]})
    )
    typed = ("n: 7,919\nm: {weights: [1], threshold: 1}", "n: 1", "n: many")
    assert [linsep("grade", sheet, "-", stdin=each).returncode for each in typed] == [0, 1, 4]
    data = json.dumps({"submitted_answers": {"n": "7919"}, "variant_seed": 5})
    results = tmp_path / "results" / "results.json"
    assert not linsep(
        "grade", sheet, "-", "--format", "prairielearn", "-o", results, stdin=data
    ).returncode
    assert json.loads(results.read_text()).items() >= {"gradable": True, "score": 0.5}.items()
