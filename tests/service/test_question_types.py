"""The types of question, through a running service."""

import json

from core.base.documents import read_document
from linsep import codec
from tests.courses import AND, NUMBER, RIGHT, Course
from tests.unit.grading.specimens import EXAMPLES

JSON = {"Content-Type": "application/json"}


def publish(teacher, document):
    made = teacher.post("/v1/assignments", content=codec.dumps(document), headers=JSON)
    assert made.status_code == 201, made.text
    return f"/v1/assignments/{made.json()['id']}"


def submit(teacher, path, answers, student="ada"):
    body = {"student": student, "answers": answers}
    return teacher.post(f"{path}/submissions?wait=60", json=body).json()


def test_a_blank_template_costs_no_attempt_and_fair_answers_earn_full_marks(service):
    teacher, sheet = service.key("instructor"), EXAMPLES / "margins-and-neighbours.yaml"
    path = publish(teacher, read_document(sheet.read_bytes()) | {"max_attempts": 1})
    copy = teacher.get(f"{path}?student=ada").json()
    assert all(question["display"] and question["form"] for question in copy["questions"])
    blank = submit(teacher, path, teacher.get(f"{path}/answers.yaml?student=ada").text)
    assert blank["score"] is None
    assert [each["status"] for each in blank["questions"]] == ["unanswered"] * 8
    graded = submit(teacher, path, sheet.with_suffix(".answers.yaml").read_text())
    assert graded["score"] == graded["max_score"] == 12, graded


def test_drawn_values_reach_the_prompt_and_the_job(service):
    teacher = service.key("instructor")
    params = {"hyperplanes": "{{n}}", "dimension": 2, "central": False}
    question = {
        "id": "lines",
        "type": "count",
        "pool": 6,
        "values": {"n": {"draw": "number", "low": 3, "high": 30}},
        "prompt": "{{n}} lines make at most how many regions?",
        "of": {"kind": "regions.bound", "params": params},
    }
    path = publish(teacher, {"title": "Lines", "questions": [question]})
    for student in ("ada", "bo"):
        [shown] = teacher.get(f"{path}?student={student}").json()["questions"]
        n = int(shown["prompt"].split()[0])
        answer = {"lines": f"{n * (n + 1) // 2 + 1} regions"}
        assert submit(teacher, path, answer, student)["score"] == 1


def test_a_student_learns_what_is_readable_and_nothing_else(service):
    course = Course(service)
    test = course.teacher.post("/v1/datasets", files={"file": b"x,y\n0,0\n1,1\n2,1\n"}).json()
    bands = [{"accuracy": 1, "credit": 1}]
    model = {"id": "m", "type": "model", "test": test["id"], "bands": bands}
    course.set([AND, NUMBER, model], max_attempts=1, show_grades="withheld")
    ada = course.key("student", "ada")

    def read(answers, **more):
        return ada.post(f"{course.path}/readability", json={"answers": answers, **more})

    right = read(RIGHT | {"m": {"weights": [1], "threshold": 1}}).json()
    wrong = {"and": "x1 >= 5", "n": 1, "m": {"weights": [0], "threshold": 1}}
    assert right["readable"] and read(wrong).json() == right
    slip = read({"and": {"weights": [1, "x"], "threshold": 2}, "n": "_"}).json()
    unit, number, _ = slip["questions"]
    assert (unit["status"], unit["field"], unit["path"]) == ("malformed", 0, ["weights", 1])
    assert number["status"] == "unanswered" and not slip["readable"]
    for hard in ("1" * 200_001, {"\ud800": 1}, {"weights": {"\0": 1}}):
        body = json.dumps({"answers": {"and": hard}})
        [unit, *_] = ada.post(f"{course.path}/readability", content=body).json()["questions"]
        assert unit["status"] == "malformed"
    broken = read("n: [1").json()
    assert "line 1" in broken["message"] and not broken["readable"]
    assert read(RIGHT, student="bo").status_code == 403
    assert ada.get(f"{course.path}/submissions").json()["items"] == []
    assert set(ada.get(course.path).json()["attempts_left"].values()) == {1}


def test_a_file_with_a_bare_sign_a_bare_set_and_a_signed_delta(service):
    layers = [
        {"weights": [[0.1, 0.2], [0.3, 0.4]], "biases": [0.1, 0.1]},
        {"weights": [[0.5, 0.6]], "biases": [0.1]},
    ]
    step = {"network": {"layers": layers}, "examples": [{"inputs": [1, 0], "targets": [1]}]}
    step |= {"ask": ["loss", "deltas.y"], "conventions": {"delta": "gradient"}}
    data = {"features": ["A"], "rows": [[0], [1]], "labels": ["-", "+"]}
    course = Course(service)
    course.set(
        [
            {"id": "b", "type": "backprop", **step},
            {"id": "t", "type": "tree", "dataset": data},
            {"id": "s", "type": "set", "value": [1, 2]},
        ]
    )
    rules = course.sheet("ada")["questions"][0]["display"][-1]["sentences"]
    assert "A unit's delta is ∂loss/∂(its net input)." in rules
    text = "t:\n  A:\n    0: -\n    1: +\ns: {2, 1}\nb: {loss: 0.07307, deltas: {y: -0.09027}}"
    assert course.submit(text).json()["score"] == 3
    flipped = course.submit(text.replace("-0.09", "0.09")).json()
    assert flipped["score"] == 2.5 and "opposite sign" in flipped["questions"][0]["feedback"]
