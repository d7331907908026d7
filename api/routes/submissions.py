"""Submissions and their grades."""

import time
from typing import Any, Literal

from flask_openapi import APIBlueprint
from pydantic import RootModel

from api.auth import IN_COURSE, acting_for, allow, caller
from api.dispatch import IDEMPOTENCY_HEADER, idempotency_key
from api.openapi import json_body
from api.problems import Problem
from api.schemas import Body, ById, Paging, Reply, Time, Waiting
from api.service import database, service
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.grading import reports
from core.grading.assignment import Level, Moment, Outline
from core.grading.marking import Marking, MarkStatus, sort_answers
from linsep import codec
from store.grading import assignments, submissions

blueprint = APIBlueprint(
    "submissions", __name__, url_prefix="/v1", abp_tags=[{"name": "submissions"}]
)

MAX_SUBMISSION_MB = 10
GradeStatus = Literal["queued", "graded", "malformed", "error"]
_EXAMPLE = {"student": "ada", "answers": {"and": {"weights": [1, 1], "threshold": 2}}}


class SubmissionRequest(Strict):
    student: Name | None = None
    """A student's key may leave it out."""
    answers: dict[str, Any] | str
    """By question id; or the text of a JSON or YAML file that holds them so."""
    submitted_at: Moment | None = None
    """When another platform took it in. Not for a student's key."""


class GradeQuery(Waiting):
    format: Literal["gradescope", "prairielearn"] | None = None
    feedback: Level | None = None
    """For instructors: this much, whatever students are shown."""


class SubmissionFilters(Paging):
    student: Name | None = None
    status: GradeStatus | None = None


class GradedQuestion(Body):
    id: str
    status: MarkStatus
    score: float | int | None
    max_score: float | int
    feedback: str


class Submission(Body):
    id: str
    assignment_id: str
    student: str
    status: GradeStatus
    score: float | int | None
    """Null unless it is graded, and while scores are withheld."""
    max_score: float | int
    message: str
    questions: list[GradedQuestion]
    version: int
    """Of the assignment that graded it."""
    submitted_at: Time
    graded_at: Time | None


class GradescopeResults(Body):
    score: float
    output: str
    output_format: str
    visibility: str
    tests: list[dict[str, Any]]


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
    request_body=json_body(SubmissionRequest, {"One answer": _EXAMPLE}),
    openapi_extensions={"x-headers": [IDEMPOTENCY_HEADER]},
)
@allow(*IN_COURSE)
def submit_answers(path: ById, body: SubmissionRequest, query: GradeQuery) -> Reply:
    """Submit a student's answers

    The answer is 200 if grading ended within `wait` seconds, and otherwise 202. Past the deadline,
    or with no attempts left, it is 409.
    """
    found = assignments.get(database(), caller(), path.id)
    _check_level(query)
    if (student := acting_for(body.student)) is None:
        raise Refusal("is required, unless the key is a student's", "student")
    if body.submitted_at and caller().role == "student":
        raise Problem(403, "a student's key may not set submitted_at")
    if len(codec.dumps(body.answers)) > MAX_SUBMISSION_MB << 20:
        raise Problem(413, f"a submission may have {MAX_SUBMISSION_MB} MB")
    sent = body.answers.encode(errors="replace") if isinstance(body.answers, str) else body.answers
    moment = body.submitted_at.timestamp() if body.submitted_at else None
    new = submissions.NewSubmission(student, *sort_answers(found.outline, sent), moment)
    most = service().limits.max_queued_jobs
    made = submissions.submit(
        database(), caller(), path.id, new, idempotency_key(body.model_dump), most
    )
    service().wake("quick")
    shown, has_ended = _awaited(made, query)
    return shown, 200 if has_ended and query.wait else 202, {"Location": f"/v1/submissions/{made}"}


@blueprint.get("/submissions/<id>", responses={200: ShownGrade, 202: ShownGrade})
@allow(*IN_COURSE)
def get_submission(path: ById, query: GradeQuery) -> Reply:
    """Get a submission's present grade

    With `format` it is that platform's `results.json`; one that is still queued is 202.
    """
    _check_level(query)
    shown, has_ended = _awaited(path.id, query)
    return shown, 202 if query.format and not has_ended else 200


@blueprint.get("/submissions/<id>/grades", responses={200: SubmissionList})
@allow(*IN_COURSE)
def list_grades(path: ById) -> Reply:
    """List every grade that a submission has had, the present one first"""
    rows = submissions.grades(database(), caller(), path.id)
    outline = Outline.model_validate(rows[0]["outline"])
    return SubmissionList(items=[_body(row, outline) for row in rows]).model_dump()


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
    filters = (acting_for(query.student), query.status, query.cursor, query.limit)
    page = submissions.page(database(), caller(), found, *filters)
    about = {"assignment_id": found.id, "now": found.now}
    items = [_body(row | about, found.outline) for row in page.items]
    return SubmissionList(items=items, next_cursor=page.next_cursor).model_dump()


@blueprint.post("/assignments/<id>/regrade", responses={200: Regrading})
@allow("instructor")
def regrade(path: ById, query: Waiting) -> Reply:
    """Grade again what an earlier version graded, or what met a service error

    Earlier grades are kept. Repeating the request queues nothing twice.
    """
    queued = submissions.regrade(database(), caller(), path.id, service().limits.max_queued_jobs)
    service().wake("quick")
    found, deadline = assignments.get(database(), caller(), path.id), time.monotonic() + query.wait
    while job_id := submissions.last_queued_job(database(), found):
        if not service().waiters.wait(job_id, deadline - time.monotonic()):
            break
    return Regrading(queued=queued, finished=job_id is None).model_dump()


def _check_level(query: GradeQuery) -> None:
    if query.feedback and caller().role not in ("instructor", "admin"):
        raise Problem(403, "only an instructor chooses how much feedback shows")


def _awaited(submission_id: str, query: GradeQuery) -> tuple[dict[str, Any], bool]:
    row = submissions.grades(database(), caller(), submission_id)[0]
    if row["status"] == "queued" and service().waiters.wait(row["job_id"], query.wait):
        row = submissions.grades(database(), caller(), submission_id)[0]
    outline = Outline.model_validate(row["outline"])
    shown, has_ended = _body(row, outline, query.feedback).model_dump(), row["status"] != "queued"
    if not (query.format and has_ended):
        return shown, has_ended
    if row["status"] == "graded" and shown["score"] is None:
        raise Problem(403, f"submission {submission_id} is graded, but scores are not shown yet")
    if query.format == "prairielearn":
        return reports.prairielearn(shown), True
    if row["status"] == "error":
        raise Problem(503, shown["message"])
    return reports.gradescope(shown, outline), True


def _body(row: dict[str, Any], outline: Outline, level: Level | None = None) -> Submission:
    is_student = caller().role == "student"
    marking = row["marking"] and Marking(**row["marking"])
    notes = row["notes"] + ([f"({row['error']})"] if row["error"] and not is_student else [])
    withheld = is_student and not outline.shows_grades(row["student"], row["now"])
    shown = reports.report(outline, row["status"], marking, notes, level=level, withheld=withheld)
    return Submission(**row | shown)
