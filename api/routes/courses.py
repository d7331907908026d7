"""`/v1/courses`: a course and its staff."""

from typing import Annotated, Any

from flask_openapi import APIBlueprint
from pydantic import StringConstraints

from api.auth import IN_COURSE, STAFF, allow, caller
from api.openapi import example_body
from api.schemas import Body, ById, Paging, Reply, Time
from api.service import database
from core.base.values import Name, Strict
from store.grading import courses, rosters
from store.keys import KeyRole

blueprint = APIBlueprint("courses", __name__, url_prefix="/v1", abp_tags=[{"name": "courses"}])

Domain = Annotated[
    str, StringConstraints(max_length=200, pattern=r"^[A-Za-z0-9.-]+$", to_lower=True)
]


class CourseChange(Strict):
    title: Name | None = None
    email_domain: Domain | None = None
    """With `example.edu`, the names `s1` and `s1@example.edu` are one student's."""
    allows_examples: bool = False
    """Let students run the lectures' examples, and small jobs like them, while no assignment with
    a deadline or a limit of attempts is open to them."""


class CourseRequest(CourseChange):
    title: Name


class Course(Body):
    id: str
    title: str
    created_at: Time
    has_roster: bool
    """If it has, a name that matches no student is refused."""
    email_domain: str | None
    allows_examples: bool


class CourseList(Body):
    items: list[Course]
    next_cursor: str | None


class InstructorRequest(Strict):
    key_id: Name
    """The id of an instructor's key, not its secret."""


class StaffMember(Body):
    id: str
    """Their key's."""
    name: str
    role: KeyRole


class StaffList(Body):
    items: list[StaffMember]


class StaffPath(ById):
    key_id: str


@blueprint.post(
    "/courses",
    responses={201: Course},
    request_body=example_body(CourseRequest, title="Autumn 2030"),
)
@allow("instructor")
def create_course(body: CourseRequest) -> Reply:
    """Create a course, with you as its instructor"""
    made = courses.create(database(), caller(), body.model_dump())
    return _course(made), 201, {"Location": f"/v1/courses/{made}"}


@blueprint.get("/courses", responses={200: CourseList})
@allow(*IN_COURSE)
def list_courses(query: Paging) -> Reply:
    """List your courses, newest first"""
    page = courses.page(database(), caller(), query.cursor, query.limit)
    return CourseList(**vars(page)).model_dump()


@blueprint.get("/courses/<id>", responses={200: Course})
@allow(*IN_COURSE)
def get_course(path: ById) -> Reply:
    """Get a course"""
    return _course(path.id)


@blueprint.patch(
    "/courses/<id>",
    responses={200: Course},
    request_body=example_body(CourseChange, email_domain="example.edu"),
)
@allow("instructor")
def change_course(path: ById, body: CourseChange) -> Reply:
    """Change the fields that are given"""
    fields = body.model_dump(exclude_unset=True, exclude=None if body.title else {"title"})
    rosters.change_course(database(), caller(), path.id, fields)
    return _course(path.id)


@blueprint.delete("/courses/<id>", responses={204: None})
@allow("instructor")
def delete_course(path: ById) -> Reply:
    """Delete a course that has no assignments, with its students, and revoke its keys"""
    courses.remove(database(), caller(), path.id)
    return "", 204


@blueprint.get("/courses/<id>/staff", responses={200: StaffList})
@allow(*STAFF)
def list_staff(path: ById) -> Reply:
    """List a course's instructors, assistants and graders"""
    return _staff(path.id)


@blueprint.post(
    "/courses/<id>/staff",
    responses={200: StaffList},
    request_body=example_body(InstructorRequest, key_id="6f1c0de9a2b34c5d6e7f8091"),
)
@allow("instructor")
def add_instructor(path: ById, body: InstructorRequest) -> Reply:
    """Let a colleague teach a course

    Assistants and graders join when `POST /v1/keys` makes their keys.
    """
    courses.add_instructor(database(), caller(), path.id, body.key_id)
    return _staff(path.id)


@blueprint.delete("/courses/<id>/staff/<key_id>", responses={204: None})
@allow("instructor")
def remove_staff(path: StaffPath) -> Reply:
    """Take someone off a course's staff"""
    courses.remove_staff(database(), caller(), path.id, path.key_id)
    return "", 204


def _course(course_id: str) -> dict[str, Any]:
    return Course(**courses.get(database(), caller(), course_id)).model_dump()


def _staff(course_id: str) -> dict[str, Any]:
    everyone = courses.staff(database(), caller(), course_id)
    return StaffList.model_validate({"items": everyone}).model_dump()
