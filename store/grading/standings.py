"""Reads standings, and tells those who listen when one changes.

Whatever may change a student's standing calls `notice` in its own transaction, with the student's
copy locked: a grade, an extension, an override, an edit or a merge.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, exists, select
from sqlalchemy.orm import aliased

from core.grading import reports
from core.grading.assignment import Terms
from core.grading.standing import Overrides, Standing, Work, standing_of
from linsep import codec
from linsep.codec import Json
from store.database import Database
from store.grading import copies, students
from store.grading.assignments import AssignmentRow
from store.grading.copies import CopyRow
from store.grading.marks import mark_of, marking_of
from store.grading.students import StudentRow
from store.grading.tables import Copy, Grade, Member, Student, Submission
from store.lti import scores as platform_scores
from store.tables import Key
from store.webhooks import deliveries
from store.webhooks.tables import Webhook

Cause = Literal["submission", "regrade", "extension", "override", "edit", "merge"]

READ_AT_ONCE = 500
"""Students."""

_later = aliased(Grade)
IS_PRESENT = ~exists().where(
    _later.submission_seq == Grade.submission_seq, _later.number > Grade.number
)
_SENT = (
    select(Submission.id, Submission.submitted_at, Submission.digests, Submission.counted)
    .where(Submission.assignment_seq == bindparam("assignment"))
    .order_by(Submission.submitted_at, Submission.seq)
)
_MARKED = _SENT.add_columns(Submission.student, Grade.status, Grade.version, Grade.marking)
_MARKED = _MARKED.join_from(Submission, Grade).where(IS_PRESENT)
_MARKED = _MARKED.where(Submission.student.in_(bindparam("students", expanding=True)))
_OWN_SENT = _SENT.where(Submission.student == bindparam("student"))
_LISTENERS = (
    select(Key.id)
    .join(Member, Member.key_id == Key.id)
    .where(Member.course_id == bindparam("course"), Member.student_id.is_(None))
    .where(Key.revoked_at.is_(None), exists().where(Webhook.key_id == Key.id))
)
_IS_FOLLOWED = select(_LISTENERS.exists() | platform_scores.IS_CONNECTED)


@dataclass(frozen=True)
class StudentStanding:
    student: StudentRow
    copy: CopyRow
    terms: Terms
    standing: Standing
    history: Sequence[Work]


def unmarked_history(connection: Connection, found: AssignmentRow, student_id: str) -> list[Work]:
    """Enough to count attempts by."""
    rows = connection.execute(_OWN_SENT, {"assignment": found.seq, "student": student_id})
    return [Work(*row) for row in rows]


def _work(found: AssignmentRow, row: Any) -> Work:
    is_waiting = row.status == "queued" or row.version < found.outline.graded_from
    marks = row.marking["marks"] if row.marking and not is_waiting else ()
    by_question = {mark["id"]: mark_of(mark) for mark in marks if mark["id"] in row.digests}
    return Work(row.id, row.submitted_at, row.digests, row.counted, is_waiting, by_question)


def of_students(
    connection: Connection, found: AssignmentRow, chosen: Sequence[StudentRow]
) -> Iterator[StudentStanding]:
    extensions = copies.written_extensions(connection, found)
    for start in range(0, len(chosen), READ_AT_ONCE):
        some, histories = chosen[start : start + READ_AT_ONCE], defaultdict(list)
        asked = {"assignment": found.seq, "students": [student.id for student in some]}
        for row in connection.execute(_MARKED, asked):
            histories[row.student].append(_work(found, row))
        for student, copy in zip(some, copies.of_students(connection, found, some), strict=True):
            terms, history = copies.terms_of(found, copy, extensions), histories[student.id]
            standing = standing_of(found.outline, terms, history, Overrides(**copy.overrides or {}))
            yield StudentStanding(student, copy, terms, standing, history)


def of_student(
    connection: Connection, found: AssignmentRow, student: StudentRow
) -> StudentStanding:
    return next(of_students(connection, found, [student]))


def of_class(database: Database, found: AssignmentRow) -> list[StudentStanding]:
    """Of those who are on the roster, and of any other who has work here and is not dropped."""
    with database.snapshot() as connection:
        everyone = students.of_course(connection, found.course)
        present = [student for student in everyone if student.status != "dropped"]
        return [
            each
            for each in of_students(connection, found, present)
            if each.student.status == "enrolled" or each.history or each.copy.overrides
        ]


def lock_holders(connection: Connection, assignment_seq: int, *whose: Any) -> list[StudentRow]:
    """The students who have a copy of the assignment, with those copies locked."""
    holders = select(*students.COLUMNS).join(Copy, Copy.student_id == Student.id)
    holders = holders.where(Copy.assignment_seq == assignment_seq, *whose).order_by(Copy.seq)
    return [StudentRow(*row) for row in connection.execute(holders.with_for_update(of=Copy))]


def is_followed(connection: Connection, course_id: str) -> bool:
    """Whether a webhook or a platform is told of this course's grades."""
    return bool(connection.scalar(_IS_FOLLOWED, {"course": course_id}))


