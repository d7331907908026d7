"""Submissions and their grades."""

from typing import Any, Literal

from flask_openapi import APIBlueprint
from pydantic import RootModel

from api import grades
from api.answers import EXAMPLE, AnswersRequest, refuse_too_many_values, sorted_answers
from api.auth import IN_COURSE, STAFF, acting_for, allow, caller
from api.dispatch import IDEMPOTENCY_HEADER, idempotency_key
from api.grades import FeedbackQuery, GradescopeResults, GradeStatus, Marks
from api.openapi import json_body
from api.problems import Problem
from api.schemas import Body, ById, Paging, Reply, Time, Waiting
from api.service import database, service
from core.base.errors import Refusal
from core.base.values import Name
from core.grading import reports
from core.grading.assignment import Level, Moment, Terms
from core.grading.reports import View
from store.grading import adjustments, assignments, students, submissions
from store.grading.assignments import AssignmentRow
from store.grading.marks import marking_of

blueprint = APIBlueprint(
    "submissions", __name__, url_prefix="/v1", abp_tags=[{"name": "submissions"}]
)
blueprint.before_request(refuse_too_many_values)


class SubmissionRequest(AnswersRequest):
    submitted_at: Moment | None = None
    """When another platform took it in. Not for a student's key."""
    due: Moment | None = None
    """To which another platform has extended this student's due date. Not for a student's key."""


class GradeQuery(Waiting, FeedbackQuery):
    format: Literal["gradescope", "prairielearn"] | None = None
    """Gradescope counts its newest run, so its format has the student's standing."""


class SubmissionFilters(Paging):
    student: Name | None = None
    status: GradeStatus | None = None


class Submission(Marks):
    id: str
    assignment_id: str
    student: str
    student_id: str
    version: int
    """Of the assignment that graded it."""
    submitted_at: Time
    graded_at: Time | None


class PrairieLearnResults(Body):
    gradable: Literal[True]
    score: float
    message: str
    tests: list[dict[str, Any]]


class PrairieLearnRefusal(Body):
    gradable: Literal[False]
    format_errors: list[str]


class ShownGrade(
    RootModel[Submission | GradescopeResults | PrairieLearnResults | PrairieLearnRefusal]
):
    """The submission, or with `format` that platform's results."""


class SubmissionList(Body):
    items: list[Submission]
    next_cursor: str | None = None


class SubmittedAnswers(Body):
    answers: dict[str, Any]


class Regrading(Body):
    queued: int
    finished: bool
    """Whether none of the assignment's submissions is still waiting."""


@blueprint.post(
    "/assignments/<id>/submissions",
    responses={200: ShownGrade, 202: ShownGrade},
    request_body=json_body(SubmissionRequest, {"One answer": EXAMPLE}),
    openapi_extensions={"x-headers": [IDEMPOTENCY_HEADER]},
)
@allow(*IN_COURSE)
def submit_answers(path: ById, body: SubmissionRequest, query: GradeQuery) -> Reply:
    """Submit a student's answers

    The answer is 200 if grading ended within `wait` seconds, and otherwise 202. Past the deadline,
    or with no attempts left, it is 409.
    """
    found = assignments.get(database(), caller(), path.id)
    grades.check_level(query.feedback)
    if (student := acting_for(found, body.student)) is None:
        raise Refusal("is required, unless the key is a student's", "student")
    if (body.submitted_at or body.due) and caller().role == "student":
        raise Problem(403, "a student's key may not set submitted_at or due")
    moment = body.submitted_at.timestamp() if body.submitted_at else None
    new = submissions.NewSubmission(student, *sorted_answers(found, body.answers), moment)
    # A platform that runs a submission again may bring a new extension with it.
    once = idempotency_key(lambda: body.model_dump(exclude={"due"}))
    try:
        if body.due:
            place = (caller(), path.id, student)
            adjustments.extend_from_platform(database(), place, body.due.timestamp())
        most = service().limits.max_queued_jobs
        made = submissions.submit(database(), caller(), path.id, new, once, most)
    except students.Unmatched:
        students.note_unmatched(database(), found.course, student)
        raise
    service().wake("quick")
    shown, has_ended = _awaited(made, query)
    return shown, 200 if has_ended and query.wait else 202, {"Location": f"/v1/submissions/{made}"}


