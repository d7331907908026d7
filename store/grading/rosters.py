"""Changes to who is in a course. Each locks the course's row, so that they take turns."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, delete, select, update

from core.grading.assignment import Extension, student_name
from store import keys
from store.database import Database
from store.errors import Conflict
from store.grading import assignments, copies, courses, standings, students
from store.grading.assignments import AssignmentRow
from store.grading.courses import CourseRules
from store.grading.students import StudentRow
from store.grading.tables import Copy, Course, Member, Student, StudentName, Submission
from store.keys import Caller, KeyRole
from store.lti import links
from store.lti.tables import Account
from store.tables import Key

IDENTIFYING = ("email", "login", "sis_id")
"""The details of a roster that become a student's names."""
Roster = Mapping[str, Mapping[str, str]]


@contextmanager
def changing(
    database: Database, caller: Caller, course_id: str
) -> Iterator[tuple[Connection, CourseRules]]:
    with database.write() as connection:
        yield connection, courses.rules(connection, caller, course_id, lock=True)


@dataclass
class Enrolment:
    items: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def enrol(
    database: Database,
    caller: Caller,
    course_id: str,
    roster: Roster,
    *,
    new_keys: bool,
    drop_missing: bool,
) -> Enrolment:
    """A student who has a key keeps it, unless `new_keys` revokes it."""
    done = Enrolment()
    with changing(database, caller, course_id) as (connection, course):
        listed = _enrol_listed(connection, course, roster, done.notes)
        for student in students.of_course(connection, course):
            if drop_missing and student.id not in listed and student.status != "dropped":
                _change(connection, student, status="dropped")
                done.notes.append(f"{student.name!r} is not on this roster, and was dropped")
            elif student.id not in listed and student.status == "unlisted":
                mend = "enrol them, or merge them into a student who is"
                done.notes.append(f"{student.name!r} is not on the roster or in exports; {mend}")
        connection.execute(update(Course).filter_by(id=course.id).values(has_roster=True))
        done.items = _give_keys(connection, caller, course, listed.values(), new_keys)
        _notice_extensions(connection, course)
    return done


def _enrol_listed(
    connection: Connection, course: CourseRules, roster: Roster, notes: list[str]
) -> dict[str, StudentRow]:
    """The roster's students by id, in its order."""
    others = _other_names(roster)
    every_name = {*roster, *(name for names in others.values() for name in names)}
    known = students.matching(connection, course, every_name)
    matches = {name: [known[each] for each in others[name] if each in known] for name in roster}
    meant = _recognised(roster, known, matches)
    meant |= _newcomers(connection, course, [name for name in roster if name not in meant])
    listed, new_names = dict[str, StudentRow](), []
    for name, details in roster.items():
        student = meant[name]
        if student.status == "dropped":
            notes.append(f"{student.name!r} had been dropped, and is enrolled again")
        if twin := next((each for each in matches[name] if each.id != student.id), None):
            both = f"{student.name!r} and {twin.name!r} share a name or an id"
            notes.append(f"{both}; if they are one person, merge them")
        new_names += [(each, student.id) for each in (name, *others[name]) if each not in known]
        merged = {**(listed.get(student.id, student).details or {}), **details}
        listed[student.id] = replace(student, status="enrolled", details=merged)
    students.give_names(connection, course, new_names)
    students.save(connection, *listed.values())
    return listed


def _recognised(
    roster: Roster, known: Mapping[str, StudentRow], matches: Mapping[str, list[StudentRow]]
) -> dict[str, StudentRow]:
    """The student of each row's own name, or else one whom another of its names finds."""
    meant = {name: known[name] for name in roster if name in known}
    taken = {student.id for student in meant.values()}
    for name, details in roster.items():
        free = (each for each in matches[name] if each.id not in taken and _fits(each, details))
        if name not in meant and (student := next(free, None)):
            meant[name] = student
            taken.add(student.id)
    return meant


def _other_names(roster: Roster) -> dict[str, list[str]]:
    """Each row's further names. A value that two rows share, such as `N/A`, names neither."""
    names = {
        name: list(dict.fromkeys(student_name(details[k]) for k in IDENTIFYING if k in details))
        for name, details in roster.items()
    }
    times = Counter(each for name, others in names.items() for each in {name, *others})
    return {
        name: [each for each in others if each != name and times[each] == 1 and each.isprintable()]
        for name, others in names.items()
    }


