"""Joins a platform's people to a course's students and staff. The course's row is locked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, bindparam, exists, insert, select, update

from core.base.errors import Refusal
from core.grading.lti import Person
from core.grading.roster import MAX_STUDENTS
from store import keys
from store.database import Database, new_id
from store.errors import Conflict
from store.grading import assignments, copies, courses, rosters, standings, students
from store.grading.courses import CourseRules
from store.grading.students import StudentRow
from store.grading.tables import Course, Member, Student
from store.keys import Caller
from store.lti import links
from store.lti.platforms import PlatformRow
from store.lti.tables import Account, Context
from store.tables import Key

_ACCOUNT = select(Account).where(
    Account.context_seq == bindparam("context_seq"), Account.subject == bindparam("subject")
)
_ADD = insert(Account).returning(*Account.__table__.c)
_CHANGE = update(Account).where(Account.seq == bindparam("account"))
_ON_PLATFORM = (
    select(Account.student_id)
    .join(Context)
    .where(Context.platform_id == bindparam("platform"), Context.course_id == bindparam("course"))
    .limit(1)
)
_EARLIER = _ON_PLATFORM.where(
    Account.subject == bindparam("subject"), Account.student_id.is_not(None)
)
_TAKEN = _ON_PLATFORM.where(Account.student_id == bindparam("student"))


@dataclass(frozen=True)
class Place:
    """A platform's course, and the one of linsep's that it is connected to."""

    platform: PlatformRow
    context_seq: int
    course: CourseRules


@dataclass
class ClassList:
    students: int = 0
    added: int = 0
    dropped: int = 0
    notes: list[str] = field(default_factory=list)


def _account(connection: Connection, place: Place, person: Person) -> Any:
    this = {"context_seq": place.context_seq, "subject": person.subject}
    known = connection.execute(_ACCOUNT, this).first()
    return known or connection.execute(_ADD, this).one()


def _student(
    connection: Connection, place: Place, person: Person, account: Any, notes: list[str]
) -> StudentRow:
    """Whom this account was before, or else the roster's entry that the platform vouches for."""
    course, vouched = place.course, person.vouched(place.platform.match_by)
    here = {"platform": place.platform.id, "course": course.id, "subject": person.subject}
    student_id = account.student_id or connection.scalar(_EARLIER, here)
    # One who has no address keeps their own name through a course's being connected again.
    own_name = person.own_name(place.platform.id)
    entries = students.matching(connection, course, [*vouched.values(), own_name])
    named = {name: entries[name] for name in vouched.values() if name in entries}
    free = (e for e in entries.values() if not connection.scalar(_TAKEN, here | {"student": e.id}))
    student = students.by_id(connection, student_id) if student_id else next(free, None)
    unknown = [name for name in vouched.values() if name not in named]
    for name in () if student else (*unknown, own_name, new_id()):
        if student := students.add(connection, course, name, "enrolled"):
            break
    assert student
    if twin := next((each for each in named.values() if each.id != student.id), None):
        both = f"{student.name!r} and {twin.name!r} share an address or an id"
        notes.append(f"{both}; if they are one person, merge them")
    if students.give_names(connection, course, [(name, student.id) for name in unknown]):
        _notice_extensions(connection, course, student)
    told = {kind: name for kind, name in vouched.items() if name in unknown}
    details = told | ({"name": person.name} if person.name else {}) | (student.details or {})
    status = "enrolled" if student.status == "unlisted" else student.status
    if (changed := replace(student, details=details, status=status)) != student:
        students.save(connection, changed)
    if account.student_id != student.id:
        connection.execute(_CHANGE, {"account": account.seq, "student_id": student.id})
    return changed


def _notice_extensions(connection: Connection, course: CourseRules, student: StudentRow) -> None:
    """A name in an assignment's `extensions` may have come to mean this student."""
    for found in assignments.of_course(connection, course.id):
        if found.outline.extensions and copies.find(connection, found, student).seq:
            copies.lock(connection, found, student)
            standings.notice(connection, found, student.id, "extension")


