"""An instructor's class, and its keys."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select, update

from core.grading.assignment import student_name
from linsep.codec import Json
from store import keys
from store.database import Database, Now, insert_if_new
from store.grading.tables import Student
from store.tables import Key


def lock(connection: Connection, course: str, name: str) -> None:
    """One student's submissions are accepted one at a time."""
    connection.execute(insert_if_new(connection, Student), {"key_id": course, "name": name})
    connection.execute(select(Student.name).filter_by(key_id=course, name=name).with_for_update())


def enrol(
    database: Database, caller: keys.Caller, roster: Mapping[str, Json], *, new_keys: bool
) -> list[dict[str, Any]]:
    """A student who has a key keeps it, unless `new_keys` revokes it."""
    in_use = (Key.made_by == caller.id) & (Key.role == "student") & Key.revoked_at.is_(None)
    enrolled = []
    with database.write() as connection:
        named = connection.scalars(select(Key.name).where(in_use))
        held = [name for name in named if student_name(name) in roster]
        if new_keys:
            revoked = update(Key).where(in_use, Key.name.in_(held))
            connection.execute(revoked.values(revoked_at=Now()))
        holders = set() if new_keys else set(map(student_name, held))
        for name, details in roster.items():
            this = {"key_id": caller.id, "name": name}
            connection.execute(insert_if_new(connection, Student), this)
            connection.execute(update(Student).filter_by(**this).values(details=details))
            made = {} if name in holders else keys.add(connection, caller, name, "student")
            enrolled.append({"student": name, "name": details.get("name"), "key": made.get("key")})
    return enrolled


def roster_of(database: Database, course: str) -> dict[str, Json]:
    listed = (Student.key_id == course) & Student.details.is_not(None)
    with database.read() as connection:
        return dict(connection.execute(select(Student.name, Student.details).where(listed)).all())