def _fits(student: StudentRow, details: Mapping[str, str]) -> bool:
    """An id in common does not make one person of two with other names and other addresses."""
    had = student.details or {}
    differing = {k for k in had.keys() & details.keys() if had[k].lower() != details[k].lower()}
    has_same_name = "name" in had and "name" in details and "name" not in differing
    return has_same_name or differing.isdisjoint(IDENTIFYING)


def _newcomers(
    connection: Connection, course: CourseRules, names: list[str]
) -> dict[str, StudentRow]:
    """A submission may have added one of them meanwhile."""
    added = students.add_all(connection, course, names, "unlisted")
    return {name: added.get(name) or students.find(connection, course, name) for name in names}


def _change(connection: Connection, student: StudentRow, **values: Any) -> StudentRow:
    students.save(connection, changed := replace(student, **values))
    return changed


def _notice_extensions(connection: Connection, course: CourseRules) -> None:
    """A name in an assignment's `extensions` may have come, or ceased, to mean someone."""
    for found in assignments.of_course(connection, course.id):
        if found.outline.extensions:
            standings.notice_class(connection, found, "extension")


def change_course(
    database: Database, caller: Caller, course_id: str, fields: Mapping[str, Any]
) -> None:
    with changing(database, caller, course_id) as (connection, _):
        if fields:
            connection.execute(update(Course).filter_by(id=course_id).values(dict(fields)))
        _notice_extensions(connection, courses.rules(connection, caller, course_id))


def give_keys(
    database: Database, caller: Caller, course_id: str, names: list[str] | None, new_keys: bool
) -> list[dict[str, Any]]:
    """To these students, or else to all who are enrolled."""
    with changing(database, caller, course_id) as (connection, course):
        chosen = [s for s in students.of_course(connection, course) if s.is_enrolled(course)]
        if names is not None:
            known = students.matching(connection, course, names)
            if stranger := next((name for name in names if name not in known), None):
                raise students.Unmatched(stranger, "students")
            chosen = list({student.id: student for student in known.values()}.values())
        return _give_keys(connection, caller, course, chosen, new_keys)


def _give_keys(
    connection: Connection,
    caller: Caller,
    course: CourseRules,
    chosen: Collection[StudentRow],
    new_keys: bool,
) -> list[dict[str, Any]]:
    if new_keys:
        theirs = select(Member.key_id).where(Member.student_id.in_([s.id for s in chosen]))
        courses.revoke(connection, Key.id.in_(theirs))
    holders = _key_holders(connection, course)
    made = {
        student.id: keys.add(connection, caller, student.name, "student")
        for student in chosen
        if student.id not in holders
    }
    courses.join_all(connection, course.id, {key["id"]: own for own, key in made.items()})
    return [
        {"student": student.name, "student_id": student.id}
        | {"name": (student.details or {}).get("name"), "key": made.get(student.id, {}).get("key")}
        for student in chosen
    ]


def _key_holders(connection: Connection, course: CourseRules) -> set[str | None]:
    query = select(Member.student_id).join(Key, Key.id == Member.key_id)
    query = query.where(Member.course_id == course.id, Key.revoked_at.is_(None))
    is_for_launches = select(Account.seq).where(Account.key_id == Key.id).exists()
    return set(connection.scalars(query.where(~is_for_launches)))


def add_key(
    database: Database, caller: Caller, course_id: str, name: str, role: KeyRole
) -> dict[str, Any]:
    """A student's key is for the student of that name, who is enrolled if there is none."""
    with changing(database, caller, course_id) as (connection, course):
        student = None
        if role == "student" and not (
            student := students.matching(connection, course, [name]).get(name)
        ):
            student = _newcomers(connection, course, [name])[name]
            _change(connection, student, status="enrolled" if course.has_roster else "unlisted")
        made = keys.add(connection, caller, name, role)
        courses.join(connection, course.id, made["id"], student.id if student else None)
    return made


def described(
    database: Database, caller: Caller, course_id: str, name: str | None = None
) -> list[dict[str, Any]]:
    """Every student, or the one of this name."""
    with database.read() as connection:
        course = courses.rules(connection, caller, course_id)
        chosen = [students.find(connection, course, name)] if name else None
        chosen = chosen or students.of_course(connection, course)
        names = students.names_by_student(connection, course)
        holders = _key_holders(connection, course)
    return [
        vars(student)
        | {"names": names.get(student.id, []), "has_key": student.id in holders}
        | {"details": student.details or {}}
        for student in chosen
    ]


