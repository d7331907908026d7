"""What users stored with each release is whole in this version. `record.py` makes the archives."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.harness import Service, linsep
from tests.upgrade.answers import Callers, differences

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def as_now_meant(request, answer):
    """Exports hold only enrolled students. The gradebook itself still lists this one."""
    if not request["path"].endswith("/gradebook.csv"):
        return answer
    rows = [row for row in answer["content"] if row["student"] != "not on the roster"]
    return answer | {"content": rows}


def check_course(callers):
    """The instructor's key has become a course, whose old questions can be shown on a page."""
    teacher, student = callers.clients["instructor"], callers.clients["a@example.edu"]
    [course] = teacher.get("/v1/courses").json()["items"]
    assert student.get("/v1/courses").json()["items"] == [course] and course["has_roster"]
    for assignment in student.get("/v1/assignments").json()["items"]:
        path = f"/v1/assignments/{assignment['id']}"
        assert all(each["form"] for each in student.get(path).json()["questions"])
        lines = teacher.get(f"{path}/gradebook").json()["items"]
        [own] = (line["score"] for line in lines if line["student"] == "a@example.edu")
        assert student.get(f"{path}/standing").json()["score"] == own > 0


@pytest.mark.parametrize("release", RELEASES, ids=lambda file: file.name.partition(".")[0])
@pytest.mark.parametrize(
    ("source", "deployment"),
    [("data", "local"), ("backup", "local"), ("backup", "production")],
    indirect=["deployment"],
)
def test_what_a_release_stored_is_whole_and_can_be_built_on(release, source, deployment, tmp_path):
    with tarfile.open(release) as archive:
        archive.extractall(tmp_path, filter="data")
    recorded = json.loads((tmp_path / "answers.json").read_text())
    settings = {"data_dir": tmp_path / source, **deployment}
    if source == "backup":
        restored = linsep("restore", tmp_path / "backup.db", **settings)
        assert restored.returncode == 0, restored.stderr

    with Service(tmp_path, **settings) as service:
        callers = Callers(service.url, recorded["keys"])
        found = [
            difference
            for request, answer in recorded["reads"] + recorded["writes"]
            for difference in differences(
                as_now_meant(request, answer),
                callers.ask(**request),
                f"{request['path']} for {request['who']}: ",
            )
        ]
        assert not found, "\n".join(found)
        check_course(callers)
    assert "Traceback" not in service.logs(), service.logs()


def test_a_release_is_recorded():
    assert RELEASES


@pytest.mark.parametrize(
    ("new", "count"),
    [
        ({"score": 1, "items": [{"id": "a", "added": 0}], "due": None, "added": 0}, 0),
        ({"score": 2, "items": [{"id": "a"}], "due": None}, 1),
        ({"score": True, "items": [{"id": "b"}], "due": None}, 2),
        ({"score": 1, "items": [], "due": None}, 1),
        ({"score": 1, "items": [{"id": "a"}, {"id": "a"}], "due": None}, 1),
        ({"score": 1, "items": [{}]}, 2),
    ],
)
def test_only_added_fields_are_forgiven(new, count):
    old = {"score": 1, "items": [{"id": "a"}], "due": None}
    assert len(list(differences(old, new))) == count
