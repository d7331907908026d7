"""The lectures' examples, for the students of a course that allows them."""

from api import examples
from tests.courses import FUTURE, PAST, Course

XOR = {"kind": "threshold.check", "params": {"expression": "a xor b"}}


def allowing(service, **rules):
    course = Course(service)
    course.set(**rules)
    ada = course.key("student", "ada")
    assert ada.post("/v1/jobs", json=XOR).status_code == 403
    assert course.teacher.patch(course.home, json={"allows_examples": True}).is_success
    return course, ada


def test_they_are_off_while_a_student_can_still_earn_credit(service):
    course, ada = allowing(service, due=PAST)
    job = ada.finish(ada.submit(**XOR))
    assert job["result"]["separable"] is False
    bo = course.key("student", "bo")
    assert bo.get(f"/v1/jobs/{job['id']}").status_code == 404
    course.teacher.put(f"{course.path}/extensions", json={"student": "ada", "due": FUTURE})
    for refused in (ada.post("/v1/jobs", json=XOR), ada.get(f"/v1/jobs/{job['id']}")):
        assert refused.status_code == 403
        assert "“Sheet 1” is open" in refused.json()["detail"]
    assert bo.post("/v1/jobs", json=XOR).status_code == 202
    for rules, status in (({"max_attempts": 1}, 403), ({"draft": True, "due": FUTURE}, 202)):
        course.edit(**{"due": None} | rules)
        assert bo.post("/v1/jobs", json=XOR).status_code == status
    course.teacher.patch(f"{course.home}/students/bo", json={"status": "dropped"})
    assert bo.post("/v1/jobs", json=XOR).status_code == 403


def test_a_student_gets_only_small_jobs_and_only_so_many(service):
    course, ada = allowing(service)
    offered = {kind["name"]: kind["examples"] for kind in ada.get("/v1/kinds").json()["items"]}
    assert ("train" in offered, {"n": 4} in offered["threshold.count"].values()) == (False, True)
    assert "under a second" in ada.refusal("threshold.count", {"n": 9})[1]
    assert "model" in ada.refusal("train", {"dataset": "xor", "model": {"type": "knn", "k": 1}})[1]
    assert ada.post("/v1/jobs", json=XOR | {"tags": ["a" * 20_000]}).status_code == 413
    assert ada.post("/v1/batches", json={"jobs": [XOR]}).status_code == 403
    assert ada.get("/v1/datasets").status_code == 403
    small = {"kind": "threshold.count", "params": {"n": 1}}
    for _ in range(examples.MOST_A_DAY):
        job = ada.post("/v1/jobs?wait=60", json=small).json()
        assert job["status"] == "succeeded"
    assert ada.delete(f"/v1/jobs/{job['id']}").status_code == 403
    assert ada.post("/v1/jobs", json=small).status_code == 429
    assert course.key("student", "bo").post("/v1/jobs", json=small).status_code == 202
