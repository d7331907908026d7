"""`/v1/keys`."""

from flask_openapi import APIBlueprint

from api.auth import allow, caller
from api.openapi import json_body
from api.problems import Problem
from api.schemas import Body, ById, Paging, Reply, Time
from api.service import database
from core.base.values import Name, Strict
from store import keys
from store.tables import Role

blueprint = APIBlueprint("keys", __name__, url_prefix="/v1", abp_tags=[{"name": "keys"}])


class KeyRequest(Strict):
    name: Name
    role: Role = "user"


class Key(Body):
    id: str
    name: str
    role: Role
    created_at: Time
    revoked_at: Time | None


class NewKey(Key):
    key: str
    """The secret. It is not stored, and cannot be shown again."""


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

    An admin makes any; an instructor makes graders and students.
    """
    if caller().role != "admin" and body.role not in ("grader", "student"):
        raise Problem(403, "an instructor may make only grader and student keys")
    return NewKey(**keys.create(database(), caller(), body.name, body.role)).model_dump(), 201


@blueprint.get("/keys", responses={200: KeyList})
@allow("instructor")
def list_keys(query: Paging) -> Reply:
    """List the keys that you made, or all of them for an admin"""
    return KeyList(**vars(keys.page(database(), caller(), query.cursor, query.limit))).model_dump()


@blueprint.delete("/keys/<id>", responses={204: None})
@allow("instructor")
def revoke_key(path: ById) -> Reply:
    """Revoke a key

    What it owns stays, for admins to see.
    """
    keys.revoke(database(), caller(), path.id)
    return "", 204
