"""What counts: a student's standing, the class's gradebook, and what staff decide about them."""

from typing import Any, Literal, Self

from flask import Response
from flask_openapi import APIBlueprint
from pydantic import Field, RootModel, model_validator

from api import grades
from api.auth import IN_COURSE, STAFF, acting_for, allow, caller
from api.grades import FeedbackQuery, GradescopeResults
from api.openapi import file_response, json_body
from api.schemas import Body, ById, Query, Reply, Time, Waiting
from api.service import database
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.grading import gradebook
from core.grading.assignment import Extension, Outline
from core.grading.question import Amount
from core.grading.standing import KeptStatus, StandingStatus
from store.grading import adjustments, assignments, standings
from store.grading import grades as stored_grades

blueprint = APIBlueprint("gradebook", __name__, url_prefix="/v1", abp_tags=[{"name": "gradebook"}])

_EXTENSION = {"student": "ada", "due": "2030-03-08T23:59+01:00", "extra_attempts": 1}
_OVERRIDE = {"student": "ada", "question": "and", "score": 1.5, "comment": "A slip in copying."}


class StandingQuery(Waiting, FeedbackQuery):
    student: Name | None = None
    """Any of their names. A student's key gets its own."""
    format: Literal["gradescope"] | None = None


class ShownOverride(Body):
    excused: bool
    comment: str
    by: str
    at: Time


class KeptScore(Body):
    id: str
    status: KeptStatus
    score: float | int | None
    max_score: float | int
    attempts_left: int | None
    submission_id: str | None
    """The one whose answer counts."""
    override: ShownOverride | None


class ExplainedScore(KeptScore):
    feedback: str


class Total(Body):
    student: str
    student_id: str
    status: StandingStatus
    """`pending` while an answer is queued, or has met a service error."""
    submissions: int
    score: float | int | None
    """Null unless it is graded, and for a student while scores are withheld."""
    max_score: float | int
    override: ShownOverride | None


class Standing(Total):
    message: str
    withheld: bool
    due: str | None
    closes: str | None
    questions: list[ExplainedScore]


class ShownStanding(RootModel[Standing | GradescopeResults]):
    """The standing, or with `format` that platform's results."""


class GradebookLine(Total):
    details: dict[str, str]
    enrolled: bool
    """Exports hold only those who are."""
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
    excused: int


class AssignmentSummary(Body):
    title: str
    students: int
    graded: int
    submissions: int
    max_score: float | int
    mean_score: float | None
    questions: list[QuestionSummary]


class ExtensionRequest(Extension):
    student: Name


class GivenExtension(Body):
    student: str
    student_id: str
    due: str | None
    extra_attempts: int
    sources: list[Literal["sheet", "staff", "platform"]]


class ExtensionList(Body):
    items: list[GivenExtension]


class OverrideRequest(Strict):
    student: Name
    question: Name | None = None
    """Without it, the total."""
    score: Amount | None = None
    """In points. No late penalty is taken from it."""
    excused: bool = False
    comment: str = Field("", max_length=2000)
    """The student sees it."""

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.excused == (self.score is not None):
            raise ValueError("give either `score` or `excused: true`")
        return self


class OfStudent(Query):
    student: Name


class OfQuestion(OfStudent):
    question: Name | None = None
    """Without it, the total."""


class CourseQueue(Body):
    course_id: str
    title: str
    submissions: int
    students: int
    oldest_seconds: float


class GradingQueue(Body):
    items: list[CourseQueue]


@blueprint.get("/assignments/<id>/standing", responses={200: ShownStanding})
@allow(*IN_COURSE)
def get_standing(path: ById, query: StandingQuery) -> Reply:
    """Get what counts for a student now

    The gradebook, Gradescope and webhooks show the same score.
    """
    found = assignments.get(database(), caller(), path.id)
    grades.check_level(query.feedback)
    if (name := acting_for(found, query.student)) is None:
        raise Refusal("is required, unless the key is a student's", "student")
    shown = grades.standing(found, name, query.feedback, query.wait)
    return grades.for_gradescope(found, shown) if query.format else Standing(**shown).model_dump()


