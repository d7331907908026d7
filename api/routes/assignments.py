"""`/v1/assignments`."""

from typing import Any

from flask import Response, request
from flask_openapi import APIBlueprint
from pydantic import Field

from api import assignment_checks, grades
from api.auth import IN_COURSE, acting_for, allow, as_course, caller, is_staff
from api.dispatch import compute
from api.openapi import file_response, json_body
from api.problems import Problem
from api.schemas import MAX_WAIT_SECONDS, Body, ById, Paging, Query, Reply, Time
from api.service import database
from api.typesetting import with_trees
from core.base.values import Name
from core.grading import reports, standing
from core.grading.assignment import AssignmentDocument
from core.grading.jobs import PRESENT, StoredVariants
from core.grading.page_jobs import WRITE_SHEET, WrittenSheet
from core.grading.template import answers_template
from linsep import codec
from store.errors import Conflict
from store.grading import assignments, copies, courses, standings, students, submissions
from store.grading.assignments import AssignmentRow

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
    course_id: str
    title: str
    draft: bool
    version: int
    created_at: Time
    updated_at: Time
    due: str | None
    max_score: float | int


class AssignmentStatement(AssignmentBrief):
    description: str
    student: str | None
    opens: str | None
    closes: str | None
    """When submissions stop being accepted."""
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
    preview: bool = False
    """For staff: take any name, and do not note that the student has been shown this variant."""


class CopyQuery(StudentQuery):
    typeset: bool = False
    """Give each piece of Markdown its `typeset`: trees of HTML and MathML elements."""


class CourseQuery(Query):
    course: Name | None = None
    """Its id. By default the key's own course, which is made if it has none."""


class AssignmentFilters(Paging):
    course: Name | None = None


class EditQuery(Query):
    drop_grades: bool = False
    """Go ahead even if a question that has grades is removed, redrawn or of another type."""
    redraw: list[Name] = Field([], max_length=200)
    """The ids of questions whose variants are given out anew, even to those who have seen one."""
    wait: float = Field(30, ge=0, le=MAX_WAIT_SECONDS)
    """How many seconds to wait for the grades to follow."""


class VersionQuery(Query):
    version: int | None = Field(None, ge=1, le=10**9)


class DeleteQuery(Query):
    with_grades: bool = False


@blueprint.post("/assignments", responses={201: AssignmentStatement}, request_body=_BODY)
@allow("instructor")
def create_assignment(body: AssignmentDocument, query: CourseQuery) -> Reply:
    """Create an assignment

    It is stored only if every variant of every question can be solved.
    """
    course_id = courses.chosen(database(), caller(), query.course)
    made = assignment_checks.create(course_id, body, request.get_json())
    return _statement(made), 201, {"Location": f"/v1/assignments/{made}"}


@blueprint.put("/assignments/<id>", responses={200: AssignmentStatement}, request_body=_BODY)
@allow("instructor")
def update_assignment(path: ById, body: AssignmentDocument, query: EditQuery) -> Reply:
    """Store the next version of an assignment

    Students keep the variants that they were shown, and their grades follow the edit. One that
    would drop grades is a 409.
    """
    before = assignments.get(database(), caller(), path.id)
    written, may_drop = request.get_json(), query.drop_grades
    assignment_checks.edit(before, body, written, redraw=query.redraw, may_drop=may_drop)
    grades.catch_up(assignments.get(database(), caller(), path.id), query.wait)
    return _statement(path.id)


@blueprint.post("/assignments/<id>/publish", responses={200: AssignmentStatement})
@allow("instructor")
def publish_assignment(path: ById) -> Reply:
    """Store a draft's next version, which is no draft"""
    if (before := assignments.get(database(), caller(), path.id)).outline.draft:
        written = assignments.edition(database(), before, None)["document"] | {"draft": False}
        assignment_checks.edit(before, AssignmentDocument.model_validate(written), written)
    return _statement(path.id)


@blueprint.get("/assignments", responses={200: AssignmentList})
@allow(*IN_COURSE)
def list_assignments(query: AssignmentFilters) -> Reply:
    """List your courses' assignments, newest first"""
    rows, cursor = assignments.page(database(), caller(), query.course, query.cursor, query.limit)
    items = []
    for found in rows:
        terms = found.outline.terms()
        if own := caller().student_id:
            with database().read() as connection:
                student = students.find(connection, found.course, own)
                terms = copies.terms(connection, found, copies.find(connection, found, student))
        shown = reports.statement(found.outline, None, terms, {})
        items.append(AssignmentBrief(**vars(found), **shown))
    return AssignmentList(items=items, next_cursor=cursor).model_dump()


