"""What the routes that show grades share: how much the caller may see, and waiting for regrades."""

import time
from collections.abc import Collection
from typing import Any, Literal

from api.auth import caller, is_staff
from api.problems import Problem
from api.schemas import Body, Query
from api.service import database, service
from core.grading import reports
from core.grading.assignment import Level, Terms
from core.grading.failures import Failure
from core.grading.marking import MarkStatus
from core.grading.reports import View
from store.grading import assignments, copies, standings, students, submissions
from store.grading.assignments import AssignmentRow
from store.grading.standings import StudentStanding

GradeStatus = Literal["queued", "graded", "malformed", "error"]


class FeedbackQuery(Query):
    feedback: Level | None = None
    """For staff: this much, whatever students are shown."""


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


class GradescopeResults(Body):
    score: float
    output: str
    output_format: str
    visibility: str
    tests: list[dict[str, Any]]


def check_level(level: Level | None) -> None:
    if level and not is_staff():
        raise Problem(403, "only staff choose how much feedback shows")


def _is_withheld(found: AssignmentRow, terms: Terms) -> bool:
    return caller().role == "student" and not found.outline.shows_grades(terms, found.now)


def _view(found: AssignmentRow, now: StudentStanding, level: Level | None) -> View:
    return View(level, _is_withheld(found, now.terms), now.standing.finished(now.terms, found.now))


def views(
    found: AssignmentRow, student_ids: Collection[str], level: Level | None = None
) -> dict[str, tuple[Terms, View]]:
    """By student, their terms, and what the caller may see of their submissions."""
    outline = found.outline
    terms = dict.fromkeys(student_ids, outline.terms())
    shows_answers = "answer" in (outline.feedback, *(i.feedback for i in outline.questions))
    if outline.due or shows_answers:  # or else no student's terms change what is shown
        with database().read() as connection:
            # An id is also a name, and still finds one who has just been merged.
            named = students.matching(connection, found.course, student_ids)
            if shows_answers:
                everyone = standings.of_students(connection, found, list(named.values()))
                seen = [(now.terms, _view(found, now, level)) for now in everyone]
                return dict(zip(named, seen, strict=True))
            written = copies.written_extensions(connection, found)
            stored = copies.of_students(connection, found, named.values())
        for student_id, copy in zip(named, stored, strict=True):
            terms[student_id] = copies.terms_of(found, copy, written)
    return {each: (own, View(level, _is_withheld(found, own))) for each, own in terms.items()}


def standing(
    found: AssignmentRow, name: str, level: Level | None = None, wait: float = 0
) -> dict[str, Any]:
    """Waits up to `wait` seconds for the student's submissions to be graded."""
    found, now = _read_standing(found, name)
    if now.standing.status == "pending":
        catch_up(found, wait, now.student.id)
        found, now = _read_standing(found, name)
    times = {"due": now.terms.due, "closes": now.terms.closes}
    return (
        reports.standing_report(found.outline, now.standing, _view(found, now, level))
        | {"student": now.student.name, "student_id": now.student.id}
        | {"submissions": now.standing.submissions, "withheld": _is_withheld(found, now.terms)}
        | {name: moment and moment.isoformat() for name, moment in times.items()}
    )


def _read_standing(found: AssignmentRow, name: str) -> tuple[AssignmentRow, StudentStanding]:
    with database().snapshot() as connection:
        found = assignments.find(connection, caller(), found.id)
        student = students.matching(connection, found.course, [name]).get(name)
        if student is None and found.has_roster:
            raise students.Unmatched(name)
        return found, standings.of_student(connection, found, student or students.stranger(name))


def for_gradescope(found: AssignmentRow, shown: dict[str, Any]) -> dict[str, Any]:
    """`shown` is a standing. One that is not known is an error, so that no zero is recorded."""
    if shown["withheld"]:
        raise Problem(403, "scores are not shown yet")
    if shown["status"] == "pending":
        raise Problem(503, "some answer is not graded yet; try again, or have staff regrade it")
    return reports.gradescope(shown, found.outline)


def catch_up(found: AssignmentRow, wait: float, student_id: str | None = None) -> None:
    """Regrades what an edit has outdated. Readers call it too, in case that edit was cut off."""
    if found.outline.graded_from > 1 and submissions.regrade(
        database(), caller(), found.id, only_outdated=True, student_id=student_id
    ):
        service().wake("quick")
    if wait:
        wait_for(found, wait, student_id)


def wait_for(found: AssignmentRow, seconds: float, student_id: str | None = None) -> bool:
    """Whether every submission, or each of this student's, has its grade within this time."""
    deadline = time.monotonic() + seconds
    while job_id := submissions.last_queued_job(database(), found, student_id):
        if not service().waiters.wait(job_id, deadline - time.monotonic()):
            return False
    return True
