"""Submissions and their grades. Each is stored with its job, within the deadline and attempts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from sqlalchemy import Connection, Text, bindparam, func, insert, select

from core.grading import standing
from core.grading.assignment import Item, Terms
from core.grading.jobs import GRADE, SECONDS_PER_ANSWER
from core.grading.marking import Sheet, Task
from core.grading.standing import Work
from linsep import codec
from linsep.codec import Json
from store import admission
from store.database import Database, Page, new_id, newest_first
from store.errors import Conflict, Missing
from store.grading import assignments, copies, courses, standings, students
from store.grading.assignments import AssignmentRow
from store.grading.copies import CopyRow
from store.grading.standings import IS_PRESENT
from store.grading.tables import Assignment, Copy, Grade, Student, Submission
from store.keys import Caller

JOB_LIFETIME = 1e9
"""Hides the job. It starts to expire only once its grade is written."""
REGRADED_AT_ONCE = 50
MAX_SUBMISSIONS = 1000
"""For one student and assignment, since unreadable and unchanged answers use no attempt."""
MAX_STORED_MB, ALWAYS_STORED = 100, 20_000
"""Once a student's submissions hold so much, only one of up to so many characters is added."""
_NO_LIMIT = 10**9

_GRADED = (
    select(Submission.id, Submission.assignment_seq, Submission.submitted_at, Submission.notes)
    .add_columns(Student.name.label("student"), Submission.student.label("student_id"))
    .add_columns(Grade.version, Grade.job_id, Grade.status, Grade.graded_at)
    .add_columns(Grade.marking, Grade.error)
    .join_from(Submission, Grade)
    .join(Student, Student.id == Submission.student)
)
_IS_OWN = Submission.student == func.coalesce(bindparam("own", type_=Text), Submission.student)
_IS_ASKED = (Submission.id == bindparam("id"), courses.reaches(Assignment.key_id), _IS_OWN)
_GRADES = _GRADED.join_from(Submission, Assignment).where(*_IS_ASKED).order_by(Grade.number.desc())
_ANSWERS = select(Submission.answers).join(Assignment).where(*_IS_ASKED)
_ADD, _ADD_GRADE = insert(Submission).returning(Submission.seq), insert(Grade)


def _asking(caller: Caller, submission_id: str) -> dict[str, Any]:
    own = (caller.student_id or "") if caller.role == "student" else None
    return {"id": submission_id, "own": own, **courses.asker(caller)}


def grades(database: Database, caller: Caller, submission_id: str) -> list[dict[str, Any]]:
    """Every grade that it has had, the present one first."""
    with database.read() as connection:
        if rows := connection.execute(_GRADES, _asking(caller, submission_id)).mappings().all():
            return list(map(dict, rows))
    raise Missing("submission")


def answers(database: Database, caller: Caller, submission_id: str) -> Any:
    with database.read() as connection:
        if (given := connection.scalar(_ANSWERS, _asking(caller, submission_id))) is not None:
            return given
    raise Missing("submission")


def page(
    database: Database,
    found: AssignmentRow,
    student_id: str | None,
    status: str | None,
    cursor: str | None,
    limit: int,
) -> Page:
    query = _GRADED.where(Submission.assignment_seq == found.seq, IS_PRESENT)
    if student_id is not None:
        query = query.where(Submission.student == student_id)
    if status:
        query = query.where(Grade.status == status)
    with database.read() as connection:
        return newest_first(connection, query, Submission.seq, cursor, limit)


def exist(database: Database, found: AssignmentRow) -> bool:
    return bool(page(database, found, None, None, None, 1).items)


def last_queued_job(
    database: Database, found: AssignmentRow, student_id: str | None = None
) -> str | None:
    query = select(Grade.job_id).join(Submission).where(Submission.assignment_seq == found.seq)
    query = query.where(Grade.graded_at.is_(None), _IS_OWN).order_by(Grade.seq.desc()).limit(1)
    with database.read() as connection:
        return connection.scalar(query, {"own": student_id})


