"""Each student's copy of an assignment: their variants, their extension and staff's overrides."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from core.grading.assignment import Extension, Terms
from store.database import Database, insert_if_new
from store.grading import assignments, students
from store.grading.assignments import AssignmentRow
from store.grading.students import StudentRow
from store.grading.tables import Copy
from store.keys import Caller

_OF_ASSIGNMENT = select(Copy).where(Copy.assignment_seq == bindparam("assignment"))
_OF_STUDENT = _OF_ASSIGNMENT.where(Copy.student_id == bindparam("student"))
_OF_STUDENTS = _OF_ASSIGNMENT.where(Copy.student_id.in_(bindparam("students", expanding=True)))
_LOCKED = _OF_STUDENT.with_for_update()


@dataclass(frozen=True)
class CopyRow:
    variant_name: str
    student_id: str | None = None
    seq: int = 0
    """0 for a copy that is not stored."""
    assignment_seq: int = 0
    kept: Any = None
    extension: Any = None
    platform_due: float | None = None
    overrides: Any = None
    announced: Any = None

    def variant_names(self, found: AssignmentRow) -> dict[str, str]:
        return found.outline.variant_names(found.seed, self.variant_name, self.kept or {})


def blank(student: StudentRow) -> CopyRow:
    return CopyRow(student.variant_name, student.id)


def find(connection: Connection, found: AssignmentRow, student: StudentRow) -> CopyRow:
    row = connection.execute(_OF_STUDENT, {"assignment": found.seq, "student": student.id}).first()
    return CopyRow(**row._mapping) if row else blank(student)


def of_students(
    connection: Connection, found: AssignmentRow, chosen: Collection[StudentRow]
) -> list[CopyRow]:
    """In their order."""
    asked = {"assignment": found.seq, "students": [student.id for student in chosen]}
    rows = connection.execute(_OF_STUDENTS, asked).mappings()
    stored = {row["student_id"]: CopyRow(**row) for row in rows}
    return [stored.get(student.id) or blank(student) for student in chosen]


def lock(connection: Connection, found: AssignmentRow, student: StudentRow) -> CopyRow:
    """Stores it if it is new. From then on the student keeps its variants."""
    asked = {"assignment": found.seq, "student": student.id}
    if (row := connection.execute(_LOCKED, asked).first()) is None:
        new = {"assignment_seq": found.seq, "student_id": student.id}
        added = insert_if_new(connection, Copy).returning(*Copy.__table__.c)
        row = connection.execute(added, new | {"variant_name": student.variant_name}).first()
    return CopyRow(**(row or connection.execute(_LOCKED, asked).one())._mapping)


def show(
    database: Database, caller: Caller, found: AssignmentRow, name: str, *, is_preview: bool
) -> tuple[AssignmentRow, StudentRow, CopyRow]:
    """The student's copy, and the version of the assignment that it goes with."""
    with database.snapshot() as connection:
        found = assignments.find(connection, caller, found.id)
        known = students.matching(connection, found.course, [name]).get(name)
        student = known or students.stranger(name)
        if (copy := find(connection, found, student)).seq or is_preview:
            return found, student, copy
    with database.write() as connection:
        found = assignments.find(connection, caller, found.id, hold=True)
        student = students.admit(connection, found.course, name)
        return found, student, lock(connection, found, student)


def of_assignment(
    connection: Connection, found: AssignmentRow, *, lock: bool = False
) -> list[CopyRow]:
    query = _OF_ASSIGNMENT.order_by(Copy.seq)
    rows = connection.execute(query.with_for_update() if lock else query, {"assignment": found.seq})
    return [CopyRow(**row) for row in rows.mappings()]


def change(connection: Connection, copy: CopyRow, **values: Any) -> CopyRow:
    connection.execute(update(Copy).where(Copy.seq == copy.seq).values(values))
    return CopyRow(**vars(copy) | values)


def written_extensions(connection: Connection, found: AssignmentRow) -> dict[str, Extension]:
    """The assignment's own, by student id. One who is named twice gets the better of each part."""
    written, by_student = found.outline.extensions, dict[str, Extension]()
    for name, student in students.matching(connection, found.course, written).items():
        by_student[student.id] = better(written[name], by_student.get(student.id))
    return by_student


def better(one: Extension, other: Extension | None) -> Extension:
    both = [one, other or one]
    due = max((each.due for each in both if each.due), default=None)
    return Extension(due=due, extra_attempts=max(each.extra_attempts for each in both))


def extension_of(copy: CopyRow, written: Mapping[str, Extension]) -> Extension | None:
    if copy.extension is not None:
        return Extension.model_validate(copy.extension)
    return written.get(copy.student_id or "")


def terms_of(found: AssignmentRow, copy: CopyRow, written: Mapping[str, Extension]) -> Terms:
    platform_due = datetime.fromtimestamp(copy.platform_due, UTC) if copy.platform_due else None
    return found.outline.terms(extension_of(copy, written), platform_due)


def terms(connection: Connection, found: AssignmentRow, copy: CopyRow) -> Terms:
    return terms_of(found, copy, written_extensions(connection, found))
