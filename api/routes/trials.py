"""Answers that are tried and not stored: a preview for staff, and a check of readability."""

from contextlib import AbstractContextManager, nullcontext

from flask_openapi import APIBlueprint

from api.answers import EXAMPLE, AnswersRequest, refuse_too_many_values, sorted_answers
from api.auth import IN_COURSE, STAFF, acting_for, allow, as_course, caller
from api.dispatch import compute
from api.grades import FeedbackQuery, Marks
from api.openapi import json_body
from api.schemas import Body, ById, Reply
from api.service import database
from core.grading import reports
from core.grading.jobs import GRADE, READABILITY
from core.grading.marking import (
    Marking,
    Readability,
    Sheet,
)
from store.grading import assignments, copies, submissions
from store.grading.assignments import AssignmentRow

blueprint = APIBlueprint("trials", __name__, url_prefix="/v1", abp_tags=[{"name": "submissions"}])
blueprint.before_request(refuse_too_many_values)


class ReadAnswers(Body):
    readable: bool
    """Whether some answer is given, and every one that is given can be read."""
    message: str
    """About the file as a whole, such as a line that is no YAML or an unknown id."""
    questions: list[Readability]


@blueprint.post(
    "/assignments/<id>/preview",
    responses={200: Marks},
    request_body=json_body(AnswersRequest, {"One answer": EXAMPLE}),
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
    request_body=json_body(AnswersRequest, {"One answer": EXAMPLE}),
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
    answers, notes = sorted_answers(found, body.answers)
    with database().read() as connection:
        (sheet,) = submissions.sheets_of(connection, found, [submissions.Answered(copy, answers)])
    return found, sheet, notes


def _reaching_test_sets(found: AssignmentRow, sheet: Sheet) -> AbstractContextManager[None]:
    """Only the course may read a hidden test set. Other work takes the asker's own turn."""
    tasks = zip(found.outline.questions, sheet.tasks, strict=True)
    has_model = any(item.type == "model" and task.posed for item, task in tasks)
    return as_course(found.course_id) if has_model else nullcontext()