def admit(connection: Connection, place: Place, person: Person) -> Caller:
    """The key as which a launch acts. It has the role that the platform gives the person now."""
    assert person.role
    account, course_id, student = _account(connection, place, person), place.course.id, None
    if person.role == "student":
        student = _student(connection, place, person, account, [])
        if student.status == "dropped":
            raise Conflict("You have been dropped from this course. Ask your instructor.")
        if account.student_id is None:
            links.catch_up(connection, course_id, [student.id])
    is_member = exists().where(Member.key_id == Key.id, Member.course_id == course_id)
    fits = (Key.id == account.key_id, Key.role == person.role, Key.revoked_at.is_(None), is_member)
    if not (key_id := connection.scalar(select(Key.id).where(*fits))):
        courses.revoke(connection, Key.id == account.key_id)
        name = person.name or (student.name if student else person.own_name(place.platform.id))
        maker = keys.caller_of(connection, course_id)
        key_id = keys.add(connection, maker, name, person.role)["id"]
        courses.join(connection, course_id, key_id, student.id if student else None)
        connection.execute(_CHANGE, {"account": account.seq, "key_id": key_id})
    return keys.caller_of(connection, key_id)


def enrol(
    database: Database,
    caller: Caller,
    course_id: str,
    lists: Mapping[int, tuple[PlatformRow, list[Person]]],
    *,
    drop_missing: bool,
) -> ClassList:
    """`lists` has the people of each context that is connected to the course, by its `seq`."""
    learners = [
        (seq, platform, person)
        for seq, (platform, people) in lists.items()
        for person in people
        if person.role == "student"
    ]
    if len({(platform.id, person.subject) for _, platform, person in learners}) > MAX_STUDENTS:
        raise Refusal(f"a class list may have {MAX_STUDENTS} students")
    if not learners:
        raise Conflict("the platform lists no students, so nothing was changed")
    done, listed = ClassList(), set[str]()
    # In short transactions, so that a large class holds up no submission.
    for start in range(0, len(learners), 50):
        with rosters.changing(database, caller, course_id) as (connection, course):
            listed |= _enrol_some(connection, course, learners[start : start + 50], done)
    with rosters.changing(database, caller, course_id) as (connection, course):
        for student in students.of_course(connection, course):
            if student.id in listed or student.status == "dropped":
                continue
            if drop_missing:
                students.save(connection, replace(student, status="dropped"))
                done.dropped += 1
            fate = "and was dropped" if drop_missing else "and stays in the course"
            done.notes.append(f"{student.name!r} is not on the platform's list, {fate}")
        connection.execute(update(Course).filter_by(id=course.id).values(has_roster=True))
    return replace(done, students=len(listed), notes=list(dict.fromkeys(done.notes)))


def _enrol_some(
    connection: Connection,
    course: CourseRules,
    learners: list[tuple[int, PlatformRow, Person]],
    done: ClassList,
) -> set[str]:
    connected = set(connection.scalars(select(Context.seq).filter_by(course_id=course.id)))
    if not connected >= {seq for seq, _, _ in learners}:
        raise Conflict("the course was disconnected meanwhile")
    before = set(connection.scalars(select(Student.id).where(Student.key_id == course.id)))
    listed, joined = set(), set()
    for seq, platform, person in learners:
        place = Place(platform, seq, course)
        account = _account(connection, place, person)
        student = _student(connection, place, person, account, done.notes)
        if student.status == "dropped":
            students.save(connection, replace(student, status="enrolled"))
            done.notes.append(f"{student.name!r} had been dropped, and is enrolled again")
        listed.add(student.id)
        if account.student_id is None:
            joined.add(student.id)
    links.catch_up(connection, course.id, joined)
    done.added += len(listed - before)
    return listed