@blueprint.get("/assignments/<id>/gradebook", responses={200: Gradebook})
@allow(*STAFF)
def get_gradebook(path: ById) -> Reply:
    """Get every student's kept scores"""
    return Gradebook.model_validate({"items": _standings(path.id)[1]}).model_dump()


@blueprint.get("/assignments/<id>/gradebook.csv", responses={200: file_response("text/csv")})
@allow(*STAFF)
def get_gradebook_csv(path: ById, query: GradebookLayout) -> Reply:
    """Get the gradebook for a spreadsheet, for Canvas or for Moodle

    The header `X-Left-Out` counts the students who have work here but are not enrolled.
    """
    outline, lines = _standings(path.id)
    headers = {"X-Left-Out": str(sum(not line["enrolled"] for line in lines))}
    file = gradebook.as_csv(outline, lines, query.format)
    return Response(file, headers=headers, mimetype="text/csv")


@blueprint.get("/assignments/<id>/summary", responses={200: AssignmentSummary})
@allow(*STAFF)
def get_summary(path: ById) -> Reply:
    """Get how the class did on each question"""
    return AssignmentSummary(**gradebook.summary(*_standings(path.id))).model_dump()


@blueprint.get("/assignments/<id>/extensions", responses={200: ExtensionList})
@allow(*STAFF)
def list_extensions(path: ById) -> Reply:
    """List the extensions, wherever they were given"""
    given = adjustments.extensions(database(), assignments.get(database(), caller(), path.id))
    return ExtensionList.model_validate({"items": given}).model_dump()


@blueprint.put(
    "/assignments/<id>/extensions",
    responses={200: Standing},
    request_body=json_body(ExtensionRequest, {"A week": _EXTENSION}),
)
@allow(*STAFF)
def give_extension(path: ById, body: ExtensionRequest) -> Reply:
    """Give a student an extension, in place of any that they have

    It applies to the work that they have already sent, too.
    """
    extension = Extension(due=body.due, extra_attempts=body.extra_attempts)
    adjustments.extend(database(), (caller(), path.id, body.student), extension)
    return _standing(path.id, body.student)


@blueprint.delete("/assignments/<id>/extensions", responses={200: Standing})
@allow(*STAFF)
def remove_extension(path: ById, query: OfStudent) -> Reply:
    """Take back an extension that staff or a platform gave"""
    adjustments.extend(database(), (caller(), path.id, query.student), None)
    return _standing(path.id, query.student)


@blueprint.put(
    "/assignments/<id>/overrides",
    responses={200: Standing},
    request_body=json_body(OverrideRequest, {"One question": _OVERRIDE}),
)
@allow(*STAFF)
def override_score(path: ById, body: OverrideRequest) -> Reply:
    """Set a student's score, or excuse them

    It stands through later submissions, edits and regrades, until it is removed.
    """
    place = (caller(), path.id, body.student)
    adjustments.override(database(), place, body.question, body.score, body.comment)
    return _standing(path.id, body.student)


@blueprint.delete("/assignments/<id>/overrides", responses={200: Standing})
@allow(*STAFF)
def remove_override(path: ById, query: OfQuestion) -> Reply:
    """Let a student's own score count again"""
    adjustments.remove_override(database(), (caller(), path.id, query.student), query.question)
    return _standing(path.id, query.student)


@blueprint.get("/grading/queue", responses={200: GradingQueue})
@allow("monitor")
def get_grading_queue() -> Reply:
    """List the courses whose submissions wait for a grade, the longest queue first"""
    return GradingQueue.model_validate({"items": stored_grades.waiting(database())}).model_dump()


def _standing(assignment_id: str, name: str) -> dict[str, Any]:
    found = assignments.get(database(), caller(), assignment_id)
    return Standing(**grades.standing(found, name)).model_dump()


def _standings(assignment_id: str) -> tuple[Outline, list[dict[str, Any]]]:
    found, lines = assignments.get(database(), caller(), assignment_id), []
    grades.catch_up(found, 0)
    for each in standings.of_class(database(), found):
        student = each.student
        about = {
            "student": student.name,
            "student_id": student.id,
            "details": student.details or {},
        }
        enrolled = {"enrolled": student.is_enrolled(found.course)}
        lines.append(gradebook.line_of(found.outline, about | enrolled, each.standing))
    return found.outline, lines
