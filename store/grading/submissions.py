"""Submissions and their grades. Each is stored with its job, within the deadline and attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, insert, select, true
from sqlalchemy.orm import aliased

from core.grading.assignment import student_name
from core.grading.jobs import GRADE, SECONDS_PER_ANSWER
from core.grading.marking import Marking, Sheet, Task
from linsep.codec import Json
from store import admission
from store.database import Database, Now, Page, new_id, newest_first
from store.errors import Conflict, Missing
from store.grading import assignments, students
from store.grading.assignments import AssignmentRow, reached_by
from store.grading.tables import Assignment, Grade, Submission, Variant
from store.keys import Caller

JOB_LIFETIME = 1e9
"""Hides the job. It starts to expire only once its grade is written."""
REGRADED_AT_ONCE = 50

_later = aliased(Grade)
_IS_PRESENT = ~exists().where(
    _later.submission_seq == Grade.submission_seq, _later.number > Grade.number
)
_GRADED = select(
    Submission.id,
    Submission.student,
    Submission.submitted_at,
    Submission.notes,
    Grade.version,
    Grade.job_id,
    Grade.status,
    Grade.graded_at,
    Grade.marking,
    Grade.error,
).join_from(Submission, Grade)
_WHOLE = _GRADED.add_columns(Assignment.id.label("assignment_id"), Assignment.outline)
_WHOLE = _WHOLE.add_columns(Now().label("now")).join_from(Submission, Assignment)


def _own(caller: Caller) -> ColumnElement[bool]:
    return Submission.student == student_name(caller.name) if caller.role == "student" else true()


def grades(database: Database, caller: Caller, submission_id: str) -> list[dict[str, Any]]:
    """Every grade that it has had, the present one first."""
    query = _WHOLE.where(Submission.id == submission_id, reached_by(caller), _own(caller))
    with database.read() as connection:
        if rows := connection.execute(query.order_by(Grade.number.desc())).mappings().all():
            return list(map(dict, rows))
    raise Missing("submission")


def answers(database: Database, caller: Caller, submission_id: str) -> Any:
    query = select(Submission.answers).join(Assignment).where(Submission.id == submission_id)
    with database.read() as connection:
        if (given := connection.scalar(query.where(reached_by(caller), _own(caller)))) is not None:
            return given
    raise Missing("submission")


def page(
    database: Database,
    caller: Caller,
    found: AssignmentRow,
    student: str | None,
    status: str | None,
    cursor: str | None,
    limit: int,
) -> Page:
    query = _GRADED.where(Submission.assignment_seq == found.seq, _IS_PRESENT, _own(caller))
    if student:
        query = query.where(Submission.student == student)
    if status:
        query = query.where(Grade.status == status)
    with database.read() as connection:
        return newest_first(connection, query, Submission.seq, cursor, limit)


def last_queued_job(database: Database, found: AssignmentRow) -> str | None:
    query = select(Grade.job_id).join(Submission).where(Submission.assignment_seq == found.seq)
    query = query.where(Grade.graded_at.is_(None)).order_by(Grade.seq.desc()).limit(1)
    with database.read() as connection:
        return connection.scalar(query)


def histories(database: Database, found: AssignmentRow) -> dict[str, list[Marking | None]]:
    query = select(Submission.student, Grade.marking).join_from(Submission, Grade)
    query = query.where(Submission.assignment_seq == found.seq, _IS_PRESENT)
    by_student: dict[str, list[Marking | None]] = {}
    with database.read() as connection:
        rows = connection.execute(query.order_by(Submission.submitted_at, Submission.seq))
        for student, marking in rows:
            by_student.setdefault(student, []).append(marking and Marking(**marking))
    return by_student


@dataclass(frozen=True)
class NewSubmission:
    student: str
    answers: Mapping[str, Json]
    notes: Sequence[str]
    submitted_at: float | None = None
    """By default, the database's present time."""


