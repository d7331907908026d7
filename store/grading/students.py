"""A student is one person with several names. This finds the one that a name means."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select, update

from core.base.errors import Refusal
from core.grading.assignment import student_name
from store.database import Database, insert_if_new, new_id
from store.errors import Missing
from store.grading.courses import CourseRules
from store.grading.tables import Student, StudentName, UnmatchedName

MAX_UNMATCHED = 1000
COLUMNS = (Student.id, Student.name, Student.variant_name, Student.status, Student.details)
_NAMED = (
    select(StudentName.name, *COLUMNS)
    .join(Student, Student.id == StudentName.student_id)
    .where(StudentName.course_id == bindparam("course"))
    .where(StudentName.name.in_(bindparam("names", expanding=True)))
)
_BY_ID = select(*COLUMNS).where(Student.id == bindparam("student"))
_CHANGE = update(Student).where(Student.id == bindparam("student"))
_HELD = _NAMED.with_for_update(read=True, of=Student)


@dataclass(frozen=True)
class StudentRow:
    id: str
    name: str
    variant_name: str
    status: str
    details: dict[str, str] | None

    def is_enrolled(self, course: CourseRules) -> bool:
        return self.status == "enrolled" or (self.status == "unlisted" and not course.has_roster)


class Unmatched(Refusal):
    def __init__(self, name: str, field: str = "student") -> None:
        mend = "check it, or have staff add it to a student's names (`linsep courses unmatched`)"
        super().__init__(f"{name!r} matches no one on the course's roster; {mend}", field)


def _spellings(course: CourseRules, typed: str) -> list[str]:
    name, domain = student_name(typed), course.email_domain
    if domain and "@" not in name:
        return [name, f"{name.lower()}@{domain}"]
    return [name, name.removesuffix(f"@{domain}")] if domain else [name]


def matching(
    connection: Connection, course: CourseRules, names: Iterable[str], *, hold: bool = False
) -> dict[str, StudentRow]:
    """By each name that means a student. `hold` keeps them from being merged or dropped."""
    spelt = {name: _spellings(course, name) for name in names}
    asked = {"course": course.id, "names": [each for all_ in spelt.values() for each in all_]}
    rows = connection.execute(_HELD if hold else _NAMED, asked) if spelt else ()
    known = {row[0]: StudentRow(*row[1:]) for row in rows}
    return {
        name: known[fitting[0]]
        for name, spellings in spelt.items()
        if (fitting := [each for each in spellings if each in known])
    }


def find(connection: Connection, course: CourseRules, name: str) -> StudentRow:
    if student := matching(connection, course, [name]).get(name):
        return student
    raise Missing("student")


def by_id(connection: Connection, student_id: str) -> StudentRow:
    return StudentRow(*connection.execute(_BY_ID, {"student": student_id}).one())


def admit(connection: Connection, course: CourseRules, name: str) -> StudentRow:
    """The student of this name, held. Only a course without a roster takes in a stranger."""
    if student := matching(connection, course, [name], hold=True).get(name):
        return student
    if not course.has_roster and (student := add(connection, course, name, "unlisted")):
        return student
    # Another request has just added them, or merged them while this one waited.
    if student := matching(connection, course, [name], hold=True).get(name):
        return student
    raise Unmatched(name)


def stranger(name: str, status: str = "unlisted") -> StudentRow:
    """A student who is not stored."""
    return StudentRow(new_id(), student_name(name), student_name(name), status, None)


def add(connection: Connection, course: CourseRules, name: str, status: str) -> StudentRow | None:
    """None if another request has just taken the name."""
    return add_all(connection, course, [name], status).get(name)


def add_all(
    connection: Connection, course: CourseRules, names: Iterable[str], status: str
) -> dict[str, StudentRow]:
    """By each of these names that nobody had."""
    new = {name: stranger(name, status) for name in names}
    named = give_names(connection, course, [(each.name, each.id) for each in new.values()])
    added = {name: each for name, each in new.items() if (each.name, each.id) in named}
    give_names(connection, course, [(each.id, each.id) for each in added.values()])
    if rows := [vars(each) | {"key_id": course.id} for each in added.values()]:
        connection.execute(insert_if_new(connection, Student), rows)
    return added


def give_names(
    connection: Connection, course: CourseRules, pairs: Iterable[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Each pair is a name and a student's id. Returns those whose name nobody had."""
    rows = [{"course_id": course.id, "name": name, "student_id": own} for name, own in pairs]
    if not rows:
        return set()
    added = insert_if_new(connection, StudentName)
    added = added.returning(StudentName.name, StudentName.student_id)
    return {(name, own) for name, own in connection.execute(added, rows)}


def save(connection: Connection, *changed: StudentRow) -> None:
    """Stores their names, statuses and details."""
    rows = [
        {"student": each.id, "name": each.name, "status": each.status, "details": each.details}
        for each in changed
    ]
    if rows:
        connection.execute(_CHANGE, rows)


def of_course(connection: Connection, course: CourseRules) -> list[StudentRow]:
    rows = connection.execute(select(*COLUMNS).where(Student.key_id == course.id))
    return sorted((StudentRow(*row) for row in rows), key=lambda student: student.name)


def names_by_student(connection: Connection, course: CourseRules) -> dict[str, list[str]]:
    query = select(StudentName.student_id, StudentName.name).filter_by(course_id=course.id)
    found: dict[str, list[str]] = {}
    for student_id, name in connection.execute(query.order_by(StudentName.name)):
        found.setdefault(student_id, []).extend([] if name == student_id else [name])
    return found


def note_unmatched(database: Database, course: CourseRules, name: str) -> None:
    noted = select(func.count()).where(UnmatchedName.course_id == course.id)
    with database.write() as connection:
        if connection.execute(noted).scalar_one() < MAX_UNMATCHED:
            row = {"course_id": course.id, "name": student_name(name)}
            connection.execute(insert_if_new(connection, UnmatchedName), row)


def forget_unmatched(connection: Connection, course: CourseRules, name: str) -> None:
    noted = delete(UnmatchedName).filter_by(course_id=course.id, name=student_name(name))
    connection.execute(noted)


def unmatched(connection: Connection, course: CourseRules) -> list[dict[str, Any]]:
    """The refused names that still match no one, each with the student that it looks most like."""
    query = select(UnmatchedName.name, UnmatchedName.created_at).filter_by(course_id=course.id)
    noted: dict[str, float] = dict(connection.execute(query.order_by(UnmatchedName.name)).all())
    settled = matching(connection, course, noted)
    stems = {_stem(student.name): student.name for student in of_course(connection, course)}
    found = []
    for name in (each for each in noted if each not in settled):
        stem = _stem(name)
        near = (each for each in stems if each[:1] == stem[:1] or each[-1:] == stem[-1:])
        alike = [stem] if stem in stems else difflib.get_close_matches(stem, near, 1, 0.8)
        suggestion = stems[alike[0]] if alike else None
        found.append({"name": name, "created_at": noted[name], "suggestion": suggestion})
    return found


def _stem(name: str) -> str:
    return name.partition("@")[0].casefold()
