"""Accepting a submission together with its job, within the deadline and the attempts allowed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, insert, select

from core.grading.jobs import GRADE, SECONDS_PER_ANSWER
from core.grading.marking import Sheet, Task
from linsep.codec import Json
from store import intake
from store.database import Database, new_id
from store.errors import Conflict
from store.grading import assignments, students
from store.grading.assignments import Found
from store.grading.submissions import IS_PRESENT
from store.grading.tables import Grade, Submission, Variant
from store.keys import Caller

JOB_LIFETIME = 1e9
"""Hides the job. It starts to expire only once its grade is written."""
REGRADED_AT_ONCE = 50


@dataclass(frozen=True)
class Handed:
    student: str
    answers: Mapping[str, Json]
    notes: Sequence[str]
    submitted_at: float | None = None
    """By default, the database's present time."""


def submit(
    database: Database,
    caller: Caller,
    assignment_id: str,
    handed: Handed,
    once: intake.Once | None,
    most_queued: int,
) -> str:
    """A repeated request gives the same submission, and grades it again if that had failed."""
    submission_id, student = new_id(), handed.student
    with database.write() as connection:
        found = assignments.find(connection, caller, assignment_id, hold=True)
        students.lock(connection, found.key_id, student)
        if earlier := intake.made_before(connection, caller.id, once, submission_id):
            failed = (Submission.id == earlier) & (Grade.status == "error")
            _grade_again(connection, found, failed, most_queued)
            return earlier
        moment = found.now if handed.submitted_at is None else handed.submitted_at
        if not found.outline.is_open(moment):
            raise Conflict("the assignment has not opened yet")
        if (closes := found.outline.closes_for(student)) and moment > closes.timestamp():
            raise Conflict(f"the deadline passed at {closes.isoformat()}")
        carried = _spent(connection, found, student)
        fresh = [question for question in handed.answers if question not in carried]
        if (
            carried
            and not fresh
            and (handed.answers or len(carried) == len(found.outline.questions))
        ):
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
            "notes": handed.notes,
            "answers": {**handed.answers, **carried},
        }
        seq = connection.execute(insert(Submission).returning(Submission.seq), row).scalar_one()
        _queue(connection, found, {**row, "seq": seq, "number": 0}, most_queued)
    return submission_id


def attempts_used(connection: Connection, found: Found, student: str) -> dict[str, list[int]]:
    """By question, the submissions that have used an attempt on it."""
    theirs = select(Submission.seq, Submission.counted).order_by(Submission.seq)
    used: dict[str, list[int]] = {item.id: [] for item in found.outline.questions}
    for seq, ids in connection.execute(theirs.filter_by(assignment_seq=found.seq, student=student)):
        for question in used.keys() & ids:
            used[question].append(seq)
    return used


def _spent(connection: Connection, found: Found, student: str) -> dict[str, Json]:
    """The last answer to each question that has no attempts left."""
    if (most := found.outline.attempts_for(student)) is None:
        return {}
    used = attempts_used(connection, found, student)
    last = {question: seqs[-1] for question, seqs in used.items() if len(seqs) >= most}
    query = select(Submission.seq, Submission.answers).where(Submission.seq.in_(last.values()))
    answers = dict(connection.execute(query).all()) if last else {}
    return {question: answers[seq][question] for question, seq in last.items()}


def regrade(database: Database, caller: Caller, assignment_id: str, most_queued: int) -> int:
    """Grade again whatever an older version graded, or met a service error. Returns how many."""
    with database.read() as connection:
        found = assignments.find(connection, caller, assignment_id)
        stale = (Grade.version < found.version) | (Grade.status == "error")
        query = select(Grade.seq).join(Submission).where(Submission.assignment_seq == found.seq)
        seqs = connection.scalars(query.where(IS_PRESENT, stale).order_by(Submission.seq)).all()
    queued = 0
    for start in range(0, len(seqs), REGRADED_AT_ONCE):
        with database.write() as connection:
            found = assignments.find(connection, caller, assignment_id, hold=True)
            some = Grade.seq.in_(seqs[start : start + REGRADED_AT_ONCE])
            queued += _grade_again(connection, found, some, most_queued)
    return queued


def _grade_again(connection: Connection, found: Found, which: Any, most_queued: int) -> int:
    # Locked first and read afterwards, so that of two regrades the second sees the first's.
    chosen = select(Submission.seq).join(Grade).where(which).order_by(Submission.seq)
    connection.execute(chosen.with_for_update(key_share=True, of=Submission))
    query = select(Submission, Grade.number).join(Grade).where(which, IS_PRESENT)
    rows = connection.execute(query.order_by(Submission.seq)).mappings().all()
    for row in rows:
        _queue(connection, found, dict(row), most_queued)
    return len(rows)


def _queue(connection: Connection, found: Found, row: Mapping[str, Any], most_queued: int) -> None:
    """The job belongs to the instructor, whose hidden test sets it may read."""
    outline, answers, job_id = found.outline, row["answers"], new_id()
    ids = [item.id for item in outline.questions if item.id in answers]
    posed = assignments.variants(connection, found, row["student"], ids, Variant.posed)
    tasks = [
        Task(
            id=item.id,
            points=item.points,
            posed=posed.get(item.id, ""),
            answer=answers.get(item.id),
            carried=item.id in row["carried"],
        )
        for item in outline.questions
    ]
    sheet = Sheet(tasks=tasks, penalty=outline.penalty(row["student"], row["submitted_at"]))
    seconds = SECONDS_PER_ANSWER * len(tasks)
    job = intake.NewJob(
        GRADE.name, GRADE.version, sheet.model_dump(), "quick", seconds, lifetime=JOB_LIFETIME
    )
    intake.add_jobs(connection, found.key_id, {job_id: job}, most_queued)
    grade = {"submission_seq": row["seq"], "number": row["number"] + 1, "version": found.version}
    connection.execute(insert(Grade), grade | {"job_id": job_id, "status": "queued"})
