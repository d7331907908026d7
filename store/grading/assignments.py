"""Assignments with their versions and variants. A key reaches those of its own course."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, update

from core.grading.assignment import Outline
from linsep.codec import Json
from store.database import Database, Now, Page, insert_if_new, new_id, newest_first
from store.errors import Conflict, Missing
from store.grading.tables import Assignment, Edition, Variant
from store.keys import Caller


@dataclass(frozen=True)
class AssignmentRow:
    seq: int
    id: str
    key_id: str
    version: int
    seed: str
    created_at: float
    updated_at: float
    outline: Outline
    now: float


def reached_by(caller: Caller) -> ColumnElement[bool]:
    return true() if caller.role == "admin" else Assignment.key_id == caller.course


def find(
    connection: Connection, caller: Caller, assignment_id: str, *, hold: bool = False
) -> AssignmentRow:
    """`hold` keeps it from being edited until the transaction ends."""
    query = select(Assignment, Now().label("now")).where(Assignment.id == assignment_id)
    query = query.where(reached_by(caller))
    if row := connection.execute(query.with_for_update(read=True) if hold else query).first():
        outline = Outline.model_validate(row.outline)
        if caller.role != "student" or outline.is_open(row.now):
            return AssignmentRow(**{**row._mapping, "outline": outline})
    raise Missing("assignment")


def get(database: Database, caller: Caller, assignment_id: str) -> AssignmentRow:
    with database.read() as connection:
        return find(connection, caller, assignment_id)


def save(
    database: Database,
    caller: Caller,
    before: AssignmentRow | None,
    seed: str,
    document: Json,
    outline: Outline,
    variants: Mapping[str, Json],
) -> str:
    """A new assignment, or the next version of `before`."""
    version = before.version + 1 if before else 1
    values = {"version": version, "seed": seed, "outline": outline.model_dump()}
    statement: Any = insert(Assignment).values(**values, id=new_id(), key_id=caller.id)
    if before:
        unchanged = (Assignment.seq == before.seq) & (Assignment.version == before.version)
        statement = update(Assignment).where(unchanged).values(**values, updated_at=Now())
    with database.write() as connection:
        if not (
            row := connection.execute(statement.returning(Assignment.seq, Assignment.id)).first()
        ):
            raise Conflict("the assignment was changed meanwhile; look at it, and send this again")
        owner = {"assignment_seq": row.seq}
        connection.execute(insert(Edition), owner | {"version": version, "document": document})
        if rows := [owner | {"name": name, **variant} for name, variant in variants.items()]:
            connection.execute(insert_if_new(connection, Variant), rows)
    return str(row.id)


def variants(
    connection: Connection, found: AssignmentRow, student: str, ids: Collection[str], column: Any
) -> dict[str, Any]:
    """One column of the student's variant of each of these questions."""
    names = found.outline.variant_names(found.seed, student)
    wanted = Variant.name.in_([names[question] for question in ids])
    query = select(Variant.name, column).where(Variant.assignment_seq == found.seq, wanted)
    by_name: dict[str, Any] = dict(connection.execute(query).all())
    return {question: by_name[names[question]] for question in ids}


def statements(database: Database, found: AssignmentRow, student: str | None) -> dict[str, Json]:
    ids = [item.id for item in found.outline.questions if student or item.slots == 1]
    with database.read() as connection:
        return variants(connection, found, student or "", ids, Variant.statement)


def edition(database: Database, found: AssignmentRow, version: int | None) -> dict[str, Any]:
    query = select(Edition.version, Edition.created_at, Edition.document).filter_by(
        assignment_seq=found.seq, version=version or found.version
    )
    with database.read() as connection:
        if row := connection.execute(query).mappings().first():
            return dict(row)
    raise Missing("version")


def page(database: Database, caller: Caller, cursor: str | None, limit: int) -> Page:
    query = select(Assignment, Now().label("now")).where(reached_by(caller))
    with database.read() as connection:
        return newest_first(connection, query, Assignment.seq, cursor, limit)


def remove(database: Database, found: AssignmentRow) -> None:
    with database.write() as connection:
        connection.execute(delete(Assignment).where(Assignment.seq == found.seq))
