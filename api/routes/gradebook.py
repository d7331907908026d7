"""A whole class: its roster, its gradebook, and how it did on each question."""

from typing import Any, Literal

from flask import Response, request
from flask_openapi import APIBlueprint

from api.auth import allow, caller
from api.openapi import file_response
from api.schemas import Body, ById, Query, Reply
from api.service import database, service
from core.base.errors import Refusal
from core.base.values import Name
from core.grading import gradebook
from core.grading.assignment import Outline
from core.grading.roster import read_roster
from store.grading import assignments, students, submissions

blueprint = APIBlueprint("gradebook", __name__, url_prefix="/v1", abp_tags=[{"name": "gradebook"}])

_FORM = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_UPLOAD = {"required": True, "content": {"multipart/form-data": {"schema": _FORM}, "text/csv": {}}}


class RosterOptions(Query):
    column: Name | None = None
    """Names the students. By default the e-mail address, or else the login, or else the name."""
    new_keys: bool = False
    """Revoke the keys that these students have, and make new ones."""


class EnrolledStudent(Body):
    student: str
    name: str | None
    key: str | None
    """Null if the student has one already."""


class Enrolment(Body):
    items: list[EnrolledStudent]
    notes: list[str]
    """The rows of the file that were left out, such as titles."""


class KeptScore(Body):
    id: str
    status: Literal["graded", "malformed", "unanswered", "pending"]
    score: float | int | None


class GradebookLine(Body):
    student: str
    details: dict[str, str]
    status: Literal["graded", "pending", "missing"]
    """`pending` while an answer is queued, or has met a service error."""
    submissions: int
    score: float | int | None
    questions: list[KeptScore]


class Gradebook(Body):
    items: list[GradebookLine]


class GradebookLayout(Query):
    format: gradebook.Layout = "plain"


class QuestionSummary(Body):
    """It counts each student once, by the score that the gradebook keeps."""

    id: str
    type: str
    max_score: float | int
    mean_score: float | None
    full: int
    partial: int
    zero: int
    malformed: int
    unanswered: int
    pending: int


class AssignmentSummary(Body):
    title: str
    students: int
    graded: int
    submissions: int
    max_score: float | int
    mean_score: float | None
    questions: list[QuestionSummary]


@blueprint.post("/roster", responses={201: Enrolment}, request_body=_UPLOAD)
@allow("instructor")
def enrol(query: RosterOptions) -> Reply:
    """Make a key for each student in a roster file"""
    request.max_content_length = service().limits.max_json_mb << 20
    file = request.files.get("file") if request.mimetype == "multipart/form-data" else None
    if not (data := file.read() if file else request.get_data(cache=False)):
        raise Refusal("is required; with curl, write -F file=@PATH", "file")
    roster = read_roster(data, query.column, service().limits)
    enrolled = students.enrol(database(), caller(), roster.students, new_keys=query.new_keys)
    return Enrolment.model_validate({"items": enrolled, "notes": roster.notes}).model_dump(), 201


@blueprint.get("/assignments/<id>/gradebook", responses={200: Gradebook})
@allow("instructor")
def get_gradebook(path: ById) -> Reply:
    """Get every student's kept scores"""
    return Gradebook.model_validate({"items": _standings(path.id)[1]}).model_dump()


@blueprint.get("/assignments/<id>/gradebook.csv", responses={200: file_response("text/csv")})
@allow("instructor")
def get_gradebook_csv(path: ById, query: GradebookLayout) -> Reply:
    """Get the gradebook for a spreadsheet, for Canvas or for Moodle"""
    text = gradebook.as_csv(*_standings(path.id), query.format)
    return Response(text.encode(errors="replace"), mimetype="text/csv")


@blueprint.get("/assignments/<id>/summary", responses={200: AssignmentSummary})
@allow("instructor")
def get_summary(path: ById) -> Reply:
    """Get how the class did on each question"""
    return AssignmentSummary(**gradebook.summary(*_standings(path.id))).model_dump()


def _standings(assignment_id: str) -> tuple[Outline, list[dict[str, Any]]]:
    found = assignments.get(database(), caller(), assignment_id)
    roster = students.roster_of(database(), found.key_id)
    histories = submissions.histories(database(), found)
    return found.outline, gradebook.standings(found.outline, roster, histories)