def add_student(database: Database, caller: Caller, course_id: str, name: str) -> str:
    with changing(database, caller, course_id) as (connection, course):
        _check_free(connection, course, name, None)
        student = _change(
            connection, _newcomers(connection, course, [name])[name], status="enrolled"
        )
        _notice_extensions(connection, course)
    return student.id


def change_student(
    database: Database, caller: Caller, course_id: str, name: str, changes: Mapping[str, Any]
) -> str:
    """`changes` may have `name`, `status`, `details`, `add_names` and `remove_names`."""
    with changing(database, caller, course_id) as (connection, course):
        student = students.find(connection, course, name)
        shown = student_name(changes.get("name") or student.name)
        added = {shown, *map(student_name, changes.get("add_names", ()))}
        for each in added - {student.name}:
            _check_free(connection, course, each, student)
        students.give_names(connection, course, [(each, student.id) for each in added])
        removed = set(map(student_name, changes.get("remove_names", ())))
        if removed & {shown, student.id}:
            raise Conflict(f"{shown!r} and its id cannot be removed; rename the student first")
        theirs = delete(StudentName).filter_by(student_id=student.id)
        connection.execute(theirs.where(StudentName.name.in_(removed)))
        details = {**(student.details or {}), **changes.get("details", {})}
        status = changes.get("status") or student.status
        _change(connection, student, name=shown, status=status, details=details)
        _notice_extensions(connection, course)
    return student.id


def _check_free(
    connection: Connection, course: CourseRules, name: str, student: StudentRow | None
) -> None:
    holder = students.matching(connection, course, [name]).get(name)
    if holder and (student is None or holder.id != student.id):
        mend = "; if the two are one person, merge them" if student else ""
        raise Conflict(f"{name!r} is already a name of the student {holder.name!r}{mend}")


def merge(database: Database, caller: Caller, course_id: str, name: str, other_name: str) -> str:
    """The student takes over the other's names, keys and work, and the other ceases to be."""
    with changing(database, caller, course_id) as (connection, course):
        student, other = (students.find(connection, course, n) for n in (name, other_name))
        if student.id == other.id:
            return student.id
        both = Student.id.in_([student.id, other.id])
        connection.execute(select(Student.id).where(both).with_for_update())
        for table in (StudentName, Member, Account):
            moved = update(table).filter_by(student_id=other.id)
            connection.execute(moved.values(student_id=student.id))
        details = {**(other.details or {}), **(student.details or {})}
        status = "enrolled" if other.status == "enrolled" else student.status
        _change(connection, student, status=status, details=details)
        for found in assignments.of_course(connection, course.id):
            if copies.find(connection, found, other).seq:
                _merge_work(connection, found, student, other)
                standings.notice(connection, found, student.id, "merge")
        connection.execute(delete(Student).where(Student.id == other.id))
        links.catch_up(connection, course.id, [student.id])
        _notice_extensions(connection, course)
    return student.id


def _merge_work(
    connection: Connection, found: AssignmentRow, student: StudentRow, other: StudentRow
) -> None:
    """They go on with the copy that they answered last. Each answer keeps its own variant."""
    was_shown = bool(copies.find(connection, found, student).seq)
    own, theirs = (copies.lock(connection, found, each) for each in (student, other))
    work = (Submission.assignment_seq == found.seq, Submission.student.in_([student.id, other.id]))
    newest = select(Submission.copy_seq).where(*work).order_by(Submission.seq.desc()).limit(1)
    chosen = connection.scalar(newest) or (own.seq if was_shown else theirs.seq)
    given = [Extension(**copy.extension) for copy in (own, theirs) if copy.extension is not None]
    overrides = [copy.overrides for copy in (theirs, own) if copy.overrides]
    values = {
        "extension": copies.better(given[0], given[-1]).model_dump() if given else None,
        "platform_due": max(own.platform_due or 0, theirs.platform_due or 0) or None,
        "announced": own.announced,
        "overrides": {
            "total": overrides[-1]["total"] or overrides[0]["total"],
            "questions": overrides[0]["questions"] | overrides[-1]["questions"],
        }
        if overrides
        else None,
    }
    spare = update(Copy).where(Copy.seq.in_([own.seq, theirs.seq]))
    connection.execute(spare.values(student_id=None, overrides=None))
    connection.execute(update(Copy).filter_by(seq=chosen).values(**values, student_id=student.id))
    connection.execute(update(Submission).where(*work).values(student=student.id))
