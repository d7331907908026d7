"""The types of question, through a running service."""

from core.base.documents import read_document
from core.grading.template import answers_template
from linsep import codec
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
    assert submit(teacher, path, answers_template(copy))["score"] is None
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
