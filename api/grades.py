"""What the routes that show grades share: how much the caller may see, and waiting for regrades."""

import time
from typing import Any, Self

from api.auth import caller, is_staff
from api.problems import Problem
from api.schemas import Body
from api.service import database, service
from core.grading import reports
from core.grading.assignment import Level, Terms
from core.grading.reports import View
from store.grading import assignments, copies, standings, students, submissions
from store.grading.assignments import AssignmentRow
from store.grading.standings import StudentStanding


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


class Reader:
    """Works out once for each student what the caller may see of their submissions."""

    def __init__(self, found: AssignmentRow, level: Level | None = None) -> None:
        self.found, self._level = found, level
        self._views: dict[str, tuple[Terms, View]] = {}

    @classmethod
    def of_submission(cls, row: dict[str, Any], level: Level | None = None) -> Self:
        with database().read() as connection:
            return cls(assignments.by_seq(connection, row["assignment_seq"]), level)

    def view_of(self, student_id: str) -> tuple[Terms, View]:
        if student_id not in self._views:
            self._views[student_id] = self._worked_out(student_id)
        return self._views[student_id]

    def _worked_out(self, student_id: str) -> tuple[Terms, View]:
        found, outline = self.found, self.found.outline
        terms = outline.terms()
        shows_answers = "answer" in (outline.feedback, *(i.feedback for i in outline.questions))
        if outline.due or shows_answers:  # or else no student's terms change what is shown
            with database().read() as connection:
                student = students.find(connection, found.course, student_id)
                if shows_answers:
                    now = standings.of_student(connection, found, student)
                    return now.terms, _view(found, now, self._level)
                terms = copies.terms(connection, found, copies.find(connection, found, student))
        return terms, View(self._level, _is_withheld(found, terms))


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