@dataclass(frozen=True)
class NewSubmission:
    student: str
    """Any of their names."""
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
    submission_id = new_id()
    digests = {question: standing.digest(answer) for question, answer in new.answers.items()}
    with database.write() as connection:
        found = assignments.find(connection, caller, assignment_id, hold=True)
        student = students.admit(connection, found.course, new.student)
        copy = copies.lock(connection, found, student)
        if earlier := admission.made_before(connection, caller.id, idempotency, submission_id):
            _grade_again(connection, found, (Submission.id == earlier) & (Grade.status == "error"))
            return earlier
        if student.status == "dropped":
            raise Conflict(f"{student.name!r} has been dropped from the course")
        moment = found.now if new.submitted_at is None else new.submitted_at
        terms = copies.terms(connection, found, copy)
        history = standings.unmarked_history(connection, found, student.id)
        _check_open(found, terms, history, moment)
        carried = _carried_answers(connection, found, terms, history)
        fresh = [question for question in new.answers if question not in carried]
        if carried and not fresh and (new.answers or len(carried) == len(found.outline.questions)):
            raise Conflict(f"no attempts are left; each question allows {terms.max_attempts}")
        row: dict[str, Any] = {
            "id": submission_id,
            "assignment_seq": found.seq,
            "student": student.id,
            "copy_seq": copy.seq,
            "key_id": caller.id,
            "submitted_at": moment,
            "counted": fresh,
            "carried": list(carried),
            "digests": {question: digests[question] for question in fresh},
            "notes": new.notes,
            "answers": {**new.answers, **carried},
        }
        _check_room(connection, found, student.id, row["answers"])
        seq = connection.execute(_ADD, row).scalar_one()
        answered = Answered(copy, row["answers"], carried, terms.penalty(moment))
        _queue(connection, found, {(seq, 1): answered}, student.id, most_queued)
    return submission_id


def _check_open(found: AssignmentRow, terms: Terms, history: list[Work], moment: float) -> None:
    if found.outline.draft:
        raise Conflict("the assignment is a draft; publish it first")
    if not found.outline.is_open(moment):
        raise Conflict("the assignment has not opened yet")
    if terms.closes and terms.is_closed(moment):
        raise Conflict(f"the deadline passed at {terms.closes.isoformat()}")
    if len(history) >= MAX_SUBMISSIONS:
        raise Conflict(f"a student may submit {MAX_SUBMISSIONS:,} times to one assignment")


def _check_room(connection: Connection, found: AssignmentRow, student_id: str, new: Json) -> None:
    if (size := len(codec.dumps(new))) <= ALWAYS_STORED:
        return
    stored = select(func.coalesce(func.sum(func.length(Submission.answers)), 0))
    theirs = stored.where(Submission.assignment_seq == found.seq, Submission.student == student_id)
    if connection.execute(theirs).scalar_one() + size > MAX_STORED_MB << 20:
        most = f"a student's submissions to one assignment may hold {MAX_STORED_MB} MB"
        raise Conflict(f"{most}; send only the answers that have changed, with fewer digits")


def _carried_answers(
    connection: Connection, found: AssignmentRow, terms: Terms, history: list[Work]
) -> dict[str, Json]:
    """The last answer to each question that has no attempts left."""
    last = {
        item.id: standing.attempts(history, item.id)[-1].id
        for item in found.outline.questions
        if standing.attempts_left(history, item.id, terms) == 0
    }
    if not last:
        return {}
    query = select(Submission.id, Submission.answers).where(Submission.id.in_(last.values()))
    given = dict(connection.execute(query).all())
    return {question: given[sent][question] for question, sent in last.items()}


def regrade(
    database: Database,
    caller: Caller,
    assignment_id: str,
    *,
    only_outdated: bool = False,
    student_id: str | None = None,
) -> int:
    """Grade again whatever an older version graded, or met a service error. Returns how many.

    `only_outdated` takes just the grades that an edit has made invalid.
    """
    with database.read() as connection:
        found = assignments.find(connection, caller, assignment_id)
        is_older = (Grade.version < found.version) | (Grade.status == "error")
        stale = Grade.version < found.outline.graded_from if only_outdated else is_older
        query = select(Grade.seq).join(Submission).where(Submission.assignment_seq == found.seq)
        query = query.where(IS_PRESENT, stale, _IS_OWN).order_by(Submission.seq)
        seqs = connection.scalars(query, {"own": student_id}).all()
    queued = 0
    for start in range(0, len(seqs), REGRADED_AT_ONCE):
        with database.write() as connection:
            found = assignments.find(connection, caller, assignment_id, hold=True)
            some = Grade.seq.in_(seqs[start : start + REGRADED_AT_ONCE])
            queued += _grade_again(connection, found, some)
    return queued


