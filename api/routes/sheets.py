"""`/v1/sheets`: help in writing an assignment. Nothing here is stored."""

import functools
from importlib.resources import files
from typing import Any

from flask_openapi import APIBlueprint

from api import assignment_checks
from api.auth import allow
from api.dispatch import compute
from api.openapi import json_body
from api.schemas import Body, Query, Reply
from api.typesetting import with_trees
from core.base.documents import read_document
from core.base.values import Name
from core.grading.assignment import AssignmentDocument
from core.grading.page_jobs import READ_SHEET, SheetParts, SheetText

blueprint = APIBlueprint(
    "sheets", __name__, url_prefix="/v1/sheets", abp_tags=[{"name": "assignments"}]
)

_TEXT = {"text": "questions:\n- {id: n, type: count, value: 14}", "rules": {"title": "Sheet 1"}}
_DOCUMENT = {"title": "Sheet 1", "questions": [{"id": "n", "type": "count", "value": 14}]}


class Starter(Body):
    type: str
    title: str
    yaml: str
    """Its fields, but for `id` and `type`."""


class StarterList(Body):
    items: list[Starter]


class CheckQuery(Query):
    student: Name = "A student"
    """Any name. It picks the variants."""


class CheckedSheet(Body):
    """With the other fields of a student's copy."""

    model_config = {"extra": "allow"}

    title: str
    questions: list[dict[str, Any]]


@blueprint.get("/starters", responses={200: StarterList})
@allow("instructor")
def list_starters() -> Reply:
    """List a question of each type, to start from"""
    return _starters()


@blueprint.post(
    "/read", responses={200: SheetParts}, request_body=json_body(SheetText, {"YAML": _TEXT})
)
@allow("instructor")
def read_sheet(body: SheetText) -> Reply:
    """Turn a sheet's YAML into JSON, with every digit kept"""
    parts: dict[str, Any] = compute(READ_SHEET, body)
    return parts


@blueprint.post(
    "/check",
    responses={200: CheckedSheet},
    request_body=json_body(AssignmentDocument, {"One question": _DOCUMENT}),
)
@allow("instructor")
def check_sheet(body: AssignmentDocument, query: CheckQuery) -> Reply:
    """Check that every variant can be solved, and get a student's copy, typeset"""
    return with_trees(assignment_checks.sample_copy(body, query.student))


@functools.cache
def _starters() -> dict[str, Any]:
    by_type = read_document((files("core.grading") / "starters.yaml").read_bytes())
    return {"items": [{"type": name, **starter} for name, starter in by_type.items()]}
