"""Launches that were accepted, and the sessions that they begin. These need no cookie."""

import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, update

from core.grading import lti
from store import keys
from store.admission import fingerprint
from store.database import Database, Now, insert_if_new
from store.errors import Conflict
from store.grading import assignments, courses
from store.grading.assignments import AssignmentRow
from store.keys import Caller
from store.lti import accounts, contexts, links, platforms
from store.lti.platforms import PlatformRow
from store.lti.tables import Context, Launch
from store.sessions import SESSION_SECONDS
from store.tables import Key

MAX_AGE_SECONDS = 600
"""An older `id_token` is refused, whatever its `exp`, so its nonce need not be kept for long."""
_IS_LIVE = Launch.expires_at > Now()


@dataclass(frozen=True)
class Session:
    nonce: str
    platform: PlatformRow
    launch: lti.Launch


@dataclass(frozen=True)
class Entry:
    course_id: str
    assignment_id: str | None
    remark: str | None = None
    """For staff, whose link does not work for students."""


def accept(database: Database, platform_id: str, nonce: str, launch: lti.Launch) -> str | None:
    """A ticket for the browser that posted it, or None if the nonce has been used."""
    ticket = secrets.token_urlsafe(32)
    row = {"nonce": nonce, "platform_id": platform_id, "ticket_hash": fingerprint(ticket)}
    row["claims"] = launch.model_dump_json()
    with database.write() as connection:
        connection.execute(delete(Launch).where(~_IS_LIVE))
        added = insert_if_new(connection, Launch).returning(Launch.nonce)
        added = added.values(**row, expires_at=Now() + 3 * MAX_AGE_SECONDS)
        return ticket if connection.scalar(added) else None


def begin(database: Database, nonce: str, ticket: str) -> str | None:
    """The session's token, or None if the ticket is not this launch's or has been used."""
    token = secrets.token_urlsafe(32)
    unused = (Launch.nonce == nonce, Launch.ticket_hash == fingerprint(ticket), _IS_LIVE)
    begun = update(Launch).where(*unused).values(ticket_hash=None, token_hash=fingerprint(token))
    with database.write() as connection:
        is_begun = connection.execute(begun.values(expires_at=Now() + SESSION_SECONDS)).rowcount
    return token if is_begun else None


def end(database: Database, token: str) -> None:
    """The row stays, since its nonce must."""
    ended = update(Launch).filter_by(token_hash=fingerprint(token)).values(token_hash=None)
    with database.write() as connection:
        connection.execute(ended)


def session(database: Database, token: str) -> Session | None:
    with database.read() as connection:
        query = select(Launch).where(Launch.token_hash == fingerprint(token), _IS_LIVE)
        if (row := connection.execute(query).first()) is None:
            return None
    launch = lti.Launch.model_validate_json(row.claims, by_name=True)
    return Session(row.nonce, platforms.get(database, row.platform_id), launch)


def authenticate(database: Database, token: str) -> Caller | None:
    query = select(Key.id).join(Launch).where(Launch.token_hash == fingerprint(token), _IS_LIVE)
    with database.read() as connection:
        key_id = connection.scalar(query.where(Key.revoked_at.is_(None)))
        return keys.caller_of(connection, key_id) if key_id else None


def enter(database: Database, begun: Session, *, connect: bool, code: str | None) -> Entry | None:
    """Admits the person to the course, once. None asks an instructor to `connect` it first."""
    platform, launch, person = begun.platform, begun.launch, begun.launch.person
    this = Launch.nonce == begun.nonce
    with database.write() as connection:
        # Or else a session whose key has been revoked could get itself another.
        if connection.scalar(select(Launch.key_id).where(this).with_for_update()):
            raise Conflict("This launch has been used. Open the link in your course again.")
        if (context := contexts.find(connection, platform.id, launch)) is None:
            if person.role != "instructor":
                raise Conflict(
                    "This course is not connected to linsep yet. Ask your instructor to open "
                    "this link once."
                )
            if not connect:
                return None
            context = contexts.connect(connection, platform.id, launch, code)
        admin = keys.caller_of(connection, keys.ROOT_ID)
        course = courses.rules(connection, admin, context.course_id, lock=True)
        about = {"title": launch.context.title or context.title}
        about["members_url"] = launch.members.context_memberships_url or context.members_url
        if not connection.execute(
            update(Context).filter_by(seq=context.seq).values(about)
        ).rowcount:
            raise Conflict("This course has just been disconnected from linsep.")
        found, trouble = _assignment(connection, course.id, launch)
        if trouble and person.role == "student":
            raise Conflict(trouble)
        caller = accounts.admit(connection, accounts.Place(platform, context.seq, course), person)
        if found and launch.resource_link and launch.grades.lineitem:
            link_id, line_item = launch.resource_link.id, launch.grades.lineitem
            links.note(connection, context.seq, link_id, found, line_item)
        connection.execute(update(Launch).where(this).values(key_id=caller.id))
    return Entry(course.id, found.id if found else None, trouble)


def _assignment(
    connection: Connection, course_id: str, launch: lti.Launch
) -> tuple[AssignmentRow | None, str | None]:
    """The link's assignment, or what is wrong with the link. Any instructor can type any id."""
    if launch.is_deep_linking or not launch.assignment_id:
        return None, None
    theirs = assignments.of_course(connection, course_id)
    if (found := next((a for a in theirs if a.id == launch.assignment_id), None)) is None:
        return None, (
            "This link is for an assignment that is not in this course. It may have been deleted, "
            "or the link copied from another course. An instructor must choose it again."
        )
    if launch.person.role == "student" and not found.outline.is_open(found.now):
        return None, "This assignment is not open yet. Try again when it opens."
    return found, None


def course_of(database: Database, begun: Session) -> str | None:
    with database.read() as connection:
        context = contexts.find(connection, begun.platform.id, begun.launch)
    return context.course_id if context else None
