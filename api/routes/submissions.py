"""Submissions and their grades."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

from flask import request
from flask_openapi import APIBlueprint
from pydantic import RootModel

from api import grades
from api.auth import IN_COURSE, STAFF, acting_for, allow, as_course, caller
from api.bodies import SMALL_BYTES, spooled_body
from api.dispatch import IDEMPOTENCY_HEADER, compute, idempotency_key
from api.grades import GradescopeResults
from api.openapi import json_body
from api.problems import Problem
from api.schemas import Body, ById, Paging, Query, Reply, Time, Waiting
from api.service import database, service
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.grading import reports
from core.grading.assignment import Level, Moment
from core.grading.failures import Failure
from core.grading.jobs import GRADE, READ, READABILITY, AnswersFile
from core.grading.marking import (
    MAX_VALUES,
    Marking,
    MarkStatus,
    Readability,
    Sheet,
    has_too_many_values,
    sort_answers,
)
from linsep import codec
from linsep.codec import Json
from store.grading import adjustments, assignments, copies, students, submissions
from store.grading.assignments import AssignmentRow

blueprint = APIBlueprint(
    "submissions", __name__, url_prefix="/v1", abp_tags=[{"name": "submissions"}]
)

MAX_SUBMISSION_MB = 10
READ_IN_API = 20_000
"""The most characters of a file of answers that are not left to a worker."""
GradeStatus = Literal["queued", "graded", "malformed", "error"]
_EXAMPLE = {"student": "ada", "answers": {"and": {"weights": [1, 1], "threshold": 2}}}


class AnswersRequest(Strict):
    student: Name | None = None
    """Any of their names. A student's key may leave it out."""
    answers: dict[str, Any] | str
    """By question id; or the text of a JSON or YAML file that holds them so."""


class SubmissionRequest(AnswersRequest):
    submitted_at: Moment | None = None
    """When another platform took it in. Not for a student's key."""
    due: Moment | None = None
    """To which another platform has extended this student's due date. Not for a student's key."""


class FeedbackQuery(Query):
    feedback: Level | None = None
    """For staff: this much, whatever students are shown."""


class GradeQuery(Waiting, FeedbackQuery):
    format: Literal["gradescope", "prairielearn"] | None = None
    """Gradescope counts its newest run, so its format has the student's standing."""


class SubmissionFilters(Paging):
    student: Name | None = None
    status: GradeStatus | None = None


class Explanation(Body):
    reason: str
    """The feedback, without the right answer."""
    failure: Failure | None
    solution: Any
    """A right answer, if the feedback gives one."""


class GradedQuestion(Body):
    id: str
    status: MarkStatus
    score: float | int | None
    max_score: float | int
    feedback: str
    explanation: Explanation | None
    """What a page can draw of the feedback."""
    carried: bool
    """Whether this is an earlier answer, which stands since no attempt is left."""


class Marks(Body):
    status: GradeStatus
    score: float | int | None
    """Its own, which may not be what counts. Null unless it is graded, and while withheld."""
    max_score: float | int
    message: str
    questions: list[GradedQuestion]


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


class ReadAnswers(Body):
    readable: bool
    """Whether some answer is given, and every one that is given can be read."""
    message: str
    """About the file as a whole, such as a line that is no YAML or an unknown id."""
    questions: list[Readability]


class Regrading(Body):
    queued: int
    finished: bool
    """Whether none of the assignment's submissions is still waiting."""


@blueprint.before_request
def _refuse_too_many_values() -> None:
    """Before the body is parsed, which is what takes the memory."""
    if request.method != "POST":
        return
    body = spooled_body(service().limits.max_json_mb)
    if has_too_many_values(iter(lambda: body.read(SMALL_BYTES), b"")):
        raise Problem(413, f"a submission may have {MAX_VALUES:,} values")
    body.seek(0)
    request.stream = body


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
    grades.check_level(query.feedback)
    if (student := acting_for(found, body.student)) is None:
        raise Refusal("is required, unless the key is a student's", "student")
    if (body.submitted_at or body.due) and caller().role == "student":
        raise Problem(403, "a student's key may not set submitted_at or due")
    moment = body.submitted_at.timestamp() if body.submitted_at else None
    new = submissions.NewSubmission(student, *_sorted_answers(found, body.answers), moment)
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


