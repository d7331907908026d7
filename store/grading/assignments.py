"""Assignments with their versions and variants. A key reaches those of its courses."""

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Text, bindparam, delete, insert, select, type_coerce, update

from core.grading.assignment import Outline
from linsep import codec
from linsep.codec import Json
from store.database import Database, Now, insert_if_new, new_id, newest_first
from store.errors import Missing
from store.grading import courses
from store.grading.tables import Assignment, Course, Edition, Variant
from store.keys import Caller

_ROW = select(
    Assignment.seq,
    Assignment.id,
    Assignment.key_id.label("course_id"),
    Assignment.version,
    Assignment.seed,
    Assignment.created_at,
    Assignment.updated_at,
    type_coerce(Assignment.outline, Text).label("outline"),
    Course.has_roster,
    Course.email_domain,
    Now().label("now"),
).join(Course, Course.id == Assignment.key_id)
_BY_SEQ = _ROW.where(Assignment.seq == bindparam("seq"))
_BY_ID = _ROW.where(Assignment.id == bindparam("id"), courses.reaches(Assignment.key_id))
_HELD = _BY_ID.with_for_update(read=True, of=Assignment)
_VARIANTS = (
    Variant.assignment_seq == bindparam("seq"),
    Variant.name.in_(bindparam("names", expanding=True)),
)
_COLUMNS = {
    name: select(Variant.name, getattr(Variant, name)).where(*_VARIANTS)
    for name in ("statement", "posed", "recipe", "earlier")
}


@dataclass(frozen=True)
class AssignmentRow:
    seq: int
    id: str
    course_id: str
    version: int
    seed: str
    created_at: float
    updated_at: float
    outline: Outline
    has_roster: bool
    email_domain: str | None
    now: float

    @property
    def course(self) -> courses.CourseRules:
        return courses.CourseRules(self.course_id, self.has_roster, self.email_domain)


@functools.lru_cache(64)
def _outline(text: str) -> Outline:
    return Outline.model_validate(codec.loads(text))


def _parsed(row: Mapping[Any, Any]) -> AssignmentRow:
    return AssignmentRow(**{**row, "outline": _outline(row["outline"])})


def _is_shown(found: AssignmentRow, caller: Caller) -> bool:
    return caller.role != "student" or found.outline.is_open(found.now)


def find(
    connection: Connection, caller: Caller, assignment_id: str, *, hold: bool = False
) -> AssignmentRow:
    """`hold` keeps it from being edited until the transaction ends."""
    asked = {"id": assignment_id, **courses.asker(caller)}
    row = connection.execute(_HELD if hold else _BY_ID, asked).mappings().first()
    if row and _is_shown(found := _parsed(row), caller):
        return found
    raise Missing("assignment")


def by_seq(connection: Connection, seq: int) -> AssignmentRow:
    if row := connection.execute(_BY_SEQ, {"seq": seq}).mappings().first():
        return _parsed(row)
    raise Missing("assignment")


def of_course(connection: Connection, course_id: str) -> list[AssignmentRow]:
    query = _ROW.where(Assignment.key_id == course_id).order_by(Assignment.seq)
    return list(map(_parsed, connection.execute(query).mappings().all()))


def get(database: Database, caller: Caller, assignment_id: str) -> AssignmentRow:
    with database.read() as connection:
        return find(connection, caller, assignment_id)


@dataclass(frozen=True)
class Checked:
    """A version of an assignment whose variants have been solved."""

    seed: str
    document: Json
    outline: Outline
    variants: Mapping[str, Json]
    """Those that are not stored yet, by name."""


def create(database: Database, course_id: str, checked: Checked) -> str:
    made = new_id()
    row = {"id": made, "key_id": course_id, "version": 1, "seed": checked.seed}
    added = insert(Assignment).values(**row, outline=checked.outline.model_dump())
    with database.write() as connection:
        seq = connection.execute(added.returning(Assignment.seq)).scalar_one()
        add_edition(connection, seq, 1, checked)
    return made


def add_edition(connection: Connection, seq: int, version: int, checked: Checked) -> None:
    owner = {"assignment_seq": seq}
    connection.execute(insert(Edition), owner | {"version": version, "document": checked.document})
    rows = [
        owner | {"name": name, "recipe": None, **variant}
        for name, variant in checked.variants.items()
    ]
    if rows:
        connection.execute(insert_if_new(connection, Variant), rows)


def variants(
    connection: Connection, found: AssignmentRow, names: Collection[str], column: str
) -> dict[str, Any]:
    """One column of these variants, by name."""
    asked = {"seq": found.seq, "names": list(names)}
    return dict(connection.execute(_COLUMNS[column], asked).all()) if names else {}


def restate(database: Database, found: AssignmentRow, statements: Mapping[str, Json]) -> None:
    """`statements` are by the variants' names."""
    with database.write() as connection:
        for name in sorted(statements):
            this = update(Variant).filter_by(assignment_seq=found.seq, name=name)
            connection.execute(this.values(statement=statements[name]))


def edition(database: Database, found: AssignmentRow, version: int | None) -> dict[str, Any]:
    query = select(Edition.version, Edition.created_at, Edition.document).filter_by(
        assignment_seq=found.seq, version=version or found.version
    )
    with database.read() as connection:
        if row := connection.execute(query).mappings().first():
            return dict(row)
    raise Missing("version")


def page(
    database: Database, caller: Caller, course_id: str | None, cursor: str | None, limit: int
) -> tuple[list[AssignmentRow], str | None]:
    query = _ROW.where(courses.reached_by(caller, Assignment.key_id))
    if course_id:
        query = query.where(Assignment.key_id == course_id)
    with database.read() as connection:
        found = newest_first(connection, query, Assignment.seq, cursor, limit)
    return [row for row in map(_parsed, found.items) if _is_shown(row, caller)], found.next_cursor


def remove(database: Database, found: AssignmentRow) -> None:
    with database.write() as connection:
        connection.execute(delete(Assignment).where(Assignment.seq == found.seq))
