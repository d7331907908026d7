"""A course's students: its roster, their names and their keys."""

from io import BytesIO
from typing import Any, Literal

from flask import request
from flask_openapi import APIBlueprint
from pydantic import Field

from api.auth import STAFF, allow, caller
from api.dispatch import compute
from api.openapi import example_body
from api.schemas import Body, ById, Query, Reply, Time
from api.service import database, service
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.grading.jobs import ROSTER, RosterFile
from core.grading.roster import MAX_STUDENTS
from store.grading import courses, rosters, students

blueprint = APIBlueprint("students", __name__, url_prefix="/v1", abp_tags=[{"name": "courses"}])

_FORM = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_UPLOAD = {"required": True, "content": {"multipart/form-data": {"schema": _FORM}, "text/csv": {}}}
Detail = Literal["name", "email", "login", "sis_id", "id", "section"]


class StudentPath(ById):
    student: str
    """Their id, or any of their names that has no slash."""


class StudentRequest(Strict):
    name: Name


class StudentChange(Strict):
    name: Name | None = None
    """The name to show. The old one still finds them, and their variants stay."""
    status: Literal["enrolled", "dropped"] | None = None
    add_names: list[Name] = Field([], max_length=20)
    remove_names: list[Name] = Field([], max_length=20)
    details: dict[Detail, Name] = {}
    """What exports show."""


class MergeRequest(Strict):
    other: Name
    """The student whose names, keys and work this one takes over."""


class Student(Body):
    id: str
    name: str
    names: list[str]
    status: Literal["enrolled", "unlisted", "dropped"]
    """`unlisted` is one who has a key or has submitted, but whom no roster has listed."""
    details: dict[str, str]
    has_key: bool


class StudentList(Body):
    items: list[Student]


class RosterOptions(Query):
    course: Name | None = None
    """Its id. By default the key's own course, which is made if it has none."""
    column: Name | None = None
    """Names the students. By default the e-mail address, or else the login, or else the name."""
    new_keys: bool = False
    """Revoke the keys that these students have, and make new ones."""
    drop_missing: bool = False
    """Drop the students whom the file does not list."""


class KeysRequest(Strict):
    students: list[Name] | None = Field(None, max_length=MAX_STUDENTS)
    """By default all who are enrolled."""
    new_keys: bool = False
    """Revoke the keys that these students have, and make new ones."""


class EnrolledStudent(Body):
    student: str
    student_id: str
    name: str | None
    key: str | None
    """Null if the student has one already."""


class Enrolment(Body):
    course_id: str
    items: list[EnrolledStudent]
    notes: list[str] = []
    """The rows of the file that were left out, such as titles, and what needs a look."""


class UnmatchedName(Body):
    name: str
    created_at: Time
    suggestion: str | None
    """The student whose name is most like it."""


class UnmatchedList(Body):
    items: list[UnmatchedName]


class StudentFilter(Query):
    name: Name | None = None
    """Only the student whom this finds."""


class OfName(Query):
    name: Name


@blueprint.post("/roster", responses={201: Enrolment}, request_body=_UPLOAD)
@allow("instructor")
def enrol(query: RosterOptions) -> Reply:
    """Enrol the students in a roster file, and make a key for each who has none"""
    request.max_content_length = service().limits.max_json_mb << 20
    file = request.files.get("file") if request.mimetype == "multipart/form-data" else None
    if not (data := file.read() if file else request.get_data(cache=False)):
        raise Refusal("is required; with curl, write -F file=@PATH", "file")
    attached = {"file": BytesIO(data)}
    roster = compute(ROSTER, RosterFile(size=len(data), column=query.column), files=attached)
    course_id = courses.chosen(database(), caller(), query.course)
    options = query.model_dump(include={"new_keys", "drop_missing"})
    done = rosters.enrol(database(), caller(), course_id, roster["students"], **options)
    answer = {"course_id": course_id, "items": done.items, "notes": roster["notes"] + done.notes}
    return Enrolment.model_validate(answer).model_dump(), 201


@blueprint.post(
    "/courses/<id>/student-keys",
    responses={201: Enrolment},
    request_body=example_body(KeysRequest, students=["ada"], new_keys=True),
)
@allow("instructor")
def make_student_keys(path: ById, body: KeysRequest) -> Reply:
    """Make a key for each student who has none, or replace those that are lost"""
    given = rosters.give_keys(database(), caller(), path.id, body.students, body.new_keys)
    return Enrolment.model_validate({"course_id": path.id, "items": given}).model_dump(), 201


@blueprint.get("/courses/<id>/students", responses={200: StudentList})
@allow(*STAFF)
def list_students(path: ById, query: StudentFilter) -> Reply:
    """List a course's students, with all their names"""
    everyone = rosters.described(database(), caller(), path.id, query.name)
    return StudentList.model_validate({"items": everyone}).model_dump()


@blueprint.post(
    "/courses/<id>/students",
    responses={201: Student},
    request_body=example_body(StudentRequest, name="ada@example.edu"),
)
@allow(*STAFF)
def add_student(path: ById, body: StudentRequest) -> Reply:
    """Enrol one student"""
    return _student(path.id, rosters.add_student(database(), caller(), path.id, body.name)), 201


@blueprint.get("/courses/<id>/students/<student>", responses={200: Student})
@allow(*STAFF)
def get_student(path: StudentPath) -> Reply:
    """Get a student"""
    return _student(path.id, path.student)


@blueprint.patch(
    "/courses/<id>/students/<student>",
    responses={200: Student},
    request_body=example_body(StudentChange, add_names=["ada@example.edu"]),
)
@allow(*STAFF)
def change_student(path: StudentPath, body: StudentChange) -> Reply:
    """Rename, drop or enrol a student, or change the names that find them

    A dropped student's work is kept, but their keys reach nothing and no gradebook lists them.
    """
    changed = rosters.change_student(database(), caller(), path.id, path.student, body.model_dump())
    return _student(path.id, changed)


@blueprint.post(
    "/courses/<id>/students/<student>/merge",
    responses={200: Student},
    request_body=example_body(MergeRequest, other="ada@example.edu"),
)
@allow("instructor")
def merge_students(path: StudentPath, body: MergeRequest) -> Reply:
    """Make one student of two

    It cannot be undone.
    """
    return _student(path.id, rosters.merge(database(), caller(), path.id, path.student, body.other))


@blueprint.get("/courses/<id>/unmatched", responses={200: UnmatchedList})
@allow(*STAFF)
def list_unmatched(path: ById) -> Reply:
    """List the names under which submissions were refused

    Settle one by adding it to a student's names, or by enrolling a student under it.
    """
    with database().read() as connection:
        found = students.unmatched(connection, courses.rules(connection, caller(), path.id))
    return UnmatchedList.model_validate({"items": found}).model_dump()


@blueprint.delete("/courses/<id>/unmatched", responses={204: None})
@allow(*STAFF)
def dismiss_unmatched(path: ById, query: OfName) -> Reply:
    """Take a name off that list"""
    with rosters.changing(database(), caller(), path.id) as (connection, course):
        students.forget_unmatched(connection, course, query.name)
    return "", 204


def _student(course_id: str, name: str) -> dict[str, Any]:
    return Student(**rosters.described(database(), caller(), course_id, name)[0]).model_dump()
