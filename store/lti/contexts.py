"""Which of linsep's courses a platform's course is connected to."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from core.base.errors import Refusal
from core.grading import lti
from store import keys
from store.database import Database, insert_if_new, new_id
from store.errors import Conflict, Missing
from store.grading import courses
from store.grading.tables import Course
from store.keys import Caller
from store.lti import invitations, platforms
from store.lti.tables import Context, Platform


def _named_by(platform_id: str, launch: lti.Launch) -> dict[str, str]:
    """A context's id is unique only within its deployment."""
    ids = {"deployment_id": launch.deployment_id, "context_id": launch.context.id}
    return {"platform_id": platform_id, **ids}


def find(connection: Connection, platform_id: str, launch: lti.Launch) -> Any:
    return connection.execute(select(Context).filter_by(**_named_by(platform_id, launch))).first()


def connect(connection: Connection, platform_id: str, launch: lti.Launch, code: str | None) -> Any:
    """To the course that the code was made for, or without one to a new course."""
    if code is None:
        course_id = new_id()
        keys.add_for_course(connection, course_id, launch.title)
        connection.execute(insert(Course), {"id": course_id, "title": launch.title})
    else:
        course_id = invitations.use(connection, "course", code.strip().lower())
        if not connection.scalar(select(Course.id).where(Course.id == course_id)):
            raise Refusal("is unknown, used or over a week old; make a new one", "code")
    row = {"id": new_id(), "course_id": course_id, "title": launch.title}
    added = insert_if_new(connection, Context).returning(*Context.__table__.c)
    if made := connection.execute(added, row | _named_by(platform_id, launch)).first():
        return made
    raise Conflict("a colleague has just connected this course; open the link again")


def new_code(database: Database, caller: Caller, course_id: str) -> tuple[str, float]:
    return invitations.create(database, "course", courses.get(database, caller, course_id)["id"])


def of_course(database: Database, caller: Caller, course_id: str) -> list[dict[str, Any]]:
    query = select(Context, Platform.details).join(Platform).where(Context.course_id == course_id)
    with database.read() as connection:
        courses.find(connection, caller, course_id)
        rows = connection.execute(query.order_by(Context.seq)).mappings().all()
    return [{**row, "platform": row["details"]["name"]} for row in rows]


def disconnect(database: Database, caller: Caller, course_id: str, context_id: str) -> None:
    """Ends its sessions and its unsent scores. Students and their work stay."""
    this = (Context.id == context_id, Context.course_id == course_id)
    with database.write() as connection:
        courses.find(connection, caller, course_id, lock=True)
        platforms.revoke_keys(connection, *this)
        if not connection.execute(delete(Context).where(*this)).rowcount:
            raise Missing("connection")
