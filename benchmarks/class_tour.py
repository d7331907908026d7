"""The part of the tour that an instructor takes, with 40 students for each unit of the scale."""

import functools
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.classes import Class, roster
from benchmarks.tour import Tour
from linsep import codec
from tests.harness import Api, eventually
from tests.lti import openedx
from tests.lti.platforms import Platform

COURSE, ASSIGNMENT = "/v1/courses/{id}", "/v1/assignments/{id}"


def teach(tour: Tour, taught: Class) -> None:
    """The class's assignment is deleted at the end."""
    tour.api = taught.teacher
    for part in (courses, sheets, grades, platforms):
        part(tour, taught)
    tour.call(f"DELETE {ASSIGNMENT}", taught.id, query="with_grades=true")
    tour.api = tour.service.admin


def courses(tour: Tour, taught: Class) -> None:
    course = tour.call("POST /v1/courses", json={"title": "Another"})["id"]
    file = {"file": roster(len(taught.names))}
    tour.call("POST /v1/roster", query=f"course={course}", files=file)
    tour.call(f"PATCH {COURSE}", course, json={"allows_examples": True})
    keys = tour.call(f"POST {COURSE}/student-keys", course, json={"new_keys": True})["items"]
    colleague = tour.service.key("instructor").get("/v1/me").json()["id"]
    tour.call(f"POST {COURSE}/staff", course, json={"key_id": colleague})
    tour.call(f"DELETE {COURSE}/staff/{{key_id}}", course, colleague)
    run_example(tour, keys[0]["key"])
    tour.call(f"DELETE {COURSE}", course)

    course, student = taught.course, f"{COURSE}/students/{{student}}"
    tour.call(f"POST {COURSE}/students", course, json={"name": "late"})
    tour.call(f"PATCH {student}", course, "late", json={"add_names": ["later"]})
    tour.call(f"POST {student}/merge", course, "late", json={"other": taught.names[-1]})
    tour.call(f"GET {student}", course, "late")
    for name in taught.names[::10]:
        misspelt = {"student": f"x{name}", "answers": taught.answers}
        assert tour.api.post(
            f"{taught.path}/submissions", content=codec.dumps(misspelt)
        ).is_client_error
    tour.call("GET /v1/courses")
    tour.get(COURSE, course, "", "/staff", "/students", "/unmatched")
    tour.call(f"DELETE {COURSE}/unmatched", course, query=f"name=x{taught.names[0]}")
    tour.call("GET /v1/keys", query="limit=1000")


def run_example(tour: Tour, key: str) -> None:
    job = {"kind": "threshold.check", "params": {"truth_table": "0110"}, "fresh": True}
    with Api(tour.service.url, key) as student:
        run = functools.partial(student.post, "/v1/jobs?wait=60", json=job)
        assert tour.time("A student runs an example", run, 3).json()["status"] == "succeeded"


def sheets(tour: Tour, taught: Class) -> None:
    tour.call("GET /v1/sheets/starters")
    tour.call("POST /v1/sheets/check", json=taught.document)
    draft, query = taught.document | {"draft": True}, f"course={taught.course}"
    made = tour.call("POST /v1/assignments", query=query, json=draft)["id"]
    tour.call(f"POST {ASSIGNMENT}/publish", made)
    tour.get(ASSIGNMENT, made, "/source", "/source.yaml")
    text = tour.api.get(f"/v1/assignments/{made}/source.yaml").text
    tour.call("POST /v1/sheets/read", json={"text": text})
    tour.call("GET /v1/assignments")
    tour.call(f"GET {ASSIGNMENT}", made, query="student=s0&typeset=true")
    tour.call(f"GET {ASSIGNMENT}/answers.yaml", made, query="student=s0")


def grades(tour: Tour, taught: Class) -> None:
    made, who = taught.id, {"student": "s0"}
    for action in ("readability", "preview"):
        tour.call(f"POST {ASSIGNMENT}/{action}", made, json=who | {"answers": taught.answers})
    sheet = who | {"answers": taught.answers}
    last = tour.call(f"POST {ASSIGNMENT}/submissions", made, query="wait=60", json=sheet)["id"]
    tour.call(f"PUT {ASSIGNMENT}", made, query="wait=60", json=taught.edited())
    assert tour.call(f"POST {ASSIGNMENT}/regrade", made, query="wait=60")["finished"]
    tour.call(f"PUT {ASSIGNMENT}/extensions", made, json=who | {"extra_attempts": 1})
    tour.call(f"PUT {ASSIGNMENT}/overrides", made, json=who | {"score": 1})
    tour.get("/v1/submissions/{id}", last, "", "/grades", "/answers")
    tour.get(ASSIGNMENT, made, "/gradebook", "/gradebook.csv", "/summary", "/extensions")
    tour.call(f"GET {ASSIGNMENT}/standing", made, query="student=s0")
    tour.call(f"GET {ASSIGNMENT}/submissions", made, query="limit=1000")
    for adjustment in ("extensions", "overrides"):
        tour.call(f"DELETE {ASSIGNMENT}/{adjustment}", made, query="student=s0")


def platforms(tour: Tour, taught: Class) -> None:
    """With Open edX's library in this process, whose own time is part of the figures."""
    platform = Platform(_open_edx()[0], tour.service, register=False)
    tour.api = tour.service.admin
    invited = {"name": "Open edX", "origins": [platform.openedx.url]}
    tour.call("POST /v1/platform-invitations", json=invited)
    tour.call("POST /v1/lti-tool/replace-key")
    made = tour.call("POST /v1/platforms", json=platform.details)["id"]
    tour.call("PUT /v1/platforms/{id}", made, json=platform.details)
    tour.get("/v1/", made, "lti-tool", "platforms", "platforms/{id}")
    tour.api = taught.teacher
    connected(tour, taught, platform.link())
    tour.api = tour.service.admin
    tour.call("DELETE /v1/platforms/{id}", made)
    tour.api = taught.teacher


def connected(tour: Tour, taught: Class, link: Any) -> None:
    link.connect(tour.call(f"POST {COURSE}/connection-codes", taught.course)["code"])
    link.enrol(*(name.partition("@")[0] for name in taught.names))
    assert tour.call(f"POST {COURSE}/class-list", taught.course)["added"] == 0
    link.choose(taught.id)
    tour.time("A link's first launch, which queues every score", lambda: link.open("s0"))

    def have_arrived() -> bool:
        return len(link.scores()) == len(taught.names)

    tour.time("Then until the platform has them all", lambda: eventually(have_arrived, 120, 0.5))
    tour.time("A later launch", lambda: link.open("s1"), 3)
    renamed = taught.document | {"title": "Sheet one"}
    edit = functools.partial(tour.api.put, taught.path, content=codec.dumps(renamed))
    assert tour.time("Renaming a linked assignment", edit).is_success
    tour.call(f"GET {ASSIGNMENT}/platform-scores", taught.id)
    tour.call(f"POST {ASSIGNMENT}/platform-scores/retry", taught.id)
    (connection,) = tour.call(f"GET {COURSE}/connections", taught.course)["items"]
    tour.call(f"DELETE {COURSE}/connections/{{connection}}", taught.course, connection["id"])


@functools.cache
def _open_edx() -> tuple[openedx.OpenEdx, object]:
    """With its folder, which lasts as long as it is held. Django is set up once in a process."""
    openedx.MEMBERS_ON_A_PAGE, folder = 100, tempfile.TemporaryDirectory()
    return openedx.OpenEdx(Path(folder.name)), folder
