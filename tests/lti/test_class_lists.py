"""Names and Roles."""

import pytest

from tests.harness import linsep
from tests.lti.platforms import Sheet


def rewrite_pages(server, change):
    """`change` gives a page's status and its Link header, from its query and that header."""

    def intercept(environ, start_response, library):
        def start(status, headers):
            if environ["PATH_INFO"].endswith("/memberships"):
                status, link = change(environ["QUERY_STRING"], dict(headers).get("Link", ""))
                headers = [*(each for each in headers if each[0] != "Link"), ("Link", link)]
            return start_response(status, headers)

        return library(environ, start)

    server.intercept = intercept


def test_the_class_list_is_read_from_all_its_pages(platform):
    sheet, names = Sheet(link := platform.link()), ["ada", "bo", "cy", "dee", "eve"]
    sheet.teacher.post("/v1/roster", content="Ada@example.edu\nzed@example.edu\n")
    link.open("bo")
    link.enrol(*names, teacher="instructor")
    before = len(platform.openedx.requests)
    done = sheet.teacher.post(f"{sheet.home}/class-list").json()
    assert sum("memberships" in path for path in platform.openedx.requests[before:]) == 3
    assert (done["students"], done["added"], done["dropped"]) == (5, 3, 0)
    assert done["notes"] == [
        "'zed@example.edu' is not on the platform's list, and stays in the course"
    ]
    assert list(sheet.students()) == [f"{name}@example.edu" for name in (*names, "zed")]
    assert link.open("cy").me()["student_id"] == sheet.students()["cy@example.edu"]["id"]

    link.enrol(*names[1:])
    done = sheet.teacher.post(f"{sheet.home}/class-list?drop_missing=true").json()
    assert (done["students"], done["added"], done["dropped"]) == (4, 0, 2)
    link.enrol(*names)
    sheet.teacher.post(f"{sheet.home}/class-list")
    statuses = [each["status"] for each in sheet.students().values()]
    assert statuses == ["enrolled"] * 5 + ["dropped"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda query, link: ("200 OK", link.replace('"next"', "next")), None),
        (lambda query, link: ("500 Broken" if "page=2" in query else "200 OK", link), "500"),
        (lambda query, link: ("200 OK", link.replace("localhost", "127.0.0.1")), "not a regist"),
        (lambda query, link: ("200 OK", link.replace("page=2", "page=1")), "circle"),
    ],
)
def test_a_list_is_taken_whole_or_not_at_all(link, change, cause):
    teacher = link.connect()
    home = f"/v1/courses/{teacher.entry['course_id']}"
    link.enrol("ada", "bo", "cy")
    rewrite_pages(link.platform.openedx, change)
    answer = teacher.post(f"{home}/class-list")
    assert (answer.status_code, cause and cause in answer.text) == (
        (424, True) if cause else (200, None)
    )
    assert len(teacher.get(f"{home}/students").json()["items"]) == (0 if cause else 3)


def test_an_instructor_does_it_from_the_command_line(link, local):
    teacher = local.key("instructor")
    made = teacher.post(
        "/v1/assignments",
        json={"title": "t", "questions": [{"id": "n", "type": "number", "value": 1}]},
    )
    work = {"student": "zed", "answers": {"n": 1}}
    teacher.post(f"/v1/assignments/{made.json()['id']}/submissions?wait=60", json=work)

    def run(*words):
        key = teacher.headers["Authorization"].split()[1]
        done = linsep("platforms", *words, url=local.url, key=key)
        assert done.returncode == 0, done.stderr
        return done.stdout

    link.connect(run("code").strip())
    link.enrol("ada", "bo")
    assert run("class-list").split() == ["students", "2", "added", "2", "dropped", "0"]
    assert "no_account" in run("scores", made.json()["id"])
