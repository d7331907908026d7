"""`/v1/assignments`."""

from typing import Any

from flask_openapi import APIBlueprint
from pydantic import Field

from api.assignment_checks import check_and_save
from api.auth import IN_COURSE, acting_for, allow, caller
from api.openapi import json_body
from api.schemas import Body, ById, Paging, Query, Reply, Time
from api.service import database
from core.base.values import Name
from core.grading import reports
from core.grading.assignment import AssignmentDocument, Outline
from store.errors import Conflict
from store.grading import assignments, submissions

blueprint = APIBlueprint(
    "assignments", __name__, url_prefix="/v1", abp_tags=[{"name": "assignments"}]
)

_COUNT = {"kind": "threshold.count", "params": {"n": 3}}
_EXAMPLE = {
    "title": "Threshold units",
    "questions": [
        {"id": "and", "type": "unit", "points": 2, "truth_table": "0001"},
        {"id": "how-many", "type": "count", "points": 1, "of": _COUNT},
    ],
}
_BODY = json_body(AssignmentDocument, {"Two questions": _EXAMPLE})


class AssignmentBrief(Body):
    id: str
    title: str
    version: int
    created_at: Time
    updated_at: Time
    due: str | None
    max_score: float | int


class AssignmentStatement(AssignmentBrief):
    description: str
    student: str | None
    opens: str | None
    late: dict[str, Any] | None
    max_attempts: int | None
    keep: str
    attempts_left: dict[str, int] | None = None
    questions: list[dict[str, Any]]
    """A question that `varies` has its fields only for a named student."""


class AssignmentList(Body):
    items: list[AssignmentBrief]
    next_cursor: str | None


class AssignmentSource(Body):
    version: int
    created_at: Time
    seed: str
    document: dict[str, Any]


class StudentQuery(Query):
    student: Name | None = None
    """Whose variant to show. A student's key gets its own."""


class VersionQuery(Query):
    version: int | None = Field(None, ge=1, le=10**9)


class DeleteQuery(Query):
    with_grades: bool = False


@blueprint.post("/assignments", responses={201: AssignmentStatement}, request_body=_BODY)
@allow("instructor")
def create_assignment(body: AssignmentDocument) -> Reply:
    """Create an assignment

    It is stored only if every variant of every question can be solved.
    """
    made = check_and_save(body, None)
    return _statement(made, None), 201, {"Location": f"/v1/assignments/{made}"}


@blueprint.put("/assignments/<id>", responses={200: AssignmentStatement}, request_body=_BODY)
@allow("instructor")
def update_assignment(path: ById, body: AssignmentDocument) -> Reply:
    """Store the next version of an assignment

    Grades stay as they are until it is regraded.
    """
    return _statement(check_and_save(body, assignments.get(database(), caller(), path.id)), None)


@blueprint.get("/assignments", responses={200: AssignmentList})
@allow(*IN_COURSE)
def list_assignments(query: Paging) -> Reply:
    """List your course's assignments, newest first"""
    page, items = assignments.page(database(), caller(), query.cursor, query.limit), []
    for row in page.items:
        outline = Outline.model_validate(row["outline"])
        if caller().role != "student" or outline.is_open(row["now"]):
            items.append(AssignmentBrief(**row, **reports.statement(outline, acting_for(None), {})))
    return AssignmentList(items=items, next_cursor=page.next_cursor).model_dump()


@blueprint.get("/assignments/<id>", responses={200: AssignmentStatement})
@allow(*IN_COURSE)
def get_assignment(path: ById, query: StudentQuery) -> Reply:
    """Get the questions as a student sees them"""
    return _statement(path.id, query.student)


@blueprint.get("/assignments/<id>/source", responses={200: AssignmentSource})
@allow("instructor")
def get_assignment_source(path: ById, query: VersionQuery) -> Reply:
    """Get any version as it was written, with the seed"""
    found = assignments.get(database(), caller(), path.id)
    edition = assignments.edition(database(), found, query.version)
    return AssignmentSource(**edition, seed=found.seed).model_dump()


@blueprint.delete("/assignments/<id>", responses={204: None})
@allow("instructor")
def delete_assignment(path: ById, query: DeleteQuery) -> Reply:
    """Delete an assignment"""
    found = assignments.get(database(), caller(), path.id)
    some = submissions.page(database(), caller(), found, None, None, None, 1).items
    if some and not query.with_grades:
        mend = "add ?with_grades=true, or --with-grades on the command line"
        raise Conflict(f"it has submissions; to delete them too, {mend}")
    assignments.remove(database(), found)
    return "", 204


def _statement(assignment_id: str, named: str | None) -> dict[str, Any]:
    found = assignments.get(database(), caller(), assignment_id)
    student = acting_for(named)
    variants = assignments.statements(database(), found, student)
    shown = reports.statement(found.outline, student, variants)
    if student and (most := shown["max_attempts"]):
        with database().read() as connection:
            used = submissions.attempts_used(connection, found, student)
        shown["attempts_left"] = {name: max(most - len(seqs), 0) for name, seqs in used.items()}
    return AssignmentStatement(**vars(found), **shown).model_dump()