def notice(
    connection: Connection,
    found: AssignmentRow,
    student_id: str,
    cause: Cause,
    grade: Json = None,
) -> None:
    """Announces the student's standing if it has changed, or if there is a new `grade`."""
    if is_followed(connection, found.course_id):
        _notice_all(connection, found, [students.by_id(connection, student_id)], cause, grade)


def notice_class(connection: Connection, found: AssignmentRow, cause: Cause) -> None:
    if is_followed(connection, found.course_id):
        _notice_all(connection, found, lock_holders(connection, found.seq), cause, None)


def _notice_all(
    connection: Connection,
    found: AssignmentRow,
    chosen: list[StudentRow],
    cause: Cause,
    grade: Json,
) -> None:
    everyone = list(of_students(connection, found, chosen))
    platform_scores.notice(connection, found, everyone)
    if keys := connection.scalars(_LISTENERS, {"course": found.course_id}).all():
        for now in everyone:
            _announce(connection, found, now, keys, cause, grade)


def _announce(
    connection: Connection,
    found: AssignmentRow,
    now: StudentStanding,
    keys: Sequence[str],
    cause: Cause,
    grade: Json,
) -> None:
    shown = reports.standing_report(found.outline, now.standing, reports.View(level="score"))
    standing = {name: shown[name] for name in ("status", "score", "max_score")}
    before = dict(now.copy.announced or {"revision": 0})
    revision, has_news = before.pop("revision"), shown["status"] not in ("missing", "pending")
    has_changed = codec.dumps(standing) != codec.dumps(before) and (has_news or bool(before))
    if grade is None and (not has_changed or shown["status"] == "pending"):
        return
    standing["revision"] = revision + has_changed
    copies.change(connection, now.copy, announced=standing)
    about = {"assignment_id": found.id, "student": now.student.name, "student_id": now.student.id}
    own = grade or _newest_grade(connection, found, now)
    for key_id in keys:
        data = about | own | {"cause": cause, "standing": standing}
        deliveries.announce(connection, key_id, "grade.finished", data)


def _newest_grade(connection: Connection, found: AssignmentRow, now: StudentStanding) -> Json:
    """Receivers expect a submission in each message, so a change by staff names the newest."""
    asked = {"assignment": found.seq, "students": [now.student.id]}
    if not (rows := connection.execute(_MARKED, asked).all()):
        return dict.fromkeys(("submission_id", "version", "status", "score", "max_score"))
    row = rows[-1]
    marking = marking_of(row.marking)
    marking = marking and marking.with_penalty(now.terms.penalty(row.submitted_at))
    scores = {name: marking and getattr(marking, name) for name in ("score", "max_score")}
    return {"submission_id": row.id, "version": row.version, "status": row.status} | scores