def submit(
    database: Database,
    caller: Caller,
    assignment_id: str,
    new: NewSubmission,
    idempotency: admission.IdempotencyKey | None,
    most_queued: int,
) -> str:
    """A repeated request gives the same submission, and grades it again if that had failed."""
    submission_id, student = new_id(), new.student
    with database.write() as connection:
        found = assignments.find(connection, caller, assignment_id, hold=True)
        students.lock(connection, found.key_id, student)
        if earlier := admission.made_before(connection, caller.id, idempotency, submission_id):
            failed = (Submission.id == earlier) & (Grade.status == "error")
            _grade_again(connection, found, failed, most_queued)
            return earlier
        moment = found.now if new.submitted_at is None else new.submitted_at
        if not found.outline.is_open(moment):
            raise Conflict("the assignment has not opened yet")
        if (closes := found.outline.closes_for(student)) and moment > closes.timestamp():
            raise Conflict(f"the deadline passed at {closes.isoformat()}")
        carried = _carried_answers(connection, found, student)
        fresh = [question for question in new.answers if question not in carried]
        if carried and not fresh and (new.answers or len(carried) == len(found.outline.questions)):
            most = found.outline.attempts_for(student)
            raise Conflict(f"no attempts are left; each question allows {most}")
        row = {
            "id": submission_id,
            "assignment_seq": found.seq,
            "student": student,
            "key_id": caller.id,
            "submitted_at": moment,
            "counted": fresh,
            "carried": list(carried),
            "notes": new.notes,
            "answers": {**new.answers, **carried},
        }
        seq = connection.execute(insert(Submission).returning(Submission.seq), row).scalar_one()
        _queue(connection, found, {**row, "seq": seq, "number": 0}, most_queued)
    return submission_id


def attempts_used(
    connection: Connection, found: AssignmentRow, student: str
) -> dict[str, list[int]]:
    """By question, the submissions that have used an attempt on it."""
    theirs = select(Submission.seq, Submission.counted).order_by(Submission.seq)
    used: dict[str, list[int]] = {item.id: [] for item in found.outline.questions}
    for seq, ids in connection.execute(theirs.filter_by(assignment_seq=found.seq, student=student)):
        for question in used.keys() & ids:
            used[question].append(seq)
    return used


def _carried_answers(connection: Connection, found: AssignmentRow, student: str) -> dict[str, Json]:
    """The last answer to each question that has no attempts left."""
    if (most := found.outline.attempts_for(student)) is None:
        return {}
    used = attempts_used(connection, found, student)
    last = {question: seqs[-1] for question, seqs in used.items() if len(seqs) >= most}
    query = select(Submission.seq, Submission.answers).where(Submission.seq.in_(last.values()))
    given = dict(connection.execute(query).all()) if last else {}
    return {question: given[seq][question] for question, seq in last.items()}


def regrade(database: Database, caller: Caller, assignment_id: str, most_queued: int) -> int:
    """Grade again whatever an older version graded, or met a service error. Returns how many."""
    with database.read() as connection:
        found = assignments.find(connection, caller, assignment_id)
        stale = (Grade.version < found.version) | (Grade.status == "error")
        query = select(Grade.seq).join(Submission).where(Submission.assignment_seq == found.seq)
        seqs = connection.scalars(query.where(_IS_PRESENT, stale).order_by(Submission.seq)).all()
    queued = 0
    for start in range(0, len(seqs), REGRADED_AT_ONCE):
        with database.write() as connection:
            found = assignments.find(connection, caller, assignment_id, hold=True)
            some = Grade.seq.in_(seqs[start : start + REGRADED_AT_ONCE])
            queued += _grade_again(connection, found, some, most_queued)
    return queued


def _grade_again(connection: Connection, found: AssignmentRow, which: Any, most_queued: int) -> int:
    # Locked first and read afterwards, so that of two regrades the second sees the first's.
    chosen = select(Submission.seq).join(Grade).where(which).order_by(Submission.seq)
    connection.execute(chosen.with_for_update(key_share=True, of=Submission))
    query = select(Submission, Grade.number).join(Grade).where(which, _IS_PRESENT)
    rows = connection.execute(query.order_by(Submission.seq)).mappings().all()
    for row in rows:
        _queue(connection, found, dict(row), most_queued)
    return len(rows)


def _queue(
    connection: Connection, found: AssignmentRow, row: Mapping[str, Any], most_queued: int
) -> None:
    """The job belongs to the instructor, whose hidden test sets it may read."""
    outline, given, job_id = found.outline, row["answers"], new_id()
    ids = [item.id for item in outline.questions if item.id in given]
    posed = assignments.variants(connection, found, row["student"], ids, Variant.posed)
    tasks = [
        Task(
            id=item.id,
            points=item.points,
            posed=posed.get(item.id, ""),
            answer=given.get(item.id),
            carried=item.id in row["carried"],
        )
        for item in outline.questions
    ]
    sheet = Sheet(tasks=tasks, penalty=outline.penalty(row["student"], row["submitted_at"]))
    seconds = SECONDS_PER_ANSWER * len(tasks)
    job = admission.NewJob(
        GRADE.name, GRADE.version, sheet.model_dump(), "quick", seconds, lifetime=JOB_LIFETIME
    )
    admission.add_jobs(connection, found.key_id, {job_id: job}, most_queued)
    grade = {"submission_seq": row["seq"], "number": row["number"] + 1, "version": found.version}
    connection.execute(insert(Grade), grade | {"job_id": job_id, "status": "queued"})