@blueprint.get("/submissions/<id>", responses={200: ShownGrade, 202: ShownGrade})
@allow(*IN_COURSE)
def get_submission(path: ById, query: GradeQuery) -> Reply:
    """Get a submission's present grade

    With `format` it is that platform's `results.json`; one that is still queued is 202.
    """
    grades.check_level(query.feedback)
    shown, has_ended = _awaited(path.id, query)
    return shown, 202 if query.format and not has_ended else 200


@blueprint.get("/submissions/<id>/grades", responses={200: SubmissionList})
@allow(*IN_COURSE)
def list_grades(path: ById) -> Reply:
    """List every grade that a submission has had, the present one first"""
    rows = submissions.grades(database(), caller(), path.id)
    found, view = _seen(rows[0])
    items = [_body(row, found, *view, is_present=row is rows[0]) for row in rows]
    return SubmissionList(items=items).model_dump()


@blueprint.get("/submissions/<id>/answers", responses={200: SubmittedAnswers})
@allow(*IN_COURSE)
def get_answers(path: ById) -> Reply:
    """Get the answers that were graded"""
    return {"answers": submissions.answers(database(), caller(), path.id)}


@blueprint.get("/assignments/<id>/submissions", responses={200: SubmissionList})
@allow(*IN_COURSE)
def list_submissions(path: ById, query: SubmissionFilters) -> Reply:
    """List submissions, newest first"""
    found = assignments.get(database(), caller(), path.id)
    student_id = None
    if name := acting_for(found, query.student):
        with database().read() as connection:
            student = students.matching(connection, found.course, [name]).get(name)
        student_id = student.id if student else ""
    page = submissions.page(database(), found, student_id, query.status, query.cursor, query.limit)
    views = grades.views(found, {row["student_id"] for row in page.items})
    items = [_body(row, found, *views[row["student_id"]]) for row in page.items]
    return SubmissionList(items=items, next_cursor=page.next_cursor).model_dump()


@blueprint.post("/assignments/<id>/regrade", responses={200: Regrading})
@allow(*STAFF)
def regrade(path: ById, query: Waiting) -> Reply:
    """Grade again what an earlier version graded, or what met a service error

    An edit regrades by itself. Earlier grades are kept, and a repeat queues nothing twice.
    """
    queued = submissions.regrade(database(), caller(), path.id)
    service().wake("quick")
    finished = grades.wait_for(assignments.get(database(), caller(), path.id), query.wait)
    return Regrading(queued=queued, finished=finished).model_dump()


def _awaited(submission_id: str, query: GradeQuery) -> tuple[dict[str, Any], bool]:
    row = submissions.grades(database(), caller(), submission_id)[0]
    if row["status"] == "queued" and service().waiters.wait(row["job_id"], query.wait):
        row = submissions.grades(database(), caller(), submission_id)[0]
    found, view = _seen(row, query.feedback)
    shown, has_ended = _body(row, found, *view).model_dump(), row["status"] != "queued"
    if not (query.format and has_ended):
        return shown, has_ended
    if row["status"] == "graded" and shown["score"] is None:
        raise Problem(403, f"submission {submission_id} is graded, but scores are not shown yet")
    if query.format == "prairielearn":
        return reports.prairielearn(shown), True
    if row["status"] == "error":
        raise Problem(503, shown["message"])
    standing = grades.standing(found, row["student_id"], query.feedback, query.wait)
    both = reports.with_submission(standing, shown, row["notes"])
    return grades.for_gradescope(found, both), True


def _seen(
    row: dict[str, Any], level: Level | None = None
) -> tuple[AssignmentRow, tuple[Terms, View]]:
    with database().read() as connection:
        found = assignments.by_seq(connection, row["assignment_seq"])
    return found, grades.views(found, [row["student_id"]], level)[row["student_id"]]


def _body(
    row: dict[str, Any], found: AssignmentRow, terms: Terms, view: View, *, is_present: bool = True
) -> Submission:
    marking = marking_of(row["marking"])
    if marking and is_present:
        marking = marking.with_penalty(terms.penalty(row["submitted_at"]))
    cause = [f"({row['error']})"] if row["error"] and caller().role != "student" else []
    shown = reports.report(found.outline, row["status"], marking, row["notes"] + cause, view)
    return Submission(**row | shown, assignment_id=found.id)
