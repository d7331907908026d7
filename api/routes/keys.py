"""`/v1/keys`."""

from flask_openapi import APIBlueprint

from api.auth import IN_COURSE, allow, caller
from api.openapi import json_body
from api.problems import Problem
from api.schemas import Body, ById, Paging, Reply, Time
from api.service import database
from core.base.errors import Refusal
from core.base.values import Name, Strict
from store import keys
from store.grading import courses, rosters
from store.keys import MADE_BY_INSTRUCTORS, KeyRole

blueprint = APIBlueprint("keys", __name__, url_prefix="/v1", abp_tags=[{"name": "keys"}])


class KeyRequest(Strict):
    name: Name
    role: KeyRole = "user"
    course: Name | None = None
    """The id of the course that it reaches. An instructor's key has none by default, and an
    assistant's, grader's or student's has its maker's."""


class Key(Body):
    id: str
    name: str
    role: KeyRole
    created_at: Time
    revoked_at: Time | None


class NewKey(Key):
    key: str
    """The secret. It is not stored, and cannot be shown again."""


class Identity(Body):
    id: str
    name: str
    role: KeyRole
    student_id: str | None


class KeyList(Body):
    items: list[Key]
    next_cursor: str | None


@blueprint.post(
    "/keys",
    responses={201: NewKey},
    request_body=json_body(KeyRequest, {"A user": {"name": "research", "role": "user"}}),
)
@allow("instructor")
def create_key(body: KeyRequest) -> Reply:
    """Make a key

    An admin makes any; an instructor makes assistants, graders and students.
    """
    if caller().role != "admin" and body.role not in MADE_BY_INSTRUCTORS:
        raise Problem(403, "an instructor may make only assistant, grader and student keys")
    if body.role in MADE_BY_INSTRUCTORS or (body.course and body.role == "instructor"):
        course_id = courses.chosen(database(), caller(), body.course)
        made = rosters.add_key(database(), caller(), course_id, body.name, body.role)
    elif body.course:
        raise Refusal(f"a key with the role {body.role} belongs to no course", "course")
    else:
        made = keys.create(database(), caller(), body.name, body.role)
    return NewKey(**made).model_dump(), 201


@blueprint.get("/me", responses={200: Identity})
@allow(*IN_COURSE, "user", "monitor")
def who_am_i() -> Reply:
    """Describe the key that asks"""
    return Identity(**vars(caller())).model_dump()


@blueprint.get("/keys", responses={200: KeyList})
@allow("instructor")
def list_keys(query: Paging) -> Reply:
    """List your courses' assistant, grader and student keys, or all of them for an admin"""
    return KeyList(**vars(keys.page(database(), caller(), query.cursor, query.limit))).model_dump()


@blueprint.delete("/keys/<id>", responses={204: None})
@allow("instructor")
def revoke_key(path: ById) -> Reply:
    """Revoke a key

    Its courses go on, and what else it owns stays for admins to see.
    """
    keys.revoke(database(), caller(), path.id)
    return "", 204
