"""A course outlives its keys, and knows each student by several names."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.courses import FUTURE, NUMBER, RIGHT, Course, Gradescope
from tests.harness import Api

CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,\n"
    '"Løv, Ada",11,007,ada,A\n"King, Bo",12,008,bo,A\n'
)
VARYING = {"id": "n", "type": "number"} | {
    "variants": [{"prompt": f"Say {n}", "value": n} for n in range(50)]
}
MODEL = {"id": "m", "type": "model", "bands": [{"accuracy": 1, "credit": 1}]}


@pytest.fixture
def course(service):
    return Course(service)


def asked(course, name):
    return int(course.sheet(name)["questions"][0]["prompt"][4:])


def exported(course):
    text = course.teacher.get(f"{course.path}/gradebook.csv?format=canvas").content
    return text.decode("utf-8-sig").splitlines()[2:]


def test_a_course_outlives_its_instructors_key(service, course):
    test = course.teacher.post("/v1/datasets", files={"file": b"x,y\n0,0\n1,1\n2,1\n"}).json()
    course.set([MODEL | {"test": test["id"]}])
    ada, colleague = course.key("student", "ada"), service.key("instructor")
    assert colleague.get(course.path).status_code == 404
    who = {"key_id": colleague.get("/v1/me").json()["id"]}
    assert len(course.teacher.post(f"{course.home}/staff", json=who).json()["items"]) == 2
    assert colleague.get(f"{course.path}/gradebook").is_success
    assert course.teacher.delete(f"{course.home}/staff/{who['key_id']}").status_code == 204
    assert colleague.get(course.path).status_code == 404

    own = course.teacher.get("/v1/me").json()["id"]
    assert course.teacher.delete(f"{course.home}/staff/{own}").status_code == 409
    service.admin.delete(f"/v1/keys/{own}")
    wanted = {"name": "new", "role": "instructor", "course": course.home.rpartition("/")[2]}
    course.teacher = Api(service.url, service.admin.post("/v1/keys", json=wanted).json()["key"])
    answers = {"m": {"weights": [1], "threshold": 1}}
    assert course.submit(answers, by=ada).json()["score"] == 1
    tried = course.teacher.post(f"{course.path}/preview", json={"answers": answers})
    assert tried.json()["score"] == 1
    course.edit(title="Renamed")
    assert course.scores() == {"ada": 1}
    course.set()
    assert len(ada.get("/v1/assignments").json()["items"]) == 2
    assert [key["name"] for key in course.teacher.get("/v1/keys").json()["items"]] == ["ada"]


def test_a_name_that_matches_no_one_is_refused_and_settled_once(course, tmp_path):
    course.enrol(CANVAS)
    course.set([VARYING])
    gradescope, answers = Gradescope(course, tmp_path), {"n": asked(course, "ada")}
    assert "'ada@example.edu' matches no one" in gradescope.run(answers)
    refused = course.put(extensions={"adda": {"due": FUTURE}}).json()
    assert refused["errors"][0]["field"] == "extensions.adda"
    extension = {"student": "adda", "extra_attempts": 1}
    assert course.teacher.put(f"{course.path}/extensions", json=extension).status_code == 422
    [unmatched] = course.teacher.get(f"{course.home}/unmatched").json()["items"]
    assert (unmatched["name"], unmatched["suggestion"]) == ("ada@example.edu", "ada")

    course.teacher.patch(f"{course.home}/students/ada", json={"add_names": [unmatched["name"]]})
    assert gradescope.run(answers, again=True)["score"] == 1
    assert course.teacher.get(f"{course.home}/unmatched").json()["items"] == []
    assert course.submit({"n": 0}, "bo@example.edu").status_code == 422
    course.teacher.patch(course.home, json={"email_domain": "Example.edu"})
    assert course.submit({"n": asked(course, "008")}, "Bo@example.edu").json()["student"] == "bo"
    assert exported(course) == ['"Løv, Ada",11,007,ada,A,1', '"King, Bo",12,008,bo,A,1']
    course.edit(max_attempts=1, extensions={"bo@example.edu": {"extra_attempts": 2}})
    assert course.sheet("bo")["attempts_left"] == {"n": 2}


def test_students_are_merged_renamed_and_dropped(course):
    def change(who, **body):
        return course.teacher.patch(f"{course.home}/students/{who}", json=body)

    course.set([VARYING, NUMBER | {"id": "k"}], seed="fixed for this test", keep="latest")
    first, second = asked(course, "ada"), asked(course, "ada@example.edu")
    assert first != second
    course.submit({"n": first}, "ada")
    course.submit({"k": 7919}, "ada@example.edu")
    other_key = course.key("student", "ada@example.edu")
    assert "'ada@example.edu' is not on the roster" in course.enrol(CANVAS)["notes"][0]
    assert len(exported(course)) == 2 and len(course.scores()) == 3
    assert "merge them" in change("ada", add_names=["ada@example.edu"]).json()["detail"]

    course.teacher.post(f"{course.home}/students/ada/merge", json={"other": "ada@example.edu"})
    assert course.scores() == {"ada": 2, "bo": None} and asked(course, "ada") == second
    course.edit(questions=[VARYING | {"points": 3}, NUMBER | {"id": "k"}])
    assert other_key.get(f"{course.path}/standing").json()["score"] == 4

    before = asked(course, "bo")
    assert change("bo", name="bob").json()["names"] == ["008", "bo", "bob"]
    assert asked(course, "bob") == before
    assert [each["key"] for each in course.enrol(CANVAS)["items"]] == [None, None]
    change("ada", status="dropped")
    assert course.scores() == {"bob": None} and len(exported(course)) == 1
    assert other_key.get(course.path).status_code == 404
    assert course.submit(RIGHT).status_code == 409
    course.enrol("Login\nada\n", drop_missing=True)
    assert course.scores() == {"ada": 4} and other_key.get(course.path).is_success


def test_a_later_roster_finds_the_students_of_an_earlier_one(course):
    course.enrol(CANVAS)
    again = course.enrol("Name,Email,SID\nA,ada@example.edu,007\nCy,cy@example.edu,N/A\n")
    assert [(each["student"], bool(each["key"])) for each in again["items"]] == [
        ("ada", False),
        ("cy@example.edu", True),
    ]
    clash = course.enrol("Name,Email,SID\nDi,di@example.edu,007\n")
    assert clash["items"][0]["student"] == "di@example.edu" and "merge" in clash["notes"][0]


def test_one_roster_sent_three_times_at_once_makes_one_key_a_student(course):
    roster = "\n".join(f"s{n}@example.edu" for n in range(40))
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(course.enrol, [roster] * 3))
    made = [each["student"] for answer in answers for each in answer["items"] if each["key"]]
    assert sorted(made) == sorted(roster.split())
    [home] = course.teacher.get("/v1/courses").json()["items"]
    assert course.teacher.delete(f"/v1/courses/{home['id']}").status_code == 204
    key = next(each["key"] for answer in answers for each in answer["items"] if each["key"])
    assert Api(course.url, key).get("/v1/me").status_code == 401


def test_a_draft_is_previewed_and_then_published(course):
    ada = Api(course.url, course.enrol(CANVAS)["items"][0]["key"])
    course.set([NUMBER], draft=True)
    assert ada.get(course.path).status_code == 404
    assert ada.get("/v1/assignments").json()["items"] == []
    assert "draft" in course.submit(RIGHT).json()["detail"]
    course.sheet("ada")
    course.edit(questions=[VARYING])
    shown = course.teacher.get(course.path, params={"student": "anyone", "preview": True}).json()
    tried = {"student": "anyone", "answers": {"n": shown["questions"][0]["prompt"][4:]}}
    assert course.teacher.post(f"{course.path}/preview", json=tried).json()["score"] == 1
    assert course.teacher.post(f"{course.path}/publish").json()["draft"] is False
    assert ada.get(course.path).json()["questions"][0]["prompt"].startswith("Say")
    assert course.scores() == {"ada": None, "bo": None}