@blueprint.post(
    "/assignments/<id>/preview",
    responses={200: Marks},
    request_body=json_body(AnswersRequest, {"One answer": _EXAMPLE}),
)
@allow(*STAFF)
def preview_answers(path: ById, body: AnswersRequest, query: FeedbackQuery) -> Reply:
    """Try answers as a student would, on a draft too

    Nothing is stored, and `student` may be any name.
    """
    found, sheet, notes = _unstored_sheet(path.id, body)
    with _reaching_test_sets(found, sheet):
        marking = Marking(**compute(GRADE, sheet))
    finished = [task.id for task in sheet.tasks if found.outline.terms().is_practice]
    view = reports.View(query.feedback, finished=finished)
    return Marks(**reports.report(found.outline, marking.status, marking, notes, view)).model_dump()


@blueprint.post(
    "/assignments/<id>/readability",
    responses={200: ReadAnswers},
    request_body=json_body(AnswersRequest, {"One answer": _EXAMPLE}),
)
@allow(*IN_COURSE)
def check_readability(path: ById, body: AnswersRequest) -> Reply:
    """Find out whether answers can be read

    Nothing is graded or stored, and no attempt is used.
    """
    found, sheet, notes = _unstored_sheet(path.id, body)
    with _reaching_test_sets(found, sheet):
        questions = compute(READABILITY, sheet)["questions"]
    readable = {each["status"] for each in questions} - {"unanswered"} == {"readable"}
    return ReadAnswers(readable=readable, message=" ".join(notes), questions=questions).model_dump()


def _unstored_sheet(
    assignment_id: str, body: AnswersRequest
) -> tuple[AssignmentRow, Sheet, list[str]]:
    found = assignments.get(database(), caller(), assignment_id)
    name = acting_for(found, body.student) or caller().name
    found, _, copy = copies.show(database(), caller(), found, name, is_preview=True)
    answers, notes = _sorted_answers(found, body.answers)
    with database().read() as connection:
        return found, submissions.sheet_of(connection, found, copy, answers), notes


def _reaching_test_sets(found: AssignmentRow, sheet: Sheet) -> AbstractContextManager[None]:
    """Only the course may read a hidden test set. Other work takes the asker's own turn."""
    tasks = zip(found.outline.questions, sheet.tasks, strict=True)
    has_model = any(item.type == "model" and task.posed for item, task in tasks)
    return as_course(found.course_id) if has_model else nullcontext()


def _sorted_answers(found: AssignmentRow, sent: Json) -> tuple[dict[str, Json], list[str]]:
    if len(codec.dumps(sent)) > MAX_SUBMISSION_MB << 20:
        raise Problem(413, f"a submission may have {MAX_SUBMISSION_MB} MB")
    ids = [item.id for item in found.outline.questions]
    if not isinstance(sent, str):
        return sort_answers(ids, sent)
    if len(sent) <= READ_IN_API:
        return sort_answers(ids, sent.encode(errors="replace"))
    read = compute(READ, AnswersFile(text=sent.encode(errors="replace").decode(), ids=ids))
    return read["answers"], read["notes"]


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
    reader = grades.Reader.of_submission(rows[0])
    items = [_body(row, reader, is_present=row is rows[0]) for row in rows]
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
    reader = grades.Reader(found)
    items = [_body(row, reader) for row in page.items]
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
    reader = grades.Reader.of_submission(row, query.feedback)
    shown, has_ended = _body(row, reader).model_dump(), row["status"] != "queued"
    if not (query.format and has_ended):
        return shown, has_ended
    if row["status"] == "graded" and shown["score"] is None:
        raise Problem(403, f"submission {submission_id} is graded, but scores are not shown yet")
    if query.format == "prairielearn":
        return reports.prairielearn(shown), True
    if row["status"] == "error":
        raise Problem(503, shown["message"])
    standing = grades.standing(reader.found, row["student_id"], query.feedback, query.wait)
    both = reports.with_submission(standing, shown, row["notes"])
    return grades.for_gradescope(reader.found, both), True


def _body(row: dict[str, Any], reader: grades.Reader, *, is_present: bool = True) -> Submission:
    found, (terms, view) = reader.found, reader.view_of(row["student_id"])
    marking = row["marking"] and Marking(**row["marking"])
    if marking and is_present:
        marking = marking.with_penalty(terms.penalty(row["submitted_at"]))
    cause = [f"({row['error']})"] if row["error"] and caller().role != "student" else []
    shown = reports.report(found.outline, row["status"], marking, row["notes"] + cause, view)
    return Submission(**row | shown, assignment_id=found.id)