@blueprint.get("/assignments/<id>", responses={200: AssignmentStatement})
@allow(*IN_COURSE)
def get_assignment(path: ById, query: CopyQuery) -> Reply:
    """Get the questions as a student sees them"""
    copy = _statement(path.id, query.student, is_preview=query.preview)
    return with_trees(copy) if query.typeset else copy


@blueprint.get("/assignments/<id>/answers.yaml", responses={200: file_response("application/yaml")})
@allow(*IN_COURSE)
def get_answers_template(path: ById, query: StudentQuery) -> Reply:
    """Get a file of answers to fill in, for a student's own questions"""
    copy = _statement(path.id, query.student, is_preview=query.preview)
    headers = {"Content-Disposition": "attachment; filename=answers.yaml"}
    text = answers_template(copy).encode(errors="replace")
    return Response(text, headers=headers, mimetype="application/yaml")


@blueprint.get("/assignments/<id>/source", responses={200: AssignmentSource})
@allow("instructor")
def get_assignment_source(path: ById, query: VersionQuery) -> Reply:
    """Get any version as it was written, with the seed"""
    found = assignments.get(database(), caller(), path.id)
    edition = assignments.edition(database(), found, query.version)
    return AssignmentSource(**edition, seed=found.seed).model_dump()


@blueprint.get("/assignments/<id>/source.yaml", responses={200: file_response("application/yaml")})
@allow("instructor")
def get_source_as_yaml(path: ById, query: VersionQuery) -> Reply:
    """Get any version as a file to edit"""
    found = assignments.get(database(), caller(), path.id)
    document = assignments.edition(database(), found, query.version)["document"]
    text = compute(WRITE_SHEET, WrittenSheet(document=codec.dumps(document)))["text"]
    return Response(text, mimetype="application/yaml")


@blueprint.delete("/assignments/<id>", responses={204: None})
@allow("instructor")
def delete_assignment(path: ById, query: DeleteQuery) -> Reply:
    """Delete an assignment"""
    found = assignments.get(database(), caller(), path.id)
    if submissions.exist(database(), found) and not query.with_grades:
        mend = "add ?with_grades=true, or --with-grades on the command line"
        raise Conflict(f"it has submissions; to delete them too, {mend}")
    assignments.remove(database(), found)
    return "", 204


def _statement(
    assignment_id: str, named: str | None = None, *, is_preview: bool = False
) -> dict[str, Any]:
    if is_preview and not is_staff():
        raise Problem(403, "only staff may preview an assignment")
    found = assignments.get(database(), caller(), assignment_id)
    if (name := acting_for(found, named)) is None:
        same = {i.id: i.variant_name(0) for i in found.outline.questions if i.slots == 1}
        variants = _questions(found, same)
        shown = reports.statement(found.outline, None, found.outline.terms(), variants)
        return AssignmentStatement(**vars(found), **shown).model_dump()
    found, student, copy = copies.show(database(), caller(), found, name, is_preview=is_preview)
    variants = _questions(found, copy.variant_names(found))
    with database().read() as connection:
        terms = copies.terms(connection, found, copy)
        history = standings.unmarked_history(connection, found, student.id)
    shown = reports.statement(found.outline, student.name, terms, variants)
    if terms.max_attempts:
        shown["attempts_left"] = {q: standing.attempts_left(history, q, terms) for q in variants}
    return AssignmentStatement(**vars(found), **shown).model_dump()


def _questions(found: AssignmentRow, names: dict[str, str]) -> dict[str, Any]:
    """`names` and the statements are by question. One that was stored with no form gets it now."""
    with database().read() as connection:
        stored = assignments.variants(connection, found, names.values(), "statement")
        bare = [name for name, statement in stored.items() if "form" not in statement]
        posed = assignments.variants(connection, found, bare, "posed")
    if posed:
        with as_course(found.course_id):
            made = compute(PRESENT, StoredVariants(posed=posed))["variants"]
        completed = {name: stored[name] | parts for name, parts in made.items()}
        assignments.restate(database(), found, completed)
        stored |= completed
    return {question: stored[name] for question, name in names.items()}