def _grade_again(connection: Connection, found: AssignmentRow, which: Any) -> int:
    """A course's regrades take one turn together, so that they hold up no student's new work."""
    # Locked first and read afterwards, so that of two regrades the second sees the first's.
    chosen = select(Submission.seq).join(Grade).where(which).order_by(Submission.seq)
    connection.execute(chosen.with_for_update(key_share=True, of=Submission))
    query = select(Submission, Grade.number).join(Grade).where(which, IS_PRESENT)
    if not (rows := connection.execute(query.order_by(Submission.seq)).all()):
        return 0
    answered = Copy.seq.in_({row.copy_seq for row in rows})
    present = Copy.student_id.in_({row.student for row in rows})
    needed = select(Copy).where(Copy.assignment_seq == found.seq, answered | present)
    by_seq = {copy["seq"]: CopyRow(**copy) for copy in connection.execute(needed).mappings()}
    by_student = {copy.student_id: copy for copy in by_seq.values()}
    extensions = copies.written_extensions(connection, found)
    again = {}
    for row in rows:
        terms = copies.terms_of(found, by_student[row.student], extensions)
        again[row.seq, row.number + 1] = Answered(
            by_seq[row.copy_seq], row.answers, row.carried, terms.penalty(row.submitted_at)
        )
    _queue(connection, found, again, "", _NO_LIMIT)
    return len(rows)


class Answered(NamedTuple):
    copy: CopyRow
    given: Mapping[str, Json]
    carried: Collection[str] = ()
    penalty: Fraction = Fraction(0)


def sheets_of(
    connection: Connection, found: AssignmentRow, answered: Collection[Answered]
) -> list[Sheet]:
    items = found.outline.questions
    named = [(each, each.copy.variant_names(found)) for each in answered]
    asked = [(i, names[i.id]) for each, names in named for i in items if i.id in each.given]
    lenient = {name for item, name in asked if item.accept_earlier}
    earlier = assignments.variants(connection, found, lenient, "earlier")
    wanted = {name for _, name in asked}.union(*filter(None, earlier.values()))
    posed = assignments.variants(connection, found, wanted, "posed")

    def task(item: Item, name: str, each: Answered) -> Task:
        forms = [name, *(earlier.get(name) or ())] if item.id in each.given else []
        return Task(
            id=item.id,
            points=item.points,
            posed=posed.get(name, "") if forms else "",
            earlier=[posed[form] for form in forms[1:]],
            answer=each.given.get(item.id),
            carried=item.id in each.carried,
        )

    return [
        Sheet(tasks=[task(item, names[item.id], each) for item in items], penalty=each.penalty)
        for each, names in named
    ]


def _queue(
    connection: Connection,
    found: AssignmentRow,
    answered: Mapping[tuple[int, int], Answered],
    party: str,
    most_queued: int,
) -> None:
    """`answered` is by the submission's seq and the grade's number. The course owns the jobs."""
    sheets, jobs, rows = sheets_of(connection, found, answered.values()), {}, []
    for (seq, number), sheet in zip(answered, sheets, strict=True):
        job_id, seconds = new_id(), SECONDS_PER_ANSWER * len(sheet.tasks)
        jobs[job_id] = admission.NewJob(
            GRADE.name,
            GRADE.version,
            sheet.model_dump(),
            "quick",
            seconds,
            lifetime=JOB_LIFETIME,
            party=party,
        )
        row = {"submission_seq": seq, "number": number, "version": found.version}
        rows.append(row | {"job_id": job_id, "status": "queued"})
    admission.add_jobs(connection, found.course_id, jobs, most_queued)
    connection.execute(_ADD_GRADE, rows)
