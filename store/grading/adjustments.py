"""What staff decide for one student: an extension, or a score that takes the place of a grade."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from sqlalchemy import Connection

from core.base.errors import Refusal
from core.grading.assignment import Extension
from core.grading.marking import as_number
from core.grading.standing import Override, Overrides
from store.database import Database
from store.grading import assignments, copies, standings, students
from store.grading.assignments import AssignmentRow
from store.grading.copies import CopyRow
from store.keys import Caller

Place = tuple[Caller, str, str]
"""Who asks, the assignment's id, and a name of the student."""


@contextmanager
def _changing(
    database: Database, place: Place, cause: standings.Cause
) -> Iterator[tuple[Connection, AssignmentRow, CopyRow]]:
    caller, assignment_id, name = place
    with database.write() as connection:
        found = assignments.find(connection, caller, assignment_id, hold=True)
        student = students.admit(connection, found.course, name)
        yield connection, found, copies.lock(connection, found, student)
        standings.notice(connection, found, student.id, cause)


def extend(database: Database, place: Place, extension: Extension | None) -> None:
    """None takes back what staff or another platform gave, and leaves what the sheet says."""
    with _changing(database, place, "extension") as (connection, _, copy):
        if extension is None:
            copies.change(connection, copy, extension=None, platform_due=None)
        else:
            copies.change(connection, copy, extension=extension.model_dump())


def extend_from_platform(database: Database, place: Place, due: float) -> None:
    with _changing(database, place, "extension") as (connection, _, copy):
        copies.change(connection, copy, platform_due=due)


def extensions(database: Database, found: AssignmentRow) -> list[dict[str, Any]]:
    """Every student whose terms an extension changes, wherever it was given."""
    with database.read() as connection:
        everyone = students.of_course(connection, found.course)
        stored = {copy.student_id: copy for copy in copies.of_assignment(connection, found)}
        written = copies.written_extensions(connection, found)
    listed = []
    for student in everyone:
        copy = stored.get(student.id) or copies.blank(student)
        extension = copies.extension_of(copy, written)
        given = {"sheet": student.id in written, "staff": copy.extension is not None}
        given["platform"] = copy.platform_due is not None
        if sources := [source for source, is_given in given.items() if is_given]:
            due = copies.terms_of(found, copy, written).due
            listed.append(
                {"student": student.name, "student_id": student.id, "sources": sources}
                | {"due": due and due.isoformat()}
                | {"extra_attempts": extension.extra_attempts if extension else 0}
            )
    return listed


def override(
    database: Database, place: Place, question: str | None, score: Fraction | None, comment: str
) -> None:
    """Of one question or of the total. A score of None excuses the student."""
    with _changing(database, place, "override") as (connection, found, copy):
        most = _points(found, question)
        if score is not None and score > most:
            raise Refusal(f"should be at most {as_number(most)}", "score")
        credit = score and score / most
        made = Override(credit=credit, comment=comment, by=place[0].name, at=found.now)
        _store(connection, copy, question, made)


def remove_override(database: Database, place: Place, question: str | None) -> None:
    with _changing(database, place, "override") as (connection, found, copy):
        _points(found, question)
        _store(connection, copy, question, None)


def _points(found: AssignmentRow, question: str | None) -> Fraction:
    points = {item.id: item.points for item in found.outline.questions}
    if question is not None and question not in points:
        raise Refusal(f"should be one of {', '.join(points)}", "question")
    return found.outline.max_score if question is None else points[question]


def _store(
    connection: Connection, copy: CopyRow, question: str | None, made: Override | None
) -> None:
    before = Overrides(**copy.overrides or {})
    total, questions = before.total, {q: o for q, o in before.questions.items() if q != question}
    if question is None:
        total = made
    elif made:
        questions[question] = made
    after = Overrides(total=total, questions=questions).model_dump()
    copies.change(connection, copy, overrides=after if total or questions else None)
