"""Courses and their staff. A course outlives every key that reaches it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from core.base.errors import Refusal
from store import keys
from store.database import Database, Now, Page, insert_if_new, new_id, newest_first
from store.errors import Conflict, Missing
from store.grading.tables import Assignment, Course, Member, Student, StudentName, UnmatchedName
from store.keys import Caller
from store.tables import Key

_IS_DROPPED = exists().where(Student.id == Member.student_id, Student.status == "dropped")


@dataclass(frozen=True)
class CourseRules:
    """What decides which student a name means."""

    id: str
    has_roster: bool
    email_domain: str | None


def _of_key(key_id: Any) -> Any:
    return select(Member.course_id).where(Member.key_id == key_id, ~_IS_DROPPED).correlate(None)


def reaches(course_id: Any) -> ColumnElement[bool]:
    """The condition on a column of course ids, for a statement that is run with `asker`."""
    own = _of_key(bindparam("caller", type_=Text))
    return or_(bindparam("is_admin", type_=Boolean), course_id.in_(own))


def asker(caller: Caller) -> dict[str, Any]:
    return {"caller": caller.id, "is_admin": caller.role == "admin"}


def reached_by(caller: Caller, course_id: Any) -> ColumnElement[bool]:
    return true() if caller.role == "admin" else course_id.in_(_of_key(caller.id))


def find(connection: Connection, caller: Caller, course_id: str, *, lock: bool = False) -> Any:
    """`lock` makes changes to its people take turns."""
    query = select(Course).where(Course.id == course_id, reached_by(caller, Course.id))
    query = query.with_for_update(key_share=True, of=Course) if lock else query
    if row := connection.execute(query).first():
        return row
    raise Missing("course")


def rules(
    connection: Connection, caller: Caller, course_id: str, *, lock: bool = False
) -> CourseRules:
    row = find(connection, caller, course_id, lock=lock)
    return CourseRules(row.id, row.has_roster, row.email_domain)


def get(database: Database, caller: Caller, course_id: str) -> dict[str, Any]:
    with database.read() as connection:
        return dict(find(connection, caller, course_id)._mapping)


def page(database: Database, caller: Caller, cursor: str | None, limit: int) -> Page:
    with database.read() as connection:
        query = select(Course).where(reached_by(caller, Course.id))
        return newest_first(connection, query, Course.seq, cursor, limit)


def create(database: Database, caller: Caller, fields: Mapping[str, Any]) -> str:
    with database.write() as connection:
        return _add(connection, caller, fields)


def _add(connection: Connection, caller: Caller, fields: Mapping[str, Any]) -> str:
    course_id = new_id()
    keys.add_for_course(connection, course_id, fields["title"])
    connection.execute(insert(Course), {"id": course_id, **fields})
    join(connection, course_id, caller.id)
    return course_id


def chosen(database: Database, caller: Caller, course_id: str | None) -> str:
    """The course that a request names, or else the key's own, which is made if it has none."""
    with database.read() as connection:
        if course_id:
            return str(find(connection, caller, course_id).id)
        if own := _own_course(connection, caller):
            return own
    with database.write() as connection:
        connection.execute(select(Key.id).filter_by(id=caller.id).with_for_update(key_share=True))
        fields = {"title": caller.name, "default_of": caller.id}
        return _own_course(connection, caller) or _add(connection, caller, fields)


def _own_course(connection: Connection, caller: Caller) -> str | None:
    query = select(Course.id, Course.default_of).join(Member).where(Member.key_id == caller.id)
    found: dict[str, str | None] = dict(connection.execute(query).all())
    fitting = [course for course, key in found.items() if key == caller.id] or list(found)
    if len(fitting) > 1:
        raise Refusal("is required, since this key teaches several courses", "course")
    return fitting[0] if fitting else None


def remove(database: Database, caller: Caller, course_id: str) -> None:
    """Revokes the keys that were made for it."""
    members = select(Member.key_id).where(Member.course_id == course_id)
    its_own = Key.id.in_(members) & Key.role.in_(keys.MADE_BY_INSTRUCTORS)
    with database.write() as connection:
        find(connection, caller, course_id, lock=True)
        if connection.scalar(select(exists().where(Assignment.key_id == course_id))):
            raise Conflict("it has assignments; delete them first")
        revoke(connection, its_own)
        for table in (Member, StudentName, UnmatchedName):
            connection.execute(delete(table).filter_by(course_id=course_id))
        connection.execute(delete(Student).filter_by(key_id=course_id))
        connection.execute(delete(Course).filter_by(id=course_id))


def revoke(connection: Connection, which: ColumnElement[bool]) -> None:
    connection.execute(update(Key).where(which, Key.revoked_at.is_(None)).values(revoked_at=Now()))


def join(
    connection: Connection, course_id: str, key_id: str, student_id: str | None = None
) -> None:
    join_all(connection, course_id, {key_id: student_id})


def join_all(connection: Connection, course_id: str, by_key: Mapping[str, str | None]) -> None:
    """By each key's id, the id of the student whose it is."""
    rows = [{"course_id": course_id, "key_id": k, "student_id": s} for k, s in by_key.items()]
    if rows:
        connection.execute(insert_if_new(connection, Member), rows)


def staff(database: Database, caller: Caller, course_id: str) -> list[dict[str, Any]]:
    query = select(Key.id, Key.name, Key.role).join(Member, Member.key_id == Key.id)
    query = query.where(Member.course_id == course_id, Key.role != "student")
    with database.read() as connection:
        find(connection, caller, course_id)
        found = connection.execute(query.where(Key.revoked_at.is_(None)).order_by(Key.seq))
        return list(map(dict, found.mappings()))


def add_instructor(database: Database, caller: Caller, course_id: str, key_id: str) -> None:
    usable = (Key.id == key_id, Key.role == "instructor", Key.revoked_at.is_(None))
    with database.write() as connection:
        find(connection, caller, course_id, lock=True)
        if not connection.scalar(select(exists().where(*usable))):
            mend = "its holder sees the id at GET /v1/me, or with `linsep courses whoami`"
            raise Refusal(f"should be the id of an instructor's key; {mend}", "key_id")
        join(connection, course_id, key_id)


def remove_staff(database: Database, caller: Caller, course_id: str, key_id: str) -> None:
    """An assistant's or a grader's key has no other course, and so is revoked."""
    member = (Member.course_id == course_id, Member.key_id == key_id, Member.student_id.is_(None))
    instructors = (
        select(func.count())
        .select_from(Member)
        .join(Key, Key.id == Member.key_id)
        .where(Member.course_id == course_id, Key.role == "instructor", Key.revoked_at.is_(None))
    )
    with database.write() as connection:
        find(connection, caller, course_id, lock=True)
        if not connection.execute(delete(Member).where(*member)).rowcount:
            raise Missing("member of staff")
        if caller.role != "admin" and not connection.scalar(instructors):
            raise Conflict("a course needs an instructor; add another first")
        revoke(connection, (Key.id == key_id) & Key.role.in_(keys.MADE_BY_INSTRUCTORS))
        own = update(Course).filter_by(id=course_id, default_of=key_id)
        connection.execute(own.values(default_of=None))
